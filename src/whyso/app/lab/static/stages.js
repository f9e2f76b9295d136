// Draws the result of each of the analyst's steps. Each gets its result, or nothing, and the whole state.

import { byId, html, showWhy } from "./dom.js";

const KINDS = ["number", "date", "category", "text"];
const ORDER = ["leak", "asked", "fine", "aside"];
const paragraphs = (texts) => texts.filter(Boolean).map((text) => html("p", {}, text));
const list = (tag, texts) => html(tag, {}, ...texts.map((text) => html("li", {}, text)));
const options = (values, chosen) => values.map((value) => html("option", { value, selected: value === chosen }, value));

let drawnName;

export function drawTable(table, state, kindChosen) {
  // What was typed outlives reading the same file another way.
  const aim = state.aim ?? (table && table.name === drawnName ? chosenAim() : null);
  drawnName = table?.name;
  byId("read").hidden = byId("aim").hidden = !table;
  if (!table) return;
  const count = (n) => (n ? n.toLocaleString("en") : "");
  byId("shape").textContent = [`${table.name}: ${count(table.rows)} rows and ${table.columns.length} columns.`, ...table.notes].join(" ");
  const line = ({ name, kind, how, blank, unreadable, first }) => {
    const select = html("select", { ariaLabel: `Read ${name} as`, onchange: () => kindChosen(name, select.value) }, ...options(KINDS, kind));
    const gaps = count(blank) + (unreadable ? ` (${count(unreadable)} unreadable)` : "");
    const cells = [[select, " ", how], [gaps], [first.map((cell) => cell ?? "(blank)").join(" · ")]];
    return html("tr", {}, html("th", { scope: "row" }, name), ...cells.map((cell) => html("td", {}, ...cell)));
  };
  const header = ["Column", "Read as", "Blank", "First rows"].map((name) => html("th", {}, name));
  byId("columns").replaceChildren(html("thead", {}, html("tr", {}, ...header)), html("tbody", {}, ...table.columns.map(line)));

  const fields = byId("aim-form").elements, targets = table.columns.filter((column) => column.task);
  fields.target.replaceChildren(html("option", { value: "" }, "Choose…"), ...options(targets.map((one) => one.name), aim?.target));
  fields.target.onchange = () => {
    const column = targets.find((one) => one.name === fields.target.value), isBinary = column?.task === "binary";
    for (const part of document.querySelectorAll("[data-binary]")) part.hidden = !isBinary;
    const mayBeNumber = column?.task === "multiclass" && column.kind === "number";
    document.querySelector("[data-numeric]").hidden = !mayBeNumber;
    fields.task.value = (mayBeNumber && aim?.target === column.name && aim.task) || "";
    const chosen = aim?.target === column?.name ? aim?.positive : null;
    fields.positive.replaceChildren(...(isBinary ? options(column.labels, chosen ?? column.labels[1]) : []));
  };
  fields.target.onchange();
  const dates = table.columns.filter((one) => one.kind === "date").map(({ name }) => [name, `The latest by ${name}`]);
  const times = [["", "What suits the table"], ["file-order", "The file's last rows"], ...dates];
  fields.time.replaceChildren(...times.map(([value, text]) => html("option", { value, selected: value === aim?.time }, text)));
  for (const name of ["miss", "false_alarm"]) fields[name].value = aim?.cost?.[name] ?? "";
}

export function chosenAim() {
  const { target, task, positive, time, miss, false_alarm } = byId("aim-form").elements;
  const costs = [miss, false_alarm].filter((field) => positive.value && field.value).map((field) => [field.name, Number(field.value)]);
  return { target: target.value, task: task.value || null, positive: positive.value || null, time: time.value || null, cost: costs.length ? Object.fromEntries(costs) : null };
}

export function drawAudit(audit, { aim }) {
  byId("audit").hidden = !audit;
  if (!audit) return;
  const question = ({ name, state, reasons }) => {
    const isUsed = state === "asked" || state === "fine";
    const checked = isUsed ? !aim.drop.includes(name) : aim.keep.includes(name);
    const box = html("input", { type: "checkbox", value: name, checked, isUsed, isAsked: state === "asked" });
    const reason = showWhy(html("div", { className: "reason" }), reasons.join(""));
    return html("li", { className: `question-row ${state}` }, html("label", {}, box, name), reason);
  };
  byId("questions").replaceChildren(...ORDER.flatMap((state) => audit.columns.filter((one) => one.state === state)).map(question));
  byId("audit-summary").textContent = audit.summary;
  byId("audit-notes").hidden = !audit.notes.length;
  showWhy(byId("audit-notes").lastChild, audit.notes.join(""));
}

// A tick answers the audit's question about that column, or overrules its finding.
export function chosenColumns() {
  const boxes = [...byId("questions").querySelectorAll("input")];
  const names = (test) => boxes.filter(test).map((box) => box.value);
  return { keep: names((box) => box.checked && (box.isAsked || !box.isUsed)), drop: names((box) => !box.checked) };
}

export function drawModel(model, { table }) {
  byId("model").hidden = byId("batch").hidden = !model;
  if (!model) return;
  const section = ([heading, texts, isList]) => [html("h3", {}, heading), isList ? list("ul", texts) : html("p", {}, texts.join(" "))];
  byId("verdict").replaceChildren(...model.warnings.map((text) => html("h3", {}, text)), ...model.sections.flatMap(section));
  byId("verdict").classList.toggle("warning", model.warnings.length > 0);
  byId("model-target").textContent = model.target;
  byId("report").hidden = !model.report;
  byId("batch-examples").hidden = table?.name !== "school.csv";
}

export function drawBatch(batch) {
  byId("monitored").hidden = !batch;
  if (!batch) return;
  const stopped = batch.rows ? "" : "No row was predicted, as the predictions would be wrong. Repair the file, and drop it again.";
  byId("alarms").replaceChildren(html("h3", {}, batch.headline), list("ol", batch.alarms), ...paragraphs([...batch.notes, stopped]));
  byId("alarms").classList.toggle("warning", batch.alarms.length > 0 || !batch.rows);
}
