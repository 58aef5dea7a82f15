// From a bag of parts to a robot that drives. Each tick follows from what the file and the board hold now.

import { start } from "../controls.js";
import { isConnected, latest, state } from "../link.js";
import { button, card, confirm, html, nothing, percent, progress, request, sentence, spoken, step } from "../ui.js";
import { FAILURES, fan } from "../views/fan.js";
import { description } from "./describe.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const LOOKS = { passed: "good", failed: "bad", "not measured": "" };

const running = (name) => (state.activity?.name === name ? progress(state.activity) : null);
const isBusy = () => Boolean(state.activity && state.activity.name !== "hand");
const findings = (...rows) =>
  html`<ul class="findings">${rows.map((row) => (row ? html`<li class=${row[0]}>${sentence(row[1])}</li>` : nothing))}</ul>`;

/** With no robot.toml here, the board's own is all there is. */
const holdsFile = () => isConnected() && (state.wiring.text === null || state.wiring.config === state.robot.config);
const results = () => (holdsFile() ? state.results : {});

function wiring() {
  const { name, config, board, rows, cautions } = state.wiring;
  if (!rows) return html`<p class="note">The picture of its wiring shows here once you have described it.</p>`;
  const row = ([pin, goesTo, position]) =>
    html`<tr><th scope="row">${pin}</th><td>${spoken(goesTo)}</td><td>${position}</td></tr>`;
  return html`${findings(...cautions.map((text) => ["caution", text]))}
    <a class="picture" href="wiring.png?${config}" target="_blank"><img src="wiring.png?${config}" loading="lazy" alt="The wiring of the ${board}"></a>
    <p class="note">Tap the picture to see it at full size.</p>
    <details><summary>The ${rows.length} wires of ${name}, as a list</summary>
      <table class="wiring"><thead><tr><th>Pin</th><th>goes to</th><th>on the ${board}</th></tr></thead><tbody>${rows.map(row)}</tbody></table>
    </details>`;
}

function flashTrouble() {
  const { robot, wiring, link } = state;
  if (!isConnected()) return link.trouble || "No robot answers yet.";
  if (!robot.is_current) return "The board has another version of Noctule's firmware.";
  if (!holdsFile()) return `The board does not hold ${wiring.name} as it is now.`;
  if (robot.cannot_drive) return `The board's model ${robot.cannot_drive}.`;
}

function flashing() {
  const isNew = !(isConnected() || state.link.is_virtual);
  const flash = button("Flash", request("flash", { name: null }), {
    kind: flashTrouble() ? "primary" : "",
    disabled: isBusy(),
  });
  return html`<p>This sends Noctule's firmware and robot.toml, and the ready model if the board has none that suits it.</p>
    ${isNew ? html`<p class="note">A new Pico needs MicroPython first. Hold its BOOTSEL button as you plug it in, and copy its file from micropython.org onto the drive that appears.</p>` : nothing}
    ${running("flashing") ?? html`${findings(flashTrouble() && ["caution", flashTrouble()])}<div class="row">${flash}</div>`}`;
}

/** What the last check found, put right by what the sonars say now. */
function verdicts() {
  const { checkup } = results();
  if (!checkup) return [];
  const statuses = latest()?.statuses ?? [];
  const now = new Map(state.robot.sonars.map(({ name }, at) => [name, FAILURES[statuses[at]]]));
  const isMended = ({ part, fault }) => now.has(part) && Object.values(FAILURES).includes(fault) && !now.get(part);
  const failed = [...now].filter(([name, fault]) => fault && !checkup.findings.some(({ part }) => part === name));
  const rows = [
    ...checkup.findings.map((one) =>
      isMended(one) ? ["caution", `${one.part} answers now, so check again.`] : ["bad", one.sentence],
    ),
    ...failed.map(([name]) => ["bad", `${name} has failed since the check, so check again.`]),
  ];
  return rows.length ? rows : [["good", "No fault was found."]];
}

