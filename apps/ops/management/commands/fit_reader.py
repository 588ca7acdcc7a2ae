from argparse import ArgumentParser
from typing import Any

from apps.errors import UserError
from apps.metrics.estimate import Estimate
from apps.ops.base import ImportCommand
from apps.ops.jobs import work_here
from apps.phrases.fitting import COLUMNS, open_rated_texts, rated_texts, start_fitting
from apps.projects.models import Job
from apps.reports.document import Figure, Row, Table
from apps.reports.tabular import table_text


class Command(ImportCommand):
    help = "Fine-tune a small encoder on people's ratings of texts, and say how far off it is on held-out ones."
    columns = COLUMNS

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--scale", choices=["0-1", "0-100"], help="of the ratings, if it is unclear")
        parser.add_argument("--base", default="", help="the encoder to start from: a Hugging Face name or a folder")

    def handle(self, *args: Any, **options: Any) -> None:
        table = open_rated_texts(str(options["file"]), self.read_file(options), dict(options["column"]))
        ratings, scale = rated_texts(table, options["scale"])
        self.print_columns(table.matched())
        self.stderr.write(f"{len(ratings):,} ratings, each read as {scale}.")
        source, project = f"Ratings from {options['file'].name}.", self.project(options)
        reader = work_here(
            lambda: start_fitting(
                project=project, name=self.name(options), ratings=ratings, source=source, base=options["base"]
            ),
            lambda reader: f"Stopped. {reader} can be resumed from its page, under Phrases.",
        )
        if reader.job.state != Job.State.DONE:
            raise UserError(f"The reader was not fitted. {reader.job.error}")
        errors = {name: Estimate(**fields) for name, fields in reader.errors.items()}
        if options["json"]:
            each = {name: error.as_json() for name, error in errors.items()}
            own = {"name": reader.name, "version": reader.version, "held_out_error": errors["fitted"].value}
            self.print_json({**own, "held_out_texts": errors["fitted"].n, "mean_squared_errors": each})
            return
        rows = [Row(label, [Figure(Estimate(**error), "squared")]) for label, error in reader.error_rows]
        self.stdout.write(table_text(Table("", "", "Reader", ["Mean squared error on held-out texts, 0-100"], rows)))
        self.stdout.write(f"\nStored as {reader}. Use it with --reader.")
