"""Run benchmark cases, print a table, and keep a JSON record."""

import argparse
import json
import os
import platform
from datetime import UTC, datetime
from importlib import import_module, metadata
from pathlib import Path

from benchmarks.runner import Unavailable, measure, summary

AREAS = ("boosting", "prediction", "forests", "accuracy", "command")
PACKAGES = (
    "whyso numba numpy polars scikit-learn scikit-learn-intelex lightgbm xgboost xgboost-cpu "
    "woodelf-explainer"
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
        for case in import_module(f"benchmarks.{area}").CASES:
            if options.only not in case.name:
                continue
            try:
                results.append({"area": area, **measure(case, options.repeats or case.repeats)})
                print(summary(results[-1]), flush=True)
            except Unavailable as reason:
                print(f"{case.name}: skipped, as {reason}", flush=True)
            record = {"date": now.isoformat(), "machine": machine(), "results": results}
            out.write_text(json.dumps(record, indent=1))
    print(f"Record: {out}")


if __name__ == "__main__":
    main()
