// Draws a scene's marks on a square that runs from 0 to 100 both ways.

import { dot, paint } from "./colours.js";
import { html, svg } from "./dom.js";
import { outline, wash } from "./shading.js";

const DRAWN = {
  shading: (mark) =>
    mark.edges.map((level) =>
      svg("path", { d: outline(mark, level), class: level === 128 ? "line" : "line dashed", style: paint("ink") })),
  line: ({ at, colour, look }) =>
    svg("polyline", { points: at.map(([x, y]) => `${x},${100 - y}`).join(" "), class: `line ${look}`, style: paint(colour) }),
  label: ({ at: [x, y], text, colour = "ink", anchor = "start" }) =>
    svg("text", { x, y: 100 - y, class: "label", "text-anchor": anchor, style: paint(colour) }, text),
  dots: (mark) => mark.at.map((_, at) => placed(svg("g"), mark, at)),
};

function placed(group, { at, colours, sizes, look }, index) {
  const [x, y] = at[index], colour = colours[index];
  group.style.transform = `translate(${x}px, ${100 - y}px) scale(${sizes[index]})`;
  if (group.drawn !== `${colour} ${look}`) {
    group.drawn = `${colour} ${look}`;
    group.replaceChildren(dot(colour, look), ...(look === "centre" ? [svg("text", { class: "number" }, colour + 1)] : []));
  }
  return group;
}

export class Plot {
  constructor(place) {
    const layer = (name) => svg("svg", { viewBox: "0 0 100 100", class: name, "aria-hidden": true });
    [this.canvas, this.under, this.over] = [html("canvas"), layer("under"), layer("over")];
    [this.ticks, this.handles] = [html("div", { className: "ticks", ariaHidden: true }), html("div")];
    place.append(this.canvas, this.under, this.ticks, this.handles, this.over);
  }

  drawTicks(hasX, hasY) {
    const tick = (className, side) => (value) => html("span", { className, style: `${side}: ${value}%` }, value);
    const values = [0, 25, 50, 75, 100];
    this.ticks.replaceChildren(...(hasX ? values : []).map(tick("across", "left")), ...(hasY ? values : []).map(tick("up", "bottom")));
  }

  // Dots that come first in a frame are the same things in the next, and glide to their new places.
  draw(fixed = [], own = []) {
    const moving = own[0]?.mark === "dots" ? own[0] : null;
    const marks = [...fixed, ...own.slice(moving ? 1 : 0)];
    wash(this.canvas, marks.find((one) => one.mark === "shading"));
    this.under.replaceChildren(...marks.flatMap((one) => DRAWN[one.mark](one)));
    const count = moving?.at.length ?? 0;
    if (this.over.children.length !== count) {
      this.over.replaceChildren(...Array.from({ length: count }, () => svg("g", { class: "moves" })));
    }
    [...this.over.children].forEach((group, at) => placed(group, moving, at));
  }
}

// A link spells each point as two digits of x, two of y, and one of its kind.
export const readPoints = (text) =>
  (text.match(/.{4,5}/g) ?? []).map((one) => ({ x: +one.slice(0, 2), y: +one.slice(2, 4), kind: one[4] && +one[4] }));

export const writePoints = (points) =>
  points.map(({ x, y, kind }) => [x, y].map((one) => String(one).padStart(2, "0")).join("") + (kind ?? "")).join("");
