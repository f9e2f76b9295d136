"""The rule engine beside clingo, CLIPS and DuckDB, on synthetic facts. Loading is timed.

whyso's time includes a frame of the answers. The peers only count theirs, and keep no proofs.
"""

import re
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from benchmarks.runner import OURS, Case, Entry

Tables = dict[str, pl.DataFrame]
CLOSURE = "path(X,Y) :- edge(X,Y).\npath(X,Y) :- path(X,Z), edge(Z,Y).\n"
CLOSURE_SQL = """WITH RECURSIVE path(x, y) AS (SELECT * FROM edge
    UNION SELECT x, edge.c1 FROM path JOIN edge ON y = edge.c0) SELECT count(*) FROM path"""
GENERATION = (
    "same(X,Y) :- parent(X,P), parent(Y,P), X != Y.\nsame(X,Y) :- parent(X,P), same(P,Q), "
    "parent(Y,Q).\n"
)
POINTS_TO = """points(V,O) :- address(V,O).
points(V,O) :- copy(V,W), points(W,O).
points(V,O) :- load(V,W), points(W,P), points(P,O).
points(P,O) :- store(V,W), points(V,P), points(W,O).
"""
ANIMALS = """mammal(X) :- has(X,hair).
mammal(X) :- has(X,milk).
bird(X) :- has(X,feathers).
bird(X) :- has(X,flight), has(X,eggs).
carnivore(X) :- mammal(X), has(X,meat).
carnivore(X) :- mammal(X), has(X,claws), has(X,fangs), has(X,stare).
ungulate(X) :- mammal(X), has(X,hooves).
ungulate(X) :- mammal(X), has(X,cud).
kind(X,cheetah) :- carnivore(X), has(X,tawny), has(X,spots).
kind(X,tiger) :- carnivore(X), has(X,tawny), has(X,stripes).
kind(X,giraffe) :- ungulate(X), has(X,neck), has(X,legs), has(X,spots).
kind(X,zebra) :- ungulate(X), has(X,stripes).
kind(X,ostrich) :- bird(X), has(X,neck), has(X,legs).
kind(X,penguin) :- bird(X), has(X,swims), has(X,black).
kind(X,albatross) :- bird(X), has(X,flight), has(X,swims).
"""
_FEATURES = sorted(set(re.findall(r"has\(X,(\w+)", ANIMALS)))


def _pairs(*columns: Any) -> pl.DataFrame:
    return pl.DataFrame(list(columns), ["c0", "c1"], orient="col").unique(maintain_order=True)


def random_graph(nodes: int, edges: int) -> Tables:
    return {"edge": _pairs(*np.random.default_rng(0).integers(0, nodes, (2, edges)))}


def chains(n: int, length: int) -> Tables:
    starts = np.arange(n * length).reshape(n, length)[:, :-1].ravel()
    return {"edge": _pairs(starts, starts + 1)}


def hierarchy(n: int) -> pl.DataFrame:
    """Each one's parent is one of those before it."""
    children = np.arange(1, n)
    return _pairs(children, np.random.default_rng(0).integers(0, children))


def ancestors(n: int) -> Tables:
    return {"edge": hierarchy(n)}


def family(n: int) -> Tables:
    return {"parent": hierarchy(n)}


