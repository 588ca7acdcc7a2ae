"""The job that stores a queue's items: all of them or none."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import batched, islice
from random import Random
from typing import Any

from apps.annotation.assigning import disagreement
from apps.annotation.kinds import AUDITS, LABELS, PAIR, RATING, SPANS
from apps.annotation.label_studio import LabelStudioFile, is_label_studio
from apps.annotation.models import Adjudication, Annotation, AnnotationQueue, Annotator, Item, Order, State, Use
from apps.annotation.queues import check_labels, empty_queue
from apps.annotation.sources import Entry, Source, in_sentences, open_texts, run_entries, table_entries
from apps.annotation.suggesting import doubt_about
from apps.errors import UserError
from apps.projects.bulk import insert_rows
from apps.projects.leases import Lease
from apps.projects.uploads import PREVIEW_ROWS
from apps.tables.cells import text_key
from apps.tables.limits import MAX_ROWS
from apps.tables.reader import Table

BATCH = 2000
MOST_ANNOTATORS = 1000


def file_entries(table: Table, task: str, source: Source, labels: list[str]) -> Iterator[Entry]:
    """`labels` gains any others that the file uses."""
    if is_label_studio(table):
        return LabelStudioFile(table, task, source.scale, labels).entries()
    return table_entries(table, task)


def likely_task(table: Table) -> str:
    """The first task that the file's first rows suit. If there is none, the one whose complaint will help most."""
    usual = LabelStudioFile(table, SPANS).likely_task() if is_label_studio(table) else SPANS
    for task in dict.fromkeys((usual, RATING, *AUDITS, PAIR)):
        with suppress(UserError):
            list(islice(file_entries(table, task, Source(), []), PREVIEW_ROWS))
            return task
    return usual


def fill_queue(lease: Lease) -> None:
    """In short transactions, under a queue that nobody can use yet, so that SQLite's other writers never wait long."""
    queue = AnnotationQueue.objects.get(job=lease.job_id)
    if queue.is_ready:
        return
    with lease.saving():
        empty_queue(queue)
    try:
        _fill(queue, lease)
    except UserError:
        with lease.saving():
            empty_queue(queue)
        raise


def _fill(queue: AnnotationQueue, lease: Lease) -> None:
    source, labels = Source(**queue.source), list(LABELS)
    if queue.run:
        entries = run_entries(queue.run, queue.task, source)
    elif upload := queue.upload:
        entries = file_entries(
            open_texts(upload.filename, bytes(upload.data), source.mapping), queue.task, source, labels
        )
    else:
        raise UserError("The file is no longer kept. Upload it again.")
    if source.by_sentence:
        entries = (part for entry in entries for part in in_sentences(entry))
    numbered, random, annotators = enumerate(entries, 1), Random(queue.pk), dict[str, Annotator]()
    for batch in batched(numbered, BATCH, strict=False):
        if batch[-1][0] > MAX_ROWS:
            raise UserError("That makes more than the limit of 2 million items.")
        items = [_item(queue, number, entry, random) for number, entry in batch]
        with lease.saving():
            insert_rows(Item._meta.db_table, list(items[0]), [tuple(item.values()) for item in items])
            if labelled := [(number, entry) for number, entry in batch if entry.given or entry.final]:
                _store_given(queue, labelled, annotators)
        lease.report("Storing", batch[-1][0], 0, "items")
    if not queue.size:
        raise UserError("There is nothing to label: no ordinary item has the texts that this task needs.")
    check_labels(labels)
    with lease.saving():
        Annotator.objects.bulk_update(annotators.values(), ["steps", "done"])
        if len(labels) > len(LABELS):
            queue.guidelines.update(labels=labels)
        upload, queue.upload, queue.is_ready = queue.upload, None, True
        queue.save()
        if upload:
            upload.delete()


def _item(queue: AnnotationQueue, number: int, entry: Entry, random: Random) -> dict[str, Any]:
    """Its row. It adds the item to the queue's counts."""
    fields, values = entry._asdict(), [given.value for given in entry.given]
    del fields["given"]
    fields |= {"places": 0, "use": str(entry.use), "final": json.dumps(entry.final) if entry.final else None}
    rank = number if queue.order == Order.SOURCE else random.getrandbits(40)
    if queue.order == Order.LEAST_SURE:
        rank += round(10_000 * (1 - doubt_about(entry.text, queue.lexicon.phrases))) << 40
    if entry.use == Use.ORDINARY:
        fields["places"] = max(0, queue.overlap - len(values))
        queue.size, queue.labelled = queue.size + 1, queue.labelled + len(values)
        queue.places_added += max(0, len(values) - queue.overlap)
    found = {"labels": len(values), "disagreement": disagreement(queue.kind, values), "key": text_key(entry.text)}
    return {"queue_id": queue.pk, "number": number, "rank": rank, **fields, **found}


def _store_given(
    queue: AnnotationQueue, entries: Sequence[tuple[int, Entry]], annotators: dict[str, Annotator]
) -> None:
    keys = dict(queue.items.filter(number__gte=entries[0][0]).values_list("number", "pk"))
    rows = []
    for number, entry in entries:
        for name, value, milliseconds in entry.given:
            if name not in annotators:
                if len(annotators) == MOST_ANNOTATORS:
                    raise UserError(f"The file has more than the limit of {MOST_ANNOTATORS:,} annotators.")
                annotators[name] = queue.annotators.create(name=name)
            by = annotators[name]
            by.steps = by.done = by.done + 1
            made = {"step": by.steps, "state": State.DONE, "value": value, "milliseconds": milliseconds}
            rows.append(Annotation(item_id=keys[number], annotator_id=by.pk, **made))
    Annotation.objects.bulk_create(rows)
    Adjudication.objects.bulk_create(
        Adjudication(item_id=keys[number], value=entry.final) for number, entry in entries if entry.final
    )
