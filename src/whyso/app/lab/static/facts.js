// Draws what the rules gave: facts that unfold into proofs, answers, and changes.

import { html, showWhy } from "./dom.js";

const number = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const more = (count, { length }) => (count > length ? [html("p", { className: "soft" }, `… and ${number(count - length)} more. Ask a narrower question to see them.`)] : []);
const flag = (text) => (text ? [" ", html("span", { className: "flag" }, text)] : []);

export const problem = (text) => html("p", { className: "problem" }, text);
export const reason = (markup) => showWhy(html("div", { className: "reason" }), markup);

// Its content is made when it is first opened. `opened` remembers that from one result to the next.
function fold(key, opened, summary, content, isUsuallyOpen = false) {
  const made = html("details", { open: opened.get(key) ?? isUsuallyOpen }, html("summary", {}, ...summary));
  let isFilled = false;
  made.ontoggle = async () => {
    opened.set(key, made.open);
    if (!made.open || isFilled) return;
    isFilled = true;
    made.append(...(await content()));
  };
  return made;
}

export function predicate({ name, concluded, count, flagged, facts }, opened, prove) {
  const title = [html("b", {}, name), html("span", { className: "soft" }, ` ${counted(count, "fact")}`), ...flag(flagged && `${number(flagged)} flagged`)];
  const proof = async (fact) => {
    const found = await prove(fact);
    return [found.problem ? problem(found.problem) : reason(found.why)];
  };
  const line = ([fact, remark]) => fold(`fact ${fact}`, opened, [html("code", {}, fact), ...flag(remark)], () => proof(fact));
  const list = () => [html("div", { className: "facts" }, ...facts.map(line)), ...more(count, facts)];
  return count ? fold(name, opened, title, list, concluded) : html("p", { className: "none" }, ...title);
}

function table({ header, rows, count }) {
  const line = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  const whole = html("table", {}, html("thead", {}, line("th", header)), html("tbody", {}, ...rows.map((row) => line("td", row))));
  return [html("div", { className: "scroll tall" }, whole), ...more(count, rows)];
}

export function answer(found) {
  if (found.problem) return [problem(found.problem), reason(found.why)];
  const { answers, undecided, why } = found;
  if (!answers) return [reason(why)];
  const isYesOrNo = answers.header[0] === "holds", remark = answers.rows[0]?.[1];
  const title = isYesOrNo ? (answers.count ? `Yes${remark ? `, but that ${remark}` : ""}.` : "No.") : answers.count ? counted(answers.count, "answer") : "There is no answer.";
  const parts = [html("h3", {}, title), ...(answers.count && !isYesOrNo ? table(answers) : [])];
  if (undecided?.count) parts.push(...(isYesOrNo ? [html("p", {}, "Blank cells leave this undecided.")] : [html("p", {}, `Blank cells leave ${number(undecided.count)} more undecided:`), ...table(undecided)]));
  if (answers.count > 1) parts.push(html("p", { className: "soft" }, "The proof of one of them:"));
  return [...parts, reason(why)];
}

export function change({ added, removed }) {
  const list = (tag, words, { count, facts }) =>
    count ? [html("p", { className: "changed" }, html("b", {}, `${words}: `), ...facts.flatMap((fact) => [html(tag, {}, fact), " "])), ...more(count, facts)] : [];
  const title = `With your edit, ${counted(added.count, "fact")} came to hold, and ${number(removed.count)} ceased to.`;
  return [html("h3", {}, title), ...list("ins", "Now", added), ...list("del", "No longer", removed)];
}
