"""Count the lines of legal moves, to check a game's rules against published counts."""

from time import perf_counter

from whyso.core.result import Result
from whyso.core.slices import run_in_slices
from whyso.core.threads import in_threads
from whyso.core.why import Why
from whyso.display.text import counted
from whyso.search.games.position import Position
from whyso.search.games.searching import Counting


def count_lines(
    position: Position, depth: int, time_limit: float | None, threads: int | None
) -> Result[int]:
    started, names = perf_counter(), position.moves if depth else []

    def counted_after(name: str) -> int:
        if depth == 1:
            return 1
        work = Counting(position.play(name), depth - 1)
        if stops:
            return 0
        left = time_limit and max(time_limit - (perf_counter() - started), 1e-6)
        if not work.advance(1) and (
            stopped_by := run_in_slices(work, "Counting", time_limit=left).stopped_by
        ):
            stops.append(stopped_by)
        return work.done

    stops: list[str] = []
    counts = in_threads(counted_after, names, threads if depth > 4 else 1)
    total = sum(counts) if depth else 1
    claim = (
        f"There are {'at least ' * bool(stops)}{counted(total, 'line', 'lines')} of "
        f"{counted(depth, 'ply', 'plies')}."
    )
    parts = [
        Why(f"{name}: {n:,}.", "count", {"move": name, "count": n})
        for name, n in zip(names, counts, strict=True)
    ]
    stats = {"seconds": perf_counter() - started, "stopped_by": stops[0] if stops else None}
    return Result(
        total,
        "stopped" if stops else "solved",
        stats,
        lambda: Why(claim, "perft", {"count": total}, parts),
    )
