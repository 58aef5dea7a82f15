// Keys, a gamepad and a thumb. Only a fresh press starts a drive: one that was held through a stop never does.

import { call, fetchJson, heartbeat, on, state } from "./link.js";
import { attempt, callAsking, html, redraw } from "./ui.js";

const KEYS = {
  ArrowUp: "up",
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowDown: "down",
  KeyW: "up",
  KeyA: "left",
  KeyD: "right",
  KeyS: "down",
};
const DEAD_ZONE = 0.3;
const BACKWARD_DEG = 135;
const PAD_EVERY_MS = 10;
const PAD_SETTLES_MS = 150; // a stick that springs back swings past its centre
const PAD_STOP_BUTTONS = [1, 9]; // B and Start, in the standard mapping

const keys = new Set();
const sticks = { thumb: null, pad: null };
let knob = [0, 0];
let padReadyAt_ms = Infinity;
let padWasStopping = false;
let padTimer, thumb, thumbed;
let isEnabled = false;

export const hasGamepad = () => padTimer !== undefined;
export const isTyping = (event) =>
  event.target.closest?.("input[type=text], input[type=number], textarea, select, dialog");
export const isHeld = (way) => [...keys].some((code) => KEYS[code] === way);

export function enableDriving(isWanted) {
  if (isEnabled && !isWanted) letGo();
  isEnabled = isWanted;
}

export const stop = attempt(() => {
  const stopping = state.isOnline ? call("stop") : fetchJson("stop", { method: "POST" });
  letGo();
  return stopping;
});

/** Every button that sets the robot off uses this. It gives up the focus, so that no later key presses it again. */
export function start(name, values) {
  return callAsking(name, values, () => document.activeElement.blur());
}

function angle() {
  if (!keys.size) return sticks.thumb ?? sticks.pad;
  const side = isHeld("left") - isHeld("right");
  if (isHeld("down") || !(side || isHeld("up"))) return null;
  return side * (isHeld("up") ? 45 : 90);
}

function steer(isFresh = false) {
  heartbeat(angle());
  if (isFresh) attempt(call)("drive_by_hand", { steer_deg: angle() });
  redraw();
}

function letGo() {
  keys.clear();
  sticks.thumb = sticks.pad = null;
  thumb = undefined;
  padReadyAt_ms = Infinity;
  knob = [0, 0];
  steer();
}

/** From a stick at `right` and `down`, each from -1 to 1. The robot has no reverse, so backward stands. */
function stickAngle(right, down) {
  const degrees = Math.round((Math.atan2(-right, -down) * 180) / Math.PI);
  return Math.hypot(right, down) < DEAD_ZONE || Math.abs(degrees) > BACKWARD_DEG
    ? null
    : Math.max(-90, Math.min(90, degrees));
}

const mayMove = () => state.activity?.moves || state.frames.at(-1)?.mode;

/** Space never presses a button. It types in text, and works a tick or a list while the robot stands. */
const isStopSpace = ({ code, target }) =>
  code === "Space" && !target.closest?.(mayMove() ? "input[type=text], textarea" : "input, textarea, select, summary");

function onKey(event) {
  if (event.key === "Escape" && (mayMove() || !event.target.closest?.("dialog"))) return stop();
  if (isStopSpace(event)) {
    event.preventDefault();
    return stop();
  }
  if (event.metaKey) return letGo(); // macOS reports no key as let go while Command is down
  if (!(isEnabled && event.code in KEYS) || isTyping(event) || event.ctrlKey || event.altKey) return;
  event.preventDefault();
  if (!event.repeat) {
    keys.add(event.code);
    steer(true);
  }
}

function readGamepad() {
  const pad = navigator.getGamepads().find((one) => one?.connected);
  if (!pad) {
    padTimer = clearInterval(padTimer);
    return letGo();
  }
  const isStopping = PAD_STOP_BUTTONS.some((at) => pad.buttons[at]?.pressed);
  if (isStopping && !padWasStopping) stop();
  padWasStopping = isStopping;
  const [up, down, left, right] = [12, 13, 14, 15].map((at) => Number(pad.buttons[at]?.pressed ?? 0));
  const at = [right - left || pad.axes[0] || 0, down - up || pad.axes[1] || 0];
  const degrees = stickAngle(...at);
  if (!isEnabled || isStopping || document.hidden) return;
  const isPulledBack = degrees === null && Math.hypot(...at) >= DEAD_ZONE;
  if (isPulledBack || (degrees === null && padReadyAt_ms === Infinity))
    padReadyAt_ms = performance.now() + PAD_SETTLES_MS;
  if (degrees !== sticks.pad && (degrees === null || performance.now() > padReadyAt_ms)) {
    const isFresh = sticks.pad === null;
    sticks.pad = degrees;
    steer(isFresh);
  }
}

function onThumb(event) {
  const isFresh = event.type === "pointerdown" && event.button === 0;
  if (isFresh) {
    [thumb, thumbed] = [event.pointerId, event.currentTarget];
    thumbed.setPointerCapture(thumb);
  }
  if (event.pointerId !== thumb) return;
  const { left, top, width } = event.currentTarget.getBoundingClientRect();
  const at = [event.clientX - left, event.clientY - top].map((part) => (3 * (part - width / 2)) / width);
  const isDown = isFresh || event.type === "pointermove";
  thumb = isDown ? thumb : undefined;
  knob = isDown ? at.map((part) => part / Math.max(1, Math.hypot(...at))) : [0, 0];
  sticks.thumb = stickAngle(...knob);
  steer(isFresh);
}

/** A stick that has left the screen never hears the thumb being lifted. */
function dropLostStick() {
  if (thumb !== undefined && !thumbed.isConnected) letGo();
}

export function stick() {
  const radians = (angle() * Math.PI) / 180;
  const [right, down] = thumb === undefined && angle() !== null ? [-Math.sin(radians), -Math.cos(radians)] : knob;
  return html`<div class="stick ${angle() === null ? "" : "held"}" role="img" aria-label="Thumb stick"
    @pointerdown=${onThumb} @pointermove=${onThumb} @lostpointercapture=${onThumb}
    @contextmenu=${(event) => event.preventDefault()}>
    <svg viewBox="-50 -50 100 100"><path d="M-5-38l5-5l5 5M-38-5l-5 5l5 5M38-5l5 5l-5 5" /></svg>
    <i .style=${`translate: ${60 * right}% ${60 * down}%`}></i>
  </div>`;
}

function leave() {
  letGo();
  call("leave").catch(() => {}); // with no socket, the server has already stopped this page's drive
}

addEventListener("keydown", onKey);
addEventListener("keyup", (event) => {
  if (isStopSpace(event)) event.preventDefault(); // Firefox presses a button when Space is let go
  if (keys.delete(event.code)) steer();
});
addEventListener("blur", letGo);
// The browser's own menus, lists and drags swallow a key's release, with no blur.
addEventListener("contextmenu", (event) => event.defaultPrevented || letGo());
addEventListener("dragstart", letGo);
addEventListener("focusin", (event) => isTyping(event) && letGo());
addEventListener("pagehide", leave);
addEventListener("gamepadconnected", () => {
  padTimer ??= setInterval(readGamepad, PAD_EVERY_MS);
  redraw();
});
document.addEventListener("visibilitychange", () => document.hidden && leave());
on("lost", letGo);
on("frames", dropLostStick);
