"""The whole project in one call: read, audit, split, choose, test, and fit what ships."""

from pathlib import Path
from typing import NamedTuple, Unpack, cast

import numpy as np
from msgspec.structs import replace

from whyso.core.crew import ALONE, Crew, crew_for
from whyso.core.errors import OptionError
from whyso.core.progress import watcher
from whyso.core.threads import in_threads, libraries_alone
from whyso.learners.forms import Form
from whyso.learners.metrics import headline, headline_name
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.features.fitted import Features
from whyso.tables.parsing.folders import Folder
from whyso.tables.splits import PARTS, Fold, deal, dealt_folds
from whyso.workflow.audit.hygiene import (
    doubtful_labels,
    is_sorted_by_target,
    order_drift,
    untested_classes,
)
from whyso.workflow.audit.plan import Plan, make_plan
from whyso.workflow.batch import profile_of
from whyso.workflow.blending import Recipe, blend
from whyso.workflow.candidates import HURRIED, Boosted, Tuned
from whyso.workflow.card import Audit, Card, Entry, Training
from whyso.workflow.contributions import calibrated_contributions, reliance
from whyso.workflow.decisions import decide
from whyso.workflow.effects import find_effects
from whyso.workflow.evaluation import evaluate
from whyso.workflow.findings import by_urgency, finite
from whyso.workflow.intake import Intake, take_in
from whyso.workflow.model import Model
from whyso.workflow.monitoring.keeping import learned_reference
from whyso.workflow.named_learners import candidates_for
from whyso.workflow.naming import names_for
from whyso.workflow.options import Keywords, Options
from whyso.workflow.pairs import find_pairs
from whyso.workflow.portfolio import most_leaves
from whyso.workflow.questions import order_question, with_stakes
from whyso.workflow.refitting import asked_in, compare, keywords_like, old_model
from whyso.workflow.scale import boost_folder, sample_of, too_large_to_gather
from whyso.workflow.selection import Encoded, Trials, Tried, encode, enough_folds, try_candidates

_VALIDATION_ROWS = {"quick": 1_500, "normal": 4_500, "thorough": 100_000}
_EXPLAINED_ROWS = 2_000
_SIDE_FIT_ROWS = 100_000


class _Fit(NamedTuple):
    features: Features
    form: Form
    raw: np.ndarray  # For the fold's held rows.
    score: float


def learn(
    table: TableSource | Cells, target: str | None = None, **keywords: Unpack[Keywords]
) -> Model:
    """Learn to predict `target` from the other columns of `table`, a path or a frame.

    The model comes with an honest score and the audit's findings. docs/learning.md lists the
    keywords; the usual ones are `time`, `group`, `cost`, `keep` and `drop`. `like` is an older
    model whose target and options to use, and with which to compare.
    """
    like = keywords.pop("like", None)
    old, options = None if like is None else old_model(like), Options.of(keywords)
    if old is None and target is None:
        raise OptionError("Say what to predict: give --target COLUMN, or --like OLD_MODEL.")
    if old and target is not None and target.casefold() != old.card.target.name.casefold():
        raise OptionError(f"The old model predicts {old.card.target.name!r}. Leave out --target.")
    with crew_for(options.workers, options.scheduler) as crew:
        watcher().stage("Reading the table")
        learner = old.card.training.learner if old and not keywords.get("learner") else None
        options.learner = learner or options.learner
        folder = too_large_to_gather(table, options, crew)
        cells = (
            sample_of(folder, crew)
            if folder
            else read_cells(table, encoding=options.encoding, sheet=options.sheet)
        )
        if old:
            target, options = (
                old.card.target.name,
                Options.of(keywords_like(old.card, cells, keywords)),
            )
        options.learner = "boosting" if folder else options.learner
        return _learn(take_in(cells, str(target), options), crew, folder, old)


