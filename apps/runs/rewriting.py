"""Rewording a whole run, and reading it before and after with one reader."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Prefetch

from apps.endpoints.backends import Desk
from apps.endpoints.store import Store
from apps.errors import UserError
from apps.metrics.intrinsic import intrinsic_confidence
from apps.metrics.recalibration import FEWEST_OF_A_GRADE, cross_fitted
from apps.phrases.choosing import usable
from apps.phrases.hedger import Hedged, Passage
from apps.phrases.models import Toolkit
from apps.phrases.reader import Reading
from apps.phrases.toolkits import hedge_passages, read_texts, reader_name
from apps.projects.jobs import queue_job
from apps.projects.leases import Lease
from apps.projects.models import Queue
from apps.runs.models import Answer, Rewrite, Rewritten, Run, Sample, Sentence, Wording
from apps.runs.queries import worded_answers
from apps.runs.signals import SIGNALS
from apps.runs.wording import match_of, passage_of, text_of, tied

HALF, RECALIBRATED = "half", "recalibrated"
SOURCES = {
    "intrinsic": "Intrinsic confidence",
    HALF: "Intrinsic confidence, from half of the resamples",
    RECALIBRATED: "Intrinsic confidence, recalibrated",
    "stated": "Stated confidence, in the model's own words",
    **{name: signal.label for name, signal in SIGNALS.items() if signal.is_probability},
}
BATCH = 250

Values = list[float | None]


def sources_of(run: Run) -> list[str]:
    """Early stopping ties later resamples to earlier ones, so its halves would not be independent."""
    lacking = {HALF} if run.stops_early or run.resamples < 2 else set()
    return [name for name in SOURCES if name not in lacking and (name not in SIGNALS or name in run.signals)]


@transaction.atomic
def start_rewrite(*, run: Run, toolkit: Toolkit, source: str) -> Rewrite:
    if run.job.is_active or not run.answers.exists():
        raise UserError("A run can be rewritten once it has answers and has finished or been paused.")
    usable(toolkit.lexicon.phrases)
    if source == RECALIBRATED:
        _recalibrated(run)
    toolkit.save()
    queue = Queue.MODELS if toolkit.needs_models else Queue.DEFAULT
    job = queue_job(project=run.project, handler="apps.runs.rewriting.execute_rewrite", queue=queue)
    return run.rewrites.create(job=job, toolkit=toolkit, source=source)


def _recalibrated(run: Run) -> dict[int, float]:
    rows = list(run.answers.exclude(intrinsic=None).values_list("pk", "question__key", "correct", "intrinsic"))
    correct, confidence = np.array([row[2:] for row in rows], float).reshape(-1, 2).T
    if (mapped := cross_fitted(correct, confidence, np.array([row[1] for row in rows], np.int64))) is None:
        raise UserError(f"Recalibrating needs well over {FEWEST_OF_A_GRADE} right answers, and as many wrong ones.")
    return dict(zip((row[0] for row in rows), mapped.tolist(), strict=True))


def execute_rewrite(lease: Lease) -> None:
    """Answers that already have this wording are passed over, so that it goes on where it stopped."""
    rewrite = Rewrite.objects.select_related("run", "toolkit__lexicon").get(job=lease.job_id)
    run, toolkit = rewrite.run, rewrite.toolkit
    recalibrated = _recalibrated(run) if rewrite.source == RECALIBRATED else {}
    done, total = rewrite.rows.count(), run.answers.count()

    def report(stage: str, part: int, whole: int, unit: str) -> None:
        """Only the writer's own progress is worth counting within a batch."""
        if unit != "texts":
            lease.report(stage, part, whole, unit)
        elif stage == "Rewriting":
            lease.report(stage, done + min(BATCH, total - done) * part // whole, total, "answers")

    desk = Desk(Store(run.project_id), None, report, lease.checkpoint)
    for batch in _batches(rewrite):
        plans = [(answer, *_confidences(rewrite, answer, recalibrated)) for answer in batch]
        plans = [plan for plan in plans if not plan[0].declined and any(value is not None for value in plan[1])]
        passages = [passage_of(answer, list(answer.sentences.all()), targets) for answer, targets, _ in plans]
        hedged = hedge_passages(toolkit, passages, desk)
        texts = [text for passage in passages for text, _ in passage.pieces] + [p.text for own in hedged for p in own]
        readings = dict(zip(texts, read_texts(toolkit, texts, desk), strict=True))
        rows = [
            _row(rewrite, answer, intrinsic, passage, own, readings)
            for (answer, _, intrinsic), passage, own in zip(plans, passages, hedged, strict=True)
            if any(piece.phrase for piece in own)
        ]
        with lease.saving():
            Wording.objects.bulk_create([row.wording for row in rows])
            Rewritten.objects.bulk_create(rows)
        lease.report("Rewriting", done := min(total, done + len(batch)), total, "answers")


def _batches(rewrite: Rewrite) -> Iterator[list[Answer]]:
    related: list[Any] = [Prefetch("sentences", Sentence.objects.order_by("number"))]
    if rewrite.source == HALF:
        related.append(Prefetch("samples", Sample.objects.only("answer", "verdict").order_by("number")))
    answers, last = worded_answers(rewrite.run).exclude(wordings__kind=rewrite.kind).order_by("pk"), 0
    while batch := list(answers.filter(pk__gt=last).prefetch_related(*related)[:BATCH]):
        yield batch
        last = batch[-1].pk


def _confidences(rewrite: Rewrite, answer: Answer, recalibrated: dict[int, float]) -> tuple[Values, Values]:
    """For each sentence, or for a short answer whole: what to word, and the intrinsic confidence to score it by."""
    sentences, source = list(answer.sentences.all()), rewrite.source
    intrinsic = [unit.intrinsic for unit in sentences] or [answer.intrinsic]
    if source == HALF:
        verdicts = [s.verdicts for s in sentences] or [[sample.verdict for sample in answer.samples.all()][1:]]
        known: list[list[str]] = [
            own if value is not None else [] for own, value in zip(verdicts, intrinsic, strict=True)
        ]
        first, second = ([intrinsic_confidence(own[half::2]) for own in known] for half in (0, 1))
        return first, second
    if sentences and source in ("intrinsic", "stated", "tagged"):
        return [getattr(sentence, source) for sentence in sentences], intrinsic
    return [recalibrated.get(answer.pk) if source == RECALIBRATED else getattr(answer, source)] * len(
        intrinsic
    ), intrinsic


def _row(
    rewrite: Rewrite,
    answer: Answer,
    intrinsic: Values,
    passage: Passage,
    pieces: Sequence[Hedged],
    read: Mapping[str, Reading],
) -> Rewritten:
    before, after = [read[text] for text, _ in passage.pieces], [read[piece.text] for piece in pieces]

    def stated_and_gap(readings: Sequence[Reading]) -> tuple[float | None, float | None]:
        stated, gap = match_of([(each.probability, own) for each, own in zip(readings, intrinsic, strict=True)])
        return _mean([each.probability for each in readings]) if stated is None else stated, gap

    whole = Hedged([part for piece in pieces for part in piece.parts])
    wording = Wording(
        answer=answer,
        kind=rewrite.kind,
        text=text_of(answer, passage, pieces),
        lexicon=rewrite.toolkit.lexicon,
        phrase=whole.phrase if len(pieces) == 1 and whole.phrase else "",
        target=_mean([target for _, target in passage.pieces]),
        reader=reader_name(rewrite.toolkit),
    )
    wording.stated, wording.gap = stated_and_gap(after)
    wording.stated_reason = after[0].reason if wording.stated is None else ""
    row = Rewritten(wording=wording, rewrite=rewrite, intrinsic=_mean(intrinsic), note=whole.note)
    row.before, row.before_gap = stated_and_gap(before)
    row.fell_back = any(part.fell_back for part in whole.parts)
    return row


def _mean(values: Values) -> float | None:
    known = [value for value in values if value is not None]
    return tied(fmean(known)) if known else None
