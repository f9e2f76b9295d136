"""Say where a text left the grammar, and what was probably meant."""

from collections.abc import Iterator
from typing import Any

_EXPECTED = {"DOT": "a full stop", "COMMA": "a comma", "RPAR": "a closing bracket", "RBRACE": "}"}


def complaint(error: Any, text: str) -> tuple[int, str]:
    token = getattr(error, "token", None)
    expected = [words for name, words in _EXPECTED.items() if name in getattr(error, "accepts", ())]
    if token is None or token.type != "$END":
        found = str(token or error.char)
        for mark, fix in _slips(found, error):
            if mark:
                return error.line, f"“{found}” cannot stand here. {fix}"
        before = text[: error.pos_in_stream].rsplit("\n", 1)[-1].strip()
        place = f"after “{before[-30:]}”" if before else "at the start of the line"
        fix = f" Is {' or '.join(expected)} missing before it?" if expected else ""
        return error.line, f"“{found[:30]}” cannot stand {place}.{fix}"
    return text.count(
        "\n"
    ) + 1, f"It ends too soon. Is {' or '.join(expected) or 'something'} missing?"


def _slips(found: str, error: Any) -> Iterator[tuple[bool, str]]:
    yield found in "“”‘’'", 'Put text in plain double quotes: "like this".'
    yield found == '"', "Close the quotes on the same line."
    yield (
        found == "#",
        "The directives are #say, #ask, #facts, #table, #defined, #show, #entrench, #when, "
        "#context and #strategy.",
    )
    yield found in "，。（）", "Use the ASCII comma, full stop and brackets."
    is_capital = found[:1].isupper() and {"NAME"} <= set(getattr(error, "accepts", None) or ())
    yield is_capital, "A predicate starts with a small letter, and a variable with a capital."
