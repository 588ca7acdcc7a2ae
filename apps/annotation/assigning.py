"""Handing out items and taking labels back, so that each ordinary item gets exactly k.

An item has k places. A lease takes one, and a skip or a lapse gives it back. Each function holds the queue's row.
"""

from datetime import datetime, timedelta
from itertools import combinations
from random import Random
from statistics import fmean
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef
from django.utils import timezone

from apps.annotation.kinds import PAIR, Kind, Sent, Value
from apps.annotation.models import Annotation, AnnotationQueue, Annotator, Item, State, Use
from apps.annotation.suggesting import suggestion_for

LABELLED = (State.DONE, State.SPARE)


def hold(queue: AnnotationQueue) -> None:
    AnnotationQueue.objects.select_for_update(no_key=True).values_list("pk").get(pk=queue.pk)


def note_change(queue: AnnotationQueue, **added: int) -> None:
    counts = {name: F(name) + n for name, n in {"changes": 1, **added}.items()}
    AnnotationQueue.objects.filter(pk=queue.pk).update(changed_at=timezone.now(), **counts)


def disagreement(kind: Kind, values: list[Value]) -> float:
    return fmean(kind.distance(*pair) for pair in combinations(values, 2)) if len(values) > 1 else 0


def _expiry(queue: AnnotationQueue) -> datetime:
    return timezone.now() + timedelta(minutes=queue.lease_minutes)


def _take_place(item_id: int) -> bool:
    return bool(Item.objects.filter(pk=item_id, places__gt=0).update(places=F("places") - 1))


def _recount(queue: AnnotationQueue, item_id: int) -> None:
    values: list[Any] = list(Annotation.objects.filter(item=item_id, state=State.DONE).values_list("value", flat=True))
    Item.objects.filter(pk=item_id).update(labels=len(values), disagreement=disagreement(queue.kind, values))


def count_spare(queue: AnnotationQueue, spare: Annotation) -> None:
    if _take_place(spare.item_id):
        Annotation.objects.filter(pk=spare.pk).update(state=State.DONE)
        _recount(queue, spare.item_id)
        note_change(queue, labelled=1)


def release(queue: AnnotationQueue, annotation: Annotation, state: State) -> None:
    """Give a lease's place to a spare label, or else to whoever asks next."""
    had_place, annotation.state, annotation.expires_at = annotation.expires_at is not None, state, None
    annotation.save(update_fields=["state", "expires_at"])
    if not had_place:
        return
    item = annotation.item
    Item.objects.filter(pk=item.pk).update(places=F("places") + 1)
    if spare := item.annotations.filter(state=State.SPARE).order_by("saved_at").first():
        count_spare(queue, spare)
    else:
        strangers = queue.annotators.exclude(pk__in=item.annotations.values("annotator"))
        strangers.filter(cursor__gt=item.rank).update(cursor=item.rank)


@transaction.atomic
def next_annotation(*, annotator: Annotator) -> Annotation | None:
    """The item in their hands, or else one that they left and may have back, or else a new one."""
    queue, own = annotator.queue, annotator.annotations.select_related("item")
    hold(queue)
    if held := own.filter(state=State.HELD).first():
        _renew(queue, held)
        return held
    everyones = Annotation.objects.filter(annotator__in=queue.annotators.values("pk"), state=State.HELD)
    for lapsed in everyones.filter(expires_at__lt=timezone.now()).select_related("item"):
        release(queue, lapsed, State.LAPSED)
    if not queue.is_open:
        return None
    left = own.filter(state=State.LAPSED)
    if resumed := left.exclude(item__use=Use.ORDINARY, item__places=0).order_by("step").first():
        resumed.state, resumed.expires_at = State.HELD, _expiry(queue) if _take_place(resumed.item_id) else None
        resumed.save(update_fields=["state", "expires_at"])
        return resumed
    return _hand_out(queue, annotator)


