"""The list of examples, and writing one's files."""

from pathlib import Path

import polars as pl

from whyso.core.errors import FileError, OptionError, suggest
from whyso.core.files import StrPath, reading, writing
from whyso.examples import landscapes, puzzles, routes
from whyso.examples.applicants import applicant_tables
from whyso.examples.example import Example, no_tables, text_of
from whyso.examples.rides import ride_tables
from whyso.examples.school import school_tables
from whyso.tables.writing import as_csv


def _tumour_tables(seed: int) -> dict[str, pl.DataFrame]:
    from sklearn.datasets import load_breast_cancer

    tumours = load_breast_cancer()
    table = pl.DataFrame(tumours.data, schema=tumours.feature_names.tolist())
    return {"tumours.csv": table.with_columns(diagnosis=tumours.target_names[tumours.target])}


EXAMPLES = {
    "school": Example(
        "Synthetic: which pupils will fail the year. One column leaks the answer.",
        school_tables,
        (
            "whyso learn school.csv --target failed --cost miss=5,false-alarm=1",
            "whyso predict school.whyso school_next_year.csv --out at_risk.csv",
            "whyso monitor school.whyso school_next_year.csv --outcomes school_results.csv",
            "whyso why school.whyso school_next_year.csv --row 1",
        ),
    ),
    "rides": Example(
        "Synthetic: what a ride costs. Rain in the evening peak adds 23%.",
        ride_tables,
        ("whyso learn rides.csv --target fare", "whyso why rides.whyso rides.csv --id R00042"),
    ),
    "tumours": Example(
        "Real: Breast Cancer Wisconsin (Wolberg, Street and Mangasarian), as scikit-learn "
        "ships it.",
        _tumour_tables,
        (
            "whyso learn tumours.csv --target diagnosis",
            "whyso why tumours.whyso tumours.csv --row 1",
        ),
    ),
    "animals": Example(
        "Rules that tell seven animals apart.",
        no_tables,
        (
            "whyso rules why animals.lp 'is(swifty, cheetah)'",
            "whyso rules why-not animals.lp 'is(swifty, tiger)'",
            "whyso rules consult animals.lp 'is(rex, Kind)' --first",
        ),
        ("animals.lp",),
    ),
    "groceries": Example(
        "Production rules that bag groceries.",
        no_tables,
        ("whyso rules run groceries.lp",),
        ("groceries.lp",),
    ),
    "eligibility": Example(
        "Synthetic: a policy for a heating allowance, over two tables with some blank cells.",
        applicant_tables,
        (
            "whyso rules ask policy.lp 'award(P, Amount)' --out awards.csv",
            "whyso rules why policy.lp 'eligible(a053)'",
            "whyso rules why-not policy.lp 'eligible(a007)'",
        ),
        ("policy.lp",),
    ),
    **routes.EXAMPLES,
    **puzzles.EXAMPLES,
    **landscapes.EXAMPLES,
}


def write_example(name: str, folder: StrPath = ".", seed: int = 0) -> list[Path]:
    """Write the example's files. A different file of the same name is never replaced."""
    if name not in EXAMPLES:
        raise OptionError(f"There is no example {name!r}. {suggest(name, EXAMPLES)}")
    contents = {
        Path(folder, file): as_csv(table).encode()
        for file, table in EXAMPLES[name].tables(seed).items()
    }
    contents |= {Path(folder, file): text_of(file).encode() for file in EXAMPLES[name].texts}
    for path in filter(Path.exists, contents):
        with reading(path) as file:
            if file.read() != contents[path]:
                raise FileError(f"{path} exists, and is not this example. Give another --folder.")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(
            f"Cannot make the folder {folder}: {error.strerror}. Give another --folder."
        ) from None
    for path, content in contents.items():
        with writing(path) as file:
            file.write(content)
    return list(contents)
