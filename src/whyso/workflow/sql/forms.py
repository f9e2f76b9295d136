"""A form's raw scores, in SQL."""

from collections.abc import Iterator, Sequence

import numpy as np

from whyso.core.errors import OptionError
from whyso.learners.blend import Blend
from whyso.learners.forms import Form
from whyso.learners.gaussian.form import Gaussian
from whyso.learners.kernels.form import Kernel
from whyso.learners.kernels.likeness import RADIAL
from whyso.learners.layers.form import ACTIVATIONS, Layers
from whyso.learners.linear.form import Linear
from whyso.learners.names import BLANK, NUMBER
from whyso.learners.scaling import Scaling
from whyso.learners.trees.form import Trees
from whyso.workflow.sql.dialects import Dialect, real, total
from whyso.workflow.sql.stages import Stages

MOST_TERMS = 500_000
_LEAST_EXPONENT = -200  # PostgreSQL takes an underflow for an error.


def raw_values(form: Form, x: Sequence[str], dialect: Dialect, stages: Stages) -> list[str]:
    """A value's name for each output, from those of the features."""
    if isinstance(form, Blend):
        members = np.array([raw_values(one, x, dialect, stages) for one in form.members])
        return [stages.value(_weighted(own, form.weights), own) for own in members.T.tolist()]
    if isinstance(form, Trees):
        _check_size(form.n_leaves * form.value.shape[1])
        return [stages.value(_trees(form, x, output), x) for output in range(form.n_outputs)]
    if isinstance(form, Linear):
        return [stages.value(_linear(form, x, output), x) for output in range(form.n_outputs)]
    if not isinstance(form, Kernel | Layers | Gaussian):
        raise OptionError(
            "A model of nearest neighbours is a search, which no SQL expression does."
        )
    z = [stages.value(one, x) for one in _scaled(form.scaling, x)]
    if isinstance(form, Kernel):
        return _kernel(form, z, dialect, stages)
    if isinstance(form, Layers):
        return _layers(form, z, dialect, stages)
    scores = [_log_likelihood(form, x, z, code) for code in range(len(form.priors))]
    scores = [f"{scores[1]} - {scores[0]}"] if len(scores) == 2 else scores
    return [stages.value(one, z) for one in scores]


def _check_size(terms: int) -> None:
    if terms > MOST_TERMS:
        raise OptionError(
            f"As SQL this model has {terms:,} terms, and the limit is {MOST_TERMS:,}. Learn a "
            "smaller one, such as with --effort quick."
        )


def _weighted(values: Sequence[str], weights: np.ndarray, *more: str) -> str:
    terms = [
        f"{real(weight)} * {one}" for one, weight in zip(values, weights, strict=True) if weight
    ]
    return total([*terms, *more])


def _trees(form: Trees, x: Sequence[str], output: int) -> str:
    parts = output - form.outputs
    trees = np.flatnonzero((parts >= 0) & (parts < form.value.shape[1]))
    return total(
        [
            real(form.baseline[output]),
            *(_tree(form, x, tree, parts[tree]) for tree in trees.tolist()),
        ]
    )


def _tree(form: Trees, x: Sequence[str], tree: int, part: int) -> str:
    """Only the smaller side nests, which keeps it shallow. The larger goes on as the next WHEN."""
    tails: dict[int, str] = {}

    def whole(tail: str) -> str:
        return tail.removeprefix("ELSE ") if tail.startswith("ELSE") else f"CASE {tail} END"

    for node in range(form.starts[tree + 1] - 1, form.starts[tree] - 1, -1):
        if form.feature[node] < 0:
            tails[node] = f"ELSE {real(form.value[node, part])}"
            continue
        left, right = tails.pop(form.left[node]), tails.pop(form.left[node] + 1)
        is_left, value = len(left) <= len(right), x[form.feature[node]]
        test = f"{value} {'<=' if is_left else '>'} {real(form.threshold[node])}"
        if form.category_set[node] >= 0:
            bits = np.unpackbits(form.category_sets[form.category_set[node]], bitorder="little")
            codes = ",".join(map(str, np.flatnonzero(bits))) or "-1"
            test = f"{value} {'IN' if is_left else 'NOT IN'} ({codes})"
        test += f" OR {value} IS NULL" if form.missing_left[node] == is_left else ""
        nested, rest = (left, right) if is_left else (right, left)
        tails[node] = f"WHEN {test} THEN {whole(nested)} {rest}"
    return whole(tails[form.starts[tree]])


