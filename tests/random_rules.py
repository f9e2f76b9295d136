"""Random stratified programs in the part of the language that clingo shares, and its answers."""

import random
from dataclasses import dataclass

import clingo

VALUES = [0, 1, 2, 3, -2, "a", "b"]
VARIABLES = "XYZW"


@dataclass
class Random:
    rules: list[str]
    facts: set[str]
    arities: dict[str, int]
    chance: random.Random

    @property
    def text(self):
        declared = [f"#defined {name}/{arity}." for name, arity in self.arities.items()]
        used = [atom(name, "_" * arity) for name, arity in self.arities.items()]
        return "\n".join([*self.rules, *declared, *(f"any :- {one}." for one in used)]) + "\n"

    @property
    def whole(self):
        return self.text + "".join(f"{fact}.\n" for fact in sorted(self.facts))

    def fact(self, name=None):
        name = name or self.chance.choice(["e0", "e1", "e2"] * 4 + list(self.arities))
        return atom(name, self.chance.choices(VALUES, k=self.arities[name]))


def atom(name, terms):
    return f"{name}({','.join(map(str, terms))})" if terms else name


def program(seed):
    chance = random.Random(seed)
    arities = {"e0": 2, "e1": chance.choice([1, 2]), "e2": chance.choice([1, 2, 3])}
    levels = dict.fromkeys(arities, -1)
    for number in range(chance.randint(2, 6)):
        arities[f"p{number}"], levels[f"p{number}"] = chance.choice([0, 1, 1, 2, 2]), number // 2
    heads = [name for name in arities if name[0] == "p"]
    rules = [_rule(chance, name, arities, levels) for name in heads * 2]
    made = Random(chance.sample(rules, len(rules)), set(), arities, chance)
    made.facts = {made.fact() for _ in range(chance.randint(10, 40))}
    return made


def _rule(chance, head, arities, levels):
    usable = [name for name in arities if levels[name] <= levels[head]]
    lower = [name for name in arities if levels[name] < levels[head]]
    known, body = [], []

    def terms(name, choices):
        return [
            chance.choice(VALUES) if chance.random() < 0.1 else chance.choice(choices)
            for _ in range(arities[name])
        ]

    for name in chance.choices(usable, k=chance.choice([1, 1, 2, 2, 3])):
        own = terms(name, [*VARIABLES[:3], "_"])
        known += [term for term in own if str(term) in VARIABLES]
        body.append(atom(name, own))
    some = known or [1]
    if chance.random() < 0.4:
        name = chance.choice(lower)
        body.append("not " + atom(name, terms(name, [*some, "_"])))
    if chance.random() < 0.3:
        sign = chance.choice(["<", "<=", "!=", "=", ">", ">="])
        body.append(f"{chance.choice(some)} {sign} {chance.choice([*some, *VALUES])}")
    if chance.random() < 0.25 and known:
        one, other = chance.choices(known, k=2)
        sums = chance.choice(
            [f"{one}+1", f"{one}*{other}", f"|{one}-{other}|", f"{one}\\{other}", "0..2"]
        )
        body += [f"W = {sums}", "W < 4", "W > -3"]
        some = [*some, "W", "W"]
    if chance.random() < 0.3 and (name := chance.choice(lower)) and arities[name]:
        own = terms(name, [*known, "A", "B"])
        own[chance.randrange(len(own))] = "A"
        function = chance.choice(["count", "sum", "min", "max"])
        listed = "A,B" if "B" in own and (function == "sum" or chance.random() < 0.5) else "A"
        body += [f"T = #{function}{{ {listed} : {atom(name, own)} }}", "T > -9", "T < 9"]
        some = [*some, "T", "T"]
    chance.shuffle(body)
    return f"{atom(head, terms(head, some))} :- {', '.join(body)}."


def by_clingo(text):
    """Every fact of the one model, as clingo spells it."""
    control = clingo.Control(["--warn=none"])
    control.add(text)
    control.ground()
    with control.solve(yield_=True) as models:
        return {str(symbol) for symbol in next(iter(models)).symbols(atoms=True)} - {"any"}


def facts_in(frame, name):
    n = sum(column in VARIABLES for column in frame.columns)
    return {atom(name, row[:n]) for row in frame.rows()}


def all_facts(rules, arities):
    questions = {name: atom(name, VARIABLES[:arity]) for name, arity in arities.items()}
    return {fact for name, one in questions.items() for fact in facts_in(rules.query(one), name)}
