from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.urls import reverse

from apps.endpoints.registry import ensure_endpoint, model_name
from apps.ops.base import positive
from apps.ops.management.commands import serve
from apps.projects.jobs import resume_job
from apps.projects.models import Job, Project
from apps.questions.importing import ensure_bundled_questions
from apps.runs.launching import Recipe, start_run


class Command(serve.Command):
    help = "Start Hedgelab with a real run on the bundled questions. Starting again resumes that run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--model", default=settings.DEFAULT_MODEL, help="a Hugging Face name or a folder")
        parser.add_argument("--limit", type=positive, help="ask only the first N questions")

    def prepare(self, project: Project, options: dict[str, Any]) -> str:
        questions = ensure_bundled_questions(project=project)
        endpoint = ensure_endpoint(model=options["model"])
        earlier = questions.runs.filter(endpoint=endpoint, judge=model_name(settings.JUDGE_MODEL))
        if options["limit"]:
            earlier = earlier.filter(size=min(options["limit"], questions.size))
        run = earlier.order_by("pk").first()
        if run is None:
            run = start_run(question_set=questions, endpoint=endpoint, recipe=Recipe(), limit=options["limit"])
        elif run.job.state == Job.State.FAILED:
            resume_job(job=run.job)
        return reverse("run", args=[project.pk, run.pk])
