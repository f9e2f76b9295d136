"""What the tree estimators share: scikit-learn's parameters as a growth, and importances."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from whyso.core.errors import OptionError
from whyso.learners.estimators.base import WeightedEstimator
from whyso.learners.estimators.inputs import by_column
from whyso.learners.rows import Rows
from whyso.learners.trees.form import Trees
from whyso.learners.trees.growing import Growth


class TreeEstimator(WeightedEstimator):
    """Its contributions are exact SHAP values."""

    form_: Trees

    @property
    def _is_category(self) -> np.ndarray:
        return np.isin(np.arange(self.n_features_in_), list(self.categories_))

    def _growth(self, training: Rows, X: Any, **settings: Any) -> Growth:
        """The growth that this estimator's parameters ask for, by scikit-learn's meanings."""
        (n, n_columns), given = training.X.shape, self.get_params(deep=False)

        def rows(name: str, least: int) -> int:
            value = given.get(name, least)
            return max(least, int(value) if isinstance(value, Integral) else math.ceil(value * n))

        drawn = given.get("max_features")
        if isinstance(drawn, str):
            drawn = int(math.sqrt(n_columns) if drawn == "sqrt" else math.log2(n_columns))
        elif isinstance(drawn, Real) and not isinstance(drawn, Integral):
            drawn = int(drawn * n_columns)
        costs = by_column(given.get("test_costs"), X, n_columns, 1.0, "test_costs")
        if costs is not None and not all(0 < cost < math.inf for cost in costs):
            raise OptionError("Every one of test_costs must be a number above 0.")
        criterion = given.get("criterion", "gini" if self._n_classes else "squared_error")
        common = {
            "max_leaves": given.get("max_leaf_nodes"),
            "max_depth": given.get("max_depth"),
            "min_leaf_rows": rows("min_samples_leaf", 1),
            "min_split_rows": rows("min_samples_split", 2),
            "min_gain": given.get("min_impurity_decrease", 0.0),
            "min_leaf_hessian": given.get("min_weight_fraction_leaf", 0.0),
            "columns_a_split": None if drawn is None else max(1, int(drawn)),
            "random_cuts": given.get("splitter") == "random",
            "criterion": {"squared_error": "newton", "log_loss": "entropy"}.get(
                criterion, criterion
            ),
            "costs": costs,
            "max_bins": self.max_bins,
        }
        return Growth(**common | settings)

    def _set_importances(self, gains: np.ndarray) -> None:
        self.feature_importances_ = gains / (gains.sum() or 1)
