"""Import a model: read it, match it with a table, and keep what monitoring needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace as changed

from whyso.core.errors import DataError, OptionError, listed
from whyso.learners.calibration import calibration
from whyso.learners.importing.foreign import Foreign
from whyso.learners.importing.sources import centred, read_foreign, used_only
from whyso.learners.linear.form import Linear
from whyso.learners.losses import loss_for
from whyso.learners.metrics import headline_name
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.columns import Column, Columns
from whyso.tables.features.fitted import Features
from whyso.tables.readings import Reading, infer_reading
from whyso.workflow.audit.identity import id_finding
from whyso.workflow.batch import profile_of, read_column
from whyso.workflow.card import ImportedCard, Profile, Promise
from whyso.workflow.contributions import calibrated_contributions, reliance
from whyso.workflow.decisions import Decision
from whyso.workflow.importing.checking import check_against
from whyso.workflow.importing.columns import Matcher, encoder_for, reading_for
from whyso.workflow.importing.model import ImportedModel
from whyso.workflow.monitoring.estimate import expectation
from whyso.workflow.monitoring.keeping import reference_of
from whyso.workflow.monitoring.labels import outcomes_in
from whyso.workflow.monitoring.profiling import MOST_ROWS, distributions
from whyso.workflow.monitoring.scores import Outcomes, scores_of
from whyso.workflow.options import one_or_many
from whyso.workflow.target import Label, Target, labelled_values

_EXPLAINED_ROWS = 200
_LEAST_ROWS = 10
_BACKWARDS = 0.4  # An AUC.


def import_model(
    model: Any,
    table: TableSource | None = None,
    *,
    target: str | None = None,
    labels: Sequence[Label] = (),
    columns: Sequence[str] = (),
    ids: str | Sequence[str] = (),
    order: Mapping[str, Sequence[Any]] | None = None,
    missing: float | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> ImportedModel:
    """Take a fitted scikit-learn, LightGBM or XGBoost model, or a file that the last two saved.

    `table` holds rows like those that it learned from, for reasons and monitoring to compare with.
    docs/importing.md explains the rest.
    """
    cells = None if table is None else read_cells(table, encoding=encoding, sheet=sheet)
    target = cells.require(target, "to predict") if cells and target else target
    matcher = Matcher(cells, table, target, list(columns), order or {})
    whole = read_foreign(model, matcher.hints)
    matcher.check_width(whole.inputs)
    foreign, places = used_only(whole)
    sources = {
        matcher.name(at, one.name): one for at, one in zip(places, foreign.inputs, strict=True)
    }
    if len(sources) < len(places):
        raise DataError("Two of the model's inputs have names that differ only in case or spaces.")
    if missing is not None:
        sources = {name: one._replace(blank_code=float(missing)) for name, one in sources.items()}
    readings = [reading_for(name, source, cells) for name, source in sources.items()]
    if cells and cells.frame.height > MOST_ROWS:
        cells = replace(cells, frame=cells.frame.sample(MOST_ROWS, seed=0))
    read = {one.name: read_column(one, cells, None)[0] for one in readings} if cells else {}
    features = Features([encoder_for(name, one, read.get(name)) for name, one in sources.items()])
    outcome = cells and target and infer_reading(cells.frame[target])
    id_readings = _ids(
        cells, one_or_many(ids), [*sources, target, *(one.name for one in whole.inputs)]
    )
    card = ImportedCard(
        table=Path(cells.name).name if cells else "",
        rows=cells.frame.height if cells else 0,
        readings=[*readings, *id_readings, *([outcome] if outcome else [])],
        ids=[one.name for one in id_readings],
        joins=[],
        features=features,
        profiles=[Profile(name, 0.0, 1.0, 0.0) for name in sources],
        target=_target(foreign, target or "the outcome", labels, cells, outcome or None),
        form=foreign.form.name,
        decision=_decision(foreign),
        origin=foreign.origin,
        measured=None,
    )
    y = outcomes_in(cells, card.target, outcome) if cells and outcome else None
    if y is None and foreign.link == "margin":
        raise OptionError(
            "This model gives no probabilities. Give a table and its target, to learn them from."
        )
    if cells is None and isinstance(foreign.form, Linear):
        raise OptionError("A linear model's reasons are measured from a typical row. Give a table.")
    imported = _profiled(card, foreign, read, y) if cells else ImportedModel(card, foreign.form)
    if foreign.link != "margin":
        check_against(model, imported, table, target)
    return imported


def _decision(foreign: Foreign) -> Decision:
    return Decision(
        foreign.slope,
        [0.0] * foreign.form.n_outputs,
        threshold=0.5 + 1e-12,  # The originals give a tie to the first class.
        favours=[1.0] * foreign.n_classes if foreign.n_classes > 2 else [],
        link="usual" if foreign.link == "margin" else foreign.link,
    )


def _ids(cells: Cells | None, given: list[str], used: list[str | None]) -> list[Reading]:
    if cells is None:
        return [Reading(name, "category") for name in given]
    given = [cells.require(name, "of ids") for name in given]
    found = []
    for name in given or [name for name in cells.frame.columns if name not in used]:
        try:
            reading = infer_reading(cells.frame[name])
        except DataError:
            reading = Reading(name, "category")
        if given or id_finding(read_column(reading, cells, None)[0], np.zeros(cells.frame.height)):
            found.append(reading)
    return found


def _target(
    foreign: Foreign,
    name: str,
    given: Sequence[Label],
    cells: Cells | None,
    reading: Reading | None,
) -> Target:
    n = foreign.n_classes
    if given and len(given) != n:
        raise OptionError(f"The model has {n} classes, and --labels names {len(given)}.")
    if not n:
        return Target(name, "regression", [], reading.unit if reading else ("", ""))
    labels = (
        list(given)
        or np.asarray(np.arange(n) if foreign.labels is None else foreign.labels).tolist()
    )
    labels = [int(one) if isinstance(one, float) and one.is_integer() else one for one in labels]
    if cells and reading and not given and labels == list(range(n)):
        labels = _labels_of_codes(read_column(reading, cells, None)[0], labels)
    return Target(name, "binary" if n == 2 else "multiclass", labels)


def _labels_of_codes(column: Column, codes: list[Label]) -> list[Label]:
    """Refuse to guess which of the table's labels a bare code stands for."""
    values = np.unique(labelled_values(column))
    values = values[~np.isnan(values)]
    shown = [column.show(value) for value in values]
    if set(shown) <= set(map(str, codes)):
        return codes
    if [one.lower() for one in shown] == ["false", "true"]:
        return [False, True]
    raise OptionError(
        f"The model numbers its classes from 0, and {column.name!r} has {listed(shown)}. Name the "
        "classes in the model's order, with --labels."
    )


