"""The blend: a weighted sum of other forms' raw scores, so that their contributions add too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from whyso.core.container import Arrays
from whyso.learners.forms import Form, check, form_named, part_of, within


@dataclass(frozen=True, eq=False)
class Blend(Form):
    name = "blend"

    members: Sequence[Form]
    weights: np.ndarray

    def __post_init__(self) -> None:
        self.check_arrays(weights=(len(self.members),))
        sizes = {(member.n_features, member.n_outputs) for member in self.members}
        check(len(sizes) == 1, "the members differ in size")

    @property
    def n_features(self) -> int:
        return self.members[0].n_features

    @property
    def n_outputs(self) -> int:
        return self.members[0].n_outputs

    def raw(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        parts = (one.raw(X, n_jobs) for one in self.members)
        return np.asarray(sum(map(np.multiply, self.weights, parts)))

    def contributions(self, X: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        parts = (one.contributions(X, n_jobs) for one in self.members)
        return np.asarray(sum(map(np.multiply, self.weights, parts)))

    def to_arrays(self) -> Arrays:
        arrays = {"weights": self.weights}
        for place, member in enumerate(self.members):
            arrays |= within(f"{place}-{member.name}", member.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        folders = {name.partition("/")[0] for name in arrays} - {"weights"}
        kinds = dict(folder.split("-") for folder in folders)
        check(cls.name not in kinds.values(), "a blend holds a blend")
        members = [
            form_named(kinds[place]).from_arrays(part_of(f"{place}-{kinds[place]}", arrays))
            for place in map(str, range(len(arrays["weights"])))
        ]
        return cls(members, arrays["weights"])


def blended(members: Sequence[Form], weights: Sequence[float]) -> Form:
    """One flat blend of `members`, or the only one of them."""
    parts: list[tuple[Form, float]] = []
    for member, weight in zip(members, weights, strict=True):
        inner = member if isinstance(member, Blend) else Blend([member], np.ones(1))
        parts += zip(inner.members, weight * inner.weights, strict=True)
    if len(parts) == 1 and parts[0][1] == 1:
        return parts[0][0]
    return Blend([form for form, _ in parts], np.array([weight for _, weight in parts]))
