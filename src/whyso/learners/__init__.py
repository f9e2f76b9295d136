"""Learners in scikit-learn's style, each with the exact contributions behind its predictions."""

from typing import TYPE_CHECKING

from whyso.core.exports import lazy_exports

if TYPE_CHECKING:
    from whyso.learners.estimators.adaboost import AdaBoostClassifier as AdaBoostClassifier
    from whyso.learners.estimators.adaboost import AdaBoostRegressor as AdaBoostRegressor
    from whyso.learners.estimators.boosting import BoostingClassifier as BoostingClassifier
    from whyso.learners.estimators.boosting import BoostingRegressor as BoostingRegressor
    from whyso.learners.estimators.descent import (
        GradientDescentClassifier as GradientDescentClassifier,
    )
    from whyso.learners.estimators.descent import (
        GradientDescentRegressor as GradientDescentRegressor,
    )
    from whyso.learners.estimators.forest import ForestClassifier as ForestClassifier
    from whyso.learners.estimators.forest import ForestRegressor as ForestRegressor
    from whyso.learners.estimators.gaussian import DiscriminantClassifier as DiscriminantClassifier
    from whyso.learners.estimators.gaussian import NaiveBayesClassifier as NaiveBayesClassifier
    from whyso.learners.estimators.layers import MLPClassifier as MLPClassifier
    from whyso.learners.estimators.layers import MLPRegressor as MLPRegressor
    from whyso.learners.estimators.linear import LinearClassifier as LinearClassifier
    from whyso.learners.estimators.linear import LinearRegressor as LinearRegressor
    from whyso.learners.estimators.neighbours import NeighboursClassifier as NeighboursClassifier
    from whyso.learners.estimators.neighbours import NeighboursRegressor as NeighboursRegressor
    from whyso.learners.estimators.svm import SVMClassifier as SVMClassifier
    from whyso.learners.estimators.svm import SVMRegressor as SVMRegressor
    from whyso.learners.estimators.tree import TreeClassifier as TreeClassifier
    from whyso.learners.estimators.tree import TreeRegressor as TreeRegressor
    from whyso.learners.linear.descended import DivergenceError as DivergenceError

_FAMILIES = {
    "Tree": "tree",
    "Forest": "forest",
    "AdaBoost": "adaboost",
    "Boosting": "boosting",
    "Linear": "linear",
    "GradientDescent": "descent",
    "Neighbours": "neighbours",
    "SVM": "svm",
    "MLP": "layers",
}

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    **{
        f"{family}{task}": f"estimators.{module}"
        for family, module in _FAMILIES.items()
        for task in ("Classifier", "Regressor")
    },
    NaiveBayesClassifier="estimators.gaussian",
    DiscriminantClassifier="estimators.gaussian",
    DivergenceError="linear.descended",
)