def _hand_out(queue: AnnotationQueue, annotator: Annotator) -> Annotation | None:
    """Training items come first. Gold ones come by chance, so that nobody can tell when."""
    annotator.refresh_from_db(fields=["cursor", "steps"])
    random = Random(f"{queue.pk} {annotator.pk} {annotator.steps}")
    unseen = queue.items.filter(~Exists(Annotation.objects.filter(item=OuterRef("pk"), annotator=annotator)))
    uses = [Use.TRAINING, *[Use.GOLD] * (100 * random.random() < queue.gold_percent)]
    with_answers = unseen.exclude(use=Use.ORDINARY).filter(use__in=uses).order_by("-use", "rank").first()
    item = with_answers or unseen.filter(places__gt=0, rank__gte=annotator.cursor).order_by("rank").first()
    if item is None:
        return None
    if not with_answers:
        _take_place(item.pk)
        annotator.cursor = item.rank
    annotator.steps += 1
    annotator.save(update_fields=["cursor", "steps"])
    return annotator.annotations.create(
        item=item,
        step=annotator.steps,
        expires_at=None if with_answers else _expiry(queue),
        is_swapped=queue.task == PAIR and random.random() < 0.5,
        suggestion=suggestion_for(queue, item.text) if queue.suggests else None,
    )


def _renew(queue: AnnotationQueue, annotation: Annotation) -> None:
    Annotation.objects.filter(pk=annotation.pk, expires_at__isnull=False).update(expires_at=_expiry(queue))


@transaction.atomic
def save_draft(*, annotation: Annotation, sent: Sent) -> None:
    """A draft that arrives after its label is stale."""
    hold(queue := annotation.annotator.queue)
    Annotation.objects.filter(pk=annotation.pk).exclude(state__in=LABELLED).update(draft=dict(sent))
    _renew(queue, annotation)


@transaction.atomic
def save_label(*, annotation: Annotation, value: Value, version: int, milliseconds: int | None = None) -> None:
    """Safe to repeat. A changed label keeps its earlier value; one that got feedback cannot be changed.

    A label whose place has gone is kept as a spare, and counts only if a place comes free.
    """
    annotator = annotation.annotator
    hold(queue := annotator.queue)
    annotation.refresh_from_db(fields=["state", "expires_at", "value", "earlier", "milliseconds"])
    value, is_ordinary = queue.kind.with_origin(value, annotation.suggestion), annotation.item.use == Use.ORDINARY
    is_new = annotation.state not in LABELLED
    if not is_new and (value == annotation.value or not is_ordinary):
        return
    if is_new:
        counts = annotation.state == State.HELD or not is_ordinary or _take_place(annotation.item_id)
        annotation.state, annotation.milliseconds = State.DONE if counts else State.SPARE, milliseconds
    else:
        annotation.earlier = [*(annotation.earlier or []), annotation.value]
    annotation.value, annotation.guideline_version, annotation.saved_at = value, version, timezone.now()
    annotation.expires_at = annotation.draft = None
    annotation.save()
    _recount(queue, annotation.item_id)
    note_change(queue, labelled=int(is_new and is_ordinary and annotation.state == State.DONE))
    Annotator.objects.filter(pk=annotator.pk).update(done=F("done") + int(is_new), seen_version=version)
    annotator.done, annotator.seen_version = annotator.done + is_new, version


@transaction.atomic
def skip(*, annotation: Annotation) -> None:
    hold(queue := annotation.annotator.queue)
    annotation.refresh_from_db(fields=["state", "expires_at"])
    if annotation.state in (State.HELD, State.LAPSED):
        release(queue, annotation, State.SKIPPED)
        note_change(queue)


@transaction.atomic
def revisit_skipped(*, annotator: Annotator) -> None:
    hold(annotator.queue)
    annotator.annotations.filter(state=State.SKIPPED).update(state=State.LAPSED)
