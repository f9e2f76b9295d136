"""Fit ridge and logistic regression, and keep them in the linear form.

Importing scikit-learn takes several times as long as all these fits of a usual table together.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import optimize, sparse

from whyso.learners.linear.design import Design
from whyso.learners.linear.form import Linear
from whyso.learners.losses import Loss, probabilities

Matrix = np.ndarray | sparse.csr_array


def fit_linear(
    design: Design, y: np.ndarray, loss: Loss, penalties: Sequence[float]
) -> list[Linear]:
    """One model for each L2 penalty. The strongest should come first: it starts the next."""
    forms, weights = [], None
    for penalty in penalties:
        if loss.n_classes:
            weights = logistic_weights(design.matrix, y, loss, penalty, weights)
            forms.append(design.form(weights[:-1], weights[-1]))
        else:
            # For a quantile the slopes are those of squared error, and only the height is not.
            slopes = _ridge_slopes(design.matrix, y, penalty)
            forms.append(design.form(slopes[:, None], loss.baseline(y - design.matrix @ slopes)))
    return forms


def logistic_weights(
    matrix: Matrix,
    y: np.ndarray,
    loss: Loss,
    penalty: float,
    start: np.ndarray | None = None,
    *,
    tolerance: float = 1e-4,
) -> np.ndarray:
    """(columns + 1, outputs), the intercept last. It adds `penalty / 2` of the squared slopes."""
    n, baseline = len(y), loss.baseline(y)
    truth = loss.truth(y)
    if start is None:
        start = np.vstack([np.zeros((matrix.shape[1], len(baseline))), baseline])
    # Centred, and in units of the loss's curvature, a rare category is found as soon as any other.
    means, squares = np.asarray(matrix.mean(axis=0)).ravel(), column_squares(matrix)
    spread = np.maximum(truth.var(axis=0), 1 / n)
    scale = (np.append(squares - means**2, 1)[:, None] * spread + penalty / n) ** -0.5
    transposed = matrix.T

    def unscaled(guess: np.ndarray) -> np.ndarray:
        weights = guess.reshape(scale.shape) * scale
        weights[-1] -= means @ weights[:-1]
        return weights

    def objective(guess: np.ndarray) -> tuple[float, np.ndarray]:
        weights = unscaled(guess)
        raw = np.asfortranarray(matrix @ weights[:-1] + weights[-1])
        errors = probabilities(raw)[:, -len(baseline) :] - truth
        totals = errors.sum(axis=0)
        slopes = transposed @ errors - means[:, None] * totals + penalty * weights[:-1]
        value = loss.each(y, raw).sum() + penalty * (weights[:-1] ** 2).sum() / 2
        return value / n, (np.vstack([slopes, totals]) * scale).ravel() / n

    centred = np.vstack([start[:-1], start[-1] + means @ start[:-1]])
    options: Any = {"maxiter": 200, "gtol": tolerance, "ftol": tolerance**2 / 10}
    guess = (centred / scale).ravel()
    return unscaled(
        optimize.minimize(objective, guess, jac=True, method="L-BFGS-B", options=options).x
    )


def column_squares(matrix: Any) -> np.ndarray:
    """Each column's mean square."""
    return np.asarray((matrix * matrix).mean(axis=0)).ravel()


def _ridge_slopes(matrix: Matrix, y: np.ndarray, penalty: float) -> np.ndarray:
    n, width = matrix.shape
    if width > n and isinstance(matrix, np.ndarray):  # The same answer from the smaller system.
        centred = matrix - matrix.mean(axis=0)
        return centred.T @ np.linalg.solve(centred @ centred.T + penalty * np.eye(n), y - y.mean())
    means, products = np.asarray(matrix.mean(axis=0)).ravel(), matrix.T @ matrix
    products = products if isinstance(products, np.ndarray) else products.toarray()
    return np.linalg.solve(
        products - n * np.outer(means, means) + penalty * np.eye(width), matrix.T @ (y - y.mean())
    )
