"""Boosting fits: 100 rounds at a rate of 0.1, with equal leaves and threads."""

from collections.abc import Callable
from functools import partial

from benchmarks.data import Data, public, synthetic
from benchmarks.learners import BOOSTERS, fitting
from benchmarks.runner import Case


def _case(name: str, load: Callable[[], Data], leaves: int = 31, repeats: int = 5) -> Case:
    contestants = {
        who: partial(fitting, load, partial(fit, leaves=leaves)) for who, fit in BOOSTERS.items()
    }
    return Case(
        f"{name}, {leaves} leaves", contestants, repeats, "1.5x the fastest; 3x over all shapes"
    )


CASES = [
    _case("5,000 x 28", partial(synthetic, 5_000, 28)),
    _case("50,000 x 28", partial(synthetic, 50_000, 28)),
    _case("50,000 x 28", partial(synthetic, 50_000, 28), leaves=255, repeats=3),
    _case("200,000 x 10, a number", partial(synthetic, 200_000, 10, 0)),
    _case("200,000 x 20, 10 of them categories", partial(synthetic, 200_000, 20, 2, 10), repeats=3),
    _case("50,000 x 28, 7 classes", partial(synthetic, 50_000, 28, 7), repeats=3),
    _case("10,000 x 1,000", partial(synthetic, 10_000, 1_000), repeats=1),
    _case("1M x 28", partial(synthetic, 1_000_000, 28), repeats=3),
    _case("1M x 28", partial(synthetic, 1_000_000, 28), leaves=255, repeats=1),
    _case("5M x 10", partial(synthetic, 5_000_000, 10), repeats=1),
    *(
        _case(name, partial(public, name))
        for name in ("hotel", "bank", "diamonds", "elec2", "bike", "telco", "student-dropout")
    ),
]
