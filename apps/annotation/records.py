"""A queue's items with their labels, which its figures, its exports and its fits all rest on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Q

from apps.annotation.kinds import UNCLEAR
from apps.annotation.models import Annotation, AnnotationQueue, State

BATCH = 2000
ITEM = ("pk", "number", "source_id", "sentence", "key", "use", "text", "other", "question", "wording", "verdict")
LABEL = ("item", "annotator", "state", "value", "earlier", "suggestion", "is_swapped", "guideline_version")


class Record(NamedTuple):
    """Rows as named tuples, which cost a third of what models do. `labels` has the spare ones too."""

    item: Any
    labels: list[Any]

    @property
    def counted(self) -> list[Any]:
        return [label for label in self.labels if label.state == State.DONE]

    def is_finished(self, queue: AnnotationQueue) -> bool:
        return bool(self.item.final) or len(self.counted) >= queue.overlap

    def verdict(self, queue: AnnotationQueue) -> str | None:
        """Of an audit, once it is adjudicated or has all its labels and a majority."""
        values = [label.value for label in self.counted]
        settled = (self.item.final or queue.kind.consensus(values)) if self.is_finished(queue) else None
        return settled["choice"] if settled and settled["choice"] != UNCLEAR else None


def records(queue: AnnotationQueue, only_labelled: bool = True, after: int = 0) -> Iterator[Record]:
    """A batch at a time, so that memory stays flat and no read stays open."""
    spares = Annotation.objects.filter(annotator__in=queue.annotators.values("pk"), state=State.SPARE)
    is_labelled = Q(labels__gt=0) | Q(final__isnull=False) | Q(pk__in=spares.values("item"))
    items = queue.items.filter(*[is_labelled] * only_labelled).order_by("number")
    rows = items.values_list(*ITEM, "final", "explanation", named=True)
    while batch := list(rows.filter(number__gt=after)[:BATCH]):
        own = Annotation.objects.filter(item__in=[item.pk for item in batch], value__isnull=False)
        labels = defaultdict(list)
        for label in own.order_by("item", "annotator").values_list(*LABEL, "milliseconds", "saved_at", named=True):
            labels[label.item].append(label)
        yield from (Record(item, labels[item.pk]) for item in batch)
        after = batch[-1].number
