"""`whyso serve` under load on the loopback, beside LightGBM behind the same server.

The load comes from this process, on the same cores. At a fixed rate, a request's time counts from
when it was due, so that a stall cannot hide.
"""

import asyncio
import json
import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import whyso
from benchmarks.command import made_up
from benchmarks.data import folder
from benchmarks.runner import OURS

_SECONDS = 4
_TABLES = {
    "synthetic, 20 columns": lambda: made_up(10_000, 20, 2),
    "telco": lambda: (
        whyso.read_table(folder() / "telco-churn.csv")
        .drop("customerID")
        .rename({"Churn": "outcome"})
    ),
}


def _whyso_app(place: Path) -> Any:
    from whyso.app.server.predicting import predicting_app
    from whyso.app.server.served import Current

    return predicting_app(Current(place / "m.whyso", print), None)


def _lightgbm_app(place: Path) -> Any:
    """At its fastest: 100 default trees, a dict for each category, an array, and no checks."""
    import lightgbm
    import msgspec

    from whyso.app.server.guard import answer, new_app, read_body

    frame = pl.read_parquet(place / "rows")
    y = frame.drop_in_place("outcome").rank("dense").to_numpy() - 1
    codes = {
        one.name: {level: code for code, level in enumerate(one.unique())}
        for one in frame.select(pl.col(pl.String))
    }

    def features(row: dict[str, Any]) -> list[Any]:
        return [codes[name].get(row[name]) if name in codes else row[name] for name in names]

    names = frame.columns
    X = np.array(list(map(features, frame.to_dicts())), float)
    data = lightgbm.Dataset(X, y, categorical_feature=[names.index(name) for name in codes])
    booster, app = lightgbm.train({"objective": "binary", "verbose": -1}, data), new_app(None)

    async def predict(request: Any) -> Any:
        x = np.array([features(msgspec.json.decode(await read_body(request, 2**20)))], float)
        return answer({"p": float(booster.predict(x, num_threads=1)[0])})

    app.add_route("/predict", predict, ["POST"])
    return app


def _serve(make: Any, pipe: Connection) -> None:
    from whyso.app.server.listening import open_port, run

    app, port = make(), open_port("127.0.0.1", 0)
    pipe.send(port.socket.getsockname()[1])
    run(app, port)


async def _load(
    port: int, requests: list[bytes], users: int, rate: float | None
) -> dict[str, float]:
    waits, errors = [], 0
    links = [await asyncio.open_connection("127.0.0.1", port) for _ in range(users)]

    async def ask(place: int, reader: Any, writer: Any) -> None:
        nonlocal errors
        while (due := started + place / rate if rate else time.perf_counter()) < started + _SECONDS:
            if (early := due - time.perf_counter()) > 0:
                await asyncio.sleep(early)
            writer.write(requests[place % len(requests)])
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.split(b"content-length: ")[1].split(b"\r")[0]))
            waits.append(time.perf_counter() - due)
            errors, place = errors + (head[9:12] != b"200"), place + users
        writer.close()

    started = time.perf_counter()
    await asyncio.gather(*(ask(place, *link) for place, link in enumerate(links)))
    p50, p99 = 1000 * np.quantile(waits, [0.5, 0.99])
    a_second = len(waits) / (time.perf_counter() - started)
    return {
        "a second": round(a_second),
        "p50 ms": round(p50, 2),
        "p99 ms": round(p99, 2),
        "errors": errors,
    }


def results(only: str) -> Iterator[dict[str, Any]]:
    context = multiprocessing.get_context("spawn")
    loads = {"1,000 a second": (16, 1000), "1 user": (1, None), "16 users": (16, None)}
    for name, table in _TABLES.items():
        with tempfile.TemporaryDirectory() as work:
            (frame := table()).write_parquet((place := Path(work)) / "rows")
            whyso.learn(frame, "outcome").save(place / "m.whyso")
            head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
            bodies = (json.dumps(row).encode() for row in frame.drop("outcome").to_dicts())
            requests = [head % (len(body), body) for body in bodies]
            for who, make in {OURS: _whyso_app, "LightGBM": _lightgbm_app}.items():
                pipe, theirs = context.Pipe()
                server = context.Process(target=_serve, args=(partial(make, place), theirs))
                server.start()
                try:
                    port = pipe.recv()
                    time.sleep(1)
                    for load, (users, rate) in loads.items():
                        if only in (case := f"{name}, {load}, {who}"):
                            yield {
                                "case": case,
                                "figures": asyncio.run(_load(port, requests, users, rate)),
                            }
                finally:
                    server.kill()
                    server.join()
