// A log, played back with a slider.

import { fetchJson, state } from "../link.js";
import { card, clock, html, iconButton, nothing, redraw, svg } from "../ui.js";
import { DistanceChart } from "../views/chart.js";
import { fan } from "../views/fan.js";
import { FloorView, ground, robotAt } from "../views/floor.js";
import { steeringLine } from "../views/lines.js";

const WINDOW_S = 30;
const chart = new DistanceChart();
const floor = new FloorView("The logged track");
let log, playing;
let row = 0;

export async function replay(name) {
  const loaded = await fetchJson(`replay/${encodeURIComponent(name)}`);
  const { time_ms, x_m = [], y_m = [] } = loaded.columns;
  const track = x_m.map((x, at) => [x, y_m[at]]).filter(([x]) => x !== null);
  const edge = (pick, axis, margin) =>
    track.reduce((best, point) => pick(best, point[axis]), track[0]?.[axis]) + margin;
  const bounds = [edge(Math.min, 0, -1), edge(Math.min, 1, -1), edge(Math.max, 0, 1), edge(Math.max, 1, 1)];
  log = { ...loaded, seconds: time_ms.map((ms) => ms / 1000), track: track.join(" "), bounds };
  [row, playing] = [0, null];
  document.querySelector("main").scrollTo(0, 0);
}

function play() {
  if (row === log.seconds.length - 1) row = 0;
  const own = { zero_s: performance.now() / 1000 - log.seconds[row] };
  const advance = () => {
    if (playing !== own) return;
    while (log.seconds[row + 1] <= performance.now() / 1000 - own.zero_s) row++;
    if (row === log.seconds.length - 1) playing = null;
    requestAnimationFrame(advance);
    redraw();
  };
  playing = playing ? null : own;
  advance();
}

export function replayView() {
  if (!log) return nothing;
  const { seconds, sonars, columns } = log;
  const frame = Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[row]]));
  frame.distances_mm = log.distances_mm.map((values) => values[row]);
  frame.statuses = log.statuses.map((values) => values?.[row] ?? "no echo");
  const from_s = Math.max(seconds[0], Math.min(seconds[row] - WINDOW_S / 2, seconds.at(-1) - WINDOW_S));
  const span_s = [from_s, Math.min(from_s + WINDOW_S, seconds.at(-1))];
  const range_mm = state.robot?.range_mm ?? 3000;
  const slide = ({ target }) => {
    [row, playing] = [target.valueAsNumber, null];
    redraw();
  };
  const layers = (px) => svg`${ground(log.bounds)}<polyline class="track" points=${log.track} />
    ${frame.x_m === null ? nothing : robotAt([frame.x_m, frame.y_m, frame.heading_deg], 9 * px)}`;
  const close = () => {
    log = playing = null;
  };
  const body = html`<div class="panes">
      <div>${fan({ sonars, range_mm }, frame)}${steeringLine(frame)}</div>
      ${log.track ? floor.show(log.bounds, layers) : nothing}
      <div class="history">${chart.show(sonars, range_mm, [seconds, ...log.distances_mm], columns.overridden ?? [], span_s, seconds[row])}</div>
    </div>
    <div class="transport">
      ${iconButton(playing ? "Pause" : "Play", playing ? "pause" : "play", play)}
      <input type="range" aria-label="Time" aria-valuetext=${clock(seconds[row])} max=${seconds.length - 1} .value=${row} @input=${slide}>
      <span id="replay-time">${clock(seconds[row])} / ${clock(seconds.at(-1))}</span>
    </div>`;
  return card(log.name, body, { kind: "replay", aside: iconButton("Close the replay", "close", close) });
}
