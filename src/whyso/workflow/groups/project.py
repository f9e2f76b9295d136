"""Find the groups in a table, describe them, and map them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from whyso.core.errors import DataError, OptionError, chosen
from whyso.core.progress import watcher
from whyso.core.threads import libraries_alone
from whyso.learners.grouping.choosing import (
    Method,
    cloud_silhouette,
    distances,
    group_rows,
    silhouette,
    try_sizes,
)
from whyso.tables.cells import TableSource
from whyso.tables.columns import Columns
from whyso.workflow.batch import profile_of
from whyso.workflow.groups.card import Axis, GroupsCard
from whyso.workflow.groups.model import Clustering
from whyso.workflow.groups.space import Space, TextUse, usable_columns
from whyso.workflow.groups.traits import describe_groups
from whyso.workflow.intake import read_in
from whyso.workflow.labels.marks import marks_in
from whyso.workflow.options import Options

MOST_GROUPS = 200
_METHODS: dict[str, Method] = {
    **dict.fromkeys(["kmeans", "k-means"], "kmeans"),
    **dict.fromkeys(["mixture", "gmm", "em"], "mixture"),
}
_TEXT = TextUse(topics=20, plain_words=False, most_variance=4)
_SAMPLE_ROWS = 1_500
_LOADINGS = 8


def cluster(
    table: TableSource,
    k: int | None = None,
    *,
    method: str = "kmeans",
    keep: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    kinds: Mapping[str, str] | None = None,
    order: Mapping[str, Sequence[str]] | None = None,
    seed: int = 0,
    encoding: str | None = None,
    sheet: str | None = None,
    dates: str | None = None,
) -> Clustering:
    """Sort the rows of `table` into `k` groups, or into as many as fit best.

    `method` is "kmeans" or "mixture". docs/clusters.md says more.
    """
    how = _METHODS[chosen(method, list(_METHODS), "method")]
    if k is not None and k not in range(2, MOST_GROUPS + 1):
        raise OptionError(f"k is {k!r}. Give 2 to {MOST_GROUPS} groups, or leave it out.")
    reading = {"kinds": kinds, "encoding": encoding, "sheet": sheet, "dates": dates}
    options = Options.of({"keep": keep, "drop": drop, "order": order, "seed": seed, **reading})
    watcher().stage("Reading the table")
    typed, _, options, columns = read_in(table, "", options)
    cells = typed.cells
    with libraries_alone():
        marks = {mark for name in columns for mark in marks_in(cells, name)} - set(options.keep)
        offered = {name: column for name, column in columns.items() if name not in marks}
        data, findings = usable_columns(cells.name, offered, options)
        space = Space.fit(data, options.order, _TEXT)
        Z = space.points(data)
        watcher().stage("Finding groups")
        try:
            tried = [] if k else try_sizes(Z, how, seed)
            result = group_rows(Z, int(k or tried[0].k), how, seed, steps=True).unless_interrupted()
        except DataError as error:
            raise DataError(f"{cells.name}: {error}") from None
        groups = result.answer.form().likeliest(Z)
        by_size = np.argsort(
            -np.bincount(groups, minlength=len(result.answer.means)), kind="stable"
        )
        form, groups = result.answer.take(by_size).form(), np.argsort(by_size)[groups]

        watcher().stage("Describing the groups")
        sample = np.random.default_rng(seed).permutation(len(Z))[:_SAMPLE_ROWS]
        moves = space.by_encoder((form.means[groups[sample]]).var(axis=0))
        card = GroupsCard(
            table=Path(cells.name).name,
            rows=len(Z),
            readings=list(typed.readings.values()),
            ids=[found.columns[0] for found in findings if found.kind == "id"],
            joins=[],
            features=space.features,
            profiles=[
                profile_of(data[name], float(move / (moves.sum() or 1)))
                for name, move in zip(space.features.columns, moves, strict=True)
            ],
            method=how,
            groups=describe_groups(space, data, groups, len(by_size)),
            silhouette=silhouette(distances(Z[sample]), groups[sample]),
            cloud_silhouette=cloud_silhouette(Z[sample], len(by_size), seed),
            tried=sorted((one.k, one.silhouette, one.bic) for one in tried),
            axes=_principal_axes(space, data, Z),
            reach=float(np.quantile(np.linalg.norm(Z - form.means[groups], axis=1), 0.995)),
            findings=[found for found in findings if found.columns[0] not in data],
            notes=[*cells.notes, *cells.warnings, *_unreadable(typed.unreadable)],
            seed=int(seed),
        )
    return Clustering(
        card, space.scaling, form, cells, [_ordered(step, by_size) for step in result.steps]
    )


def _ordered(step: Mapping[str, Any], groups: np.ndarray) -> dict[str, Any]:
    return {**step, **{name: [step[name][at] for at in groups] for name in ("sizes", "centres")}}


def _unreadable(counts: Mapping[str, int]) -> list[str]:
    return [
        f"{count:,} of the cells of {name} could not be read, and count as blank."
        for name, count in counts.items()
    ]


def _principal_axes(space: Space, data: Columns, Z: np.ndarray) -> list[Axis]:
    middle = Z.mean(axis=0)
    variances, directions = np.linalg.eigh(Z.T @ Z / len(Z) - np.outer(middle, middle))
    axes = []
    for variance, direction in list(zip(variances, directions.T, strict=True))[:-3:-1]:
        strongest = np.argsort(-np.abs(direction), kind="stable")[:_LOADINGS].tolist()
        direction = direction * np.sign(direction[strongest[0]])
        loadings = [(space.coordinate(at, data), float(direction[at])) for at in strongest]
        share = max(float(variance / variances.sum()), 0.0)
        axes.append(Axis(share, direction.tolist(), float(middle @ direction), loadings))
    return axes
