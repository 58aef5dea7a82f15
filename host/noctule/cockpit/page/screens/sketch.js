// The editor's floor: choosing, dragging, and drawing with the pointer.

import { ask, attempt, html, nothing, svg, tell } from "../ui.js";
import { FloorView, ground, outline, pin, pinned, robotAt, shapes } from "../views/floor.js";
import { add, changed, checkpoint, chosenShape, draft, edit, freeName, moveChosen, snap, snapshot } from "./draft.js";
import { rescale, underlay } from "./underlay.js";
import { cut, doorway, lineUp, roomWalls, squareTo, tidy } from "./walls.js";

const REACH_PX = 10;
const LEAST_ROOM_M = 0.4;

/** `ruler` holds the points that the scale tool has been given. */
export const sketch = { tool: "select", ruler: [], isDrop: false };
export const floor = new FloorView("The home. Arrow keys move what is chosen", {
  beforePress,
  onPress,
  onTap: attempt(onTap),
});
floor.element.tabIndex = 0;

const turned = ([x, y], degrees) => {
  const [cos, sin] = [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)];
  return [x * cos - y * sin, x * sin + y * cos];
};
const plus = (a, b, factor = 1) => a.map((part, at) => part + factor * b[at]);
const reach = () => REACH_PX * floor.px;
const atLeast = (metres) => Math.max(0.05, snap(Math.abs(metres)));

/** For the chosen thing: where each handle is, and what dragging it to a point does. */
function handles() {
  const [shape, { world }] = [chosenShape(), draft];
  switch (draft.chosen?.kind) {
    case "wall":
      return shape.points.map((point, at) => {
        const joined = shape.points.filter((other) => String(other) === String(point));
        const move = (to, isFree) => {
          const end = isFree ? to.map(snap) : squareTo(lineUp(to, reach(), shape), shape.points[at ? at - 1 : 1]);
          for (const one of joined) Object.assign(one, end);
        };
        return [point, move];
      });
    case "keep_out":
    case "box": {
      const corner = turned(shape.size, shape.angle_deg);
      const fixed = plus(shape.centre, corner, -0.5);
      const resize = (to) => {
        const span = turned(plus(to, fixed, -1), -shape.angle_deg);
        shape.size = span.map(atLeast);
        const signed = shape.size.map((side, at) => (span[at] < 0 ? -side : side));
        shape.centre = plus(fixed, turned(signed, shape.angle_deg), 0.5).map((part) => Math.round(1e4 * part) / 1e4);
      };
      return [[plus(shape.centre, corner, 0.5), resize]];
    }
    case "start": {
      const aim = (to) => {
        const [x, y] = plus(to, world.start, -1);
        world.heading_deg = 5 * Math.round((Math.atan2(y, x) * 36) / Math.PI);
      };
      return [[plus(world.start, turned([34 * floor.px, 0], world.heading_deg ?? 0)), aim]];
    }
    default:
      return [];
  }
}

/** The first move of a drag is what `undo` goes back before. */
function dragging(move, isNew = false) {
  let hasBegun = isNew;
  return (to, event) => {
    if (!hasBegun) checkpoint();
    hasBegun = true;
    move(to, event.altKey);
    changed();
  };
}

function moving(from) {
  let last = [0, 0];
  return (to) => {
    const offset = plus(to, from, -1).map(snap);
    moveChosen(...plus(offset, last, -1));
    last = offset;
  };
}

/** Gives the function that moves its far corner. The room gets a place, and the first room gets the start. */
function newRoom(from) {
  const { world } = draft;
  const [corner, others, index] = [lineUp(from, reach()), world.wall, world.place.length];
  const name = freeName("room");
  return (to) => {
    world.wall = others;
    world.place.length = index;
    draft.chosen = null;
    const far = lineUp(to, reach());
    if (far.some((part, axis) => Math.abs(part - corner[axis]) < LEAST_ROOM_M)) return;
    const between = (share) => corner.map((part, axis) => snap(part + share * (far[axis] - part)));
    world.wall = [...others, ...roomWalls(corner, far, others)];
    world.place.push({ name, at: between(0.5) });
    if (!others.length) world.start = between(0.3);
    draft.chosen = { kind: "place", index };
  };
}

