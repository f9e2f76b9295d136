"""Run the audit, and settle which columns a model may use and how it will be tested."""

from dataclasses import dataclass, replace

import numpy as np

from whyso.core.errors import DataError
from whyso.display.text import joined
from whyso.tables.columns import Column, dense_codes
from whyso.tables.splits import PARTS, Split, group_split, random_split, time_split
from whyso.workflow.audit import hygiene
from whyso.workflow.audit.clock import Clock, all_clocks, choose_clock, named_clock
from whyso.workflow.audit.identity import (
    Entity,
    find_entity,
    id_finding,
    is_place_or_thing,
)
from whyso.workflow.audit.leaks import SAMPLE_ROWS, find_leaks
from whyso.workflow.dataset import Dataset
from whyso.workflow.findings import Finding, evidence
from whyso.workflow.intake import Intake
from whyso.workflow.options import FILE_ORDER, NONE, Options


@dataclass(frozen=True, eq=False)
class Plan:
    data: Dataset  # Every column, with the units that folds must keep whole.
    inputs: list[str]
    ids: list[str]
    leaks: list[str]
    clock: Clock | None
    entity: str | None
    groups: np.ndarray | None
    copies: np.ndarray
    split: Split
    findings: list[Finding]


def make_plan(intake: Intake) -> Plan:
    (data, slips), options = hygiene.without_slips(intake.data), intake.options
    offered = {name: column for name, column in data.columns.items() if name not in options.drop}
    findings = [found for column in offered.values() if (found := hygiene.constant_finding(column))]
    varied = _without(list(offered), findings)
    clocks = all_clocks({name: offered[name] for name in varied})
    dating = {name for clock in clocks for name in clock.columns}
    entity = _entity(data, options, [name for name in varied if name not in dating])
    naming = _naming_findings(data, [name for name in varied if name not in dating], entity)
    ids = [name for name in data.columns if any(name in found.columns for found in naming)]
    findings += [found for found in naming if found.columns[0] not in options.keep]
    inputs = _usable(intake, _without(varied, findings), findings)

    copies = hygiene.find_copies(data.only(inputs).columns)
    groups = _groups(data.columns[entity.name], copies) if entity else None
    data = replace(data, units=copies if groups is None else groups)
    clock = _clock(data, options, clocks, groups)
    if clock and entity and entity.name in inputs:  # Then what is learned of each must carry over.
        data = replace(data, units=copies)
    # The audit sees no test row. If the clock proves to be a leak, the test rows change.
    while True:
        split = _split(data, clock, groups, copies)
        _check_split(intake, split, clock, entity)
        leaks = find_leaks(
            data.only(inputs).take(data.sample(split.train, SAMPLE_ROWS)),
            options.keep,
            clock.columns if clock else [],
        )
        held = [name for found in leaks if found.action == "held out" for name in found.columns]
        if options.time or clock is None or set(held).isdisjoint(clock.columns):
            break
        clocks = [other for other in clocks if set(held).isdisjoint(other.columns)]
        findings += [found for found in leaks if found.action == "held out"]
        inputs = _usable(intake, _without(inputs, findings), findings)
        clock = _clock(data, options, clocks, groups)
    findings = [*leaks, *findings]
    inputs = _usable(intake, _without(inputs, findings), findings)
    if held:  # Rows that differed only in a leak are copies to the model.
        merged = hygiene.find_copies(data.only(inputs).columns)
        split = _without_straddling(split, merged) if merged.max() < copies.max() else split
    findings += [
        *hygiene.reading_findings(intake.table, intake.data),
        *slips,
        *hygiene.far_values(data.only(inputs)),
        *hygiene.row_findings(data.only(inputs), copies),
    ]
    leaking = [
        name
        for found in findings
        if found.is_leak and found.action == "held out"
        for name in found.columns
    ]
    return Plan(
        data, inputs, ids, leaking, clock, entity and entity.name, groups, copies, split, findings
    )


def _without(names: list[str], findings: list[Finding]) -> list[str]:
    held = {name for found in findings if found.action == "held out" for name in found.columns}
    return [name for name in names if name not in held]


def _usable(intake: Intake, inputs: list[str], findings: list[Finding]) -> list[str]:
    if not inputs:
        causes = " ".join(found.message for found in findings[:5] if found.action == "held out")
        raise DataError(
            f"{intake.table.cells.name} has no usable column to predict "
            f"{intake.data.target.name!r} "
            f"from. {causes or 'Give a table with more columns, or drop fewer.'}"
        )
    return inputs


def _entity(data: Dataset, options: Options, names: list[str]) -> Entity | None:
    if options.group is None:
        return find_entity(
            data.only(names).columns,
            [
                name
                for name in names
                if name not in data.orders and not is_place_or_thing(data.columns[name])
            ],
        )
    if options.group == NONE:
        return None
    return Entity(options.group, [evidence("You named it with --group.")], 0)


def _naming_findings(data: Dataset, names: list[str], entity: Entity | None) -> list[Finding]:
    findings = []
    if entity:
        message = (
            f"{entity.name} names someone or something with several rows. The model does not use "
            "or store it, unless you give --keep."
        )
        findings.append(Finding("entity", [entity.name], "held out", message, entity.evidence))
    for name in names:
        if not (entity and name == entity.name) and name not in data.orders:
            findings += filter(None, [id_finding(data.columns[name], data.y)])
    return findings


def _groups(column: Column, copies: np.ndarray) -> np.ndarray:
    """A row that names nobody is a group of its own."""
    return dense_codes(np.where(column.present, dense_codes(column.values), -1 - copies))


def _clock(
    data: Dataset, options: Options, clocks: list[Clock], groups: np.ndarray | None
) -> Clock | None:
    if options.time == FILE_ORDER:
        return file_order(data)
    if options.time and options.time != NONE:
        return named_clock(data.columns[options.time])
    # Whoever names only a group is asking about new groups.
    if options.time == NONE or options.group not in (None, NONE):
        return None
    clock = choose_clock(data, clocks, groups)
    return (
        clock
        if clock and time_split(data.y, clock.times, data.units, data.has_classes, data.seed).folds
        else None
    )


def file_order(data: Dataset) -> Clock:
    numbers = data.positions + 1.0
    levels = next(iter(data.columns.values())).levels
    return Clock([], numbers, Column("row number", "number", numbers, levels))


def _split(
    data: Dataset, clock: Clock | None, groups: np.ndarray | None, copies: np.ndarray
) -> Split:
    if clock:
        return _without_straddling(
            time_split(data.y, clock.times, data.units, data.has_classes, data.seed), copies
        )
    if groups is not None:
        return group_split(data.y, groups, copies, data.has_classes, data.seed)
    return random_split(data.y, copies, data.has_classes, data.seed)


def _without_straddling(split: Split, copies: np.ndarray) -> Split:
    """Leave untested the rows whose copies are learned from, unless that is most of them."""
    new = split.test[~np.isin(copies[split.test], copies[split.train])]
    return replace(split, test=new) if len(new) >= len(split.test) / PARTS else split


def _check_split(intake: Intake, split: Split, clock: Clock | None, entity: Entity | None) -> None:
    if not split.folds or not len(split.test):
        by = joined([f"by {one.name}" for one in (clock or entity,) if one]) or "at random"
        raise DataError(
            f"{intake.table.cells.name}: split {by}, too few different rows are left to learn "
            f"{intake.data.target.name!r} from and to test on. Give more rows, groups or periods."
        )
