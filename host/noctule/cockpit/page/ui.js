// Small parts that every screen uses. Templates put a user's words in as text, never as markup.

import { call, emit, on, state } from "./link.js";
import { html, nothing, render } from "./vendor/lit-html.js";

export { html, nothing, render, svg } from "./vendor/lit-html.js";

const ICONS = {
  drive: "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18M3.3 10.5Q12 8 20.7 10.5M12 14v7M12 10a2 2 0 1 0 0 4a2 2 0 0 0 0-4",
  go: "M12 21s7-6.2 7-11.5a7 7 0 0 0-14 0C5 14.8 12 21 12 21M12 7a2.5 2.5 0 1 0 0 5a2.5 2.5 0 0 0 0-5",
  teach: "M2 9l10-5l10 5l-10 5zM6 11.5V16q6 5 12 0v-4.5M22 9v6",
  draw: "M4 20l1-4.5L16.5 4a2.5 2.5 0 0 1 3.5 3.5L8.5 19zM14.5 6l3.5 3.5",
  setup: "M4 7h9M19 7h1M4 17h1M11 17h9M16 4a3 3 0 1 0 0 6a3 3 0 0 0 0-6M8 14a3 3 0 1 0 0 6a3 3 0 0 0 0-6",
  files: "M3 7a2 2 0 0 1 2-2h4l2 3h8a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4A8.5 8.5 0 1 0 20 14.5",
  play: "M8 5l11 7l-11 7z",
  pause: "M9 5v14M15 5v14",
  record: "M12 6a6 6 0 1 0 0 12a6 6 0 0 0 0-12",
  home: "M4 11l8-7l8 7v9h-5v-6H9v6H4z",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-3",
  redo: "M16 5l4 4l-4 4M20 9H10a5 5 0 0 0 0 10h3",
  select: "M6 4l13 7l-6 2l-2 6z",
  wall: "M4 20V6h16M4 13h7v7",
  room: "M9 20H4V4h16v16h-5",
  door: "M2 19h4V6a13 13 0 0 1 13 13h3",
  keep_out: "M4 5h16v14H4zM4 13l8-8M8 19L20 7",
  scale: "M3 9h18v7H3zM8 9v3M12 9v4M16 9v3",
  box: "M4 7h16v10H4z",
  pole: "M12 8a4 4 0 1 0 0 8a4 4 0 0 0 0-8",
  place: "M6 21V4h12l-3 4l3 4H6",
  done: "M5 12.5l4.5 4.5L19 7.5",
  shield: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9c-4.5-1.5-8-4.5-8-9V6z",
  download: "M12 4v11M7 11l5 5l5-5M5 20h14",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  battery: "M3 8h16v9H3zM21 11v3",
  close: "M6 6l12 12M18 6L6 18",
};
const NOTICE_MS = 4000;
const DECLINED = new Error("Nothing was changed.");

export const redraw = () => emit("change");
export const icon = (name) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (number) => Math.round(number).toLocaleString("en");
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
export const filesOf = (kind) => state.files.filter((file) => file.kind === kind);
export const named = (name, suffix) =>
  name.trim().toLowerCase().endsWith(suffix) ? name.trim() : name.trim() + suffix;

/** Parts as a person says them: `left_90` is "left", and `left_30` is "left 30°". A file's name stays as it is. */
export const spoken = (text) =>
  text.replace(/\b(left|right)_(\d+|[a-z]+)\b(?!\.\w)/g, (_, side, rest) =>
    rest === "90" ? side : `${side} ${rest}${Number(rest) ? "°" : ""}`,
  );

/** What a sentence has in backticks is a program's own text. */
export const sentence = (text) =>
  text.split("`").map((part, at) => (at % 2 ? html`<code>${part}</code>` : spoken(part)));
export const list = (words) => new Intl.ListFormat("en").format(words);

export const card = (title, body, { kind = "", aside = nothing } = {}) =>
  html`<section class="card ${kind}" aria-label=${title}><header><h2>${title}</h2>${aside}</header>${body}</section>`;

export const step = (number, title, isDone, body) =>
  html`<section class="card step" aria-label=${title}>
    <header><span class="number ${isDone ? "done" : ""}" title=${isDone ? "Done" : nothing}>${isDone ? icon("done") : number}</span><h2>${title}</h2></header>
    ${body}
  </section>`;

export const empty = (title, text, actions = nothing) =>
  html`<div class="empty"><strong>${title}</strong><p>${sentence(text)}</p><div class="row">${actions}</div></div>`;

