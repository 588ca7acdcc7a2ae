from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from typing import Any

from apps.errors import UserError
from apps.metrics.bootstrap import RESAMPLES
from apps.metrics.task import Task
from apps.ops.base import ImportCommand, positive
from apps.ops.terminal import Progress
from apps.progress import told_to
from apps.reports.catalogue import MEASURES, PUBLIC, WITHDRAWN
from apps.reports.cohorts import cohort_section, group_estimates
from apps.reports.figures import Scores, figures_table, rows_used, scores_of, sources_table
from apps.reports.options import Options, applies, method_line, resamples_for
from apps.reports.results import Work
from apps.reports.stored import GroupSource, find_sources
from apps.reports.tabular import table_text
from apps.tables.scales import Scale
from apps.trials.columns import COLUMNS, SIGNALS, Reading
from apps.trials.importing import import_trials

MOST_RESAMPLES = 100_000
MOST_GAPS = 20


def _scale(text: str) -> tuple[str, str]:
    signal, _, scale = text.casefold().rpartition("=")
    if signal not in ("", *SIGNALS):
        raise ArgumentTypeError(f"only {', '.join(SIGNALS)} have a scale")
    try:
        Scale.named(scale)
    except UserError as error:
        raise ArgumentTypeError(error) from error
    return signal, scale


class Command(ImportCommand):
    help = "Score trials made elsewhere. They also get their pages in the browser."
    columns = COLUMNS

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--by", action="append", metavar="COLUMN", help="group by this column (default: model, participant, …)")
        add("--resamples", type=positive, help=f"default: {RESAMPLES:,}, or 2,000 with over 50 groups")
        add(
            "--scale",
            type=_scale,
            action="append",
            default=[],
            help="0-1, 0-100, 1-7, rating or score; or stated=0-100",
        )
        add("--missing", action="append", default=[], metavar="CODE", help="a code for no response, such as 99")
        add("--task", choices=list(map(str, Task)), default="", help="default: worked out from the file")
        add("--padding", type=float, choices=(0, 0.5), help="added to each cell for meta-d' (default: 1/(2K))")
        add("--all", action="store_true", help="give every measure")
        add("--replicate-withdrawn", action="store_true", help="add the withdrawn M-ratio of open-ended answers")

    def handle(self, *args: Any, **options: Any) -> None:
        if not 100 <= (options["resamples"] or RESAMPLES) <= MOST_RESAMPLES:
            raise UserError("The resamples must be from 100 to 100,000.")
        reading = Reading(
            dict(options["column"]), dict(options["scale"]), options["task"], options["by"], options["missing"]
        )
        data, project = self.read_file(options), self.project(options)
        names = [name for name in MEASURES if name not in WITHDRAWN] if options["all"] else list(PUBLIC)
        names += WITHDRAWN if options["replicate_withdrawn"] else ()
        with Progress() as progress, told_to(progress):
            trial_set = import_trials(
                project=project, name=self.name(options), file=str(options["file"]), data=data, reading=reading
            )
            sources = [s for s in find_sources(project, [f"t{trial_set.pk}"]) if isinstance(s, GroupSource)]
            work, chosen = Work(project), Options(padding=options["padding"])
            resamples = options["resamples"] or resamples_for(sources)
            scores = scores_of(work, sources, chosen, names, resamples)
            cohorts = group_estimates(work, sources, chosen)
        self.print_columns(trial_set.columns)
        used = f"The figures use {sum(map(rows_used, scores)):,} of {trial_set.size:,} rows."
        lacking = [source for source, own in zip(sources, scores, strict=True) if rows_used(own) < source.size]
        gaps = [f"{source.label}. {gap}" for source in lacking[:MOST_GAPS] for gap in source.gaps()]
        notes = [*trial_set.notes, used, *gaps, method_line(resamples)]
        if options["json"]:
            self.stderr.write("\n".join(notes))
            groups = [
                {"group": s.group.label, "n": rows_used(own), "metrics": {k: e.as_json() for k, e in own.items()}}
                for s, own in zip(sources, scores, strict=True)
            ]
            estimates = [
                {
                    "group": name,
                    "n": g.mean.n,
                    "m_ratio": g.mean.as_json(),
                    "sd": g.spread.as_json(),
                    "left_out": g.left_out,
                }
                for name, g in cohorts.items()
            ]
            self.print_json({"groups": groups, "group_estimates": estimates, "notes": notes})
            return
        section = cohort_section(work, sources, chosen)
        tables = [_table(sources, scores), *map(table_text, section.tables if section else ())]
        tables += (f"Left out {person}: {why}" for group in cohorts.values() for person, why in group.left_out.items())
        self.stdout.write(
            "\n\n".join(["\n".join(notes), *tables, "`hedgelab serve` shows the charts and comparisons."])
        )


def _table(sources: Sequence[GroupSource], scores: list[Scores]) -> str:
    first = sources[0]
    names = [name for name in MEASURES if name in scores[0] and applies(first, "", name)]
    if len(sources) > 1:
        return table_text(sources_table(sources, "", scores, names))
    return table_text(figures_table("", "", first, first.signal(""), {"Value": scores[0]}, names))
