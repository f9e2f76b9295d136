"""What `whyso label` gains on real tables: by asking, against random picks, and by filling.

Each run starts from two labels a class. Accuracy is on rows that are never asked about.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.data import folder
from benchmarks.suites import lines, task
from whyso.core.threads import in_threads, libraries_alone
from whyso.learners.losses import Loss, loss_for
from whyso.workflow.groups.space import Space
from whyso.workflow.intake import read_in
from whyso.workflow.labels.asking import worth_asking
from whyso.workflow.labels.filling import cluster_then_vote, honest_slopes, self_training
from whyso.workflow.labels.project import TEXT
from whyso.workflow.labels.teacher import Teacher
from whyso.workflow.options import Options

_TABLES = """
sklearn digits target
sklearn breast_cancer target
shared mushrooms
shared student-dropout
shared telco-churn
shared titanic3
shared elec2
"""
_ROWS, _ROUNDS, _ASKED, _SEEDS = 3_000, 4, 20, 10


def _run(Z: np.ndarray, truth: np.ndarray, loss: Loss, seed: int) -> dict[str, float]:
    random = np.random.default_rng(seed)
    pool, tested = np.split(random.permutation(len(Z)), [2 * len(Z) // 3])
    start = np.full(len(Z), np.nan)
    for code in range(loss.n_classes):
        start[pool[truth[pool] == code][:2]] = code

    def shares(y: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return Teacher.chosen(Z, y, loss, seed).taught(Z, y, ~np.isnan(y)).shares(Z[rows])

    asked, drawn = start.copy(), start.copy()
    for _ in range(_ROUNDS):
        blank = pool[np.isnan(asked[pool])]
        rows = blank[worth_asking(Z[blank], shares(asked, blank), _ASKED, seed)]
        asked[rows] = truth[rows]
    rows = pool[np.isnan(start[pool])][: _ROUNDS * _ASKED]
    drawn[rows] = truth[rows]
    teacher = Teacher.chosen(Z, drawn, loss, seed)
    filled = self_training(teacher, 0.9, honest_slopes(Z, drawn, teacher, 0.9))(Z, drawn)
    voted = cluster_then_vote(teacher, 0.9)(Z, drawn)
    guesses = {
        "asked": shares(asked, tested).argmax(axis=1),
        "random": shares(drawn, tested).argmax(axis=1),
        "random, self-trained": filled.guesses[tested],
        "random, clusters": voted.guesses[tested],
    }
    sure = tested[filled.generations[tested] > 0]
    return {name: (one == truth[tested]).mean() for name, one in guesses.items()} | {
        "filled": len(sure) / len(tested),
        "filled rightly": (filled.guesses[sure] == truth[sure]).sum() / len(tested),
    }


def results(only: str) -> Iterator[dict[str, Any]]:
    folder()
    for one in map(task, [line for line in lines(_TABLES) if only in line]):
        frame = one.train[:_ROWS]
        data = read_in(frame.drop("y"), "", Options())[3]
        given = (
            Space.fit(data, {}, TEXT).points(data),
            frame["y"].to_numpy(),
            loss_for(one.n_classes),
        )
        with libraries_alone():
            runs = in_threads(lambda seed, given=given: _run(*given, seed), range(_SEEDS))
        means = {name: float(np.mean([run[name] for run in runs])) for name in runs[0]}
        means["filled rightly"] /= means["filled"] or 1
        yield {"case": one.name, "figures": means}
