"""Find again the moves of a score that a search has shown, to unfold its line and its proof."""

import math
from collections.abc import Callable
from time import perf_counter

from whyso.core.slices import run_in_slices
from whyso.core.why import Why
from whyso.search.games import reasons
from whyso.search.games.engine import alpha_beta as ab
from whyso.search.games.position import Position
from whyso.search.games.searching import Deepening, Pass, Searcher, is_settled

_SECONDS = 5.0  # For all the searches of one reason, where play can be endless.


def sure_devices(position: Position, score: int = 0) -> int:
    """For a search that must be right. A table does not know when a rule would cut a win short."""
    title = position.title
    is_late = (title.plies_to_win(position, score) or 0) > title.plies_left(position)
    return title.devices & ~ab.GAMBLES & ~(ab.REMEMBERS * is_late)


class Proving:
    def __init__(
        self, position: Position, found: Pass, searcher: Callable[[Position, int], Searcher]
    ) -> None:
        self._position, self._found, self._searcher = position, found, searcher
        title = position.title
        self._devices = sure_devices(position, found.score) if found.is_exact else title.devices
        self._seconds = _SECONDS if title.is_endless else math.inf

    def grounds(self, side: int) -> list[Why]:
        position, found = self._position, self._found
        if not (found.is_exact or position.title.is_decisive(found.score)):
            return reasons.line_reason(position, found.line, side)
        line, here, score = list[int](), position, found.score
        while not here.is_over and len(line) < ab.MOST_PLIES:
            code = found.line[0] if found.line and not line else self.reaching(here, score)
            if not code:
                break
            line.append(code)
            here, score = here.after(code), reasons.passed_on(score)
        told = reasons.line_reason(position, line, side)
        proofs = [reasons.proof(position, found.score, self.reaching)] if found.score else []
        return [*(told if here.is_over else told[:-1]), *proofs]

    def reaching(self, position: Position, score: int) -> int | None:
        """A move that scores at least so much. For the loser of an endless game, its best."""
        if self._seconds <= 0:
            return None
        searcher, window = self._searcher(position, self._devices), (score - 1, score)
        depths = range(1, ab.MOST_PLIES // 2)
        if not position.title.is_endless:
            work = Deepening(searcher, [ab.TO_THE_END], window=window)
        elif score > 0:
            work = Deepening(searcher, depths, self._seconds, window)
            work.is_enough = lambda found: found.is_exact or found.score >= score
        else:
            work = Deepening(searcher, depths, self._seconds)
            work.is_enough = lambda found: is_settled(found) or found.score <= score
        started = perf_counter()
        if run_in_slices(work, "Proving").stopped_by:
            raise KeyboardInterrupt
        self._seconds -= perf_counter() - started
        last = work.passes[-1] if work.passes else None
        is_found = last and work.is_finished and (last.score >= score or score <= 0)
        return (last.line[0] or None) if last and is_found else None
