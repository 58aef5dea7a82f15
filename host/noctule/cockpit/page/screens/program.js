// A program, with what it prints beside it. What is typed outlives a reload.

import { start } from "../controls.js";
import { call, isConnected, state } from "../link.js";
import {
  button,
  callAsking,
  card,
  confirm,
  filesOf,
  html,
  iconButton,
  nothing,
  redraw,
  remember,
  sentence,
} from "../ui.js";
import { line, outcomeLine } from "../views/lines.js";
import { hasMap, liveMap, mapView } from "../views/map.js";

const EXAMPLE = `async def main(robot):
    for side in range(4):
        print("Side", side + 1)
        await robot.forward(400)
        await robot.turn(90)
`;
const floor = mapView("The robot in its room");

/** `was` is the text of its file, as this page last saw it. */
export const editor = { name: "", text: "", was: null, ...JSON.parse(sessionStorage.editor ?? "{}") };

const file = () => filesOf("program").find(({ name }) => name === editor.name);
const isSaved = () => editor.text === editor.was && Boolean(file());
const hasUnsavedWork = () => editor.name && !isSaved() && editor.text !== EXAMPLE;
addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());

export const renameProgram = (name, new_name) => editor.name === name && set({ name: new_name });

function set(values) {
  sessionStorage.editor = JSON.stringify(Object.assign(editor, values));
  redraw();
}

async function open(name, text, was) {
  if (hasUnsavedWork())
    await confirm("Discard this program?", `${editor.name} has changes that are not saved.`, "Discard");
  set({ name, text, was });
  document.querySelector("main").scrollTo(0, 0);
}

export const newProgram = () => open(state.next_names.program, EXAMPLE, null);

export async function openProgram(name) {
  const text = await call("open_program", { name });
  await open(name, text, text);
}

/** Another editor may change the file. */
const followFile = remember(async () => {
  const { name } = editor;
  const text = file() && (await call("open_program", { name }).catch(() => null));
  if (text && name === editor.name && editor.text === editor.was) set({ text, was: text });
});

async function save() {
  const { name, text, was } = editor;
  if (isSaved()) return;
  await callAsking("save_program", { name, text, was });
  set({ was: text });
}

const saveAnd = (send, request) => async () => {
  await save();
  await send(request, { name: editor.name });
};

/** A new line is indented as the one above, and one step more after a colon. */
function indent(event) {
  if (event.key !== "Enter") return;
  const above = event.target.value.slice(0, event.target.selectionStart).split("\n").at(-1);
  event.preventDefault();
  document.execCommand("insertText", false, `\n${above.match(/^\s*/)[0]}${above.endsWith(":") ? "    " : ""}`);
}

function ending() {
  const error = state.robot?.program?.error;
  if (state.runs_program) return line("", "play", "It is running. STOP ends it.");
  return outcomeLine() || (error ? line("trouble", "pause", sentence(`${error}.`)) : nothing);
}

export function editorView() {
  if (!editor.name) return nothing;
  followFile(`${editor.name} ${file()?.modified}`);
  const [rows, disabled] = [editor.text.split("\n"), !isConnected()];
  const body = html`<div class="row">
      ${button("Run", saveAnd(start, "run_program"), { kind: "primary", image: "play", disabled })}
      ${button("Save", save, { disabled: isSaved() })}
      ${button("Flash", saveAnd(callAsking, "flash_program"), { disabled })}
      ${state.room ? button("Hold its button", () => start("hold_button"), { disabled }) : nothing}
    </div>
    <div class="halves">
      <div class="code"><pre aria-hidden="true">${rows.map((_, at) => `${at + 1}\n`)}</pre>
        <textarea aria-label="Program" rows=${rows.length + 1} wrap="off" spellcheck="false" autocapitalize="off" autocorrect="off"
          .value=${editor.text} @input=${({ target }) => set({ text: target.value })} @keydown=${indent}></textarea></div>
      <div class="stack lines">
        ${ending()}<div class="output" role="log" aria-label="Output"><pre>${state.output || "What it prints after Run shows here."}</pre></div>
        ${isConnected() && hasMap() ? liveMap(floor) : nothing}
      </div>
    </div>`;
  const aside = html`<span class="note">${isSaved() ? "Saved" : "Not saved"}</span>
    ${iconButton("Close the program", "close", () => open("", "", null))}`;
  return card(editor.name, body, { kind: "program", aside });
}
