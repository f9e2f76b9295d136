"""The errors that a user can cause. Each message names the place, the cause and the fix."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Word = TypeVar("Word", bound=str)

_MOST_LISTED = 12


class WhysoError(Exception):
    """The base of every error that a user can cause."""


class DataError(WhysoError, ValueError):
    """An input whose content cannot be used."""


class OptionError(WhysoError, ValueError):
    """A setting that is unknown, out of range or at odds with another."""


class FileError(WhysoError):
    """A file that cannot be opened or written."""


class ModelFileError(WhysoError):
    """A model file that is damaged, of another kind, or from a newer whyso."""


class LimitError(WhysoError):
    """Work that was stopped at a stated limit, and has no answer so far."""


class ClusterError(WhysoError):
    """A cluster that cannot be joined, or has lost its workers."""


class MissingExtraError(WhysoError, ImportError):
    """An optional library that is not installed."""


@contextmanager
def needs_extra(extra: str, what: str) -> Iterator[None]:
    """Around the import of an extra's libraries."""
    try:
        yield
    except ModuleNotFoundError:
        raise MissingExtraError(install_hint(extra, what)) from None


def install_hint(extra: str, what: str) -> str:
    return f"{what} needs the extra {extra}: pip install 'whyso[{extra}]'"


def listed(names: Iterable[object]) -> str:
    """Quote `names` for a message, cutting a long list short."""
    quoted = [repr(name) for name in names]
    rest = len(quoted) - _MOST_LISTED
    shown = ", ".join(quoted[:_MOST_LISTED])
    return f"{shown} and {rest} more" if rest > 0 else shown


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The sentence that follows "there is no `wrong`": the closest choice, or all of them."""
    choices = list(choices)
    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(wrong.casefold(), by_folded, n=1)
    return f"Did you mean {by_folded[close[0]]!r}?" if close else f"Pick from {listed(choices)}."


def chosen(given: object, choices: Sequence[Word], what: str) -> Word:
    """The one of `choices` that `given` spells, in any letter case."""
    for choice in choices:
        if choice == str(given).strip().lower():
            return choice
    raise OptionError(f"There is no {what} {given!r}. {suggest(str(given), choices)}")