export const button = (label, act, { kind = "", image, disabled = false } = {}) =>
  html`<button type="button" class=${kind} ?disabled=${disabled} @click=${attempt(act)}>${image && icon(image)}${label}</button>`;

export const link = (screen, label) => html`<a class="button" href="#${screen}">${label}</a>`;

export const iconButton = (label, image, act, disabled = false) =>
  html`<button type="button" class="quiet square" title=${label} aria-label=${label} ?disabled=${disabled}
    @click=${attempt(act)}>${icon(image)}</button>`;

function timeLeft(ends_s) {
  const left_s = ends_s - state.clock_s;
  if (!ends_s) return "";
  if (left_s < 1) return "a little longer";
  return left_s < 60 ? `about ${Math.ceil(left_s)} s left` : `about ${clock(left_s)} left`;
}

export const progress = ({ done, total, status, ends_s }) =>
  html`<div class="progress">
    <span>${["bytes", "files"].includes(status) ? "Sending" : sentence(status || "Working")}</span><small>${timeLeft(ends_s)}</small>
    ${total ? html`<progress aria-label="Progress" max=${total} value=${done}></progress>` : nothing}
  </div>`;

/** A listener whose failure is shown to the person. */
export const attempt =
  (act) =>
  async (...values) => {
    try {
      await act(...values);
    } catch (error) {
      if (error !== DECLINED) tell(error.message, true);
    }
    redraw();
  };

/** Unless the person agrees, it ends the whole `attempt` quietly. */
export async function confirm(title, text, verb) {
  if (!(await ask(title, html`<p>${text}</p>`, verb))) throw DECLINED;
}

/** The server answers with a question if a request would lose something. `before` runs ahead of each sending. */
export async function callAsking(name, values, before) {
  before?.();
  try {
    return await call(name, values);
  } catch (error) {
    if (!error.question) throw error;
    await confirm(error.question.title, error.message, error.question.verb);
    return callAsking(name, { ...values, force: true }, before);
  }
}

export const request = (name, values) => () => callAsking(name, values);

/** A listener for a form, which gives `act` the fields by name. */
export const submit = (act) =>
  attempt((event) => {
    event.preventDefault();
    return act(Object.fromEntries(new FormData(event.target)), event.target);
  });

/** Gives what `make` gave last time, until it is called with another key. */
export function remember(make) {
  let last;
  return (key) => {
    if (!last || last.key !== key) last = { key, value: make(key) };
    return last.value;
  };
}

let notice, fading;

export function tell(text, is_trouble = false) {
  notice = { text, is_trouble };
  clearTimeout(fading);
  if (document.hidden)
    return document.addEventListener("visibilitychange", () => tell(text, is_trouble), { once: true });
  fading = setTimeout(dismiss, NOTICE_MS * (is_trouble ? 3 : 1) + 30 * text.length);
  redraw();
}

function dismiss() {
  notice = undefined;
  redraw();
}

on("notice", ({ text, is_trouble }) => tell(text, is_trouble));
on("outcome", ({ text, look }) => document.querySelector(".lines") || tell(text, look === "trouble"));

export const notices = () =>
  html`<div class="notices" role="status">${
    notice
      ? html`<p class=${notice.is_trouble ? "trouble" : ""}><span>${sentence(notice.text)}</span>${iconButton("Dismiss", "close", dismiss)}</p>`
      : nothing
  }</div>`;

/** Gives the form's fields, or null if it was cancelled. It is not modal, since STOP must stay in reach. */
export function ask(title, body, verb, decline = "Cancel") {
  document.querySelector("dialog")?.close();
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const opener = document.activeElement;
  let values = null;
  const accept = (fields) => {
    values = fields;
    dialog.close();
  };
  dialog.ariaLabel = title;
  dialog.addEventListener("keydown", (event) => event.key === "Escape" && dialog.close());
  render(
    html`<form @submit=${submit(accept)}>
      <h2>${title}</h2>${body}
      <div class="row end">${button(decline, () => dialog.close())}<button class="primary">${verb}</button></div>
    </form>`,
    dialog,
  );
  dialog.show();
  dialog.querySelector("input[type=text]")?.select();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      opener?.focus();
      resolve(values);
    };
  });
}

export const select = (label, name, names, chosen) =>
  html`<label>${label}<select name=${name}>${names.map((one) => html`<option .value=${one} .selected=${one === chosen}>${one || "none"}</option>`)}</select></label>`;

export const textField = (label, name, value = "") =>
  html`<label>${label}<input type="text" name=${name} value=${value} required autocomplete="off" spellcheck="false"></label>`;
