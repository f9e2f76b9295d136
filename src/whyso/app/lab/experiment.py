"""An experiment: a question, some controls, and a function from their values to a scene."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import msgspec

from whyso.app.lab.controls import Control
from whyso.app.lab.scene import Scene
from whyso.core.errors import DataError, install_hint
from whyso.core.threads import threads_limited
from whyso.core.why import Why


@dataclass(frozen=True)
class Experiment:
    title: str
    question: str
    answer: str
    controls: Sequence[Control]
    # Takes each control by its name. A DataError says what to change before it can run.
    run: Callable[..., Scene]
    needs: tuple[str, str] | None = None  # An extra, and a module that it installs.
    step_seconds: float = 0.5

    @property
    def missing(self) -> str | None:
        """How to install what it needs, if that is absent."""
        if self.needs is None or find_spec(self.needs[1]):
            return None
        return install_hint(self.needs[0], "This experiment")

    def played(self, link: Mapping[str, str], *, last_only: bool = False) -> bytes:
        """JSON: each setting as a link spells it, and the scene or what stands in its way."""
        values: dict[str, Any] = {}
        for control in self.controls:
            values[control.name] = control.value(link.get(control.name), values)
        found: dict[str, Any] = {
            "settings": {one.name: one.text(values[one.name]) for one in self.controls}
        }
        try:
            with threads_limited(1):
                found["scene"] = scene = self.run(**values)
            scene.frames = scene.frames[-1:] if last_only else scene.frames
        except DataError as error:
            found["problem"] = str(error)
        return as_json(found)


def as_json(value: object) -> bytes:
    """A `Why` travels as the HTML that every report uses."""

    def plain(one: object) -> object:
        return one.to_html(max_claims=300) if isinstance(one, Why) else None

    return msgspec.json.encode(value, enc_hook=plain)
