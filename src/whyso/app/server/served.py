"""The model that is being served, and its replacement when its file changes."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace as changed

from whyso.app.server.schema import example_row
from whyso.core.errors import WhysoError
from whyso.core.files import StrPath
from whyso.workflow.loading import load_scorer
from whyso.workflow.single_rows import RowReader

LOOK_SECONDS = 0.25
_WARMED_LEVELS = 60


class Served:
    """One version of the model, ready to answer."""

    def __init__(self, path: StrPath) -> None:
        model = load_scorer(path, "serve")
        self.model = replace(
            model, card=changed(model.card, decision=model.card.decision.row_by_row)
        )
        self.reader, self.loaded = RowReader(model.card), datetime.now(UTC)
        self._waiting: list[tuple[list[float], asyncio.Future[dict[str, Any]]]] = []
        self._warm_up()

    def predict(self, features: list[float]) -> "asyncio.Future[dict[str, Any]]":
        """Rows that arrive in one turn of the event loop are scored together."""
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._score_waiting)
        self._waiting.append((features, future := loop.create_future()))
        return future

    def _score_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        try:
            answers: list[Any] = self._scores([features for features, _ in waiting])
        except Exception as error:
            answers = [error] * len(waiting)
        for (_, future), found in zip(waiting, answers, strict=True):
            if not future.done():
                (future.set_exception if isinstance(found, Exception) else future.set_result)(found)

    def _scores(self, rows: list[list[float]]) -> list[dict[str, Any]]:
        model = self.model
        outcomes = model.outcomes(model.score_features(np.array(rows, np.float64)))
        columns = {name: values.tolist() for name, values in outcomes.items()}
        if labels := model.card.target.labels:
            columns["prediction"] = [labels[code] for code in columns["prediction"]]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _warm_up(self) -> None:
        """Load the compiled code and read the usual cells, so that no request waits for that."""
        row = example_row(self.model.card)
        self._scores([self.reader.features(row)[0]])
        self.model.why(self.reader.cells([row], numbered=False))
        for encoder in self.model.card.features.encoders:
            for level in [*getattr(encoder, "levels", ())[:_WARMED_LEVELS], None]:
                self.reader.features(row | {encoder.columns[0]: level})


class Current:
    """A file that is damaged, half copied or gone leaves the last good model in service."""

    def __init__(self, path: StrPath, tell: Callable[[str], None]) -> None:
        self._path, self._tell, self._seen = (
            Path(path).expanduser(),
            tell,
            _stamp(Path(path).expanduser()),
        )
        self.served, self.version = Served(path), 1
        self.problem: str | None = None

    async def keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            if (stamp := _stamp(self._path)) == self._seen:
                continue
            self._seen = stamp
            try:
                self.served = await asyncio.to_thread(Served, self._path)
            except Exception as error:
                self.problem = "The model's file was replaced by one that cannot be served."
                cause = error if isinstance(error, WhysoError) else repr(error)
                self._tell(f"{cause} The last good model is still served.")
            else:
                self.version, self.problem = self.version + 1, None
                self._tell(f"Now serving the new {self._path.name}.")


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        facts = path.stat()
    except OSError:
        return None
    return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
