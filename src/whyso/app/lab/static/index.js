// Draws the last frame of each experiment on its card.

import { ask } from "./dom.js";
import { Plot, readPoints } from "./plot.js";

for (const place of document.querySelectorAll("[data-thumbnail]")) {
  const { scene, settings } = await ask(`/api/try/${place.dataset.thumbnail}?thumbnail=1`).catch(() => ({}));
  if (!scene) continue;
  const [frame] = scene.frames, points = readPoints(settings.points ?? "");
  const hasKinds = points.some((point) => point.kind);
  const dots = {
    mark: "dots",
    look: "solid",
    at: points.map(({ x, y }) => [x, y]),
    colours: frame.colours ?? points.map(({ kind }) => (hasKinds ? kind : "ink")),
    sizes: points.map((_, at) => 1.4 * (frame.sizes?.[at] ?? 1)),
  };
  new Plot(place).draw(scene.marks, [...frame.marks, dots]);
}
