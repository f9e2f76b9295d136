// The points on a plot that the user moves, adds and removes, by mouse, touch or keyboard.

import { dot, swatch } from "./colours.js";
import { html, svg } from "./dom.js";
import { readPoints, writePoints } from "./plot.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
const KEYS = "Tab to the plot. The arrows move a point, and further with Shift. N and P go to the next and the previous one. A adds one, C changes its kind, and Delete removes it.";
const onPlot = (value) => Math.min(Math.max(Math.round(value), 0), 99);

function placeOf(plot, { clientX, clientY }) {
  const box = plot.getBoundingClientRect();
  return { x: onPlot((100 * (clientX - box.left)) / box.width), y: onPlot((100 * (box.bottom - clientY)) / box.height) };
}

function put(handle, { x, y }, name) {
  handle.style.left = `${x}%`;
  handle.style.bottom = `${y}%`;
  handle.ariaLabel = `${name} at x ${x}, y ${y}`;
}

function movable(handle, plot, point, moved) {
  handle.onpointerdown = (event) => handle.setPointerCapture(event.pointerId);
  handle.onpointermove = (event) => {
    if (!handle.hasPointerCapture(event.pointerId)) return;
    const { x, y } = placeOf(plot, event);
    if (x !== point().x || y !== point().y) moved(Object.assign(point(), { x, y }));
  };
  handle.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [across, up] = ARROWS[event.key].map((one) => one * (event.shiftKey ? 10 : 2));
    moved(Object.assign(point(), { x: onPlot(point().x + across), y: onPlot(point().y + up) }));
  });
  return handle;
}

export class Spot {
  constructor(control, plot, layer, changed) {
    this.control = control;
    this.handle = html("button", { type: "button", className: "handle ask", hidden: true }, "?");
    movable(this.handle, plot, () => this.point, (point) => {
      this.set(writePoints([point]));
      changed(writePoints([point]));
    });
    layer.append(this.handle);
  }

  set(text) {
    [this.point] = readPoints(text);
    this.handle.hidden = false;
    put(this.handle, this.point, this.control.label);
  }
}

export class Points {
  points = [];
  current = 0;
  tool = "0";
  dressing = {};

  constructor(control, plot, layer, changed, { tools, most }) {
    Object.assign(this, { control, plot, changed, most, layer: layer.appendChild(html("div")) });
    plot.classList.add("adding");
    plot.addEventListener("click", (event) => {
      if (!event.target.closest(".handle") && event.target.isConnected) this.add(placeOf(plot, event));
    });
    plot.addEventListener("keydown", (event) => event.key.toLowerCase() === "a" && !event.ctrlKey && !event.metaKey && this.add());
    tools.append(this.toolbox(), html("details", { className: "soft" }, html("summary", {}, "With a keyboard"), KEYS));
  }

  toolbox() {
    const choice = (value, ...label) =>
      html("label", {}, html("input", { type: "radio", name: "tool", value, checked: value === this.tool }), ...label);
    const kinds = this.control.kinds.map(({ label, colour }, at) => choice(String(at), swatch(colour), label));
    const onchange = (event) => {
      this.tool = event.target.value;
      this.plot.classList.toggle("adding", this.tool !== "remove");
    };
    return html("fieldset", { onchange }, html("legend", {}, "Drag a point, or tap the plot to add"), ...kinds, choice("remove", "Remove"));
  }

  set(text) {
    this.points = readPoints(text);
    this.draw();
  }

  // A frame may give the points other sizes and colours than their own.
  dress(frame) {
    this.dressing = frame;
    this.draw();
  }

  add(place) {
    if (this.points.length >= this.most || (place && this.tool === "remove")) return;
    const { x, y } = this.points[this.current] ?? { x: 46, y: 46 };
    this.points.push({ ...(place ?? { x: onPlot(x + 4), y: onPlot(y + 4) }), kind: Number(this.tool) || 0 });
    this.edited(this.points.length - 1, !place);
  }

  edited(current, focus) {
    this.current = Math.max(0, Math.min(current, this.points.length - 1));
    this.draw();
    if (focus) (this.layer.children[this.current] ?? this.plot).focus();
    this.changed(writePoints(this.points));
  }

  remove(at, focus) {
    this.points.splice(at, 1);
    this.dressing = {};
    this.edited(at, focus);
  }

  handle(at) {
    const handle = html("button", { type: "button", className: "handle" });
    handle.onfocus = () => (this.current = at);
    handle.onclick = (event) => this.tool === "remove" && (event.stopPropagation(), this.remove(at, !event.detail));
    handle.onkeydown = ({ key, ctrlKey, metaKey }) => {
      const step = { n: 1, p: this.points.length - 1 }[key.toLowerCase()];
      if (ctrlKey || metaKey) return;
      if (key === "Delete" || key === "Backspace") this.remove(at, true);
      if (step) this.layer.children[(at + step) % this.points.length].focus();
      if (key.toLowerCase() !== "c") return;
      this.points[at].kind = (this.points[at].kind + 1) % this.control.kinds.length;
      this.edited(at);
    };
    return movable(handle, this.plot, () => this.points[at], () => this.edited(at));
  }

  draw() {
    const { layer, points } = this;
    while (layer.children.length > points.length) layer.lastChild.remove();
    while (layer.children.length < points.length) layer.append(this.handle(layer.children.length));
    this.current = Math.min(this.current, Math.max(points.length - 1, 0));
    this.plot.tabIndex = points.length ? -1 : 0;
    points.forEach((point, at) => {
      const handle = layer.children[at], kind = this.control.kinds[point.kind];
      const colour = this.dressing.colours?.[at] ?? kind.colour, size = this.dressing.sizes?.[at] ?? 1;
      handle.tabIndex = at === this.current ? 0 : -1;
      put(handle, point, kind.label);
      if (handle.drawn === `${colour} ${size}`) return;
      handle.drawn = `${colour} ${size}`;
      const mark = svg("g", { transform: `scale(${size})` }, dot(colour));
      handle.replaceChildren(svg("svg", { viewBox: "-2.25 -2.25 4.5 4.5" }, mark));
    });
  }
}
