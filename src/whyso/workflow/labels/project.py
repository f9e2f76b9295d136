"""Read a partly labelled table, fill what can be filled, and choose what to ask about."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from whyso.core.errors import DataError, OptionError, chosen
from whyso.core.progress import watcher
from whyso.core.threads import libraries_alone
from whyso.display.text import joined
from whyso.learners.losses import loss_for
from whyso.tables.cells import TableSource, read_cells
from whyso.tables.columns import Column, Columns
from whyso.tables.readings import Reading
from whyso.workflow.card import Schema
from whyso.workflow.groups.space import Space, TextUse, usable_columns
from whyso.workflow.intake import read_in
from whyso.workflow.labels.asking import worth_asking
from whyso.workflow.labels.filling import (
    Check,
    Filler,
    check_filling,
    cluster_then_vote,
    honest_slopes,
    self_training,
)
from whyso.workflow.labels.marks import mark_names, without_model_labels
from whyso.workflow.labels.outcome import Labelling
from whyso.workflow.labels.teacher import Teacher
from whyso.workflow.options import Options
from whyso.workflow.target import Target, labelled_values, read_target

MOST_ASKED = 1_000
TEXT = TextUse(topics=100, plain_words=True, most_variance=30)
_METHODS = ("self-training", "clusters", "cluster-then-vote")
_MOST_NUMBERED_CLASSES = 10


def label(
    table: TableSource,
    target: str,
    *,
    method: str = "self-training",
    confidence: float = 0.9,
    ask: int = 0,
    task: str | None = None,
    keep: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    kinds: Mapping[str, str] | None = None,
    order: Mapping[str, Sequence[str]] | None = None,
    seed: int = 0,
    encoding: str | None = None,
    sheet: str | None = None,
    dates: str | None = None,
) -> Labelling:
    """Fill the blanks of `target` that a model is at least `confidence` sure of.

    `ask` lists that many rows to label next. docs/labels.md says more.
    """
    by_clusters = chosen(method, _METHODS, "method") != "self-training"
    if not 0 <= confidence <= 1:
        raise OptionError(f"The confidence is {confidence}. Give a share, such as 0.9.")
    if not 0 <= ask <= MOST_ASKED or ask % 1:
        raise OptionError(f"Cannot ask about {ask} rows. Give from 1 to {MOST_ASKED:,}.")
    told = {"task": task, "keep": keep, "drop": drop, "kinds": kinds, "order": order}
    options = Options.of({**told, "seed": seed, "dates": dates})
    watcher().stage("Reading the table")
    cells = read_cells(table, encoding=encoding, sheet=sheet)
    target, warnings = cells.require(target, "to fill"), list(cells.warnings)
    cells = without_model_labels(cells, target)
    if taken := [name for name in mark_names(target) if cells.find(name)]:
        raise DataError(
            f"{cells.name} already has {joined(taken)}, where marks would go. Rename it."
        )
    typed, _, options, columns = read_in(cells, target, options)
    column = columns.pop(target)
    try:
        found, y = _classes(column, cells.frame[target], options.task, bool(ask))
    except DataError as error:
        raise DataError(f"{cells.name}: {error}") from None
    if not len(blank := np.flatnonzero(np.isnan(y))):
        raise DataError(f"{cells.name} has no blank in {target!r} to fill. Try `whyso learn`.")
    late = _known_only_with_a_label(columns, np.isnan(y), options.keep)
    data, findings = usable_columns(
        cells.name, {name: columns[name] for name in columns if name not in late}, options
    )
    if late:
        warnings.append(f"Not used, as hardly any row without a label has it: {joined(late)}.")
    with libraries_alone():
        space = Space.fit(data, options.order, TEXT)
        Z, filling, check, shares, learner = space.points(data), None, None, None, ""
        if found.labels:
            watcher().stage("Testing on labels that are held out")
            teacher = Teacher.chosen(Z, y, loss_for(found.n_classes), seed)
            fill, check = _tested(Z, y, teacher, by_clusters, confidence, warnings)
            watcher().stage("Filling the blanks")
            filling, learner = fill(Z, y), teacher.name
            shares = teacher.taught(Z, y, ~np.isnan(y)).shares(Z[blank]) if ask else None
        asked = blank[worth_asking(Z[blank], shares, int(ask), seed)] if ask else blank[:0]
    ids = [one.columns[0] for one in findings if one.kind == "id"]
    schema = Schema(cells.name, len(y), list(typed.readings.values()), ids, [], space.features, [])
    return Labelling(
        cells, schema, found, space, data, y, blank, filling, check, asked, learner, warnings
    )


def _tested(
    Z: np.ndarray,
    y: np.ndarray,
    teacher: Teacher,
    by_clusters: bool,
    confidence: float,
    warnings: list[str],
) -> tuple[Filler, Check | None]:
    if confidence and not teacher.beats_chance:
        warnings.append(
            "No model foretells these labels clearly better than chance. Label more rows."
        )
        confidence = np.inf
    if by_clusters:
        fill = cluster_then_vote(teacher, confidence)
        return fill, check_filling(Z, y, teacher, fill)
    slopes = honest_slopes(Z, y, teacher, confidence)
    check = check_filling(Z, y, teacher, fill := self_training(teacher, confidence, slopes))
    if check and check.verdict == "hurt":
        warnings.append("Later generations did harm on held-out labels, so only the first is used.")
        check = check_filling(Z, y, teacher, fill := self_training(teacher, confidence, slopes[:1]))
    return fill, check


def _classes(
    column: Column, cells: pl.Series, task: str | None, asking: bool
) -> tuple[Target, np.ndarray]:
    values = labelled_values(column)
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 2:
        if asking:
            return Target(column.name, "binary", []), values
        raise DataError(
            f"{column.name!r} needs labels of at least two classes to learn from. "
            "--ask 20 lists good rows to label first."
        )
    # With so few labels, a numbered class may have only a couple of rows.
    few = len(distinct) <= min(_MOST_NUMBERED_CLASSES, np.isfinite(values).sum() / 2)
    target, y = read_target(
        column,
        cells.dtype,
        task or ("classification" if few and not (distinct % 1).any() else None),
        None,
    )
    if not target.labels:
        raise DataError(
            f"{column.name!r} is a number, and only classes can be filled: least squares that is "
            "refitted on its own predictions does not move. Use `whyso learn` and `whyso predict` "
            "or, if the numbers name classes, give --task classification."
        )
    if not column.is_words:  # 2b is a class too, and 1.10 is not 1.1.
        spelt = Column.of(Reading("", "category").parse(cells).values, "category")
        if (distinct % 1).any() or (np.isfinite(labelled_values(spelt)) & np.isnan(y)).any():
            return read_target(spelt, pl.String(), "classification", None)
    return target, y


def _known_only_with_a_label(columns: Columns, blank: np.ndarray, keep: Sequence[str]) -> list[str]:
    """Such as who labelled a row, or why."""
    return [
        name
        for name, column in columns.items()
        if name not in keep
        and not blank.all()
        and column.present[blank].mean() < column.present[~blank].mean() / 10
    ]
