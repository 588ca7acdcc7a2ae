"""Making, changing and deleting a queue, and what researchers decide in it."""

from collections.abc import Collection, Sequence
from dataclasses import asdict

from django.db import transaction
from django.db.models import Count, F, Q, Sum
from django.db.models.functions import Greatest
from django.urls import reverse

from apps.annotation.assigning import count_spare, hold, note_change, release
from apps.annotation.kinds import AUDITS, KINDS, LABELS, PAIR, RATING, SPANS, Value
from apps.annotation.models import Adjudication, Annotation, AnnotationQueue, Annotator, Item, Order, State, Use
from apps.annotation.sources import Source, wordings_of
from apps.errors import UserError
from apps.phrases.lexicons import default_lexicon
from apps.phrases.models import Lexicon
from apps.projects.accounts import create_sign_in_link, ensure_annotating_member, sign_guest_out
from apps.projects.jobs import cancel_job, queue_job
from apps.projects.models import Project, Queue, Upload, User
from apps.runs.models import Run
from apps.tables.cells import same_label

MOST_OVERLAP, MOST_LABELS, LONGEST_LABEL = 50, 30, 60


@transaction.atomic
def create_queue(
    *,
    project: Project,
    name: str,
    task: str,
    source: Source,
    run: Run | None = None,
    upload: Upload | None = None,
    overlap: int = 3,
    order: str = Order.RANDOM,
    suggests: bool = False,
    lexicon: Lexicon | None = None,
) -> AnnotationQueue:
    """A job then fills it, from the run or the upload."""
    if task not in (SPANS, RATING) and (suggests or source.by_sentence or order == Order.LEAST_SURE):
        raise UserError("Suggestions, sentences and the reader's order are for marking cues and for rating.")
    if run and run.job.is_active:
        raise UserError("The run is still going. Wait for it, or pause it.")
    if run and task not in AUDITS and (len(source.wordings) != 2 if task == PAIR else not source.wordings):
        raise UserError("Choose two wordings to compare." if task == PAIR else "Choose at least one wording.")
    if run and (len(set(source.wordings).intersection(known := wordings_of(run))) < len(source.wordings)):
        raise UserError(f"Name each wording once. The run has: {', '.join(known)}.")
    if source.limit and not run:
        raise UserError("Only a run's answers can be sampled. A file is taken whole.")
    queue = project.queues.create(
        name=name,
        task=task,
        overlap=overlap,
        order=order,
        suggests=suggests,
        lexicon=lexicon or (run.lexicon if run else default_lexicon()),
        run=run,
        upload=upload,
        source=asdict(source),
        job=queue_job(project=project, handler="apps.annotation.filling.fill_queue", queue=Queue.DEFAULT),
    )
    kind = KINDS[task]
    queue.guidelines.create(version=1, question=kind.question, text=kind.guidelines, labels=LABELS * (task == SPANS))
    return queue


@transaction.atomic
def change_queue(*, queue: AnnotationQueue, overlap: int, **settings: object) -> None:
    hold(queue)
    queue.refresh_from_db()
    if (more := overlap - queue.overlap) < 0 and Annotation.objects.filter(annotator__queue=queue).exists():
        raise UserError("Work has begun, so the number of annotators for each item can only rise.")
    ordinary = queue.items.filter(use=Use.ORDINARY)
    if more:
        # An imported item may already have more labels than were asked for.
        ordinary.filter(labels__lte=queue.overlap).update(places=F("places") + more)
        ordinary.filter(labels__gt=queue.overlap).update(places=Greatest(overlap - F("labels"), 0))
        queue.annotators.update(cursor=0)
        beyond = ordinary.filter(labels__gt=overlap).aggregate(n=Sum(F("labels") - overlap, default=0))
        settings["places_added"] = beyond["n"]
    AnnotationQueue.objects.filter(pk=queue.pk).update(overlap=overlap, **settings)
    for spare in Annotation.objects.filter(annotator__queue=queue, state=State.SPARE).order_by("saved_at"):
        count_spare(queue, spare)
    note_change(queue)


def check_labels(labels: Sequence[str]) -> None:
    if len(labels) > MOST_LABELS or any(not 0 < len(label) <= LONGEST_LABEL for label in labels):
        raise UserError(f"A queue has up to {MOST_LABELS} labels, each of up to {LONGEST_LABEL} characters.")
    if len({"scope", *map(same_label, labels)}) <= len(labels):
        raise UserError("Each label needs a name of its own, other than “scope”.")


