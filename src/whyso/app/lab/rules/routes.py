"""The routes of the rules page. Each request brings the whole text, so nothing is kept here."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, starmap
from time import monotonic
from typing import Any, Literal

import polars as pl
from fastapi import APIRouter, Request, Response

from whyso.app.lab.bodies import read_json
from whyso.app.lab.experiment import as_json
from whyso.app.lab.rules.draft import MOST_CHARACTERS, MOST_FIRINGS, Draft
from whyso.app.lab.turns import Turns
from whyso.app.lab.wording import for_the_page
from whyso.core.errors import LimitError, OptionError, WhysoError
from whyso.core.result import Result
from whyso.core.why import Why
from whyso.reason import ContradictionError, Rules

MOST_LISTED = 250
MOST_REQUEST_SECONDS = 3.0
_PLACE = re.compile(r"(?:Line (\d+) of|In) the (rules|facts)\b|It was stopped .*?on line (\d+)")
_BLANK = re.compile(r'("(?:[^"\\]|\\.)*")|(?<=[( ])blank(?=[,)])')
Reply = dict[str, Any]


def rules_routes(turns: Turns) -> APIRouter:
    router = APIRouter(prefix="/api/rules")

    @router.post("/{verb}")
    async def reason(
        request: Request, verb: Literal["run", "ask", "why", "why-not", "consult"]
    ) -> Response:
        draft = await read_json(request, Draft, 20 * MOST_CHARACTERS)
        return Response(await turns.take(_replied, verb, draft), media_type="application/json")

    return router


def _replied(verb: str, draft: Draft) -> bytes:
    """A mistake is an everyday answer here, since most of what is typed is unfinished."""
    try:
        return as_json(_VERBS[verb](draft))
    except WhysoError as error:
        problem: Reply = {"problem": for_the_page(str(error))}
        if isinstance(error, ContradictionError):
            problem = {"problem": "A broken constraint leaves no answer.", "why": error.why}
        elif place := _PLACE.match(str(error)):
            problem |= {"editor": place[2] or "rules", "line": int(place[1] or place[3] or 0)}
        return as_json(problem)


def _fired(draft: Draft, facts: str | None = None) -> tuple[Rules, Result[dict[str, pl.DataFrame]]]:
    rules = draft.loaded(facts)
    return rules, rules.run(max_firings=MOST_FIRINGS)


def _every_fact(rules: Rules) -> dict[str, dict[str, str | None]]:
    return {
        name: dict(starmap(_askable, rules.facts(name).items()))
        for name in _in_time(rules.predicates)
    }


def _askable(fact: str, flag: str | None) -> tuple[str, str | None]:
    """A question spells a blank as _."""
    spelt = _BLANK.sub(lambda found: found[1] or "_", fact)
    return spelt, flag if spelt == fact else "has a blank cell"


def _in_time(items: Iterable[str]) -> Iterator[str]:
    """The engine bounds each call, and this a run of many."""
    end = monotonic() + MOST_REQUEST_SECONDS
    for item in items:
        if monotonic() > end:
            raise LimitError(
                f"It was stopped after {MOST_REQUEST_SECONDS:g} s, which is the lab's "
                "limit. Make the "
                "problem smaller, or download it and use the command."
            )
        yield item


def _run(draft: Draft) -> Reply:
    rules, result = _fired(draft)
    facts, checked = _every_fact(rules), rules.check()
    is_broken, is_stopped = checked.status == "impossible", result.status == "stopped"
    return {
        "predicates": [
            {
                "name": name,
                "concluded": name in result.answer,
                "count": len(facts[name]),
                "flagged": sum(map(bool, facts[name].values())),
                "facts": list(islice(facts[name].items(), MOST_LISTED)),
            }
            for name in {**result.answer, **facts}
        ],
        "notes": checked.answer,
        "broken": checked.why().to_html(max_claims=300, open_levels=2) if is_broken else None,
        "firings": _firings(result, is_broken) if result.steps else None,
        "stopped": is_stopped
        and f"It was stopped after {len(result.steps):,} firings, with rules still to fire. "
        "If they go round in a circle, add a condition that ends it.",
        "change": _change(draft, facts),
    }


def _firings(result: Result[Any], is_broken: bool) -> str:
    return (result.why().because[-1] if is_broken else result.why()).to_html(max_claims=2_000)


def _change(draft: Draft, facts: dict[str, dict[str, str | None]]) -> Reply | None:
    if draft.earlier_facts in (None, draft.facts):
        return None
    try:
        rules, _ = _fired(draft, draft.earlier_facts)
        earlier = _every_fact(rules)
    except WhysoError:
        return None
    then, now = ({fact for some in one.values() for fact in some} for one in (earlier, facts))
    return {
        kind: {"count": len(found), "facts": sorted(found)[:MOST_LISTED]}
        for kind, found in (("added", now - then), ("removed", then - now))
    }


def _table(frame: pl.DataFrame) -> Reply:
    text = frame.head(MOST_LISTED).with_columns(
        pl.col(pl.Float64).cast(pl.String).str.strip_suffix(".0")
    )
    rows = text.cast(pl.String).fill_null("").rows()
    return {"header": frame.columns, "rows": rows, "count": frame.height}


def _ask(draft: Draft) -> Reply:
    rules, _ = _fired(draft)
    result = rules.ask(draft.question)
    return {
        "answers": _table(result.answer),
        "undecided": _table(rules.undecided(draft.question)),
        "why": result.why(),
    }


def _explain(explain: Callable[[Rules, str], Why], draft: Draft) -> Reply:
    return {"why": explain(_fired(draft)[0], draft.question)}


def _consult(draft: Draft) -> Reply:
    """From the start, with the replies so far. So undoing one is only leaving it out."""
    consultation = draft.loaded().consult(draft.question, first=draft.first)
    found: Reply = {"replied": []}
    for _ in _in_time(draft.replies):
        if not (question := consultation.question) or question.fact not in draft.replies:
            break
        try:
            consultation.answer(reply := draft.replies[question.fact])
        except OptionError as error:
            found["refused"] = str(error)
            break
        found["replied"].append({"fact": question.fact, "text": question.text, "reply": reply})
    if question := consultation.question:
        asked = {"fact": question.fact, "text": question.text, "wants": question.wants}
        return found | {"question": asked, "why": question.why()}
    result = consultation.result()
    return found | {"answers": _table(result.answer), "why": result.why()}


_VERBS: dict[str, Callable[[Draft], Reply]] = {
    "run": _run,
    "ask": _ask,
    "why": partial(_explain, Rules.why),
    "why-not": partial(_explain, Rules.why_not),
    "consult": _consult,
}