function checking() {
  const { checkup } = results();
  const disabled = isBusy() || !holdsFile();
  const marked = (checkup?.findings ?? []).filter(({ fault }) => !Object.values(FAILURES).includes(fault));
  const parts = (checkup?.sound_parts ?? []).map(({ name, pins }) => `${name} on ${pins}`);
  const { fault } = state.robot ?? {};
  const buttons = html`<div class="row">
    ${button("Check", request("check"), { kind: checkup ? "" : "primary", disabled })}
    ${state.link.is_virtual ? nothing : button("Check with a hand", request("check", { hands: true }), { disabled })}
    ${fault ? button("Clear the fault", request("check", { clear: true }), { disabled: isBusy() }) : nothing}
  </div>`;
  return html`<div class="illustrated">
    ${isConnected() ? fan(state.robot, latest(), Object.fromEntries(marked.map((one) => [one.part, one.fault]))) : nothing}
    <div class="stack">
      <p>${holdsFile() ? "No wheel moves. Keep the robot and the room still." : "Flash it first, so that the right pins are tested."}</p>
      ${findings(fault && !checkup && ["bad", `A fault is latched: ${fault}.`], ...verdicts())}
      ${parts.length ? html`<p class="note">No fault in: ${spoken(parts.join("; "))}.</p>` : nothing}
      ${running("checking") ?? buttons}
    </div></div>`;
}

function measuring() {
  const [{ measurement }, { choices, wiring }] = [results(), state];
  const measure = async () => {
    const text = `${choices.before_measuring.join(" ")} Keep this page in view; STOP ends it.`;
    await confirm("May the wheels move?", text, "Start");
    await start("measure");
  };
  const { is_virtual, rehearses_measuring } = state.link;
  const disabled = isBusy() || !holdsFile() || !wiring.rows;
  const saved = Object.entries(wiring.wheels ?? {}).map(([side, { start_duty, full_speed_mm_s }]) => [
    "",
    `In ${wiring.name}, the ${side} wheel starts at ${percent(start_duty)} duty, and does ${full_speed_mm_s} mm/s at full.`,
  ]);
  const buttons = html`<div class="row">
    ${button("Measure…", measure, { kind: state.robot?.measured === false ? "primary" : "", disabled })}
    ${is_virtual ? button("Put the virtual robot there", request("face_a_wall"), { disabled: isBusy() || !wiring.rows }) : nothing}
    ${rehearses_measuring ? button("Back to the example home", request("start_virtual"), { disabled: isBusy() }) : nothing}
  </div>`;
  return html`<p>${choices.before_measuring[0]}</p>
    ${is_virtual ? html`<p class="note">The virtual robot drives without this step, but you can rehearse it.</p>` : nothing}
    ${findings(...(measurement?.sentences.map((text) => [measurement.is_saved ? "good" : "bad", text]) ?? saved))}
    ${running("measuring") ?? buttons}`;
}

function powerOn() {
  const { report } = state;
  const row = ({ name, verdict, found }) => [LOOKS[verdict], `${name}, ${verdict}: ${found}`];
  const shown =
    report &&
    html`<details open><summary>${report.summary} Made on ${WHEN.format(1000 * report.made)}.</summary>${findings(...report.rows.map(row))}</details>`;
  const save = html`<a class="button" download="board-report.md" href="data:text/markdown,${encodeURIComponent(report?.markdown)}">Download the report</a>`;
  return html`<p>This measures your own board against the firmware's limits, for you or for a bug report. Switch the motors'
      battery off first. No wheel moves, and the board restarts once.</p>${shown ?? nothing}
    ${running("reporting") ?? html`<div class="row">${button("Test the board", request("report_on_board"), { disabled: isBusy() || !isConnected() })}${report ? save : nothing}</div>`}`;
}

export const setup = {
  title: "Set up",
  isLive: true,
  view() {
    const { wiring: file, robot, link } = state;
    const isChecked = verdicts()[0]?.[0] === "good";
    const isMeasured = holdsFile() && robot.measured && results().measurement?.is_saved !== false;
    const other = link.is_virtual
      ? button("Use a real robot", request("leave_virtual"))
      : button("Use a virtual robot", request("start_virtual"));
    const which = link.is_virtual
      ? "the virtual robot"
      : link.port
        ? `the robot on ${link.port}`
        : "the robot that is plugged in";
    return html`<div class="row"><p class="grow">You are setting up ${which}.</p>${other}</div>
      ${step(1, "Describe it", Boolean(file.rows), description())}
      ${step(2, "Wire it", Boolean(file.rows) && isChecked, wiring())}
      ${step(3, "Flash it", Boolean(file.rows) && !flashTrouble(), flashing())}
      ${step(4, "Check the wiring", isChecked, checking())}
      ${step(5, "Measure the wheels", Boolean(file.wheels) && isMeasured, measuring())}
      ${card("First power-on report", powerOn())}`;
  },
};
