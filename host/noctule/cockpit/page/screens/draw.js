// Drawing a home.

import { call, fetchJson, state } from "../link.js";
import {
  ask,
  button,
  callAsking,
  card,
  empty,
  filesOf,
  html,
  icon,
  named,
  nothing,
  progress,
  redraw,
  select,
  sentence,
  tell,
  textField,
} from "../ui.js";
import {
  blank,
  changed,
  chosenShape,
  draft,
  edit,
  future,
  isSaved,
  moveChosen,
  open,
  past,
  redo,
  remove,
  trouble,
  undo,
} from "./draft.js";
import { addByKeyboard, floor, sketch, sketchView } from "./sketch.js";
import { keep, readPicture } from "./underlay.js";

const TOOLS = {
  select: "Move",
  room: "Room",
  door: "Door",
  wall: "Wall",
  box: "Box",
  pole: "Pole",
  keep_out: "Zone",
  place: "Place",
};
const HINTS = {
  select: "Drag things to move them. To add one, take a tool and drag on the floor.",
  room: "Drag from one corner of a room to the opposite one. Rooms that touch share a wall.",
  door: "Click on a wall for a door of 0.8 m, or drag along it for another width.",
  wall: "Drag from end to end. Hold Alt for a wall that is not quite square.",
  keep_out: "Drag over floor that the robot must stay off.",
  scale: "Click on two points whose distance you know, such as the ends of a long wall.",
};
const GUESSED_WIDTH_M = 12;
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const MOST_UPLOAD_MIB = 20;
const IMPORT_S = 6; // as it usually takes
let importEnds_s = null;

export async function openWorld(name) {
  await open(() => call("open_world", { name }), name);
  location.hash = "draw";
}

export async function tryWorld(name, world) {
  await callAsking("start_virtual", { name: name || "Your drawing", world });
  location.hash = "drive";
}

async function choose() {
  const names = filesOf("world").map(({ name }) => name);
  const fields = await ask("Open a world", select("World file", "name", names), "Open");
  if (fields) await openWorld(fields.name);
}

const pictureField = () =>
  html`<label>Picture<input type="file" name="picture" accept="image/*,.pgm" required></label>`;

async function importPlan() {
  const body = html`<p>A floor plan, or a robot vacuum's map. Text and door swings are left out.</p>${pictureField()}
    <label>The whole picture's width, m<input type="number" name="width_m" min="1" max="100" step="any" required></label>`;
  const { picture, width_m } = (await ask("Import a floor plan", body, "Import")) ?? {};
  if (!picture) return;
  if (picture.size > MOST_UPLOAD_MIB << 20)
    throw new Error(`${picture.name} is over ${MOST_UPLOAD_MIB} MiB; scale it down.`);
  let fit;
  await open(async () => {
    fit = await fitPlan(picture, width_m);
    return { ...fit.world, picture: keep(fit.picture, fit.world.size) };
  });
  const doubts = fit.doubts.map((doubt) => html`<p>${doubt}</p>`);
  const hasStairs = await ask("Check the walls and the stairs", doubts, "Mark stairs", "There are none to mark");
  Object.assign(sketch, { tool: hasStairs ? "keep_out" : "select", isDrop: Boolean(hasStairs) });
  if (!hasStairs) tell("Drag the start to where you will put the robot, and name your places.");
}

async function fitPlan(picture, width_m) {
  importEnds_s = state.clock_s + IMPORT_S;
  redraw();
  try {
    return await fetchJson(`plan?${new URLSearchParams({ name: picture.name, width_m })}`, {
      method: "POST",
      body: picture,
    });
  } finally {
    importEnds_s = null;
  }
}

async function tracePicture() {
  const body = html`<p>It lies under your drawing. Set its scale, and then draw each room and door over it.</p>${pictureField()}`;
  const { picture } = (await ask("Trace a picture", body, "Trace")) ?? {};
  if (!picture) return;
  const [address, aspect] = await readPicture(picture);
  const size = [1, aspect].map((side) => Math.round((1000 * GUESSED_WIDTH_M * side) / Math.max(1, aspect)) / 1000);
  await open(() => ({ ...blank(), size, picture: keep(address, size) }));
  Object.assign(sketch, { tool: "scale", ruler: [] });
}

