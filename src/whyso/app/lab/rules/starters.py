"""What the editors hold at first: the shipped examples, with their facts set apart."""

from functools import cache
from typing import NamedTuple

import polars as pl

from whyso.examples.catalogue import EXAMPLES
from whyso.examples.example import text_of


class Starter(NamedTuple):
    title: str
    about: str
    rules: str = ""
    facts: str = ""
    question: str = ""
    goal: str = ""  # To consult on.


_INTERVIEW = """
#ask moved_in(P, Day) "On which day did {P} move in?".
#ask status(P, Status) "Is {P} employed, unemployed, retired, a student or a refugee?".
#ask household_size(P, Size) "How many live in the household of {P}?".
#ask savings(P, Savings) "How much has {P} saved?".
#ask age(P, Age) "How old is {P}?".
#ask disabled(P, Answer) "Is {P} disabled?".
#ask heating_bill(P, Bill) "What is the yearly heating bill of {P}?".
"""
_LATECOMERS = """\
% Two more, beside those in the tables.
applicant(ann). age(ann, 71). status(ann, retired).
household_size(ann, 1). moved_in(ann, "2019-05-01").
savings(ann, 9000). disabled(ann, no).
heating_bill(ann, 1200). income(ann, pension, 1100).

% Consult to fill in the rest.
applicant(bo). income(bo, wages, 1500).
"""


@cache
def starters() -> dict[str, Starter]:
    return {
        "animals": Starter(
            "Animals",
            "In the facts, change swifty's spots to stripes.",
            *_apart(text_of("animals.lp")),
            "is(swifty, tiger)",
            "is(rex, Kind)",
        ),
        "groceries": Starter(
            "Groceries",
            "Production rules fill the bags. Take the crisps off the order.",
            *_apart(text_of("groceries.lp")),
            "packed(Item, 2)",
        ),
        "eligibility": Starter(
            "Eligibility",
            "A policy over two synthetic tables with blank cells. Make ann 80, or 17.",
            text_of("policy.lp") + _INTERVIEW,
            _LATECOMERS,
            "eligible(a007)",
            "award(bo, Amount)",
        ),
        "blank": Starter("Blank", "Write rules and facts of your own."),
    }


@cache
def tables_of(example: str) -> dict[str, pl.DataFrame]:
    """By file name, as `whyso example` writes them."""
    return EXAMPLES[example].tables(0) if example in EXAMPLES.keys() & starters().keys() else {}


def _apart(text: str) -> tuple[str, str]:
    """The paragraphs of rules, and those of facts."""
    paragraphs = text.strip().split("\n\n")
    facts = [one for one in paragraphs[1:] if "#" not in one and ":-" not in one]
    rules = [one for one in paragraphs if one not in facts]
    return "\n\n".join(rules) + "\n", "\n\n".join(facts) + "\n"
