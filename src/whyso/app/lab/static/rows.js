// A page of predicted rows. Clicking one shows its reason.

import { ask, html, showWhy } from "./dom.js";

export class Rows {
  start = 0;
  turn = 0;

  constructor(place) {
    Object.assign(this, { place, stage: place.dataset.rows, search: place.querySelector("input"), reason: place.querySelector(".reason") });
    this.search.oninput = () => this.load(0);
    for (const button of place.querySelectorAll("[data-turn]")) {
      button.onclick = () => this.load(this.start + this.size * button.dataset.turn);
    }
  }

  show(result) {
    const hasRows = Boolean(result?.rows);
    for (const part of [this.place, ...document.querySelectorAll(`[data-needs-rows=${this.stage}]`)]) part.hidden = !hasRows;
    this.search.value = "";
    this.key = result?.key;
    if (hasRows) this.load(0);
  }

  async latest(path, use) {
    const turn = ++this.turn;
    try {
      const found = await ask(`/api/project/${path}&key=${this.key}`);
      if (turn === this.turn) use(found);
    } catch (error) {
      showWhy(this.reason, "").textContent = error.message;
    }
  }

  load(start) {
    this.latest(`rows/${this.stage}?${new URLSearchParams({ start, search: this.search.value })}`, ({ header, rows, total, size }) => {
      Object.assign(this, { start, size });
      const lines = rows.map(({ row, cells: [id, ...rest] }) => {
        const line = html("tr", { onclick: () => this.explain(line, row, true) },
          html("th", { scope: "row" }, html("button", { type: "button" }, id || `Row ${row + 1}`)),
          ...rest.map((cell) => html("td", {}, cell)));
        return line;
      });
      const head = html("thead", {}, html("tr", {}, ...header.map((name) => html("th", {}, name))));
      this.place.querySelector("table").replaceChildren(head, html("tbody", {}, ...lines));
      this.place.querySelector("[data-count]").textContent = total ? `${start + 1} to ${start + rows.length} of ${total.toLocaleString("en")}` : "None";
      const [previous, next] = this.place.querySelectorAll("[data-turn]");
      [previous.disabled, next.disabled] = [start === 0, start + size >= total];
      if (rows.length) this.explain(lines[0], rows[0].row);
      else showWhy(this.reason, "").textContent = "No id holds that text.";
    });
  }

  explain(line, row, reveal) {
    for (const other of line.parentNode.children) other.ariaCurrent = other === line ? "true" : null;
    this.latest(`why/${this.stage}?row=${row}`, (markup) => {
      showWhy(this.reason, markup);
      if (reveal) this.reason.scrollIntoView({ block: "nearest" });
    });
  }
}
