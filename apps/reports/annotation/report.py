"""A queue's report: agreement, the annotators, and what the labels say."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
from django.utils import timezone

from apps.annotation.kinds import AUDITS, GRADE, PAIR, RATING, Choosing
from apps.annotation.models import AnnotationQueue, Order, State, Use
from apps.annotation.records import Record, records
from apps.metrics.crossed import crossed_mean
from apps.metrics.estimate import proportion
from apps.progress import tell, tracked
from apps.projects.formatting import counted
from apps.projects.models import Job
from apps.reports.annotation.agreement import PAIR_ORDER, agreement_section
from apps.reports.annotation.annotators import annotators_section
from apps.reports.document import Document, Figure, Row, Section, Table
from apps.reports.results import RECENT, Work, digest, made_or_job
from apps.reports.studies.common import Findings
from apps.reports.studies.reading import chain_findings
from apps.runs.models import Wording
from apps.studies.trials import Trials, clipped

METHOD = "Intervals are 95%. Agreement is on raw labels of ordinary items, and treats the items as a sample."
MOST_AT_ONCE = 600


def _chain(queue: AnnotationQueue, found: Sequence[Record]) -> Findings:
    """An annotator's reading of a wording is their mean over its sentences."""
    ratings: dict[tuple[int, int], list[float]] = defaultdict(list)
    for record in found:
        for label in record.counted:
            if label.value["probability"] is not None:
                ratings[record.item.wording, label.annotator].append(label.value["probability"])
    fields = ("kind", "answer", "answer__correct", "answer__intrinsic", "stated")
    wordings = {key: rest for key, *rest in Wording.objects.filter(answer__run=queue.run_id).values_list("pk", *fields)}
    rows = []
    for (wording, person), own in ratings.items():
        row = dict(zip(("style", "item", "correct", "intrinsic", "stated"), wordings[wording], strict=True))
        brier = None if row["correct"] is None else (fmean(own) - row["correct"]) ** 2
        rows.append(row | {"participant": person, "perceived": fmean(own), "brier": brier})
    if not rows:
        return Findings([], [])

    def by_wording(trials: Trials) -> dict[str, Trials]:
        groups = {style: own for (style,), own in trials.groups("style")}
        return {style.capitalize(): groups[style] for style in queue.source["wordings"] if style in groups}

    return chain_findings(Trials.of(rows), by_wording)


def _preference(queue: AnnotationQueue, found: Sequence[Record]) -> Findings:
    rows = [(PAIR_ORDER[each.value["choice"]] / 2, each.annotator, r.item.pk) for r in found for each in r.counted]
    values, people, items = np.array(rows).T
    rate = Figure(clipped(crossed_mean(values, people.astype(np.intp), items.astype(np.intp)), 0, 1), "percent")
    first, second = [f"the {kind} wording" for kind in queue.source["wordings"]] or ("the first text", "the second")
    text = "A tie counts as half. The interval allows for both annotators and items."
    row = Row(f"{second.capitalize()} is chosen", [rate], text, link="perceived", unit="label")
    table = Table("wins", queue.guideline.question, "Figure", ["Value"], [row], is_dense=False)
    return Findings(
        [f"{second.capitalize()} is chosen over {first} {rate} of the time."],
        [Section("wins", "The comparison", "", [table])],
    )


def _audit(queue: AnnotationQueue, found: Sequence[Record]) -> Findings:
    kind, machine = queue.kind, "grader" if queue.task == GRADE else "judge"
    assert isinstance(kind, Choosing)
    yes, no, _ = kind.options
    pairs = [(record.item.verdict, theirs) for record in found if (theirs := record.verdict(queue))]

    def row(label: str, hits: int, explanation: str) -> Row:
        return Row(
            label, [Figure(proportion(hits, len(pairs), "No item is settled."), "percent")], explanation, unit="item"
        )

    rows = [
        row(f"The {machine} agrees", sum(a == b for a, b in pairs), "With the adjudication, or else the majority."),
        row("It wrongly accepts", pairs.count((yes, no)), "Of all settled items."),
        row("It wrongly rejects", pairs.count((no, yes)), "Of all settled items."),
    ]
    text = f"Left out as unfinished, tied or “Cannot tell”: {counted(len(found) - len(pairs), 'item')}."
    if queue.task != GRADE and queue.run_id:
        text += (
            " Each distinct pair counts once, and pairs in the same words are not audited, so these are the hard ones."
        )
    table = Table("audit", f"The {machine} against the annotators", "Figure", ["Value"], rows, is_dense=False)
    sentences = [f"The {machine} agrees with them on {rows[0].cells[0]}."] * bool(pairs)
    return Findings(sentences, [Section("audit", "The audit", text, [table])])


def queue_report(work: Work, queue_id: int) -> Document:
    queue = work.project.queues.get(pk=queue_id)
    stored = tracked(records(queue), "Reading the labels", "items")
    # Without the texts, which no figure needs.
    every = [each._replace(item=each.item._replace(text="", other="", question="")) for each in stored]
    tell("Computing the figures")
    found = [record for record in every if record.item.use == Use.ORDINARY]
    labels = [[label.value for label in record.counted] for record in found]
    agreement, people = agreement_section(queue, labels), {label.annotator for r in found for label in r.counted}
    finished = sum(len(own) >= queue.overlap for own in labels)
    summary = [
        f"{counted(sum(map(len, labels)), 'label')} from {counted(len(people), 'annotator')}. "
        f"Of {counted(queue.size, 'item')}, {finished:,} have all {queue.overlap}."
    ]
    firsts = [table.rows[0] for table in agreement.tables[:1]]
    summary += [f"{row.label}: {cell}." for row in firsts if isinstance(cell := row.cells[0], Figure) and cell.ends]
    finders = {**dict.fromkeys(AUDITS, _audit), PAIR: _preference, **({RATING: _chain} if queue.run_id else {})}
    more = finders[queue.task](queue, found) if people and queue.task in finders else Findings([], [])
    versions = {label.guideline_version for r in found for label in r.counted} - {None}
    notes = {
        f"The labels were made under {len(versions)} versions of the guidelines.": len(versions) > 1,
        "Some labels began as the reader's suggestions, which inflates agreement.": any(
            label.suggestion for record in found for label in record.counted
        ),
        "The items labelled so far are those that the reader is least sure of, and so no fair sample.": (
            queue.order == Order.LEAST_SURE and finished < queue.size
        ),
    }
    sections = [agreement, annotators_section(queue, every), *map(_of_annotators, more.sections)]
    return Document(queue.name, summary + more.sentences, [note for note in notes if notes[note]], sections, METHOD)


def _of_annotators(section: Section) -> Section:
    """The studies' sections speak of participants."""

    def said(text: str) -> str:
        return text.replace("participant", "annotator")

    def row(each: Row) -> Row:
        return replace(each, explanation=said(each.explanation), unit=said(each.unit))

    tables = [replace(table, rows=list(map(row, table.rows))) for table in section.tables]
    return replace(section, text=said(section.text), tables=tables)


def report_or_job(queue: AnnotationQueue) -> Document | Job | None:
    if not queue.annotators.filter(annotations__state=State.DONE).exists():
        return None
    marks = queue.run and queue.run.changes
    is_small, is_live = queue.labelled <= MOST_AT_ONCE, queue.changed_at > timezone.now() - RECENT
    return made_or_job(
        queue.project, digest(queue.changes, marks), queue_report, {"queue_id": queue.pk}, is_small, is_live
    )
