"""Seeded synthetic tables: clean ones with strong honest columns, and ones with a planted leak."""

import numpy as np
import polars as pl
from scipy.special import expit


def table(random, classes, lead=None):
    """Honest columns c0, c1... and the target y. `lead` is the weight of a dominant cause."""
    n, width = int(random.choice([600, 1500, 4000])), int(random.integers(5, 12))
    causes = random.normal(size=(n, width)) + random.uniform(0, 0.7) * random.normal(size=(n, 1))
    weights = random.normal(0, 0.6, width)
    weights[0] = weights[0] if lead is None else lead
    shape = random.integers(3) if lead else 0
    if shape == 1:  # The dominant cause is a category, or has a near twin.
        causes[:, 0] = np.clip(causes[:, 0].round(), -2, 2)
    elif shape == 2:
        causes[:, 1] = causes[:, 0] + 0.3 * random.normal(size=n)
    score = causes @ weights + 0.4 * causes[:, 1] * (causes[:, 2] > 0)
    columns = {f"c{place}": (50 + 8 * causes[:, place]).round(1) for place in range(width)}
    columns["c0"] = (
        [f"level {value:+.0f}" for value in causes[:, 0]] if shape == 1 else columns["c0"]
    )
    columns["age"] = random.integers(18, 80, n)
    columns["kind"] = random.choice(list("abcde"), n)
    columns["sparse"] = np.where(random.random(n) < 0.4, np.nan, random.normal(size=n).round(2))
    if classes:
        y = (random.random(n) < expit(score - random.uniform(0, 1.5))).astype(int)
    else:
        y = np.abs(200 + 10 * (score + random.normal(size=n))).round(2) + 1
    return pl.DataFrame({**columns, "y": y})


def _flipped(random, y):
    return np.where(random.random(len(y)) < random.uniform(0.005, 0.04), 1 - y, y)


def _noisy(random, y):
    return (y + random.uniform(0.02, 0.22) * y.std() * random.normal(size=len(y))).round(3)


def _dates(random, days):
    start = np.datetime64("2023-01-01") + random.integers(500, size=len(days))
    return {"opened": start, "leak": start + days.astype(int)}


def _parts(random, y):
    part = (y * random.uniform(0.3, 0.7, len(y))).round(2)
    return {"leak": part, "leak 2": (y - part).round(2)}


def _score_behind(random, y):
    return 60 + np.where(y, -1, 1) * np.abs(random.normal(0, 12, len(y))).round(1) - 0.1 * y


# Each takes a generator, the target and an honest column. What is named leak... must be held out.
CLASS_LEAKS = {
    "status": lambda r, y, x: {"leak": np.where(y, r.choice(["closed", "lost"], len(y)), "open")},
    "flag": lambda r, y, x: {"leak": np.where(_flipped(r, y), "yes", "no")},
    "noisy copy": lambda r, y, x: {"leak": _noisy(r, y)},
    "twins": lambda r, y, x: {"leak": _flipped(r, y), "leak 2": _noisy(r, y)},
    "presence": lambda r, y, x: {"leak": np.where(_flipped(r, y), r.normal(size=len(y)), np.nan)},
    "partial presence": lambda r, y, x: {
        "leak": np.where(y & (r.random(len(y)) < 0.6), r.normal(size=len(y)), np.nan)
    },
    "default": lambda r, y, x: {
        "leak": y * (r.random(len(y)) < 0.7) * r.gamma(2, 400, len(y)).round()
    },
    "threshold": lambda r, y, x: {"leak": _score_behind(r, y)},
    "threshold on a difference": lambda r, y, x: {"leak": (_score_behind(r, y) / 4 + x).round(3)},
    "dates": lambda r, y, x: _dates(
        r, np.where(y, r.integers(31, 90, len(y)), r.integers(1, 31, len(y)))
    ),
}
NUMBER_LEAKS = {
    "noisy copy": lambda r, y, x: {"leak": _noisy(r, y)},
    "twins": lambda r, y, x: {"leak": _noisy(r, y), "leak 2": 3 * _noisy(r, y)},
    "total": lambda r, y, x: {"leak": (y + x).round(2)},
    "remainder": lambda r, y, x: {"leak": (y - x).round(2)},
    "parts": lambda r, y, x: _parts(r, y),
    "product": lambda r, y, x: {"leak": (y * x).round(2)},
    "ratio": lambda r, y, x: {"leak": (y / x).round(4)},
    "bands": lambda r, y, x: {"leak": np.array(["low", "mid", "top"])[np.digitize(y, [190, 210])]},
    "logarithm": lambda r, y, x: {"leak": np.log(y).round(4)},
    "dates": lambda r, y, x: _dates(r, y),
}


def leaking(kind, classes, seed):
    random = np.random.default_rng(seed)
    frame = table(random, classes)
    if kind == "dates":
        frame = frame.with_columns(pl.col("y").cast(int))
    leaks = (CLASS_LEAKS if classes else NUMBER_LEAKS)[kind](
        random, frame["y"].to_numpy(), frame["c3"].to_numpy()
    )
    return frame.with_columns(**leaks)


def clean(classes, seed):
    random = np.random.default_rng([seed, 1])
    return table(random, classes, lead=random.uniform(2, 7))
