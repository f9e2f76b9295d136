"""Synthetic applicants for a heating allowance, with a few blank cells."""

import numpy as np
import polars as pl

_APPLICANTS = 200


def applicant_tables(seed: int) -> dict[str, pl.DataFrame]:
    chance, n = np.random.default_rng(seed), _APPLICANTS
    ids = np.array([f"a{number:03}" for number in range(1, n + 1)])
    age = chance.integers(18, 90, n)
    status = chance.choice(
        ["Employed", "Student", "Unemployed", "Refugee"], n, p=[0.6, 0.1, 0.25, 0.05]
    )
    applicants = pl.DataFrame(
        {
            "Applicant ID": ids,
            "Age": age,
            "Status": np.where(age >= 67, "Retired", status),
            "Household size": 1 + chance.poisson(1.2, n),
            "Moved in": np.datetime64("2026-06-30")
            - chance.exponential(2500, n).astype("timedelta64[D]"),
            "Savings": chance.lognormal(8.6, 1.2, n).round(2),
            "Disabled": chance.choice(["Yes", "No"], n, p=[0.12, 0.88]),
            "Heating bill": chance.normal(1400, 300, n).round(2),
        }
    )
    savings = applicants["Savings"].scatter(np.arange(6, n, 23), None)
    earners = np.repeat(np.arange(n), chance.integers(1, 4, n))
    source = chance.choice(
        ["wages", "pension", "child benefit", "rent"], len(earners), p=[0.5, 0.25, 0.15, 0.1]
    )
    monthly = np.where(
        source == "child benefit", 110.5, chance.lognormal(6.7, 0.5, len(earners)).round(2)
    )
    incomes = pl.DataFrame({"Applicant ID": ids[earners], "Source": source, "Monthly": monthly})
    return {"applicants.csv": applicants.with_columns(savings), "incomes.csv": incomes}
