"""Test loss at equal settings, on every public table and on inputs that strain fixed-point sums."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.data import Data, public, synthetic, table_names
from benchmarks.learners import boosting, fitting, lightgbm, quality, scikit_boosting
from benchmarks.runner import OURS, Case, Entry

_TEST_ROWS = 25_000  # Over all of a table's splits: a small table needs many.
_TARGET = "loss within 1% of a peer's, or lower"
_BOOSTERS = {OURS: boosting, "LightGBM": lightgbm, "scikit-learn": scikit_boosting}


def _over_splits(name: str, fit: Callable[[Data], Any]) -> Entry:
    count = np.clip(_TEST_ROWS // len(public(name).y_test), 5, 40)
    splits = [public(name, seed) for seed in range(count)]

    def mean_quality(models: list[Any]) -> dict[str, float]:
        each = list(map(quality, splits, models))
        return {key: float(np.mean([one[key] for one in each])) for key in each[0]}

    return Entry(lambda: list(map(fit, splits)), lambda: fit(splits[0].head()), mean_quality)


def _heavy_tail() -> Data:
    data = synthetic(1_000_000, 10, 0)
    return data._replace(y=np.exp(0.8 * data.y), y_test=np.exp(0.8 * data.y_test))


def _rare_class() -> Data:
    data = synthetic(4_000_000, 10, 0)
    score = data.y + 1.5 * data.X[:, 0]
    y = (score > np.quantile(score, 1 - 1e-4)).astype(int)
    return Data(data.X[::2], y[::2], data.X[1::2], y[1::2], 2, [])


def _wide_weights(who: str) -> Entry:
    from lightgbm import LGBMRegressor
    from sklearn.ensemble import HistGradientBoostingRegressor

    from whyso.learners import BoostingRegressor

    data = synthetic(500_000, 10, 0)
    weights, test_weights = (
        10 ** (6 * np.random.default_rng(0).random(len(y))) for y in (data.y, data.y_test)
    )
    model = {
        OURS: BoostingRegressor(),
        "LightGBM": LGBMRegressor(verbose=-1),
        "scikit-learn": HistGradientBoostingRegressor(early_stopping=False),
    }[who]

    def loss(fitted: Any) -> dict[str, float]:
        errors = fitted.predict(data.X_test) - data.y_test
        return {"weighted RMSE": float(np.average(errors**2, weights=test_weights) ** 0.5)}

    def fit(rows: slice) -> Any:
        return model.fit(data.X[rows], data.y[rows], sample_weight=weights[rows])

    return Entry(partial(fit, slice(None)), partial(fit, slice(3000)), loss)


def _case(name: str, work: Callable[..., Entry], source: Any) -> Case:
    contestants = {
        who: partial(work, source, partial(fit, leaves=31)) for who, fit in _BOOSTERS.items()
    }
    return Case(name, contestants, 1, _TARGET)


CASES = [
    *(_case(f"Table {name}", _over_splits, name) for name in table_names()),
    _case("Strain: a heavy-tailed target, 1M rows", fitting, _heavy_tail),
    _case("Strain: a class of 1 in 10,000, 2M rows", fitting, _rare_class),
    Case(
        "Strain: weights from 1 to 1M",
        {who: partial(_wide_weights, who) for who in _BOOSTERS},
        1,
        _TARGET,
    ),
    _case("Strain: 10M rows", fitting, partial(synthetic, 10_000_000, 10)),
]
