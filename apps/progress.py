"""Saying how far long work has got, from code that does not know whether a job, a terminal or nobody is listening.

A job stores what it is told. So tell nothing inside a transaction, which would hold the job's row until it ends.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar

# The stage, how many are done, how many there are (0 if that is unknown), and what they are.
type Report = Callable[[str, int, int, str], None]

SECONDS_APART = 0.3

_listener: ContextVar[Report | None] = ContextVar("listener", default=None)


def told_to(report: Report) -> AbstractContextManager[object]:
    return _listener.set(report)


def tell(stage: str, done: int = 0, total: int = 0, unit: str = "") -> None:
    if report := _listener.get():
        report(stage, done, total, unit)


def tracked[Item](items: Iterable[Item], stage: str, unit: str, total: int = 0) -> Iterator[Item]:
    """The same items. They are counted at the start, at the end, and a few times a second between."""
    done, due = 0, 0.0
    for item in items:
        if (now := time.monotonic()) >= due:
            tell(stage, done, total, unit)
            due = now + SECONDS_APART
        yield item
        done += 1
    tell(stage, done, total, unit)
