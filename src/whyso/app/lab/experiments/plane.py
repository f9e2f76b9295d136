"""What the experiments on a boundary between blue and orange points share."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from whyso.app.lab.controls import SEED, Control, Kind, Placed, Points, Slider, Spot
from whyso.app.lab.experiments.patterns import two_colour_choice, two_colours
from whyso.app.lab.scene import Chart, Colour, Figure, Frame, Mark, grid, leaning, series
from whyso.core.errors import DataError
from whyso.core.why import Why
from whyso.display.text import percent
from whyso.learners.scaling import Scaling

NAMES = np.array(["blue", "orange"])
KINDS = [Kind("Blue", 0), Kind("Orange", 1)]
_MIDDLE = np.full(2, 50.0)
SCALING = replace(Scaling.identity(2), typical=_MIDDLE, centres=_MIDDLE, factors=np.full(2, 1 / 20))
_POINTS, _FRESH = 70, 400


def controls(*own: Control, pattern: str = "moons", noise: int = 6) -> list[Control]:
    def usual(values: Mapping[str, Any]) -> Placed:
        random = np.random.default_rng(values["seed"])
        return two_colours(values["pattern"], values["noise"], _POINTS, random)

    return [
        *own,
        two_colour_choice(pattern),
        Slider("noise", "Noise", tuple(range(0, 17, 2)), noise),
        SEED,
        Points("points", "Points", KINDS, usual, ["pattern", "noise", "seed"]),
        Spot("ask", "The point to explain", (62, 58)),
    ]


@dataclass(frozen=True)
class Plane:
    """A model scores `everywhere`: the grid, the user's points, and fresh ones of the pattern."""

    points: Placed
    fresh: Placed
    ask: np.ndarray
    seed: int
    side: int

    @classmethod
    def of(cls, shared: Mapping[str, Any], side: int = 56) -> "Plane":
        if len(set(shared["points"].kinds)) < 2:
            raise DataError("Add at least one blue point and one orange point.")
        random = np.random.default_rng([shared["seed"], 1])
        fresh = two_colours(shared["pattern"], shared["noise"], _FRESH, random)
        return cls(shared["points"], fresh, shared["ask"], shared["seed"], side)

    @property
    def everywhere(self) -> np.ndarray:
        return np.vstack([grid(self.side), self.points.at, self.fresh.at])

    def fitted(self, estimator: Any) -> Any:
        """With names for its columns and classes, which its reasons then use."""
        return estimator.fit(named(self.points.at), NAMES[self.points.kinds])

    def errors(self, lean: np.ndarray) -> tuple[float, float]:
        """On the user's points and on the fresh, from each place's lean towards orange."""
        own, fresh = np.split(lean[self.side**2 :] > 0, [len(self.points.kinds)])
        on_fresh = np.mean(fresh != self.fresh.kinds) if len(fresh) else np.nan
        return float(np.mean(own != self.points.kinds)), float(on_fresh)

    def frame(
        self,
        caption: str,
        lean: np.ndarray,
        *marks: Mark,
        dashed: Sequence[float] = (),
        **more: Any,
    ) -> Frame:
        figures = [
            Figure(f"wrong on {name}", percent(share), colour)
            for (name, colour), share in zip(_ERRORS, self.errors(lean), strict=True)
            if np.isfinite(share)
        ]
        return Frame(caption, [leaning(lean[: self.side**2], dashed), *marks], figures, **more)

    def chart(
        self, x_title: str, x: Sequence[float], leans: Sequence[np.ndarray], logs: str = ""
    ) -> Chart:
        errors = np.array(list(map(self.errors, leans))).T
        lines = [
            series(name, colour, own) for (name, colour), own in zip(_ERRORS, errors, strict=True)
        ]
        return Chart("Errors", x_title, list(x), lines[: 1 + bool(len(self.fresh.at))], logs, True)

    def reason(self, estimator: Any) -> Why:
        return self.placed(estimator.why(named(self.ask[None])))

    def placed(self, why: Why) -> Why:
        """The plot shows no row numbers, so each point goes by where it is."""

        def point(row: re.Match[str]) -> str:
            x, y = self.points.at[int(row[1])]
            return f"The point at {x:.0f}, {y:.0f}"

        def reworded(one: Why, start: str = "") -> Why:
            claim = start + re.sub(r"^Training row (\d+)", point, one.claim)
            claim = claim.replace(", has y ", ", has colour ")  # An estimator calls its target y.
            return Why(claim, one.kind, one.data, list(map(reworded, one.because)))

        return reworded(why, f"{self.place} ")

    @property
    def place(self) -> str:
        return f"The ? is at x {self.ask[0]:.0f}, y {self.ask[1]:.0f}."


_ERRORS: tuple[tuple[str, Colour], ...] = (
    ("your points", "ink"),
    ("fresh points of the pattern", "test"),
)


def named(at: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({"x": at[:, 0], "y": at[:, 1]})