def pointers(n: int) -> Tables:
    """Statements join variables that lie near each other, as in one function."""
    chance, shares = (
        np.random.default_rng(0),
        {"address": 0.4, "copy": 0.9, "load": 0.12, "store": 0.12},
    )
    lefts = {name: chance.integers(0, n, int(share * n)) for name, share in shares.items()}
    return {
        name: _pairs(left, left // 100 * 100 + chance.integers(0, 100, len(left)))
        for name, left in lefts.items()
    }


def things(n: int) -> Tables:
    thing, feature = np.nonzero(np.random.default_rng(0).random((n, len(_FEATURES))) < 0.3)
    return {
        "has": _pairs("t" + pl.Series(thing).cast(pl.String), pl.Series(_FEATURES).gather(feature))
    }


def _ours(text: str, goal: str, load: Callable[[], Tables]) -> Entry:
    from whyso.reason import Rules

    def run(tables: Tables) -> int:
        rules = Rules(text)
        for name, table in tables.items():
            rules.add(name, table)
        return rules.query(f"{goal}(A, B)").height

    return _entry(run, load())


def _entry(
    run: Callable[[Any], int], tables: Tables, prepare: Callable[[Tables], Any] = dict
) -> Entry:
    few = prepare({name: table.head(20) for name, table in tables.items()})
    return Entry(partial(run, prepare(tables)), partial(run, few), lambda n: {"facts": n})


def _spelt(template: str, tables: Tables) -> list[str]:
    return [template.format(name, *row) for name, table in tables.items() for row in table.rows()]


def _clingo(text: str, goal: str, load: Callable[[], Tables]) -> Entry:
    import clingo

    def run(facts: str) -> Any:
        control = clingo.Control(["--warn=none"])
        control.add(text + facts)
        control.ground()
        return control

    entry = _entry(run, load(), lambda tables: "".join(_spelt("{}({},{}).", tables)))
    return entry._replace(
        quality=lambda control: {
            "facts": sum(1 for _ in control.symbolic_atoms.by_signature(goal, 2))
        }
    )


def _clips(text: str, goal: str, load: Callable[[], Tables]) -> Entry:
    import clips

    def variables(terms: str) -> str:
        return re.sub("([A-Z])", r"?\1", terms).replace(",", " ")

    def patterns(atoms: str) -> str:
        found = re.findall(r"(\w+)\(([^)]*)\)", atoms)
        return " ".join(f"({name} {variables(terms)})" for name, terms in found)

    def run(facts: list[str]) -> Any:
        environment = clips.Environment()
        for number, rule in enumerate(text.splitlines()):
            head, body = map(patterns, rule.split(":-"))
            environment.build(f"(defrule r{number} {body} => (assert {head}))")
        for fact in facts:
            environment.assert_string(fact)
        environment.run()
        return environment

    entry = _entry(run, load(), partial(_spelt, "({} {} {})"))
    return entry._replace(
        quality=lambda found: {
            "facts": found.eval(f"(length$ (find-all-facts ((?f {goal})) TRUE))")
        }
    )


def _duckdb(text: str, goal: str, load: Callable[[], Tables]) -> Entry:
    import duckdb

    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")

    def run(edges: dict[str, np.ndarray]) -> int:
        connection.register("given", edges)
        connection.execute("CREATE OR REPLACE TABLE edge AS SELECT * FROM given")
        return connection.execute(CLOSURE_SQL).fetchall()[0][0]

    return _entry(run, load(), lambda tables: {one.name: one.to_numpy() for one in tables["edge"]})


_PEERS = {"clingo": _clingo, "CLIPS": _clips, "DuckDB": _duckdb}


def _case(
    name: str,
    text: str,
    goal: str,
    load: Callable[[], Tables],
    peers: str,
    target: str,
    repeats: int = 3,
) -> Case:
    entries = {OURS: _ours, **{peer: _PEERS[peer] for peer in peers.split()}}
    return Case(
        name,
        {who: partial(entry, text, goal, load) for who, entry in entries.items()},
        repeats,
        target,
    )


_ALL, _CLOSURE_TARGET = "clingo CLIPS DuckDB", "20x clingo and CLIPS; 2x DuckDB"
CASES = [
    _case(
        "Closure, 1,000 nodes and 5,000 edges",
        CLOSURE,
        "path",
        partial(random_graph, 1_000, 5_000),
        _ALL,
        _CLOSURE_TARGET,
    ),
    _case(
        "Closure, 1,300 nodes and 2,600 edges",
        CLOSURE,
        "path",
        partial(random_graph, 1_300, 2_600),
        _ALL,
        _CLOSURE_TARGET,
    ),
    _case(
        "Closure, a chain of 1,415",
        CLOSURE,
        "path",
        partial(chains, 1, 1_415),
        _ALL,
        _CLOSURE_TARGET,
    ),
    _case(
        "Closure, a tree of 100,000",
        CLOSURE,
        "path",
        partial(ancestors, 100_000),
        _ALL,
        _CLOSURE_TARGET,
    ),
    _case(
        "15 rules over 100,000 things",
        ANIMALS,
        "kind",
        partial(things, 100_000),
        "clingo CLIPS",
        "10x clingo",
    ),
    _case(
        "Same generation, 3,000 people",
        GENERATION,
        "same",
        partial(family, 3_000),
        "clingo",
        "10x clingo",
    ),
    _case(
        "Points-to, 50,000 variables",
        POINTS_TO,
        "points",
        partial(pointers, 50_000),
        "clingo",
        "10x clingo",
    ),
    _case(
        "A question of 20 facts", ANIMALS, "kind", partial(things, 3), "clingo CLIPS", "1 ms", 25
    ),
    _case("10M facts", CLOSURE, "path", partial(random_graph, 3_200, 16_000), "DuckDB", "1 GB", 1),
]


def _milliseconds(work: Callable[[int], Any], times: int = 200) -> float:
    spent = []
    for turn in range(times):
        started = time.perf_counter()
        work(turn)
        spent.append(time.perf_counter() - started)
    return 1000 * statistics.median(spent)


def _changes(n: int) -> dict[str, float]:
    """Each change cuts or mends a chain of 10, which is 25 paths."""
    from whyso.reason import Rules

    rules = Rules(CLOSURE)
    rules.add("edge", chains(n, 10)["edge"])
    return {
        "facts": rules.query("path(X, Y)").height,
        "retract_ms": _milliseconds(lambda at: rules.retract(f"edge({at}4, {at}5)").removed),
        "add_ms": _milliseconds(lambda at: rules.add(f"edge({at}4, {at}5)").added),
        "query_ms": _milliseconds(lambda at: rules.query(f"path({at}0, Y)")),
        "why_ms": _milliseconds(lambda at: rules.why(f"path({at}0, {at}9)")),
    }


def results(only: str) -> Iterator[dict[str, Any]]:
    for n in (200, 20_000, 200_000):
        if only in (name := f"Changes, {n:,} chains"):
            yield {"case": name, "figures": _changes(n)}
