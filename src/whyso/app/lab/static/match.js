// A game against the engine. The address holds it, and each request brings all of it.

import { canDrawCharacters, FourBoard, XiangqiBoard } from "./boards.js";
import { byId, html, post, shellWord, showWhy } from "./dom.js";
import { keep, recall } from "./editor.js";
import { Player } from "./player.js";

const main = document.querySelector("main"), { game } = main.dataset, settings = byId("settings").elements;
const board = new (game === "xiangqi" ? XiangqiBoard : FourBoard)(byId("board"), tried);
const player = new Player(byId("player"), 1, draw, () => {});
let from = "", moves = [], now; // The position that was loaded, the moves since, and the view after them.
let aside; // In place of the game: a `reason` with its line, or the `view` after some `moves`, awaiting a move to ask about.
let isWaiting = false, latest = 0;
const reasons = new Map(); // For the moves that it made, from the searches that made them.

const text = (some = moves, start = from) => [start, ...some].join(game === "xiangqi" ? " " : "").trim();
const isMine = (side) => settings.side.value !== String(1 - side);
// How many moves came before its last one. Playing both sides, you can ask about any last move.
const beforeItsLast = () => moves.length - (settings.side.value === "both" || isMine(now.side) ? 1 : 2);
const beforeMyLast = () => moves.length - (isMine(1 - now.side) ? 1 : 2);

function complain(id, problem) {
  Object.assign(byId(id), { textContent: problem ?? "", hidden: !problem });
}

// Gives nothing if it was refused, or if a later request has overtaken it.
async function call(verb, position, move, place = "problem") {
  const own = ++latest;
  isWaiting = verb === "advise" ? "Thinking…" : true;
  draw();
  const found = await post(`/api/games/${game}/${verb}`, { position, move, strength: settings.strength.value });
  if (own !== latest) return null;
  isWaiting = false;
  for (const id of ["problem", "refused"]) complain(id, id === place ? found.problem : null);
  if (!found.problem) return found;
  draw();
}

async function go(some, start = from, move = undefined, place = undefined) {
  const view = await call("view", text(some, start), move, place);
  if (view) await arrive(view, move ? [...some, view.last] : some, start);
  return view;
}

async function arrive(view, some, start) {
  [now, moves, from] = [view, some, start];
  setAside(null);
  remember();
  if (now.verdict || isMine(now.side)) return;
  const reason = await call("advise", text());
  if (!reason) return;
  reasons.set(text([...moves, reason.move]), reason);
  await arrive(reason.views[1], [...moves, reason.move], from);
}

function remember() {
  history.replaceState(null, "", `#${new URLSearchParams({ side: settings.side.value, strength: settings.strength.value, from, moves: moves.join(" ") })}`);
}

function tried(move) {
  if (isWaiting || !now) return;
  if (aside?.reason) complain("problem", "This is only the line that it expects. Go back to the game to move.");
  else if (aside) explain(aside.moves, move);
  else if (isMine(now.side) || now.verdict) go(moves, from, move);
}

async function explain(some, move, known) {
  const reason = known ?? (await call("advise", text(some), move));
  if (reason) setAside({ reason, moves: some, move });
}

async function awaitMove(some) {
  const view = await call("view", text(some));
  if (!view) return;
  setAside({ view, moves: some });
  byId("board").querySelector("[tabindex='0']").focus();
}

function setAside(one) {
  aside = one;
  player.pause();
  complain("problem", null);
  const views = one?.reason?.views ?? [];
  byId("answer").hidden = byId("stepping").hidden = !views.length;
  byId("back").hidden = !one;
  showWhy(byId("why"), one?.reason?.why);
  byId("line").replaceChildren(...views.map((view, at) => html("button", { type: "button", onclick: () => player.rest(at) }, at ? view.last : "Before")));
  player.load(Math.max(1, views.length), 1);
}

