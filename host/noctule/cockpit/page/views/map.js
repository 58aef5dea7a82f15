// The robot on its map, with its track and route. A virtual robot is also shown in its true room.

import { call, latest, on, state } from "../link.js";
import { attempt, button, card, empty, html, link, nothing, remember, render, request, svg } from "../ui.js";
import { FloorView, ground, outline, pin, pinned, robotAt, shapes } from "./floor.js";

const TRACK_POINTS = 600;
const TRACK_STEP_M = 0.05;
const JUMP_M = 0.5;
const LEAST_ROBOT_PX = 9;
const LEAST_SIDE_M = 4;

const tracks = { truth: [], belief: [] };

export const isLost = (frame) => frame?.health === "lost";
const believed = (frame) => (frame?.health && !isLost(frame) ? [frame.x_m, frame.y_m, frame.heading_deg] : null);
export const hasMap = () => Boolean(state.room || state.plan);

/** With another home, the same numbers mean another spot on the floor. */
export const home = () => state.plan?.places[0].at;
export const colourOfRoom = (index) => `--room: oklch(70% 0.13 ${(200 + 137.5 * index) % 360})`;

/** Whether the robot's plan counts from the same corner as the virtual room. Its walls may still be others. */
const sharesFrame = () =>
  state.room && home() && !state.plan.is_learned && apart(home(), state.room.world.start) < 0.01;

/** While `isCarrying`, the true room is shown, and a tap on it says where to. */
export const hand = { isCarrying: false };

export const mapView = (label, onTap) =>
  new FloorView(label, {
    onTap: attempt(async (point, event) => {
      if (!(hand.isCarrying && state.room)) return onTap?.(point, event);
      await call("carry", { to: point });
      hand.isCarrying = false;
    }),
  });

const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

function extend(track, pose) {
  const step = pose && (track.length ? apart(pose, track.at(-1)) : JUMP_M);
  if (step >= JUMP_M) track.length = 0;
  if (step > TRACK_STEP_M) track.push(pose.slice(0, 2));
  if (track.length > TRACK_POINTS) track.shift();
}

on("restart", () => Object.assign(tracks, { truth: [], belief: [] }));
const forgetOnNewMap = remember(() => tracks.belief.splice(0));
on("frames", (frames) => {
  forgetOnNewMap(String(home()));
  for (const frame of frames) {
    extend(tracks.truth, frame.truth);
    extend(tracks.belief, believed(frame));
  }
});

function worldLayer(world) {
  const layer = document.createElementNS("http://www.w3.org/2000/svg", "g");
  render(shapes(world), layer);
  return layer;
}

function echoes(frame, [x, y, heading_deg]) {
  const mount = state.robot.mount_mm / 1000;
  const beam = ({ angle_deg }, at) => {
    const reach = mount + frame.distances_mm[at] / 1000;
    const [ahead, aside] = [reach * Math.cos(Math.PI / 14), reach * Math.sin(Math.PI / 14)];
    const arc = `M${ahead} ${-aside}A${reach} ${reach} 0 0 1 ${ahead} ${aside}`;
    return frame.distances_mm[at]
      ? svg`<g transform="rotate(${angle_deg})"><path class="beam" d="${arc}L0 0z" /><path class="echo" d=${arc} /></g>`
      : nothing;
  };
  return svg`<g transform="translate(${x} ${y}) rotate(${heading_deg})">${state.robot.sonars.map(beam)}</g>`;
}

const inCells = ({ bounds: [left, bottom], cell_m }, paths) =>
  svg`<g class="cells" transform="translate(${left} ${bottom}) scale(${cell_m})">${paths}</g>`;

function ownMap(chosenRoom) {
  const { grid, rooms } = state;
  const room = ({ path }, at) =>
    svg`<path class="room ${at === chosenRoom ? "chosen" : ""}" data-room=${at} .style=${colourOfRoom(at)} d=${path} />`;
  const kind = (name) => svg`<path class=${name === "floor" ? "seen" : name} d=${grid[name]} />`;
  return [
    grid ? inCells(grid, [...(rooms ? [] : ["floor"]), "outside", "walls", "heard"].map(kind)) : nothing,
    rooms ? inCells(rooms, rooms.all.map(room)) : nothing,
  ];
}