def _profiled(
    card: ImportedCard, foreign: Foreign, columns: Columns, y: np.ndarray | None
) -> ImportedModel:
    X, form, loss = card.features.encode(columns), foreign.form, loss_for(foreign.n_classes)
    form = centred(form, X, foreign.blind) if isinstance(form, Linear) else form
    decision, known = (
        card.decision,
        np.flatnonzero(np.isfinite(y)) if y is not None else np.arange(0),
    )
    if y is not None and len(known) < max(_LEAST_ROWS, np.isinf(y).sum()):
        raise DataError(
            f"{card.table} has too few values of {card.target.name!r} that the model can predict. "
            "Check the column, and --labels."
        )
    if y is not None and foreign.link == "margin":  # A slope alone, which changes no prediction.
        margins = form.raw(X[known])
        spread = float(margins.std()) or 1
        decision = changed(
            decision, slope=calibration(loss, y[known], margins / spread)[0] / spread
        )
    raw = decision.calibrated(form.raw(X))
    some = np.random.default_rng(0).permutation(len(X))[:_EXPLAINED_ROWS]
    relied = reliance(card.features, calibrated_contributions(form, decision, X[some]))
    reference = reference_of(
        distributions(card.features, columns), decision, loss.n_classes, [raw], False
    )
    card = changed(
        card,
        decision=decision,
        profiles=[profile_of(columns[name], share) for name, share in relied.items()],
        reference=changed(
            reference, expected=expectation(decision, raw, raw, bool(loss.n_classes))
        ),
    )
    if y is not None:
        scores = scores_of(card, Outcomes(y[known], raw[known], known))
        if "AUC" in scores and (scores["AUC"].interval or (1, 1))[1] < _BACKWARDS:
            raise DataError(
                f"On {card.table} the model is far worse than chance. Are its classes really in "
                f"the order {listed(card.target.labels)}? Give --labels in the model's order."
            )
        card = changed(card, measured=Promise(headline_name(loss), scores))
    return ImportedModel(card, form)
