"""Each visitor's files and results. They last until the visitor forgets them, or the lab ends."""

import asyncio
import secrets
import shutil
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from whyso.app.lab import steps
from whyso.app.lab.jobs import Job
from whyso.app.lab.wording import for_the_page
from whyso.app.server.guard import RefusalError
from whyso.workflow.loading import load_scorer
from whyso.workflow.scorer import Scorer

MOST_VISITORS = 200
MOST_JOBS = 40
MOST_STORED_BYTES = 2 * 2**30
MOST_BYTES_AT_WORK = 300 * 2**20
IDLE_SECONDS = 8 * 3600
# In order. A new result of one makes those after it stale.
STAGES = ("table", "audit", "model", "batch")


class Visitor:
    def __init__(self, folder: Path) -> None:
        self.folder, self.seen = folder, time.monotonic()
        # For "table" and "batch": the file that the results come from, and the one dropped last.
        self.uploads: dict[str, steps.Upload] = {}
        self.dropped: dict[str, steps.Upload] = {}
        self.results: dict[str, Any] = {}
        self.job: Job | None = None
        self.stage = self.problem = ""  # Of the latest job.
        self._model: Scorer | None = None
        self._lock = threading.Lock()
        self.turn = asyncio.Lock()  # Held by a request that changes anything.

    @property
    def is_busy(self) -> bool:
        return bool(self.job and self.job.is_running)

    @property
    def stored_bytes(self) -> int:
        return sum(self._files().values())

    def has_result(self, key: str) -> bool:
        with self._lock:
            return any(result["key"] == key for result in self.results.values())

    def drop(self, slot: str, name: str, content: bytes) -> None:
        self.cancel()
        (path := self.folder / f"upload-{secrets.token_hex(8)}").write_bytes(content)
        with self._lock:
            self.dropped[slot] = steps.Upload(path, name, len(content), steps.Reading())
            self._remove_unused_files()

    def state(self) -> dict[str, Any]:
        progress = self.job.progress if self.job and self.job.is_running else None
        with self._lock:
            return {
                **self.results,
                "files": {
                    stage: {"name": one.name, "reading": one.reading}
                    for stage, one in self.dropped.items()
                },
                "aim": self.results.get("model", self.results.get("audit", {})).get("aim"),
                "stage": self.stage,
                "progress": progress,
                "problem": self.problem,
            }

    def start(self, stage: str, work: Callable[[Path], Any], reads: str | None = None) -> None:
        """What is there stays until the job has ended well. `reads` names a dropped file."""
        self.cancel()
        draft = self.folder / secrets.token_hex(8)
        draft.mkdir()
        self.stage, self.problem, self._draft = stage, "", draft
        self.job = Job(partial(work, draft), partial(self._finish, stage, draft, reads))

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()
            shutil.rmtree(self._draft, ignore_errors=True)
        self.job = None

    def place_of(self, stage: str) -> Path:
        if stage not in self.results:
            raise RefusalError(409, "That step has not been done yet. Load the page again.")
        return self.folder / stage

    def model(self) -> Scorer:
        with self._lock:
            self._model = self._model or load_scorer(
                self.place_of("model") / steps.MODEL, "the lab"
            )
            return self._model

    def _finish(
        self, stage: str, draft: Path, reads: str | None, answer: Any, problem: str | None
    ) -> None:
        with self._lock:
            self.problem = for_the_page(problem or "")
            if not problem:
                self._forget_from(reads or stage)
                if reads:
                    self.uploads[reads] = self.dropped[reads]
                self._remove_unused_files()
                draft.rename(self.folder / stage)
                self.results[stage] = answer | {"key": draft.name}

    def _forget_from(self, stage: str) -> None:
        for stale in STAGES[STAGES.index(stage) :]:
            self.results.pop(stale, None)
            shutil.rmtree(self.folder / stale, ignore_errors=True)
        if stage != "batch":
            self._model = None
            self.uploads.pop("batch", None)
            self.dropped.pop("batch", None)

    def _files(self) -> dict[Path, int]:
        return {one.path: one.size for one in [*self.uploads.values(), *self.dropped.values()]}

    def _remove_unused_files(self) -> None:
        for path in set(self.folder.glob("upload-*")).difference(self._files()):
            path.unlink()


class Visitors:
    """By a secret that only that visitor's browser holds."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._known = folder, dict[str, Visitor]()
        self._lock = threading.Lock()

    def find(self, secret: str | None) -> Visitor | None:
        if visitor := self._known.get(secret or ""):
            visitor.seen = time.monotonic()
        return visitor

    def welcome(self) -> tuple[str, Visitor]:
        for secret, visitor in list(self._known.items()):
            if time.monotonic() - visitor.seen > IDLE_SECONDS:
                self.forget(secret)
        with self._lock:
            if len(self._known) >= MOST_VISITORS:
                raise RefusalError(
                    503, f"The lab already holds the tables of {MOST_VISITORS} visitors."
                )
            folder, secret = self._folder / secrets.token_hex(8), secrets.token_urlsafe(32)
            folder.mkdir()
            self._known[secret] = Visitor(folder)
            return secret, self._known[secret]

    def check_room(self, visitor: Visitor, size: int) -> None:
        """For a job on a file of `size` bytes. No job waits for another: it is refused."""
        others = [one for one in list(self._known.values()) if one is not visitor]
        busy = [one for one in others if one.is_busy]
        if (
            len(busy) >= MOST_JOBS
            or size + sum(one.stored_bytes for one in busy) > MOST_BYTES_AT_WORK
        ):
            raise RefusalError(
                503, "This computer has all the work that it can hold. Try again in a minute."
            )
        if size + sum(one.stored_bytes for one in others) > MOST_STORED_BYTES:
            raise RefusalError(
                503, "The lab has no room for more tables. Ask someone to forget theirs."
            )

    def forget(self, secret: str | None) -> None:
        if visitor := self._known.pop(secret or "", None):
            visitor.cancel()
            shutil.rmtree(visitor.folder, ignore_errors=True)

    def close(self) -> None:
        for secret in list(self._known):
            self.forget(secret)
