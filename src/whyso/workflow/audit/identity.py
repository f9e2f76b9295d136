"""Find the columns that name rows (ids), and those that name something that returns (entities)."""

from typing import NamedTuple

import numpy as np

from whyso.display.text import counted, joined
from whyso.tables.columns import Column, Columns
from whyso.tables.names import hints, words_of
from whyso.tables.periods import is_periods
from whyso.workflow.findings import Evidence, Finding, evidence

_LEAST_ENTITIES = 20
_LEAST_NAMED_ENTITIES = 8
_ROWS_A_THING = 10
_PAIRS = 2000
_PLAINLY_ID = {"id", "ids", "uid", "uuid", "guid", "#", "mrn"}


class Entity(NamedTuple):
    name: str
    evidence: list[Evidence]
    traits: int  # How many other columns stay with it.


def id_finding(column: Column, y: np.ndarray) -> Finding | None:
    if is_place_or_thing(column):
        return None
    name, found = column.name, id_evidence(column, y)
    if not found and is_personal(name) and (sizes := repeats(column)) is not None:
        claim = f"It has {counted(len(sizes), 'value', 'different values')}."
        found = evidence(claim, distinct=len(sizes))
    message = f"{name} is an id or a row number. The model does not use or store it."
    return Finding("id", [name], "held out", message, [found]) if found else None


def id_evidence(column: Column, y: np.ndarray) -> Evidence | None:
    values = column.values[column.present]
    if not len(values) or column.kind == "date" or not (column.is_words or _is_whole(values)):
        return None
    distinct = len(np.unique(values))
    facts = {"distinct": distinct, "rows": len(values)}
    unique = distinct >= 0.9 * len(values) and len(values) >= min(20, len(column.values))
    claim = f"It has {counted(distinct, 'value', 'different values')} in {counted(len(values))}."
    if column.is_words:
        return (
            evidence(claim, **facts)
            if unique and (column.kind == "category" or _is_names(column))
            else None
        )
    steps = np.diff(values)
    packed = np.ptp(values) < 2 * len(values) and distinct >= 0.98 * len(values)
    if (
        packed
        and "rank" not in words_of(column.name)
        and ((steps >= 0).all() or (steps <= 0).all() or len(values) >= 100)
    ):
        return evidence(
            f"It counts the rows, with {distinct:,} nearly consecutive numbers.", **facts
        )
    if unique and (_named_id(column.name) or _named_entity(column.name)):
        return evidence(claim, **facts)
    # Amounts spread over magnitudes, and end in zeros; serial numbers of one length do neither.
    serial = values.min() >= 1e8 and len(str(int(values.min()))) == len(str(int(values.max())))
    if serial and (
        (unique and (values % 10 != 0).mean() > 0.5 and not _moves_with(values, y[column.present]))
        or (distinct < _LEAST_ENTITIES and _plainly_id(column.name))
    ):
        return evidence(
            f"Every value is a whole number of {len(str(int(values.max())))} digits.", **facts
        )
    return None


def find_entity(columns: Columns, candidates: list[str]) -> Entity | None:
    """The column whose values are people or things with several rows each, if there is one."""
    found = [entity for name in candidates if (entity := _as_entity(columns, name))]
    return max(found, key=lambda one: (_named_entity(one.name), one.traits), default=None)


def is_personal(name: str) -> bool:
    """Whether a column that repeats is named as the id of something, and so unfit to store."""
    return _plainly_id(name) or _named_entity(name)


def is_place_or_thing(column: Column) -> bool:
    """A shop or a product with many rows is a category to learn about, and not an id."""
    words = [
        word
        for word in words_of(column.name)
        if word not in ("name", "code") and not hints(word, "id")
    ]
    if len(words) != 1 or not hints(words[0].removesuffix("id"), "thing") or column.kind == "date":
        return False
    values = column.values[column.present]
    return _is_whole(values) and 0 < _ROWS_A_THING * len(np.unique(values)) <= len(values)


def repeats(column: Column) -> np.ndarray | None:
    """The rows of each value, if the column could name entities at all."""
    values = column.values[column.present]
    if column.kind == "date" or len(values) < 0.8 * len(column.values):
        return None
    if is_periods(column) or not (column.is_words or _is_whole(values)):
        return None
    sizes = np.unique(values, return_counts=True)[1]
    least = _LEAST_NAMED_ENTITIES if _named_entity(column.name) else _LEAST_ENTITIES
    if (
        len(sizes) < least
        or sizes.max() > len(values) * 2.5 / least
        or len(sizes) > 0.95 * len(values)
    ):
        return None
    return sizes if column.kind != "text" or _is_names(column) else None


