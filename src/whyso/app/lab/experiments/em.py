"""A mixture of Gaussians, fitted by expectation and maximisation."""

import numpy as np

from whyso.app.lab.controls import Choice, Placed
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.experiments.grouping import controls, distances, random_start
from whyso.app.lab.scene import Chart, Figure, Frame, Key, Line, Scene, dots, line, series
from whyso.core.why import Why
from whyso.display.text import figure, percent
from whyso.learners.grouping.mixture import Mixture, fit_mixture
from whyso.learners.losses import probabilities

_MOST_FRAMES = 30
_TURN = np.linspace(0, 2 * np.pi, 48)
_CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])


def run(k: int, shape: str, seed: int, points: Placed, ask: np.ndarray, pattern: str) -> Scene:
    at = points.at
    guess = distances(at, random_start(points, k, seed)).argmin(axis=1)
    steps = fit_mixture(at, guess, np.ones(2), full=shape == "any", steps=True).steps
    frames, places = [], np.vstack([at, ask])
    for number in np.unique(np.geomspace(1, len(steps), _MOST_FRAMES).round().astype(int)).tolist():
        step = steps[number - 1]
        mixture = Mixture(
            np.array(step["sizes"]) / len(at),
            np.array(step["centres"]),
            np.array(step["covariances"]),
        )
        shares = probabilities(mixture.form().raw(places)) if k > 1 else np.ones((len(places), 1))
        caption = (
            "Points are shared among the groups by likelihood, and each group refits to its shares."
        )
        because = [
            Why(f"Group {group + 1} takes {percent(shares[-1, group])}.", "share")
            for group in np.argsort(-shares[-1])
        ]
        frames.append(
            Frame(
                f"Iteration {number}. " + ("It has settled." if number == len(steps) else caption),
                [dots(mixture.means, np.arange(k), "centre"), *_ellipses(mixture)],
                [Figure("log-likelihood of a point", figure(-step["loss"], digits=4))],
                number,
                Why("The ? is shared by how likely each group makes it.", "shares", {}, because),
                sizes=(0.2 + 0.8 * shares[:-1].max(axis=1) ** 2).round(2).tolist(),
                colours=shares[:-1].argmax(axis=1).tolist(),
            )
        )
    likelihoods = [series("all points", "ink", [-step["loss"] for step in steps])]
    return Scene(
        frames,
        chart=Chart(
            "Log-likelihood of a point", "Iteration", list(range(1, len(steps) + 1)), likelihoods
        ),
        legend=[
            Key("One and two spreads", "grey", "dashed"),
            Key("A small point is in doubt", "grey"),
        ],
    )


def _ellipses(mixture: Mixture) -> list[Line]:
    found = []
    for group, (mean, spread) in enumerate(zip(mixture.means, mixture.covariances, strict=True)):
        outline = _CIRCLE @ np.linalg.cholesky(spread if spread.ndim == 2 else np.diag(spread)).T
        found += [line(mean + outline, group), line(mean + 2 * outline, group, "dashed")]
    return found


EXPERIMENT = Experiment(
    "EM: groups with shapes",
    "k-means cuts these long groups across. What lets EM follow them?",
    "Each group learns its own spread and tilt, and takes a point by how likely it "
    "makes it, not by "
    "distance alone. Allow only upright shapes, and it loses that. Like k-means it can settle on a "
    "poor answer: try other seeds, and keep the highest likelihood.",
    controls(
        Choice("shape", "Shapes", {"any": "Any ellipse", "upright": "Upright only"}),
        pattern="long",
        k=3,
    ),
    run,
    step_seconds=0.4,
)
