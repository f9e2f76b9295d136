"""Rows as points, in which each column of the table counts about as much as any other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from whyso.core.errors import DataError
from whyso.display.text import joined
from whyso.learners.names import BLANK, NUMBER
from whyso.learners.scaling import Scaling
from whyso.tables.columns import Column, Columns, take
from whyso.tables.features.dates import Date
from whyso.tables.features.fitted import MOST_NATIVE_LEVELS, AnyEncoder, Features
from whyso.tables.features.plain import Category, Number, Ordered, Period, commonest
from whyso.tables.features.unlabelled import Logarithm, Topics
from whyso.tables.periods import is_periods
from whyso.workflow.audit.hygiene import constant_finding
from whyso.workflow.audit.identity import id_finding
from whyso.workflow.findings import Finding
from whyso.workflow.options import Options

_EDGE, _FURTHEST = 4.0, 1e4  # In spreads.
_MOST_CELLS = 2**28
_FITTING_ROWS = 50_000


class TextUse(NamedTuple):
    topics: int
    plain_words: bool
    most_variance: float  # Where a column of numbers has 1.


@dataclass(frozen=True, eq=False)
class Space:
    features: Features
    scaling: Scaling

    @classmethod
    def fit(cls, data: Columns, orders: Mapping[str, Sequence[str]], text: TextUse) -> Self:
        encoders = [_encoder(column, orders.get(name), text) for name, column in data.items()]
        features = Features([encoder for encoder in encoders if encoder])
        if not features.encoders:
            raise DataError(f"No word of {joined(data)} is in several rows. Give more rows.")
        n = len(next(iter(data.values())).values)
        rows = np.sort(np.random.default_rng(0).permutation(n)[:_FITTING_ROWS])
        X = features.encode(take(data, rows))
        numbers = features.level_counts == 0
        X[:, numbers] = (
            np.apply_along_axis(_without_slips, 0, X[:, numbers]) if numbers.any() else 0
        )
        scaling = Scaling.fit(X, features.level_counts)
        if n * scaling.n_columns > _MOST_CELLS:
            raise DataError(
                f"{n:,} rows of {scaling.n_columns:,} numbers each are too many to compare: the "
                f"limit is {_MOST_CELLS:,} numbers. Give a sample, or drop columns."
            )
        return cls(features, replace(scaling, factors=_fair_factors(features, scaling, X, text)))

    @property
    def owners(self) -> np.ndarray:
        """For each coordinate, the place of its encoder."""
        return np.searchsorted(self.features.starts, self.scaling.owners, "right") - 1

    def points(self, data: Columns) -> np.ndarray:
        """Far values are drawn in, or one row would take a group to itself."""
        Z = self.far_points(data)
        far = np.abs(Z) > _EDGE
        beyond = np.minimum(np.log1p(np.abs(Z[far]) - _EDGE), _EDGE)
        Z[far] = np.sign(Z[far]) * (_EDGE + beyond)
        return Z

    def far_points(self, data: Columns) -> np.ndarray:
        Z = self.scaling.apply(self.features.encode(data))
        return np.asarray(np.clip(Z, -_FURTHEST, _FURTHEST, out=Z))

    def by_encoder(self, values: np.ndarray) -> np.ndarray:
        """Gather the last axis, a coordinate each, to an encoder each."""
        return np.add.reduceat(values, np.unique(self.owners, return_index=True)[1], axis=-1)

    def coordinate(self, place: int, data: Columns) -> str:
        owner, code = int(self.owners[place]), int(self.scaling.codes[place])
        encoder = self.features.encoders[owner]
        if code != NUMBER:
            return (
                f"{encoder.label} is "
                f"{'blank' if code == BLANK else encoder.show_part(data, '', code)}"
            )
        if not isinstance(encoder, Topics):
            return encoder.label
        weights = encoder.weights[self.scaling.owners[place] - self.features.starts[owner]]
        strongest = np.argsort(-np.divide(weights, encoder.rarities), kind="stable")[:3]
        return f"{encoder.label} with {joined(f'“{encoder.terms[at]}”' for at in strongest)}"


def usable_columns(
    name: str, columns: Columns, options: Options
) -> tuple[dict[str, Column], list[Finding]]:
    """All but the constants and the ids, and what was found of those."""
    findings, usable = [], {}
    for column in columns.values():
        found, kept = constant_finding(column), column.name in options.keep
        if not found and column.name not in options.order:
            found = id_finding(column, np.zeros(len(column.values)))
        findings += [found] if found else []
        if not found or (kept and found.kind == "id"):
            usable[column.name] = column
    if not usable:
        causes = " ".join(found.message for found in findings[:5])
        raise DataError(f"{name} has no usable column. {causes} Give --keep to use an id.")
    return usable, findings


def _encoder(column: Column, order: Sequence[str] | None, text: TextUse) -> AnyEncoder | None:
    if order is not None:
        return Ordered((column.name,), commonest(column), list(order), pooled=False)
    if column.kind == "number":
        return Logarithm.if_skewed(column) or Number.fit(column, fenced=False)
    if column.kind == "date":
        whole = Date.fit(column)
        return Date(whole.columns, "", ["date"], whole.first, whole.last)
    if column.kind == "text":
        return Topics.find(column, text.topics, plain_words=text.plain_words)
    return Period.fit(column) if is_periods(column) else Category.fit(column, MOST_NATIVE_LEVELS)


def _without_slips(x: np.ndarray) -> np.ndarray:
    """One mistyped giant must not set a column's scale."""
    present = np.sort(x[~np.isnan(x)])
    if len(present) < 10:
        return x
    low, high = present[len(present) // 200 + 1], present[-len(present) // 200 - 1]
    return np.clip(x, 2 * low - high, 2 * high - low) if low < high else x


def _fair_factors(features: Features, scaling: Scaling, X: np.ndarray, text: TextUse) -> np.ndarray:
    factors = scaling.factors.copy()
    for encoder, start, stop in zip(
        features.encoders, features.starts, features.starts[1:], strict=False
    ):
        own = (scaling.owners >= start) & (scaling.owners < stop)
        numbers = own & (scaling.codes == NUMBER)
        if isinstance(encoder, Topics):  # No topic counts for more than a number does.
            variances = np.append(factors[numbers & (factors > 0)] ** -2, 1e-12)
            factors[numbers] = max(variances.max(), variances.sum() / text.most_variance) ** -0.5
            factors[own & ~numbers] = (stop - start) ** -0.5
        elif numbers.any() and len(values := np.unique(X[np.isfinite(X[:, start]), start])) == 2:
            factors[numbers] = 1 / np.ptp(values)  # 0 and 1 are as far apart as no and yes.
    return factors
