"""A study's responses as tidy rows, which its figures and its exports both rest on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from django.db.models import QuerySet

from apps.participants.models import ANALYSED, COMPLETE, Mode, Response
from apps.runs.models import Answer
from apps.studies.design import TRIAL, Design, Row, questions_in
from apps.studies.importing import imported_rows
from apps.studies.models import Study, design_of
from apps.studies.plans import row_of

LEADING = {
    "participant": "A number that stands for the person in this study",
    "mode": "live, pilot, simulated (no person gave it) or imported",
    "analysed": "1 if they finished and are not excluded",
    "outcome": "How their session ended, or empty if it has not",
    "version": "The number of the design that they consented to",
    "cell": "Their combination of conditions, row of the Latin square and block of items",
    "step": "The page's place in their order, from 1",
    "role": "trial; part (a trial's first step); practice; check; instructions; or questionnaire",
    "item": "The item's key: its phrase, or its place in the run or the file",
}
TRAILING = {
    "passed": "1 if an attention or comprehension check was passed",
    "milliseconds": "From when the page was last shown until it was sent, by the browser's clock",
    "blurs": "How often the page lost focus",
    "pastes": "How often text was pasted",
    "device": "0 where they consented, and higher after resuming by recruiter id",
    "responded_at": "When it was stored, in UTC",
}
BATCH = 5000


def codebook(study: Study) -> dict[str, str]:
    """Pilots may have had other questionnaires, so every version has a say."""
    versions: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for number, settings in study.versions.order_by("number").values_list("number", "design__settings"):
        for n, each in enumerate(questions_in(settings["questionnaire"]), 1):
            versions[n][each.text].append(str(number))
    asked = {
        f"q{n}": " ".join(f"In version {', '.join(own)}: " * (len(texts) > 1) + text for text, own in texts.items())
        for n, texts in versions.items()
    }
    framing = {"framing": "Which further instructions they read"}
    return LEADING | framing | dict(study.design.codebook) | asked | TRAILING


def grades_of(study: Study) -> dict[int, bool | None]:
    """A grade that someone marks later counts. The adviser's advice stays what was shown."""
    if study.template == "reliance":
        return {}
    answers = [item["answer"] for item in study.design.items if "answer" in item]
    return dict(Answer.objects.filter(pk__in=answers).order_by("pk").values_list("pk", "correct"))


def with_grades(design: Design, grades: dict[int, bool | None]) -> Design:
    items = [item | {"correct": grades.get(item.get("answer", 0), item.get("correct"))} for item in design.items]
    return replace(design, items=items)


def responses_of(study: Study, mode: str) -> QuerySet[Response]:
    return Response.objects.filter(session__study=study, session__mode=mode)


def tidy_rows(study: Study, mode: str = Mode.LIVE, only_analysed: bool = False) -> Iterator[Row]:
    """A few hundred people are read at a time, so that memory stays flat and no read stays open."""
    if study.is_imported:
        yield from imported_rows(study)
        return
    grades, designs = grades_of(study), dict[str, Design]()
    sessions = study.sessions.filter(*[ANALYSED] * only_analysed, mode=mode).order_by("number")
    if only_analysed and mode != Mode.LIVE and (latest := sessions.order_by("version__number").last()):
        # A draft's versions may differ in anything, so they are not pooled.
        sessions = sessions.filter(version=latest.version_id)
    fields = ("pk", "digest", "number", "outcome", "is_excluded", "version__number", "cell")
    at_once, last = max(1, min(500, BATCH // study.design.size)), 0
    while batch := list(sessions.filter(number__gt=last).values_list(*fields)[:at_once]):
        people = {}
        for key, digest, last, outcome, is_excluded, version, cell in batch:
            if digest not in designs:
                designs[digest] = with_grades(design_of(digest), grades)
            is_analysed = outcome in COMPLETE and not is_excluded
            own = {"participant": last, "mode": mode, "analysed": is_analysed, "outcome": outcome}
            people[key] = designs[digest], own | {"version": version, "cell": cell + 1}
        responses = Response.objects.filter(session__in=people, **({"role": TRIAL} if only_analysed else {}))
        columns = (
            "session",
            "step",
            "role",
            "item",
            "record",
            "milliseconds",
            "blurs",
            "pastes",
            "device",
            "created_at",
        )
        for key, step, role, item, record, *observed in responses.order_by("session", "step").values_list(*columns):
            design, own = people[key]
            row = own | {"step": step + 1, "role": role} | row_of(design, item, record)
            row["milliseconds"], row["blurs"], row["pastes"], row["device"], row["responded_at"] = observed
            yield row
