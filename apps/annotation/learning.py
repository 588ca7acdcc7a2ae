"""What a queue's labels give back: a lexicon, a reader, or marks on a run's answers."""

from collections import Counter, defaultdict
from dataclasses import asdict
from statistics import fmean
from typing import NamedTuple

import numpy as np
from django.db import transaction

from apps.annotation.kinds import ACCEPTS, GRADE, KINDS, RATING, SPANS, UNCLEAR, Value
from apps.annotation.models import AnnotationQueue, Fit, Use
from apps.annotation.records import records
from apps.errors import UserError
from apps.metrics.means import mean_of, squared_errors
from apps.phrases.cues import find_cues
from apps.phrases.fitting import FEWEST_TEXTS, start_fitting
from apps.phrases.lexicon import Phrases
from apps.phrases.lexicons import LONGEST_NAME, fit_lexicons, language_of
from apps.phrases.ratings import LONGEST_PHRASE, MOST_PHRASES, Rating, tally
from apps.phrases.reader import read_text
from apps.projects.jobs import queue_job
from apps.projects.leases import Lease
from apps.projects.models import Queue
from apps.runs.grading import mark_answer
from apps.runs.models import Answer
from apps.tables.cells import same_label

FEWEST_RATINGS = 3
ONE_IN = 5


class Rated(NamedTuple):
    """A text with each rater's probability. An adjudicated rating stands in for each of theirs."""

    text: str
    ratings: list[tuple[str, float]]


class Pool(NamedTuple):
    """What each person said of one text, however often it came up. One name is one person in all queues."""

    text: str
    values: dict[str, list[Value]]


def _pools(queue: AnnotationQueue, task: str) -> dict[int, Pool]:
    """For this queue's texts, by key: from itself if it has that task, and else from the project's queues that do.

    An adjudication stands in for each label of its item.
    """
    keys, found = set(queue.items.values_list("key", flat=True)), dict[int, Pool]()
    others = queue.project.queues.filter(task=task, is_ready=True).order_by("pk")
    for each in [queue] if queue.task == task else others:
        names = dict(each.annotators.values_list("pk", "name"))
        for record in records(each):
            if (item := record.item).use == Use.ORDINARY and item.key in keys:
                said = [(names[own.annotator], item.final or own.value) for own in record.counted]
                for name, value in said or [("", item.final)] * bool(item.final):
                    pool = found.setdefault(item.key, Pool(item.text, defaultdict(list)))
                    pool.values[same_label(name)].append(value)
    return found


def rated_texts(queue: AnnotationQueue) -> dict[int, Rated]:
    """By the text's key, with one rating for each person. Those that were found to give no answer are left out."""
    found, consensus = {}, KINDS[RATING].consensus
    for key, pool in _pools(queue, RATING).items():
        values = {name: consensus(own) or own[-1] for name, own in pool.values.items()}
        settled = consensus(list(values.values()))
        if settled and settled["probability"] is not None:
            ratings = [(name, own["probability"]) for name, own in values.items() if own["probability"] is not None]
            found[key] = Rated(pool.text, ratings)
    return found


def marked_cues(queue: AnnotationQueue) -> dict[int, list[str]]:
    """By the text's key: those that most people marked when they last had it."""
    return {
        key: list(dict.fromkeys(span["text"] for span in settled["spans"]))
        for key, pool in _pools(queue, SPANS).items()
        if (settled := KINDS[SPANS].consensus([own[-1] for own in pool.values.values()]))
    }


@transaction.atomic
def start_fit(*, queue: AnnotationQueue, is_reader: bool) -> Fit:
    if queue.task not in (SPANS, RATING):
        raise UserError("Only cues and ratings can teach a lexicon or a reader.")
    job = queue_job(project=queue.project, handler="apps.annotation.learning.make_fit", queue=Queue.DEFAULT)
    return queue.fits.create(job=job, is_reader=is_reader)


