// The page of every experiment. The link holds the settings, and the server does all the thinking.

import { drawChart } from "./chart.js";
import { paint, swatch } from "./colours.js";
import { CONTROLS } from "./controls.js";
import { ask, byId, html, showWhy } from "./dom.js";
import { Points, Spot } from "./handles.js";
import { Player } from "./player.js";
import { Plot } from "./plot.js";
import { Walls } from "./walls.js";

const setup = JSON.parse(byId("stage").dataset.setup);
const link = new URLSearchParams(location.search);
const plot = new Plot(byId("plot"));
const inputs = {};
let scene = null, isAsking = false, isStale = false, saving;

const player = new Player(byId("player"), setup.stepSeconds, show, (step) => {
  step === null ? link.delete("step") : link.set("step", step);
  saveLink();
});

for (const control of setup.controls) {
  const changed = (text) => change(control.name, text);
  const OnPlot = { points: Points, spot: Spot, map: Walls }[control.control];
  inputs[control.name] = OnPlot
    ? new OnPlot(control, byId("plot"), plot.handles, changed, { tools: byId("tools"), most: setup.mostPoints })
    : CONTROLS[control.control](control, changed);
  if (!OnPlot) byId("controls").append(inputs[control.name].element);
}
byId("controls").onsubmit = (event) => event.preventDefault();

// Browsers limit how often a page may change its address.
function saveLink() {
  clearTimeout(saving);
  saving = setTimeout(() => history.replaceState(null, "", `?${link}`), 200);
}

function change(name, text) {
  link.set(name, text);
  // Points that were placed by hand outlive a new seed. A new pattern replaces them, and Back restores them.
  for (const control of setup.controls) {
    if (name === "seed" || !control.follows?.includes(name) || !link.has(control.name)) continue;
    link.delete(control.name);
    history.pushState(null, "", `?${link}`);
  }
  saveLink();
  compute();
}

onpopstate = () => location.reload();

// One request at a time. Changes made meanwhile go together in the next.
async function compute() {
  isStale = isAsking;
  if (isAsking) return;
  isAsking = byId("stage").ariaBusy = true;
  const found = await ask(`/api/try/${setup.name}?${link}`).catch((error) => ({ problem: error.message }));
  isAsking = false;
  if (!isStale) for (const [name, text] of Object.entries(found.settings ?? {})) inputs[name].set(text);
  load(found);
  if (isStale) compute();
  else byId("stage").ariaBusy = false;
}

function load(found) {
  const isFirst = !scene, step = link.get("step");
  scene = found.scene ?? { frames: [{ caption: found.problem, marks: [] }] };
  const [x, y] = scene.axes ?? ["x", "y"], { length } = scene.frames;
  [byId("x-title").textContent, byId("y-title").textContent] = [x, y];
  plot.drawTicks(x, y);
  byId("caption").classList.toggle("problem", !found.scene);
  byId("legend").replaceChildren(...(scene.legend ?? []).map((key) => html("li", {}, swatch(key.colour, key.look), key.name)));
  if (!isFirst) return player.load(length);
  const plays = !step && !matchMedia("(prefers-reduced-motion: reduce)").matches;
  player.load(length, plays ? 0 : (parseInt(step) || length) - 1);
  if (plays) player.play();
}

function show(index) {
  if (!scene) return;
  const frame = scene.frames[index];
  plot.draw(scene.marks, frame.marks);
  for (const input of Object.values(inputs)) input.dress?.(frame);
  byId("caption").ariaLive = player.timer ? "off" : "polite";
  byId("caption").textContent = frame.caption;
  const figure = ({ name, value, colour }) => html("div", { style: paint(colour) }, html("b", {}, value), name);
  byId("figures").replaceChildren(...(frame.figures ?? []).map(figure));
  drawChart(byId("chart"), scene.chart, frame.at);
  showWhy(byId("why"), frame.why ?? scene.why);
}

byId("share").onclick = () => {
  const shared = new URLSearchParams([...link, ...(setup.token ? [["token", setup.token]] : [])]);
  Object.assign(byId("link"), { hidden: false, value: `${location.origin}${location.pathname}?${shared}` }).select();
  navigator.clipboard?.writeText(byId("link").value).then(() => (byId("share").textContent = "Copied"), () => {});
  setTimeout(() => (byId("share").textContent = "Copy link"), 2000);
};

compute();