def _learn(intake: Intake, crew: Crew, folder: Folder | None, old: Model | None) -> Model:
    """With `folder`, `intake` is a sample of it."""
    with libraries_alone():
        watcher().stage("Auditing the columns")
        plan, options = make_plan(intake), intake.options
        data, split = plan.data.only(plan.inputs), plan.split

        watcher().stage("Comparing learners")
        held_rows = round(_VALIDATION_ROWS[options.effort] / min(data.loss.n_outputs, 9) ** 0.5)
        folds = enough_folds(data, split.folds, held_rows)
        encoded = in_threads(lambda fold: encode(data, fold), folds)
        tried = try_candidates(candidates_for(options, encoded[0]), encoded, crew)
        best = blend(
            [min(tried, key=lambda one: one.loss)] if folder else tried,
            data.loss,
            data.y[tried[0].rows],
            most_leaves(options, encoded[0].material),
        )
        leaderboard = _leaderboard(best, tried, encoded)
        del encoded
        decision = decide(
            data.loss,
            data.y[best.rows],
            best.raw,
            options,
            len(split.test),
            bool(data.y[split.train].min() >= 0),
        )

        watcher().stage("Fitting the model")
        held, drift = np.concatenate([split.test, split.returning]), _drift(plan)
        everything = Fold(np.arange(len(data)), held[:1])
        shipped = {} if folder else {"shipped": everything}
        fits = _fit(
            plan, best, crew, **shipped, tested=Fold(split.train, held), **_side_folds(plan, drift)
        )
        if folder:
            whole = encode(data, everything)
            spread = boost_folder(folder, intake, best.leader, whole, crew)
            features, form = whole.features, cast(Form, spread.answer)
        else:
            features, form, *_ = fits["shipped"]
        # Each contribution of a row's neighbours takes a search.
        explained = _EXPLAINED_ROWS // (5 if form.name == "neighbours" else 1)
        sample = data.take(data.sample(everything.train, explained))
        X = features.encode(sample.columns)
        values = calibrated_contributions(form, decision, X)
        relied = reliance(features, values)

        watcher().stage("Testing what the score rests on")
        scored, raw = np.concatenate([best.rows, held]), np.empty((len(data), form.n_outputs))
        raw[scored] = decision.calibrated(np.concatenate([best.raw, fits["tested"].raw]))
        evaluation = replace(
            evaluate(plan, raw, decision, best.score, options.slices, list(relied)),
            random_split_score=finite(fits["random"].score) if "random" in fits else None,
            last_rows_score=finite(fits["last"].score) if "last" in fits else None,
        )
        trials = Trials(
            plan.data.only([*plan.inputs, *plan.leaks]),
            split.folds,
            best.leader.candidate.hurried(),
        )
        findings = [
            *order_question(evaluation.metric, drift, evaluation.last_rows_score),
            *with_stakes(plan, trials, relied, options.keep),
            *untested_classes(data, evaluation.confusion),
            *doubtful_labels(data, scored, raw[scored]),
        ]
        names = names_for(features, data.target, decision, data.columns)
        names = names._replace(sizes=np.abs(values).mean(axis=(0, 1)).tolist())
        training = _training(plan, options.learner, leaderboard, tried, len(folds), trials)
        if folder:
            stopped = training.stopped or spread.status == "stopped"
            training = replace(training, sampled_rows=len(data), stopped=stopped)
        cells = intake.table.cells
        card = Card(
            table=Path(cells.name).name,
            rows=spread.stats["rows"] if folder else len(data),
            target=data.target,
            readings=list(intake.table.readings.values()),
            ids=plan.ids,
            joins=intake.joins,
            features=features,
            form=form.name,
            decision=replace(decision, never_negative=False) if data.y.min() < 0 else decision,
            profiles=[profile_of(data.columns[name], share) for name, share in relied.items()],
            findings=by_urgency(findings),
            evaluation=evaluation,
            training=training,
            about=[
                (one.claim, [child.claim for child in one.because]) for one in form.describe(names)
            ],
            effects=find_effects(features, sample, X, values),
            pairs=find_pairs(features, sample, X, values)
            if form.name in ("trees", "blend", "layers")
            else [],
            notes=list(cells.notes),
            answers=dict(options.answers),
            seed=data.seed,
            reference=learned_reference(plan, features, form, decision, scored, raw),
            asked=asked_in(options),
            comparison=compare(old, plan, cells, raw, options.dates) if old else None,
        )
    return Model(card, form)


