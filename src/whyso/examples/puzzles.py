"""Examples for constraints."""

import random

import polars as pl

from whyso.examples.example import Example, no_tables
from whyso.examples.usa import BORDERS


def _usa(seed: int) -> dict[str, pl.DataFrame]:
    return {"usa.csv": pl.DataFrame(BORDERS, ["state", "neighbour"], orient="row")}


def _flights(seed: int) -> dict[str, pl.DataFrame]:
    """Round trips from Boston. The long ones need a jet."""
    chance, rows = random.Random(seed), list[tuple[str, ...]]()
    for _ in range(10):
        away, minutes = chance.choice([("JFK", 75), ("PHL", 90), ("ORD", 165), ("MIA", 210)])
        leaves = 5 * chance.randrange(72, 216)
        for route in (("BOS", away), (away, "BOS")):
            times = (f"{one // 60 % 24:02}:{one % 60:02}" for one in (leaves, leaves + minutes))
            rows.append((f"W{101 + len(rows)}", *route, *times, "jet" if minutes > 120 else "any"))
            leaves += minutes + 5 * chance.randrange(7, 14)
    flights = pl.DataFrame(
        rows, ["flight", "from", "to", "departs", "arrives", "needs"], orient="row"
    )
    fleet = {"aircraft": [f"N{one}W" for one in range(1, 13)], "type": ["jet"] * 8 + ["prop"] * 4}
    return {"flights.csv": flights, "fleet.csv": pl.DataFrame(fleet)}


EXAMPLES = {
    "meetings": Example(
        "Constraints on four meetings, and the cheapest room.",
        no_tables,
        ("whyso solve meetings.toml", "whyso solve meetings.toml --why-not room=attic"),
        ("meetings.toml",),
    ),
    "usa": Example(
        "The borders of the 48 adjoining US states, to colour.",
        _usa,
        ("whyso solve color usa.csv", "whyso solve color usa.csv --colors 4 --compare"),
    ),
    "flights": Example(
        "Synthetic: a day of flights, and the aircraft that may fly them.",
        _flights,
        (
            "whyso solve schedule flights.csv --resources fleet.csv --turnaround 30 "
            "--chart flights.html",
        ),
    ),
}
