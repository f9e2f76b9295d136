"""A synthetic early-warning table: which pupils will fail the year, as seen in November."""

import numpy as np
import polars as pl

_PUPILS_A_GRADE = 300
_GRADES = (9, 10, 11, 12)
_YEARS = (2022, 2023, 2024, 2025)
_SUPPORT = {"Parent": 0.0, "Tutor": -0.3, "None": 0.5}


def school_tables(seed: int) -> dict[str, pl.DataFrame]:
    """Three years with their outcomes, and a fourth without. `catch_up_class` is a leak.

    The fourth's outcomes come apart, and so does a copy of it in which a rate became a percentage.
    """
    random = np.random.default_rng(seed)
    n = _PUPILS_A_GRADE * (len(_GRADES) + len(_YEARS) - 1)
    ability, diligence = random.normal(size=(2, n))
    campus = random.choice(["Harbour", "Hillside", "Old Town"], n)
    support = random.choice(list(_SUPPORT), n, p=[0.6, 0.15, 0.25])
    years = []
    for passed, year in enumerate(_YEARS):
        pupils = np.arange(_PUPILS_A_GRADE * len(_GRADES)) + passed * _PUPILS_A_GRADE
        m = len(pupils)
        effort = 0.8 * diligence[pupils] + 0.6 * random.normal(size=m)
        attendance = 1 / (1 + np.exp(-2.4 - 0.8 * effort - 0.4 * random.normal(size=m)))
        homework = 1 / (1 + np.exp(-1.5 - 0.9 * effort - 0.5 * random.normal(size=m)))
        quizzes = 68 + 10 * ability[pupils] + 3 * effort + 7 * random.normal(size=(2, m))
        odds = -2.8 - 1.1 * ability[pupils] - 7 * (attendance - 0.9) - 2.5 * (homework - 0.8)
        odds += np.array([_SUPPORT[kind] for kind in support[pupils]])
        failed = random.random(m) < 1 / (1 + np.exp(-odds))
        # The school fills this in after the exam, so in November it is "no" for everybody.
        catching_up = (random.random(m) < np.where(failed, 0.93, 0.02)) & (year != _YEARS[-1])
        columns = {
            "pupil_id": [f"{pupil + 1:05}" for pupil in pupils],
            "school_year": f"{year}-{year % 100 + 1}",
            "campus": campus[pupils],
            "grade": _GRADES[-1] - np.arange(m) // _PUPILS_A_GRADE,
            "home_support": support[pupils],
            "attendance": attendance.round(2),
            "homework_rate": homework.round(2),
            "quiz_1": quizzes[0].clip(0, 100).round(),
            "quiz_2": np.where(random.random(m) < 0.04, np.nan, quizzes[1].clip(0, 100).round()),
            "catch_up_class": np.where(catching_up, "yes", "no"),
            "failed": np.where(failed, "yes", "no"),
        }
        years.append(
            pl.DataFrame(columns).with_columns(pl.col("quiz_1", "quiz_2").cast(int, strict=False))
        )
    later = years[-1].drop("failed")
    return {
        "school.csv": pl.concat(years[:-1]),
        "school_next_year.csv": later,
        "school_results.csv": years[-1].select("pupil_id", "failed"),
        "school_new_platform.csv": later.with_columns((pl.col("homework_rate") * 100).round()),
    }
