"""One leaking column: a wonderful score, and then next year."""

from functools import lru_cache

import numpy as np
import polars as pl

from whyso.app.lab.controls import SEED, Slider
from whyso.app.lab.experiment import Experiment
from whyso.app.lab.scene import Figure, Frame, Key, Label, Scene, dots, line
from whyso.core.why import Why
from whyso.display.text import percent
from whyso.examples.school import school_tables
from whyso.learners import LinearClassifier
from whyso.learners.metrics import auc
from whyso.workflow.audit.plan import make_plan
from whyso.workflow.intake import take_in
from whyso.workflow.options import Options

_LEAK = "catch_up_class"
_HONEST = ["attendance", "homework_rate", "quiz_1", "quiz_2", "home_support"]
_THRESHOLD = 1 / 6  # Where a miss costs five false alarms.
_SHOWN = 400


@lru_cache(maxsize=8)
def _tables(seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    tables = school_tables(seed)
    later = tables["school_next_year.csv"].with_columns(tables["school_results.csv"]["failed"])
    return tables["school.csv"].select(*_HONEST, "failed"), later.select(*_HONEST, _LEAK, "failed")


def run(sent: int, seed: int) -> Scene:
    (past, later), random = _tables(seed), np.random.default_rng(seed)
    chances = np.where(past["failed"] == "yes", sent / 100, 0.02)
    past = past.with_columns(
        pl.Series(_LEAK, np.where(random.random(past.height) < chances, "yes", "no"))
    )
    past = past[random.permutation(past.height)]
    test, training = past.head(later.height), past.tail(-later.height)
    heights = random.uniform(-15, 15, _SHOWN)

    def frame(
        caption: str, model: LinearClassifier, rows: pl.DataFrame, why: Why | None = None
    ) -> Frame:
        rows = rows.sort("failed", descending=True, maintain_order=True)
        X, failed = (
            rows.select(model.feature_names_in_.tolist()),
            (rows["failed"] == "yes").to_numpy(),
        )
        risks, shown = model.predict_proba(X)[:, 1], slice(None, None, rows.height // _SHOWN)
        at = np.column_stack([0.5 + 99 * risks[shown], np.where(failed[shown], 72, 25) + heights])
        figures = [
            Figure(
                "of those who fail are flagged",
                percent(float(np.mean(risks[failed] >= _THRESHOLD))),
                1,
            ),
            Figure("AUC", f"{auc(failed, risks):.2f}"),
        ]
        if why is None:  # The failing pupil in the middle of those by risk.
            middle = int(np.argsort(risks[failed])[failed.sum() // 2])
            own, risk = model.why(X, middle), float(risks[middle])
            parts = [one for one in own.because if one.kind == "contribution"]
            claim = (
                f"A typical pupil who failed has a risk of {percent(risk)}, "
                f"and is {'flagged' if risk >= _THRESHOLD else 'missed'}."
            )
            why = Why(claim, own.kind, own.data, parts)
        return Frame(caption, [dots(at, failed[shown].astype(int), size=0.6)], figures, why=why)

    leaky, honest = (
        LinearClassifier(scale=True).fit(training.select(names), training["failed"])
        for names in ([*_HONEST, _LEAK], _HONEST)
    )
    findings = make_plan(take_in(past, "failed", Options())).findings
    found = next((one.why() for one in findings if _LEAK in one.columns), None)
    frames = [
        frame(
            f"Past years. With the column {_LEAK}, the model is tested on pupils that "
            "it never saw.",
            leaky,
            test,
        ),
        frame(
            f"Next November. The class starts after the exam, so {_LEAK} is still “no” for all.",
            leaky,
            later,
        ),
        frame(
            "Back in the past years, whyso's audit "
            + ("points at that column." if found else "finds nothing odd."),
            leaky,
            test,
            found
            or Why(
                f"{_LEAK} is too weak here to stand out. Only you know when it is filled in.",
                "audit",
            ),
        ),
        frame("The same test on past years, without the column.", honest, test),
        frame("Next November, that model's score holds.", honest, later),
    ]
    cut = 0.5 + 99 * _THRESHOLD
    marks = [
        line([[cut, 0], [cut, 100]], look="dashed"),
        Label([cut + 2, 49], "flagged →"),
        Label([98, 93], "Pupils who fail", 1, "end"),
        Label([98, 3], "Pupils who pass", 0, "end"),
    ]
    legend = [Key("A synthetic pupil", "grey")]
    return Scene(frames, list(marks), legend=legend, axes=("The model's risk of failing, in %", ""))


EXPERIMENT = Experiment(
    "The leak",
    "This model catches nearly everyone who fails, on pupils that it never saw. Will it next year?",
    "No. It leans on a column that is filled in after the exam. The test rows had it too, so no "
    "split of the past could show that. Ask of every column: will I know this when I predict?",
    [
        Slider(
            "sent",
            "% of the failing sent to a catch-up class",
            (10, 30, 50, 70, 80, 90, 95, 100),
            95,
        ),
        SEED,
    ],
    run,
    step_seconds=3,
)