def audit(table: TableSource | Cells, target: str, **keywords: Unpack[Keywords]) -> Audit:
    """The findings and the split that `learn` would start from, with quick models for evidence."""
    watcher().stage("Reading the table")
    intake = take_in(table, target, Options.of(keywords))
    with libraries_alone():
        watcher().stage("Auditing the columns")
        plan = make_plan(intake)
        data = plan.data.only(plan.inputs)
        trials = Trials(plan.data.only([*plan.inputs, *plan.leaks]), plan.split.folds, HURRIED)
        best, drift = trials.without(plan.leaks), _drift(plan)
        rows = data.sample(np.arange(len(data)), _SIDE_FIT_ROWS // 5)
        folds = [
            encode(data, fold)
            for fold in dealt_folds(rows, data.y, data.units, data.has_classes, data.seed)
        ]
        recipe = blend([best], data.loss, data.y[best.rows])
        forms = recipe.fit(folds)
        values = forms[0].contributions(folds[0].validation.X[:_EXPLAINED_ROWS])
        raw = np.concatenate(
            [form.raw(fold.validation.X) for form, fold in zip(forms, folds, strict=True)]
        )
        last = (
            finite(_fit(plan, recipe, **_side_folds(plan, drift))["last"].score) if drift else None
        )
        findings = [
            *order_question(headline_name(data.loss), drift, last),
            *with_stakes(plan, trials, reliance(folds[0].features, values), intake.options.keep),
            *doubtful_labels(data, np.concatenate([fold.held for fold in folds]), raw),
        ]
    time = plan.clock.name if plan.clock else None
    return Audit(
        data.target,
        len(data),
        plan.inputs,
        plan.split.kind,
        time,
        plan.entity,
        by_urgency(findings),
    )


def _fit(plan: Plan, best: Recipe, crew: Crew = ALONE, /, **folds: Fold) -> dict[str, _Fit]:
    data, fits = plan.data.only(plan.inputs), {}
    encoded = in_threads(lambda fold: encode(data, fold), folds.values())
    for name, fold, form in zip(folds, encoded, best.fit(encoded, crew), strict=True):
        raw = form.raw(fold.validation.X)
        fits[name] = _Fit(fold.features, form, raw, headline(data.loss, fold.validation.y, raw))
    return fits


def _drift(plan: Plan) -> tuple[str, float] | None:
    data = plan.data.only(plan.inputs)
    return (
        order_drift(data) if plan.split.kind == "random" and not is_sorted_by_target(data) else None
    )


def _side_folds(plan: Plan, drift: tuple[str, float] | None) -> dict[str, Fold]:
    """Splits that are shown beside the real one: the file's last rows, or a careless random one."""
    data, rows = plan.data, np.arange(len(plan.data))
    if drift:
        name, tested = "last", rows >= len(rows) - len(rows) // PARTS
    elif plan.split.kind != "random":
        name, tested = "random", deal(data.y, rows, data.has_classes, data.seed) == PARTS - 1
    else:
        return {}
    return {name: Fold(data.sample(rows[~tested], _SIDE_FIT_ROWS), rows[tested])}


def _leaderboard(best: Recipe, tried: list[Tried], folds: list[Encoded]) -> list[Entry]:
    """What ships comes first. Training figures are the first fold's, on a sample of its rows."""
    own = folds[0].material
    rows = own.sample(_EXPLAINED_ROWS).rows
    raws = dict(zip(tried, in_threads(lambda one: one.first_form.raw(rows.X), tried), strict=True))

    def entry(
        name: str, settings: str, weight: float, held: Tried | Recipe, raw: np.ndarray
    ) -> Entry:
        learned = own.loss.mean(rows.y, raw), finite(headline(own.loss, rows.y, raw))
        return Entry(name, settings, weight, held.loss, finite(held.score), *learned)

    entries = [
        entry(
            one.candidate.name,
            one.candidate.describe(one.setting),
            best.weight_of(one),
            one,
            raws[one],
        )
        for one in tried
    ]
    entries.sort(key=lambda one: (one.weight < 1, one.loss))
    if len(best.members) > 1:
        raw = np.tensordot(best.weights, [raws[one] for one in best.members], 1)
        entries.insert(0, entry("blend", f"of {len(best.members)} learners", 1.0, best, raw))
    return entries


def _training(
    plan: Plan,
    learner: str,
    leaderboard: list[Entry],
    tried: list[Tried],
    n_folds: int,
    trials: Trials,
) -> Training:
    shares = (1, 1 / 2, 1 / 4, 1 / 8)
    points = in_threads(lambda share: trials.on_share(share, plan.leaks), shares)[::-1]
    boosted = [one for one in tried if isinstance(one.candidate, Boosted)]
    curve = min(boosted, key=lambda one: one.loss).curve if boosted else []
    return Training(
        learner=learner,
        leaderboard=leaderboard,
        folds=n_folds,
        folds_kind=plan.split.folds_kind,
        loss_by_round=[float(f"{loss:.5g}") for loss in curve],
        learning_curve=[
            (rows, finite(own), finite(other)) for rows, own, other in points if rows >= 10
        ],
        stopped=any(
            one.stopped or (isinstance(one.candidate, Tuned) and one.candidate.limit.met)
            for one in tried
        ),
    )
