"""A project with one of everything, and an address for every route of the site."""

import uuid

from django.urls import get_resolver, reverse

from apps.asking.enquiries import enquire
from apps.endpoints.registry import ensure_server
from apps.phrases.fitting import start_fitting
from apps.phrases.models import Toolkit
from apps.projects.accounts import create_api_token
from apps.projects.models import Errand
from apps.projects.uploads import store_upload
from apps.runs.rewriting import start_rewrite
from apps.training.recipe import Recipe
from apps.training.starting import start_training
from tests.factories import do_jobs, join, label_all, make_lexicon, make_queue, make_trials, sum_questions

ROUTES = {
    pattern.name: [*group.pattern.converters, *pattern.pattern.regex.groupindex]
    for group in get_resolver().url_patterns
    for pattern in group.url_patterns
}
API = {name for name in ROUTES if name.startswith("api-")}
IN_A_PROJECT = {name for name, arguments in ROUTES.items() if "project_id" in arguments}
MARKUP = "=<script>alert(1)</script>{{ 7|add:7 }}"
FILES = {
    "run-csv": "answers",
    "study-file": "responses",
    "queue-file": "labels.csv",
    "training-file": "selected.jsonl",
    "api-runs-file": "answers",
    "api-studies-file": "responses",
    "api-queues-file": "labels.jsonl",
    "api-trainings-file": "selected.jsonl",
}
KEYS = {
    "question-sets": "set_id",
    "models": "endpoint_id",
    "runs": "run_id",
    "jobs": "job_id",
    "lexicons": "lexicon_id",
    "readers": "reader_id",
    "studies": "study_id",
    "queues": "queue_id",
    "trainings": "training_id",
}


def fill_project(study, text=MARKUP):
    """Add all that the study's project lacks, with `text` wherever users type. It returns the routes' values."""
    project, run = study.project, study.run
    trial_set = make_trials(project, f"model,question,correct,confidence\n{text},{text},1,.5\nb,q{study.pk},0,.2")
    endpoint = ensure_server(project=project, base_url="http://127.0.0.1:9/v1", model=text)
    prompt, _ = project.prompts.get_or_create(slug="blank", defaults={"name": text, "text": text})
    project.runs.filter(pk=run.pk).update(sweep=(sweep := uuid.uuid4()), supports={"model": {}})
    make_lexicon(project, "likely,unlikely\n70,20", text)
    lexicon = make_lexicon(project, f"phrase,probability\n{text},50\n{text},60\nlikely,70\nlikely,80", text)
    rewrite = start_rewrite(run=run, toolkit=Toolkit(lexicon=lexicon), source="intrinsic")
    enquiry = enquire(
        project=project,
        kind="read",
        toolkit=Toolkit(lexicon=lexicon),
        given={"texts": [text] * 3000 + ["so " * 6000] * 6},
    )
    do_jobs()
    create_api_token(membership=(membership := project.memberships.earliest("pk")), name=text)
    queue = make_queue(project, run=run, name=text)
    for name, shift in ((text, 0), ("Simulated", 0.1)):
        label_all(queue, name, lambda item, shift=shift: {"probability": item.number % 8 / 10 + shift}, most=10)
    questions = sum_questions(project, 12)
    training = start_training(question_set=questions, base=run.endpoint, recipe=Recipe(), name=f"{text} {queue.pk}")
    training.picks.update(is_selected=True)
    reader = start_fitting(project=project, name=text, ratings=[(f"It is {n}.", 0.5) for n in range(20)], source=text)
    project.jobs.filter(pk__in=[training.job_id, reader.job_id]).update(state="failed", error=text)
    Errand.objects.create(job=reader.job, title=text, given={}, back="/")
    session = join(study)
    return {
        "template": "reading",
        "number": session.number,
        "key": session.token,
        "slug": study.slug,
        "token": "unknown",
        "page": "tutorial",
        "payout_id": study.payouts.create(people=1, total=1).pk,
        "lexicon_id": lexicon.pk,
        "reader_id": reader.pk,
        "rewrite_id": rewrite.pk,
        "enquiry_id": enquiry.pk,
        "token_id": membership.tokens.latest("pk").pk,
        "endpoint_id": endpoint.pk,
        "prompt_id": prompt.pk,
        "sweep_id": sweep,
        "project_id": project.pk,
        "membership_id": membership.pk,
        "set_id": run.question_set_id,
        "upload_id": store_upload(project=project, filename=f"{text}.csv", data=b"question\nWhy?").pk,
        "run_id": run.pk,
        "study_id": study.pk,
        "position": 1,
        "job_id": reader.job_id,
        "trials_id": trial_set.pk,
        "group_id": trial_set.groups.earliest("pk").pk,
        "queue_id": queue.pk,
        "annotator_id": queue.annotators.latest("pk").pk,
        "training_id": training.pk,
    }


def addresses(values, names=ROUTES):
    """A route that takes a value which is not here is a KeyError, so none can be left out unseen."""

    def address(name):
        own = values | {"name": FILES.get(name), **({"number": 1} if name == "queue-item" else {})}
        if "pk" in ROUTES[name]:
            own["pk"] = values[KEYS[name.removeprefix("api-").rpartition("-")[0]]]
        return reverse(name, kwargs={key: own[key] for key in ROUTES[name]})

    return {name: address(name) for name in ROUTES if name in names}
