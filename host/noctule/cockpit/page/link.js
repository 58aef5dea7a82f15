// The socket to the server. The server holds the state; this is only its latest copy.

const KEPT_FRAMES = 400;
const HEARTBEAT_EVERY_S = 0.05;
const SILENCE_MS = 3000;
const RETRY_MS = 700;
const OFFLINE = "The page has no connection to the cockpit.";

export const state = { isOnline: false, page: "", frames: [], files: [], paused: {}, results: {}, scores: {} };
const events = new EventTarget();

const pending = new Map();
let socket, silence;
let number = 0;
let stamp_s = -1;
let answered_s = -1;
let steer_deg = null;

export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));
export const latest = () => (isConnected() ? state.frames.at(-1) : undefined);
export const isConnected = () => state.isOnline && state.link?.state === "connected" && Boolean(state.robot);

/** A request to the server. Nothing is kept to be sent later. */
export function call(name, values = {}) {
  return new Promise((resolve, reject) => {
    if (!state.isOnline) return reject(new Error(OFFLINE));
    pending.set(++number, { resolve, reject });
    socket.send(JSON.stringify([number, name, values]));
  });
}

export async function fetchJson(path, options) {
  const response = await fetch(path, options).catch(() => Promise.reject(new Error(OFFLINE)));
  const body = await response.json().catch(() => ({ error: "The cockpit gave no answer; see its terminal." }));
  if (!response.ok) throw new Error(body.error);
  return body;
}

/** Renews the lease of whatever this page started, and says how it steers. A hidden page renews nothing. */
export function heartbeat(angle = steer_deg) {
  steer_deg = angle;
  answered_s = stamp_s;
  if (state.isOnline && !document.hidden) socket.send(JSON.stringify([0, "heartbeat", { stamp_s, steer_deg }]));
}

export function connect() {
  const address = new URL("socket", location.href);
  address.protocol = address.protocol.replace("http", "ws");
  socket = new WebSocket(address);
  socket.onmessage = (event) => receive(JSON.parse(event.data));
  socket.onclose = lose;
  awaitMessage();
}

function awaitMessage() {
  clearTimeout(silence);
  silence = setTimeout(lose, SILENCE_MS);
}

function lose() {
  clearTimeout(silence);
  socket.onmessage = socket.onclose = null;
  socket.close();
  state.isOnline = false;
  for (const { reject } of pending.values()) reject(new Error(OFFLINE));
  pending.clear();
  emit("lost");
  emit("change");
  setTimeout(connect, RETRY_MS);
}

function receive({ page, sections, frames, answers, ...message }) {
  awaitMessage();
  const isFirst = !state.isOnline;
  Object.assign(state, sections, { page, clock_s: message.clock_s, isOnline: true });
  stamp_s = message.stamp_s;
  if (isFirst || Math.abs(stamp_s - answered_s) >= HEARTBEAT_EVERY_S) heartbeat();
  if (isFirst || (frames.length && frames[0].time_ms <= state.frames.at(-1)?.time_ms)) {
    state.frames = [];
    emit("restart");
  }
  state.frames = [...state.frames, ...frames].slice(-KEPT_FRAMES);
  for (const { number, value, error, question } of answers) {
    if (error) pending.get(number)?.reject(Object.assign(new Error(error), { question }));
    else pending.get(number)?.resolve(value);
    pending.delete(number);
  }
  if (sections.notice && !isFirst) emit("notice", sections.notice);
  if (sections.outcome && !isFirst) emit("outcome", sections.outcome);
  if (frames.length) emit("frames", frames);
  if (Object.keys(sections).length) emit("change");
}
