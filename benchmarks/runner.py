"""Measure one case: each contestant in a process of its own, taking turns so that all meet the
same noise.
"""

import multiprocessing
import statistics
import time
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

OURS = "whyso"
_STATUS = Path("/proc/self/status")
_SETTLE_SECONDS = 0.05  # For the last contestant's threads to stop spinning.


class Unavailable(Exception):
    """The data or a peer is not on this machine."""


class Entry(NamedTuple):
    run: Callable[[], Any]  # What is timed.
    warm_up: Callable[[], Any] | None = None  # Loads code, on little data.
    quality: Callable[[Any], dict[str, float]] | None = None  # Of what `run` returned.
    reset: Callable[[], Any] | None = None  # Before each run, off the clock.


class Case(NamedTuple):
    name: str
    contestants: dict[str, Callable[[], Entry]]  # Each is called in its own process.
    repeats: int = 5
    target: str = ""


def measure(case: Case, repeats: int) -> dict[str, Any]:
    context = multiprocessing.get_context("spawn")
    pipes, results, processes = {}, {}, []
    try:
        for name, prepare in case.contestants.items():
            pipe, theirs = context.Pipe()
            processes.append(context.Process(target=_serve, args=(prepare, theirs)))
            processes[-1].start()
            theirs.close()
            if (reason := pipe.recv()) and name == OURS:
                raise Unavailable(reason)
            results[name] = {"unavailable": reason} if reason else {"runs": []}
            pipes |= {} if reason else {name: pipe}
        for _ in range(repeats):
            for name, pipe in pipes.items():
                time.sleep(_SETTLE_SECONDS)
                pipe.send("run")
                seconds, facts = pipe.recv()
                results[name]["runs"].append(seconds)
                results[name] |= facts
    finally:
        for process in processes:
            process.kill()
            process.join()
    for name in pipes:
        results[name]["seconds"] = statistics.median(results[name]["runs"])
    return outcome(case.name, case.target, results)


def outcome(case: str, target: str, contestants: dict[str, Any]) -> dict[str, Any]:
    ratios = {
        name: own["seconds"] / contestants[OURS]["seconds"]
        for name, own in contestants.items()
        if name != OURS and "seconds" in own
    }
    return {"case": case, "target": target, "contestants": contestants, "times_as_fast": ratios}


def summary(result: dict[str, Any]) -> str:
    if "figures" in result:  # It is no race.
        figures = "  ".join(f"{name} {value:,.5g}" for name, value in result["figures"].items())
        return f"{result['case']:18} {figures}"
    lines = [result["case"] + (f"  (target: {result['target']})" if result["target"] else "")]
    for name, own in result["contestants"].items():
        if "unavailable" in own:
            lines.append(f"  {name:22} skipped, as {own['unavailable']}")
            continue
        ratio = f"{result['times_as_fast'][name]:.1f}x" if name != OURS else ""
        memory = "" if own["peak_mb"] is None else f"{own['peak_mb']:,.0f} MB"
        quality = "  ".join(f"{key} {value:.5g}" for key, value in own.get("quality", {}).items())
        lines.append(f"  {name:22}{own['seconds']:9.3g} s{ratio:>8}{memory:>11}  {quality}")
    return "\n".join(lines)


def _serve(prepare: Callable[[], Entry], pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    try:
        entry = prepare()
        if entry.warm_up:
            entry.warm_up()
    except (ImportError, Unavailable) as reason:
        pipe.send(str(reason))
        return
    pipe.send(None)
    first = True
    while pipe.recv():
        if entry.reset:
            entry.reset()
        before = _reset_peak() if first else None
        started = time.perf_counter()
        answer = entry.run()
        seconds, facts = time.perf_counter() - started, {}
        if first:  # Later runs reuse memory that the first one left behind.
            facts["peak_mb"] = None if before is None else _megabytes("VmHWM") - before
            facts["quality"] = entry.quality(answer) if entry.quality else {}
        first = False
        del answer
        pipe.send((seconds, facts))


def _reset_peak() -> float | None:
    """The memory now in use, from which the peak starts again. Only Linux can do this."""
    if not _STATUS.exists():
        return None
    _STATUS.with_name("clear_refs").write_text("5")
    return _megabytes("VmRSS")


def _megabytes(field: str) -> float:
    line = next(line for line in _STATUS.read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) / 1024
