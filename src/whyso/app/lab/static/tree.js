// Draws a game tree whose leaves can be typed over, and what a search has found at each node.

import { html, svg } from "./dom.js";

const LEVEL = 5.4, TOP = 2.9, LEAF = 2.9, MARGIN = 3; // In rem.

export class TreeDrawing {
  // `edited` is given the tree with a leaf changed.
  constructor(place, edited) {
    Object.assign(this, { place, edited });
  }

  // While the shape stays, so do the inputs, and with them the cursor.
  load(tree, isMaxFirst) {
    const shape = JSON.stringify([tree, isMaxFirst], (_, one) => (typeof one === "number" ? 0 : one));
    this.tree = tree;
    if (shape !== this.shape) this.lay(isMaxFirst);
    this.shape = shape;
    for (const { path, input } of this.nodes.values()) {
      if (input && input !== document.activeElement) Object.assign(input, { value: this.at(path), ariaInvalid: false });
    }
  }

  at(path) {
    return path.reduce((node, branch) => node[branch - 1], this.tree);
  }

  lay(isMaxFirst) {
    let width = 0, depth = 0;
    this.nodes = new Map();
    const visit = (branches, path) => {
      const node = { path, y: TOP + LEVEL * path.length };
      this.nodes.set(path.join("."), node);
      depth = Math.max(depth, path.length);
      const start = width;
      node.children = Array.isArray(branches) ? branches.map((one, at) => visit(one, [...path, at + 1])) : [];
      // A node needs room for its α and β.
      width = node.children.length ? Math.max(width, start + 1.5) + 0.15 : width + 1;
      node.x = node.children.length ? (node.children[0].x + node.children.at(-1).x) / 2 : start + 0.5;
      return node;
    };
    visit(this.tree, []);
    const across = (node) => `${(100 * node.x) / width}%`, lines = svg("svg", { "aria-hidden": true }), parts = [];
    for (const [name, node] of this.nodes) {
      for (const child of node.children) {
        child.edge = svg("line", { x1: across(node), y1: `${node.y}rem`, x2: across(child), y2: `${child.y}rem` });
        child.strike = svg("text", { x: across({ x: 0.62 * node.x + 0.38 * child.x }), y: `${node.y + 0.38 * LEVEL}rem` });
        lines.append(child.edge, child.strike);
      }
      if (node.children.length) [node.window, node.worth] = [html("small"), html("b")];
      else node.input = this.leaf(name, node.path);
      node.kind = node.input ? "leaf" : (node.path.length % 2 === 0) === isMaxFirst ? "max" : "min";
      node.place = html("div", { style: `left: ${across(node)}; top: ${node.y}rem` }, ...(node.input ? [node.input] : [node.window, node.worth]));
      node.place.dataset.path = name;
      parts.push(node.place);
    }
    for (let level = 0; level < depth; level++) {
      parts.push(html("span", { className: "level", style: `top: ${TOP + LEVEL * level}rem` }, (level % 2 === 0) === isMaxFirst ? "Max" : "Min"));
    }
    this.place.style = `height: ${TOP + LEVEL * depth + 1.7}rem; min-width: ${LEAF * width}rem; max-width: ${2.4 * LEAF * width}rem; --margin: ${MARGIN}rem`;
    this.place.replaceChildren(lines, ...parts);
  }

  leaf(name, path) {
    const input = html("input", { ariaLabel: `Leaf ${name}`, autocomplete: "off", maxLength: 20, onfocus: () => input.select() });
    input.oninput = () => {
      const value = Number(input.value.replace("−", "-").trim() || NaN);
      input.ariaInvalid = !Number.isFinite(value);
      if (!Number.isFinite(value)) return;
      this.at(path.slice(0, -1))[path.at(-1) - 1] = value;
      this.edited(this.tree);
    };
    input.onblur = () => Object.assign(input, { value: this.at(path), ariaInvalid: false });
    return input;
  }

  // `frames` are the steps so far. Each has changes to nodes, by their names.
  show(frames, follows) {
    const known = {}, current = frames.at(-1).at;
    for (const frame of frames) for (const [name, change] of Object.entries(frame.changes)) known[name] = { ...known[name], ...change };
    for (const [name, node] of this.nodes) {
      const own = known[name] ?? {}, above = node.path.slice(0, -1).join(".");
      node.isCut = Boolean(own.cut || (name && this.nodes.get(above).isCut));
      const state = node.isCut ? "cut" : own.done ? "done" : known[name] ? "open" : "unseen";
      node.place.className = `node ${node.kind} ${state}${name === current ? " current" : ""}`;
      if (node.worth) [node.worth.textContent, node.window.textContent] = [own.worth ?? "", own.window ?? ""];
      if (!name) continue;
      node.edge.setAttribute("class", `${state}${known[above]?.choice === node.path.at(-1) ? " chosen" : ""}`);
      node.strike.textContent = own.cut ? "×" : "";
    }
    if (!follows) return;
    const { place } = this.nodes.get(current), frame = this.place.parentElement;
    frame.scrollLeft = this.place.offsetLeft - frame.offsetLeft + place.offsetLeft - frame.clientWidth / 2;
  }
}
