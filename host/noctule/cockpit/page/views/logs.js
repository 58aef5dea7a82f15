// What is in each log. They are read one at a time, and again when they change.

import { call, on, state } from "../link.js";
import { redraw } from "../ui.js";

const known = new Map();
let reading = Promise.resolve();
on("lost", () => known.clear());

/** Once they are known: its `seconds`, and its `examples` of each direction and its `sonars`, or else its `trouble`. */
export function factsOf({ name, modified }) {
  if (name === state.recording?.name) return state.recording;
  if (known.get(name)?.modified !== modified && state.isOnline) {
    const entry = { name, modified };
    known.set(name, entry);
    reading = reading
      .then(() => known.get(name) === entry && call("log_facts", { name }))
      .catch((error) => ({ trouble: error.message }))
      .then((found) => Object.assign(entry, found))
      .then(redraw);
  }
  return known.get(name) ?? { name };
}