/** Places that were named, renamed or removed on the robot since this drawing was opened are in its file by now. */
async function takeUpPlaces() {
  if (!draft.saved || !filesOf("world").some(({ name }) => name === draft.name)) return;
  const before = JSON.parse(draft.saved).place;
  const { place: now } = await call("open_world", { name: draft.name }).catch(() => ({ place: before }));
  const lacking = (places) => (place) => !places.some((other) => JSON.stringify(other) === JSON.stringify(place));
  const [gone, fresh] = [before.filter(lacking(now)), now.filter(lacking(before))];
  if (!gone.length && !fresh.length) return;
  const isOwn = ({ name }) => !fresh.some((other) => other.name.toLowerCase() === name.toLowerCase());
  draft.chosen = null;
  draft.world.place = [...draft.world.place.filter(lacking(gone)).filter(isOwn), ...fresh];
}

async function save() {
  const fields = await ask("Save the world", textField("File", "name", draft.name || state.next_names.world), "Save");
  if (!fields) return;
  await takeUpPlaces();
  const [name, { world }] = [named(fields.name, ".toml"), draft];
  await callAsking("save_world", { name, world });
  Object.assign(draft, { name, saved: JSON.stringify(world) });
  changed();
  tell(trouble() ? `Saved ${name}, but the robot cannot use it yet.` : `Saved ${name}.`, Boolean(trouble()));
}

function sources() {
  const current = state.room?.world;
  return [
    button("New", () => open(blank)),
    filesOf("world").length ? button("Open…", choose) : nothing,
    button("Import a plan…", importPlan),
    button("Trace a picture…", tracePicture),
    current ? button("Copy the virtual home", () => open(() => current)) : nothing,
  ];
}

function toolbar() {
  const pick = (tool) => (event) => {
    const isByKeyboard = !event.detail && !["select", "scale"].includes(tool);
    Object.assign(sketch, { tool: isByKeyboard ? "select" : tool, ruler: [], isDrop: false });
    if (isByKeyboard) addByKeyboard(tool);
    floor.element.focus({ preventScroll: true });
    redraw();
  };
  const tool = ([key, label]) =>
    html`<button type="button" aria-pressed=${sketch.tool === key} @click=${pick(key)}>${icon(key)}<span>${label}</span></button>`;
  return html`<div class="toolbar" role="group" aria-label="Tools">${Object.entries({ ...TOOLS, ...(draft.picture && { scale: "Scale" }) }).map(tool)}
    ${button("Undo", undo, { image: "undo", disabled: !past.length })}${button("Redo", redo, { image: "redo", disabled: !future.length })}</div>`;
}

function number(label, owner, key, { step = 0.05, min = -1000, max = 1000 } = {}) {
  const change = ({ target }) => {
    const value = target.valueAsNumber;
    if (min <= value && value <= max) edit(() => Object.assign(owner, { [key]: value }));
    else target.value = owner[key] ?? "";
  };
  return html`<label>${label}<input type="number" step=${step} .value=${owner[key] ?? ""} @change=${change}></label>`;
}

function flag(label, shape, key) {
  const change = () => edit(() => Object.assign(shape, { [key]: !shape[key] }));
  return html`<label class="tick wide"><input type="checkbox" .checked=${shape[key]} @change=${change}><span>${label}</span></label>`;
}

