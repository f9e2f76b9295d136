// The rules page. The browser holds the text, and the server does all the thinking.

import { Consultation } from "./consult.js";
import { byId, html, inTurn, post, shellWord, showWhy } from "./dom.js";
import { download, Editor, keep, recall } from "./editor.js";
import { answer, change, predicate } from "./facts.js";

const PAUSE = 200; // Milliseconds after a key.
const starters = JSON.parse(document.querySelector("main").dataset.setup);
const editors = { rules: new Editor(byId("rules"), () => edited(false)), facts: new Editor(byId("facts"), () => edited(true)) };
// `good` is the last text that ran. All that is shown comes from it.
let example, good, earlierFacts, isNewEdit, asked, opened, discarded, typing;

const call = (verb, more) => (good ? post(`/api/rules/${verb}`, { ...good, ...more }) : { problem: "Mend the text first." });
const consultation = new Consultation(call, save);
const texts = () => ({ rules: editors.rules.text, facts: editors.facts.text });
const fileName = () => `my_${example === "blank" ? "rules" : example}.lp`;
const view = () => document.querySelector("[name=view]:checked").value;

function save() {
  const { rules, facts } = starters[example], now = texts();
  const own = now.rules === rules && now.facts === facts ? {} : now;
  keep(`rules/${example}`, { ...own, asked, consulting: consultation.state, view: view() });
  showEquivalents();
}

function open(name) {
  example = byId("example").value = Object.hasOwn(starters, name) ? name : "animals";
  const kept = { ...starters[example], view: "conclusions", ...recall(`rules/${example}`) };
  [editors.rules.text, editors.facts.text, asked, opened] = [kept.rules, kept.facts, kept.asked, new Map()];
  good = earlierFacts = null;
  offerBack(null);
  byId("about").textContent = kept.about;
  byId("ask").question.value = asked?.question ?? kept.question;
  byId("answer").hidden = true;
  consultation.open(kept.consulting, kept.goal);
  document.querySelector(`[name=view][value=${kept.view}]`).checked = true;
  showView();
  show({ predicates: [], notes: [] });
  keep("rules", example);
  history.replaceState(null, "", `?example=${example}`);
  run();
}

function edited(isOfFacts) {
  // An edit of the facts lasts until the cursor leaves them.
  if (!isOfFacts) earlierFacts = null;
  else if (isNewEdit || earlierFacts === null) earlierFacts = good?.facts ?? null;
  isNewEdit = false;
  offerBack(null);
  save();
  byId("results").ariaBusy = true;
  clearTimeout(typing);
  typing = setTimeout(run, PAUSE);
}

const run = inTurn(async (isStale) => {
  byId("results").ariaBusy = true;
  const draft = { ...texts(), example };
  const found = await post("/api/rules/run", { ...draft, earlier_facts: earlierFacts });
  const isCurrent = () => !isStale() && draft.rules === editors.rules.text && draft.facts === editors.facts.text;
  if (!isCurrent()) return;
  for (const [name, editor] of Object.entries(editors)) editor.complain(found.editor === name ? found.problem : null, found.line);
  const cause = found.editor ? `See the message under the ${found.editor}.` : found.problem;
  const state = found.problem ? `${good ? "Out of date: this is from the last text that ran. " : ""}${cause}` : found.stopped;
  Object.assign(byId("state"), { textContent: state || "", className: state ? "problem" : "" });
  byId("results").classList.toggle("stale", Boolean(found.problem));
  if (!found.problem) {
    good = draft;
    show(found);
    await Promise.all([reply(), consultation.update()]);
  }
  byId("results").ariaBusy = !isCurrent();
});

function show({ predicates, notes, broken, firings, change: changed }) {
  const drawn = (isConcluded) => predicates.filter((one) => one.concluded === isConcluded).map((one) => predicate(one, opened, (question) => call("why", { question })));
  byId("concluded").replaceChildren(...drawn(true));
  byId("others").lastChild.replaceChildren(...drawn(false));
  byId("others").hidden = predicates.every((one) => one.concluded);
  byId("hint").textContent = predicates.some((one) => one.concluded && one.count) ? "Click one to unfold its proof." : "Nothing follows yet.";
  byId("notes").hidden = !notes.length;
  byId("notes").lastChild.replaceChildren(...notes.map((note) => html("li", {}, note)));
  for (const [id, why] of Object.entries({ broken, firings })) {
    byId(id).hidden = !why;
    showWhy(byId(id).querySelector(".reason"), why);
  }
  byId("change").hidden = !changed;
  if (changed) byId("change").replaceChildren(...change(changed));
  showEquivalents();
}

const reply = inTurn(async (isStale) => {
  const question = asked, found = asked && (await call(asked.verb, { question: asked.question }));
  if (isStale() || question !== asked) return;
  byId("answer").hidden = !found;
  if (found) byId("answer").replaceChildren(...answer(found));
});

function showView() {
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = part.dataset.view !== view();
}

// A string in JSON is one in Python too.
function showEquivalents() {
  const file = fileName(), { goal, first } = consultation.state;
  const commands = [...(starters[example].tables.length ? [`whyso example ${example}  # Writes the tables.`] : []), `whyso rules run ${file}`];
  const python = ["from whyso.reason import Rules", "", `rules = Rules.read("${file}")`];
  if (view() === "consult" && goal) {
    commands.push(`whyso rules consult ${file} ${shellWord(goal)}${first ? " --first" : ""}`);
    python.push(`talk = rules.consult(${JSON.stringify(goal)}${first ? ", first=True" : ""})`, "while talk.question:", "    talk.answer(input(talk.question.text))", "print(talk.result().why())");
  } else {
    python.push("print(rules.run().answer)");
    if (asked) commands.push(`whyso rules ${asked.verb} ${file} ${shellWord(asked.question)}`);
    if (asked) python.push(`print(rules.${{ ask: "query", why: "why", "why-not": "why_not" }[asked.verb]}(${JSON.stringify(asked.question)}))`);
  }
  [byId("command").textContent, byId("python").textContent] = [commands.join("\n"), python.join("\n")];
}

function offerBack(kept) {
  discarded = kept;
  byId("reset").textContent = kept ? "Bring back my text" : "Start over";
}

byId("reset").onclick = () => {
  const own = discarded ? null : recall(`rules/${example}`);
  keep(`rules/${example}`, discarded);
  open(example);
  offerBack(own && "rules" in own ? own : null);
};
byId("ask").onsubmit = (event) => {
  event.preventDefault();
  asked = { verb: event.submitter?.value ?? "ask", question: byId("ask").question.value };
  save();
  reply();
};
byId("ask").question.oninput = ({ target }) => {
  if (target.value) return;
  asked = null;
  save();
  reply();
};
byId("download").onclick = () => download(fileName(), `${editors.rules.text.trimEnd()}\n\n${editors.facts.text.trimEnd()}\n`);
byId("example").onchange = () => open(byId("example").value);
editors.facts.area.onfocus = () => (isNewEdit = true);
for (const choice of document.querySelectorAll("[name=view]")) choice.onchange = () => (showView(), save());

open(new URLSearchParams(location.search).get("example") ?? recall("rules"));
