"""Follow each column through a scikit-learn pipeline's imputers, scalers and encoders."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from whyso.learners.importing.foreign import unsupported
from whyso.learners.importing.from_sklearn import present_levels

Step = Callable[[np.ndarray], np.ndarray]
UNKNOWN = object()  # Stands for any level that was not learned.
_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")


class Derived(NamedTuple):
    """A column after some steps. A number's steps never turn a rise into a fall."""

    source: int
    steps: tuple[Step, ...] = ()
    levels: Sequence[Any] | None = None  # Of the source, once an encoder has taken it.
    is_cell: bool = True  # Nothing has been done to it, but to fill blanks.
    is_sparse: bool = False
    is_single: bool = False  # Scalers then work in single precision, if all their columns are.

    def then(self, step: Step, *, is_cell: bool = False) -> "Derived":
        return self._replace(steps=(*self.steps, step), is_cell=self.is_cell and is_cell)

    def encoded(self, levels: Sequence[Any], results: Sequence[float]) -> "Derived":
        """`results` are for the levels, for an unknown one and for a blank."""
        if not self.is_cell and self.levels is None:
            raise unsupported("a pipeline that scales a column and then takes it for a category")
        table = dict(zip([*levels, None], [*results[:-2], results[-1]], strict=True))
        step = partial(_look_up, table, results[-2])
        return self.then(step)._replace(levels=levels if self.levels is None else self.levels)

    def of(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(reduce(lambda found, step: step(found), self.steps, values), np.float64)


def through(step: Any, columns: list[Derived]) -> list[Derived]:
    """The columns that `step` makes of `columns`."""
    kind = type(step).__name__
    if step is None or step == "passthrough" or (kind == "FunctionTransformer" and not step.func):
        return columns
    if kind == "Pipeline":
        return reduce(lambda found, one: through(one[1], found), step.steps, columns)
    if kind == "ColumnTransformer" and not step.transformer_weights:
        return [
            one._replace(is_sparse=step.sparse_output_)
            for name, inner, _ in step.transformers_
            if inner != "drop" and (places := step._transformer_to_input_indices[name])
            for one in through(inner, [columns[place] for place in places])
        ]
    if kind == "SimpleImputer" and _is_blank(step.missing_values):
        return list(_imputed(step, columns))
    if kind in _ENCODERS:
        return list(_encoded(step, columns))
    is_single = all(one.is_single for one in columns)
    scalings = np.array(_scalings(step), np.float32 if is_single else np.float64)
    return [
        one.then(partial(_scaled, own))._replace(is_single=is_single)
        for one, own in zip(columns, scalings, strict=True)
    ]


def _scalings(step: Any) -> list[tuple[float, float, float, float]]:
    """For each column, what is subtracted, divided by, multiplied by and added."""
    kind, parts = type(step).__name__, tuple[Any, ...]()
    if kind == "StandardScaler":
        parts = step.mean_ if step.with_mean else 0, step.scale_ if step.with_std else 1, 1, 0
    elif kind == "RobustScaler":
        parts = (
            step.center_ if step.with_centering else 0,
            step.scale_ if step.with_scaling else 1,
            1,
            0,
        )
    elif kind == "MaxAbsScaler":
        parts = 0, step.scale_, 1, 0
    elif kind == "MinMaxScaler":
        parts = 0, 1, step.scale_, step.min_
    if not parts or getattr(step, "clip", False):
        raise unsupported(f"a pipeline with this {kind}")
    return list(zip(*(np.broadcast_to(part, step.n_features_in_) for part in parts), strict=True))


def _scaled(scaling: np.ndarray, values: np.ndarray) -> np.ndarray:
    less, over, times, plus = scaling
    return np.asarray((values.astype(scaling.dtype) - less) / over * times + plus)


def _is_blank(value: Any) -> bool:
    return value is None or str(value) in ("nan", "<NA>")


def _imputed(step: Any, columns: list[Derived]) -> Iterator[Derived]:
    for column, fill in zip(columns, step.statistics_.tolist(), strict=True):
        if not _is_blank(fill):  # It drops a column that was always blank.
            yield column.then(partial(_filled, fill), is_cell=True)
    for place in step.indicator_.features_ if step.add_indicator else ():
        yield columns[place].then(lambda values: 1.0 * (values != values))


def _filled(fill: Any, values: np.ndarray) -> np.ndarray:
    return np.where(values != values, np.array(fill, values.dtype), values)


def _encoded(step: Any, columns: list[Derived]) -> Iterator[Derived]:
    """By asking the encoder, which has many ways to drop and to pool levels."""
    is_one_hot = type(step).__name__ == "OneHotEncoder"
    usual = np.array([[own[0] for own in step.categories_]], object)

    def answers(place: int, values: Any) -> np.ndarray:
        rows = usual.repeat(len(values), axis=0)
        rows[:, place] = values
        with warnings.catch_warnings(action="ignore"):
            found = step.transform(rows)
        return np.asarray(found.toarray() if hasattr(found, "toarray") else found, np.float64)

    width = answers(0, usual[0, :1]).shape[1] // len(columns)
    stops = np.cumsum(step._n_features_outs if is_one_hot else [width] * len(columns))
    for place, (column, known) in enumerate(zip(columns, step.categories_, strict=True)):
        levels = present_levels(known)
        stranger = "\0" if any(isinstance(level, str) for level in levels) else -0.123456789
        try:
            other = answers(place, [stranger])
        except ValueError:  # It refuses an unknown level. Here that row is flagged instead.
            other = np.full((1, stops[-1]), 0.0 if is_one_hot else np.nan)
        blank = answers(place, known[-1:]) if len(levels) < len(known) else other
        table = np.vstack(
            [answers(place, levels or usual[0, place : place + 1])[: len(levels)], other, blank]
        )
        for results in table.T[stops[place - 1] if place else 0 : stops[place]]:
            derived = column.encoded(levels, results.tolist())
            yield derived._replace(is_sparse=bool(getattr(step, "sparse_output", False)))


def _look_up(table: dict[Any, float], unknown: float, values: np.ndarray) -> np.ndarray:
    return np.array([table.get(one if one == one else None, unknown) for one in values.tolist()])
