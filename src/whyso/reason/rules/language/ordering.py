"""The order in which a rule's conditions can be tried, given what is known at the start."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from whyso.reason.rules.language.syntax import (
    Atom,
    Literal,
    Operation,
    Test,
    Total,
    Variable,
    variables,
)


def needs(literal: Literal, known: Collection[Variable]) -> list[Variable]:
    """The variables that keep a condition from being tried. A plain atom needs none."""
    if isinstance(literal, Atom):
        wanted = [
            one for one in variables(literal.terms) if literal.negated and not one.is_anonymous
        ]
    elif isinstance(literal, Total):
        wanted = variables(literal.keys)
    elif isinstance(literal, Test) and (side := assigned(literal, known)):
        wanted = variables([literal.right if side is literal.left else literal.left])
    else:
        wanted = variables([literal])
    return [one for one in wanted if one not in known]


def assigned(test: Test, known: Collection[Variable]) -> Variable | None:
    """The variable to which X = ... gives a value."""
    sides = (test.left, test.right) if test.operator in ("=", "~=") else ()
    return next((side for side in sides if isinstance(side, Variable) and side not in known), None)


def binds(literal: Literal) -> list[Variable]:
    return [] if isinstance(literal, Atom) and literal.negated else variables([literal])


def ordered(
    body: Sequence[Literal], known: Iterable[Variable] = (), large: Collection[str] = ()
) -> tuple[list[Literal], list[Literal]]:
    """Tests as soon as they can run, and then the atom of which most is known.

    Among equals, those that are `large` wait. Also gives the conditions that can never run.
    """
    bound, waiting, found = set(known), list(body), []

    def urgency(literal: Literal) -> tuple[float, ...]:
        if isinstance(literal, Test) and _is_interval(literal) and assigned(literal, bound):
            return (0, -1)
        if not isinstance(literal, Atom) or literal.negated:
            return (3, not isinstance(literal, Test) or not assigned(literal, bound))
        free = [term for term in literal.terms if isinstance(term, Variable) and term not in bound]
        joined = sum(term in bound for term in literal.terms)
        if not free:
            return (2, 0)
        return (
            bool(joined),
            joined + 0.3 * (len(literal.terms) - len(free) - joined),
            literal.predicate not in large,
        )

    while ready := [literal for literal in waiting if not needs(literal, bound)]:
        found.append(best := max(ready, key=urgency))
        waiting.remove(best)
        bound.update(binds(best))
    return found, waiting


def inverses(body: Iterable[Literal], known: Collection[Variable]) -> Iterator[Test]:
    """Where Y = X + 1 and Y is known, X = Y - 1 saves trying every X."""
    for test in body:
        if (
            isinstance(test, Test)
            and test.operator == "="
            and test.left in known
            and isinstance(test.right, Operation)
        ):
            operator, one, other = test.right
            opposite = {"+": "-", "-": "+"}.get(operator)
            if (
                opposite
                and isinstance(one, Variable)
                and one not in known
                and not isinstance(other, tuple)
            ):
                yield Test("=", one, Operation(opposite, test.left, other))


def _is_interval(test: Test) -> bool:
    return isinstance(test.right, Operation) and test.right.operator == ".."
