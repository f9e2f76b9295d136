"""The default of `whyso learn` against AutoML, by test loss and by the time to fit and predict.

WHYSO_AUTOML_PYTHON names a Python that has autogluon.tabular[lightgbm,catboost,xgboost],
flaml[automl] and pyarrow.
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import whyso
from benchmarks.runner import OURS, Unavailable, outcome
from benchmarks.suites import DESIGN, REPORT, Task, lines, task

PEERS = ("AutoGluon", "FLAML", "CatBoost")


class Peers:
    """One process for all tables, since its imports take longer than a fit."""

    def __init__(self) -> None:
        if not (python := os.environ.get("WHYSO_AUTOML_PYTHON")):
            raise Unavailable("WHYSO_AUTOML_PYTHON does not name the peers' Python")
        script, pipe = Path(__file__).with_name("automl_peers.py"), subprocess.PIPE
        self.process = subprocess.Popen(
            [python, "-P", script], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        )
        self.versions = json.loads(self.process.stdout.readline())

    def fit(self, peer: str, one: Task) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as place:
            one.train.write_parquet(Path(place, "train"))
            one.test.drop("y").write_parquet(Path(place, "test"))
            print(json.dumps([peer, place, one.n_classes]), file=self.process.stdin, flush=True)
            seconds = float(self.process.stdout.readline())
            return seconds, one.loss(np.load(Path(place, "predicted.npy")))


def ours(one: Task, **keywords: Any) -> tuple[float, float]:
    """The audit runs, and is timed, but may hold nothing out: the columns must be equal."""
    started = time.perf_counter()
    model = whyso.learn(
        one.train,
        "y",
        task="classification" if one.n_classes else "regression",
        keep=one.train.drop("y").columns,
        time="none",
        group="none",
        **keywords,
    )
    found = model.predict(one.test.drop("y"), force=True)
    wanted = [f"p_{code}" for code in range(one.n_classes)] or ["prediction"]
    return time.perf_counter() - started, one.loss(found.select(pl.col(wanted)).to_numpy())


def results(only: str) -> Iterator[dict[str, Any]]:
    """`--only design` runs the tables that the portfolio was designed on."""
    peers = Peers()
    chosen = lines(DESIGN) if only == "design" else [one for one in lines(REPORT) if only in one]
    ours(task("sklearn diabetes target"))  # Loads the code, as the peers' process has.
    with peers.process:
        for one in map(task, chosen):
            found = {OURS: ours(one)} | {peer: peers.fit(peer, one) for peer in PEERS}
            contestants = {
                who: {"seconds": seconds, "peak_mb": None, "quality": {"loss": loss}}
                for who, (seconds, loss) in found.items()
            }
            name = f"{one.name}, {one.train.height:,} x {one.train.width - 1}"
            yield outcome(name, "", contestants) | {"peers": peers.versions}


def conclusion(found: list[dict[str, Any]]) -> Iterator[str]:
    def figures(who: str) -> np.ndarray:
        each = [result["contestants"][who] for result in found]
        return np.array([(one["seconds"], one["quality"]["loss"]) for one in each]).T

    seconds, losses = figures(OURS)
    for peer in PEERS:
        their_seconds, their_losses = figures(peer)
        ratios = np.clip(losses / their_losses, 0.5, 2)
        yield (
            f"Against {peer}: lower loss on {(ratios < 1).sum()} of {len(ratios)}, "
            f"{np.exp(np.log(ratios).mean()):.3f} of its loss in geometric mean, "
            f"in {seconds.mean():.1f} s against {their_seconds.mean():.1f} s."
        )
