from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from apps.errors import UserError
from apps.ops.base import HedgelabCommand
from apps.ops.jobs import work_here
from apps.participants.simulation import LIMITS, Assumptions, start_rehearsal
from apps.projects.accounts import ensure_administrator, ensure_project
from apps.studies.files import read_design
from apps.studies.models import Study
from apps.studies.studies import create_study


class Command(HedgelabCommand):
    help = "Rehearse a study with simulated participants, and estimate the power of its main contrast."

    def add_arguments(self, parser: ArgumentParser) -> None:
        default = "(default: %(default)s)"
        parser.add_argument("study", help="its number, or a design's file, which is imported as a new study")
        parser.add_argument("--participants", type=int, help="default: its quota")
        parser.add_argument("--effect", type=float, default=Assumptions.effect, help=f"to plant, on 0-1 {default}")
        parser.add_argument("--noise", type=float, default=Assumptions.noise, help=f"the SD of a trial {default}")
        parser.add_argument("--slopes", type=float, default=Assumptions.slopes, help=f"the effect's own SD {default}")
        parser.add_argument("--repeats", type=int, default=Assumptions.repeats, help=f"studies, for power {default}")
        parser.add_argument("--seed", type=int, default=Assumptions.seed, help=default)
        parser.add_argument("--project", help="the administrator's project for a file (default: their first)")
        parser.add_argument("--json", action="store_true", help="print one JSON value")

    def _study(self, options: dict[str, Any]) -> Study:
        if (named := options["study"]).isdecimal() and len(named) < 10:
            if study := Study.objects.filter(pk=int(named), is_imported=False).first():
                return study
            raise UserError(f"There is no study {named} with a design.")
        try:
            design = read_design(named, Path(named).read_bytes())
        except OSError as error:
            raise UserError(f"{named}: {error.strerror}.") from error
        return create_study(
            project=ensure_project(owner=ensure_administrator(), name=options["project"]), design=design
        )

    def handle(self, *args: Any, **options: Any) -> None:
        study, (fewest, most) = self._study(options), LIMITS["participants"]
        usual = int(min(max(study.design.settings["quota"], fewest), most))
        given = {name: options[name] for name in ("effect", "noise", "slopes", "repeats", "seed")}
        assumed = Assumptions(usual if options["participants"] is None else options["participants"], **given)
        rehearsal = work_here(lambda: start_rehearsal(study=study, assumptions=assumed), lambda _: "Stopped.")
        if (result := rehearsal.result) is None:
            raise UserError(f"The simulation stopped. {rehearsal.job.error}")
        if options["json"]:
            self.print_json({"study": study.pk, "simulated": True, **asdict(assumed), **result})
            return
        self.stdout.write(
            f"Study {study.pk} now has {assumed.participants:,} simulated participants, kept apart from people."
        )
        if power := result["power"]:
            self.stdout.write(
                f"{result['contrast']}\nA planted effect of {assumed.effect:g} was called one in {power['value']:.0%} "
                f"(95% interval {power['low']:.0%} to {power['high']:.0%}) of {assumed.repeats:,} simulated studies."
            )
