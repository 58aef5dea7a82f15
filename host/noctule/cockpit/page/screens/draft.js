// The home that is being drawn, with undo. It outlives a reload.

import { call, state } from "../link.js";
import { confirm, redraw, remember } from "../ui.js";

const MOST_UNDOS = 200;
const CHECK_AFTER_MS = 250;
export const FLAGS = { silent: false, on_plan: true };

/**
 * `saved` is the world's JSON as its file has it. `chosen` is a kind, and an index if there can be many.
 * `doors` are the ends of each doorway that was cut, so that a later room does not wall it up.
 */
export const draft = {
  name: "",
  world: null,
  saved: "",
  chosen: null,
  picture: null,
  doors: [],
  ...JSON.parse(sessionStorage.draft ?? "{}"),
};
if (draft.world) draft.world.keep_out ??= []; // a page of an earlier release saved it
export const past = [];
export const future = [];
let checking;
let lastTrouble = "";

export const snap = (metres) => Math.round(20 * metres) / 20;
export const isSaved = () =>
  JSON.stringify(draft.world) === draft.saved && state.files.some(({ name }) => name === draft.name);
export const chosenShape = () => draft.world?.[draft.chosen?.kind]?.[draft.chosen.index];
export const blank = () => ({
  size: [6, 4],
  start: [0.5, 0.5],
  heading_deg: 0,
  goal: null,
  place: [],
  wall: [],
  box: [],
  pole: [],
  keep_out: [],
});

const hasUnsavedWork = () => draft.world && !isSaved() && JSON.stringify(draft.world) !== JSON.stringify(blank());
addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());

/** Call it before a change that can be undone. */
export function checkpoint() {
  if (draft.world) past.push(JSON.stringify(draft));
  past.splice(0, past.length - MOST_UNDOS);
  future.length = 0;
}

/** Gives the function that leaves the drawing, and its undo, as they are now. */
export function snapshot() {
  const [text, before, after] = [JSON.stringify(draft), [...past], [...future]];
  return () => {
    past.splice(0, Infinity, ...before);
    future.splice(0, Infinity, ...after);
    Object.assign(draft, JSON.parse(text));
    changed();
  };
}

export function changed() {
  sessionStorage.draft = JSON.stringify(draft);
  redraw();
}

const check = remember(() => {
  clearTimeout(checking);
  checking = setTimeout(async () => {
    const own = checking;
    const found = await call("check_world", { world: draft.world }).catch((error) => error.message);
    if (own === checking) lastTrouble = found ?? "";
    redraw();
  }, CHECK_AFTER_MS);
});

/** Why this robot could not use the drawing. It is asked anew whenever either of them has changed. */
export function trouble() {
  check(JSON.stringify([draft.world, state.wiring.text, state.isOnline]));
  return lastTrouble;
}

export function edit(change) {
  checkpoint();
  change(draft.world);
  changed();
}

/** Another drawing takes this one's place. `load` gives its world and any picture, and `name` is its file if it has one. */
export async function open(load, name = "") {
  if (hasUnsavedWork())
    await confirm("Discard this drawing?", `${draft.name || "It"} has changes that are not saved.`, "Discard");
  const { picture = null, ...world } = structuredClone(await load());
  edit(() =>
    Object.assign(draft, { name, world, picture, doors: [], saved: name && JSON.stringify(world), chosen: null }),
  );
}

function restore(from, to) {
  if (!from.length) return;
  to.push(JSON.stringify(draft));
  const other = JSON.parse(from.pop());
  Object.assign(draft, other, other.name === draft.name && { saved: draft.saved });
  changed();
}

export const undo = () => restore(past, future);
export const redo = () => restore(future, past);

export function freeName(stem) {
  const names = draft.world.place.map(({ name }) => name.toLowerCase());
  return [...names, ""].map((_, at) => `${stem}${at + 1}`).find((name) => !names.includes(name));
}

/** Adds a thing of the usual size at `at`, and chooses it. */
export function add(kind, at) {
  const [x, y] = at.map(snap);
  const fresh = {
    wall: {
      points: [
        [x, y],
        [snap(x + 1), y],
      ],
      thickness: 0.1,
      ...FLAGS,
    },
    box: { centre: [x, y], size: [0.8, 0.5], angle_deg: 0, ...FLAGS },
    keep_out: { centre: [x, y], size: [1, 1], angle_deg: 0, drop: false, on_plan: true },
    pole: { centre: [x, y], radius: 0.05, ...FLAGS },
    place: { name: freeName("place "), at: [x, y] },
  };
  edit((world) => {
    draft.chosen = { kind, index: world[kind].push(fresh[kind]) - 1 };
  });
}

export function remove() {
  const { kind, index } = draft.chosen ?? {};
  if (!kind || kind === "start") return;
  edit((world) => {
    if (kind === "goal") world.goal = null;
    else world[kind].splice(index, 1);
    draft.chosen = null;
  });
}

/** The arrays that hold the chosen thing's position. */
function chosenPoints() {
  const shape = chosenShape();
  return shape ? (shape.points ?? [shape.centre ?? shape.at]) : draft.chosen ? [draft.world[draft.chosen.kind]] : [];
}

export function moveChosen(right, up) {
  for (const point of chosenPoints()) {
    point[0] = Math.round(1e4 * (point[0] + right)) / 1e4;
    point[1] = Math.round(1e4 * (point[1] + up)) / 1e4;
  }
}
