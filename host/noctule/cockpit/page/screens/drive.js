// Watching and driving.

import { isConnected, latest, state } from "../link.js";
import { button, card, empty, html, link, nothing, redraw, request } from "../ui.js";
import { DistanceChart } from "../views/chart.js";
import { fan } from "../views/fan.js";
import { handling, lines } from "../views/lines.js";
import { hasMap, liveMap, mapView, noRobot } from "../views/map.js";
import { boardModelName, READY } from "../views/models.js";
import { onPanelKey } from "../views/panel.js";

const CHART_S = 10;
const floor = mapView("The robot in its room");
const chart = new DistanceChart();
let hasDetails = false;

/** The room if there is one to show, and else the fan in its place. */
export function surroundings() {
  if (!isConnected()) return html`<section class="card scene">${noRobot()}</section>`;
  return [hasMap() ? liveMap(floor) : card("Sonars", fan(state.robot, latest()), { kind: "scene" }), lines()];
}

function votes() {
  const [{ classes }, frame] = [state.robot, latest()];
  const totals = frame?.votes.length === classes.length ? frame.votes : classes.map(() => 0);
  const [least, most] = [Math.min(...totals), Math.max(...totals)];
  const bar = ([name, steer_deg], at) => [
    steer_deg,
    html`<li class=${name === frame?.decision ? "chosen" : ""} title="${totals[at]} votes">
      <span><i .style=${`height: ${6 + (94 * (totals[at] - least)) / (most - least || 1)}%`}></i></span>
      <b .style=${`rotate: ${-steer_deg}deg`}>↑</b>${Math.abs(steer_deg)}°</li>`,
  ];
  return html`<h2>The votes of ${boardModelName()}</h2><ol class="votes">${classes
    .map(bar)
    .sort((a, b) => b[0] - a[0])
    .map(([, drawn]) => drawn)}</ol>`;
}

function history() {
  const { frames, robot } = state;
  const now_ms = frames.at(-1)?.time_ms;
  const seconds = frames.map((frame) => (frame.time_ms - now_ms) / 1000);
  const distances = robot.sonars.map((_, at) => frames.map((frame) => frame.distances_mm[at] ?? null));
  const guarded = frames.map((frame) => frame.overridden);
  const plot = chart.show(robot.sonars, robot.range_mm, [seconds, ...distances], guarded, [-CHART_S, 0]);
  return html`<h2>Distances</h2><div class="history">${plot}</div>`;
}

export function details() {
  const toggle = ({ target }) => {
    hasDetails = target.open;
    redraw();
  };
  return html`<details class="card" .open=${hasDetails} @toggle=${toggle}><summary>Details</summary>
    ${hasDetails ? html`<div class="stack">${state.robot.cannot_drive ? nothing : votes()}${history()}</div>` : nothing}</details>`;
}

export const readyModelOffer = () => button("Flash the ready model", request("flash", { name: READY }));

/** What keeps the robot from driving. */
export function obstacle() {
  const { fault, measured, cannot_drive } = state.robot;
  const setUp = link("setup", "Open Set up");
  if (fault) return empty("A fault is latched", `The robot will not drive until it is cleared: ${fault}.`, setUp);
  if (measured === false) return empty("The wheels are not measured", "The robot drives only once they are.", setUp);
  if (cannot_drive)
    return empty("No model can drive", `The model ${cannot_drive}.`, [readyModelOffer(), link("teach", "Teach one")]);
}

function advice() {
  if (obstacle() || hasMap()) return obstacle();
  return state.robot.has_gyro
    ? empty("It has no map yet", "Send it a plan, or let it explore.", link("go", "Open Go"))
    : empty("No map without a gyro", "With one fitted, the robot keeps a map and goes where you send it.");
}

export const drive = {
  title: "Drive",
  drives: true,
  hasPanel: true,
  isLive: true,
  onKey: onPanelKey,
  view() {
    if (!isConnected()) return html`<section class="card whole">${noRobot()}</section>`;
    return html`${surroundings()}<div class="side">
      ${advice() ? html`<section class="card">${advice()}</section>` : nothing}
      ${hasMap() ? html`<section class="card sonars" aria-label="Sonars">${fan(state.robot, latest())}</section>` : nothing}
      ${details()}${handling()}
    </div>`;
  },
};
