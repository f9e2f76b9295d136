"""Score a rule file as a model is scored, and each of its rules on its own."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from math import log
from typing import Any, NamedTuple, Unpack

import msgspec
import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace as changed

from whyso.core.errors import DataError
from whyso.core.progress import watcher
from whyso.core.threads import libraries_alone
from whyso.display.text import joined
from whyso.reason.rules.inputs import predicates_for
from whyso.reason.rules.language.syntax import Rule
from whyso.tables.cells import Cells, TableSource
from whyso.workflow.audit.plan import Plan, make_plan
from whyso.workflow.card import Evaluation
from whyso.workflow.decisions import Decision
from whyso.workflow.evaluation import evaluate, one_guess, scored_rows
from whyso.workflow.intake import Intake, take_in
from whyso.workflow.options import Keywords, Options
from whyso.workflow.rulebook.book import (
    ADDS,
    APPLIES,
    CHANCE,
    POINTS_A_DOUBLING,
    PREDICT,
    SUGGESTS,
    TALLY,
    WORTH,
    Book,
    title_of,
)
from whyso.workflow.rulebook.rule_list import log_odds
from whyso.workflow.rulebook.running import (
    by_number,
    engine_for,
    fired,
    label_code,
    no_such_outcome,
    outcomes_of,
    pattern,
    probes,
    sheet_for,
)
from whyso.workflow.rulebook.telling import score_sentences
from whyso.workflow.rulebook.weights import check_weights
from whyso.workflow.target import Target

_ROWS_AT_ONCE = 50_000
_DECIDING = (PREDICT, SUGGESTS)  # Their last argument is a prediction.
_NEAR = 0.1  # A rule that names a number is right within this share of the real one.


class RuleFigures(Struct, frozen=True):
    """Precision is how often it points the right way, where it points at all."""

    name: str
    line: int
    rows: int
    coverage: float
    precision: float | None
    chance: float | None  # The precision of the same claims about rows drawn at random.


class Votes(NamedTuple):
    """What one rule says of the `rows` that it covers, which count from 0."""

    rule: Rule
    rows: np.ndarray
    classes: np.ndarray | None  # The class that each is about.
    amounts: np.ndarray  # Points, or the number that it predicts.


class Decided(NamedTuple):
    """By row of the table. `outcomes` is NaN where no rule decides, or where rules conflict."""

    outcomes: np.ndarray
    raw: np.ndarray
    conflicts: np.ndarray
    votes: list[Votes]


@dataclass(frozen=True, eq=False, repr=False)
class RuleScore:
    target: Target
    evaluation: Evaluation
    rules: list[RuleFigures]
    rows: np.ndarray  # Those that were scored, from 0.
    predictions: pl.Series  # For those rows. Null is undecided, or a label that no row has.
    undecided: int
    conflicts: list[int]  # Rows, from 0.
    is_whole: bool  # Every row was scored, and not only the test rows.
    notes: list[str]

    def summary(self) -> dict[str, Any]:
        facts = {
            "task": self.target.task,
            "target": self.target.name,
            "evaluation": self.evaluation,
            "rules": self.rules,
            "undecided": self.undecided,
            "conflicts": len(self.conflicts),
            "notes": self.notes,
            "verdict": str(self),
        }
        return dict(msgspec.to_builtins(facts))

    def __str__(self) -> str:
        return "\n".join([*score_sentences(self), *self.notes])


def score_rules(
    rules: object,
    table: TableSource | Cells,
    target: str,
    *,
    all_rows: bool = False,
    **keywords: Unpack[Keywords],
) -> RuleScore:
    """Score rules that conclude predict(Row, Value), on the rows that `learn` would test on.

    `rules` is a path or their text, and the keywords are those of `learn`. `all_rows` scores
    every row, which is fair if the rules were made without this table.
    """
    book = Book.of(rules)
    if not book.has("predict(Row, Value)"):
        raise book.program.error(
            0,
            "No rule concludes predict(Row, Value). Write one, such as: "
            "predict(Row, yes) :- age(Row, Age), Age < 18.",
        )
    watcher().stage("Reading the table")
    intake = take_in(table, target, Options.of(keywords))
    plan = plan_for(intake)
    if all_rows:
        every = np.arange(len(plan.data))
        split = replace(plan.split, kind="random", train=every, test=every, returning=every[:0])
        plan = replace(plan, split=split, groups=None)
    return scored(book, intake, plan, all_rows)


def plan_for(intake: Intake) -> Plan:
    """The split that `learn` makes."""
    watcher().stage("Finding the test rows")
    with libraries_alone():
        try:
            return make_plan(intake)
        except DataError:  # Rules can be scored though the audit would leave a model no column.
            keep = [name for name in intake.data.columns if name not in intake.options.drop]
            return make_plan(replace(intake, options=replace(intake.options, keep=keep)))


def scored(book: Book, intake: Intake, plan: Plan, is_whole: bool) -> RuleScore:
    data, cells, options, target = plan.data, intake.table.cells, intake.options, plan.data.target
    read = {
        one: book.wanted[own] for own, one in book.columns_in(cells).items() if own in book.wanted
    }
    if atom := read.get(target.name):
        raise book.program.error(
            atom.line,
            f"It reads the target {target.name!r}, the column to predict, which rules may not see. "
            "Remove that condition.",
        )
    check_weights(book, target)
    watcher().stage("Running the rules")
    held = data.positions[np.concatenate([plan.split.test, plan.split.returning])]
    decided = decide(book, intake, held, target)
    costs = (options.cost["miss"], options.cost["false_alarm"]) if options.cost else None
    decision = Decision(
        1.0, [0.0] * data.loss.n_outputs, costs=costs, favours=[1.0] * target.n_classes
    )
    if costs:
        decision = changed(decision, threshold=costs[1] / sum(costs))
    guess, outcomes = (
        one_guess(data, plan.split.train, 1, decision),
        decided.outcomes[data.positions],
    )
    usual = guess.raw[0, 0] if guess.classes is None else guess.classes[0]
    filled = np.where(np.isnan(outcomes), usual, outcomes)
    raw = decided.raw[data.positions] if target.labels else filled[:, None]
    with libraries_alone():
        classes = filled.astype(np.intp) if target.labels else None
        evaluation = evaluate(plan, raw, decision, 1.0, options.slices, [], classes)
    # Rules give no probabilities.
    scores = {name: one for name, one in evaluation.scores.items() if name != "log loss"}
    evaluation = changed(evaluation, scores=scores, calibration=[])
    own = np.sort(scored_rows(plan, evaluation.rows_scored))
    rows, y = data.positions[own], data.y[own]
    conflicts = np.intersect1d(rows, decided.conflicts)
    return RuleScore(
        target,
        evaluation,
        figures_of(decided.votes, rows, y, target),
        rows,
        as_predictions(outcomes[own], target),
        int(np.isnan(outcomes[own]).sum()) - len(conflicts),
        conflicts.tolist(),
        is_whole,
        [*cells.warnings, *_notes(book, plan, read, decided, conflicts)],
    )


def as_predictions(outcomes: np.ndarray, target: Target) -> pl.Series:
    values = pl.Series("prediction", outcomes, nan_to_null=True)
    if not target.labels:
        return values
    return pl.Series("prediction", target.labels).gather(values.cast(int).replace(-1, None))


def _notes(
    book: Book, plan: Plan, read: Container[str], decided: Decided, conflicts: np.ndarray
) -> Iterator[str]:
    if len(conflicts):
        rules = [one.rule for one in decided.votes if conflicts[0] in one.rows]
        tied = [one for one in rules if one.head.predicate == SUGGESTS]
        rules = tied if len(tied) > 1 else [one for one in rules if one.head.predicate == PREDICT]
        between = joined(f"“{title_of(one)}”" for one in rules) or "stated facts"
        yield f"The first conflict is in row {conflicts[0] + 1:,}, between {between}."
    if leaks := [name for name in plan.leaks if name in read]:
        yield (
            f"The rules read {joined(leaks)}, which the audit takes for a leak. If so, this score "
            "will not hold."
        )
    titles_used = [one.head.terms[1] for one in book.rules_for(ADDS, APPLIES) if one.head.terms[2:]]
    if shared := {
        one for one in titles_used if isinstance(one, str) and titles_used.count(one) > 1
    }:
        yield (
            f"Several rules are called {joined(f'“{one}”' for one in sorted(shared))}. Where they "
            "add the same points to a row, those count once."
        )


def decide(book: Book, intake: Intake, rows: np.ndarray, target: Target) -> Decided:
    """What the engine concludes of `rows`, which count from 0."""
    cells, labels = intake.table.cells, target.labels
    answer = predicates_for(cells.frame.columns)[intake.data.target.name]
    sheet, n = sheet_for(book, cells, None, intake.table.readings, [answer]), cells.frame.height
    has_tally = bool(labels) and book.has("tally(Row, Label, Points)")
    own = [one for one in book.rules_for(ADDS, APPLIES) if len(one.head.terms) > 2]
    own += [one for one in book.rules_for(SUGGESTS) if len(one.head.terms) == 4]
    own += book.rules_for(PREDICT)
    asked = {"whyso_final": (PREDICT, 2)} | ({"whyso_tally": (TALLY, 3)} if has_tally else {})
    if labels and CHANCE in book.concluded and len(book.concluded[CHANCE].terms) == 3:
        asked["whyso_chance"] = (CHANCE, 3)
    more = [*probes(own), *(by_number(name, *one) for name, one in asked.items())]
    lots = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
    found = []
    for part in map(sheet.take, lots) if book.is_row_by_row else [sheet]:
        engine = engine_for(book, part, more)
        answers = [engine.query(pattern(name, arity)) for name, (_, arity) in asked.items()]
        found.append([one.select("N", "^V.*$") for one in (*fired(engine, own), *answers)])
    frames = [pl.concat(parts, how="vertical_relaxed") for parts in zip(*found, strict=True)]
    given = dict(zip(asked, frames[len(own) :], strict=True))
    final, tally, chances = (
        given["whyso_final"],
        given.get("whyso_tally"),
        given.get("whyso_chance"),
    )
    _check_outcomes(book, own, frames, tally if chances is None else chances, target)
    frames = _first_matches(book, own, frames, n)
    places, values = final["N"].to_numpy() - 1, outcomes_of(final["V1"], labels)
    outcomes = np.full(n, np.nan)
    outcomes[places] = values
    conflicts = np.unique(places[outcomes[places] != values])
    outcomes[conflicts] = np.nan
    votes = [_votes(book, rule, frame, target) for rule, frame in zip(own, frames, strict=False)]
    raw = (
        _raw(book, outcomes, tally, target)
        if chances is None
        else _by_chances(outcomes, chances, target)
    )
    return Decided(outcomes, raw, conflicts, votes)


def _first_matches(
    book: Book, own: list[Rule], frames: list[pl.DataFrame], n: int
) -> list[pl.DataFrame]:
    """For each rule. Of one in a list, only the rows that no rule of a lesser rank matches."""
    least, frames, ranked = np.full(n, np.inf), frames[: len(own)], {}
    for at, (rule, frame) in enumerate(zip(own, frames, strict=True)):
        if rule.head.predicate == SUGGESTS:
            ranked[at] = rows, ranks = frame["N"].to_numpy() - 1, outcomes_of(frame["V1"], [])
            if np.isnan(ranks).any():
                raise book.program.error(
                    rule.line,
                    f"Write it as {SUGGESTS}(Row, Rank, Name, Value), with a number for the rank.",
                )
            np.minimum.at(least, rows, ranks)
    for at, (rows, ranks) in ranked.items():
        frames[at] = frames[at].filter(ranks == least[rows])
    return frames


def _by_chances(outcomes: np.ndarray, chances: pl.DataFrame, target: Target) -> np.ndarray:
    """Log-odds. Labels with no chance share what is left; a row with none is taken as sure."""
    codes, percents = outcomes_of(chances["V1"], target.labels), outcomes_of(chances["V2"], [])
    shares, known = np.full((len(outcomes), target.n_classes), np.nan), codes >= 0
    places = chances["N"].to_numpy()[known] - 1, codes[known].astype(int)
    np.fmax.at(shares, places, percents[known] / 100)
    is_sure = np.isnan(shares).all(axis=1) & (outcomes >= 0)
    shares[is_sure, outcomes[is_sure].astype(int)] = 1
    left = (1 - np.nansum(shares, axis=1)) / np.maximum(np.isnan(shares).sum(axis=1), 1)
    return log_odds(np.where(np.isnan(shares), left[:, None], shares))


def _check_outcomes(
    book: Book,
    own: list[Rule],
    frames: list[pl.DataFrame],
    tally: pl.DataFrame | None,
    target: Target,
) -> None:
    """A small table may lack one of the classes that the rules keep a tally for."""
    tallied = [] if tally is None else tally["V1"].unique().to_list()
    is_kin = sum(label_code(one, target.labels) >= 0 for one in tallied) > 1
    lines = [
        (rule.line, frame[:, -1])
        for rule, frame in zip(own, frames, strict=False)
        if rule.head.predicate in _DECIDING
    ]
    lines.append((book.concluded[PREDICT].line, frames[len(own)]["V1"]))
    if tally is not None:
        lines.append(((book.concluded.get(TALLY) or book.concluded[CHANCE]).line, tally["V1"]))
    for line, values in lines:
        codes = outcomes_of(values, target.labels)
        for value in values.filter(codes < 0 if target.labels else np.isnan(codes)).unique():
            if not (is_kin and value in tallied):
                shown = "blank" if value is None else value
                raise no_such_outcome(book, line, shown, target.name, target.labels)


def _raw(
    book: Book, outcomes: np.ndarray, tally: pl.DataFrame | None, target: Target
) -> np.ndarray:
    """Log-odds from the tally. With none, rows are ranked by their predictions alone."""
    if not target.labels:
        return outcomes[:, None]
    by_class = 1.0 * (outcomes[:, None] == np.arange(target.n_classes))
    if tally is not None:
        points, codes = outcomes_of(tally["V2"], []), outcomes_of(tally["V1"], target.labels)
        if np.isnan(points).any() or tally.select("N", "V1").is_duplicated().any():
            raise book.program.error(
                book.concluded[TALLY].line, "A row's tally for a label must be one number."
            )
        known, by_class = codes >= 0, np.zeros_like(by_class)
        by_class[tally["N"].to_numpy()[known] - 1, codes[known].astype(int)] = points[known]
        by_class *= log(2) / POINTS_A_DOUBLING
    return np.diff(by_class) if target.n_classes == 2 else by_class


def _votes(book: Book, rule: Rule, frame: pl.DataFrame, target: Target) -> Votes:
    rows, labels, head = frame["N"].to_numpy() - 1, target.labels, rule.head
    if head.predicate in _DECIDING:
        values = outcomes_of(frame[:, -1], labels)
        return Votes(rule, rows, *((values, np.ones(len(rows))) if labels else (None, values)))
    points = np.nan_to_num(outcomes_of(frame[:, -1], []))
    if not labels:
        return Votes(rule, rows, None, points)
    if head.predicate == APPLIES:  # It speaks for the class that it gives the most.
        worths = [
            (label_code(atom.terms[1], labels), float(atom.terms[2]))  # type: ignore[arg-type]
            for atom in book.stated
            if atom[:1] == (WORTH,)
            and len(atom.terms) == 3
            and atom.terms[0] == head.terms[1]
            and not isinstance(atom.terms[2], str)
        ]
        by_class = np.zeros(len(labels) + 1)
        for code, worth in worths:
            by_class[code] = worth
        classes = np.where(points > 0, by_class[:-1].argmax(), by_class[:-1].argmin())
        return Votes(rule, rows, classes, np.abs(points))
    if len(head.terms) == 4:
        return Votes(rule, rows, outcomes_of(frame["V2"], labels), points)
    tallied = book.concluded.get(TALLY)
    code = label_code(tallied.terms[1], labels) if tallied else -1
    return Votes(rule, rows, np.full(len(rows), code if code >= 0 else 1), points)


def figures_of(
    votes: Sequence[Votes], rows: np.ndarray, y: np.ndarray, target: Target
) -> list[RuleFigures]:
    """`y` has the outcomes of `rows`, which are in order."""
    found, ordered = [], np.sort(y)
    for rule, covered, classes, amounts in votes:
        own = np.isin(covered, rows)
        truth, amounts = y[np.searchsorted(rows, covered[own])], amounts[own]
        if classes is None and rule.head.predicate in _DECIDING:
            right = np.abs(amounts - truth) <= _NEAR * np.abs(truth)
            low, high = np.sort([amounts / (1 + _NEAR), amounts / (1 - _NEAR)], axis=0)
            luck = (ordered.searchsorted(high, "right") - ordered.searchsorted(low)) / len(y)
        else:
            if classes is None:
                is_so, share = truth > y.mean(), np.full(len(truth), (y > y.mean()).mean())
            else:
                shares = np.bincount(y.astype(int), minlength=target.n_classes + 1) / len(y)
                is_so, share = truth == classes[own], shares[classes[own].astype(int)]
            right = (is_so == (amounts > 0))[amounts != 0]
            luck = np.where(amounts > 0, share, 1 - share)[amounts != 0]
        n = len(np.unique(covered[own]))
        rates = (float(one.mean()) if one.size else None for one in (right, luck))
        found.append(RuleFigures(title_of(rule), rule.line, n, n / len(rows), *rates))
    return found
