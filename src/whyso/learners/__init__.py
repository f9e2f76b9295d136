"""Learners in scikit-learn's style, each with the exact contributions behind its predictions."""

from typing import TYPE_CHECKING

from whyso.core.exports import lazy_exports

if TYPE_CHECKING:
    from whyso.learners.estimators.adaboost import AdaBoostClassifier as AdaBoostClassifier
    from whyso.learners.estimators.adaboost import AdaBoostRegressor as AdaBoostRegressor
    from whyso.learners.estimators.boosting import BoostingClassifier as BoostingClassifier
    from whyso.learners.estimators.boosting import BoostingRegressor as BoostingRegressor
    from whyso.learners.estimators.forest import ForestClassifier as ForestClassifier
    from whyso.learners.estimators.forest import ForestRegressor as ForestRegressor
    from whyso.learners.estimators.tree import TreeClassifier as TreeClassifier
    from whyso.learners.estimators.tree import TreeRegressor as TreeRegressor

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    **{
        f"{family}{task}": f"estimators.{family.lower()}"
        for family in ("Tree", "Forest", "AdaBoost", "Boosting")
        for task in ("Classifier", "Regressor")
    },
)
