// Record, evolve, compare, flash.

import { call, isConnected, state } from "../link.js";
import {
  attempt,
  button,
  callAsking,
  clock,
  count,
  filesOf,
  html,
  list,
  named,
  nothing,
  percent,
  progress,
  request,
  sentence,
  step,
  submit,
  textField,
} from "../ui.js";
import { factsOf } from "../views/logs.js";
import { modelWith, scoreTable } from "../views/models.js";
import { onPanelKey, startModel, toggleRecording } from "../views/panel.js";
import { surroundings } from "./drive.js";

const DIRECTIONS = ["hard left", "left", "straight", "right", "hard right"];
const ENOUGH = 150; // about five seconds of each
const SHOWN_LOGS = 30;

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const logs = () => filesOf("log").slice(0, SHOWN_LOGS).map(factsOf);

/** The drives that the bars count, and that Evolve gets. They must all have the sonars of the newest. */
function chosen() {
  const ticked = logs().filter(({ name, examples }) => examples && sum(examples) && !state.left_out.includes(name));
  return ticked.filter(({ sonars }) => sonars === ticked[0].sonars);
}

function logChoice({ name, examples, trouble }, names) {
  const [isChosen, isLeftOut, total] = [names.includes(name), state.left_out.includes(name), sum(examples ?? [])];
  const toggle = attempt(async ({ target }) => {
    await call("leave_out", { name, is_left_out: !isLeftOut });
    target.checked = chosen().some((drive) => drive.name === name);
  });
  const isUsable = total && (isChosen || isLeftOut);
  const note = isUsable
    ? `${count(total)} examples`
    : total
      ? "other sonars"
      : examples || trouble
        ? "no examples"
        : "…";
  return html`<label class="tick" title=${trouble ?? nothing}>
    <input type="checkbox" .checked=${isChosen} ?disabled=${!isUsable} @change=${toggle}>
    <span>${name}</span><small>${note}</small>
  </label>`;
}

function recording(drives, names) {
  const totals = DIRECTIONS.map((_, at) => sum(drives.map(({ examples }) => examples[at])));
  const lacking = DIRECTIONS.filter((_, at) => totals[at] < ENOUGH);
  const bar = (name, at) =>
    html`<li class=${totals[at] < ENOUGH ? "lacking" : "chosen"}>
      <span><i .style=${`height: ${4 + 96 * Math.sqrt(totals[at] / Math.max(ENOUGH, ...totals))}%`}></i></span>
      <b>${count(totals[at])}</b><small>${name}</small></li>`;
  const advice = !sum(totals)
    ? "Press Record, then drive as you want the robot to. Turn away from things early, both ways."
    : lacking.length
      ? `It needs more examples of ${list(lacking)}.`
      : "Every direction has examples. Five minutes in several rooms teach more than one.";
  const label = state.recording
    ? `Finish ${state.recording.name} · ${clock(state.recording.seconds)}`
    : "Record a drive";
  const kind = state.recording ? "record on" : "record";
  return step(
    1,
    "Show it how",
    !lacking.length,
    html`<p id="advice">${advice}</p>
    <ol class="votes examples" aria-label="Examples of each direction">${DIRECTIONS.map(bar)}</ol>
    <div class="ticks">${logs().map((log) => logChoice(log, names))}</div>
    <div class="row">${button(label, toggleRecording, { kind, image: "record", disabled: !isConnected() })}</div>`,
  );
}

function evolving(names, isGood) {
  const start =
    (logs) =>
    ({ name }) =>
      callAsking("evolve", { logs, name: named(name, ".gcn") });
  const fromNothing = (event) => start([])({ name: event.target.form.elements.name.value });
  const verb = names.includes(state.recording?.name) ? "Finish, and evolve" : "Evolve";
  const body = state.job
    ? html`<p><b>${state.job.name}</b> is being worked on. You can go on driving meanwhile.</p>
        ${progress(state.job)}<div class="row">${button("Cancel", request("cancel"))}</div>`
    : html`<form @submit=${submit(start(names))}>
        ${textField("The new model's name", "name", state.next_names.model)}
        <div class="row">
          <button class="primary" ?disabled=${!names.length}>${verb} from ${names.length === 1 ? "this drive" : "these drives"}</button>
          ${button("In the simulator instead", fromNothing)}
        </div>
      </form>`;
  return step(2, "Evolve a model", isGood && !state.job, body);
}

function result(model, isGood) {
  const title = "Compare it, and try it";
  const waiting = html`<p class="note">The new model will drive in the simulator, beside the one on the board and two baselines.</p>`;
  if (!model) return step(3, title, false, waiting);
  const { validation, notes } = state.result;
  const isOnBoard = state.robot?.model === model.checksum;
  const options = { kind: isGood ? "primary" : "", disabled: !isConnected() };
  return step(
    3,
    title,
    isOnBoard && isGood,
    html`
    ${state.scores[model.checksum] ? scoreTable(model) : nothing}
    ${
      validation
        ? html`<p>On examples that were held out, it steers as you did in <b>${percent(validation.accuracy)}</b>.
      Always giving your commonest answer would score ${percent(validation.majority_accuracy)}.</p>`
        : nothing
    }
    ${notes.map((note) => html`<p class="note">${sentence(note)}</p>`)}
    <div class="row">${
      isOnBoard
        ? button("Try it", startModel, { ...options, image: "play" })
        : button(`Flash ${model.name}`, request("flash", { name: model.name }), options)
    }${state.scores[model.checksum] ? nothing : button("Compare", request("compare", { name: model.name }))}</div>`,
  );
}

export const teach = {
  title: "Teach",
  drives: true,
  hasPanel: true,
  isLive: true,
  onKey: onPanelKey,
  view() {
    const [drives, model] = [chosen(), state.result && modelWith(state.result.checksum, state.result.name)];
    const [names, isGood] = [drives.map(({ name }) => name), state.scores[model?.checksum]?.shortcomings?.length === 0];
    return html`${surroundings()}<div class="side">${recording(drives, names)}${evolving(names, isGood)}${result(model, isGood)}</div>`;
  },
};
