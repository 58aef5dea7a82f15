// The frame round the screens: tabs, the robot's state, and STOP.

import { enableDriving, isTyping, stop } from "./controls.js";
import { connect, isConnected, latest, on, state } from "./link.js";
import { draw } from "./screens/draw.js";
import { drive } from "./screens/drive.js";
import { files } from "./screens/files.js";
import { go } from "./screens/go.js";
import { setup } from "./screens/setup.js";
import { teach } from "./screens/teach.js";
import { clock, html, icon, iconButton, nothing, notices, redraw, render } from "./ui.js";
import { panel } from "./views/panel.js";

const SCREENS = { drive, go, teach, draw, setup, files };
const BY_BUTTON = 4;
const RUNS_ALONE = "Running by its button";
const DOING = {
  hand: "You are driving",
  model: "The model is driving",
  going: "On its way",
  exploring: "Exploring",
  measuring: "Measuring the wheels",
  checking: "Checking the wiring",
  flashing: "Flashing",
  starting: "Starting",
  program: "Running a program",
  button: RUNS_ALONE,
  reporting: "Testing the board",
  mapping: "Updating the map",
};

const homeScreen = () => (state.plan ? "go" : "drive");
const current = () => (Object.hasOwn(SCREENS, location.hash.slice(1)) ? location.hash.slice(1) : homeScreen());

/** A CSS class and a few words. */
function status() {
  const { activity, link, robot } = state;
  if (!state.isOnline) return link ? ["trouble", "Page offline"] : ["", "Connecting"];
  if (activity && !activity.is_idle) {
    if (activity.moves && activity.page !== state.page) return ["active", "Another page is steering"];
    return [activity.moves ? "active" : "ready", DOING[activity.name]];
  }
  if (link.state !== "connected") return link.state === "away" ? ["trouble", "No robot"] : ["", "Connecting"];
  if (latest()?.mode === BY_BUTTON || state.runs_program) return ["active", RUNS_ALONE];
  if (robot?.fault) return ["trouble", "Fault latched"];
  if (robot?.measured === false) return ["", "Not set up"];
  return ["ready", Object.keys(state.paused).length ? "Paused" : "Ready"];
}

function switchTheme() {
  const wasDark = (localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  localStorage.theme = document.documentElement.dataset.theme = wasDark ? "light" : "dark";
}

function page(name) {
  const [look, words] = status();
  const tab = ([key, screen]) =>
    html`<a href="#${key}" aria-current=${key === name ? "page" : nothing}>${icon(key)}<span>${screen.title}</span></a>`;
  return html`
    <header class="top">
      <h1><img src="icon.svg" alt="">Noctule</h1>
      <nav aria-label="Screens">${Object.entries(SCREENS).map(tab)}</nav>
      <div class="indicators">
        ${state.recording ? html`<span class="indicator recording">${clock(state.recording.seconds)}</span>` : nothing}
        ${state.link?.is_virtual ? html`<span class="tag">Virtual</span>` : nothing}
        <output class="indicator ${look}" id="status">${words}</output>
      </div>
      ${iconButton("Light or dark", "theme", switchTheme)}
      <button type="button" class="stop" aria-keyshortcuts="Escape Space" @pointerdown=${stop}
        @click=${(event) => event.detail || stop()}>STOP</button>
    </header>
    ${
      state.link && !state.isOnline
        ? html`<p class="offline" role="alert">The connection is lost, so whatever this page started has stopped.
            If the cockpit was restarted, open its new address.</p>`
        : nothing
    }
    <main class="${name} ${SCREENS[name].drives ? "live" : ""}">${state.link ? SCREENS[name].view() : nothing}</main>
    ${notices()}
    ${SCREENS[name].hasPanel && isConnected() ? panel() : nothing}`;
}

let isDue = false;
let shownStatus;

function schedule() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    shownStatus = status()[1];
    document.title = `${SCREENS[current()].title} · Noctule`;
    render(page(current()), document.body);
  });
}

function enter() {
  enableDriving(Boolean(SCREENS[current()].drives));
  document.querySelector("main")?.scrollTo(0, 0);
  redraw();
}

addEventListener("keydown", (event) => {
  if (isTyping(event) || event.altKey) return;
  const name = Object.keys(SCREENS)[Number(event.key) - 1];
  if (name && !(event.ctrlKey || event.metaKey)) location.hash = name;
  else SCREENS[current()].onKey?.(event);
});
addEventListener("hashchange", enter);
on("change", schedule);
on("frames", () => (SCREENS[current()].isLive || status()[1] !== shownStatus) && schedule());
setInterval(() => (state.activity || state.job || SCREENS[current()].isWaiting) && schedule(), 1000); // for the time left
document.documentElement.dataset.theme = localStorage.theme ?? "";
enter();
connect();
