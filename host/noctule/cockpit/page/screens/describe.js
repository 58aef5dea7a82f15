// robot.toml as questions and sizes, so that no editor is needed.

import { state } from "../link.js";
import { button, callAsking, html, list, nothing, redraw, select, submit, svg, tell } from "../ui.js";

const NEW_ROBOT = { board: "pico", sonars: 7, driver: "tb6612" };
const KIT_SONARS = 3;
const PART_NAMES = { driver: "Motor driver", cliffs: "Cliff sensors", battery: "Battery gauge" };
const SIZES = {
  radius_mm: "A: centre to farthest edge, mm",
  sonar_mount_mm: "B: centre to a sonar's face, mm",
  track_mm: "C: tyre's middle to tyre's middle, mm",
  top_speed_mm_s: "Top speed, mm a second",
  slot_ms: "Time for a ping, ms",
  cliff_ahead_mm: "Cliff sensors ahead of the wheels, mm",
  cliff_aside_mm: "Cliff sensors from the middle line, mm",
  cell_count: "Cells in the battery",
};
const CELLS = ["alkaline", "nimh", "lipo"];

/** The answers and the text that are being changed, if any. */
const editing = { answers: null, text: null };
const edit = (values) => Object.assign(editing, values);
const partName = (name) => PART_NAMES[name] ?? name[0].toUpperCase() + name.slice(1);
const tick = (label, name, isOn) =>
  html`<label class="tick"><input type="checkbox" name=${name} .checked=${Boolean(isOn)}><span>${label}</span></label>`;

const fittings = (answers) =>
  ["driver", ...state.choices.parts.map(({ name }) => name)]
    .filter((name) => answers[name] && answers[name] !== "none")
    .map((name) => partName(name).toLowerCase() + (answers[name] === true ? "" : ` (${answers[name]})`));

function questions(answers) {
  const { boards, drivers, parts } = state.choices;
  const { kit, has_radio } = boards.find(({ name }) => name === answers.board);
  const pickBoard = ({ target }) => {
    const board = boards[target.selectedIndex];
    const afresh = (board.kit || kit) && { ...NEW_ROBOT, ...(board.kit && { sonars: KIT_SONARS }) };
    edit({ answers: { ...(afresh || answers), board: board.name } });
    redraw();
  };
  const part = ({ name, kinds }) => {
    if (kit?.[name]) return nothing;
    return kinds.length
      ? select(partName(name), name, ["", ...kinds], answers[name] ?? "")
      : tick(partName(name), name, answers[name]);
  };
  const write = async ({ board, sonars, driver, one_pin, bluetooth, ...parts }) => {
    await callAsking("write_robot", { board, sonars, driver, one_pin: Boolean(one_pin), bluetooth, parts });
    edit({ answers: null });
  };
  return html`<form @submit=${submit(write)}>
    <p>Say what you are building, and you get its wiring. To go places, it needs a gyro.</p>
    <div class="fields">
      <label>Board or kit<select name="board" @change=${pickBoard}>${boards.map(({ name, title }) => html`<option value=${name} .selected=${name === answers.board}>${title}</option>`)}</select></label>
      <label>Sonars<input type="number" name="sonars" min="1" max="8" .value=${answers.sonars} required></label>
      ${kit ? nothing : select("Motor driver", "driver", [...drivers, "none"], answers.driver)}
      ${has_radio ? html`<label>Bluetooth name, if wanted<input type="text" name="bluetooth" .value=${answers.bluetooth ?? ""}></label>` : nothing}
      ${parts.map(part)}${tick("One pin for each sonar", "one_pin", answers.one_pin)}
    </div>
    ${kit ? html`<p id="kit">The kit has its own ${list(fittings(kit))}.</p>` : nothing}
    <div class="row"><button class="primary">Write robot.toml</button>
      ${state.wiring.answers ? button("Cancel", () => edit({ answers: null })) : nothing}</div>
  </form>`;
}

function summary({ answers, board }) {
  const words = [`${answers.sonars} sonar${answers.sonars === 1 ? "" : "s"}`, ...fittings(answers)];
  return html`<div class="row"><p class="grow">${board}, with ${list(words)}.</p>${button("Change an answer", () => edit({ answers }))}</div>`;
}

/** From above, to scale. */
function picture({ sizes: { radius_mm, sonar_mount_mm, track_mm }, angles_deg }) {
  const [radius, mount, half] = [radius_mm, sonar_mount_mm, track_mm / 2].map(
    (mm) => (88 * mm) / Math.max(radius_mm, sonar_mount_mm, track_mm / 2),
  );
  const sonar = (degrees) =>
    svg`<rect class="sensor" x="-11" y=${-mount} width="22" height="7" rx="2" transform="rotate(${-degrees})" />`;
  const wheel = (x) => svg`<rect class="tyre" x=${x - 6} y="-24" width="12" height="48" rx="4" />`;
  return html`<svg class="sizes" viewBox="-100 -100 200 200" role="img" aria-label="The robot from above, with the three lengths to measure">
    <circle r=${radius} />${angles_deg.map(sonar)}${[-half, half].map(wheel)}
    <path d="M0 0V${radius}m-5 0h10M0 0V${-mount}m-5 0h10M${-half} 0H${half}" />
    <text x="9" y=${radius / 2 + 8}>A</text><text x="9" y=${-mount / 2}>B</text><text x=${-half / 2 - 5} y="17">C</text>
  </svg>`;
}

function sizes(wiring) {
  const field = ([name, value]) =>
    name === "cells"
      ? select("Kind of cells", name, CELLS, value)
      : html`<label>${SIZES[name]}<input type="number" name=${name} .value=${value} required></label>`;
  const write = async (fields) => {
    const sizes = Object.entries(fields).map(([name, value]) => [name, name === "cells" ? value : Number(value)]);
    await callAsking("write_sizes", { sizes: Object.fromEntries(sizes) });
    tell(`Saved the sizes in ${wiring.name}.`);
  };
  return html`<div class="illustrated">${picture(wiring)}<form @submit=${submit(write)}>
    <p>Measure your robot. Its centre is halfway between the wheels.</p>
    <div class="fields">${Object.entries(wiring.sizes).map(field)}</div><div class="row"><button>Save the sizes</button></div>
  </form></div>`;
}

function asText({ name, text, trouble }) {
  const type = ({ target }) => edit({ text: { was: editing.text?.was ?? text, text: target.value } });
  const write = async () => {
    await callAsking("write_robot_text", editing.text ?? { text, was: text });
    edit({ text: null });
  };
  return html`<details ?open=${trouble}><summary>All of ${name}, as text</summary><div class="stack">
    <textarea aria-label=${name} rows="14" wrap="off" spellcheck="false" autocapitalize="off" .value=${editing.text?.text ?? text} @input=${type}></textarea>
    <div class="row">${button("Save the text", write)}</div></div></details>`;
}

export function description() {
  const { wiring } = state;
  const answers = editing.answers ?? (wiring.answers ? null : NEW_ROBOT);
  return html`${wiring.trouble ? html`<ul class="findings"><li class="bad">${wiring.trouble}</li></ul>` : nothing}
    ${answers ? questions(answers) : [summary(wiring), sizes(wiring)]}
    ${wiring.text === null ? nothing : asText(wiring)}`;
}
