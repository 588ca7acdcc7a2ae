"""Making and changing a study."""

from math import ceil

from django.db import transaction
from django.db.models import F

from apps.errors import UserError
from apps.runs.models import Run, Wording
from apps.studies import texts
from apps.studies.models import LISTS, Item, Study

TRIALS = 20
FEWEST_TRIALS = 4
SECONDS_A_TRIAL = 10
CONDITIONS = (Wording.Kind.ORIGINAL, Wording.Kind.HEDGED)


def spread(population: list[int], count: int) -> list[int]:
    """The middle element of each of `count` equal stretches."""
    return [population[(2 * index + 1) * len(population) // (2 * count)] for index in range(count)]


@transaction.atomic
def create_study(*, run: Run) -> Study:
    """Pick answers that mirror the run in accuracy and confidence, and rotate the wordings over two lists."""
    usable = run.answers.filter(wordings__kind=Wording.Kind.HEDGED, correct__isnull=False, truncated=False)
    ordered = list(usable.order_by("correct", "intrinsic", "question__position").values_list("pk", flat=True))
    if len(ordered) < FEWEST_TRIALS:
        raise UserError(
            f"A study needs at least {FEWEST_TRIALS} answers that are graded, hedged and not cut off. "
            f"This run has {len(ordered)}."
        )
    chosen = spread(ordered, min(TRIALS, len(ordered) // LISTS * LISTS))
    study = Study.objects.create(
        project=run.project,
        run=run,
        title=texts.TITLE,
        consent=texts.CONSENT.format(count=len(chosen), minutes=1 + ceil(len(chosen) * SECONDS_A_TRIAL / 60)),
        instructions=texts.INSTRUCTIONS,
        debrief=texts.DEBRIEF,
    )
    wordings = {(w.answer_id, w.kind): w for w in Wording.objects.filter(answer__in=chosen)}
    # Neighbours in the order are alike, so alternating gives each list a like mix in both wordings.
    Item.objects.bulk_create(
        Item(study=study, list_number=number + 1, wording=wordings[answer, CONDITIONS[(place + number) % LISTS]])
        for number in range(LISTS)
        for place, answer in enumerate(chosen)
    )
    return study


def edit_texts(*, study: Study, title: str, consent: str, instructions: str, debrief: str) -> None:
    edited = Study.objects.filter(pk=study.pk, frozen_at=None).update(
        title=title, consent=consent, instructions=instructions, debrief=debrief, version=F("version") + 1
    )
    if not edited:
        raise UserError("Someone has already consented, so the texts are frozen. Make a new study to change them.")


def set_open(*, study: Study, is_open: bool) -> None:
    """A closed study takes nobody new, but lets those who have begun finish."""
    Study.objects.filter(pk=study.pk).update(is_open=is_open)
