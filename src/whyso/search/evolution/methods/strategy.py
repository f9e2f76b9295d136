"""The evolution strategy that adapts a covariance matrix (Hansen's CMA-ES, with negative weights).

Each generation is a sample from a cloud, whose centre, size and shape then move towards the best
of it. The shape is kept as a Cholesky factor, which needs no eigenvectors. The cloud lives in an
unbounded space that is folded into the bounds, so it never has to be repaired.
"""

from typing import Any, NamedTuple

import numpy as np

from whyso.core.kernel import kernel, subkernel, summing_subkernel, vector_subkernel
from whyso.core.machine import mix, pointer
from whyso.search.evolution.chance import bell, word
from whyso.search.evolution.pool import SAMPLE, SETTLED, Pool
from whyso.search.evolution.turns import close, goes_on, join_batch, register, scored

MOST_GENES = 1_000
_EDGE = 0.05  # Of each range. Within it the fold is a parabola, so a bound is a smooth turn.
_CENTRE, _DRIFT, _PATH, _MEAN_STEP = range(4)
_SHAPE, _FACTOR = range(2)
_RATE_NAMES = ("mass", "drift", "damping", "path", "one", "many", "total", "best", "age")
_RATES = np.dtype([(name, "f8") for name in _RATE_NAMES])


class Cloud(NamedTuple):
    vectors: np.ndarray  # (4, genes)
    matrices: np.ndarray  # (2, genes, genes): each one's lower triangle, stored by columns.
    draws: np.ndarray  # (2, batch, genes): each sample before and after it is shaped.
    weights: np.ndarray  # By rank. The worse half have negative ones.
    rates: Any


def usual_size(genes: int) -> int:
    return 4 + int(3 * np.log(genes)) + 2 * (genes < 3)


def prepare(pool: Pool) -> Cloud:
    """Around the stage's founder or, if it has none, its one member."""
    tally, n = pool.tally[0], pool.genes.shape[1]
    size = int(tally["size"])
    raw = np.log((size + 1) / 2) - np.log(np.arange(1, size + 1))
    good, bad = raw[raw > 0], raw[raw < 0]
    mass, bad_mass = (part.sum() ** 2 / (part**2).sum() for part in (good, bad))
    one = 2 / ((n + 1.3) ** 2 + mass)
    many = min(1 - one, 2 * (mass - 1.75 + 1 / mass) / ((n + 2) ** 2 + mass))
    against = min(1 + one / many, 1 + 2 * bad_mass / (mass + 2), (1 - one - many) / (n * many))
    weights = np.where(raw > 0, raw / good.sum(), against * raw / -bad.sum())
    drift = (mass + 2) / (n + mass + 3)
    damping = 1 + drift + 2 * max(0, np.sqrt((mass - 1) / (n + 1)) - 1)
    path = (4 + mass / n) / (n + 4 + 2 * mass / n)
    rates = np.array([(mass, drift, damping, path, one, many, weights.sum(), np.inf, 0)], _RATES)
    vectors, (low, high) = np.zeros((4, n)), pool.bounds
    at = pool.genes[tally["top"] if tally["batch"] else pool.members[0]] - low
    at /= np.maximum(high - low, 1e-300)
    inward = np.minimum(at, 1 - at)
    inward = np.where(inward < _EDGE, np.sqrt(4 * _EDGE * inward) - _EDGE, inward)
    vectors[_CENTRE] = np.where(at < 0.5, inward, 1 - inward)
    return Cloud(vectors, np.stack([np.eye(n)] * 2), np.zeros((2, size, n)), weights, rates)


@kernel
def advance(pool: Pool, cloud: Cloud) -> None:
    tally = pool.tally[0]
    while scored(pool):
        if tally.batch:
            tally.alive = 0
            join_batch(pool)
            if tally.batch == tally.size:
                _adapt(pool, cloud)
            close(pool)
        if not goes_on(pool):
            return
        for at in range(tally.batch):
            register(pool, tally.top + at, pool.members[0], -1, SAMPLE)
            _sample(pool, cloud, at)


@vector_subkernel
def _add(to: Any, scale: float, vector: Any, first: int, stop: int) -> None:
    for at in range(first, stop):
        to[at] += scale * vector[at]


@summing_subkernel
def _squared(vector: np.ndarray) -> float:
    total = 0.0
    for at in range(len(vector)):
        total += vector[at] * vector[at]
    return total


@subkernel
def _sample(pool: Pool, cloud: Cloud, at: int) -> None:
    tally, n = pool.tally[0], pool.genes.shape[1]
    draw, step = pointer(cloud.draws[0, at]), pointer(cloud.draws[1, at])
    key, child = word(tally), pool.genes[tally.top + at]
    for gene in range(n):
        draw[gene], step[gene] = bell(mix(key, gene)), 0.0
    for gene in range(n):
        _add(step, draw[gene], pointer(cloud.matrices[_FACTOR, gene]), gene, n)
    for gene in range(n):
        share = cloud.vectors[_CENTRE, gene] + tally.step * step[gene]
        if not _EDGE <= share <= 1 - _EDGE:
            share = _folded(share)
        low, high = pool.bounds[0, gene], pool.bounds[1, gene]
        child[gene] = min(low + share * (high - low), high)


