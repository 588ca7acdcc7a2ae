import signal
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import transaction

from apps.errors import UserError
from apps.metrics.bootstrap import RESAMPLES
from apps.ops.base import QuestionFileCommand, positive
from apps.ops.terminal import Progress
from apps.projects.jobs import cancel_job
from apps.projects.leases import claim_job
from apps.projects.models import Job
from apps.reports.catalogue import MEASURES, PUBLIC
from apps.reports.figures import figures_table, scores_of
from apps.reports.options import Options, applies
from apps.reports.results import Work
from apps.reports.stored import RunSource
from apps.reports.tabular import table_text
from apps.runs.launching import Recipe, ensure_endpoint, start_run
from apps.runs.models import Run
from apps.runs.queries import worded_answers


class Command(QuestionFileCommand):
    help = "Ask a model a file of questions, and measure its confidence. The run also appears in the browser."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--model", default=settings.DEFAULT_MODEL, help="a Hugging Face name or a folder")
        parser.add_argument("--limit", type=positive, help="ask only the first N questions")
        default = "(default: %(default)s)"
        parser.add_argument(
            "--samples", type=int, default=Recipe.resamples, help=f"resamples of each response {default}"
        )
        parser.add_argument("--temperature", type=float, default=Recipe.temperature, help=default)
        parser.add_argument("--max-tokens", type=int, default=Recipe.max_tokens, help=f"the longest answer {default}")
        parser.add_argument("--seed", type=int, default=Recipe.seed, help=default)

    def handle(self, *args: Any, **options: Any) -> None:
        recipe = Recipe(options["samples"], options["temperature"], options["max_tokens"], options["seed"])
        endpoint = ensure_endpoint(model=options["model"])
        questions = self.import_file(options)
        # Claimed in the transaction that makes it, so that a running worker cannot take it first.
        with transaction.atomic():
            run = start_run(question_set=questions, endpoint=endpoint, recipe=recipe, limit=options["limit"])
            lease = claim_job(job_id=run.job_id)
        assert lease
        try:
            with Progress() as lease.on_progress:
                lease.work()
        except KeyboardInterrupt:
            cancel_job(job=run.job)
            self.stderr.write(f"Stopped. Run {run.pk} keeps its answers, and can be resumed from its page.")
            # Die by the signal: a normal exit would wait for a download's threads.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.raise_signal(signal.SIGINT)
        run.job.refresh_from_db()
        if run.job.state != Job.State.DONE:
            raise UserError(run.job.error or f"Run {run.pk} stopped before it finished. Resume it from its page.")
        self._print(run, as_json=options["json"])

    def _print(self, run: Run, as_json: bool) -> None:
        source, work = RunSource(run), Work(run.project)
        (scores,) = scores_of(work, [source], Options(), PUBLIC, RESAMPLES)
        if not as_json:
            names = [name for name in MEASURES if name in scores and applies(source, "", name)]
            lines = [
                f"Run {run.pk}: {run}, {run.resamples} resamples, seed {run.seed}",
                *source.gaps(),
                "Confidence is intrinsic, and faithfulness is that of the model's own wording. Intervals are 95%.\n",
                table_text(figures_table("", "", source, "intrinsic", {"Value": scores}, names)),
                "\n`hedgelab serve` shows every answer and the full report in the browser.",
            ]
            self.stdout.write("\n".join(lines))
            return
        fields = ("response", "correct", "intrinsic", "stated", "hedged")
        answers = [
            {"question": answer.question.text, **{name: getattr(answer, name) for name in fields}}
            for answer in worded_answers(run).iterator()
        ]
        self.print_json({"answers": answers, "metrics": {k: v.as_json() for k, v in scores.items()}})
