"""Rows for tests, made by the product's own functions from scripted generations."""

import csv
import io
import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from random import Random
from threading import Barrier
from unittest.mock import patch
from urllib.parse import urlencode

from django.core.management import call_command
from django.db import connection

from apps.annotation.assigning import next_annotation, save_label
from apps.annotation.queues import create_queue, invite
from apps.annotation.sources import Source
from apps.endpoints.registry import ensure_endpoint, ensure_server
from apps.llm.generation import Generation
from apps.llm.providers import ON_THIS_MACHINE
from apps.participants.joining import join_study
from apps.participants.sessions import record_response
from apps.phrases.lexicons import default_lexicon, fit_lexicons
from apps.phrases.ratings import open_ratings, tally_file
from apps.projects.leases import claim_job
from apps.projects.models import Job
from apps.projects.uploads import store_upload
from apps.questions.importing import import_questions, open_questions
from apps.runs.launching import Recipe, start_run
from apps.runs.models import Sample
from apps.runs.scoring import score_question
from apps.studies.items import file_items, phrase_items, run_items
from apps.studies.models import Study
from apps.studies.plans import screen_of
from apps.studies.studies import create_study, edit_study, first_design, launch_study
from apps.trials.columns import Reading
from apps.trials.importing import import_trials


def make_questions(project, rows, name="Sums"):
    """From a CSV text, or from rows of question, answer and whether it is answerable."""
    text = io.StringIO(rows if isinstance(rows, str) else "")
    if not isinstance(rows, str):
        csv.writer(text).writerows([("question", "answer", "answerable"), *rows])
    return import_questions(project=project, name=name, table=open_questions("q.csv", text.getvalue().encode(), {}))


def queue_run(questions, model="tests/scripted", **recipe):
    return start_run(question_set=questions, endpoint=ensure_endpoint(model=model), recipe=Recipe(**recipe))


def drive(steps, reply):
    """The result of some Steps, with `reply(ask)` in place of the models."""
    try:
        asks = next(steps)
        while True:
            asks = steps.send([reply(ask) for ask in asks])
    except StopIteration as finished:
        return finished.value


def store_answer(run, question, texts):
    run.varies = True
    generations = [text if isinstance(text, Generation) else Generation(text, [-0.5], tokens=[text]) for text in texts]
    scored = drive(score_question(run, question, ON_THIS_MACHINE), lambda ask: [generations[n] for n in ask.numbers])
    scored.save()
    return scored.answer


def sum_questions(project, size):
    return make_questions(project, [(f"What is {i} plus 100?", i + 100) for i in range(1, size + 1)])


def endpoint_for(project, server, model="scripted", **settings):
    endpoint = ensure_server(project=project, base_url=server.url, model=model, provider=server.provider)
    vars(endpoint).update(settings)
    endpoint.save()
    return endpoint


def work(run):
    """Do a run's job as a worker would. That takes a test with transactions, since other threads store replies."""
    claim_job(job_id=run.job_id).work()
    run.refresh_from_db()
    return run


def run_on(endpoint, questions, **recipe):
    return work(start_run(question_set=questions, endpoint=endpoint, recipe=Recipe(**recipe)))


def samples_of(run):
    rows = Sample.objects.filter(answer__run=run).order_by("answer__position", "number")
    return list(rows.values_list("answer__position", "number", "text", "verdict"))


def make_run(project, size=8):
    """A finished run. Odd questions are answered rightly, and question i has i % 5 of 4 resamples agreeing."""
    questions = sum_questions(project, size)
    run = queue_run(questions, resamples=4)
    for question in questions.questions.order_by("position"):
        place = question.position
        response = str(place + (100 if place % 2 else 500))
        store_answer(run, question, [response] * (1 + place % 5) + ["999"] * (4 - place % 5))
    Job.objects.filter(pk=run.job_id).update(state=Job.State.DONE)
    run.job.refresh_from_db()
    return run


def simulated_trials(model="m", temperatures=(0.5, 1)):
    """150 questions at each temperature. The lower it is, the better confidence tells right from wrong."""
    random, lines = Random(0), ["model,temperature,item,domain,correct,confidence,stated,intrinsic"]
    for temperature in temperatures:
        for item in range(150):
            confidence = random.random()
            correct = random.random() < (confidence if temperature < 1 else 0.5)
            rest = f"{correct},{confidence},{random.random():.2f},{random.random():.1f}"
            lines.append(f"{model},{temperature},{item},{('art', 'law')[item % 2]},{rest}")
    return "\n".join(lines)


def make_trials(project, data=None, **reading):
    data = data or simulated_trials()
    data = data.encode() if isinstance(data, str) else data
    return import_trials(project=project, name="Trials", file="t.csv", data=data, reading=Reading(**reading))