@subkernel
def _folded(place: float) -> float:
    span = 1 + 2 * _EDGE
    place = abs(place + _EDGE - 2 * span * np.floor((place + _EDGE) / (2 * span) + 0.5))
    if place < 2 * _EDGE:
        return place * place / (4 * _EDGE)
    return 1 - (span - place) * (span - place) / (4 * _EDGE) if place > 1 else place - _EDGE


@subkernel
def _adapt(pool: Pool, cloud: Cloud) -> None:
    tally, rates, vectors, n = pool.tally[0], cloud.rates[0], cloud.vectors, pool.genes.shape[1]
    shape, path = cloud.matrices[_SHAPE], pointer(vectors[_PATH])
    rates.age += 1
    drift_gain = np.sqrt(rates.drift * (2 - rates.drift) * rates.mass)
    path_gain = np.sqrt(rates.path * (2 - rates.path) * rates.mass)
    for gene in range(n):
        draw = step = 0.0
        for rank in range(tally.size // 2):
            at = pool.members[rank] - tally.top
            draw += cloud.weights[rank] * cloud.draws[0, at, gene]
            step += cloud.weights[rank] * cloud.draws[1, at, gene]
        vectors[_CENTRE, gene] += tally.step * step
        vectors[_DRIFT, gene] = (1 - rates.drift) * vectors[_DRIFT, gene] + drift_gain * draw
        vectors[_MEAN_STEP, gene] = step
    drifted = _squared(vectors[_DRIFT])
    # While the size is still growing fast, the path would stretch the shape for no reason.
    steady = drifted / n < (2 + 4 / (n + 1)) * (1 - (1 - rates.drift) ** (2 * rates.age))
    keep = 1 - rates.one - rates.many * rates.total
    keep += 0.0 if steady else rates.one * rates.path * (2 - rates.path)
    for gene in range(n):
        path[gene] = (1 - rates.path) * path[gene] + steady * path_gain * vectors[_MEAN_STEP, gene]
    for gene in range(n):
        for other in range(gene, n):
            shape[gene, other] = keep * shape[gene, other] + rates.one * path[gene] * path[other]
    for rank in range(tally.size):
        at = pool.members[rank] - tally.top
        weight, sample = rates.many * cloud.weights[rank], pointer(cloud.draws[1, at])
        weight *= n / (_squared(cloud.draws[0, at]) + 1e-9) if weight < 0 else 1.0
        for gene in range(n):
            _add(pointer(shape[gene]), weight * sample[gene], sample, gene, n)
    usual = np.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
    tally.step *= np.exp(min(1.0, rates.drift / rates.damping * (np.sqrt(drifted) / usual - 1)))
    due = int(rates.age) % (1 + int(0.5 / (n * (rates.one + rates.many)))) == 0
    if (due and not _factorise(shape, cloud.matrices[_FACTOR])) or _is_spent(pool, cloud):
        tally.ended = SETTLED


@subkernel
def _factorise(shape: np.ndarray, factor: np.ndarray) -> bool:
    """Cholesky's method. It fails once the cloud is too thin for floating point."""
    n = len(shape)
    for gene in range(n):
        column = pointer(factor[gene])
        for other in range(gene, n):
            column[other] = shape[gene, other]
        for earlier in range(gene):
            _add(column, -factor[earlier, gene], pointer(factor[earlier]), gene, n)
        if not column[gene] > 1e-15 * shape[gene, gene]:
            return False
        scale = 1 / np.sqrt(column[gene])
        for other in range(gene, n):
            column[other] *= scale
    return True


@subkernel
def _is_spent(pool: Pool, cloud: Cloud) -> bool:
    """Whether the cloud has shrunk to a point, burst, gone level or stopped finding better."""
    tally, rates, n = pool.tally[0], cloud.rates[0], pool.genes.shape[1]
    best, worst = pool.cost[pool.members[0]], pool.cost[pool.members[tally.size - 1]]
    middle = pool.cost[pool.members[tally.size // 2]]
    patience = 100 + 100 * n * np.sqrt(n) / tally.size
    tally.idle = 0 if middle < rates.best else tally.idle + 1
    if worst <= best + 1e-13 * abs(best):
        tally.idle += 1 + int(patience / 8)
    rates.best, widest = min(rates.best, middle), 0.0
    for gene in range(n):
        widest = max(widest, cloud.matrices[_SHAPE, gene, gene])
    return bool((tally.idle > patience) | (not 1e-15 < tally.step * np.sqrt(widest) < 1e3))
