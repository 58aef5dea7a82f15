// The working folder's logs, models, worlds and programs.

import { call, state } from "../link.js";
import {
  ask,
  button,
  card,
  clock,
  empty,
  filesOf,
  html,
  icon,
  iconButton,
  link,
  named,
  nothing,
  request,
  textField,
} from "../ui.js";
import { factsOf } from "../views/logs.js";
import { boardTag, models, scoreInWords } from "../views/models.js";
import { draft } from "./draft.js";
import { openWorld, tryWorld } from "./draw.js";
import { editor, editorView, newProgram, openProgram, renameProgram } from "./program.js";
import { replay, replayView } from "./replay.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

async function rename(name) {
  const fields = await ask(`Rename ${name}`, textField("Its new name", "name", name), "Rename");
  const new_name = fields && named(fields.name, name.slice(name.lastIndexOf(".")).toLowerCase());
  if (!fields || new_name === name) return;
  await call("rename_file", { name, new_name });
  if (draft.name === name) draft.name = new_name;
  renameProgram(name, new_name);
}

/** Only the ready model has no `kind`, since it is no file of the folder. */
function row({ name, kind, bytes, modified }, about, actions) {
  const changes = html`<span class="row tight">
    <a class="button quiet square" href="files/${kind}/${encodeURIComponent(name)}" download title="Download"
      aria-label="Download ${name}">${icon("download")}</a>
    ${iconButton(`Rename ${name}`, "draw", () => rename(name))}
    ${iconButton(`Delete ${name}`, "bin", request("delete_file", { name }))}</span>`;
  return html`<li><b>${name}</b>${about ? html`<span>${about}</span>` : nothing}
    <small>${kind ? `${size(bytes)} · ${WHEN.format(1000 * modified)}` : "The ready model, which comes with Noctule"}</small>
    <div class="row">${actions}${kind ? changes : nothing}</div></li>`;
}

function logRow(log) {
  const { seconds } = factsOf(log);
  return row(
    log,
    seconds === undefined ? "" : `Lasts ${clock(seconds)}`,
    button("Replay", () => replay(log.name)),
  );
}

function modelRow(model) {
  const { name, checksum } = model;
  const compare = async () => {
    await call("compare", { name });
    location.hash = "teach";
  };
  const flash = boardTag(model) ?? button("Flash", request("flash", { name }));
  return row(model, scoreInWords(checksum), [button("Compare", compare), flash]);
}

const worldRow = (world) =>
  row(world, "", [
    button("Edit", () => openWorld(world.name)),
    button("Try", async () => tryWorld(world.name, await call("open_world", { name: world.name }))),
  ]);

const programRow = (program) =>
  row(
    program,
    "",
    button("Open", () => openProgram(program.name)),
  );

function programs() {
  const stored = state.robot?.program?.stored;
  return html`${listing(filesOf("program"), programRow, empty("No programs yet", "Tell the robot what to do, in Python."))}
    ${stored ? html`<p class="note">The robot's button starts ${stored}, as it was when it was flashed.</p>` : nothing}
    <div class="row">${button("New program", newProgram, { image: "plus" })}
      ${stored ? button("Take it off the board", request("flash_program", { name: null })) : nothing}</div>`;
}

const listing = (files, shown, none) => (files.length ? html`<ul class="listing">${files.map(shown)}</ul>` : none);

export const files = {
  title: "Files",
  get isLive() {
    return Boolean(editor.name);
  },
  view: () => html`${editorView()}${replayView()}
    ${card("Logs", listing(filesOf("log"), logRow, empty("No logs yet", "Record a drive, and replay it here.", link("teach", "Record one"))))}
    ${card("Models", listing(models(), modelRow))}
    ${card("Worlds", listing(filesOf("world"), worldRow, empty("No worlds yet", "Draw your home, or let the robot explore it.", link("draw", "Draw one"))))}
    ${card("Programs", programs())}
    <p class="note where">These are the ordinary files in <code>${state.folder}</code>.</p>`,
};
