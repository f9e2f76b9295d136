"""Synthetic tables that several test files share."""

import numpy as np
import polars as pl


def arrays(n=2000, n_classes=2, seed=0, missing=0.0):
    """Six columns, of which the last holds category codes, and a noisy target."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 6))
    X[:, 5] = random.integers(12, size=n)
    score = (
        X[:, 0]
        + np.sin(2 * X[:, 1])
        + X[:, 2] * (X[:, 3] > 0)
        + np.cos(5 * X[:, 5])
        + random.normal(0, 0.7, n)
    )
    X[random.random(X.shape) < missing] = np.nan
    if not n_classes:
        return X, score
    return X, np.searchsorted(np.quantile(score, np.arange(1, n_classes) / n_classes), score)


def customers(n=1500, n_classes=2, seed=0):
    """A frame with an id, numbers, categories, and the column `outcome`."""
    random = np.random.default_rng(seed)
    X, y = arrays(n, n_classes, seed)
    return pl.DataFrame(
        {
            "ref": [f"C{number:05}" for number in random.permutation(n)],
            "usage": (50 + 10 * X[:, 0]).round(1),
            "wave": X[:, 1].round(2),
            "lever": X[:, 2].round(2),
            "plan": np.where(X[:, 3] > 0, "Gold", "Basic"),
            "noise": X[:, 4].round(2),
            "town": [f"town {'abcdefghijkl'[int(code)]}" for code in X[:, 5]],
            "outcome": np.array(["no", "yes", "maybe"])[y]
            if n_classes
            else (100 + 10 * y).round(2),
        }
    )
