// Models are known by their checksums, so a file can be renamed, copied or replaced and nothing shown goes stale.

import { state } from "../link.js";
import { count, filesOf, html, list, nothing, percent } from "../ui.js";

export const READY = "default";
export const models = () => [...filesOf("model"), { name: READY, checksum: state.ready }];

/** Of several equal files, the one called `name`, or else the oldest. */
export function modelWith(checksum, name = state.flashed) {
  const equal = models().filter((model) => model.checksum === checksum);
  return equal.find((model) => model.name === name) ?? equal.at(-1);
}

export function boardModelName() {
  const { model } = state.robot;
  return modelWith(model)?.name ?? (state.choices.ready.includes(model) ? "a ready model" : "a model from elsewhere");
}

export function boardTag({ name, checksum }) {
  if (!checksum || checksum !== state.robot?.model) return null;
  return html`<span class="tag">${modelWith(checksum)?.name === name ? "On the board" : "Same as the board's"}</span>`;
}

export function scoreInWords(checksum) {
  const score = state.scores[checksum];
  if (!score?.shortcomings) return "No score yet";
  const verdict = score.shortcomings.length ? ": no better than going straight on" : "";
  return `Visits ${count(score.cells_visited)} cells, and collides in ${percent(score.collision_rate)} of flats${verdict}`;
}

export function scoreTable(own) {
  const others = state.robot?.model && state.robot.model !== own.checksum;
  const rows = [
    own,
    ...(others ? [{ name: boardModelName(), checksum: state.robot.model }] : []),
    { name: "Hand-written rule", checksum: "rule" },
    { name: "Straight on, guard only", checksum: "straight" },
  ];
  const { rooms, shortcomings } = state.scores[own.checksum];
  const row = ({ name, checksum }, at) => {
    const score = state.scores[checksum];
    const figures = score
      ? html`<td>${count(score.cells_visited)}</td><td>${percent(score.collision_rate)}</td><td>${percent(score.blocked_share)}</td>`
      : html`<td colspan="3">No score yet</td>`;
    const tag = checksum === state.robot?.model ? html` <span class="tag">On the board</span>` : nothing;
    return html`<tr class=${at ? "" : "own"}><th scope="row">${name}${tag}</th>${figures}</tr>`;
  };
  const verdict = shortcomings.length
    ? html`<li class="bad">Beside a robot that only goes straight on, it ${list(shortcomings)}. Record more driving, in more places.</li>`
    : html`<li class="good">It does better than a robot that only goes straight on.</li>`;
  return html`<ul class="findings">${verdict}</ul><table class="scores">
    <caption>Wandering in ${rooms} simulated flats</caption>
    <thead><tr><td></td><th>Cells visited</th><th>Collides</th><th>Blocked</th></tr></thead>
    <tbody>${rows.map(row)}</tbody></table>`;
}
