// The two boards. Each draws a view from the server, and tells `tried` of any move, legal or not.

import { html, svg } from "./dom.js";

// One stop for Tab, and the arrows within it. `buttons` are in reading order.
function withArrows(place, buttons, width, first) {
  const stop = (button) => buttons.forEach((one) => (one.tabIndex = one === button ? 0 : -1));
  stop(buttons[first]);
  place.addEventListener("focusin", ({ target }) => stop(target));
  place.addEventListener("keydown", (event) => {
    const stride = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -width, ArrowDown: width }[event.key];
    if (!stride || event.altKey) return;
    event.preventDefault();
    const at = buttons.indexOf(event.target), column = (at % width) + (stride % width);
    if (column >= 0 && column < width) buttons[at + stride]?.focus();
  });
}

export class FourBoard {
  constructor(place, tried) {
    this.columns = [..."1234567"].map((column) => html("button", { type: "button", onclick: () => tried(column) }));
    place.append(...this.columns);
    withArrows(place, this.columns, 7, 3);
    place.addEventListener("keydown", (event) => /^[1-7]$/.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey) && tried(event.key));
  }

  draw({ pieces, last }) {
    const stone = (column, row) => pieces[column]?.[row];
    const isInFour = (column, row) => [[1, 0], [0, 1], [1, 1], [1, -1]].some(([across, up]) =>
      [0, 1, 2, 3].some((back) => [0, 1, 2, 3].every((on) => stone(column + (on - back) * across, row + (on - back) * up) === stone(column, row))));
    this.columns.forEach((button, column) => {
      const holes = [5, 4, 3, 2, 1, 0].map((row) => {
        const one = stone(column, row), isLast = last === String(column + 1) && row === pieces[column].length - 1;
        return html("span", { className: `hole ${one ?? ""}${isLast ? " last" : ""}${one && isInFour(column, row) ? " four" : ""}` }, one ?? "");
      });
      button.ariaLabel = `Column ${column + 1}: ${[...pieces[column]].join(" ") || "empty"}`;
      button.replaceChildren(...holes, String(column + 1));
    });
  }
}

const FILES = "abcdefghi";
const CHARACTERS = { K: "帥", A: "仕", B: "相", N: "傌", R: "俥", C: "炮", P: "兵", k: "將", a: "士", b: "象", n: "馬", r: "車", c: "砲", p: "卒" };
const KINDS = { k: "general", a: "advisor", b: "elephant", n: "horse", r: "chariot", c: "cannon", p: "soldier" };
const sideOf = (letter) => (letter ? Number(letter >= "a") : null);
const ends = (move) => move?.match(/[a-i]\d+/g) ?? [];

export class XiangqiBoard {
  constructor(place, tried) {
    this.tried = tried;
    this.points = Array.from({ length: 90 }, (_, at) => html("button", { type: "button", onclick: () => this.choose(this.name(at)) }));
    this.words = svg("g");
    const path = [
      ...Array.from({ length: 10 }, (_, rank) => `M0 ${rank}h8`),
      ...Array.from({ length: 9 }, (_, file) => (file % 8 ? `M${file} 0v4m0 1v4` : `M${file} 0v9`)),
      "M3 0l2 2m0-2l-2 2M3 7l2 2m0-2l-2 2",
    ];
    const river = svg("rect", { x: 0, y: 4, width: 8, height: 1 });
    place.append(svg("svg", { viewBox: "-0.9 -0.6 9.5 10.5", "aria-hidden": true }, river, svg("path", { d: path.join("") }), this.words), html("div", {}, ...this.points));
    withArrows(place, this.points, 9, 85);
  }

  name(at) {
    const seen = this.looks.isFlipped ? 89 - at : at;
    return `${FILES[seen % 9]}${10 - Math.floor(seen / 9)}`;
  }

  choose(point) {
    if (!this.view || !this.looks.isOpen) return;
    const from = this.chosen, { pieces, side } = this.view;
    this.chosen = point !== from && sideOf(pieces[point]) === side ? point : null;
    this.paint();
    if (from && from !== point && !this.chosen) this.tried(from + point);
  }

  draw(view, looks) {
    if (view !== this.view || !looks.isOpen) this.chosen = null;
    Object.assign(this, { view, looks });
    const text = (x, y, words, kind = "") => svg("text", { x, y, dy: "0.35em", class: kind }, words);
    this.words.replaceChildren(
      ...Array.from({ length: 9 }, (_, file) => text(file, 9.67, this.name(file)[0])),
      ...Array.from({ length: 10 }, (_, rank) => text(-0.69, rank, this.name(9 * rank).slice(1))),
      ...(looks.hasLetters ? [text(4, 4.5, "the river", "river")] : [text(2, 4.5, "楚 河", "river"), text(6, 4.5, "漢 界", "river")]),
    );
    this.paint();
  }

  paint() {
    const { pieces, last, legal, side, threatened } = this.view;
    this.points.forEach((button, at) => {
      const point = this.name(at), letter = pieces[point], colour = ["Red", "Black"][sideOf(letter)];
      const marks = Object.entries({ chosen: point === this.chosen, target: legal.includes(this.chosen + point), last: ends(last).includes(point), check: threatened && letter === "Kk"[side] }).flatMap(([mark, isOn]) => (isOn ? [mark] : []));
      button.className = marks.join(" ");
      button.dataset.point = point;
      button.ariaLabel = [point, ...(letter ? [`${colour}'s ${KINDS[letter.toLowerCase()]}`] : []), ...marks].join(", ");
      button.replaceChildren(letter ? html("span", { className: colour, title: KINDS[letter.toLowerCase()] }, this.looks.hasLetters ? letter.toUpperCase() : CHARACTERS[letter]) : "");
    });
  }
}

// With no font for them, two characters are drawn as the same box.
export function canDrawCharacters() {
  const drawn = (character) => {
    const canvas = html("canvas", { width: 24, height: 24 }), pen = canvas.getContext("2d");
    pen.font = "20px serif";
    pen.fillText(character, 0, 20);
    return canvas.toDataURL();
  };
  return drawn("車") !== drawn("馬");
}
