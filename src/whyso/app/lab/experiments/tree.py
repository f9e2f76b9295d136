"""A decision tree, a level at a time."""

from typing import Any

from whyso.app.lab.controls import Slider
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.experiments.plane import Plane, controls
from whyso.app.lab.scene import Frame, Scene
from whyso.display.text import counted
from whyso.learners import TreeClassifier


def run(depth: int, least: int, **shared: Any) -> Scene:
    plane, frames, leans = Plane.of(shared, side=100), list[Frame](), []
    everywhere = plane.everywhere
    for level in range(1, depth + 1):
        tree = plane.fitted(TreeClassifier(max_depth=level, min_samples_leaf=least, random_state=0))
        if frames and tree.get_depth() < level:
            frames[-1].caption += " No box can be split further."
            break
        leans.append(2 * tree.form_.raw(everywhere)[:, 0] - 1)
        boxes = counted(tree.get_n_leaves(), "box", "boxes")
        caption = f"After {counted(level, 'level', 'levels')} of questions: {boxes}."
        frames.append(plane.frame(caption, leans[-1], at=level, why=plane.reason(tree)))
    return Scene(frames, chart=plane.chart("Depth", range(1, len(leans) + 1), leans))


EXPERIMENT = Experiment(
    "A decision tree",
    "Each question cuts along x or along y. Which of the patterns does that make hard?",
    "The slope: one slanted line takes a staircase of boxes. The four corners are hard to start, "
    "since no first cut helps by itself. With noise, the deepest boxes fence in single points, and "
    "the errors on fresh points stop falling.",
    controls(
        Slider("depth", "Greatest depth", tuple(range(1, 11)), 6),
        Slider("least", "Fewest points in a box", (1, 2, 3, 5, 8, 12), 1),
    ),
    run,
    step_seconds=0.9,
)
