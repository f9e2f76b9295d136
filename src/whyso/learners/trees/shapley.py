"""Exact tree SHAP, in time proportional to the nodes and with no table for a leaf.

Let a feature be known with probability t. A leaf is then reached with probability
F(t) = product over its path's features of (z (1 - t) + o t), where z is the share of training
rows that pass the feature's tests and o is whether this row does. A feature's Shapley value is the
integral over t of the sum of value * F * (o - z) / (z (1 - t) + o t). That is a polynomial, so a
few Gauss-Legendre points give it exactly. One pass down a tree forms F, and one pass up sums it.
A feature that is tested again on a path adds only the change in its last factor.
"""

from functools import cache

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.core.threads import in_blocks
from whyso.learners.trees.nodes import Nodes, in_set

_LANES = 256
_SCRATCH_CELLS = 1 << 22

# How each node hangs from its parent.
_EDGE = np.dtype(
    [
        ("parent", np.int64),
        (
            "earlier",
            np.int64,
        ),  # the last node above it under a test of the same feature, or the root
        ("features", np.int64),  # distinct features on its path
        ("share", np.float64),  # of its parent's training rows
        ("z", np.float64),
        ("reach", np.float64),  # of all training rows
    ],
    align=True,
)


def shapley_values(
    nodes: Nodes, baseline: np.ndarray, X: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """(rows, outputs, features + 1), the base value last."""
    edges, base = np.zeros(len(nodes.feature), _EDGE), baseline.copy()
    n_points = np.zeros(len(nodes.outputs), np.int64)
    _trace_edges(nodes, edges, n_points, base)
    rules = _quadrature(int(n_points.max(initial=1)))
    largest = int(np.diff(nodes.starts).max(initial=1))
    values = np.empty((len(X), len(base), X.shape[1] + 1))
    values[:, :, -1] = base

    def explain_block(rows: slice) -> None:
        block = np.array(X[rows].T, np.float64, order="C")
        found = np.zeros((len(base), *block.shape))
        _explain(
            nodes, edges, n_points, rules, block, np.empty((2, largest, block.shape[1])), found
        )
        values[rows, :, :-1] = found.transpose(2, 0, 1)

    in_blocks(explain_block, len(X), max(8, min(_LANES, _SCRATCH_CELLS // largest)), n_jobs)
    return values


@cache
def _quadrature(most: int) -> np.ndarray:
    """[n, 0] and [n, 1] are the points and weights of the n-point rule on (0, 1)."""
    rules = np.zeros((most + 1, 2, most))
    for n in range(1, most + 1):
        points, weights = np.polynomial.legendre.leggauss(n)
        rules[n, :, :n] = (points + 1) / 2, weights / 2
    return rules


@kernel
def _trace_edges(nodes: Nodes, edges: np.ndarray, n_points: np.ndarray, base: np.ndarray) -> None:
    for tree in range(len(nodes.outputs)):
        root = nodes.starts[tree]
        edges[root].z = edges[root].reach = 1.0
        for node in range(root, nodes.starts[tree + 1]):
            feature, left = nodes.feature[node], nodes.left[node]
            if feature < 0:
                n_points[tree] = max(n_points[tree], (edges[node].features + 1) // 2)
                for part in range(nodes.value.shape[1]):
                    base[nodes.outputs[tree] + part] += edges[node].reach * nodes.value[node, part]
                continue
            earlier = node
            while earlier != root and nodes.feature[edges[earlier].parent] != feature:
                earlier = edges[earlier].parent
            total = nodes.weight[left] + nodes.weight[left + 1]
            for child in range(left, left + 2):
                edge = edges[child]
                edge.parent, edge.earlier = node, earlier
                edge.features = edges[node].features + (earlier == root)
                edge.share = nodes.weight[child] / total if total > 0 else 0.5
                edge.z, edge.reach = edges[earlier].z * edge.share, edges[node].reach * edge.share


@kernel
def _explain(
    nodes: Nodes,
    edges: np.ndarray,
    n_points: np.ndarray,
    rules: np.ndarray,
    block: np.ndarray,
    scratch: np.ndarray,
    found: np.ndarray,
) -> None:
    passes, flow = scratch[0], scratch[1]
    for tree in range(len(nodes.outputs)):
        root, stop = nodes.starts[tree], nodes.starts[tree + 1]
        _test_rows(nodes, edges, root, stop, block, passes)
        for part in range(nodes.value.shape[1]):
            for point in range(n_points[tree]):
                t, weight = rules[n_points[tree], 0, point], rules[n_points[tree], 1, point]
                _flow_down(nodes, edges, root, stop, part, t, passes, flow)
                _sum_up(
                    nodes,
                    edges,
                    root,
                    stop,
                    t,
                    weight,
                    passes,
                    flow,
                    found[nodes.outputs[tree] + part],
                )


@subkernel
def _test_rows(
    nodes: Nodes, edges: np.ndarray, root: int, stop: int, block: np.ndarray, passes: np.ndarray
) -> None:
    """passes[node] is o: 1 if a row passes every test of the parent's feature on the way there."""
    n = block.shape[1]
    for row in range(n):
        passes[0, row] = 1.0
    for node in range(root, stop):
        if nodes.feature[node] >= 0:
            x, child = block[nodes.feature[node]], nodes.left[node]
            left, right = passes[child - root], passes[child + 1 - root]
            before, blank = passes[edges[child].earlier - root], 1.0 * nodes.missing_left[node]
            if nodes.category_set[node] < 0:
                threshold = nodes.threshold[node]
                for row in range(n):
                    left[row] = 1.0 if x[row] <= threshold else 0.0
            else:
                bits = nodes.category_sets[nodes.category_set[node]]
                for row in range(n):
                    left[row] = in_set(bits, x[row])
            for row in range(n):
                goes_left = before[row] * (left[row] if x[row] == x[row] else blank)
                left[row], right[row] = goes_left, before[row] - goes_left


@subkernel
def _flow_down(
    nodes: Nodes,
    edges: np.ndarray,
    root: int,
    stop: int,
    part: int,
    t: float,
    passes: np.ndarray,
    flow: np.ndarray,
) -> None:
    """flow[node] becomes F(t), times the value in a leaf."""
    n = flow.shape[1]
    for row in range(n):
        flow[0, row] = 1.0
    for node in range(root + 1, stop):
        edge = edges[node]
        value = nodes.value[node, part] if nodes.feature[node] < 0 else 1.0
        scale = value / (edges[edge.earlier].z * (1 - t) + t)
        failed_before, fails_here = value * edge.share, scale * edge.z * (1 - t)
        passes_here = fails_here + scale * t
        above, here = flow[edge.parent - root], flow[node - root]
        before, now = passes[edge.earlier - root], passes[node - root]
        for row in range(n):
            factor = fails_here if before[row] > 0 else failed_before
            here[row] = above[row] * (passes_here if now[row] > 0 else factor)


@subkernel
def _sum_up(
    nodes: Nodes,
    edges: np.ndarray,
    root: int,
    stop: int,
    t: float,
    weight: float,
    passes: np.ndarray,
    flow: np.ndarray,
    found: np.ndarray,
) -> None:
    """flow[node] becomes the sum over the leaves below, and each test's feature gets its part."""
    for node in range(stop - 1, root - 1, -1):
        if nodes.feature[node] < 0:
            continue
        child = nodes.left[node]
        z_before, z_left, z_right = (
            edges[edges[child].earlier].z,
            edges[child].z,
            edges[child + 1].z,
        )
        was = (1 - z_before) / (z_before * (1 - t) + t)
        fails = weight * (-1 / (1 - t) - was)
        passes_left = weight * ((1 - z_left) / (z_left * (1 - t) + t) - was) - fails
        passes_right = weight * ((1 - z_right) / (z_right * (1 - t) + t) - was) - fails
        here, left, right = flow[node - root], flow[child - root], flow[child + 1 - root]
        went_left, went_right = passes[child - root], passes[child + 1 - root]
        values = found[nodes.feature[node]]
        for row in range(len(here)):
            both = left[row] + right[row]
            values[row] += went_left[row] * (fails * both + passes_left * left[row]) + went_right[
                row
            ] * (fails * both + passes_right * right[row])
            here[row] = both
