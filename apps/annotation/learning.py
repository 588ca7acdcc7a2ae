"""What a queue's labels give back: a lexicon, a reader, or marks on a run's answers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from statistics import fmean
from typing import NamedTuple

import numpy as np
from django.db import transaction

from apps.annotation.kinds import GRADE, RATING, SPANS
from apps.annotation.models import AnnotationQueue, Annotator, Fit, Use
from apps.annotation.records import Record, records
from apps.errors import UserError
from apps.metrics.means import mean_of
from apps.metrics.weights import Floats
from apps.phrases.cues import find_cues
from apps.phrases.fitting import FEWEST_TEXTS, start_fitting
from apps.phrases.lexicon import Phrases
from apps.phrases.lexicons import LONGEST_NAME, fit_lexicons, language_of
from apps.phrases.ratings import LONGEST_PHRASE, MOST_PHRASES, Rating, tally
from apps.phrases.reader import read_text
from apps.projects.jobs import queue_job
from apps.projects.leases import Lease
from apps.projects.models import Queue, User
from apps.runs.grading import mark_answer
from apps.runs.models import Answer
from apps.tables.cells import same_label

FEWEST_RATINGS = 3
ONE_IN = 5


class Rated(NamedTuple):
    """A text with each rater's probability. An adjudicated rating stands in for each of theirs."""

    text: str
    ratings: list[tuple[str, float]]


def _ordinary(queue: AnnotationQueue, task: str) -> Iterator[tuple[AnnotationQueue, Record]]:
    """Of this queue if it has that task, and otherwise of the project's queues that do."""
    others = queue.project.queues.filter(task=task, is_ready=True).order_by("pk")
    for each in [queue] if queue.task == task else others:
        yield from ((each, record) for record in records(each) if record.item.use == Use.ORDINARY)


def rated_texts(queue: AnnotationQueue) -> dict[int, Rated]:
    """By the text's key. Those that were found to give no answer are left out."""
    keys, found = set(queue.items.values_list("key", flat=True)), dict[int, Rated]()
    people = {
        each.pk: str(each.user_id or each.name) for each in Annotator.objects.filter(queue__project=queue.project)
    }
    for each, record in _ordinary(queue, RATING):
        item, settled = record.item, record.settled(each.kind)
        if item.key in keys and settled and settled["probability"] is not None:
            given = [(people[own.annotator], (item.final or own.value)["probability"]) for own in record.counted]
            ratings = [pair for pair in given if pair[1] is not None] or [("", settled["probability"])]
            found.setdefault(item.key, Rated(item.text, [])).ratings.extend(ratings)
    return found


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
    marked = {
        record.item.key: list(dict.fromkeys(span["text"] for span in settled["spans"]))
        for each, record in _ordinary(queue, SPANS)
        if record.item.key in texts and (settled := record.settled(each.kind))
    }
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
    means: Floats = np.array([fmean(value for _, value in each.ratings) for each in held_out])

    def errors(phrases: Phrases) -> Floats:
        readings: Floats = np.array([read_text(each.text, phrases).probability or 0 for each in held_out])
        return (readings - means) * (readings - means)

    new = errors(Phrases(found.by_audience[""], language, parent.phrases if parent else None))
    old = errors(current.phrases)
    rivals = {"This lexicon": new, f"The current one: {current}": old, "The difference": new - old}
    fit.errors = [(label, asdict(mean_of(own))) for label, own in rivals.items()]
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


def mark_run(*, queue: AnnotationQueue, by: User) -> tuple[int, int]:
    """Each settled item's grade becomes a mark on its answer. It returns how many, and how many already had another."""
    marked = kept = 0
    for record in records(queue) if queue.task == GRADE else ():
        if record.item.wording and (verdict := record.verdict(queue)):
            answer = Answer.objects.get(wordings=record.item.wording)
            if answer.mark is None:
                mark_answer(answer=answer, user=by, mark=verdict == "right")
            is_other = answer.mark not in (None, verdict == "right")
            marked, kept = marked + (not is_other), kept + is_other
    return marked, kept
