"""A scorecard as a rule file, and as plain sentences."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from whyso.display.text import figure
from whyso.reason.rules.reasons.wording import spelt
from whyso.tables.columns import Column
from whyso.workflow.rulebook.book import (
    ADDS,
    APPLIES,
    POINTS_A_DOUBLING,
    PREDICT,
    START,
    TALLY,
    WORTH,
)
from whyso.workflow.rulebook.pieces import Piece
from whyso.workflow.rulebook.scorecard import Scorecard
from whyso.workflow.rulebook.writing import LEADS, SUM, Writer, Written, either, numeral
from whyso.workflow.target import Target


class CardWriter(Writer):
    def __init__(
        self,
        card: Scorecard,
        target: Target,
        columns: Mapping[str, Column],
        predicates: Mapping[str, str],
        never_negative: bool,
    ) -> None:
        super().__init__(target, columns, predicates)
        self._card, self._never_negative = card, never_negative
        for term, worths in zip(card.terms, card.worths, strict=True):
            self.rules.append(self._rule(sorted(term, key=lambda one: not one.is_slope), worths))

    def _rule(self, term: list[Piece], worths: np.ndarray) -> Written:
        name, facts, times = self._name(term), [], None
        if term[0].is_slope:
            cell, cut = self._variables(term)[term[0].column], term[0].cut
            low, high = _ends(term)
            cell = cell if low is None else f"max({cell}, {numeral(low)})"
            cell = cell if high is None else f"min({cell}, {numeral(high)})"
            times = f"{cell} {'-' if cut > 0 else '+'} {numeral(abs(cut))}" if cut else cell
            times = f"{numeral(cut)} - {cell}" if term[0].form == "below" else times
        if len(worths) > 1:
            head = f"{APPLIES}(Row, {spelt(name)}, {times or 1})"
            facts = [
                f"{WORTH}({spelt(name)}, {label}, {numeral(worth)})."
                for label, worth in zip(self._labels, worths, strict=True)
                if worth
            ]
        else:
            points, places = numeral(worths[0]), self._card.decimals
            times = times and (times if times == cell else f"({times})")
            rounding = f"round({points} * {times}{f', {places}' if places else ''})"
            head = f"{ADDS}(Row, {spelt(name)}, {rounding if times else points})"
        return Written(name, self._sentence(term, worths), [*self._statements(head, term), *facts])

    def _sentence(self, term: list[Piece], worths: np.ndarray) -> str:
        slope, step, each = term[0], 1.0, ""
        if slope.is_slope:
            column = self._columns[slope.column]
            gaps = np.abs(slope.values(column.values))
            step = 10 ** math.floor(math.log10(np.median(gaps[gaps > 0])) + 0.3)
            each = (
                f" for each {figure(step, column.unit)} that {slope.column} is "
                f"{'under' if slope.form == 'below' else 'over'} {column.show(slope.cut, 13)}"
            ) + " (and the reverse under it)" * (slope.form == "line")
            ends = [
                f"{way} to {column.show(end, 13)}"
                for way, end in zip(("down", "up"), _ends(term), strict=True)
                if end is not None
            ]
            each += f", {' and '.join(ends)}" * bool(ends)
        amounts = [self._amount(abs(one) * step) for one in worths]
        action = f"{'add' if worths[0] > 0 else 'take off'} {amounts[0]}"
        if len(worths) > 1:
            action = "add " + either(
                [
                    f"{'-' * int(worths[at] < 0)}{amounts[at]} to {self._target.label(at)}"
                    for at in np.argsort(-worths)
                    if worths[at]
                ]
                or ["nothing"],
                "and",
            )
        conditions = [self._condition(one) for one in term if not one.is_slope]
        text = f"{action}{each}."
        return (
            f"If {' and '.join(conditions)}, {text}" if conditions else text[0].upper() + text[1:]
        )

    def _amount(self, amount: float) -> str:
        if not self._labels:
            return figure(amount, self._target.unit, 7)
        return f"{figure(amount, digits=7)} {'point' if amount == 1 else 'points'}"

    @property
    def method(self) -> str:
        card, target = self._card, self._target
        if not target.labels:
            floor = ", or 0 if that is less" * self._never_negative
            start = self._amount(card.start[0])
            return f"Start at {start}, and apply each rule. {target.name} is the sum{floor}."
        if target.task == "binary":
            return (
                f"Start at {self._amount(card.start[0])}, and apply each rule. From "
                f"{self._amount(card.cut)}, {target.name} is {target.label(1)}, and under that it "
                f"is {target.label(0)}."
            )
        starts = [f"{target.label(at)} at {numeral(one)}" for at, one in enumerate(card.start)]
        return (
            f"Start {either(starts, 'and')}, and apply each rule. {target.name} is the one with "
            "the most points."
        )

    @property
    def _editing(self) -> str:
        return (
            "Delete, move, change or add any rule: their order does not matter. Give a new rule a "
            "name of its own."
        ) + f" {POINTS_A_DOUBLING} points double the odds." * bool(self._labels)

    def _ending(self) -> Iterator[str]:
        card, labels = self._card, self._labels
        start, cut = numeral(card.start[0]), numeral(card.cut)
        total = f"row(Row), Sum = #sum {{ Points, Name : {ADDS}(Row, Name, Points) }}."
        if not labels:
            yield f"{SUM}(Row, {start} + Sum) :- {total}"
            floor = ", Total >= 0" * self._never_negative
            yield f"{PREDICT}(Row, Total) :- {SUM}(Row, Total){floor}."
            yield from [f"{PREDICT}(Row, 0) :- {SUM}(Row, Total), Total < 0."] * bool(floor)
        elif len(labels) == 2:
            tally = f"{TALLY}(Row, {labels[1]}, Total)"
            yield f"{TALLY}(Row, {labels[1]}, {start} + Sum) :- {total}"
            yield f"{PREDICT}(Row, {labels[1]}) :- {tally}, Total >= {cut}."
            yield f"{PREDICT}(Row, {labels[0]}) :- {tally}, Total < {cut}."
        else:
            for label, points in zip(labels, card.start, strict=True):
                yield f"{WORTH}({START}, {label}, {numeral(points)})."
            yield f"{ADDS}(Row, Name, Label, round(Times * Worth)) :-"
            yield f"    {APPLIES}(Row, Name, Times), {WORTH}(Name, Label, Worth)."
            yield f"{TALLY}(Row, Label, Start + Sum) :- row(Row), {WORTH}({START}, Label, Start),"
            yield f"    Sum = #sum {{ Points, Name : {ADDS}(Row, Name, Label, Points) }}."
            yield f"{LEADS}(Row, Label) :- {TALLY}(Row, Label, Total),"
            yield f"    Total = #max {{ Points : {TALLY}(Row, _, Points) }}."
            yield "[each label is spelt as it is at the start]"
            yield f"    :- {WORTH}(_, Label, _), not {WORTH}({START}, Label, _)."
            yield "% A tie goes to the label that sorts first."
            yield f"{PREDICT}(Row, One) :- row(Row), One = #min {{ Label : {LEADS}(Row, Label) }}."
        yield ""
        if labels:
            yield f'#say {TALLY}(Row, Label, Total) "Row {{Row}} scores {{Total}} for {{Label}}".'
        else:
            yield f'#say {SUM}(Row, Total) "Row {{Row}} adds up to {{Total}}".'
        if len(labels) > 2:
            yield f'#say {ADDS}(Row, Name, Label, N) "“{{Name}}” adds {{N}} to {{Label}}".'
            yield f"#defined {APPLIES}/3."
        else:
            yield f'#say {ADDS}(Row, Name, Points) "“{{Name}}” adds {{Points}}".'


def _ends(term: list[Piece]) -> tuple[float | None, float | None]:
    """Where its slope is levelled off: on each side that no test closes."""
    slope = term[0]
    forms = {one.form for one in term if one.column == slope.column}
    return (
        None if forms & {"above", ">="} else slope.ends[0],
        None if forms & {"below", "<"} else slope.ends[1],
    )