function draw() {
  main.ariaBusy = Boolean(isWaiting);
  if (!now) return;
  const view = aside?.reason?.views[player.index] ?? aside?.view ?? now, isMyTurn = !now.verdict && isMine(now.side);
  board.draw(view, {
    isOpen: !isWaiting && !aside?.reason && Boolean(aside || isMyTurn),
    isFlipped: (settings.side.value === "1") !== Boolean(byId("flip")?.checked),
    hasLetters: byId("letters")?.checked,
  });
  byId("board").classList.toggle("aside", Boolean(aside));
  byId("state").textContent = typeof isWaiting === "string" ? isWaiting : state(view);
  [...byId("line").children].forEach((button, at) => (button.ariaCurrent = at === player.index ? "step" : null));
  byId("why-that").disabled = byId("why-not-that").disabled = beforeItsLast() < 0 || !(isMyTurn || now.verdict);
  byId("hint").disabled = byId("why-not").disabled = !isMyTurn;
  byId("retry").hidden = Boolean(isWaiting || isMyTurn || now.verdict);
  byId("undo").disabled = beforeMyLast() < 0;
  byId("moves").textContent = moves.join(" ") || "None yet.";
  const asked = aside?.reason ? ` --analyze${aside.move && !aside.reason.is_best ? ` --why-not ${shellWord(aside.move)}` : ""}` : isMine(now.side) ? "" : " --second";
  const position = text(aside?.moves ?? moves);
  byId("command").textContent = `whyso play ${game}${position && ` --position ${shellWord(position)}`}${asked} ${(aside?.reason?.views[0] ?? now).options}`;
}

function state(view) {
  if (aside?.view) return `Why not? Make the move for ${view.mover} on the board. It will not be played.`;
  if (aside) return player.index ? `In the line, ${player.index} of ${player.length - 1}: ${view.told} ${view.verdict ?? ""}` : `Before the line, with ${view.mover} to move.`;
  return `${view.told} ${view.verdict ?? `${view.mover} to move.`}`;
}

// An answer that is still on its way is no longer wanted.
function interrupt() {
  latest++;
  isWaiting = false;
}

byId("why-that").onclick = () => {
  const n = beforeItsLast();
  interrupt();
  explain(moves.slice(0, n), moves[n], reasons.get(text(moves.slice(0, n + 1))));
};
byId("why-not-that").onclick = () => awaitMove(moves.slice(0, beforeItsLast()));
byId("why-not").onclick = () => awaitMove(moves);
byId("hint").onclick = () => explain(moves);
byId("undo").onclick = () => go(moves.slice(0, beforeMyLast()));
byId("new").onclick = () => go([], "");
byId("back").onclick = () => (interrupt(), setAside(null), byId("board").querySelector("[tabindex='0']").focus());
byId("settings").onchange = byId("retry").onclick = () => go(moves);
byId("load").onsubmit = async (event) => {
  event.preventDefault();
  const start = byId("load").position.value.trim(), view = await call("view", start, undefined, "refused");
  if (!view) return;
  // You have the move, so that it does not play before you have looked.
  if (!isMine(view.side)) settings.side.value = view.side;
  arrive(view, [], start);
};
addEventListener("keydown", ({ key }) => key === "Escape" && aside && byId("back").click());
addEventListener("hashchange", () => location.reload());
if (game === "xiangqi") {
  byId("letters").checked = recall("xiangqi/letters") ?? !canDrawCharacters();
  byId("letters").onchange = () => (keep("xiangqi/letters", byId("letters").checked), draw());
  byId("flip").onchange = draw;
}

const link = new URLSearchParams(location.hash.slice(1));
for (const name of ["side", "strength"]) {
  if ([...settings[name].options].some((one) => one.value === link.get(name))) settings[name].value = link.get(name);
}
await go(link.get("moves")?.match(game === "xiangqi" ? /\S+/g : /\S/g) ?? [], link.get("from") ?? "");
if (!now && !isWaiting) {
  const problem = byId("problem").textContent;
  if (await go([], "")) complain("problem", `The game in the address cannot be played, so this is a new one. ${problem}`);
}
