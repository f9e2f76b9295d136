"""Check a proof against the text of the rules and the facts. It shares no code with whyso.

It knows one rule a line, with atoms, not, comparisons, sums and the four aggregates. What is said
to be absent, and each total, is judged against clingo's model.
"""

import re

import clingo


def is_valid(proof, text, stated, model):
    data = proof.data
    fact = data["fact"].replace(" ", "")
    if proof.kind == "fact":
        return fact in stated
    head, body = text.splitlines()[data["line"] - 1].removesuffix(".").split(" :- ")
    values = data["bindings"]

    def filled(part):
        return re.sub(r"\b[A-Z]\w*", lambda found: str(values.get(found[0], found[0])), part)

    cited = [one for one in proof.because if one.kind in ("fact", "rule")]
    others = []
    for condition in map(filled, re.split(r", (?![^{]*\})", body)):
        if re.fullmatch(r"[a-z]\w*(\(.*\))?", condition):
            pattern = re.escape(condition).replace("_", "[^,]+")
            if not any(re.fullmatch(pattern, one.data["fact"].replace(" ", "")) for one in cited):
                return False
        else:
            others.append(condition)
    members = [leaf for one in proof.because if one.kind == "total" for leaf in one.because]
    return (
        filled(head) == fact
        and _all_hold(others, model)
        and all(is_valid(one, text, stated, model) for one in cited + members)
    )


def _all_hold(conditions, model):
    if not conditions:
        return True
    control = clingo.Control(["--warn=none"])
    control.add("".join(f"{fact}." for fact in model) + f"ok :- {', '.join(conditions)}.")
    control.ground()
    return control.symbolic_atoms[clingo.Function("ok")] is not None


def premises(proof):
    if proof.kind == "fact":
        return {proof.data["fact"].replace(" ", "")}
    return {
        fact
        for one in proof.because
        if one.kind in ("fact", "rule", "total")
        for fact in premises(one)
    }


def depth(proof):
    below = [depth(one) for one in proof.because if one.kind in ("fact", "rule")]
    return 0 if proof.kind == "fact" else 1 + max(below, default=0)
