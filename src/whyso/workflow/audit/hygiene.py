"""Things that a user should know about their rows, though none of them is a leak."""

import zlib
from collections.abc import Iterator

import numpy as np

from whyso.display.text import counted, figure, joined, percent
from whyso.learners.losses import probabilities
from whyso.tables.columns import Column, Columns, dense_codes
from whyso.tables.features.plain import Number
from whyso.tables.typed import Table
from whyso.workflow.dataset import Dataset
from whyso.workflow.findings import Finding, evidence

RARE_CLASS_ROWS = 20
_NEARLY_ALL = 0.995
_MOST_ROWS_NAMED = 10
_BLOCKS = 10
_SLIP = 100


def constant_finding(column: Column) -> Finding | None:
    known = column.values[column.present]
    if len(known) and (len(known) < len(column.values) or np.ptp(known) > 0):
        return None
    state = "has the same value" if len(known) else "is blank"
    found = evidence(f"All {len(column.values):,} rows are alike.", rows=len(column.values))
    return Finding(
        "constant", [column.name], "held out", f"{column.name} {state} in every row.", [found]
    )


def find_copies(columns: Columns) -> np.ndarray:
    """A unit for each row, which exact copies share. It follows from values, not from order."""
    cells = [_mixed(column) for column in columns.values()]
    copies = dense_codes(np.sum(cells, axis=0))
    n, sizes = len(copies), np.bincount(copies)
    if len(sizes) == n:
        return copies
    # In a few coarse columns, different people give equal rows, and so they would if shuffled.
    random = np.random.default_rng(0)
    by_chance = n - len(
        np.unique(np.sum([random.permutation(np.sort(one)) for one in cells], axis=0))
    )
    apart = sizes[copies] > (
        1 if by_chance > max(0.3 * (n - len(sizes)), 0.05 * n) else max(10, n / 50)
    )
    return dense_codes(copies * n + np.where(apart, np.arange(n), 0))


def _mixed(column: Column) -> np.ndarray:
    bits = np.nan_to_num(column.values, nan=np.inf).view(np.uint64) + np.uint64(
        zlib.crc32(column.name.encode())
    )
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(factor)
    return np.asarray(bits ^ (bits >> np.uint64(29)))


def reading_findings(table: Table, data: Dataset) -> Iterator[Finding]:
    name = data.target.name
    for warning in table.cells.warnings:
        yield Finding(
            "reading", [], "noted", warning, [evidence("What is missing counts as blank.")]
        )
    if unlabelled := table.frame.height - len(data):
        rows = np.setdiff1d(np.arange(table.frame.height), data.positions)[:_MOST_ROWS_NAMED] + 1
        message = (
            f"Rows with no value for {name} are left out: {unlabelled:,} of {table.frame.height:,}."
        )
        found = evidence(f"The first of them: {joined(rows)}.", count=unlabelled, rows=rows)
        yield Finding("unlabelled", [name], "noted", message, [found])
    for column, count in table.unreadable.items():
        kind = table.readings[column].kind
        message = (
            f"Cells of {column} that are not a {kind} count as blank: {count:,} of "
            f"{table.frame.height:,}."
        )
        found = evidence(f"The other cells make it a column of the kind {kind}.", count=count)
        yield Finding("unreadable", [column], "noted", message, [found])


def far_values(data: Dataset) -> Iterator[Finding]:
    for name, column in data.columns.items():
        if column.kind == "number" and (far := Number.fit(column).unknown(data.columns)).any():
            rows = data.positions[far][:_MOST_ROWS_NAMED] + 1
            message = (
                f"{name} is far beyond all its other values in {counted(int(far.sum()))} "
                f"({joined(rows)}). The model counts such a value as just beyond them."
            )
            found = evidence("A gap of over three times their range cuts it off.", rows=rows)
            yield Finding("far values", [name], "noted", message, [found])


