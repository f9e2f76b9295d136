"""A table's own words for the features and outputs of a form."""

from whyso.learners.names import Names
from whyso.tables.columns import DAY, Columns, show_date
from whyso.tables.features.dates import Gap
from whyso.tables.features.fitted import Features, part_name
from whyso.workflow.decisions import Decision
from whyso.workflow.target import Target


def names_for(features: Features, target: Target, decision: Decision, data: Columns) -> Names:
    each = features.each

    def feature(place: int) -> str:
        encoder, own = each[place]
        alike = [at for at, (other, one) in enumerate(each) if other is encoder and one == own]
        nth = alike.index(place)
        if own.is_cycle:
            return part_name(encoder, f"{('sine', 'cosine')[nth]} of the {own.part}")
        if len(alike) > 1:
            return part_name(encoder, f"{own.part} for {target.label(nth)}")
        return part_name(encoder, own.part)

    def value(place: int, x: float) -> str:
        encoder, own = each[place]
        return f"{x:.2f}" if own.is_cycle else encoder.show_part(data, own.part, x)

    def measure(place: int, centre: float) -> tuple[str, float, float] | None:
        encoder, own = each[place]
        if own.part == "date":
            origin = centre // DAY * DAY
            return f"(days from {show_date(origin)} to {encoder.label})", origin, DAY
        return (f"({encoder.label}, in days)", 0, 1) if isinstance(encoder, Gap) else None

    return Names(
        feature,
        value,
        target.name,
        target.show,
        target.n_classes,
        1,
        decision.slope,
        decision.shifts,
        measure=measure,
    )
