import os
import random

import networkx as nx
import pytest
from proof_checker import depth, is_valid, premises
from random_rules import VARIABLES, all_facts, atom, by_clingo, facts_in, program

from whyso.reason import Rules

SEEDS = range(int(os.environ.get("WHYSO_SEEDS", "25")))


@pytest.mark.parametrize("seed", SEEDS)
def test_forward_and_backward_chaining_agree_with_clingo_in_any_order(seed):
    made = program(seed)
    model = by_clingo(made.whole)
    assert all_facts(Rules(made.whole), made.arities) == model
    made.rules.reverse()
    rules = Rules(made.whole)
    for name, arity in made.arities.items():
        own = {fact for fact in model if fact.startswith(name)}
        assert facts_in(rules.ask(atom(name, VARIABLES[:arity])).answer, name) == own
        for fact in [*sorted(own)[:2], made.fact(name)]:
            assert (rules.ask(fact).status == "solved") == (fact in model)


@pytest.mark.parametrize("seed", SEEDS)
def test_adds_and_retracts_equal_recomputing_and_report_the_difference(seed):
    made = program(seed)
    rules, before = Rules(made.whole), by_clingo(made.whole)
    unread = []
    for turn in range(15):
        n = made.chance.choice([1, 1, 4])
        if made.chance.random() < 0.5 or len(made.facts) < n:
            facts = {made.fact() for _ in range(n)}
            change, made.facts = rules.add(". ".join(sorted(facts))), made.facts | facts
        else:
            facts = set(made.chance.sample(sorted(made.facts), n))
            change, made.facts = rules.retract(". ".join(sorted(facts))), made.facts - facts
        after = by_clingo(made.whole)
        unread.append((change, after - before, before - after))
        before = after
        if turn > 1:
            assert all_facts(rules, made.arities) == after
        if turn == 7:
            rules.run()
    for change, added, removed in unread:
        assert {fact.replace(" ", "") for fact in change.added} - {"any"} == added
        assert {fact.replace(" ", "") for fact in change.removed} - {"any"} == removed


@pytest.mark.parametrize("seed", SEEDS)
def test_a_proof_is_valid_and_needs_every_fact_that_it_cites(seed):
    made = program(seed)
    rules = Rules(made.whole)
    if seed % 2:
        rules.run()
        gone = sorted(made.facts)[::3]
        rules.retract(". ".join(gone))
        made.facts -= set(gone[1::2])
        rules.add(". ".join(gone[::2]))
    model = by_clingo(made.whole)
    for fact in sorted(model - made.facts)[-8:]:
        proof = rules.why(fact)
        assert proof.data["holds"]
        assert is_valid(proof, made.text, made.facts, model)
        for premise in sorted(premises(proof))[:2]:
            assert not is_valid(proof, made.text, made.facts - {premise}, model)


@pytest.mark.parametrize("seed", SEEDS)
def test_why_not_names_only_what_truly_fails(seed):
    made = program(seed)
    rules, model = Rules(made.whole), by_clingo(made.whole)
    for fact in sorted({made.fact(name) for name in made.arities} - model):
        waiting, seen = [rules.why_not(fact)], set()
        assert not waiting[0].data["holds"]
        while waiting:
            seen.add(why := waiting.pop())
            waiting += set(why.because) - seen
            if why.kind == "closest":
                assert why.data["failed"] > 0
            elif "fact" in why.data:
                is_true = why.kind in ("fact", "rule", "exception")
                assert rules.holds(why.data["fact"]) == is_true


@pytest.mark.parametrize("seed", range(8))
def test_a_proof_of_a_path_is_as_short_as_the_shortest_path_after_changes(seed):
    graph, chance = nx.gnm_random_graph(30, 50, seed, directed=True), random.Random(seed)
    rules = Rules("path(X,Y) :- edge(X,Y).\npath(X,Y) :- path(X,Z), edge(Z,Y).")
    rules.add("edge", list(graph.edges))
    for _ in range(6):
        for end, length in nx.single_source_shortest_path_length(graph, 0).items():
            assert end == 0 or depth(rules.why(f"path(0,{end})")) == length
        old, new = chance.choice(list(graph.edges)), tuple(chance.sample(range(30), 2))
        graph.remove_edge(*old)
        graph.add_edge(*new)
        rules.retract("edge", [old])
        rules.add("edge", [new])
