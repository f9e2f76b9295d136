"""Rules that tell which conclusions rest on a blank cell.

Each predicate that a blank can reach gets two more relations: what is *sure*, whatever the blanks
hold, and what *may be*. A conclusion that holds and is not sure rests on a blank. One that may be
and does not hold is undecided.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import TypeVar

from whyso.reason.rules.language.layers import layers_of, uses
from whyso.reason.rules.language.needs import Cell
from whyso.reason.rules.language.ordering import binds, ordered
from whyso.reason.rules.language.syntax import (
    Atom,
    Literal,
    Operation,
    Rule,
    Term,
    Test,
    Total,
    Variable,
    columns,
    is_positive,
    positives,
    variables,
)

Item = TypeVar("Item")
_UNKNOWN = Operation("/", 0, 0)
_MOST_CASES = 256


def sure(name: str) -> str:
    return f"#sure {name}"


def maybe(name: str) -> str:
    return f"#maybe {name}"


def tainted(name: str) -> str:
    return f"#tainted {name}"


class Doubts:
    """`blanks` are the stated columns with any. With `undefined`, some sum or test had no value.

    `marked` has the arity of each stated relation with facts that are `tainted`.
    """

    def __init__(
        self,
        rules: Sequence[Rule],
        blanks: Collection[Cell],
        undefined: bool,
        marked: Mapping[str, int],
    ) -> None:
        self._marked = marked
        self._blanks, self._undefined = set(blanks), undefined
        self._arities = {rule.head.predicate: len(rule.head.terms) for rule in rules}
        self.affected: set[str] = set()
        self.rules: list[Rule] = []
        for layer in layers_of(rules):
            size = -1
            while size != (size := len(self._blanks)):
                self._helpers: dict[Rule, None] = {}
                is_affected = any(map(self._is_affected, layer))
                if is_affected:
                    self.affected.update(rule.head.predicate for rule in layer)
                found = [
                    new
                    for rule in layer
                    if is_affected
                    for new in (self._sure(rule), *self._maybe(rule))
                ]
            self.rules += [*found, *self._helpers]

    def _is_affected(self, rule: Rule) -> bool:
        has_blanks = {name for name, _ in self._blanks} | self.affected | set(self._marked)
        computes = any(isinstance(one, Test) for one in rule.body)
        return (computes and self._undefined) or any(name in has_blanks for name, _ in uses(rule))

    def _as(self, kind: str, atom: Atom) -> Atom:
        is_own = atom.predicate in self.affected
        return atom._replace(predicate=f"#{kind} {atom.predicate}") if is_own else atom

    def _sources(self, body: Sequence[Literal]) -> list[tuple[Literal, Variable]]:
        """Each condition that can make a variable blank."""
        found: list[tuple[Literal, Variable]] = [
            (atom, term)
            for atom in positives(body)
            for at, term in enumerate(atom.terms)
            if isinstance(term, Variable) and (atom.predicate, at) in self._blanks
        ]
        for literal in ordered(
            [one for one in body if not isinstance(one, Atom)], variables(positives(body))
        )[0]:
            if isinstance(literal, Total) and self._is_doubted(literal):
                found.append((literal, literal.result))
            elif isinstance(literal, Test) and literal.operator.endswith("="):
                for side, other in ((literal.left, literal.right), (literal.right, literal.left)):
                    inputs = {one for _, one in found}.intersection(variables([other]))
                    can_be = inputs or (self._undefined and isinstance(other, Operation))
                    if can_be and isinstance(side, Variable) and literal.operator in ("=", "~="):
                        found.append((literal, side))
        return found

    def _is_doubted(self, total: Total) -> bool:
        return total.predicate in self.affected

    def _doubt(self, total: Total) -> Atom:
        """Holds for a group that has a blank amount, or a member that is not sure."""
        terms, n = columns(self._arities[total.predicate]), len(total.keys)
        head, possible = (
            Atom(f"#doubt {total.predicate}", terms[:n]),
            Atom(maybe(total.predicate), terms),
        )
        self._helpers[Rule(head, (possible, Atom(sure(total.predicate), terms, True)))] = None
        self._helpers[Rule(head, (possible, Test("blank", terms[n], 0)))] = None
        return head._replace(terms=total.keys)

    def _sure(self, rule: Rule) -> Rule:
        body: list[Literal] = []
        blank = {variable for _, variable in self._sources(rule.body)}
        for literal in rule.body:
            if isinstance(literal, Atom) and not literal.negated:
                body.append(self._as("sure", literal))
                if (arity := self._marked.get(literal.predicate)) is not None:
                    body.append(Atom(tainted(literal.predicate), literal.terms[:arity], True))
                continue
            terms: Sequence[Term] = ()
            if isinstance(literal, Atom):
                terms, literal = literal.terms, self._as("maybe", original := literal)
                body += self._no_blank_fits(original)
            elif isinstance(literal, Total):
                terms = literal.keys
                body += (
                    [self._doubt(literal)._replace(negated=True)]
                    if self._is_doubted(literal)
                    else []
                )
            body += [literal, *(Test("filled", one, 0) for one in terms if one in blank)]
        return Rule(self._as("sure", rule.head), tuple(body), rule.name)

    def _no_blank_fits(self, atom: Atom) -> Iterator[Atom]:
        """A row that is blank in all that would tie it to the case is not about that case."""
        named = [
            at
            for at, term in enumerate(atom.terms)
            if not isinstance(term, Variable) or not term.is_anonymous
        ]
        tying = {at for at in named if isinstance(atom.terms[at], Variable)}
        terms = columns(len(atom.terms))
        for places in _subsets([at for at in named if (atom.predicate, at) in self._blanks]):
            if places and not (tying and tying <= set(places)):
                rest = [at for at in named if at not in places]
                head = Atom(
                    f"#blank {atom.predicate} {places} {rest}", tuple(terms[at] for at in rest)
                )
                tests = (Test("blank", terms[at], 0) for at in places)
                self._helpers[
                    Rule(head, (self._as("maybe", Atom(atom.predicate, terms)), *tests))
                ] = None
                yield Atom(head.predicate, tuple(atom.terms[at] for at in rest), True)

    def _maybe(self, rule: Rule) -> Iterator[Rule]:
        """One rule for each set of joins and totals that are blank."""
        body = list(self._lenient(rule.body))
        sources = self._sources(body)
        joins = [
            (source, variable)
            for source, variable in sources
            if isinstance(source, Total)
            or any(variable in one.terms for one in positives(body) if one is not source)
        ]
        for case in _subsets(joins):
            if (conditions := self._with_blank(body, case, variables([rule.head]))) is None:
                continue
            blank = {variable for _, variable in sources} | set(
                variables(one for one in conditions if _UNKNOWN in one)
            )
            self._blanks |= {
                (rule.head.predicate, at)
                for at, term in enumerate(rule.head.terms)
                if term in blank
            }
            renamed = (
                self._as("sure" if one.negated else "maybe", one) if isinstance(one, Atom) else one
                for one in conditions
            )
            yield Rule(self._as("maybe", rule.head), tuple(renamed), rule.name)

    def _lenient(self, body: Sequence[Literal]) -> Iterator[Literal]:
        for place, literal in enumerate(body):
            if isinstance(literal, Test):
                is_about_blanks = literal.operator in ("blank", "filled")
                yield (
                    literal
                    if is_about_blanks
                    else literal._replace(operator="~" + literal.operator.lstrip("~"))
                )
            elif isinstance(literal, Atom) and not literal.negated:
                terms = list(literal.terms)
                for at, term in enumerate(terms):
                    places = (at, literal.terms.index(term))
                    is_tested = not isinstance(term, Variable) or places[1] < at
                    if is_tested and any(
                        (literal.predicate, one) in self._blanks for one in places
                    ):
                        terms[at] = Variable(f"#cell {place} {at}")
                        # Two bounds, since an equation would be solved, and then looked up.
                        yield from (Test("~<=", terms[at], term), Test("~>=", terms[at], term))
                yield literal._replace(terms=tuple(terms))
            else:
                yield literal

    def _with_blank(
        self,
        body: Sequence[Literal],
        case: Sequence[tuple[Literal, Variable]],
        wanted: Sequence[Variable],
    ) -> list[Literal] | None:
        """What is looked up by a blank is unknown, so those conditions go."""
        kept, sources = list(body), [source for source, _ in case]
        for source, variable in case:
            if source not in kept:
                return None
            if isinstance(source, Total):
                kept[kept.index(source)] = self._doubt(source)
            else:
                kept = [
                    one
                    for one in kept
                    if one in sources or not (is_positive(one) and variable in binds(one))
                ]
                kept.append(Test("blank", variable, 0))
        while True:
            runs, stuck = ordered(kept)
            known = {one for literal in runs for one in binds(literal)}
            lost = [
                one
                for one in variables([*positives(body), *(v for _, v in case)])
                if one not in known and one in variables([*wanted, *stuck])
            ]
            if not lost:
                return kept
            kept.append(Test("~=", lost[0], _UNKNOWN))


def _subsets(items: Sequence[Item]) -> Iterator[tuple[Item, ...]]:
    """The smallest first, up to a limit that only a rule with many blanks at once would meet."""
    every = (subset for size in range(len(items) + 1) for subset in combinations(items, size))
    return islice(every, _MOST_CASES)
