"""The kinds of task. Database models import this, so it loads no numerical library."""

from enum import StrEnum


class Task(StrEnum):
    TWO_CHOICE = "two-choice"
    MULTIPLE_CHOICE = "multiple-choice"
    OPEN_ENDED = "open-ended"
