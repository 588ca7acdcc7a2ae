"""Storing trials: from an upload as a background job, or at once for a command."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db import transaction

from apps.errors import UserError
from apps.progress import tell, told_to
from apps.projects.bulk import insert_rows
from apps.projects.jobs import queue_job
from apps.projects.leases import Lease
from apps.projects.models import Job, Project, Queue, Upload
from apps.trials.columns import Reading, open_trials
from apps.trials.grouping import label_of
from apps.trials.models import Trial, TrialGroup, TrialSet
from apps.trials.parsing import Parsed, parse_trials

BATCH = 20_000
TEXTS = {"item": "item", "asked": "question", "expected": "stimulus", "response": "response", "domain": "domain"}
NUMBERS = {
    "correct": bool,
    "stimulus": int,
    "confidence": float,
    "stated": float,
    "intrinsic": float,
    "knowledge": float,
}


def _identity(name: str, data: bytes, reading: Reading) -> dict[str, str]:
    digest = hashlib.sha256(data)
    digest.update(json.dumps(asdict(reading), sort_keys=True).encode())
    return {"name": name[:200], "digest": digest.hexdigest()}


def import_trials(*, project: Project, name: str, file: str, data: bytes, reading: Reading) -> TrialSet:
    """Import every row or none. The same file, read the same way, gives the set that is already there."""
    identity = _identity(name, data, reading)
    if same := project.trial_sets.complete().filter(**identity).first():
        return same
    parsed = _parse(file, data, reading)
    trial_set = project.trial_sets.create(**identity, reading=asdict(reading))
    _store(trial_set, parsed, transaction.atomic)
    return trial_set


@transaction.atomic
def queue_import(*, upload: Upload, name: str, reading: Reading) -> TrialSet:
    """The upload stays until its import succeeds, so that a refused file can be read another way."""
    upload = Upload.objects.select_for_update().get(pk=upload.pk)
    identity = _identity(name, bytes(upload.data), reading)
    if earlier := TrialSet.objects.filter(upload=upload).first():
        if earlier.job and earlier.job.is_active:
            return earlier
        earlier.delete()
    if same := upload.project.trial_sets.complete().filter(**identity).first():
        return same
    job = queue_job(project=upload.project, handler="apps.trials.importing.import_upload", queue=Queue.DEFAULT)
    return upload.project.trial_sets.create(**identity, reading=asdict(reading), job=job, upload=upload)


@transaction.atomic
def discard_import(*, trial_set: TrialSet) -> None:
    """Drop an import that failed or was cancelled, with its file."""
    stopped = TrialSet.objects.filter(pk=trial_set.pk, size=0, job__state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if stopped.delete()[0] and trial_set.upload_id:
        Upload.objects.filter(pk=trial_set.upload_id).only("pk").delete()


def import_upload(lease: Lease) -> None:
    trial_set = TrialSet.objects.get(job=lease.job_id)
    if trial_set.size:
        return
    if not (upload := trial_set.upload):
        raise UserError("The uploaded file has expired. Upload it again.")
    with told_to(lease.report):
        _store(trial_set, _parse(upload.filename, bytes(upload.data), Reading(**trial_set.reading)), lease.saving)


def _parse(file: str, data: bytes, reading: Reading) -> Parsed:
    return parse_trials(open_trials(file, data, reading), reading)


def _store(trial_set: TrialSet, parsed: Parsed, saving: Callable[[], AbstractContextManager[Any]]) -> None:
    """Short transactions, under a set that stays hidden until the last: one long one would keep participants'
    responses waiting on SQLite."""
    with saving():
        trial_set.groups.all().delete()
        groups = TrialGroup.objects.bulk_create(
            TrialGroup(
                trial_set=trial_set, factors=g.factors, label=label_of(g.factors), size=len(g.rows), signals=g.signals
            )
            for g in parsed.groups
        )
    group_ids = np.empty(len(parsed), dtype=np.int64)
    for stored, group in zip(groups, parsed.groups, strict=True):
        group_ids[group.rows] = stored.pk
    columns = ("group_id", "position", "key", "excluded", *TEXTS, *NUMBERS)
    for start in range(0, len(parsed), BATCH):
        rows = slice(start, start + BATCH)
        batch = list(zip(group_ids[rows].tolist(), *_fields(parsed, rows), strict=True))
        with saving():
            insert_rows(Trial._meta.db_table, columns, batch)
        tell("Storing", start + len(batch), len(parsed), "trials")
    with saving():
        trial_set.size, trial_set.task, trial_set.notes = len(parsed), parsed.task, parsed.notes
        trial_set.columns = {name: column.header for name, column in parsed.columns.items()}
        trial_set.is_keyed_by_text, trial_set.pools_people = parsed.is_keyed_by_text, parsed.pools_people
        trial_set.save()
        Upload.objects.filter(trial_set=trial_set).only("pk").delete()


def _fields(parsed: Parsed, rows: slice) -> Iterator[list[Any]]:
    positions = next(iter(parsed.columns.values())).numbers[rows].tolist()
    yield from (positions, parsed.keys[rows].tolist(), parsed.excluded[rows].tolist())
    for column in TEXTS.values():
        yield parsed.columns[column][rows] if column in parsed.columns else [""] * len(positions)
    for name, kind in NUMBERS.items():
        values = parsed.values[name][rows] if name in parsed.values else np.full(len(positions), np.nan)
        cells = np.nan_to_num(values).astype(kind).astype(object)
        cells[np.isnan(values)] = None
        yield cells.tolist()
