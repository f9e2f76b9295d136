// One colour language. A class has a shape as well as a colour, so neither is needed alone.

import { svg } from "./dom.js";

const CIRCLE = "M-1.25 0a1.25 1.25 0 1 0 2.5 0a1.25 1.25 0 1 0-2.5 0";
const SHAPES = [
  CIRCLE,
  "M0-1.6L1.6 0 0 1.6-1.6 0z",
  "M-1.1-1.1h2.2v2.2h-2.2z",
  "M0-1.6L1.5 1.1h-3z",
  "M0 1.6L1.5-1.1h-3z",
  "M-.5-1.4h1v.9h.9v1h-.9v.9h-1v-.9h-.9v-1h.9z",
];
const SCALES = { ring: 1.85, centre: 1.9 };

export const paint = (colour) => `--colour: var(--${typeof colour === "number" ? "c" + colour : colour})`;

export function dot(colour, look = "solid") {
  const shape = (look !== "centre" && SHAPES[colour]) || CIRCLE;
  const transform = `scale(${SCALES[look] ?? 1})`;
  return svg("path", { d: shape, class: `dot ${look}`, style: paint(colour), transform });
}

export function swatch(colour, look = "solid") {
  const isLine = ["line", "dashed", "thin"].includes(look);
  const mark = isLine ? svg("path", { d: "M-2.5 0h5", class: `line ${look}`, style: paint(colour) }) : dot(colour, look);
  return svg("svg", { viewBox: "-2.25 -2.25 4.5 4.5", class: "swatch", "aria-hidden": true }, mark);
}

export function channels(group) {
  const hex = getComputedStyle(document.documentElement).getPropertyValue(`--c${group}`).trim();
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}
