"""The values that the estimators' parameters may take. A name means the same in all."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from whyso.core.errors import OptionError


class Allowed(NamedTuple):
    holds: Callable[[Any], bool]
    wording: str

    def __or__(self, other: Any) -> "Allowed":
        return Allowed(
            lambda value: self.holds(value) or other.holds(value),
            f"{self.wording}, or {other.wording}",
        )


def one_of(*choices: Any) -> Allowed:
    def holds(value: Any) -> bool:
        return isinstance(value, str | bool | np.bool_ | None) and value in choices

    return Allowed(holds, " or ".join(map(repr, choices)))


def whole(least: int, most: float = math.inf) -> Allowed:
    wording = f"a whole number from {least}" + (f" to {most}" if most < math.inf else " up")
    return Allowed(
        lambda value: isinstance(value, Integral) and least <= int(value) <= most, wording
    )


def _real(holds: Callable[[float], bool], wording: str) -> Allowed:
    return Allowed(lambda value: isinstance(value, Real) and holds(float(value)), wording)


FUNCTION = Allowed(callable, "a function")
_NONE, _FLAG = one_of(None), one_of(True, False)
_SHARE = _real(lambda value: 0 < value <= 1, "a share above 0 and at most 1")
_PART = _real(lambda value: 0 < value < 1, "a share between 0 and 1")
ABOVE_ZERO = _real(lambda value: 0 < value < math.inf, "a number above 0")
FROM_ZERO = _real(lambda value: 0 <= value < math.inf, "a number from 0 up")
_COLLECTION = Allowed(
    lambda value: hasattr(value, "__len__") and not isinstance(value, str), "a list or a dict"
)

ALLOWED = {
    "n_estimators": whole(1),
    **dict.fromkeys(["learning_rate", "learning_rate_init", "C"], ABOVE_ZERO),
    "max_iter": whole(1),
    "batch_size": whole(1) | _NONE,
    "n_neighbors": whole(1) | one_of("auto"),
    "metric": one_of("euclidean", "cosine"),
    "weights": one_of("uniform", "distance"),
    "kernel": one_of("linear", "poly", "rbf"),
    "degree": whole(1, 20),
    "gamma": ABOVE_ZERO | one_of("scale", "auto"),
    "coef0": _real(math.isfinite, "a number"),
    "distribution": one_of("gaussian", "categorical", "counts"),
    "shrinkage": _real(lambda value: 0 <= value <= 1, "a share from 0 to 1"),
    "activation": one_of("relu", "tanh", "sigmoid", "logistic"),
    "hidden_layer_sizes": Allowed(
        lambda value: all(map(whole(1, 10_000).holds, np.ravel(value))), "sizes such as (64, 32)"
    ),
    **dict.fromkeys(["scale", "fit_intercept", "shuffle", "record_steps", "quadratic"], _FLAG),
    "max_leaf_nodes": whole(2) | _NONE,
    "max_depth": whole(1) | _NONE,
    "min_samples_leaf": whole(1) | _PART,
    "min_samples_split": whole(2) | _SHARE,
    "max_features": whole(1) | _SHARE | one_of("sqrt", "log2", None),
    "min_weight_fraction_leaf": _real(lambda value: 0 <= value <= 0.5, "a share from 0 to 0.5"),
    "max_samples": whole(1) | _SHARE | _NONE,
    "max_bins": whole(2, 255),
    "splitter": one_of("best", "random"),
    "grow_policy": one_of("leafwise", "depthwise"),
    "early_stopping": _FLAG | one_of("auto"),
    "n_iter_no_change": whole(1),
    "n_jobs": whole(1)
    | _real(lambda value: value < 0 and value % 1 == 0, "-1 for all cores")
    | _NONE,
    "class_weight": one_of("balanced", None)
    | Allowed(lambda value: isinstance(value, dict), "a dict"),
    "categorical_features": one_of("from_dtype", None) | _COLLECTION,
    "time_limit": _real(lambda value: value > 0, "seconds above 0") | _NONE,
    **dict.fromkeys(["bootstrap", "oob_score", "multiway", "warm_start", "goss"], _FLAG),
    **dict.fromkeys(["subsample", "colsample_bytree"], _SHARE),
    **dict.fromkeys(["validation_fraction", "quantile", "alpha", "top_rate", "other_rate"], _PART),
    **dict.fromkeys(["test_costs", "monotonic_cst"], _COLLECTION | _NONE),
    **dict.fromkeys(
        [
            "ccp_alpha",
            "min_impurity_decrease",
            "l1_regularization",
            "l2_regularization",
            "min_split_gain",
            "min_child_weight",
            "tol",
            "epsilon",
            "var_smoothing",
        ],
        FROM_ZERO,
    ),
}


def check_parameters(estimator: Any) -> None:
    """An estimator's `_choices` add what is particular to it, such as its losses."""
    allowed = ALLOWED | estimator._choices
    for name, value in estimator.get_params(deep=False).items():
        if name in allowed and not allowed[name].holds(value):
            raise OptionError(
                f"{name} of {type(estimator).__name__} is {value!r}. Give {allowed[name].wording}."
            )


CLASS_CRITERIA = {"criterion": one_of("gini", "entropy", "log_loss")}
NUMBER_CRITERIA = {"criterion": one_of("squared_error")}
