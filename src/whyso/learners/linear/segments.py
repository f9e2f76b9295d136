"""A linear form's terms as one table of straight pieces, so that all features are read at once."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from whyso.learners.linear.form import Linear

_FINITE = np.array([np.finfo(np.float64).min, np.inf])


class Segments(NamedTuple):
    """A feature's first and last segments are its blank's. The others each start at an edge."""

    edges: list[np.ndarray]  # By feature.
    starts: np.ndarray  # (features, 1) each one's first segment
    origins: np.ndarray  # (segments,)
    heights: np.ndarray  # (segments, outputs) at the origin
    slopes: np.ndarray  # (segments, outputs)

    def terms(self, X: np.ndarray) -> np.ndarray:
        """(features, rows, outputs)."""
        x = np.ascontiguousarray(X.T, np.float64)
        places = self.starts + [
            edges.searchsorted(own, "right") for edges, own in zip(self.edges, x, strict=True)
        ]
        run = x - self.origins.take(places)
        run[~np.isfinite(run)] = 0
        terms = self.slopes.take(places, 0)
        terms *= run[:, :, None]
        terms += self.heights.take(places, 0)
        return np.asarray(terms)


def segments_of(form: "Linear") -> Segments:
    all_edges, origins, heights, slopes = [], list[np.ndarray](), [], []
    level = np.zeros((1, form.n_outputs))
    bounds = np.searchsorted(form.curves.owners, np.arange(form.n_features + 1))
    for feature, centre in enumerate(form.centres):
        own, slope = slice(*bounds[feature : feature + 2]), form.slopes[feature : feature + 1]
        if len(height := form.levels_of(feature)):
            edges, origin, slope = np.arange(len(height) + 1.0), np.zeros(len(height)), 0 * height
        elif own.start == own.stop:
            edges, origin, height = _FINITE, np.array([centre]), level
        else:
            knots, curve = form.curves.knots[own], form.curves.heights[own]
            edges = np.concatenate([_FINITE[:1], knots, _FINITE[1:]])
            origin = np.concatenate([knots[:1], knots])
            height = np.concatenate([curve[:1], curve]) + (origin - centre)[:, None] * slope
            rises = np.diff(curve, axis=0) / np.maximum(np.diff(knots), 1e-150)[:, None]
            slope = np.concatenate([level, rises, level]) + slope
        blank = form.blanks[feature : feature + 1]
        all_edges.append(edges)
        origins += [np.zeros(1), origin, np.zeros(1)]
        heights += [blank, height, blank]
        slopes += [level, slope, level]
    starts = np.cumsum([0, *(len(edges) + 1 for edges in all_edges[:-1])])[:, None]
    return Segments(
        all_edges, starts, np.concatenate(origins), np.vstack(heights), np.vstack(slopes)
    )
