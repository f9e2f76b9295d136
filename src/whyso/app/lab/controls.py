"""An experiment's settings. Each reads its own value from a link, and allows only bounded ones."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from whyso.app.lab.scene import Colour
from whyso.core.errors import OptionError, listed

MOST_POINTS = 200


class Control(Struct, frozen=True, tag_field="control", tag=str.lower):
    name: str
    label: str

    def value(self, text: str | None, earlier: Mapping[str, Any]) -> Any:
        """From the link's `text`, if it has any, and the values of the controls before it."""
        raise NotImplementedError

    def text(self, value: Any) -> str:
        return str(value)

    def refusal(self, allowed: str) -> OptionError:
        return OptionError(f"The link's {self.name} is not valid. It can be {allowed}.")


class Slider(Control, frozen=True):
    values: Sequence[float]
    usual: float

    def value(self, text: str | None, earlier: Mapping[str, Any]) -> float:
        known = {self.text(one): one for one in self.values}
        if text is not None and text not in known:
            raise self.refusal(f"one of {listed(self.values)}")
        return self.usual if text is None else known[text]

    def text(self, value: Any) -> str:
        return f"{value:g}"


class Choice(Control, frozen=True):
    options: dict[str, str]  # Each one's label. The first is the usual one.

    def value(self, text: str | None, earlier: Mapping[str, Any]) -> str:
        if text is not None and text not in self.options:
            raise self.refusal(f"one of {listed(self.options)}")
        return text or next(iter(self.options))


class Seed(Control, frozen=True):
    def value(self, text: str | None, earlier: Mapping[str, Any]) -> int:
        if text is not None and not re.fullmatch(r"[0-9]{1,6}", text):
            raise self.refusal("a whole number below a million")
        return int(text or 0)


class Spot(Control, frozen=True):
    """A place on the plot to ask about."""

    usual: tuple[int, int]

    def value(self, text: str | None, earlier: Mapping[str, Any]) -> np.ndarray:
        if text is not None and not re.fullmatch(r"[0-9]{4}", text):
            raise self.refusal("two digits of x and two of y")
        return np.array(self.usual if text is None else (int(text[:2]), int(text[2:])), float)

    def text(self, value: Any) -> str:
        return f"{value[0]:02.0f}{value[1]:02.0f}"


class Kind(Struct, frozen=True):
    label: str
    colour: Colour


class Placed(NamedTuple):
    at: np.ndarray  # (points, 2)
    kinds: np.ndarray


class Points(Control, frozen=True):
    """Points that the user drags, adds and removes. In a link each is x, y and kind: 07930."""

    kinds: list[Kind]
    usual: Callable[[Mapping[str, Any]], Placed]
    follows: list[str]  # The controls that `usual` reads. Any but the seed starts the points anew.

    def value(self, text: str | None, earlier: Mapping[str, Any]) -> Placed:
        if text is None:
            at, kinds = self.usual(earlier)
            return Placed(np.clip(at, 1, 99).round(), kinds)
        if not re.fullmatch(rf"(?:[0-9]{{4}}[0-{len(self.kinds) - 1}]){{0,{MOST_POINTS}}}", text):
            raise self.refusal(f"up to {MOST_POINTS} points of five digits each")
        digits = np.array(list(text), int).reshape(-1, 5)
        return Placed(digits[:, 0:4:2] * 10.0 + digits[:, 1:4:2], digits[:, 4])

    def text(self, value: Any) -> str:
        return "".join(f"{x:02.0f}{y:02.0f}{kind}" for (x, y), kind in zip(*value, strict=True))


class Drawn(NamedTuple):
    walls: np.ndarray  # (rows, columns), from the top.
    start: tuple[int, int]
    goal: tuple[int, int]


class Map(Control, frozen=True):
    """Walls that the user draws on either of two panels, with a square between them.

    A link has two digits for each of the start's and the goal's x and y, and then the walls in hex.
    """

    rows: int
    usual: Callable[[Mapping[str, Any]], Drawn]
    follows: list[str]

    def value(self, text: str | None, earlier: Mapping[str, Any]) -> Drawn:
        if text is None:
            return self.usual(earlier)
        shape = self.rows, self.rows // 2
        is_whole = re.fullmatch(rf"[0-9]{{8}}[0-9a-f]{{{shape[0] * shape[1] // 4}}}", text)
        x, y, far_x, far_y = (int(text[at : at + 2]) if is_whole else 99 for at in range(0, 8, 2))
        if max(x, far_x) >= shape[1] or max(y, far_y) >= shape[0]:
            raise self.refusal("a start, a goal and walls, as the page writes them")
        walls = np.unpackbits(np.frombuffer(bytes.fromhex(text[8:]), np.uint8)).reshape(shape) > 0
        walls[y, x] = walls[far_y, far_x] = False
        return Drawn(walls, (x, y), (far_x, far_y))

    def text(self, value: Any) -> str:
        return (
            "".join(f"{one:02}" for one in (*value.start, *value.goal))
            + np.packbits(value.walls).tobytes().hex()
        )


SEED = Seed("seed", "Seed")
