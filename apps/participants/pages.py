"""A step as its page needs it."""

from typing import Any

from django.http import HttpRequest

from apps.participants.models import Mode, ParticipantSession
from apps.participants.sessions import earlier_answer
from apps.studies.design import CHECK, INSTRUCTIONS, PART, PRACTICE, TRIAL
from apps.studies.plans import screen_of
from apps.studies.screens import Filled, Percent

# A check is numbered like a trial, so that it does not stand out.
NUMBERED = (TRIAL, PART, CHECK)


def step_context(
    request: HttpRequest, session: ParticipantSession, device: int, filled: Filled | None
) -> dict[str, Any]:
    """It has texts and no rows, so that the template cannot give away a grade or a condition."""
    design, step, words = session.design, session.plan[session.due], session.design.words
    earlier, given_on = earlier_answer(session, step)
    screen = screen_of(design, step, earlier if device in (0, given_on) else None)
    counted = [each["role"] in NUMBERED for each in session.plan]
    done, count = sum(counted[: session.due]), sum(counted)
    names = {INSTRUCTIONS: "instructions", PRACTICE: "practice"}
    heading = words["trial" if counted[session.due] else names.get(step["role"], "questions")]
    fields = []
    for field in screen.fields:
        ends = {"low": field.low if isinstance(field, Percent) else 0, "high": 100}
        problem = words["need_number" if isinstance(field, Percent) else "need_choice"].format(**ends)
        sent, is_at_fault = (request.POST.get(field.name, ""), field.name in filled.faults) if filled else ("", False)
        fields.append((field, words["type_it"].format(**ends), problem, sent, is_at_fault))
    return {
        "heading": heading.format(number=done + 1, count=count),
        "done": done,
        "count": count,
        "step": session.due,
        "screen": screen,
        "fields": fields,
        "is_disordered": filled and filled.is_disordered,
        "button": words["start" if step["role"] == INSTRUCTIONS else "next"],
        "is_preview": session.mode == Mode.PREVIEW,
        "receipt": session.receipt * (not device and step["role"] == INSTRUCTIONS),
    }
