"""An opening book: the moves that a long think chose, kept for when time is short."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from whyso.core.container import open_container, write_container
from whyso.core.errors import OptionError
from whyso.core.files import StrPath
from whyso.core.progress import watcher
from whyso.core.why import Why
from whyso.display.text import counted
from whyso.search.games import reasons
from whyso.search.games.advice import Advice, check_game
from whyso.search.games.position import Position

if TYPE_CHECKING:
    from whyso.search.games.player import Player

MOST_POSITIONS = 100_000
_KIND = "book of openings"


class Entry(NamedTuple):
    line: list[str]
    score: int
    effort: str


@dataclass(frozen=True)
class Book:
    game: str
    entries: dict[int, Entry]  # By the position's key, so that any order of moves finds it.

    def __len__(self) -> int:
        return len(self.entries)

    @classmethod
    def make(cls, position: Position, plies: int, player: "Player") -> Self:
        """For either side: its own chosen move, and every reply, for so many plies."""
        if plies < 1 or 2 * len(position.legal) ** (plies // 2) > MOST_POSITIONS:
            raise OptionError(
                f"A book of {plies} plies is empty, or has over {MOST_POSITIONS:,} positions. "
                "Give another number."
            )
        entries: dict[int, Entry] = {}
        for side in (0, 1):
            level = [position]
            for ply in range(plies):
                following: dict[int, Position] = {}
                for here in (one for one in level if not one.is_over):
                    if here.side == side and here.key not in entries:
                        watcher().stage(
                            f"Thinking about position {len(entries) + 1:,}, at ply {ply + 1}"
                        )
                        found = player.choose(here).unless_interrupted()
                        stats = found.stats
                        effort = (
                            counted(stats["playouts"], "playout", "playouts")
                            if "playouts" in stats
                            else f"a search of depth {stats.get('depth')}"
                        )
                        entries[here.key] = Entry(found.line, found.score, effort)
                    moves = entries[here.key].line[:1] if here.side == side else here.moves
                    following |= {
                        (after := here.play(move)).key: after for move in moves if ply + 1 < plies
                    }
                level = list(following.values())
        return cls(position.title.variant(position), entries)

    def save(self, path: StrPath) -> None:
        content = {"game": self.game, "entries": list(self.entries.values())}
        write_container(path, _KIND, content, {"keys": np.array(list(self.entries), np.int64)})

    @classmethod
    def read(cls, path: StrPath) -> Self:
        with open_container(path, _KIND) as (_, content, arrays):
            entries = (
                Entry(list(map(str, line)), int(score), str(effort))
                for line, score, effort in content["entries"]
            )
            return cls(content["game"], dict(zip(arrays["keys"].tolist(), entries, strict=True)))

    def advice(self, position: Position, why_not: Callable[[Any], Why]) -> Advice | None:
        check_game(self.game, position, "book")
        if (entry := self.entries.get(position.key)) is None or entry.line[0] not in position.legal:
            return None
        line, here = [], position
        for name in entry.line:  # Another way here may have made a later move a repetition.
            if name not in here.legal:
                break
            line.append(here.legal[name])
            here = here.after(line[-1])
        claim = (
            f"{position.mover}'s move is {position.title.described(position, line[0])}, from the "
            f"book, where {entry.effort} chose it."
        )
        why = Why(
            claim,
            "book move",
            {"move": entry.line[0]},
            lambda: reasons.line_reason(position, line, position.side),
        )
        return Advice(
            entry.line[0],
            "solved",
            {"source": "book"},
            lambda: why,
            (),
            entry.score,
            entry.line[: len(line)],
            why_not=why_not,
        )
