// The sonars as a fan, with straight ahead at the top.

import { html, nothing, spoken, svg } from "../ui.js";

const INNER = 13;
const OUTER = 80;
const HALF_CONE_DEG = 14;
const RINGS_MM = [250, 1000, 2000];

const at = (radius, degrees) => [
  -radius * Math.sin((degrees * Math.PI) / 180),
  -radius * Math.cos((degrees * Math.PI) / 180),
];

function sector(from, to, degrees) {
  const [left, right] = [degrees + HALF_CONE_DEG, degrees - HALF_CONE_DEG];
  return `M${at(from, left)}L${at(to, left)}A${to} ${to} 0 0 1 ${at(to, right)}L${at(from, right)}A${from} ${from} 0 0 0 ${at(from, left)}`;
}

/** What a sonar's own readings show to be wrong with it. */
export const FAILURES = { "no response": "dead", stuck: "stuck" };

/** `faults` has a word for each sonar that a check found wrong in another way, by name. */
export function fan({ sonars, range_mm = 3000 }, frame, faults = {}) {
  // A square root gives the near distances, which matter, the most room.
  const radius = (mm) => INNER + (OUTER - INNER) * Math.sqrt(Math.min(1, mm / range_mm));
  const wedge = ({ name, angle_deg, stop_mm = 0 }, index) => {
    const mm = frame?.distances_mm[index];
    const status = frame?.statuses[index] ?? "stale";
    const fault = FAILURES[status] ?? (Object.hasOwn(faults, name) && faults[name]);
    const look = fault ? "fault" : !mm ? "quiet" : mm < stop_mm ? "near" : "ok";
    const words = fault || (mm ? `${(mm / 1000).toFixed(2)} m` : status === "stale" ? "…" : status);
    const [x, y] = at(OUTER + 24 + 12 * Math.sqrt(Math.abs(Math.sin((angle_deg * Math.PI) / 180))), angle_deg);
    return svg`<g class="sonar ${look}" data-sonar=${name}>
      <path class="range" d=${sector(INNER, OUTER, angle_deg)} />
      ${mm ? svg`<path class="free" d=${sector(INNER, radius(mm), angle_deg)} /><path class="edge" d=${sector(radius(mm) - 3, radius(mm), angle_deg)} />` : nothing}
      <text class="value" x=${x} y=${y}>${words}</text>
      <text class="name" x=${x} y=${y + 13}>${spoken(name)}</text>
    </g>`;
  };
  const rings = RINGS_MM.filter((mm) => mm < range_mm).map((mm) => svg`<circle class="ring" r=${radius(mm)} />`);
  const below = Math.max(0, ...sonars.map(({ angle_deg }) => at(OUTER + 30, angle_deg)[1])) + 24;
  return html`<svg class="fan" viewBox="-144 -118 288 ${118 + below}" role="img" aria-label="The sonars' distances">
    ${sonars.map(wedge)}${rings}
    <g class="robot ${frame?.overridden ? "guarded" : ""}" transform="rotate(${-(frame?.moving ? (frame.turned_deg ?? 0) : 0)}) scale(10)">
      <circle r="1" /><path d="M0-.65L.5 .4L0 .15L-.5 .4z" />
    </g>
  </svg>`;
}
