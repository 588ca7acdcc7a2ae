"""Making and changing a study."""

from math import ceil

from django.db import transaction
from django.db.models import F

from apps.errors import UserError
from apps.runs.models import Run, Wording
from apps.studies import texts
from apps.studies.models import Item, Study

TRIALS = 20
MOST_BLOCKS = 5
FEWEST_TRIALS = 4
SECONDS_A_TRIAL = 10
CONDITIONS = (Wording.Kind.ORIGINAL, Wording.Kind.HEDGED)


def spread(population: list[int], count: int) -> list[int]:
    """The middle element of each of `count` equal stretches."""
    return [population[(2 * index + 1) * len(population) // (2 * count)] for index in range(count)]


def mirror_list(number: int) -> int:
    """The list with the same answers in the opposite wordings: 1 and 2, 3 and 4, and so on."""
    return number + 1 if number % 2 else number - 1


@transaction.atomic
def create_study(*, run: Run) -> Study:
    """Deal answers into blocks that each resemble the run, and give each block two mirrored lists.

    One block would do for one participant. But answers are a sample too, and with only twenty of them no
    number of participants could pin a figure down.
    """
    usable = run.answers.filter(wordings__kind=Wording.Kind.HEDGED, correct__isnull=False, truncated=False)
    ordered = list(usable.order_by("correct", "intrinsic", "question__position").values_list("pk", flat=True))
    if len(ordered) < FEWEST_TRIALS:
        raise UserError(
            f"A study needs at least {FEWEST_TRIALS} answers that are graded, hedged and not cut off. "
            f"This run has {len(ordered)}."
        )
    trials = min(TRIALS, len(ordered) // 2 * 2)
    blocks = min(MOST_BLOCKS, len(ordered) // trials)
    chosen = spread(ordered, blocks * trials)
    study = Study.objects.create(
        project=run.project,
        run=run,
        title=texts.TITLE,
        consent=texts.CONSENT.format(count=trials, minutes=1 + ceil(trials * SECONDS_A_TRIAL / 60)),
        instructions=texts.INSTRUCTIONS,
        debrief=texts.DEBRIEF,
    )
    wordings = {(w.answer_id, w.kind): w for w in Wording.objects.filter(answer__in=chosen)}
    # Neighbours in the order are alike, so alternating gives each list a like mix in both wordings.
    Item.objects.bulk_create(
        Item(study=study, list_number=2 * block + side + 1, wording=wordings[answer, CONDITIONS[(place + side) % 2]])
        for block in range(blocks)
        for side in (0, 1)
        for place, answer in enumerate(chosen[block::blocks])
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