/** Gives the function that moves its far end. With no point, that makes it of the usual width. */
function newDoor(from) {
  const { world, doors } = draft;
  const { wall, box } = world;
  return (to) => {
    const door = doorway(Object.assign(world, { wall, box }), from, to, reach());
    if (door) cut(world, door);
    Object.assign(draft, { doors: door ? [...doors, door] : doors, chosen: null });
  };
}

async function onTap(point) {
  if (sketch.tool === "door") addDoor(point);
  if (sketch.tool !== "scale" || sketch.ruler.push(point) !== 2) return;
  const drawn_m = Math.hypot(...plus(...sketch.ruler, -1));
  const field = html`<label>The true distance, m<input type="number" name="metres" min="0.1" max="100" step="any" required></label>`;
  const fields = await ask("How far apart are these two points?", field, "Set the scale");
  sketch.ruler = [];
  if (!fields) return;
  rescale(fields.metres / drawn_m);
  sketch.tool = "room";
}

function addDoor(point) {
  if (doorway(draft.world, point, null, reach())) edit(() => newDoor(point)(null));
  else tell("A door goes in a wall. Click on one, or choose one first.");
}

/** For a keyboard: in the middle of the view, or for a door in that of the chosen wall. */
export function addByKeyboard(tool) {
  const ends = chosenShape()?.points?.slice(0, 2);
  if (tool === "door") addDoor(ends ? plus(...ends).map((part) => tidy(part / 2)) : floor.middle);
  else if (tool === "room") edit(() => newRoom(plus(floor.middle, [-1.5, -1.5]))(plus(floor.middle, [1.5, 1.5])));
  else add(tool, floor.middle);
}

function beforePress() {
  const [restore, { tool }] = [snapshot(), sketch];
  return () => {
    restore();
    sketch.tool = tool;
  };
}

function onPress(point, event) {
  const { tool } = sketch;
  if (tool === "scale") return null;
  if (tool === "room" || tool === "door") return dragging((tool === "room" ? newRoom : newDoor)(point));
  if (tool !== "select") {
    const first = lineUp(point, reach());
    add(tool, point);
    sketch.tool = tool === "wall" ? tool : "select";
    const shape = chosenShape();
    if (tool === "wall") shape.points = [first, plus(first, [1, 0]).map(tidy)];
    if (tool === "keep_out") shape.drop = sketch.isDrop;
    if (shape.size) {
      const corner = point.map(snap);
      return dragging((to) => {
        shape.size = plus(to, corner, -1).map(atLeast);
        shape.centre = corner.map((part, at) => Math.round(500 * (part + snap(to[at]))) / 1000);
      }, true);
    }
    return dragging(tool === "wall" ? handles()[1][1] : moving(point), true);
  }
  const { kind, index, handle } = event.target.closest("[data-kind], [data-handle]")?.dataset ?? {};
  if (handle) return dragging(handles()[handle][1]);
  draft.chosen = kind ? { kind, index: index && Number(index) } : null;
  return kind && dragging(moving(point));
}

export function sketchView() {
  const { world, chosen } = draft;
  const thing = (drawn, kind, index) => {
    const isChosen = chosen?.kind === kind && chosen.index === index;
    const grip = world[kind]?.[index] && kind !== "place" ? outline(kind, world[kind][index], "reach") : nothing;
    return svg`<g class="thing ${isChosen ? "chosen" : ""}" data-kind=${kind} data-index=${index ?? nothing}>${grip}${drawn}</g>`;
  };
  const layers = (px) => svg`
    ${ground([0, 0, ...world.size])}${underlay()}${shapes(world, thing)}
    ${sketch.ruler.map((at) => pin("", at, px, "goal"))}
    ${world.goal ? thing(pin("goal", world.goal, px, "goal"), "goal") : nothing}
    ${world.place.map(({ name, at }, index) => thing(pin(name, at, px), "place", index))}
    ${thing([robotAt([...world.start, world.heading_deg], Math.max(0.1, 10 * px)), pinned(world.start, px, svg`<g class="pin"><text y="-17">start</text></g>`)], "start")}
    ${handles().map(([at], index) => pinned(at, px, svg`<circle class="handle" data-handle=${index} r="6" />`))}`;
  floor.element.dataset.tool = sketch.tool;
  return floor.show([0, 0, ...world.size], layers);
}
