"""`whyso lab` over the loopback: how soon an experiment answers, alone and in a class of thirty."""

import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import numpy as np

from whyso.app.lab.catalogue import experiments

_STUDENTS = 30
_CHANGES = 20  # Each student's, one a second.


def _seconds(client: httpx.Client, name: str, seed: int) -> float:
    started = time.perf_counter()
    client.get(f"/api/try/{name}", params={"seed": seed}).raise_for_status()
    return time.perf_counter() - started


def _student(client: httpx.Client, student: int) -> list[float]:
    names, waits = list(experiments()), []
    time.sleep(student / _STUDENTS)
    for change in range(_CHANGES):
        waits.append(
            _seconds(client, names[(student + change) % len(names)], 1000 * student + change + 100)
        )
        time.sleep(max(0, 1 - waits[-1]))
    return waits


def _analyst(url: str) -> float:
    """From dropping the example school to its model."""
    with httpx.Client(base_url=url, trust_env=False, timeout=300) as client:
        table, started = client.get("/api/project/example/school.csv").content, time.perf_counter()
        aim = {"json": {"target": "failed"}}
        for path, request in (
            ("upload/table", {"content": table}),
            ("run/audit", aim),
            ("run/model", aim),
        ):
            client.post(f"/api/project/{path}", **request).raise_for_status()
            while (state := client.get("/api/project").json())["progress"]:
                time.sleep(0.25)
            assert not state["problem"], state["problem"]
        return time.perf_counter() - started


def results(only: str) -> Iterator[dict[str, Any]]:
    line = [sys.executable, "-m", "whyso", "lab", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                for name in experiments():
                    _seconds(client, name, 0)
                for name in filter(lambda name: only in name, experiments()):
                    waits = [_seconds(client, name, seed) for seed in range(1, 10)]
                    yield {"case": name, "figures": {"ms": round(1000 * np.median(waits))}}
                if only in "class":
                    with ThreadPoolExecutor(_STUDENTS) as pool:
                        waits = np.ravel(
                            list(pool.map(_student, [client] * _STUDENTS, range(_STUDENTS)))
                        )
                    p50, p99 = np.quantile(waits, [0.5, 0.99]) * 1000
                    yield {"case": "class", "figures": {"p50 ms": round(p50), "p99 ms": round(p99)}}
            for count in (1, 1, _STUDENTS) if only in "analysts" else ():
                with ThreadPoolExecutor(count) as pool:
                    slowest = max(pool.map(_analyst, [url] * count))
                yield {"case": f"analysts, {count}", "figures": {"seconds": round(slowest, 1)}}
        finally:
            server.terminate()
