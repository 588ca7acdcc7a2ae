from argparse import ArgumentParser
from dataclasses import fields
from typing import Any

from django.conf import settings

from apps.endpoints.registry import ensure_endpoint
from apps.errors import UserError
from apps.ops.base import QuestionFileCommand, positive
from apps.ops.jobs import finish_here, work_here
from apps.prompts.library import find_prompt
from apps.reports.results import Work
from apps.reports.tabular import table_text
from apps.reports.training import outcome_table, test_scores, warnings_about
from apps.training.models import Training
from apps.training.recipe import Recipe
from apps.training.starting import require_extra, start_training


class Command(QuestionFileCommand):
    help = "Train a model to state its real confidence (RLMF), and test it on held-out questions."

    def add_file_argument(self, parser: ArgumentParser, **options: Any) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", nargs="?", **options)
        source.add_argument("--resume", type=positive, metavar="NUMBER", help="go on with a training that stopped")

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--model", default=settings.DEFAULT_MODEL, help="a Hugging Face name or a folder")
        parser.add_argument("--call-it", default="", help="the trained model's name")
        parser.add_argument("--prompt", help="a prompt in the project's library that asks for tags")
        for each in fields(Recipe):
            flag, label = f"--{each.name.replace('_', '-')}", each.metadata["label"]
            if each.type is bool:
                parser.add_argument(flag, action="store_true", help=label)
            else:
                choices, kind, text = each.metadata.get("choices"), type(each.default), f"{label} (%(default)s)"
                parser.add_argument(flag, type=kind, choices=choices, default=each.default, help=text)

    def _start(self, options: dict[str, Any]) -> Training:
        def stopped(training: Training) -> str:
            return f"Stopped. `hedgelab train --resume {training.pk}` goes on from the last checkpoint."

        project = self.project(options)
        if number := options["resume"]:
            if (training := project.trainings.filter(pk=number).first()) is None:
                raise UserError(f"The project has no training {number}.")
            return finish_here(training, stopped)
        recipe = Recipe(**{each.name: options[each.name] for each in fields(Recipe)})
        chosen: dict[str, Any] = {
            "base": ensure_endpoint(model=options["model"]),
            "question_set": self.import_file(options),
        }
        prompt = find_prompt(project, options["prompt"])
        return work_here(
            lambda: start_training(**chosen, recipe=recipe, name=options["call_it"], prompt=prompt), stopped
        )

    def handle(self, *args: Any, **options: Any) -> None:
        require_extra()
        training = self._start(options)
        again = f"`hedgelab train --resume {training.pk}` goes on."
        if not training.run or not training.baseline:
            raise UserError(f"Training {training.pk} stopped. {training.job.error} {again}")
        for run in (training.run, training.baseline):
            if finish_here(run, lambda run: f"Stopped. {again}").job.error:
                raise UserError(f"The test stopped. {run.job.error} {again}")
        scores, warnings = test_scores(Work(training.project), training), warnings_about(training)
        if options["json"]:
            metrics = {key: {name: each.as_json() for name, each in own.items()} for key, own in scores.items()}
            about = {
                "training": training.pk,
                "model": training.name,
                "step": training.best_step,
                "run": training.run_id,
            }
            self.print_json(
                about | {"metrics": metrics["Trained"], "untrained": metrics["Untrained"], "warnings": warnings}
            )
            return
        self.stdout.write(f"“{training}” is the checkpoint of step {training.best_step}. Intervals are 95%.\n\n")
        self.stdout.write("\n".join([table_text(outcome_table(training, scores)), *warnings]))
