"""Everything that a model file holds beside its arrays. docs/model-format.md describes it."""

from typing import Literal

from msgspec import Struct, field

from whyso.tables.features.fitted import Features
from whyso.tables.joins import Join
from whyso.tables.readings import Reading
from whyso.workflow.decisions import Decision
from whyso.workflow.findings import Finding
from whyso.workflow.monitoring.reference import Reference
from whyso.workflow.target import Target

Interval = tuple[float, float]
Rows = Literal["all", "new", "returning"]


class Score(Struct, frozen=True):
    """One measure on the test rows. None is a figure that those rows cannot give."""

    value: float | None
    interval: Interval | None
    baseline: float | None
    rule: float | None  # Of the best single rule.


class Segment(Struct, frozen=True):
    """The headline score on the new entities alone, or on the returning ones."""

    name: Rows
    rows: int
    score: float
    interval: Interval


class Subgroup(Struct, frozen=True):
    column: str
    value: str
    rows: int
    figures: dict[str, float | None]
    higher: list[str]  # The kinds of error in `figures` that exceed the others' beyond chance.
    asked: bool  # The user named its column.


class Evaluation(Struct, frozen=True):
    metric: str
    score: float | None
    interval: Interval | None
    baseline: float | None
    beats_baseline: bool
    split: Literal["random", "time", "group"]
    time: str | None
    group: str | None
    test_period: tuple[str, str] | None
    train_rows: int
    test_rows: int
    rows_scored: Rows
    segments: list[Segment]
    scores: dict[str, Score]
    baseline_class: int
    confusion: list[list[int]]  # [actual class][predicted class]
    calibration: list[tuple[float, float, int]]  # Predicted and actual means, and rows.
    rule: str | None
    subgroups: list[Subgroup]
    random_split_score: float | None = None
    last_rows_score: float | None = None


class Entry(Struct, frozen=True):
    """A learner's result on the validation folds."""

    name: str
    settings: str
    weight: float  # In the model that ships.
    loss: float
    score: float | None
    training_loss: float
    training_score: float | None


class Training(Struct, frozen=True):
    learner: str  # As the user asked for it.
    leaderboard: list[Entry]  # What ships comes first.
    folds: int
    folds_kind: Literal["random", "time", "group"]
    loss_by_round: list[float]  # Of the best boosted trees, if any were tried.
    learning_curve: list[tuple[int, float | None, float | None]]  # Rows, training, validation.
    stopped: bool  # By the time limit.
    sampled_rows: int | None = None  # Where only the trees that ship learned from all the rows.


class Effect(Struct, frozen=True):
    """How one column moves predictions, in points of risk or in the target's units."""

    label: str
    share: float  # Of all the movement.
    summary: str
    shape: Literal["curve", "steps", "bars", "none"] = "none"
    axis: str = ""
    x: list[float | str] = []
    y: dict[str, list[float]] = {}  # By class, where there are more than two.


class Pair(Struct, frozen=True):
    """Two columns that do together what neither does alone."""

    columns: list[str]
    share: float  # Of the variance of the raw score.
    message: str


class Profile(Struct, frozen=True):
    """What a column was like in training, and how much the model relies on it."""

    name: str
    reliance: float
    blank_share: float
    zero_share: float
    sizes: tuple[float, float, float] | None = None  # Least, middle and greatest, but for 0s.


class Audit(Struct, frozen=True):
    """What `whyso.audit` gives."""

    target: Target
    rows: int
    columns: list[str]  # Those that a model may use.
    split: Literal["random", "time", "group"]
    time: str | None
    group: str | None
    findings: list[Finding]


class Schema(Struct, frozen=True):
    """How a model of any kind reads a table."""

    table: str
    rows: int
    readings: list[Reading]  # Of every column.
    ids: list[str]
    joins: list[Join]
    features: Features
    profiles: list[Profile]

    @property
    def readings_by_name(self) -> dict[str, Reading]:
        return {one.name: one for one in self.readings}

    def check(self) -> None:
        described, used = set(self.readings_by_name), set(self.features.columns)
        if not described >= used == {profile.name for profile in self.profiles}:
            raise ValueError("its columns differ")


class Promise(Struct, frozen=True):
    """The scores that new outcomes are held against."""

    metric: str
    scores: dict[str, Score]
    time: str | None = None
    group: str | None = None
    quantile: float | None = None


class Asked(Struct, frozen=True):
    """The options of `learn` that the rest of a card does not show."""

    time: str | None = None
    group: str | None = None
    keep: list[str] = []
    slices: list[str] = []
    quantile: float | None = None
    effort: str = "normal"
    settings: dict[str, str] = {}


class Comparison(Struct, frozen=True):
    """A refitted model and the old one, on rows that the refitted recipe did not learn from."""

    metric: str
    rows: int
    period: tuple[str, str] | None
    old: float | None
    new: float | None
    gain: Interval | None  # Of the new over the old; above 0 is better.
    unseen: bool  # The old one is known not to have learned from these rows either.


class Predicting(Schema, frozen=True, kw_only=True):
    """What it takes to predict and to monitor, whoever fitted the form."""

    target: Target
    form: str
    decision: Decision
    reference: Reference | None = None  # Format 1 has none.

    def promise(self) -> Promise | None:
        raise NotImplementedError


class ImportedCard(Predicting, frozen=True, kw_only=True):
    origin: str  # Such as "LightGBM".
    measured: Promise | None

    def promise(self) -> Promise | None:
        return self.measured


class Card(Predicting, frozen=True, kw_only=True):
    findings: list[Finding]
    evaluation: Evaluation
    training: Training
    about: list[tuple[str, list[str]]]  # The form in its own terms: sentences, and their details.
    effects: list[Effect]
    pairs: list[Pair]
    notes: list[str]  # How the file was read.
    answers: dict[str, str]
    seed: int
    asked: Asked = field(default_factory=Asked)
    comparison: Comparison | None = None

    def promise(self) -> Promise:
        tested = self.evaluation
        quantile = 0.5 if tested.metric == "MAE" else self.asked.quantile
        metric = "MAE" if tested.metric == "quantile loss" and not quantile else tested.metric
        return Promise(metric, tested.scores, tested.time, tested.group, quantile)