def make_lexicon(project, data, name="Ours", **options):
    tally = tally_file(open_ratings("r.csv", data.encode(), {}), None, "Simulated ratings.")
    return fit_lexicons(project=project, name=name, tally=tally, source="Simulated ratings.", **options)[0]


def command(*arguments):
    """What a command prints with --json, in this process."""
    call_command(*map(str, arguments), "--json", stdout=(printed := io.StringIO()), stderr=io.StringIO())
    return json.loads(printed.getvalue())


def do_jobs(queue="default"):
    """Do what that queue's worker would."""
    for job in Job.objects.claimable().filter(queue=queue):
        lease = claim_job(job_id=job.pk)
        with patch("apps.projects.leases.heartbeat", nullcontext):  # Its thread cannot see a test's transaction.
            lease.work()


def table_of(client, url, name, **options):
    """A report's table, by way of its CSV file, keyed by its first column."""
    address = f"{url}{'&' if '?' in url else '?'}{urlencode({**options, 'download': f'{name}.csv'})}"
    if not (response := client.get(address)).streaming:
        do_jobs()
        response = client.get(address)
    return {next(iter(row.values())): row for row in read_csv(response)}


def make_study(project, template="reading", run=None, items=None, is_launched=True, **settings):
    """From a run, from items, or else from made-up ones of which every other answer is right."""
    lexicon = default_lexicon()
    if run:
        items = run_items(run, template, lexicon, 100)
    elif not items and template == "meaning":
        items = phrase_items("\n".join(list(lexicon.phrases.rated)[1:13]), "en")
    elif not items:
        rows = [
            f"What is {n} plus 1?,{n + 1 + n % 2},{1 - n % 2},{n % 10}9,{n + 1},{n + 2},So.,So it is."
            for n in range(42)
        ]
        data = "\n".join(["question,response,correct,confidence,answer,incorrect,short,long", *rows]).encode()
        items = file_items("items.csv", data, template, lexicon, 40)
    study = create_study(project=project, design=first_design(template, items, "en", lexicon), run=run)
    study = edit_study(study=study, changes={"contact": "A test.", "checks": 0, "practice": 0, **settings})
    if is_launched:
        launch_study(study=study, digest=study.design.digest)
    return Study.objects.get(pk=study.pk)


def join(study, mode="live", **options):
    study = Study.objects.get(pk=study.pk)
    return join_study(study=study, mode=mode, token=uuid.uuid4(), version=study.current.number, **options)


def answer_step(session, **values):
    """The step that is due. What is not given is the first option, the lowest number, and for a check the right one."""
    step = session.plan[session.due]
    fields = screen_of(session.design, step, None).fields
    usual = {
        f.name: {"choice": step.get("target", 0), "text": ""}.get(f.control, getattr(f, "low", 0) / 100) for f in fields
    }
    record_response(session=session, values=usual | {k: v for k, v in values.items() if k in usual}, milliseconds=1000)


def take_part(study, values=lambda item, step: {}, steps=None, session=None, **options):
    session = session or join(study, **options)
    while not session.outcome and (steps is None or session.due < steps):
        step = session.plan[session.due]
        has_item = step.get("item") is not None
        answer_step(session, **values(session.design.items[step["item"]], step) if has_item else {})
    return session


def at_once(count, action):
    """Run `action(index)` in that many threads, released together, each on its own connection."""
    barrier = Barrier(count)

    def act(index):
        barrier.wait()
        try:
            return action(index)
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(act, range(count)))


def read_csv(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"), newline="")))


def make_queue(project, data=None, task="rating", file="texts.csv", run=None, source=None, **settings):
    """From a run, a file's text, or so many texts. It has been filled, or has failed to be."""
    if isinstance(data, int):
        data = "text\n" + "\n".join(f"It is probably {n}." for n in range(data))
    upload = data and store_upload(project=project, filename=file, data=data.encode())
    source = Source(**{"wordings": ["original", "hedged"] * bool(run), **(source or {})})
    settings = {"name": "Hedges", "order": "source", **settings}
    queue = create_queue(project=project, task=task, source=source, run=run, upload=upload, **settings)
    do_jobs()
    return project.queues.get(pk=queue.pk)


def label_all(queue, name, value_of, most=None):
    """As the annotator of that name, with `value_of(item)`. It returns the items in their order."""
    annotator, items = invite(queue=queue, name=name), []
    while len(items) != most and (held := next_annotation(annotator=annotator)):
        save_label(annotation=held, value=value_of(held.item), version=1, milliseconds=2000)
        items.append(held.item)
    queue.refresh_from_db()
    return items