function ownBounds() {
  const [left, bottom, right, top] = state.grid?.bounds ?? [...state.plan.places[0].at, ...state.plan.places[0].at];
  const [wider, taller] = [right - left, top - bottom].map((side) => Math.max(0, LEAST_SIDE_M - side) / 2);
  return [left - wider, bottom - taller, right + wider, top + taller];
}

/** The plan that the board holds. A virtual robot is shown in its true room instead, unless `needsPlan`. */
export function liveMap(view, { picked, needsPlan } = {}) {
  view.worldLayer ??= remember(worldLayer); // a world may have thousands of shapes
  const frame = latest();
  const isOwn = !state.room || (needsPlan && !hand.isCarrying);
  const world = !isOwn || sharesFrame() ? state.room.world : null;
  const plan = isOwn || sharesFrame() ? state.plan : null;
  const belief = plan && believed(frame);
  const guesses = (plan && isLost(frame) && state.guesses) || [];
  const pose = world ? frame?.truth : belief;
  const bounds = isOwn ? ownBounds() : [0, 0, ...world.size];
  const [left, bottom, right, top] = bounds;
  const layers = (px) => {
    const radius = Math.max(state.robot.radius_mm / 1000, LEAST_ROBOT_PX * px);
    const target = (at) =>
      at ? pinned(at, px, svg`<g class="target"><circle r="11" /><circle r="3" /></g>`) : nothing;
    return svg`
      ${ground(bounds)}
      <svg class=${isOwn ? "unmapped" : ""} x=${left} y=${bottom} width=${right - left} height=${top - bottom}
        viewBox="${left} ${bottom} ${right - left} ${top - bottom}">${world ? view.worldLayer(world) : nothing}</svg>
      ${isOwn ? ownMap(picked?.room) : nothing}
      <g class="marks">
        ${isOwn ? plan.zones.map((zone) => outline("keep_out", zone, "keep_out")) : nothing}
        <polyline class="track" points=${tracks[world ? "truth" : "belief"].join(" ")} />
        ${plan ? svg`<polyline class="route" points=${state.route?.join(" ") ?? ""} />` : nothing}
        ${pose ? echoes(frame, pose) : nothing}
        ${plan ? [[state.goal, isOwn && picked?.at].map(target), plan.places.map(({ name, at }, index) => pin(name, at, px, index ? "" : "home"))] : nothing}
        ${world && belief ? robotAt(belief, radius * 1.4, "belief") : nothing}
        ${pose ? robotAt(pose, radius, frame.overridden ? "guarded" : "") : nothing}
        ${guesses.map((at) => pinned(at, px, svg`<circle class="guess" r="13" />`))}
      </g>`;
  };
  const key = [
    [world && belief, "belief", "Where it thinks it is"],
    [guesses.length, "belief", "Where it may be"],
    [isOwn && world, "off-plan", "Not on its map"],
    [isOwn && state.grid?.heard, "echoed", "Heard"],
    [(isOwn ? plan.zones : world.keep_out).length, "zone", "Keep out"],
    [true, "metre", "1 m grid"],
  ].map(([isShown, kind, words]) => (isShown ? html`<li class=${kind}>${words}</li>` : nothing));
  const title = isOwn ? "The robot's map" : state.room.name || "Example home";
  return card(title, view.show(bounds, layers, pose?.slice(0, 2)), {
    kind: "scene",
    aside: html`<ul class="key">${key}</ul>`,
  });
}

/** What stands in for a live view while there is no robot. */
export function noRobot() {
  const { state: phase, trouble, is_virtual } = state.link;
  if (!state.isOnline) return empty("No connection", "This page is trying to reach the cockpit again.");
  if (phase !== "away") {
    const wait = is_virtual ? "The very first start compiles the simulator, which takes half a minute." : "";
    return empty(is_virtual ? "Starting the virtual robot…" : "Looking for the robot…", wait);
  }
  return empty("No robot is connected", trouble, [
    button("Start a virtual robot", request("start_virtual"), { kind: "primary" }),
    link("setup", "Set up a new robot"),
  ]);
}
