"""Engines for knowledge that people write down."""

from typing import TYPE_CHECKING

from whyso.core.exports import lazy_exports

if TYPE_CHECKING:
    from whyso.reason.rules.knowledge import Rules as Rules
    from whyso.reason.rules.revising import ContradictionError as ContradictionError

__all__, __getattr__, __dir__ = lazy_exports(
    __name__, Rules="rules.knowledge", ContradictionError="rules.revising"
)