@transaction.atomic
def revise_guidelines(
    *, queue: AnnotationQueue, version: int, question: str, text: str, labels: Sequence[str], retired: Collection[int]
) -> None:
    """`version` is the one that was edited. On any other, a label's place could mean something else."""
    hold(queue)
    old = queue.guidelines.latest("version")
    if version != old.version:
        raise UserError("The guidelines have changed since this page was opened. Copy your changes, and open it again.")
    check_labels(labels)
    if queue.task == SPANS and len(retired) == len(labels):
        raise UserError("At least one label must be on offer.")
    new = {"question": question, "text": text, "labels": list(labels), "retired": sorted(retired)}
    if any(getattr(old, name) != value for name, value in new.items()):
        queue.guidelines.create(version=old.version + 1, **new)
        note_change(queue, guideline_version=1)


@transaction.atomic
def enrol(*, queue: AnnotationQueue, user: User) -> Annotator:
    """Imported labels under their name are theirs, so that they are not asked about those items again."""
    hold(queue)
    own = queue.annotators.filter(Q(user=user) | Q(user=None, name__iexact=user.name)).order_by(
        F("user").asc(nulls_last=True)
    )
    annotator = own.first() or Annotator(queue=queue, name=user.name)
    annotator.user, annotator.membership = user, queue.project.memberships.get(user=user)
    annotator.save()
    return annotator


@transaction.atomic
def invite(*, queue: AnnotationQueue, name: str) -> Annotator:
    """A member of that name, or else a guest. Inviting a guest to the same queue again ends their earlier links."""
    user = ensure_annotating_member(project=queue.project, name=name)
    if user.is_guest and queue.annotators.filter(user=user).exists():
        sign_guest_out(guest=user)
    return enrol(queue=queue, user=user)


def annotators_lacking(queue: AnnotationQueue) -> int:
    """The fewest more that it takes to finish. Those who are stopped or imported give only what they have done."""
    found = queue.annotators.aggregate(active=Count("membership"), done=Sum("done", filter=Q(membership=None)))
    lacking: int = queue.overlap - found["active"] - (found["done"] or 0) // max(1, queue.size)
    return max(0, lacking) if queue.labelled < queue.wanted else 0


def link_for(annotator: Annotator) -> str:
    """The path to their work. A guest's signs them in."""
    path, user = reverse("annotate", args=[annotator.queue.project_id, annotator.queue_id]), annotator.user
    return f"{create_sign_in_link(user=user)}?next={path}" if user and user.is_guest else path


@transaction.atomic
def dismiss(*, annotator: Annotator) -> None:
    """Their labels stay."""
    hold(annotator.queue)
    Annotator.objects.filter(pk=annotator.pk).update(membership=None)
    for held in annotator.annotations.filter(state=State.HELD):
        release(annotator.queue, held, State.LAPSED)


@transaction.atomic
def adjudicate(*, item: Item, value: Value, by: User, note: str = "", use: str = "") -> None:
    """No raw label changes. An item that has been handed out keeps its use, or agreement could be tidied up."""
    hold(queue := item.queue)
    queue.refresh_from_db()
    item.refresh_from_db()
    added = 0
    if use and use != item.use:
        if item.annotations.exists():
            raise UserError("It has been handed to an annotator, so its use cannot change. Take an unlabelled item.")
        added = (use == Use.ORDINARY) - (item.use == Use.ORDINARY)
        item.use, item.places = use, queue.overlap * (use == Use.ORDINARY)
        queue.annotators.filter(cursor__gt=item.rank).update(cursor=item.rank)
    item.final, item.explanation = value, note
    item.save()
    item.adjudications.create(value=value, note=note, made_by=by)
    note_change(queue, size=added)


def empty_queue(queue: AnnotationQueue) -> None:
    Annotation.objects.filter(annotator__in=queue.annotators.values("pk")).delete()
    Adjudication.objects.filter(item__queue=queue).delete()
    queue.items.all().delete()
    queue.annotators.all().delete()


@transaction.atomic
def delete_queue(*, queue: AnnotationQueue, typed: str) -> None:
    cancel_job(job=queue.job)
    hold(queue)
    if queue.is_ready and same_label(typed) != same_label(queue.name):
        raise UserError("That is not its name, so nothing was deleted.")
    empty_queue(queue)
    queue.delete()