def make_fit(lease: Lease) -> None:
    fit = Fit.objects.filter(job=lease.job_id, lexicon=None, reader=None).first()
    if fit is None:
        return
    queue = fit.queue
    lease.report("Reading the labels")
    if len(texts := rated_texts(queue)) < FEWEST_TEXTS:
        advice = " Cues have no numbers, so have the same texts rated in a second queue." * (queue.task == SPANS)
        raise UserError(f"It takes {FEWEST_TEXTS} different texts with ratings, and there are {len(texts)}.{advice}")
    name, source = f"Annotators: {queue.name}"[:LONGEST_NAME], f"The labels of annotation queue {queue.pk}."
    if fit.is_reader:
        ratings = [(text, value) for text, own in texts.values() for _, value in own]
        with lease.saving():
            fit.reader = start_fitting(project=queue.project, name=name, ratings=ratings, source=source)
            fit.save()
    else:
        _make_lexicon(fit, texts, name, source, lease)


def _make_lexicon(fit: Fit, texts: dict[int, Rated], name: str, source: str, lease: Lease) -> None:
    """A text with one cue lends that cue its ratings. A fifth of the texts, by their hashes, are held out."""
    queue, current = fit.queue, fit.queue.lexicon
    marked = marked_cues(queue)
    ratings, held_out = [], [texts[key] for key in texts if not key % ONE_IN]
    for key, (text, own) in ((key, each) for key, each in texts.items() if key % ONE_IN):
        cues = marked[key] if key in marked else [cue.text for cue in find_cues(text, current.phrases)]
        if len(cues) == 1 and len(cues[0]) <= LONGEST_PHRASE:
            ratings += [Rating(same_label(cues[0]), value, rater) for rater, value in own]
    common = {
        phrase for phrase, n in Counter(r.phrase for r in ratings).most_common(MOST_PHRASES) if n >= FEWEST_RATINGS
    }
    if not common or not held_out:
        raise UserError(f"Too few texts have just one cue: a phrase needs {FEWEST_RATINGS} ratings. Label more first.")
    found = tally((rating for rating in ratings if rating.phrase in common), source)
    # The current lexicon's other phrases carry over, so that the new one covers as much of the scale.
    is_related = bool(common & current.phrases.every.keys()) or language_of(found.by_audience[""]) == current.language
    found.by_audience[""] += [p for key, p in current.phrases.every.items() if key not in common and is_related]
    language, parent = (current.language, current) if is_related else (language_of(found.by_audience[""]), None)
    new = Phrases(found.by_audience[""], language, parent.phrases if parent else None)
    rivals = {"This lexicon": new, f"The current one: {current}": current.phrases}
    errors = squared_errors(
        {label: [read_text(each.text, own).probability for each in held_out] for label, own in rivals.items()},
        [fmean(value for _, value in each.ratings) for each in held_out],
    )
    if len(errors) == len(rivals):
        errors["The difference"] = np.subtract(*errors.values())
    fit.errors = [(label, asdict(mean_of(own))) for label, own in errors.items()]
    with lease.saving():
        (fit.lexicon,) = fit_lexicons(
            project=queue.project,
            name=name,
            tally=found,
            source=source,
            language=language,
            parent=parent,
            shrinks=is_related,
        )
        fit.save()


def mark_run(*, queue: AnnotationQueue) -> tuple[int, int]:
    """Each finished item's grade, or its lack of one, takes the place of any earlier mark from annotators.

    It returns how many answers have that mark, and how many someone had marked otherwise by hand.
    """
    marked = kept = 0
    for record in records(queue) if queue.task == GRADE else ():
        if record.item.wording and record.is_finished(queue):
            mark = ACCEPTS.get(record.verdict(queue) or UNCLEAR)
            with transaction.atomic():
                answer = Answer.objects.select_for_update(of=["self"]).get(wordings=record.item.wording)
                is_other = answer.marked_by_id is not None and answer.mark not in (None, mark)
                if answer.mark != mark and not is_other:
                    mark_answer(answer=answer, user=None, mark=mark)
            marked, kept = marked + (mark is not None and not is_other), kept + is_other
    return marked, kept
