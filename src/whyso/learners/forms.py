"""What every learned model ends as: plain arrays that predict, explain and save themselves."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import fields
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np

from whyso.core.container import Arrays
from whyso.core.errors import DataError
from whyso.core.why import Why
from whyso.learners.names import Names

_HOMES = {
    "trees": ("trees.form", "Trees"),
    "linear": ("linear.form", "Linear"),
    "descent": ("linear.descended", "Descended"),
    "gaussian": ("gaussian.form", "Gaussian"),
    "kernel": ("kernels.form", "Kernel"),
    "neighbours": ("neighbours.form", "Neighbours"),
    "layers": ("layers.form", "Layers"),
    "blend": ("blend", "Blend"),
}


class Stored:
    """A dataclass of arrays, plain numbers and other such dataclasses, which saves itself."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def to_arrays(self) -> Arrays:
        arrays: dict[str, np.ndarray] = {}
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Stored):
                arrays |= within(field.name, value.to_arrays())
            else:
                arrays[field.name] = np.atleast_1d(value)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Rebuild what was saved, raising ValueError for arrays that do not make one."""

        def read(name: str, kind: Any) -> Any:
            if issubclass(kind, Stored):
                return kind.from_arrays(part_of(name, arrays))
            return arrays[name] if kind is np.ndarray else kind(arrays[name].item())

        return cls(**{field.name: read(field.name, field.type) for field in fields(cls)})

    def check_arrays(self, **shapes: tuple[int, ...]) -> None:
        for name, shape in shapes.items():
            check(getattr(self, name).shape == shape, f"the array {name} is misshapen")
            check(np.isfinite(getattr(self, name)).all(), f"the array {name} is not finite")

    def check_places(self, name: str, start: int, stop: int) -> None:
        places = getattr(self, name)
        inside = places.dtype.kind == "i" and ((places >= start) & (places < stop)).all()
        check(inside, f"the array {name} is out of range")


class Form(Stored, ABC):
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
        """(rows, outputs). A row's score has the same bits in any batch."""

    @abstractmethod
    def contributions(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        """(rows, outputs, features + 1), the base value last. They sum to the raw score."""

    @classmethod
    def raw_of_each(cls, forms: Sequence[Self], X: np.ndarray) -> list[np.ndarray]:
        """For forms of the same rows that differ only in one setting, which may share work."""
        return [form.raw(X) for form in forms]

    def describe(self, names: Names) -> Iterable[Why]:
        """The model as a whole, in the terms that are natural to it."""
        return ()

    def account(self, x: np.ndarray, output: int, names: Names) -> Iterable[Why]:
        """The reason for one row's `output` that is natural to it, beside the contributions."""
        return ()

    def briefly(self, X: np.ndarray, count: int, names: Names) -> list[list[str | None]] | None:
        """`count` columns of sentences, where these serve a batch better than contributions."""
        return None


def form_named(name: str) -> type[Form]:
    """Only the form that a model uses is imported: a linear one never loads Numba."""
    module, kind = _HOMES[name]
    form: type[Form] = getattr(import_module(f"whyso.learners.{module}"), kind)
    return form


def within(folder: str, arrays: Arrays) -> dict[str, np.ndarray]:
    return {f"{folder}/{name}": array for name, array in arrays.items()}


def part_of(folder: str, arrays: Arrays) -> Arrays:
    start = f"{folder}/"
    return {name[len(start) :]: one for name, one in arrays.items() if name.startswith(start)}


def rows_for(form: Form, X: np.ndarray) -> np.ndarray:
    X = np.asarray(X)
    if X.ndim != 2 or X.shape[1] != form.n_features:
        raise DataError(f"X has shape {X.shape}. Pass (rows, {form.n_features}).")
    return X


def check(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
