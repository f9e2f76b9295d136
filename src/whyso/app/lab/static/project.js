// The analyst's page. The server holds the state, so that loading the page again loses nothing.

import { ask, byId, html } from "./dom.js";
import { Rows } from "./rows.js";
import { chosenAim, chosenColumns, drawAudit, drawBatch, drawModel, drawTable } from "./stages.js";

const DRAW = { table: drawTable, audit: drawAudit, model: drawModel, batch: drawBatch };
const LEARNING = ["Reading the table", "Auditing the columns", "Comparing learners", "Fitting the model", "Testing what the score rests on", "Predicting each row"];
const POLL_MS = 250;
const all = (selector) => [...document.querySelectorAll(selector)];
const rows = Object.fromEntries(all("[data-rows]").map((place) => [place.dataset.rows, new Rows(place)]));
const drawn = {};
let state = { files: {} }, turn = 0, polling, sending;

async function call(stage, path, options) {
  const own = ++turn;
  clearTimeout(polling);
  try {
    const found = await ask(`/api/project${path}`, options);
    if (own === turn) draw(found);
  } catch (error) {
    if (own === turn) drawStatus({ stage, problem: error.message });
  }
}

const post = (stage, path, value) => call(stage, path, { method: "POST", body: JSON.stringify(value) });

// Names the result on show, so that the lab refuses a request that another tab has outdated.
const keyOf = (stage) => (state[stage] ? `key=${state[stage].key}` : "");

function draw(found) {
  const hasEnded = state.progress && !found.progress;
  state = found;
  for (const [stage, drawStage] of Object.entries(DRAW)) {
    if (stage in drawn && drawn[stage] === state[stage]?.key) continue;
    drawn[stage] = state[stage]?.key;
    drawStage(state[stage], state, readAs);
    for (const link of all(`a[href^="/api/project/file/${stage}/"]`)) link.search = keyOf(stage);
    rows[stage]?.show(state[stage]);
    if (hasEnded && state[stage] && stage !== "table") reveal(byId(stage));
  }
  for (const zone of all("[data-drop]")) zone.querySelector("[data-name]").textContent = state.files[zone.dataset.drop]?.name ?? "";
  for (const details of all("[data-reading]")) {
    details.hidden = !state.files[details.dataset.reading];
    details.open ||= Boolean(state.problem) && state.stage === details.dataset.reading;
  }
  byId("forget").hidden = !state.files.table;
  drawStatus(state);
  if (state.progress) polling = setTimeout(() => call(state.stage, ""), POLL_MS);
}

function reveal(section) {
  section.tabIndex = -1;
  section.style.outline = "none";
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

function drawStatus({ stage, progress, problem }) {
  for (const place of all("[data-status]")) {
    const isOwn = place.dataset.status === stage;
    if (isOwn && progress) drawProgress(place, stage, progress);
    else place.replaceChildren(...(isOwn && problem ? [html("p", { className: "problem", role: "alert" }, problem)] : []));
  }
}

function drawProgress(place, stage, progress) {
  if (!place.querySelector(".working")) {
    const cancel = html("button", { type: "button", onclick: () => stop(stage) }, "Cancel");
    const parts = [html("b", { role: "status" }), html("progress", { max: LEARNING.length }), html("span", { className: "soft" }), cancel];
    place.replaceChildren(html("div", { className: "working" }, ...parts));
    place.scrollIntoView({ block: "nearest" });
  }
  const [title, bar, detail] = place.firstChild.children;
  if (title.textContent !== `${progress.stage}…`) title.textContent = `${progress.stage}…`;
  detail.textContent = progress.detail ?? progress.notice ?? "";
  if (stage === "model") bar.value = LEARNING.indexOf(progress.stage) + 0.5;
}

function stop(stage) {
  if (!sending) return post(stage, "/cancel");
  sending.abort();
  call(stage, "");
}

async function upload(stage, file) {
  const most = document.querySelector("main").dataset.mostBytes;
  if (file.size > most) return drawStatus({ stage, problem: `${file.name} is over ${most / 2 ** 20} MB. The whyso command takes larger files.` });
  document.querySelector(`[data-reading=${stage}] form`).reset();
  drawStatus({ stage, progress: { stage: "Sending the file" } });
  const own = (sending = new AbortController()), key = stage === "batch" ? keyOf("model") : "";
  await call(stage, `/upload/${stage}?${new URLSearchParams({ name: file.name })}&${key}`, { method: "POST", body: file, signal: own.signal });
  if (sending === own) sending = null;
}

function readAs(name, kind) {
  const { reading } = state.table;
  post("table", `/read/table?${keyOf("table")}`, { ...reading, kinds: { ...reading.kinds, [name]: kind } });
}

function readAgain(stage) {
  const given = [...new FormData(document.querySelector(`[data-reading=${stage}] form`))].filter(([, value]) => value.trim());
  post(stage, `/read/${stage}`, { ...Object.fromEntries(given), kinds: state.files[stage].reading.kinds });
}

const onSubmit = (form, action) => (form.onsubmit = (event) => (event.preventDefault(), action()));

for (const zone of all("[data-drop]")) {
  const stage = zone.dataset.drop, input = zone.querySelector("input");
  input.onchange = () => {
    if (input.files[0]) upload(stage, input.files[0]);
    input.value = "";
  };
  zone.ondragover = zone.ondragleave = (event) => zone.classList.toggle("over-it", event.type === "dragover");
  zone.ondrop = (event) => {
    zone.classList.remove("over-it");
    if (event.dataTransfer.files[0]) upload(stage, event.dataTransfer.files[0]);
  };
  onSubmit(document.querySelector(`[data-reading=${stage}] form`), () => readAgain(stage));
}
// A file dropped beside the zone would replace the page.
window.ondragover = window.ondrop = (event) => event.preventDefault();

for (const button of all("[data-example]")) {
  const [stage, name] = button.dataset.example.split(" ");
  button.onclick = async () => upload(stage, new File([await (await fetch(`/api/project/example/${name}`)).blob()], name));
}
// The ticks answer an audit of one aim. Its costs may change freely, and anything else is audited first.
const isAudited = (aim) => ["target", "task", "positive", "time"].every((name) => aim[name] === state.audit?.aim[name]);
onSubmit(byId("aim-form"), () => (isAudited(chosenAim()) ? reveal(byId("audit")) : post("audit", `/run/audit?${keyOf("table")}`, chosenAim())));
onSubmit(byId("audit-form"), () => {
  const aim = chosenAim();
  isAudited(aim) ? post("model", `/run/model?${keyOf("audit")}`, { ...aim, ...chosenColumns() }) : byId("aim-form").requestSubmit();
});
byId("forget").onclick = () => call("table", "", { method: "DELETE" });
call("table", "");
