// An experiment's sliders, choices and seed. Each gives its element, and a way to set its value.

import { html } from "./dom.js";

export const CONTROLS = {
  slider({ name, label, values }, changed) {
    const output = html("output", { ariaHidden: true });
    const input = html("input", { type: "range", name, min: 0, max: values.length - 1, ariaLabel: label });
    const set = (text) => {
      input.value = values.indexOf(Number(text));
      input.ariaValueText = output.value = text;
    };
    input.oninput = () => {
      set(String(values[input.value]));
      changed(output.value);
    };
    return { set, element: html("label", { className: "control" }, html("span", {}, label, output), input) };
  },

  choice({ name, label, options }, changed) {
    const items = Object.entries(options).map(([value, text]) => html("option", { value }, text));
    const select = html("select", { name, ariaLabel: label, onchange: () => changed(select.value) }, ...items);
    const set = (text) => (select.value = text);
    return { set, element: html("label", { className: "control" }, html("span", {}, label), select) };
  },

  seed({ name, label }, changed) {
    const input = html("input", { type: "number", name, min: 0, max: 999999 });
    const set = (text) => (input.value = text);
    const onclick = () => changed(set(String((Number(input.value) + 1) % 1e6)));
    input.onchange = () => changed(set(String(Math.min(Math.abs(Math.trunc(input.value)) || 0, 999999))));
    const another = html("button", { type: "button", onclick }, "Try another");
    return { set, element: html("div", { className: "seed" }, html("label", {}, label, input), another) };
  },
};
