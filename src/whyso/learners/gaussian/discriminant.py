"""Discriminant analysis: a Gaussian for each class, with one covariance (LDA) or its own (QDA)."""

from dataclasses import replace

import numpy as np

from whyso.core.errors import DataError
from whyso.learners.gaussian.form import Gaussian
from whyso.learners.losses import loss_for
from whyso.learners.names import NUMBER
from whyso.learners.rows import Rows
from whyso.learners.scaling import Scaling

_MOST_CELLS = 2**27


def fit_discriminant(
    training: Rows, n_classes: int, level_counts: np.ndarray, *, quadratic: bool, shrinkage: float
) -> Gaussian:
    """`shrinkage` moves each covariance that share of the way to independent, equal columns."""
    scaling, classes = Scaling.fit(training.X, level_counts), training.y.astype(np.intp)
    if n_classes * scaling.n_columns**2 > _MOST_CELLS:
        raise DataError(
            f"{scaling.n_columns:,} columns are too many for the covariances of {n_classes} "
            "classes. Drop columns, or use naive Bayes."
        )
    shares = scaling.apply(training.X).mean(axis=0) * (scaling.codes != NUMBER)
    scaling = replace(
        scaling, centres=scaling.centres + shares / np.maximum(scaling.factors, 1e-300)
    )
    Z, sizes = scaling.apply(training.X), np.maximum(np.bincount(classes, minlength=n_classes), 1)
    members = [Z[classes == label] for label in range(n_classes)]
    means = np.array([rows.sum(axis=0) for rows in members]) / sizes[:, None]
    scatters = np.array(
        [(rows - mean).T @ (rows - mean) for rows, mean in zip(members, means, strict=True)]
    )
    covariances = (
        scatters / sizes[:, None, None] if quadratic else scatters.sum(axis=0)[None] / len(Z)
    )
    covariances = (1 - shrinkage) * covariances + shrinkage * np.eye(scaling.n_columns)
    priors = replace(loss_for(n_classes), name="softmax").baseline(training.y)
    return Gaussian.of_covariances(scaling, priors, means, covariances)
