// The driving controls. On a phone they stay under the thumb.

import { hasGamepad, isHeld, start, stick } from "../controls.js";
import { isSecondPress } from "../debounce.js";
import { call, state } from "../link.js";
import { attempt, button, html } from "../ui.js";

/** It is no toggle: a press that was meant to stop would start a robot that had just stopped by itself. */
export const startModel = () => start("drive_by_model");
const isModelDriving = () => state.activity?.name === "model";

export const toggleRecording = () =>
  state.recording ? call("finish_recording") : call("record", { name: state.next_names.log });

export function onPanelKey(event) {
  const act = { m: startModel, r: toggleRecording }[event.key.toLowerCase()];
  if (act && !(event.ctrlKey || event.metaKey || isSecondPress(event))) attempt(act)();
}

export function panel() {
  const key = (way, sign) => html`<kbd class=${isHeld(way) ? "held" : ""}>${sign}</kbd>`;
  return html`<section class="panel" aria-label="Controls">
    <div class="switches">
      ${button("Model drives", startModel, {
        kind: "primary",
        image: "play",
        disabled: isModelDriving() || Boolean(state.robot.cannot_drive),
      })}
      ${button(state.recording ? "Finish" : "Record", toggleRecording, {
        kind: state.recording ? "record on" : "record",
        image: "record",
      })}
    </div>
    ${stick()}
    <p class="hints">
      <span>${key("left", "←")}${key("up", "↑")}${key("right", "→")} ${hasGamepad() ? "or pad" : "drive"}</span>
      <span><kbd>M</kbd> model</span><span><kbd>R</kbd> record</span>
      <span><kbd>Space</kbd> stops</span>
    </p>
  </section>`;
}
