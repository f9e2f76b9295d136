// A grid of bytes, drawn as a wash of colour and as the outlines of its levels.

import { channels } from "./colours.js";

const bytesOf = (mark) => (mark.bytes ??= Uint8Array.from(atob(mark.cells), (one) => one.charCodeAt(0)));

export function wash(canvas, mark) {
  canvas.width = canvas.height = mark?.side ?? 1;
  canvas.classList.toggle("squares", mark?.kind === "squares");
  if (!mark) return;
  const { side, kind } = mark;
  const image = new ImageData(side, side);
  const colours = [0, 1, 2, 3, 4, 5].map(channels);
  bytesOf(mark).forEach((value, at) => {
    const place = 4 * ((side - 1 - Math.floor(at / side)) * side + (at % side));
    if (kind === "squares") return image.data.set([[0, 0, 0, 0], [60, 66, 74, 255], [...colours[0], 70], [...colours[1], 130], [217, 221, 227, 255]][value], place);
    image.data.set(colours[kind === "lean" ? Number(value > 127) : value], place);
    image.data[place + 3] = kind === "lean" ? Math.abs(value - 127.5) * 0.6 : 40;
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
}

// An SVG path where the values cross `level`. Its pieces are joined, so that dashes run on evenly.
export function outline(mark, level) {
  const { side } = mark, bytes = bytesOf(mark), cut = level - 0.5;
  const inside = (index) => Math.min(Math.max(index, 0), side - 1);
  const value = (x, y) => bytes[inside(y) * side + inside(x)];
  const next = new Map(), places = new Map();
  for (let y = -1; y < side; y++) {
    for (let x = -1; x < side; x++) {
      const corners = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]];
      const values = corners.map((corner) => value(...corner));
      if (values.every((one) => one > cut === values[0] > cut)) continue;
      const rising = [], falling = [];
      corners.forEach(([x0, y0], at) => {
        const [x1, y1] = corners[(at + 1) % 4], from = values[at], to = values[(at + 1) % 4];
        if (from > cut === to > cut) return;
        const key = `${x0 + x1} ${y0 + y1}`, share = (cut - from) / (to - from);
        const [across, up] = [x0 + share * (x1 - x0), y0 + share * (y1 - y0)].map((one) => ((one + 0.5) * 100) / side);
        places.set(key, `${across.toFixed(2)} ${(100 - up).toFixed(2)}`);
        (to > cut ? rising : falling).push(key);
      });
      rising.forEach((key, at) => next.set(key, falling[at]));
    }
  }
  const ends = new Set(next.values());
  let path = "";
  for (let key of [...[...next.keys()].filter((one) => !ends.has(one)), ...next.keys()]) {
    if (next.has(key)) path += `M${places.get(key)}`;
    while (next.has(key)) {
      const following = next.get(key);
      next.delete(key);
      path += `L${places.get((key = following))}`;
    }
  }
  return path;
}
