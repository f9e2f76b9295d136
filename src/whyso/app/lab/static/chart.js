// A small line chart, with a cursor at the player's step.

import { paint, swatch } from "./colours.js";
import { html, svg } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 170, 44, 12, 8, 34];

function roundTicks(low, high, whole) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = Math.max([1, 2, 5, 10].map((one) => one * power).find((one) => (high - low) / one <= 5), whole ? 1 : 0);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => (first + at) * step);
}

function logTicks(low, high) {
  const powers = roundTicks(Math.floor(low), Math.ceil(high), true);
  const leads = high - low < 2.5 ? [1, 3] : [1];
  const ticks = powers.flatMap((power) => leads.map((lead) => lead * 10 ** power));
  return ticks.filter((one) => Math.log10(one) >= low - 1e-9 && Math.log10(one) <= high + 1e-9);
}

function axis(values, isLog, from, to, whole) {
  const scaled = (value) => (isLog ? Math.log10(Math.max(value, 1e-2)) : value);
  let low = Math.min(...values.map(scaled)), high = Math.max(...values.map(scaled));
  if (!isLog && !whole && low > 0) low = 0;
  if (!(high - low > 1e-6)) high = low + (whole || isLog ? 1 : 0.1);
  if (isLog && !whole) [low, high] = [Math.floor(2 * low) / 2 - 0.03, high + 0.05];
  const place = (value) => from + ((to - from) * (scaled(value) - low)) / (high - low);
  return { place, ticks: isLog ? logTicks(low, high) : roundTicks(low, high, whole) };
}

export function drawChart(figure, chart, at) {
  figure.hidden = !chart;
  if (!chart) return;
  const { logs = "", series } = chart;
  const x = axis(chart.x, logs.includes("x"), LEFT, WIDTH - RIGHT, true);
  const heights = [...series.flatMap((one) => one.y).filter((one) => one !== null), ...(chart.shares ? [0.1] : [])];
  const y = axis(heights, logs.includes("y"), HEIGHT - BOTTOM, TOP);
  const style = chart.shares ? { style: "percent", maximumFractionDigits: 1 } : { notation: "compact", maximumSignificantDigits: 3 };
  const marks = [
    ...y.ticks.flatMap((tick) => [
      svg("path", { d: `M${LEFT} ${y.place(tick)}H${WIDTH - RIGHT}`, class: "rule" }),
      svg("text", { x: LEFT - 6, y: y.place(tick) + 4, "text-anchor": "end" }, tick.toLocaleString("en", style)),
    ]),
    ...x.ticks.map((tick) => svg("text", { x: x.place(tick), y: HEIGHT - BOTTOM + 15, "text-anchor": "middle" }, tick.toLocaleString("en"))),
    svg("text", { x: (LEFT + WIDTH - RIGHT) / 2, y: HEIGHT - 3, "text-anchor": "middle" }, chart.x_title),
    ...(at === undefined ? [] : [svg("path", { d: `M${x.place(at)} ${TOP}V${HEIGHT - BOTTOM}`, class: "cursor" })]),
    ...series.map((one, place) => {
      const points = one.y.flatMap((value, index) => (value === null ? [] : `${x.place(chart.x[index])},${y.place(value)}`));
      return svg("polyline", { points: [points[0], ...points].join(" "), class: place ? "trace second" : "trace", style: paint(one.colour) });
    }),
  ];
  const keys = series.length > 1 ? series.map((one, place) => html("span", {}, swatch(one.colour, place ? "dashed" : "line"), one.name)) : [];
  figure.replaceChildren(
    html("figcaption", {}, html("b", {}, chart.title), ...keys),
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${chart.title}, by ${chart.x_title}` }, ...marks),
  );
}
