"""Gradient descent on a linear model: on all rows at once, on mini-batches, or a row at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from whyso.core.kernel import kernel
from whyso.core.result import Result, Status
from whyso.core.slices import run_in_slices
from whyso.core.why import Why
from whyso.display.text import counted, figure
from whyso.learners.losses import Loss

_SQUARED, _QUANTILE, _LOGISTIC, _SOFTMAX = range(4)
_LOSSES = ("squared", "quantile", "logistic", "softmax")
_BENDS = (2.0, 2.0, 0.25, 0.5)  # The greatest second derivative of each.
_RUNAWAY = 1e6
_PATIENCE = 10


@dataclass(frozen=True)
class DescentPlan:
    rate: float | None = None  # By default a safe one, which shrinks where steps are noisy.
    batch_rows: int | None = None
    epochs: int = 1000
    tolerance: float | None = 1e-7  # It stops when the loss no longer falls by this share.
    shuffle: bool = True


def descend(
    matrix: np.ndarray,
    y: np.ndarray,
    loss: Loss,
    plan: DescentPlan,
    *,
    start: np.ndarray | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    steps: bool = False,
) -> Result[np.ndarray]:
    """The weights, (columns + 1, outputs) with the intercept last, that lower the mean loss.

    If it diverges the status is "stopped", and `stats["suggested_rate"]` is one that will not.
    `stats["marks"]` holds the first steps, and ever fewer of the later ones.
    """
    descent = _Descent(matrix, y, loss, plan, start, seed)
    run = run_in_slices(
        descent,
        "Descending",
        total=plan.epochs * descent.per_epoch,
        time_limit=time_limit,
        steps=steps,
    )
    stats = {
        **run.stats,
        "steps": descent.done,
        "rate": descent.rate,
        "losses": descent.losses,
        "diverged": descent.diverged,
        "suggested_rate": descent.safe_rate,
        "marks": [*descent.marks, descent.step()][
            : len(descent.marks) + (descent.marks[-1]["step"] != descent.done)
        ],
    }
    claim = (
        f"In {counted(descent.done, 'step', 'steps')} at a rate of {figure(descent.rate)}, the "
        f"loss went from {figure(descent.losses[0], digits=5)} to "
        f"{figure(descent.losses[-1], digits=5)}."
    )
    if descent.diverged:
        claim = f"Gradient descent diverges. {claim}"
        if descent.rate > descent.limit:
            limit = figure(descent.limit, digits=4)
            claim += f" Above {limit}, each step overshoots by more than it gains."
        claim += f" Try a rate of {figure(descent.safe_rate, digits=2)}."
    status: Status = "stopped" if run.stopped_by or descent.diverged else "solved"
    facts = {name: stats[name] for name in ("steps", "rate", "diverged", "suggested_rate")}
    return Result(descent.weights.T, status, stats, lambda: Why(claim, "descent", facts), run.steps)


class _Descent:
    def __init__(
        self,
        matrix: np.ndarray,
        y: np.ndarray,
        loss: Loss,
        plan: DescentPlan,
        start: np.ndarray | None,
        seed: int,
    ) -> None:
        n, baseline = len(y), loss.baseline(y)
        self.rows, self.y = (
            np.column_stack([matrix, np.ones(n)]).astype(np.float64, "C"),
            y.astype(np.float64),
        )
        self.loss, self.plan, self.kind = loss, plan, _LOSSES.index(loss.name)
        self.weights = np.zeros((len(baseline), self.rows.shape[1]))
        if start is not None:
            self.weights[:] = start.T
        elif plan.rate is None:
            self.weights[:, -1] = baseline
        self.gradient, self.errors = np.zeros_like(self.weights), np.zeros(len(baseline))
        self.batch = min(plan.batch_rows or n, n)
        self.per_epoch, self.order = -(-n // self.batch), np.arange(n)
        self.random = np.random.default_rng(seed)
        self.losses, self.done, self.stale, self.diverged = [self._mean_loss()], 0, 0, False
        self.lowest = self.losses[0]
        self.marks: list[Mapping[str, Any]] = []
        # A small batch meets the curvature of its largest row, and not only the table's.
        whole = float(np.linalg.eigvalsh(self.rows.T @ self.rows / n)[-1])
        share = (n - self.batch) / (self.batch * max(n - 1, 1))
        bend = _BENDS[self.kind] * (whole + share * ((self.rows**2).sum(axis=1).max() - whole))
        self.safe_rate = 1 / float(bend)
        self.limit = 1 / whole if self.kind == _SQUARED else np.inf
        if self.kind == _QUANTILE:  # Its gradient has no unit, so the rate needs the target's.
            spread = float(np.abs(y - np.median(y)).mean()) or 1.0
            self.safe_rate *= spread / (4 * loss.level * (1 - loss.level))
        self.rate = plan.rate or self.safe_rate
        self.shrinks = plan.rate is None and (self.batch < n or self.kind == _QUANTILE)
        self._rate_now = self.rate

    def advance(self, units: int) -> bool:
        stop = self.done + units
        while self.done < stop:
            within = self.done % self.per_epoch
            if not within and self.plan.shuffle and self.per_epoch > 1:
                self.random.shuffle(self.order)
            mark = max(self.done + 1, 5 * self.marks[-1]["step"] // 4 if self.marks else 0)
            count = min(stop - self.done, self.per_epoch - within, mark - self.done)
            rows = self.order[within * self.batch : (within + count) * self.batch]
            self._used = self._rate_now
            self._last_loss = _take_steps(
                self.rows, self.y, rows, self.batch, self.kind, self.loss.level, self._used,
                self.weights, self.gradient, self.errors,
            )  # fmt: skip
            self.done += count
            if self.done == mark:
                self.marks.append(self.step())
            if not self.done % self.per_epoch and self._ends_here():
                return True
        return False

    def step(self) -> Mapping[str, Any]:
        """The loss and gradient on the step's rows before it, and the weights after it."""
        gradient, weights = (
            one[0] if len(one) == 1 else one for one in (self.gradient, self.weights)
        )
        return {
            "step": self.done,
            "rate": self._used,
            "loss": self._last_loss,
            "gradient": gradient.tolist(),
            "weights": weights.tolist(),
        }

    def _mean_loss(self) -> float:
        with np.errstate(all="ignore"):
            return self.loss.mean(self.y, self.rows @ self.weights.T)

    def _ends_here(self) -> bool:
        self.losses.append(loss := self._mean_loss())
        first, tolerance = self.losses[0], self.plan.tolerance
        self.stale = 0 if loss * (1 + (tolerance or 0)) < self.lowest else self.stale + 1
        if self.shrinks and self.stale and self.stale % 2 == 0:
            self._rate_now /= 2
        self.lowest = min(self.lowest, loss)
        settled = tolerance is not None and self.stale >= _PATIENCE
        ends = settled or len(self.losses) > self.plan.epochs or not loss <= _RUNAWAY * first
        # Only a rate of the user's can be too high. A start that was already the best wobbles.
        worse = not loss <= 1.05 * first + 1e-12 and self.rate > self.safe_rate
        self.diverged = ends and (worse or self.rate > self.limit)
        return ends


