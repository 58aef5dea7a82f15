// Sending the robot somewhere. It is the first screen for a robot that has a map.

import { start } from "../controls.js";
import { call, isConnected, latest, state } from "../link.js";
import {
  ask,
  button,
  callAsking,
  card,
  empty,
  filesOf,
  html,
  iconButton,
  link,
  named,
  nothing,
  request,
  select,
  textField,
} from "../ui.js";
import { handling, line, lines } from "../views/lines.js";
import { colourOfRoom, hand, home, isLost, liveMap, mapView, noRobot } from "../views/map.js";
import { details, obstacle, readyModelOffer } from "./drive.js";

/** The spot that was tapped, the room that it is in, and the home of the map that it is on. */
let tapped = null;
const picked = () => (String(tapped?.home) === String(home()) ? tapped : null);
const floor = mapView("The map. Tap a room or a spot to choose it", (point, { target }) => {
  tapped = { at: point.map((part) => Math.round(100 * part) / 100), room: Number(target.dataset.room), home: home() };
});

function forget() {
  tapped = null;
}

async function goTo(to) {
  await start("go", { to, home: home() });
  forget();
}

async function nameSpot(spot) {
  const title = spot ? "Name this spot" : "Name where the robot stands";
  const fields = await ask(title, textField("Name", "name"), "Add the place");
  if (!fields) return;
  await callAsking("mark", { name: fields.name, at: spot?.at ?? null, home: spot?.home });
  forget();
}

/** For a keyboard, which cannot tap the map. */
async function typeSpot() {
  const [own, field] = [
    home(),
    (name) => html`<label>${name}, m<input type="number" name=${name} step="any" required></label>`,
  ];
  const fields = await ask(
    "A spot by its position",
    html`<div class="pairs">${field("x")}${field("y")}</div>`,
    "Choose",
  );
  if (!fields) return;
  tapped = { at: [Number(fields.x), Number(fields.y)], home: own };
  requestAnimationFrame(() => setTimeout(() => document.querySelector("#picked button")?.focus()));
}

async function locate() {
  const names = state.plan.places.map(({ name }) => name);
  const choice = html`<p>Put it down at one of its places. At home, face it as the plan has it.</p>
    ${select("It stands at", "place", names)}`;
  const fields = await ask("Tell the robot where it is", choice, "It is there");
  if (fields) await call("locate", fields);
}

async function rename(name) {
  const fields = await ask(`Rename ${name}`, textField("Its new name", "new_name", name), "Rename");
  if (fields) await call("rename_place", { name, ...fields });
}

async function explore() {
  const body = html`<p>It maps the floor and comes back. You can pause it on the way.</p><div class="pairs">
    <label>Minutes<input type="number" name="minutes" value="8" min="0.1" max="60" step="any" required></label>
    ${textField("File", "name", state.next_names.world)}</div>`;
  const fields = await ask("Explore", body, "Set off");
  if (fields) await start("explore", { seconds: 60 * fields.minutes, name: named(fields.name, ".toml") });
}

async function sendPlan() {
  const names = filesOf("world").map(({ name }) => name);
  const fields = await ask("Send a plan", select("World file", "name", names), "Send to the robot");
  if (fields) await callAsking("send_world", fields);
}

function places() {
  const place = ({ name }, at) => {
    const room = state.rooms?.all.findIndex((one) => one.places.includes(name)) ?? -1;
    const changes = [
      iconButton(`Rename ${name}`, "draw", () => rename(name)),
      iconButton(`Delete ${name}`, "bin", request("remove_place", { name })),
    ];
    return html`<li .style=${room < 0 ? "" : colourOfRoom(room)}>
      ${button(name, () => goTo(name), { image: at ? "place" : "home", kind: "place" })}${at ? changes : nothing}</li>`;
  };
  return card(
    "Go to a place",
    html`<ul class="places">${state.plan.places.map(place)}</ul>
    <div class="row">
      ${button("Name where it stands", () => nameSpot(null), { kind: "quiet", image: "plus" })}
      ${button("It was moved…", locate, { kind: "quiet" })}${button("A spot by its position…", typeSpot, { kind: "quiet" })}
    </div>`,
  );
}

const mapActions = () => [
  button("Explore…", explore),
  filesOf("world").length ? button("Send a plan…", sendPlan) : link("draw", "Draw a plan"),
];

function choice(spot) {
  const away = (place) => Math.hypot(place.at[0] - spot.at[0], place.at[1] - spot.at[1]);
  const inRoom = state.plan.places.filter(({ name }) => state.rooms?.all[spot.room]?.places.includes(name));
  const nearest = inRoom.sort((a, b) => away(a) - away(b))[0]?.name;
  const buttons = html`${iconButton("Never mind", "close", forget)}<span class="row">
    ${nearest ? button(`Go to ${nearest}`, () => goTo(nearest), { kind: "primary" }) : nothing}
    ${button("Go there", () => goTo(spot.at), { kind: nearest ? "" : "primary" })}${button("Name it", () => nameSpot(spot))}</span>`;
  return line("asking", "go", `The spot at ${spot.at.join(", ")}`, buttons, "picked");
}

function hint() {
  if (state.activity?.moves) return undefined;
  if (!state.plan) return line("", "go", "It needs a map to go anywhere.");
  if (isLost(latest()))
    return line("trouble", "go", "It is lost. Send it somewhere and it searches, or press “It was moved…”.");
  return line("", "go", "Tap a room, or choose a place.");
}

function lack() {
  if (!isConnected()) return noRobot();
  if (!state.robot.has_gyro) {
    const text =
      "Without one, it cannot keep track of where it is. Fit an MPU6050 or an LSM6DSO, and add it in Set up.";
    return empty("This robot needs a gyro to go places", text, link("setup", "Open Set up"));
  }
  if (obstacle() || state.robot.can_point) return obstacle();
  const text = "The model on the board cannot be pointed at a goal. The ready one can, as can any from the simulator.";
  return empty("It needs another model to go places", text, readyModelOffer());
}

export const go = {
  title: "Go",
  drives: true,
  isLive: true,
  view() {
    if (!(isConnected() && state.robot.has_gyro)) return html`<section class="card whole">${lack()}</section>`;
    const scene =
      state.plan || (hand.isCarrying && state.room)
        ? liveMap(floor, { picked: picked(), needsPlan: true })
        : card("Map", empty("It has no map yet", "Let it explore, or send it a plan.", mapActions()), {
            kind: "scene",
          });
    return html`${scene}${lines({ first: picked() && choice(picked()), idle: hint() })}<div class="side">
      ${lack() ? html`<section class="card">${lack()}</section>` : nothing}
      ${state.plan ? [places(), card("A new map", html`<div class="pairs">${mapActions()}</div>`)] : nothing}
      ${handling()}${details()}
    </div>`;
  },
};
