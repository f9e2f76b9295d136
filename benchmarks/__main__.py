"""Run benchmark cases, print a table, and keep a JSON record."""

import argparse
import json
import os
import platform
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from benchmarks.runner import Unavailable, measure, summary

AREAS = (
    "boosting",
    "prediction",
    "forests",
    "accuracy",
    "svm",
    "automl",
    "grouping",
    "labels",
    "distilling",
    "command",
    "monitoring",
    "serving",
    "scale",
    "lab",
    "rules",
    "paths",
    "constraints",
    "evolution",
    "games",
    "matches",
)
PACKAGES = (
    "whyso numba numpy polars scikit-learn scikit-learn-intelex lightgbm xgboost xgboost-cpu "
    "woodelf-explainer distributed fastapi uvicorn clingo clipspy duckdb imodels "
    "networkx rustworkx scipy ortools deap pymoo bitbully open-spiel"
)


def machine() -> dict[str, object]:
    cpu, info = platform.processor(), Path("/proc/cpuinfo")
    if info.exists():
        lines = info.read_text().splitlines()
        cpu = next((line.split(": ")[1] for line in lines if line.startswith("model name")), cpu)
    installed = {
        one.name.lower().replace("_", "-"): one.version for one in metadata.distributions()
    }
    versions = {name: installed[name] for name in PACKAGES.split() if name in installed}
    return {"cpu": cpu, "cores": os.cpu_count(), "python": platform.python_version(), **versions}


def _results(area: ModuleType, only: str, repeats: int | None) -> Iterator[dict[str, Any]]:
    """An area lists its `CASES`, or gives its `results` itself."""
    try:
        yield from area.results(only) if hasattr(area, "results") else ()
    except Unavailable as reason:
        print(f"{area.__name__}: skipped, as {reason}", flush=True)
    for case in getattr(area, "CASES", ()):
        try:
            if only in case.name:
                yield measure(case, repeats or case.repeats)
        except Unavailable as reason:
            print(f"{case.name}: skipped, as {reason}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "areas", nargs="*", metavar="AREA", help=f"of {', '.join(AREAS)}; default: all"
    )
    parser.add_argument("--only", default="", help="run the cases whose name holds this")
    parser.add_argument("--repeats", type=int, help="timed runs of each contestant")
    parser.add_argument(
        "--out", type=Path, help="the JSON record; default: under benchmarks/results"
    )
    options = parser.parse_args()
    if unknown := set(options.areas) - set(AREAS):
        parser.error(f"no area {unknown.pop()!r}")
    now = datetime.now(UTC)
    out = options.out or Path(__file__).parent / "results" / f"{now:%Y%m%d-%H%M%S}.json"
    out.parent.mkdir(parents=True, exist_ok=True)
    results = []
    for area in options.areas or AREAS:
        module, own = import_module(f"benchmarks.{area}"), []
        for result in _results(module, options.only, options.repeats):
            own.append(result)
            results.append({"area": area, **result})
            print(summary(result), flush=True)
            record = {"date": now.isoformat(), "machine": machine(), "results": results}
            out.write_text(json.dumps(record, indent=1))
        if own and hasattr(module, "conclusion"):
            print(*module.conclusion(own), sep="\n")
    print(f"Record: {out}")


if __name__ == "__main__":
    main()