@kernel
def _take_steps(
    rows: np.ndarray,
    y: np.ndarray,
    order: np.ndarray,
    batch: int,
    kind: int,
    level: float,
    rate: float,
    weights: np.ndarray,
    gradient: np.ndarray,
    errors: np.ndarray,
) -> float:
    """A step for each batch of `order`. Gives the last batch's loss."""
    (n_outputs, width), loss = weights.shape, 0.0
    for start in range(0, len(order), batch):
        own, loss = order[start : start + batch], 0.0
        for output in range(n_outputs):
            for column in range(width):
                gradient[output, column] = 0.0
        for row in own:
            x, highest = rows[row], -np.inf
            for output in range(n_outputs):
                score = 0.0
                for column in range(width):
                    score += weights[output, column] * x[column]
                errors[output], highest = score, max(highest, score)
            if kind == _SQUARED:
                loss, errors[0] = loss + (highest - y[row]) ** 2, 2 * (highest - y[row])
            elif kind == _QUANTILE:
                errors[0] = 2 * ((y[row] < highest) - level) * (y[row] != highest)
                loss += errors[0] * (highest - y[row])
            elif kind == _LOGISTIC:
                loss += np.log1p(np.exp(-abs(highest))) + max(highest, 0.0) - y[row] * highest
                errors[0] = 1 / (1 + np.exp(-highest)) - y[row]
            else:
                total = 0.0
                for output in range(n_outputs):
                    total += np.exp(errors[output] - highest)
                loss += np.log(total) + highest - errors[int(y[row])]
                for output in range(n_outputs):
                    errors[output] = np.exp(errors[output] - highest) / total - (output == y[row])
            for output in range(n_outputs):
                error = errors[output] / len(own)
                for column in range(width):
                    gradient[output, column] += error * x[column]
        loss /= len(own)
        for output in range(n_outputs):
            for column in range(width):
                weights[output, column] -= rate * gradient[output, column]
    return loss
