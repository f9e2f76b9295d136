"""Keep the partial joins of rules that use their own family twice, as a Rete network would.

Without them, a new fact of the one use is joined with every fact of the other that shares its
value, before the condition is tried that would have ruled most of them out.
"""

from collections.abc import Iterator, Sequence

from whyso.reason.rules.language.syntax import Atom, Rule, positives, variables


def factored(layer: Sequence[Rule]) -> list[Rule]:
    own = {rule.head.predicate for rule in layer}
    return [
        new
        for at, rule in enumerate(layer)
        for new in _split(rule, own, f"#part {at} {layer[0].head.predicate}")
    ]


def _split(rule: Rule, own: set[str], name: str) -> Iterator[Rule]:
    recursive = [one for one in positives(rule.body) if one.predicate in own]
    for atom in positives(rule.body) if len(recursive) > 1 else ():
        partners = [one for one in recursive if set(variables([one])) & set(variables([atom]))]
        if atom.predicate not in own and len(partners) == 1:
            pair = atom, partners[0]
            rest = [one for one in rule.body if one is not atom and one is not partners[0]]
            needed = variables([rule.head, *rest])
            part = Atom(
                name, tuple(one for one in variables(pair) if one in needed), False, rule.line
            )
            yield Rule(part, pair, rule.name)
            rule = rule._replace(body=(part, *rest))
            break
    yield rule
