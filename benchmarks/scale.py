"""Long tables: the memory of streaming on one machine, and the traffic of boosting on workers."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

import whyso
from benchmarks.command import made_up
from benchmarks.data import synthetic

_LOOPBACK = Path("/sys/class/net/lo/statistics/rx_bytes")
_COMMANDS = {
    "monitor, 20M rows of Parquet": "monitor m.whyso rows",
    "predict, 20M rows of Parquet": "predict m.whyso rows --reasons 0 --out out.parquet",
    "monitor, 20M rows of CSV": "monitor m.whyso rows.csv",
    "predict, 20M rows of CSV": "predict m.whyso rows.csv --reasons 0 --out out.csv",
    "predict with reasons, 1M rows": "predict m.whyso rows/00.parquet --out out.csv",
}


def _streaming(only: str) -> Iterator[dict[str, Any]]:
    """A million synthetic rows, twenty times over with new ids, and a model of quick effort."""
    commands = {name: line for name, line in _COMMANDS.items() if only in name}
    with tempfile.TemporaryDirectory() as work:
        if commands:
            subprocess.run([sys.executable, "-m", __name__, work, str(commands)], check=True)
        for name, line in commands.items():
            started = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, "-m", "whyso", *line.split()], cwd=work, stdout=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            figures = {"seconds": time.perf_counter() - started, "peak MB": usage.ru_maxrss // 1024}
            yield {"case": name, "figures": figures | {"exit": status >> 8}}


def _write_rows(work: Path, with_csv: bool) -> None:
    frame = made_up(1_020_000, 20, 2).with_columns(id="R" + pl.int_range(pl.len()).cast(str))
    whyso.learn(frame.head(20_000), "outcome", effort="quick").save(work / "m.whyso")
    (work / "rows").mkdir()
    with (work / "rows.csv").open("wb") as text:
        for place in range(20):
            part = frame.tail(1_000_000).drop("outcome").with_columns(pl.col("id") + f"-{place}")
            part.write_parquet(work / "rows" / f"{place:02}.parquet")
            if with_csv:
                part.write_csv(text, include_header=not place)


def _traffic(rows: int, workers: int) -> dict[str, float]:
    """A tree's share is the difference between a fit of 5 trees and one of 55."""
    from whyso.core.crew import crew_for
    from whyso.learners import BoostingClassifier

    data, costs = synthetic(rows, 28), []
    with tempfile.TemporaryDirectory() as work, crew_for(workers, None) as crew:
        pl.DataFrame(data.X).with_columns(y=data.y).write_parquet(
            path := Path(work, "rows.parquet")
        )
        for trees in (1, 5, 55):
            model = BoostingClassifier(n_estimators=trees, random_state=0)
            started, received = time.perf_counter(), int(_LOOPBACK.read_text())
            model.fit_parquet(path, "y", scheduler=crew.client)
            costs.append((time.perf_counter() - started, int(_LOOPBACK.read_text()) - received))
    alone, started = BoostingClassifier(n_estimators=55, random_state=0), time.perf_counter()
    alone.fit(data.X, data.y)
    return {
        "ms a tree": (costs[2][0] - costs[1][0]) * 20,
        "ms a tree alone, with binning": (time.perf_counter() - started) * 1000 / 55,
        "calls a tree": model.traffic_["calls"] / 55,
        "histogram MB a tree and worker": model.traffic_["histogram_bytes"] / 55e6 / workers,
        "loopback MB a tree and worker": (costs[2][1] - costs[1][1]) / 50e6 / workers,
        "same trees": float((alone.form_.value == model.form_.value).all()),
    }


def results(only: str) -> Iterator[dict[str, Any]]:
    yield from _streaming(only)
    for rows, workers in ((200_000, 2), (4_000_000, 2), (200_000, 4)):
        if only in (name := f"boosting, {rows:,} x 28 on {workers} workers"):
            yield {"case": name, "figures": _traffic(rows, workers)}


if __name__ == "__main__":  # Apart, since a child's peak memory starts from its parent's size.
    _write_rows(Path(sys.argv[1]), "CSV" in sys.argv[2])
