"""`monitor`: its false alarms and its hits on real tables, and its speed beside Evidently.

WHYSO_EVIDENTLY_PYTHON names a Python that has evidently and pyarrow.
"""

import os
import subprocess
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import whyso
from benchmarks.command import made_up
from benchmarks.data import folder, manifest
from benchmarks.faults import plant
from benchmarks.runner import OURS, Case, Entry, Unavailable

_SIZES = (30, 50, 100, 300, 1_000, 5_000)
_BATCHES = 60
_WORK = tempfile.TemporaryDirectory()


def _rates(about: dict[str, Any]) -> dict[str, float]:
    """It learns from a random half. Batches come from the other, with repeats only beyond it."""
    with warnings.catch_warnings(action="ignore"):
        frame = whyso.read_table(folder() / about["file"]).drop(*about["leaks"])
    drawn = np.random.default_rng(0).random(frame.height)
    is_old = drawn < min(0.5, 8_000 / frame.height)
    model = whyso.learn(frame.filter(is_old), about["target"], effort="quick")
    pool, found = frame.filter(~is_old).drop(about["target"]), Counter[str]()
    sizes = [min(size, pool.height) for size in _SIZES] * (_BATCHES // len(_SIZES))
    for seed, size in enumerate([*sizes, 50_000, 1_000_000]):
        batch = pool.sample(size, seed=seed, with_replacement=size > pool.height)
        if alarms := model.monitor(batch).alarms:
            print(f"  false alarm in {size:,} rows: {alarms[0].message}")
        found.update({"healthy": 1, "false alarms": len(alarms[:1])})
        if size < 1_000_000:
            damaged, column, fault = plant(batch, model, seed)
            first = [one.column for one in model.monitor(damaged).alarms[:1]]
            if first != [column]:
                print(f"  missed in {size:,} rows: {column} {fault}; named {first}")
            found.update({"faults": 1, "named first": int(first == [column])})
    return dict(found)


def results(only: str) -> Iterator[dict[str, Any]]:
    for about in manifest():
        if only in (name := f"rates, {about['file'].split('.')[0]}"):
            yield {"case": name, "figures": _rates(about)}


def conclusion(found: list[dict[str, Any]]) -> list[str]:
    total = sum((Counter(one["figures"]) for one in found if "figures" in one), Counter())
    return [", ".join(f"{name} {count:,}" for name, count in total.items())]


def _files(rows: int, ending: str) -> tuple[pl.DataFrame, Path]:
    frame, path = made_up(rows + 20_000, 20, 2), Path(_WORK.name, f"new.{ending}")
    getattr(frame.tail(rows).drop("outcome"), f"write_{ending}")(path)
    return frame.head(20_000), path


def _ours(rows: int, ending: str) -> Entry:
    old, path = _files(rows, ending)
    model = whyso.learn(old, "outcome")
    return Entry(
        partial(model.monitor, path),
        partial(model.monitor, old.head(100)),
        lambda found: {"alarms": len(found.alarms)},
    )


def _evidently(rows: int, ending: str) -> Entry:
    if not (python := os.environ.get("WHYSO_EVIDENTLY_PYTHON")):
        raise Unavailable("WHYSO_EVIDENTLY_PYTHON does not name its Python")
    old, path = _files(rows, ending)
    old.drop("outcome").write_parquet(reference := Path(_WORK.name, "old.parquet"))
    peer = subprocess.Popen(
        [python, "-P", Path(__file__).with_name("evidently_peer.py"), reference, path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1"},
    )

    def run() -> float:
        print(file=peer.stdin, flush=True)
        return float(peer.stdout.readline())

    return Entry(run, run)


CASES = [
    Case(
        f"speed, {rows:,} x 20, {ending}",
        {OURS: partial(_ours, rows, ending), "Evidently": partial(_evidently, rows, ending)},
        2,
        "5x at 1M rows",
    )
    for rows, ending in ((10_000, "csv"), (1_000_000, "parquet"), (1_000_000, "csv"))
]
