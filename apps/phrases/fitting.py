"""Fitting a reader to people's ratings of whole texts."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from math import isnan
from statistics import fmean

import numpy as np
from django.conf import settings
from django.db import transaction

from apps.endpoints.registry import model_name
from apps.errors import UserError
from apps.metrics.means import mean_of, squared_errors
from apps.phrases import shipped
from apps.phrases.lexicons import check_name, next_version
from apps.phrases.models import FittedReader
from apps.phrases.ratings import RATING_NAMES, TEXT
from apps.phrases.reader import BUILT_IN, read_text, why_unreadable
from apps.projects.jobs import queue_job
from apps.projects.leases import Lease
from apps.projects.models import Project, Queue
from apps.tables.cells import evened, text_key
from apps.tables.columns import read_columns
from apps.tables.reader import Column, Table, read_table
from apps.tables.scales import Scale, read_probabilities
lazy from apps.endpoints.loaded import new_encoder

COLUMNS = (TEXT, Column("probability", RATING_NAMES, required=True))
FEWEST_TEXTS, MOST_TEXTS = 20, 100_000
FEWEST_HELD_OUT, MOST_HELD_OUT = 5, 500
REPORT_EVERY = 5
ENGLISH_WORDS = frozenset({"the", "is", "was", "it", "i", "that", "of", "to", "and", "be", "are", "i'm", "it's"})


def open_rated_texts(file: str, data: bytes, mapping: Mapping[str, str]) -> Table:
    return read_table(file, data, COLUMNS, mapping)


def rated_texts(table: Table, scale: str | None) -> tuple[list[tuple[str, float]], Scale]:
    """Rows with no rating are left out."""
    columns = read_columns(table)
    values, found = read_probabilities(columns["probability"], scale)
    if (lacks_text := ~np.isnan(values) & ~columns["text"].holds(bool)).any():
        raise columns["probability"].error(lacks_text, ", but the row has no text.")
    return [pair for pair in zip(columns["text"][:], values.tolist(), strict=True) if not isnan(pair[1])], found


def fit_to_file(
    project: Project, file: str, data: bytes, columns: Mapping[str, str], name: str, scale: str = ""
) -> FittedReader:
    ratings, _ = rated_texts(open_rated_texts(file, data, columns), scale)
    return start_fitting(project=project, name=name, ratings=ratings, source=f"Ratings from {file}.")


def start_fitting(
    *, project: Project, name: str, ratings: Iterable[tuple[str, float]], source: str, base: str = ""
) -> FittedReader:
    """The encoder to start from is an English one, or else a multilingual one, unless `base` names another."""
    if (name := check_name(name)).casefold() in (BUILT_IN, "llm"):
        raise UserError(f"“{name}” is another reader's name. Choose one of its own.")
    by_text, spelled = defaultdict(list), dict[str, str]()
    for text, value in ratings:
        by_text[spelled.setdefault(evened(text), text)].append(value)
    if not FEWEST_TEXTS <= len(by_text) <= MOST_TEXTS:
        raise UserError(f"A reader needs {FEWEST_TEXTS} to {MOST_TEXTS:,} different rated texts, not {len(by_text):,}.")
    is_english = sum(not ENGLISH_WORDS.isdisjoint(text.lower().split()) for text in by_text) > len(by_text) / 4
    with transaction.atomic():
        return project.readers.create(
            **next_version(project, project.readers.all(), name),
            job=queue_job(project=project, handler="apps.phrases.fitting.fit_reader", queue=Queue.MODELS),
            source=source,
            base=model_name(base or (settings.ENCODER if is_english else settings.MULTILINGUAL_ENCODER)),
            # In an order that the file's has no say in, so that the same ratings give the same reader.
            examples=[(text, fmean(by_text[text]), len(by_text[text])) for text in sorted(by_text, key=text_key)],
            texts=len(by_text),
            ratings=sum(map(len, by_text.values())),
        )


def fit_reader(lease: Lease) -> None:
    """A tenth of the texts are held out, and have no say in the fitting, not even in when it stops."""
    reader = FittedReader.objects.get(job=lease.job_id)
    cut = min(max(len(reader.examples) // 10, FEWEST_HELD_OUT), MOST_HELD_OUT)
    texts, means, counts = zip(*reader.examples, strict=True)
    encoder = new_encoder(reader.base, lease.report)

    def on_step(done: int, total: int) -> None:
        if done % REPORT_EVERY == 1 or done == total:
            lease.report("Fitting", done, total, "steps")

    encoder.fit(texts[cut:], means[cut:], counts[cut:], on_step)
    weights, held_out = encoder.packed(), texts[:cut]
    readings: dict[str, Sequence[float | None]] = {
        "fitted": [None if why_unreadable(t) else p for t, p in zip(held_out, encoder.read(held_out), strict=True)],
        BUILT_IN: [read_text(text, shipped.english()[0]).probability for text in held_out],
        "constant": [fmean(means[cut:])] * cut,
    }
    if reader.base == model_name(settings.MULTILINGUAL_ENCODER):
        del readings[BUILT_IN]
    errors = {name: asdict(mean_of(own)) for name, own in squared_errors(readings, means[:cut]).items()}
    with lease.saving():
        fitted = FittedReader.objects.filter(pk=reader.pk)
        fitted.update(weights=weights, digest=hashlib.sha256(weights).hexdigest(), errors=errors)
