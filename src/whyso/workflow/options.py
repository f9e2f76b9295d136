"""What a user can say about a project, checked before any work is done."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypedDict

from whyso.core.errors import OptionError, chosen
from whyso.core.slices import check_time_limit
from whyso.tables.cells import TableSource

TASKS = ("binary", "multiclass", "regression")
LEARNERS = (
    *("auto", "boosting", "tree", "forest", "extra-trees", "adaboost", "linear", "polynomial"),
    *("additive", "gradient-descent", "neighbours", "naive-bayes", "lda", "qda", "svm", "mlp"),
)
_OTHER_NAMES = {
    **dict.fromkeys(["ridge", "logistic"], "linear"),
    **dict.fromkeys(["knn", "neighbors"], "neighbours"),
    **dict.fromkeys(["sgd", "descent"], "gradient-descent"),
    "bayes": "naive-bayes",
}
EFFORTS = ("quick", "normal", "thorough")
LOSSES = ("squared", "absolute", "quantile")
FILE_ORDER = "file-order"
NONE = "none"

# No statistic can answer these, so the report carries the user's answers or leaves them open.
QUESTIONS = {
    "use": "What will be done with a prediction?",
    "source": "Where did the rows come from?",
    "labels": "Who made the labels?",
    "goal": "Is the label what you really care about?",
    "harm": "Who bears an error?",
}


class Keywords(TypedDict, total=False):
    """The keywords of `learn` and `audit`. docs/learning.md explains each."""

    task: str | None
    positive: object
    time: str | None
    group: str | None
    keep: str | Sequence[str]
    drop: str | Sequence[str]
    kinds: Mapping[str, str]
    order: Mapping[str, Sequence[str]]
    join: TableSource | Sequence[TableSource]
    cost: Mapping[str, float] | None
    capacity: int | float | None
    loss: str | None
    quantile: float | None
    slices: str | Sequence[str]
    answers: Mapping[str, str]
    learner: str
    settings: Mapping[str, Any]
    effort: str
    seed: int
    time_limit: float | None
    encoding: str | None
    sheet: str | None
    dates: str | None
    like: Any
    workers: int | None
    scheduler: Any


@dataclass
class Options:
    task: str | None = None
    positive: object = None
    time: str | None = None
    group: str | None = None
    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    kinds: Mapping[str, str] = field(default_factory=dict)
    order: Mapping[str, Sequence[str]] = field(default_factory=dict)
    join: Sequence[TableSource] = ()
    cost: Mapping[str, float] | None = None
    capacity: int | float | None = None
    loss: str | None = None
    quantile: float | None = None
    slices: Sequence[str] = ()
    answers: Mapping[str, str] = field(default_factory=dict)
    learner: str = "auto"
    settings: Mapping[str, Any] = field(default_factory=dict)
    effort: str = "normal"
    seed: int = 0
    time_limit: float | None = None
    encoding: str | None = None
    sheet: str | None = None
    dates: str | None = None
    workers: int | None = None
    scheduler: Any = None

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        for name in keywords:
            chosen(name, [one.name for one in fields(cls)], "option")
        return cls(**{name: value for name, value in keywords.items() if value is not None})

    def __post_init__(self) -> None:
        for name in ("keep", "drop", "slices", "join"):
            setattr(self, name, one_or_many(getattr(self, name)))
        spelt = str(self.learner).strip().lower().replace("_", "-").replace(" ", "-")
        self.learner = chosen(_OTHER_NAMES.get(spelt, spelt), LEARNERS, "learner")
        self.effort = chosen(self.effort, EFFORTS, "effort")
        self.task = self.task and chosen(self.task, (*TASKS, "classification"), "task")
        self.loss = self.loss and chosen(self.loss, LOSSES, "loss")
        self.answers = {
            chosen(key, list(QUESTIONS), "question"): str(text)
            for key, text in self.answers.items()
        }
        check_time_limit(self.time_limit)
        if not 0 <= self.seed < 2**32 - 2 or self.seed != int(self.seed):
            raise OptionError(f"The seed is {self.seed}. Give a whole number from 0 to 4 billion.")
        if self.quantile is not None or self.loss == "quantile":
            if not 0 < (self.quantile or 0) < 1 or self.loss not in (None, "quantile"):
                raise OptionError("Quantile loss needs a quantile between 0 and 1: --quantile 0.9.")
            self.loss = "quantile"
        if self.cost is not None:
            self.cost = _costs(self.cost)
        if self.capacity is not None and not (
            0 < self.capacity < 1 or (1 <= self.capacity < math.inf and self.capacity % 1 == 0)
        ):
            raise OptionError(
                f"The capacity is {self.capacity}. Give a number of rows, or a share below 1."
            )


def one_or_many(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | set | frozenset) else [given]


def _costs(given: Mapping[str, float]) -> dict[str, float]:
    costs = {"miss": 1.0, "false_alarm": 1.0}
    for name, cost in given.items():
        if not isinstance(cost, int | float) or not 0 < cost < math.inf:
            raise OptionError(f"The cost of {name!r} is {cost!r}. Give a number above 0.")
        spelt = name.strip().replace("-", "_").replace(" ", "_")
        costs[chosen(spelt, list(costs), "cost")] = float(cost)
    return costs
