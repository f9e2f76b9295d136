"""Save a run as it goes, and take it up again. The file is plain data, and always whole."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from whyso.core.container import open_container, write_container
from whyso.core.errors import FileError, ModelFileError, OptionError
from whyso.core.files import StrPath, check_writable
from whyso.search.evolution.pool import HOW, MATE, PARENT, TALLY, WAYS
from whyso.search.evolution.running import Evolution
from whyso.search.evolution.stages import Stage, founders

SECONDS_BETWEEN = 5.0
_KIND = "checkpoint"
_LAYOUT = 1  # Of the pool and the methods' states. A run cannot go on in another.
_MAY_CHANGE = ("evaluations", "target", "patience")
_BY_ROW = ("genes", "cost", "family")


class Checkpoint:
    """Puts `run` in the state that the file holds, if there is one, and saves it from then on."""

    def __init__(self, path: StrPath, run: Evolution) -> None:
        check_writable(path)
        self.path, self.run = path, run
        space = run.space
        layout = repr((type(space).__name__, space.size, space.columns)).encode()
        self.problem = {
            "variables or bounds": _digest(layout + space.bounds.tobytes()),
            "fitness": run.fitness.identity,
            "start": _digest(run.starts.tobytes()),
            **asdict(run.settings),
        }
        self.name = getattr(run.fitness.function, "__qualname__", "")
        if Path(path).expanduser().is_file() and Path(path).expanduser().stat().st_size:
            self._resume()
        self.due = perf_counter() + SECONDS_BETWEEN
        run.after_slice = lambda: self.save() if perf_counter() > self.due else None

    def save(self) -> None:
        run, began = self.run, perf_counter()
        content = {
            "layout": _LAYOUT,
            "problem": self.problem,
            "name": self.name,
            "stage": list(run.stage),
            "stages_begun": run.stages_begun,
        }
        write_container(self.path, _KIND, content, self._arrays())
        now = perf_counter()
        self.due = now + max(SECONDS_BETWEEN, 20 * (now - began))

    def _arrays(self) -> dict[str, np.ndarray]:
        """Views of all that changes. Records are seen as bytes, and rows only as far as used."""
        run = self.run
        own = {f"own_{name}": one for name, one in run.own._asdict().items()}
        used = run.tally["top"] + run.tally["batch"]
        arrays = {name: getattr(run.pool, name)[:used] for name in _BY_ROW}
        arrays |= {name: getattr(run.pool, name) for name in ("members", "history", "tally")}
        arrays |= {name: one for name, one in own.items() if isinstance(one, np.ndarray)}
        return {
            name: one.view(np.uint8) if one.dtype.names else one for name, one in arrays.items()
        }

    def _resume(self) -> None:
        try:
            with open_container(self.path, _KIND) as (_, content, arrays):
                saved, name = dict(content["problem"]), content["name"]
                fixed = [key for key in self.problem if key not in _MAY_CHANGE]
                changed = [key for key in fixed if saved[key] != self.problem[key]]
                budget = int(saved["evaluations"])
                if content["layout"] != _LAYOUT:
                    changed = ["version of whyso"]
                if not changed:
                    self._restore(content, arrays)
        except ModelFileError as error:
            raise FileError(
                f"{self.path} is not a checkpoint of an evolution, or is damaged. It was left as "
                "it is. Give another name."
            ) from error
        run = self.run
        if changed or not (run.fitness.identity or self._scores_alike(name)):
            what = changed[0] if changed else "fitness"
            was = f" ({saved[what]}, not {self.problem[what]})" * hasattr(run.settings, what)
            raise OptionError(
                f"{self.path} holds a run with another {what}{was}. Give what that run had, or "
                "another checkpoint file."
            )
        if run.settings.evaluations < budget:
            raise OptionError(
                f"{self.path} holds a run of {budget:,} evaluations. Give as many, or more."
            )
        if run.tally["limit"] == budget:
            run.tally["limit"] = run.settings.evaluations
        run.set_endings()

    def _restore(self, content: Any, arrays: Mapping[str, np.ndarray]) -> None:
        """Kernels check no bounds, so every count and row number is checked here."""
        run, pool, tally = self.run, self.run.pool, self.run.tally
        run.stage, run.stages_begun = Stage(*content["stage"]), int(content["stages_begun"])
        pool.tally[:] = arrays["tally"].view(TALLY)
        room, used = len(pool.members) // 2 - 1, tally["top"] + tally["batch"]
        _expect(0 <= tally["scored"] <= tally["batch"])
        _expect(tally["batch"] <= max(tally["size"], founders(run.stage, run.space)))
        _expect(tally["size"] <= run.stage.size <= room)
        _expect(0 <= tally["top"] <= used <= len(pool.cost) and 0 <= tally["alive"] <= room)
        _expect(0 <= tally["best"] < used and 0 <= tally["entries"] <= len(pool.history))
        size, tally["size"] = tally["size"], run.stage.size
        pool.genes[:used] = arrays["genes"]
        run.prepare_stage()
        for name, array in self._arrays().items():
            _expect(array.shape == arrays[name].shape and array.dtype == arrays[name].dtype)
            array[...] = arrays[name]
        family, members = pool.family[:used], pool.members[: tally["alive"]]
        _expect(size > 0 and run.space.holds(pool.genes[:used]))
        _expect(((members >= 0) & (members < used)).all())
        _expect((family[:, [PARENT, MATE]] < np.arange(used)[:, None]).all())
        _expect(((family[:, HOW] >= 0) & (family[:, HOW] < len(WAYS))).all())

    def _scores_alike(self, name: str) -> bool:
        """A function is known by its values on a few saved candidates or, if noisy, by its name."""
        run = self.run
        top, sign = int(run.tally["top"]), run.settings.sign
        rows = (
            {int(run.tally["best"]), top // 2, top - 1} if top else range(run.tally["scored"])[:3]
        )
        for row in rows:
            saved = run.pool.cost[row] * (sign if top else 1)
            now = run.fitness.value(run.pool.genes[row])
            if np.isclose(now, saved, 1e-9, 0) or not (np.isfinite(now) or np.isfinite(saved)):
                continue
            again = [run.fitness.value(run.pool.genes[row]) for _ in range(3)]
            return name == self.name and not np.allclose(again, now, 0, 0, equal_nan=True)
        return True


def _expect(holds: Any) -> None:
    if not holds:
        raise ValueError("its figures do not fit together")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
