"""A study's report: its main contrast, and then what its template finds."""

from dataclasses import replace
from typing import cast

from django.db.models import Count, Max, Sum
from django.utils import timezone

from apps.participants.models import ANALYSED, Mode
from apps.participants.rows import grades_of, tidy_rows
from apps.progress import tell, tracked
from apps.projects.formatting import counted
from apps.projects.models import Job
from apps.reports.document import Document, Figure, Plain, Row, Section, Table
from apps.reports.results import MOST_ROWS_AT_ONCE, RECENT, Work, digest, made_or_job
from apps.reports.studies import meaning, metacognition, pairs, reading, reliance
from apps.reports.summary import side
from apps.studies.design import Design
from apps.studies.models import Study
from apps.studies.trials import Trials, contrast_of

FINDINGS = {
    "meaning": meaning.findings,
    "reading": reading.findings,
    "reliance": reliance.findings,
    "preference": pairs.findings,
    "metacognition": metacognition.findings,
}
METHOD = (
    "Intervals are 95%. Unless a section says otherwise, they are from a jackknife over both participants and items."
)
MOST_CONTRASTS = 60
MOST_AT_ONCE = MOST_ROWS_AT_ONCE // 10


def trials_of(study: Study, mode: str) -> Trials:
    trials = Trials.of(tracked(tidy_rows(study, mode, only_analysed=True), "Reading the responses", "responses"))
    tell("Computing the figures")
    return trials


def design_for(study: Study, mode: str) -> Design:
    """A draft may have changed since its pilot. Only those who met its latest piloted version are analysed."""
    if study.is_imported or mode == Mode.LIVE:
        return study.design
    latest = study.sessions.filter(ANALYSED, mode=mode).order_by("version__number").last()
    return latest.design if latest else study.design


def _contrasts(trials: Trials, design: Design, is_registered: bool) -> tuple[str, Section]:
    main, rows = design.contrast, []
    assert main
    for contrast in [main, *(each for each in design.contrasts() if each != main and main.measure != "win")][
        :MOST_CONTRASTS
    ]:
        style = "signed" if design.measures[contrast.measure].style == "score" else "points"
        status = "Exploratory" if contrast != main else "Registered" if is_registered else "Main"
        rows.append(
            Row(design.describe(contrast), [Plain(status), Figure(contrast_of(trials, contrast, design), style)])
        )
    found = cast(Figure, rows[0].cells[1])
    verdict = "No clear difference." if not side(found.estimate, 0) else "The interval excludes zero."
    rows = [
        replace(row, cells=[row.cells[0], Plain(cast(Figure, row.cells[1]).estimate.n), row.cells[1]]) for row in rows
    ]
    text = "Exploratory contrasts are not corrected for their number." * (len(rows) > 1)
    table = Table("contrasts", "Differences", "Contrast", ["Status", "n", "Difference"], rows, text)
    sentence = f"{rows[0].label}: {found}. {verdict if found.ends else ''}".strip()
    return sentence, Section("contrasts", "Contrasts", "", [table])


def study_report(study: Study, mode: str) -> Document:
    design, trials = design_for(study, mode), trials_of(study, mode)
    is_simulated = mode == Mode.SIMULATED
    if not len(trials):
        return Document(study.title, ["There are no trials to analyse."], [], [])
    who = counted(int(trials.people.max()) + 1, "simulated participant" if is_simulated else "participant")
    sentences = [
        f"{counted(len(trials), 'trial')} from {who}{' who finished and are not excluded' * (not study.is_imported)}."
    ]
    found = FINDINGS[study.template](trials, design)
    sections = found.sections
    if design.contrast:
        sentence, section = _contrasts(trials, design, mode == Mode.LIVE and not study.is_imported)
        sentences, sections = [*sentences, sentence], [*sections[:1], section, *sections[1:]]
    if mode != Mode.LIVE:
        mark = f" ({mode})"
        sections = [
            replace(
                each,
                charts=[replace(chart, title=chart.title + mark) for chart in each.charts],
                tables=[replace(table, title=table.title + mark) for table in each.tables],
            )
            for each in sections
        ]
    notes = ["Simulated people do not read. Only the planted effect tells conditions apart."] * is_simulated
    return Document(
        study.title + f" ({mode})" * (mode != Mode.LIVE), [*sentences, *found.sentences], notes, sections, METHOD
    )


def _of_study(work: Work, study_id: int, mode: str) -> Document:
    return study_report(work.project.studies.get(pk=study_id), mode)


def report_or_job(study: Study, mode: str) -> Document | Job | None:
    """None until somebody has finished."""
    if study.is_imported:
        version, size, is_live = "imported", study.file.rows, False
    else:
        sessions = study.sessions.filter(mode=mode)
        state = sessions.filter(ANALYSED).aggregate(n=Count("pk"), sum=Sum("number"), last=Max("ended_at"))
        excluded = sorted(sessions.filter(is_excluded=True).values_list("number", flat=True))
        version, size = digest(state, excluded, study.design.digest, grades_of(study)), state["n"] * study.design.size
        is_live = bool(size) and state["last"] > timezone.now() - RECENT
    arguments = {"study_id": study.pk, "mode": mode}
    return made_or_job(study.project, version, _of_study, arguments, size <= MOST_AT_ONCE, is_live) if size else None
