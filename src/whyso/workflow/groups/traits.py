"""Describe groups in plain words, by how each differs from the table as a whole."""

from collections.abc import Iterator

import numpy as np

from whyso.display.text import joined, percent
from whyso.tables.columns import DAY, Column, Columns
from whyso.tables.features.encoder import MIN_ROWS, Encoder
from whyso.tables.features.plain import Category
from whyso.tables.features.terms import term_matrix
from whyso.tables.features.unlabelled import MOST_TERMS, Topics
from whyso.workflow.groups.card import Group, Trait
from whyso.workflow.groups.space import Space

_LEAST_STRENGTH = 0.3
_MOST_TRAITS = 6
_TRAITS_A_NAME = 3
_WORDS_NAMED = 5
_Found = Iterator[tuple[int, Trait]]


def describe_groups(space: Space, data: Columns, groups: np.ndarray, k: int) -> list[Group]:
    sizes, each = np.bincount(groups, minlength=k), [list[Trait]() for _ in range(k)]
    members = [np.flatnonzero(groups == group) for group in range(k)]
    for encoder in space.features.encoders:
        column = data[encoder.label]
        for group, trait in _traits(encoder, column, members):
            each[group] += [trait] if trait.strength >= _LEAST_STRENGTH else []
    described = []
    for group, found in enumerate(each):
        traits = sorted(found, key=lambda trait: -trait.strength)[:_MOST_TRAITS]
        strong = [one for one in traits[:_TRAITS_A_NAME] if one.strength >= traits[0].strength / 2]
        name = "; ".join(one.short for one in strong) or "close to the average"
        described.append(Group(group + 1, int(sizes[group]), name, traits))
    return described


def _traits(encoder: Encoder, column: Column, members: list[np.ndarray]) -> _Found:
    yield from _by_share(column.name, ["blank"], (~column.present).astype(np.intp) - 1, members)
    if isinstance(encoder, Topics):
        yield from _by_words(encoder, column, members)
    elif column.is_words:
        levels = (
            encoder.levels if isinstance(encoder, Category) else column.levels.spellings.to_list()
        )
        yield from _by_share(
            column.name, levels, column.spread(column.positions_in(levels), -1), members
        )
    elif len(values := np.unique(column.values[column.present])) == 2:
        codes = np.where(column.present, column.values == values[1], -1)
        yield from _by_share(column.name, list(map(column.show, values)), codes, members)
    else:
        yield from _by_size(column, encoder.encode({column.name: column}).ravel(), members)


def _by_share(name: str, levels: list[str], codes: np.ndarray, members: list[np.ndarray]) -> _Found:
    def shares(own: np.ndarray) -> np.ndarray:
        return np.bincount(own[own >= 0], minlength=len(levels)) / max(len(own), 1)

    usual = shares(codes)
    for group, rows in enumerate(members if levels else ()):
        own = shares(codes[rows])
        leads = (own - usual) / np.sqrt(np.maximum(usual * (1 - usual), 0.1))
        at = int(leads.argmax())
        short = (
            f"{name} "
            f"{'' if own[at] >= 0.9 else 'mostly ' if own[at] > 0.5 else 'more often '}{levels[at]}"
        )
        sentence = (
            f"{name} is {levels[at]} in {percent(own[at])} of it, against {percent(usual[at])} "
            "of all rows."
        )
        yield group, Trait(name, short, sentence, float(leads[at]))


def _by_size(column: Column, encoded: np.ndarray, members: list[np.ndarray]) -> _Found:
    def shown(rows: np.ndarray, share: float) -> str:
        value = np.quantile(column.values[rows], share, method="lower")
        if column.kind == "date":
            return column.show(value // DAY * DAY)
        return column.show(value, digits=3)

    known = np.flatnonzero(column.present)
    encoded = np.clip(encoded, *np.quantile(encoded[known], [0.002, 0.998], method="nearest"))
    middle, spread, usual = encoded[known].mean(), encoded[known].std() or np.inf, shown(known, 0.5)
    words = ("early", "late") if column.kind == "date" else ("low", "high")
    for group, rows in enumerate(members):
        if len(own := rows[column.present[rows]]) >= max(len(rows) / 2, 1):
            lead = float((encoded[own].mean() - middle) / spread)
            short = f"{words[lead > 0]} {column.name}"
            low, high = shown(own, 0.25), shown(own, 0.75)
            between = low if low == high else f"{low} to {high}"
            sentence = f"{column.name} is typically {between}, against {usual} in all rows."
            if between == usual:
                means = (column.show(column.values[one].mean(), digits=3) for one in (own, known))
                sentence = "{} averages {}, against {} in all rows.".format(column.name, *means)
            if len(own) < MIN_ROWS:  # Its figures would be someone's own.
                sentence = f"{column.name} is {words[lead > 0]}."
            yield group, Trait(column.name, short, sentence, abs(lead))


def _by_words(encoder: Topics, column: Column, members: list[np.ndarray]) -> _Found:
    terms, has = term_matrix(column, MOST_TERMS, 2)
    kept = np.flatnonzero(np.isin(terms, encoder.terms))
    terms, has = [terms[at] for at in kept], has[:, kept]
    usual, places = has.mean(axis=0), np.cumsum(column.present) - 1
    for group, rows in enumerate(members):
        if not len(rows := places[rows[column.present[rows]]]):
            continue
        own, named = has[rows].mean(axis=0), list[int]()
        # Common in the group, and far less so elsewhere.
        telling = own * np.log(np.maximum(own, 1e-9) / usual)
        for at in np.argsort(-telling, kind="stable")[: 10 * _WORDS_NAMED].tolist():
            fresh = not any(terms[at] in terms[one] or terms[one] in terms[at] for one in named)
            named += [at] if fresh and telling[at] > 0 and len(named) < _WORDS_NAMED else []
        if named:
            top, words = named[0], joined(f"“{terms[at]}”" for at in named)
            sentence = (
                f"{column.name} often has {words}: the first in {percent(own[top])} of it, "
                f"against {percent(usual[top])} of all rows."
            )
            lead = np.linalg.norm(
                (own - usual)[named] / np.sqrt(np.maximum(usual * (1 - usual), 0.1))[named]
            )
            yield group, Trait(column.name, f"{column.name} with {words}", sentence, float(lead))