def _linear(form: Linear, x: Sequence[str], output: int) -> str:
    segments, terms = form.segments, [real(form.intercept[output])]
    for feature, (value, edges) in enumerate(zip(x, segments.edges, strict=True)):
        own = slice(segments.starts[feature, 0], segments.starts[feature, 0] + len(edges) + 1)
        lines = [
            real(height) + (f" + {real(slope)} * ({value} - {real(origin)})" if slope else "")
            for origin, height, slope in zip(
                segments.origins[own],
                segments.heights[own, output],
                segments.slopes[own, output],
                strict=True,
            )
        ]
        cases = (
            f"WHEN {value} < {real(edge)} THEN {line}"
            for edge, line in zip(edges[1:], lines[1:], strict=False)
        )
        terms.append(f"CASE {' '.join(cases)} ELSE {lines[-1]} END")
    for factors, weights in zip(form.products.factors, form.products.weights, strict=True):
        offsets = (
            f"coalesce({x[at]} - {real(form.centres[at])}, 0)" for at in factors[factors >= 0]
        )
        terms.append(" * ".join([real(weights[output]), *offsets]))
    return total(terms)


def _scaled(scaling: Scaling, x: Sequence[str]) -> Iterator[str]:
    for column, (feature, code) in enumerate(zip(scaling.owners, scaling.codes, strict=True)):
        value = f"coalesce({x[feature]}, {real(scaling.typical[feature])})"
        if code != NUMBER:
            value = (
                f"CASE WHEN {x[feature]} {'IS NULL' if code == BLANK else f'= {code}'} THEN "
                "1 ELSE 0 END"
            )
        z = f"(({value} - {real(scaling.centres[column])}) * {real(scaling.factors[column])})"
        bend = scaling.bends[column]
        yield f"{z} / sqrt(1 + power({real(bend)} * {z}, 2))" if bend else z


def _kernel(form: Kernel, z: list[str], dialect: Dialect, stages: Stages) -> list[str]:
    likeness, is_radial = form.likeness, form.likeness.degree == RADIAL
    right = likeness.right(likeness.left(form.vectors))
    squares = total([f"{one} * {one}" for one in z])
    own = stages.value(f"{real(-likeness.gamma * is_radial)} * {squares}", z)
    if likeness.degree == 1:
        right, weights = right @ form.weights, np.eye(form.n_outputs)
    else:
        weights = form.weights
    _check_size(right.size * (form.n_outputs if len(weights) > 1_000 else 1))
    alike = [
        f"exp({dialect.greatest}({one}, {_LEAST_EXPONENT}))"
        if is_radial
        else f"power({one}, {likeness.degree})"
        for one in (_weighted([*z, own, "1"], vector) for vector in right.T)
    ]
    if form.n_outputs > 1 and len(alike) <= 1_000:
        alike = [stages.value(one, [own]) for one in alike]
    return [
        stages.value(_weighted(alike, column, real(intercept)), [own, *alike])
        for column, intercept in zip(weights.T, form.intercept, strict=True)
    ]


def _layers(form: Layers, z: list[str], dialect: Dialect, stages: Stages) -> list[str]:
    _check_size(len(form.weights))
    curves = {
        "relu": dialect.greatest + "({}, 0e0)",
        "tanh": "tanh({})",
        "sigmoid": "(1 + tanh({} / 2)) / 2",
    }
    for layer in form.layers:
        curve = "{}" if layer is form.layers[-1] else curves[ACTIVATIONS[form.activation]]
        z = [stages.value(curve.format(_weighted([*z, "1"], unit)), z) for unit in layer.T]
    return z


def _log_likelihood(form: Gaussian, x: Sequence[str], z: list[str], code: int) -> str:
    _check_size(form.precisions.size)
    apart = [f"({one} - {real(mean)})" for one, mean in zip(z, form.means[code], strict=True)]
    terms = [real(form.priors[code])]
    for column, precision in enumerate(form.precisions[code]):
        pull = (
            _weighted(apart, precision)
            if precision.ndim
            else f"{real(precision)} * {apart[column]}"
        )
        term = f"-({pull} * {apart[column]} + {real(form.log_variances[code, column])}) / 2"
        if not precision.ndim:  # A blank then says nothing.
            rate, value = real(form.rates[code, column]), x[form.scaling.owners[column]]
            term = f"CASE WHEN {value} IS NULL THEN 0 ELSE {term} + {rate} * {z[column]} END"
        terms.append(f"({term})")
    return total(terms)
