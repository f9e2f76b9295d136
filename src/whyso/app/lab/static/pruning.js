// The alpha-beta page. The address holds the tree, and the server searches it.

import { byId, inTurn, post, shellWord, showWhy } from "./dom.js";
import { Editor } from "./editor.js";
import { Player } from "./player.js";
import { TreeDrawing } from "./tree.js";

const USUAL = "[[[5, 6], [7, 4]], [[3, 2], [9, 8]], [[6, 8], [9, 1]]]";
const main = document.querySelector("main"), switches = byId("switches").elements;
const link = new URLSearchParams(location.hash.slice(1));
let found, step = link.get("step") ?? "last";

const spelt = (tree) => JSON.stringify(tree).replaceAll(",", ", ");
const use = (tree) => ((editor.text = spelt(tree)), run());
const editor = new Editor(byId("text"), () => run());
const drawing = new TreeDrawing(byId("tree"), use);
const player = new Player(byId("player"), 1.1, show, (rest) => ((step = rest ?? "last"), remember()));
const settings = () => ({ tree: editor.text, method: switches.method.value, first: switches.first.value });

function remember() {
  history.replaceState(null, "", `#${new URLSearchParams({ ...settings(), step })}`);
}

function show(index) {
  if (!found) return;
  const frame = found.frames[index];
  drawing.show(found.frames.slice(0, index + 1), !byId("tree").contains(document.activeElement));
  byId("caption").textContent = frame.caption;
  byId("seen").textContent = `${frame.seen} of ${found.leaves}`;
  byId("value").textContent = player.isAtEnd ? found.value : "?";
}

const run = inTurn(async (isStale) => {
  main.ariaBusy = true;
  const asked = settings(), reply = await post("/api/games/tree", asked);
  if (isStale()) return;
  editor.complain(reply.problem);
  main.classList.toggle("out-of-date", Boolean(reply.problem));
  byId("best").disabled = byId("worst").disabled = byId("tree").inert = Boolean(reply.problem);
  if (!reply.problem) {
    found = reply;
    drawing.load(found.tree, asked.first === "max");
    player.load(found.frames.length, Number.parseInt(step) - 1 >= 0 ? Number.parseInt(step) - 1 : player.timer ? player.index : Infinity);
    showWhy(byId("why"), found.why);
    byId("command").textContent = `whyso play tree --position ${shellWord(JSON.stringify(found.tree))} --solve${asked.method === "minimax" ? " --method minimax" : ""}${asked.first === "min" ? " --second" : ""}`;
    remember();
  }
  main.ariaBusy = false;
});

function randomTree(widths) {
  return widths.length ? Array.from({ length: widths[0] }, () => randomTree(widths.slice(1))) : 1 + Math.floor(Math.random() * 30);
}

const SHAPES = [[3, 3], [3, 2, 2], [2, 3, 3], [2, 2, 2, 2]];
byId("random").onclick = () => use(randomTree(SHAPES[Math.floor(Math.random() * SHAPES.length)]));
byId("best").onclick = () => use(found.best);
byId("worst").onclick = () => use(found.worst);
byId("switches").onchange = run;
addEventListener("hashchange", () => location.reload());

editor.text = link.get("tree") ?? USUAL;
for (const name of ["method", "first"]) switches[name].value = link.get(name);
run();
