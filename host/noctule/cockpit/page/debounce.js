// A double press counts once. Its second half would land on whatever the first had put there, which may start the robot.

const DOUBLE_MS = 500;
const MARGIN_PX = 4;
const REPEATABLE = ".zoom, .toolbar, .stop, textarea";

const cover = Object.assign(document.createElement("div"), { className: "cover" });
let uncovering, lastKey, forgetting;

function keepCovered() {
  clearTimeout(uncovering);
  uncovering = setTimeout(() => cover.remove(), DOUBLE_MS);
}

/** The place is covered, and not the button disabled, since a dialog that closes bares other controls. */
function onClick({ target, detail }) {
  const pressed = target.closest("button, .button");
  if (!(pressed && detail) || pressed.closest(REPEATABLE)) return;
  const { left, top, width, height } = pressed.getBoundingClientRect();
  cover.style = `left: ${left - MARGIN_PX}px; top: ${top - MARGIN_PX}px;
    width: ${width + 2 * MARGIN_PX}px; height: ${height + 2 * MARGIN_PX}px`;
  document.body.append(cover);
  keepCovered();
}

/** For a key that presses or toggles. */
export function isSecondPress(event) {
  const isSecond = event.repeat || event.key === lastKey;
  lastKey = event.key;
  clearTimeout(forgetting);
  forgetting = setTimeout(() => {
    lastKey = undefined;
  }, DOUBLE_MS);
  return isSecond;
}

function onKey(event) {
  if (event.key === "Enter" && !event.target.closest?.(REPEATABLE) && isSecondPress(event)) event.preventDefault();
}

cover.addEventListener("pointerdown", keepCovered);
addEventListener("click", onClick, { capture: true });
addEventListener("keydown", onKey, { capture: true });
