"""Bonus files."""

from collections import Counter
from decimal import Decimal

from django.db import transaction

from apps.errors import UserError
from apps.participants.models import PAYABLE, Mode, Payout, Recruit
from apps.participants.rows import tidy_rows
from apps.studies.design import TRIAL
from apps.studies.models import Study
from apps.studies.studies import locked

# The column that says whether a participant's own answer was right.
SCORED = {"reliance": "right_after", "metacognition": "correct"}


def create_payout(*, study: Study, mode: Mode, flat: Decimal, each_right: Decimal) -> Payout:
    """For everyone who finished and is in no earlier file. Being excluded from the analysis costs nobody their pay."""
    owed = study.recruits.filter(session__in=study.sessions.filter(PAYABLE, mode=mode), payout=None)
    # Before the answers are counted, so that someone who finishes meanwhile waits for the next file.
    numbers, right = dict(owed.values_list("pk", "session__number")), Counter[int]()
    if each_right and study.template in SCORED:
        right.update(
            r["participant"] for r in tidy_rows(study, mode) if r["role"] == TRIAL and r[SCORED[study.template]]
        )
    with transaction.atomic():
        locked(study)
        recruits = [recruit for recruit in owed if recruit.pk in numbers]
        bonuses = {recruit: flat + each_right * right[numbers[recruit.pk]] for recruit in recruits}
        if not (paid := [recruit for recruit in recruits if bonuses[recruit] > 0]):
            raise UserError("Nobody is owed a bonus: all who finished with a recruiter's id are in an earlier file.")
        payout = study.payouts.create(people=len(paid), total=sum(bonuses.values()))
        for recruit in paid:
            recruit.payout, recruit.bonus = payout, bonuses[recruit]
        Recruit.objects.bulk_update(paid, ["payout", "bonus"], 200)
    return payout


@transaction.atomic
def void_payout(*, payout: Payout) -> None:
    """For a file that was never paid. Its people are owed again."""
    payout.recruits.update(payout=None, bonus=None)
    payout.delete()


def bonus_text(payout: Payout) -> str:
    """As Prolific takes it: "id,amount" on each line, with no header, in pounds or dollars."""
    rows = payout.recruits.order_by("pk").values_list("recruiter_id", "bonus")
    return "".join(f"{recruiter_id},{bonus:.2f}\n" for recruiter_id, bonus in rows)