def _as_entity(columns: Columns, name: str) -> Entity | None:
    column, named = columns[name], is_personal(name)
    sizes = repeats(column)
    if sizes is None or (
        not named and any(hints(name, hint) for hint in ("time", "year", "month", "day"))
    ):
        return None
    values = column.values[column.present]
    in_runs = np.count_nonzero(np.diff(values)) < 1.1 * len(sizes)
    if not (
        named or column.is_words or in_runs or np.ptp(values) < 1.2 * len(sizes) or _named_id(name)
    ):
        return None
    traits = _traits(columns, column)
    fixed = [other for other, agreement in traits.items() if agreement >= 0.9]
    kinds = np.prod([float(len(np.unique(columns[other].values))) for other in fixed])
    measured = sum(not columns[other].is_words for other in traits)
    # A zone fixes its borough, but a few boroughs cannot tell the zones apart.
    if not (named or measured >= 2 or (fixed and kinds >= len(sizes) / 2)):
        return None
    claim = f"It has {len(sizes):,} different values, with {sizes.mean():.1f} rows each on average."
    found = [evidence(claim, distinct=len(sizes), rows=len(values))]
    if traits:
        found.append(
            evidence(f"Rows that share a value also agree in {joined(traits)}.", agreement=traits)
        )
    return Entity(name, found, len(traits))


def _traits(columns: Columns, key: Column) -> dict[str, float]:
    """The columns in which two rows of one key agree far more than rows of neighbouring keys.

    Against neighbours, since two rows of one age also agree in everything that follows from age.
    """
    rows = np.flatnonzero(key.present)
    rows = rows[np.random.default_rng(0).permutation(len(rows))]
    rows = rows[np.argsort(key.values[rows], kind="stable")]
    same = np.diff(key.values[rows]) == 0
    within, across = (
        at[:: len(at) // _PAIRS + 1] for at in (np.flatnonzero(same), np.flatnonzero(~same))
    )
    found = {}
    for name, other in columns.items():
        if other is not key and other.kind != "text":
            inside = _agreement(other, rows[within], rows[within + 1])
            if (
                inside >= 0.5
                and inside - max(0, _agreement(other, rows[across], rows[across + 1])) >= 0.5
            ):
                found[name] = round(inside, 3)
    return found


def _agreement(column: Column, these: np.ndarray, those: np.ndarray) -> float:
    """1 where paired rows always agree, and 0 where they agree as often as any two rows."""
    a, b = column.values[these], column.values[those]
    known = ~np.isnan(a + b)
    a, b = a[known], b[known]
    if len(a) < 5 or len(a) < len(these) / 2:
        return 0.0
    strangers = np.random.default_rng(0).permutation(b)
    if column.is_words:
        apart, by_chance = (a != b).mean(), (a != strangers).mean()
    else:
        apart, by_chance = np.abs(a - b).mean() ** 2, np.abs(a - strangers).mean() ** 2
    return float(1 - apart / by_chance) if (a != strangers).mean() > 0.1 else 0.0


def _moves_with(values: np.ndarray, y: np.ndarray) -> bool:
    return bool(np.ptp(y) > 0 and abs(np.corrcoef(values, y)[0, 1]) > 4 / np.sqrt(len(y)))


def _is_whole(values: np.ndarray) -> bool:
    return bool((values[:100] % 1 == 0).all() and (np.floor(values) == values).all())


def _is_names(column: Column) -> bool:
    """Short, with nearly every word capitalised, as names and addresses are and prose is not."""
    texts = column.levels.spellings.gather_every(len(column.levels) // 500 + 1)
    words, lower = texts.str.count_matches(r"\b\p{L}"), texts.str.count_matches(r"\b\p{Ll}")
    capitals = texts.str.count_matches(r"\b\p{Lu}").sum()
    return bool(words.sum() <= 7 * len(texts) and lower.sum() < 0.1 * int(capitals))


def _plainly_id(name: str) -> bool:
    words = words_of(name)
    return bool(
        words
        and _PLAINLY_ID & {words[0], words[-1]} - {"#" if words[1:] and words[0] == "#" else ""}
    ) or (not name.isascii() and hints(name, "id"))


def _named_id(name: str) -> bool:
    words = words_of(name)
    return _plainly_id(name) or bool(words and hints(words[-1], "id") and not hints(name, "count"))


def _named_entity(name: str) -> bool:
    """ "patient", "customer_no" and "studentid", but not "patient_age"."""
    words = [
        word
        for word in words_of(name)
        if word not in ("name", "code", "ref") and not hints(word, "id")
    ]
    if not name.isascii():
        return hints(name, "entity") and (len(name) <= 2 or hints(name, "id"))
    return (
        len(words) == 1
        and hints(words[0].removesuffix("id"), "entity")
        and not name.lower().startswith(("n", "#"))
    )
