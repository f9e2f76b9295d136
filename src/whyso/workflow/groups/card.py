"""What a saved clustering holds beside its arrays."""

from typing import Literal

from msgspec import Struct

from whyso.workflow.card import Schema
from whyso.workflow.findings import Finding

KIND = "clustering"


class Trait(Struct, frozen=True):
    """One way in which a group differs from the table as a whole."""

    column: str
    short: str  # "high income"
    sentence: str
    strength: float  # In spreads.


class Group(Struct, frozen=True):
    number: int  # From 1, the largest first.
    rows: int
    name: str
    traits: list[Trait]


class Axis(Struct, frozen=True):
    """A principal component."""

    share: float  # Of the variance.
    direction: list[float]
    origin: float
    loadings: list[tuple[str, float]]  # The strongest parts of `direction`, by name.


class GroupsCard(Schema, frozen=True):
    method: Literal["kmeans", "mixture"]
    groups: list[Group]
    silhouette: float
    cloud_silhouette: float  # Of as many groups in one Gaussian of the same shape.
    tried: list[tuple[int, float, float | None]]  # k, silhouette and BIC; none if k was given.
    axes: list[Axis]
    reach: float  # Hardly any training row was further than this from its group's centre.
    findings: list[Finding]
    notes: list[str]
    seed: int
