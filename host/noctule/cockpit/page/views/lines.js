// A few lines that say what the robot is doing, why the guard stepped in, and how its last drive ended.

import { start } from "../controls.js";
import { latest, state } from "../link.js";
import { button, card, html, icon, iconButton, nothing, progress, request, sentence } from "../ui.js";
import { hand, isLost } from "./map.js";

const GUARD_LINGERS_MS = 1200; // it often steps in for less time than the reason takes to read
const BY_PERSON = 2;
const LEAST_V = 1.5;
const LOW_PERCENT = 25;
const CERTAINTY = {
  unknown: "Not yet sure where it is",
  rough: "Knows roughly where it is",
  sure: "Knows where it is",
  lost: "Does not know where it is",
};

export const line = (look, image, words, buttons = nothing, id = nothing) =>
  html`<p class="line ${look}" id=${id}>${icon(image)}<span>${words}</span>${buttons}</p>`;

const way = (degrees) => (Number(degrees) ? `${Math.abs(degrees)}° ${degrees > 0 ? "left" : "right"}` : "straight on");

/** What was chosen, what was done, and why. A log has an angle only where a person steered, and else the model's class. */
export function steeringLine({ mode, steer_deg, decision, turned_deg, moving, overridden, guard }) {
  if (!(moving || overridden)) return line("guard", "drive", "It stands.");
  const isPerson = mode === undefined ? steer_deg !== null : mode === BY_PERSON;
  const choice = steer_deg ?? decision;
  const chosen = `${isPerson ? "You" : "The model"} chose ${Number.isNaN(Number(choice)) ? choice : way(choice)}.`;
  const did = moving && !(overridden && turned_deg === Number(choice)) ? `steered ${way(turned_deg)}` : "held it back";
  if (!overridden) return line("guard", "drive", `${chosen} It ${did}.`);
  const why = guard ? `: ${guard}` : "; this log does not say why";
  return line("guard on", "shield", sentence(`${chosen} The guard ${did}${why}.`));
}

function guardLine() {
  const now = latest();
  const frame = now && state.frames.findLast((one) => one.overridden && one.time_ms > now.time_ms - GUARD_LINGERS_MS);
  return frame && steeringLine(frame);
}

function pausedLine() {
  const name = state.paused.going ? "going" : "exploring";
  const { text, can_go_back } = state.paused[name] ?? {};
  if (!text || ["going", "exploring", "mapping"].includes(state.activity?.name)) return nothing;
  const buttons = html`<span class="row">
    ${button("Go on", () => start("go_on", { name }), { kind: "primary", image: "play" })}
    ${can_go_back ? button("Old map", request("go_back")) : nothing}
    ${button("End it", request("give_up", { name }))}</span>`;
  return line("paused", "pause", sentence(text), buttons, "paused");
}

export function outcomeLine() {
  const { text, look } = state.outcome ?? {};
  return text && line(look, look === "good" ? "done" : "pause", sentence(text), nothing, "outcome");
}

function facts() {
  const { battery_v, battery_percent, health, task } = latest() ?? {};
  const battery = html`<span id="battery" class=${battery_percent < LOW_PERCENT ? "low" : ""} title="The motors' battery">
    ${icon("battery")}${battery_v < LEAST_V ? "No motor power" : `${battery_percent}%, ${battery_v?.toFixed(1)} V`}</span>`;
  const isSearching = health === "lost" && task !== "idle";
  const certainty = html`<span id="certainty" class=${isLost(latest()) ? "low" : ""}>
    ${icon("go")}${isSearching ? "Searching for where it is" : CERTAINTY[health]}</span>`;
  return html`<p class="facts">${health ? certainty : nothing}${typeof battery_v === "number" ? battery : nothing}</p>`;
}

/** `first` takes the place of the line that matters least, and `idle` is shown if there is nothing to tell. */
export function lines({ first, idle = line("guard", "shield", "The guard has nothing to correct.") } = {}) {
  const { activity, outcome, paused } = state;
  const isBusy = activity && (activity.status || !activity.moves);
  const isPaused = paused.going || paused.exploring;
  const ending = outcome?.look === "stopped" && isPaused ? null : outcomeLine();
  const putBack = iconButton("Never mind", "close", () => Object.assign(hand, { isCarrying: false }));
  const carrying = hand.isCarrying && state.room && line("asking", "go", "Tap where to put it down.", putBack);
  return html`<div class="status lines">
    ${isBusy ? html`<div class="line">${progress(activity)}</div>` : nothing}
    ${carrying || first || guardLine() || ending || (isPaused && !isBusy ? nothing : idle)}
    ${pausedLine()}${facts()}
  </div>`;
}

/** What a person would do to a real robot with their hands. */
export function handling() {
  if (!state.room) return nothing;
  const carry = () => {
    hand.isCarrying = true;
    document.querySelector("main").scrollTo(0, 0);
  };
  return card(
    "The virtual robot",
    html`<div class="pairs">
      ${button("Hold its button", () => start("hold_button"))}${button("Carry it", carry)}
      ${button("Restart", request("restart"))}${button("Start anew…", request("start_virtual", state.room))}
    </div>`,
  );
}