def row_findings(data: Dataset, copies: np.ndarray) -> Iterator[Finding]:
    target = data.target
    if repeated := len(data) - (copies.max() + 1):
        message = (
            f"Rows that repeat another row in every input: {repeated:,}. "
            "A row and its copies are never on both sides of the split."
        )
        found = evidence(
            f"There are {copies.max() + 1:,} different rows among {len(data):,}.", copies=repeated
        )
        yield Finding("duplicates", [], "noted", message, [found])
    if is_sorted_by_target(data):
        message = f"The rows are largely sorted by {target.name}. The model never sees their order."
        steps = np.diff(data.y)
        rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
        found = evidence(
            f"From row to row it rises {rises:,} times and falls {falls:,}.",
            rises=rises,
            falls=falls,
        )
        yield Finding("sorted", [target.name], "noted", message, [found])
    for name, column in data.columns.items():
        values = np.nan_to_num(column.values, nan=np.inf)
        share = (
            values == np.sort(values[:: len(values) // 101 + 1])[min(len(values), 100) // 4]
        ).mean()
        if _NEARLY_ALL <= share < 1:
            found = evidence(f"Only {counted(round((1 - share) * len(data)))} differ.", share=share)
            message = f"{name} is the same in {percent(share)} of rows, so it can teach little."
            yield Finding("near-constant", [name], "noted", message, [found])
    yield from _rare_classes(data) if data.has_classes else _outlying_targets(data)


def is_sorted_by_target(data: Dataset) -> bool:
    steps = np.diff(data.y)
    rises, falls = (steps > 0).sum(), (steps < 0).sum()
    if data.has_classes:
        by_chance = len(data) * (1 - ((np.bincount(data.y.astype(int)) / len(data)) ** 2).sum())
        return bool(rises + falls <= min(3 * data.loss.n_classes, by_chance / 5))
    return bool(min(rises, falls) <= max(rises, falls) / 10)


def order_drift(data: Dataset) -> tuple[str, float] | None:
    """The column that changes most from the file's start to its end, if by more than chance."""
    rows = np.arange(0, len(data), len(data) // 20_000 + 1)
    blocks = np.arange(len(rows)) * _BLOCKS // len(rows)
    shares = {}
    numbers = {
        name: column.values for name, column in data.columns.items() if column.kind != "text"
    }
    for name, values in {**numbers, data.target.name: data.y}.items():
        values = np.nan_to_num(values[rows], nan=np.inf)
        upper = values > np.sort(values)[len(values) // 2]
        upper = upper if upper.any() else values == values.max()
        between = np.bincount(blocks, upper - upper.mean()) ** 2 / np.bincount(blocks)
        shares[name] = float(between.sum() / max(upper.var() * len(rows), 1e-9))
    name = max(shares, key=shares.__getitem__)
    return (name, shares[name]) if shares[name] > max(0.05, 50 / len(rows)) else None


def _rare_classes(data: Dataset) -> Iterator[Finding]:
    for code, rows in enumerate(np.bincount(data.y.astype(int))):
        if rows < RARE_CLASS_ROWS or rows < len(data) / 100:
            label = data.target.label(code)
            message = (
                f"The class {label} is rare, with {counted(rows)} of {len(data):,}, so its figures "
                "are unsure."
            )
            found = evidence(f"It is {percent(rows / len(data))} of the rows.", rows=rows)
            yield Finding("rare class", [data.target.name], "noted", message, [found])


def untested_classes(data: Dataset, confusion: list[list[int]]) -> Iterator[Finding]:
    if codes := [code for code, row in enumerate(confusion) if not sum(row)]:
        rows = np.bincount(data.y.astype(int))[codes]
        labels = joined(data.target.label(code) for code in codes)
        message = f"No test row has the class {labels}, so it could not be evaluated."
        found = evidence(f"The whole table has {counted(rows.sum())} of it.", rows=rows)
        yield Finding("untested class", [data.target.name], "noted", message, [found])


def without_slips(data: Dataset) -> tuple[Dataset, list[Finding]]:
    """Leave out the few targets, such as 999999, so far out that they would drown all others."""
    low, high = np.quantile(data.y, [0.02, 0.98], method="nearest")
    beyond = np.maximum(data.y - high, low - data.y)
    slips = beyond > _SLIP * (high - low)
    few = 0 < slips.sum() <= max(2, len(data) / 200)
    # A heavy tail thins out gradually, and is real.
    if (
        data.has_classes
        or high == low
        or not few
        or beyond[slips].min() < 20 * beyond[~slips].max()
    ):
        return data, []
    rows, name = data.positions[slips][:_MOST_ROWS_NAMED] + 1, data.target.name
    message = (
        f"Left out as slips, since {name} is over {_SLIP} times its usual range away: rows "
        f"{joined(rows)}."
    )
    usual = f"{data.target.show(low)} to {data.target.show(high)}"
    found = evidence(f"The middle 96% of values run from {usual}.", rows=rows, count=slips.sum())
    return data.take(np.flatnonzero(~slips)), [Finding("slips", [name], "noted", message, [found])]


def slip_limits(data: Dataset) -> tuple[float, float]:
    """Where slips begin, for more rows like these, of which a sample may show none."""
    y = without_slips(data)[0].y
    low, high = np.quantile(y, [0.02, 0.98], method="nearest")
    reach = max(
        _SLIP * (high - low), 20 * (y.max() - high), 20 * (low - y.min()), 1e3 * data.has_classes
    )
    return float(low - reach), float(high + reach)


def _outlying_targets(data: Dataset) -> Iterator[Finding]:
    low, middle, high = np.quantile(data.y, [0.02, 0.5, 0.98])
    beyond = np.maximum(data.y - high, low - data.y)
    far = np.flatnonzero((beyond > 3 * (high - low)) & (high > low))
    if len(far):
        rows = data.positions[far[np.argsort(-beyond[far])][:_MOST_ROWS_NAMED]] + 1
        share = ((data.y[far] - middle) ** 2).sum() / ((data.y - middle) ** 2).sum()
        message = (
            f"{data.target.name} is far outside its usual range in {counted(len(far))}. Check for "
            "slips, or use --loss absolute, which such rows cannot pull about."
        )
        usual = f"{figure(low, data.target.unit)} to {figure(high, data.target.unit)}"
        found = [
            evidence(f"The middle 96% of values run from {usual}.", low=low, high=high),
            evidence(f"The farthest rows are {joined(rows)}.", rows=rows),
            evidence(f"The outlying rows hold {percent(share)} of all the variation.", share=share),
        ]
        yield Finding("outliers", [data.target.name], "noted", message, found)


def doubtful_labels(data: Dataset, rows: np.ndarray, raw: np.ndarray) -> Iterator[Finding]:
    """`raw` scores `rows` by models that did not learn from them."""
    y, target = data.y[rows], data.target
    if data.has_classes:
        shares = probabilities(raw)
        own = shares[np.arange(len(y)), y.astype(int)]
        usual = (np.bincount(y.astype(int), own) / np.maximum(np.bincount(y.astype(int)), 1))[
            y.astype(int)
        ]
        doubt, expected = (
            np.where(own < np.minimum(0.1, usual / 6), -np.log(own + 1e-12), 0),
            shares.argmax(axis=1),
        )
    else:
        errors = np.abs(y - raw[:, 0])
        doubt, expected = (
            np.where(errors > 4 * np.quantile(errors, 0.9) + 1e-9, errors, 0),
            raw[:, 0],
        )
    worst = np.argsort(-doubt, kind="stable")[: min(np.count_nonzero(doubt), _MOST_ROWS_NAMED)]
    if len(worst):
        numbers = data.positions[rows[worst]] + 1
        found = [
            evidence(
                f"Row {number} looks like {target.show(expected[at])}, against its label.",
                row=number,
            )
            for number, at in zip(numbers, worst, strict=True)
        ]
        message = f"The rows most likely to be mislabelled, counting from 1: {joined(numbers)}."
        yield Finding("mislabelled", [target.name], "noted", message, found)