function fields() {
  const [{ world, chosen }, shape] = [draft, chosenShape()];
  const point = (at, prefix = "") => [number(`${prefix}x, m`, at, 0), number(`${prefix}y, m`, at, 1)];
  const length = (label, owner, key) => number(`${label}, m`, owner, key, { min: 0.001, max: 100 });
  const flags = () => [
    flag("On the robot's plan", shape, "on_plan"),
    flag("Silent: it gives no echo", shape, "silent"),
  ];
  const rectangle = () => [
    point(shape.centre),
    length("Width", shape.size, 0),
    length("Depth", shape.size, 1),
    number("Angle, °", shape, "angle_deg", { step: 5 }),
  ];
  const rename = ({ target }) => edit(() => Object.assign(shape, { name: target.value }));
  return {
    floor: () => [
      length("Width", world.size, 0),
      length("Depth", world.size, 1),
      draft.picture ? flag("Hide the picture", draft.picture, "isHidden") : nothing,
    ],
    start: () => [point(world.start), number("Heading, °", world, "heading_deg", { step: 5 })],
    goal: () => point(world.goal),
    place: () => [
      html`<label class="wide">Name<input type="text" maxlength="60" .value=${shape.name} @change=${rename}></label>`,
      point(shape.at),
    ],
    wall: () => [
      point(shape.points[0], "From "),
      point(shape.points.at(-1), "To "),
      length("Thickness", shape, "thickness"),
      flags(),
    ],
    box: () => [rectangle(), flags()],
    keep_out: () => [rectangle(), flag("A drop, such as stairs", shape, "drop")],
    pole: () => [point(shape.centre), length("Radius", shape, "radius"), flags()],
  }[chosen?.kind ?? "floor"]();
}

function inspector() {
  const { world, chosen } = draft;
  const things = [
    ["The floor", null],
    ["The start", { kind: "start" }],
    ...(world.goal ? [["The goal", { kind: "goal" }]] : []),
    ...["place", "wall", "box", "pole", "keep_out"].flatMap((kind) =>
      world[kind].map((shape, index) => [shape.name ?? `${TOOLS[kind]} ${index + 1}`, { kind, index }]),
    ),
  ];
  const pick = ({ target }) => {
    draft.chosen = things[target.selectedIndex][1];
    redraw();
  };
  const option = ([label, thing]) =>
    html`<option .selected=${thing?.kind === chosen?.kind && thing?.index === chosen?.index}>${label}</option>`;
  return card(
    "Chosen",
    html`<select aria-label="Chosen thing" @change=${pick}>${things.map(option)}</select>
    <div class="pairs">${fields()}</div>
    ${chosen && chosen.kind !== "start" ? html`<div class="row">${button("Delete", remove)}</div>` : nothing}
    ${HINTS[sketch.tool] && !(chosen && sketch.tool === "select") ? html`<p class="note">${HINTS[sketch.tool]}</p>` : nothing}`,
  );
}

export const draw = {
  title: "Draw",
  get isWaiting() {
    return Boolean(importEnds_s);
  },
  onKey(event) {
    if (!draft.world) return;
    const key = event.key.toLowerCase();
    const command = { z: event.shiftKey ? redo : undo, y: redo }[key];
    const nudge = NUDGES[event.key]?.map((part) => part * (event.shiftKey ? 0.5 : 0.05));
    if ((event.ctrlKey || event.metaKey) && command) command();
    else if (nudge && draft.chosen) edit(() => moveChosen(...nudge));
    else if (key === "delete" || key === "backspace") remove();
    else return;
    event.preventDefault();
  },
  view() {
    if (importEnds_s)
      return html`<section class="card whole"><div class="empty">${progress({ status: "Fitting walls to the picture", ends_s: importEnds_s })}</div></section>`;
    if (!draft.world) {
      const text =
        "Start with a bare floor, or from a picture of a floor plan. Then try it on the virtual robot, or send it to the real one.";
      return html`<section class="card whole">${empty("Draw your home", text, sources())}</section>`;
    }
    const warning = trouble()
      ? html`<p class="line trouble" id="trouble"><span>${sentence(trouble())}</span></p>`
      : nothing;
    const actions = html`<div class="row">
        ${button("Try it on the virtual robot", () => tryWorld(draft.name, draft.world), { kind: "primary", image: "play", disabled: Boolean(trouble()) })}
        ${button("Save…", save)}
      </div><div class="row">${sources()}</div>`;
    return html`<section class="card scene" aria-label="Drawing">${toolbar()}${sketchView()}</section>
      <div class="status">${warning}</div>
      <div class="side">${inspector()}
        ${card(draft.name || "Untitled", actions, { aside: html`<span class="note">${isSaved() ? "Saved" : "Not saved"}</span>` })}</div>`;
  },
};
