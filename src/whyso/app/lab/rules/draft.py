"""What a browser has typed, and the `Rules` that it makes within the lab's limits."""

import msgspec

from whyso.app.lab.rules.starters import tables_of
from whyso.core.errors import LimitError
from whyso.reason import Rules
from whyso.reason.rules.language.parsing import parse_program

MOST_CHARACTERS = 50_000
MOST_FACTS = 20_000
MOST_FIRINGS = 300
MOST_SECONDS = 1.0  # For one call of the engine.


class Draft(msgspec.Struct):
    rules: str = ""
    facts: str = ""
    example: str = ""  # Whose tables the rules may name.
    earlier_facts: str | None = None
    question: str = ""
    first: bool = False
    replies: dict[str, str] = {}  # By the fact that was asked for.

    def loaded(self, facts: str | None = None) -> Rules:
        rules_text = _checked(self.rules, "the rules")
        facts_text = _checked(self.facts if facts is None else facts, "the facts")
        shipped = tables_of(self.example)
        named = [
            one for one in parse_program(rules_text, "the rules")[0].files if one.path in shipped
        ]
        rules = Rules(
            rules_text,
            folder=None,
            max_facts=MOST_FACTS,
            time_limit=MOST_SECONDS,
            tables={one.predicate: shipped[one.path] for one in named if one.by_column},
            facts={one.predicate: shipped[one.path] for one in named if not one.by_column},
        )
        if (program := parse_program(facts_text, "the facts")[0]).rules:
            raise program.error(
                program.rules[0].line,
                "This is no plain fact. Start each name with a small letter or put it in double "
                "quotes, or move the line to the rules.",
            )
        settings = program.shown, program.declared, program.entrenchments, program.sentences
        if any(settings) or program.productions or program.files or program.questions:
            raise program.error(0, "Move the lines that have a # to the rules.")
        rules.add(facts_text, source="the facts")
        return rules


def _checked(text: str, name: str) -> str:
    if len(text) > MOST_CHARACTERS:
        raise LimitError(
            f"In {name}: the lab takes {MOST_CHARACTERS:,} characters, and here are "
            f"{len(text):,}. Download the text, and run it with whyso rules."
        )
    # The comment makes the last full stop needed, as it is once the two texts are one file.
    return f"{text.rstrip()} %\n"
