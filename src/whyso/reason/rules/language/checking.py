"""Check a program, and give the rules that the engine runs."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile

from whyso.core.errors import suggest
from whyso.display.text import counted
from whyso.reason.rules.language.flattening import Flattener
from whyso.reason.rules.language.layers import find_cycle, graph_of, kin_of
from whyso.reason.rules.language.ordering import binds, needs, ordered
from whyso.reason.rules.language.syntax import (
    Atom,
    Operation,
    Program,
    Rule,
    atoms_in,
    columns,
    variables,
)

MOST_RULES = 20_000


def given_name(predicate: str) -> str:
    """Where the stated facts of a predicate that also has rules are kept."""
    return f"#given {predicate}"


@dataclass(frozen=True, eq=False)
class Theory:
    program: Program
    written: list[Rule]
    rules: list[Rule]  # Flat, and with one that copies each derived predicate's stated facts.
    arities: dict[str, int]

    @cached_property
    def by_head(self) -> dict[str, list[Rule]]:
        found: dict[str, list[Rule]] = {}
        for rule in self.rules:
            found.setdefault(rule.head.predicate, []).append(rule)
        return found

    @cached_property
    def graph(self) -> dict[str, list[str]]:
        return graph_of(self.rules)

    @cached_property
    def kin(self) -> dict[str, frozenset[str]]:
        return kin_of(self.rules)

    @cached_property
    def outputs(self) -> list[str]:
        """The predicates that rules conclude or add."""
        actions = (action for rule in self.program.productions for action in rule.actions)
        added = (atom.predicate for verb, atom in actions if verb == "add")
        return [name for name in dict.fromkeys((*self.by_head, *added)) if name[0] != "#"]

    @cached_property
    def constraints(self) -> list[Rule]:
        return [rule for rule in self.rules if rule.head.predicate.startswith("#broken")]

    @cached_property
    def first_uses(self) -> dict[str, int]:
        """The line on which each predicate is first a condition."""
        atoms = [atom for rule in self.written for atom in atoms_in(rule.body)]
        return {atom.predicate: atom.line for atom in reversed(atoms)}

    def home(self, predicate: str) -> str:
        """The relation that holds its stated facts."""
        return given_name(predicate) if predicate in self.by_head else predicate


@lru_cache(maxsize=32)
def checked(program: Program) -> Theory:
    written = [*program.rules, *(one.ready for one in program.productions)]
    if len(written) > MOST_RULES:
        raise program.error(written[MOST_RULES].line, f"There are over {MOST_RULES:,} rules.")
    arities = _arities(program, written)
    if cycle := find_cycle(written):
        through = "not" if cycle.is_negation else "an aggregate"
        raise program.error(
            cycle.rule.line,
            f"{cycle.path[0]} depends on itself through {through} "
            f"({' → '.join(cycle.path)}), so it "
            "has no one meaning. Define one of these without the others.",
        )
    kin = kin_of(written)
    flattener = Flattener(kin, kin)
    rules = [flat for rule in written for flat in flattener.rules(rule)]
    for rule in rules:
        check_safe(program, rule)
    _check_actions(program)
    for name in (name for name in kin if name[0] != "#"):
        terms = columns(arities[name])
        rules.append(Rule(Atom(name, terms), (Atom(given_name(name), terms),)))
        arities[given_name(name)] = arities[name]
    return Theory(
        program,
        written,
        rules,
        arities | {one.head.predicate: len(one.head.terms) for one in rules},
    )


def _every_atom(program: Program, rules: Sequence[Rule]) -> Iterator[tuple[int, str, int]]:
    acted = [
        one.atom
        for rule in program.productions
        for one in rule.actions
        if one.verb in ("add", "delete")
    ]
    told = [atom for atom, _ in (*program.sentences.values(), *program.questions.values())]
    for atom in (
        *(one for rule in rules for one in (rule.head, *atoms_in(rule.body))),
        *acted,
        *told,
    ):
        yield atom.line, atom.predicate, len(atom.terms)


def _arities(program: Program, rules: Sequence[Rule]) -> dict[str, int]:
    first: dict[str, tuple[int, int]] = {}
    for line, name, arity in sorted(_every_atom(program, rules)):
        if (usual := first.setdefault(name, (arity, line)))[0] != arity:
            raise program.error(
                line,
                f"{name} has {counted(arity, 'argument', 'arguments')} here, and "
                f"{usual[0]} on line "
                f"{usual[1]}. Give it the same number everywhere; _ stands for any value.",
            )
    return {name: arity for name, (arity, _) in first.items()}


def check_safe(program: Program, rule: Rule) -> None:
    runs, stuck = ordered(rule.body)
    known = {one for literal in runs for one in binds(literal)}
    loose = [*(one for literal in stuck for one in needs(literal, known)), *variables([rule.head])]
    if loose := sorted(
        (one for one in loose if one not in known), key=lambda one: one.name[0] == "#"
    ):
        name = "_" if loose[0].is_anonymous else loose[0].name
        others = [one.name for one in known if one.name[0] not in "#_"]
        hint = suggest(name, others) if others else ""
        fix = f"Add a condition without not that names it, such as thing({name})."
        if rule.head.predicate.startswith("#members"):
            fix = (
                "Inside a total, it must come from a predicate that does not depend on this "
                f"rule, such as thing({name})."
            )
        if not rule.body:
            fix = f'If it is a name, write {name.lower()} or "{name}".'
        raise program.error(
            rule.line,
            f"Nothing says what {name} can be, so it is unsafe. "
            f"{hint if hint[:3] == 'Did' else fix}",
        )


def _check_actions(program: Program) -> None:
    contexts = [one.context for one in program.productions if one.context]
    for production in program.productions:
        for verb, atom in production.actions:
            loose = [one for one in variables(atom.terms) if one not in production.ready.head.terms]
            if loose := [one for one in loose if not (one.is_anonymous and verb == "delete")]:
                raise program.error(
                    atom.line, f"The condition does not say what {loose[0].name} is."
                )
            if any(isinstance(term, Operation) for term in atom.terms):
                raise program.error(
                    atom.line, "Do the sum in the condition, as M = N + 1, and use M here."
                )
            if verb == "enter" and atom.predicate not in contexts:
                hint = suggest(atom.predicate, contexts) if contexts else "Start one with #context."
                raise program.error(atom.line, f"There is no context {atom.predicate}. {hint}")


def undefined(theory: Theory, stated: Collection[str]) -> Iterator[tuple[int, str, str | None]]:
    """Each condition that nothing can make true: its line, its predicate, and a likely spelling."""
    program = theory.program
    defined = {*theory.outputs, *stated, *program.questions, *program.sentences, *program.declared}
    by_stub: dict[str, list[str]] = {}
    for name in defined if theory.first_uses.keys() - defined else ():
        for stub in _stubs(name):
            by_stub.setdefault(stub, []).append(name)
    for name, line in theory.first_uses.items():
        if name not in defined:
            near = (one for stub in _stubs(name) for one in by_stub.get(stub, ()))
            alike = (one for one in near if theory.arities.get(one) in (None, theory.arities[name]))
            yield line, name, misspelling_of(name, alike)


def _stubs(name: str) -> set[str]:
    """Two names that are one slip apart have one of these in common."""
    return {name[:at] + name[at + 1 :] for at in range(len(name) + 1)}


def misspelling_of(name: str, others: Iterable[str]) -> str | None:
    """A predicate that is one slip away. Numbered ones, as quiz_1 and quiz_2, are not."""

    def is_slip(other: str) -> bool:
        start = sum(1 for _ in takewhile(bool, map(str.__eq__, name, other)))
        ours, theirs = name[start:], other[start:]
        is_near = theirs in (ours[1:], ours[1::-1] + ours[2:]) or theirs[1:] in (ours, ours[1:])
        is_label = (ours[:1] + theirs[:1]).isdecimal() or (name[start - 1] == "_" and len(ours) < 2)
        return is_near and not is_label and start > 0 and len(name) > 3 and other != name

    return min(filter(is_slip, others), default=None)
