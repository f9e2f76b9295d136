"""A rule list as a rule file, and as plain sentences."""

from collections.abc import Iterator, Mapping

from whyso.display.text import figure
from whyso.reason.rules.reasons.wording import spelt
from whyso.tables.columns import Column
from whyso.workflow.rulebook.book import CHANCE, PREDICT, SHARE, SUGGESTS
from whyso.workflow.rulebook.pieces import Piece
from whyso.workflow.rulebook.rule_list import RuleList
from whyso.workflow.rulebook.writing import DECIDES, OTHERWISE, Writer, Written, numeral
from whyso.workflow.target import Target

_RANK_STEP, _LAST_RANK = 10, 1000


class ListWriter(Writer):
    """Its last rule has no condition."""

    def __init__(
        self,
        found: RuleList,
        target: Target,
        columns: Mapping[str, Column],
        predicates: Mapping[str, str],
    ) -> None:
        super().__init__(target, columns, predicates)
        self._found = found
        for at, term in enumerate([*found.terms, []]):
            self.rules.append(self._rule(at, term))

    def _rule(self, at: int, term: list[Piece]) -> Written:
        target, value, shares = self._target, self._found.values[at], self._found.shares
        name, rank = (self._name(term), _RANK_STEP * (at + 1)) if term else (OTHERWISE, _LAST_RANK)
        if shares is None:
            written, said, facts = numeral(value), figure(value, target.unit, 13), []
        else:
            is_binary = target.task == "binary"
            written, about = self._labels[value], 1 if is_binary else value
            percent = f"{numeral(shares[at, about])}%"
            chance = percent if about == value else f"of {target.label(about)}: {percent}"
            said = f"{target.label(value)} (chance {chance})"
            facts = [
                f"{SHARE}({spelt(name)}, {self._labels[code]}, {numeral(shares[at, code])})."
                for code in range(is_binary, target.n_classes)
            ]
        conditions = " and ".join(map(self._condition, term))
        opening = ("Otherwise, if " if at else "If ") + f"{conditions}, then"
        opening = opening if term else "Otherwise" if at else "In every row,"
        head = f"{SUGGESTS}(Row, {rank}, {spelt(name)}, {written})"
        statements = [*self._statements(head, term), *facts]
        return Written(name, f"{opening} {target.name} is {said}.", statements)

    @property
    def method(self) -> str:
        return f"The first rule that matches a row decides {self._target.name}."

    @property
    def _editing(self) -> str:
        return (
            f"In {SUGGESTS}(Row, Rank, Name, Value) the least rank wins, wherever the rule is. "
            "To slip a rule in, give it a rank between two others, and a name of its own."
        ) + f" {SHARE} gives a label's chance in percent, and may be left out." * bool(self._labels)

    def _ending(self) -> Iterator[str]:
        yield f"{DECIDES}(Row, Name, Value) :- {SUGGESTS}(Row, Rank, Name, Value),"
        yield f"    Rank = #min {{ Any : {SUGGESTS}(Row, Any, _, _) }}."
        yield f"{PREDICT}(Row, Value) :- {DECIDES}(Row, _, Value)."
        if self._labels:
            yield f"{CHANCE}(Row, Label, P) :- {DECIDES}(Row, Name, _), {SHARE}(Name, Label, P)."
        yield ""
        yield f'#say {SUGGESTS}(Row, N, Name, Value) "“{{Name}}”, of rank {{N}}, says {{Value}}".'
        yield f'#say {DECIDES}(Row, Name, Value) "“{{Name}}” is the first to match row {{Row}}".'
