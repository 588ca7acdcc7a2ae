"""The group estimate of the M-ratio, for each condition that several participants took part in."""

from collections.abc import Sequence

from apps.metrics.group import Group, group_m_ratio
from apps.metrics.measures import usable_rows
from apps.metrics.task import Task
from apps.metrics.two_choice import count_table
from apps.progress import tell
from apps.projects.formatting import counted
from apps.reports.document import Figure, Plain, Row, Section, Table
from apps.reports.options import Options
from apps.reports.results import Work
from apps.reports.source import Source, grouped


def _estimates(work: Work, sources: Sequence[Source], signal: str, padding: float | None) -> dict[str, Group]:
    tell("Estimating the group")
    cohorts = grouped([source for source in sources if source.task is Task.TWO_CHOICE], "cohort")
    return {
        name: group_m_ratio({p.label: count_table(usable_rows(p.sheet(signal), "m_ratio")) for p in people}, padding)
        for name, people in cohorts.items()
        if len(people) > 1
    }


def group_estimates(work: Work, sources: Sequence[Source], options: Options) -> dict[str, Group]:
    if not any(source.cohort and source.task is Task.TWO_CHOICE for source in sources):
        return {}
    return work.remembered(_estimates, sources, options.signal, options.padding)


def cohort_section(work: Work, sources: Sequence[Source], options: Options) -> Section | None:
    if not (groups := group_estimates(work, sources, options)):
        return None
    rows = [
        Row(
            name,
            [Plain(group.mean.n), Figure(group.mean), Figure(group.spread)],
            " ".join(f"Left out {person}: {why}" for person, why in group.left_out.items()),
        )
        for name, group in groups.items()
    ]
    sentences = [
        f"In {name}, the mean M-ratio of {counted(group.mean.n, 'participant')} is {Figure(group.mean)}."
        if group.mean.value is not None
        else f"{name} has no group estimate. {group.mean.reason}"
        for name, group in list(groups.items())[:4]
    ]
    tables = [Table("group", "Group M-ratio", "Participants", ["n", "Mean M-ratio", "Standard deviation"], rows)]
    (first, baseline), *others = groups.items()
    if gaps := {f"{name} minus {first}": Figure(group.minus(baseline), "signed") for name, group in others}:
        rows = [Row(label, [gap]) for label, gap in gaps.items()]
        explanation = "Taken as separate groups, which is cautious if the same people are in both."
        tables.append(
            Table("group-differences", "Differences in mean M-ratio", "Conditions", ["Difference"], rows, explanation)
        )
        sentences += [f"{label} is {gap}." for label, gap in gaps.items() if len(gaps) == 1 and gap.ends]
    return Section(
        "group",
        "Group estimate",
        "A hierarchical estimate from each participant's own likelihood, with credible intervals. "
        "Counts are never pooled across people.",
        tables,
        controls=("padding",),
        notice=" ".join(sentences),
    )
