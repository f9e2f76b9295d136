"""What every learned model ends as: plain arrays that predict, explain and save themselves."""

from abc import ABC, abstractmethod
from importlib import import_module
from typing import ClassVar, Self

import numpy as np

from whyso.core.container import Arrays
from whyso.core.errors import DataError

_HOMES = {"trees": ("trees.form", "Trees"), "linear": ("linear.form", "Linear")}


class Form(ABC):
    """Rows come as (rows, features): NaN is missing, and a category is a whole code from 0.

    A *raw score* is in the target's units, or is log-odds: one output for two classes, and one
    for each class beyond that.
    """

    name: ClassVar[str]

    @property
    @abstractmethod
    def n_features(self) -> int: ...

    @property
    @abstractmethod
    def n_outputs(self) -> int: ...

    @abstractmethod
    def raw(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        """(rows, outputs)."""

    @abstractmethod
    def contributions(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        """(rows, outputs, features + 1), the base value last. They sum to the raw score."""

    @abstractmethod
    def to_arrays(self) -> Arrays: ...

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Rebuild a saved form, raising ValueError for arrays that do not make one."""


def form_named(name: str) -> type[Form]:
    """Only the form that a model uses is imported: a linear one never loads Numba."""
    module, kind = _HOMES[name]
    form: type[Form] = getattr(import_module(f"whyso.learners.{module}"), kind)
    return form


def rows_for(form: Form, X: np.ndarray) -> np.ndarray:
    X = np.asarray(X)
    if X.ndim != 2 or X.shape[1] != form.n_features:
        raise DataError(f"X has shape {X.shape}. Pass (rows, {form.n_features}).")
    return X


def check(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
