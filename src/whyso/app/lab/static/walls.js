// A map that the user draws on either of two panels, by mouse, touch or keyboard.

import { html } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, 1], ArrowUp: [0, -1] };
const TOOLS = { wall: "Wall", erase: "Erase", start: "Start", goal: "Goal" };
const KEYS = "Tab to the map. The arrows move the pen, Enter uses the tool, and Shift with an arrow does both.";
const within = (value, size) => Math.min(Math.max(value, 0), size - 1);

export class Walls {
  tool = "wall";
  at = [0, 0];

  constructor({ rows }, plot, layer, changed, { tools }) {
    Object.assign(this, { rows, columns: Math.floor(rows / 2), changed, pen: layer.appendChild(html("div", { className: "pen" })) });
    const squareOf = ({ clientX, clientY }) => {
      const box = plot.getBoundingClientRect(), x = Math.floor((rows * (clientX - box.left)) / box.width);
      return [x > this.columns ? x - this.columns - 1 : x, Math.floor((rows * (clientY - box.top)) / box.height)];
    };
    plot.classList.add("drawing");
    plot.tabIndex = 0;
    plot.onpointerdown = (event) => {
      plot.setPointerCapture(event.pointerId);
      this.move(squareOf(event));
      this.stroke(this.at);
    };
    plot.onpointermove = (event) => plot.hasPointerCapture(event.pointerId) && this.stroke(squareOf(event));
    plot.onkeydown = (event) => {
      const step = ARROWS[event.key] ?? (event.key === "Enter" && [0, 0]);
      if (!step) return;
      event.preventDefault();
      event.stopPropagation();
      const to = this.at.map((one, axis) => one + step[axis]);
      event.shiftKey || event.key === "Enter" ? this.stroke(to) : this.move(to);
    };
    const choices = Object.entries(TOOLS).map(([value, label]) => html("label", {}, html("input", { type: "radio", name: "tool", value, checked: value === this.tool }), label));
    const onchange = (event) => (this.tool = event.target.value);
    tools.append(html("fieldset", { onchange }, html("legend", {}, "Draw on either map"), ...choices), html("details", { className: "soft" }, html("summary", {}, "With a keyboard"), KEYS));
    this.move(this.at);
  }

  set(text) {
    const [x, y, farX, farY] = text.slice(0, 8).match(/../g).map(Number);
    [this.start, this.goal] = [[x, y], [farX, farY]];
    this.walls = [...text.slice(8)].flatMap((digit) => [...parseInt(digit, 16).toString(2).padStart(4, "0")]);
  }

  text() {
    const ends = [...this.start, ...this.goal].map((one) => String(one).padStart(2, "0")).join("");
    return ends + this.walls.join("").replace(/..../g, (bits) => parseInt(bits, 2).toString(16));
  }

  move([x, y]) {
    this.at = [within(x, this.columns), within(y, this.rows)];
    const [left, top, size] = [...this.at, 1].map((one) => `${(100 * one) / this.rows}%`);
    Object.assign(this.pen.style, { left, top, width: size, height: size });
  }

  // A quick drag skips squares, so those between are filled in, unless it has crossed to the other panel.
  stroke(to) {
    if (!this.walls) return;
    const before = this.text(), from = Math.abs(to[0] - this.at[0]) > this.columns - 4 ? to : this.at;
    const length = Math.max(...to.map((one, axis) => Math.abs(one - from[axis])), 1);
    for (let step = 1; step <= length; step++) {
      this.move(from.map((one, axis) => Math.round(one + ((to[axis] - one) * step) / length)));
      if (this.tool === "start" || this.tool === "goal") this[this.tool] = this.at;
      else this.walls[this.at[1] * this.columns + this.at[0]] = this.tool === "wall" ? "1" : "0";
    }
    if (this.text() !== before) this.changed(this.text());
  }
}
