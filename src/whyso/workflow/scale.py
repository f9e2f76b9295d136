"""Learn from more rows than one process holds: choose on a sample, then boost on them all."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from whyso.core.crew import ALONE, Crew
from whyso.core.result import Result
from whyso.learners.rows import Rows
from whyso.learners.trees.form import Trees
from whyso.tables.cells import Cells
from whyso.tables.features.fitted import Features
from whyso.tables.parsing.folders import Folder
from whyso.tables.parsing.frames import stacked
from whyso.tables.parts import Part, as_folder, compact, folder_parts
from whyso.tables.readings import Reading
from whyso.workflow.audit.hygiene import slip_limits
from whyso.workflow.batch import read_column
from whyso.workflow.candidates import Boosted
from whyso.workflow.intake import Intake
from whyso.workflow.monitoring.labels import outcomes_in
from whyso.workflow.options import Options
from whyso.workflow.selection import Encoded, Tried
from whyso.workflow.target import Target

MOST_GATHERED_ROWS = 1_000_000  # For the learner boosting.
MOST_GATHERED_CELLS = 200_000_000  # For the default, which is better where it fits.
SAMPLE_ROWS = 500_000
_SAMPLE_CELLS = 20_000_000


def too_large_to_gather(table: object, options: Options, crew: Crew) -> Folder | None:
    if crew is ALONE or options.join or options.loss not in (None, "squared"):
        return None
    folder = as_folder(table) if options.learner in ("auto", "boosting") else None
    if folder and folder.rows * len(folder.columns) > MOST_GATHERED_CELLS:
        return folder
    return (
        folder
        if folder and options.learner == "boosting" and folder.rows > MOST_GATHERED_ROWS
        else None
    )


def sample_of(folder: Folder, crew: Crew) -> Cells:
    """Drawn evenly, and in the order of the files."""
    share = min(SAMPLE_ROWS, _SAMPLE_CELLS // len(folder.columns)) / folder.rows
    jobs = [(part, place, share) for place, part in enumerate(folder_parts(folder))]
    return Cells(folder.name, stacked(crew.all(_some_rows, jobs)))


def _some_rows(part: Part, place: int, share: float) -> pl.DataFrame:
    frame = part().frame
    return compact(frame.filter(np.random.default_rng(place).random(frame.height) < share))


class _Encoding(NamedTuple):
    readings: dict[str, Reading]
    features: Features
    target: Target
    limits: tuple[float, float]  # Of the target, beyond which a value is a slip.

    def rows(self, part: Part) -> Rows:
        cells = part()
        y = outcomes_in(cells, self.target, self.readings[self.target.name])
        kept = (y >= self.limits[0]) & (y <= self.limits[1])
        columns = {
            name: read_column(self.readings[name], cells, None)[0].take(kept)
            for name in self.features.columns
        }
        return Rows(self.features.encode(columns), y[kept])


def boost_folder(
    folder: Folder, intake: Intake, best: Tried, sample: Encoded, crew: Crew
) -> Result[Trees]:
    """The trees that `best` stands for, with the encoders that were fitted on the sample."""
    from whyso.learners.trees.parallel.boosting import boost_parts

    assert isinstance(best.candidate, Boosted)
    data, material = intake.data, sample.material
    encoding = _Encoding(intake.table.readings, sample.features, data.target, slip_limits(data))
    return boost_parts(
        [partial(encoding.rows, part) for part in folder_parts(folder)],
        data.loss,
        best.candidate.plan_for(material, best.setting, folder.rows / best.fold_rows),
        material.is_category,
        crew,
        seed=data.seed,
        time_limit=intake.options.time_limit,
    ).unless_interrupted()
