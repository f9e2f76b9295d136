"""Fit ridge and logistic regression with scikit-learn, and keep them in the linear form."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from whyso.learners.linear.design import Design
from whyso.learners.linear.form import Linear
from whyso.learners.losses import Loss

_ABSENT_CLASS = -30.0  # The raw score of a class that these rows do not have.


def fit_linear(
    X: np.ndarray, y: np.ndarray, level_counts: np.ndarray, loss: Loss, penalties: Sequence[float]
) -> list[Linear]:
    """One model for each L2 penalty. The strongest should come first: it starts the next."""
    design = Design(X, level_counts)
    if not loss.n_classes:
        return [_ridge(design, y, loss, penalty) for penalty in penalties]
    classes = np.unique(y).astype(np.intp)
    coefficients = np.zeros((design.matrix.shape[1], loss.n_classes))
    intercept = np.full(loss.n_classes, _ABSENT_CLASS)
    intercept[classes] = 0
    model, forms = LogisticRegression(warm_start=True, max_iter=200, tol=3e-4), []
    for penalty in penalties:
        if len(classes) > 1 and design.matrix.shape[1]:
            model.set_params(C=1 / penalty).fit(design.matrix, y.astype(np.intp))
            fitted = classes[-len(model.intercept_) :]  # Of two classes, only the second.
            coefficients[:, fitted], intercept[fitted] = model.coef_.T, model.intercept_
        if loss.n_classes == 2:
            forms.append(design.form(np.diff(coefficients), np.diff(intercept)))
        else:
            forms.append(design.form(coefficients, intercept))
    return forms


def _ridge(design: Design, y: np.ndarray, loss: Loss, penalty: float) -> Linear:
    coefficients = np.zeros(design.matrix.shape[1])
    if len(coefficients):
        coefficients = Ridge(penalty).fit(design.matrix, y).coef_
    # For absolute and quantile loss the slopes are those of squared error, and the height is not.
    return design.form(coefficients[:, None], loss.baseline(y - design.matrix @ coefficients))


def quiet_convergence() -> warnings.catch_warnings:
    """A fit that stops a little short is judged on validation rows like any other."""
    return warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
