"""How much of a model's gain over a guess ten rules keep, beside imodels at ten rules.

The gain is in AUC over 0.5, or in R² over the training mean's, on a quarter of each table that
neither the model nor any rules have met. Our rules are run by the engine, from the file's text.
The search was tuned on DESIGN, and this reports on REPORT.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import r2_score, roc_auc_score

import whyso
from benchmarks.data import folder
from benchmarks.runner import OURS, Unavailable
from benchmarks.suites import REPORT, Task, lines, task
from whyso.reason import Rules

_RULES, _ROWS, _GOAL = 10, 6_000, 0.95
_MOST_LEVELS = 30
_PEERS = ("FIGS", "FIGS on scores", "RuleFit", "RuleFit on scores", "greedy list", "OneR")
_OURS = {"list": f"{OURS} list", "points": f"{OURS} points", "auto": OURS}


def _score(one: Task, said: np.ndarray) -> float:
    """`said` is (rows, 1) numbers or scores of class 1, or else (rows, classes)."""
    y = one.test["y"].to_numpy()
    if not one.n_classes:
        return r2_score(y, said[:, 0])
    if one.n_classes == 2:
        return roc_auc_score(y, said[:, -1])
    return float(np.mean([roc_auc_score(y == code, said[:, code]) for code in np.unique(y)]))


def _said(model: Any, one: Task, frame: pl.DataFrame) -> np.ndarray:
    names = [f"p_{code}" for code in range(one.n_classes)] or ["prediction"]
    return model.predict(frame, force=True)[names].to_numpy()


def _by_engine(text: str, form: str, one: Task) -> np.ndarray:
    rules = Rules(text, tables={"": one.test.drop("y")})
    if not one.n_classes:
        return rules.query("predict(Row, Value)").sort("Row")[["Value"]].to_numpy()
    tally = rules.query(f"{'tally' if form == 'points' else 'chance_of'}(Row, Label, Points)")
    points = np.zeros((one.test.height, one.n_classes))
    points[tally["Row"].to_numpy() - 1, tally["Label"].to_numpy()] = tally["Points"].to_numpy()
    if form == "list":
        return points
    odds = 2 ** ((points - points.max(axis=1, keepdims=True)) / 20)
    return np.diff(points) if one.n_classes == 2 else odds / odds.sum(axis=1, keepdims=True)


def _numbers(one: Task) -> tuple[np.ndarray, np.ndarray]:
    """imodels takes neither words nor blanks: so one column a level, and the median."""
    columns = []
    for column in pl.concat([one.train, one.test]).drop("y"):
        known = column[: one.train.height].drop_nulls()
        if column.dtype == pl.String:
            levels = known.value_counts(sort=True).to_series()[:_MOST_LEVELS]
            columns += [(column == level).fill_null(False) for level in levels]
        else:
            columns += [
                column.fill_null(known.median() or 0),
                *[column.is_null()] * column.has_nulls(),
            ]
    X = np.column_stack([column.cast(float) for column in columns])
    return X[: one.train.height], X[one.train.height :]


def _peers(one: Task, taught: np.ndarray) -> dict[str, Callable[[], np.ndarray]]:
    """On the labels, and like ours on the model's scores. Only FIGS takes many classes."""
    try:
        import imodels
    except ImportError as error:
        raise Unavailable(str(error)) from None
    (X, X_test), y = _numbers(one), one.train["y"].to_numpy()

    def number(kind: Any, y: np.ndarray) -> Callable[[], np.ndarray]:
        return lambda: kind(max_rules=_RULES, random_state=0).fit(X, y).predict(X_test)[:, None]

    def shares(fitter: Any) -> Callable[[], np.ndarray]:
        def run() -> np.ndarray:
            fitter.fit(X, y)
            return fitter.predict_proba(X_test)

        return run

    found = {"FIGS": shares(imodels.FIGSClassifier(max_rules=_RULES, random_state=0))}
    if one.n_classes > 2:
        return found
    if one.n_classes:
        found["RuleFit"] = shares(imodels.RuleFitClassifier(max_rules=_RULES, random_state=0))
        found["greedy list"] = shares(imodels.GreedyRuleListClassifier(max_depth=_RULES))
        found["OneR"] = shares(imodels.OneRClassifier(max_depth=_RULES))
    else:
        found = {
            "FIGS": number(imodels.FIGSRegressor, y),
            "RuleFit": number(imodels.RuleFitRegressor, y),
        }
    found["FIGS on scores"] = number(imodels.FIGSRegressor, taught[:, -1])
    return found | {"RuleFit on scores": number(imodels.RuleFitRegressor, taught[:, -1])}


def results(only: str) -> Iterator[dict[str, Any]]:
    folder()
    for line in (line for line in lines(REPORT) if only in line):
        with warnings.catch_warnings(action="ignore"):
            yield _result(task(line))


def _result(one: Task) -> dict[str, Any]:
    one = one._replace(train=one.train[:_ROWS])
    kind = "classification" if one.n_classes else "regression"
    model = whyso.learn(
        one.train, "y", task=kind, time="none", group="none", keep=one.train.columns[:-1]
    )
    own = _score(one, _said(model, one, one.test))
    guess = (
        0.5 if one.n_classes else _score(one, np.full((one.test.height, 1), one.train["y"].mean()))
    )
    figures, forms = {"model": own}, ["list", "points"]
    for is_auto in (True, False):  # The default, and then the form that it did not choose.
        started = time.perf_counter()
        distilled = model.rules(one.train, most=_RULES, form="auto" if is_auto else forms[0])
        seconds = time.perf_counter() - started
        said = _by_engine(distilled.text, distilled.form, one)
        forms.remove(distilled.form)
        for name in (_OURS[distilled.form], *[OURS] * is_auto):
            figures |= {name: (_score(one, said) - guess) / (own - guess), f"{name} s": seconds}
        figures.setdefault("chose the list", float(distilled.form == "list"))
    for name, fit in _peers(one, _said(model, one, one.train)).items():
        started = time.perf_counter()
        figures[name] = (_score(one, fit()) - guess) / (own - guess)
        figures[f"{name} s"] = time.perf_counter() - started
    return {"case": one.name, "figures": figures}


def conclusion(results: list[dict[str, Any]]) -> Iterator[str]:
    every = [one["figures"] for one in results]
    listed = _OURS["list"]
    for name in (*_OURS.values(), *_PEERS):
        if own := [one for one in every if name in one]:
            kept, seconds = (np.array([one[key] for one in own]) for key in (name, f"{name} s"))
            behind = [sum(one[name] < one[ours] for one in own) for ours in (OURS, listed)]
            yield (
                f"{name:18} median {np.median(kept):.1%} kept, {_GOAL:.0%} or more on "
                f"{(kept >= _GOAL).sum()} of {len(own)}, behind {OURS} on {behind[0]} and its list "
                f"on {behind[1]}, median {np.median(seconds):.2g} s"
            )
    for ours in _OURS.values():
        best = sum(one[ours] > max(one.get(name, -np.inf) for name in _PEERS) for one in every)
        yield f"{ours} keeps more than every peer on {best} of {len(every)}"
    yield f"{OURS} chose the list on {sum(one['chose the list'] for one in every):.0f}"
