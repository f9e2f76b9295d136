// A plain text area with line numbers and a place for a mistake. Tab still leaves it.

import { html } from "./dom.js";

export class Editor {
  constructor(place, changed) {
    [this.numbers, this.area, this.report] = ["pre", "textarea", "[role=status]"].map((one) => place.querySelector(one));
    this.area.oninput = () => (this.number(), changed());
    this.area.onscroll = () => (this.numbers.scrollTop = this.area.scrollTop);
  }

  get text() {
    return this.area.value;
  }

  set text(text) {
    this.area.value = text;
    this.area.scrollTo(0, 0);
    this.number();
  }

  number() {
    const { length } = this.text.split("\n"), line = Math.min(this.line ?? 0, length);
    const span = (from, to) => Array.from({ length: to - from }, (_, at) => `${from + at + 1}\n`).join("");
    this.numbers.replaceChildren(span(0, Math.max(0, line - 1)), line ? html("mark", {}, `${line}\n`) : "", span(line, length));
    this.area.onscroll();
  }

  // With no problem, the last one is cleared.
  complain(problem, line) {
    this.line = problem && line;
    this.area.ariaInvalid = Boolean(problem);
    const go = this.line ? [" ", html("button", { type: "button", onclick: () => this.goTo(line) }, `Go to line ${line}`)] : [];
    this.report.replaceChildren(...(problem ? [html("p", { className: "problem" }, problem, ...go)] : []));
    this.number();
  }

  goTo(line) {
    const end = this.text.split("\n", line).join("\n").length;
    this.area.focus();
    this.area.setSelectionRange(end, end);
    this.area.scrollTop = (line - 3) * parseFloat(getComputedStyle(this.area).lineHeight);
  }
}

// What was typed outlives a reload, where the browser allows that.
export function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

export function keep(key, value) {
  try {
    value === null ? localStorage.removeItem(key) : localStorage.setItem(key, JSON.stringify(value));
  } catch {}
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
