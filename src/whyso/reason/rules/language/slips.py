"""Say where a text left the grammar, and what was probably meant."""

import re
from collections.abc import Iterator
from typing import Any

_EXPECTED = {"DOT": "a full stop", "COMMA": "a comma", "RPAR": "a closing bracket", "RBRACE": "}"}
_HABITS = {
    r"\\\+": "Write not for \\+.",
    "=<": "Write <= for =<.",
    r"\\=": "Write != for \\=.",
    r"is\s": "Write = for is.",
    r"\*\*": "There is no **. Multiply, or use a rule that counts.",
    "#const": "There is no #const. State it as a fact, such as limit(5), and use limit(L).",
}


def complaint(error: Any, text: str) -> tuple[int, str]:
    token, accepted = getattr(error, "token", None), getattr(error, "accepts", None) or ()
    expected = " or ".join(words for name, words in _EXPECTED.items() if name in accepted)
    is_end = token is not None and token.type == "$END"
    earlier = re.sub(
        r"(?m)^\s*%.*",
        lambda found: "\n" * found[0].count("\n"),
        text if is_end else text[: error.pos_in_stream],
    )
    line = earlier.rstrip().count("\n") + 1
    if is_end:
        return line, f"It ends too soon. Is {expected or 'something'} missing?"
    found = str(token or error.char)[:30]
    near = text[max(error.pos_in_stream - 1, 0) :]
    for habit, fix in _HABITS.items():
        if re.match(f".?{habit}", near, re.DOTALL):
            return error.line, fix
    for mark, fix in _slips(found, error):
        if mark:
            return error.line, f"“{found}” cannot stand here. {fix}"
    if line < error.line and expected:
        return line, f"Is {expected} missing at its end? Line {error.line} goes on with “{found}”."
    before = earlier.rsplit("\n", 1)[-1].strip()
    place = f"after “{before[-30:]}”" if before else "at the start of the line"
    fix = f" Is {expected} missing before it?" if expected else ""
    return error.line, f"“{found}” cannot stand {place}.{fix}"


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
