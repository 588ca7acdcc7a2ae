"""Generations that have been paid for, so that none is paid for twice."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from threading import Lock

from apps.endpoints.models import StoredGeneration
from apps.llm.generation import Ask, Generation

BATCH = 500
# A key is so many digits for its ask, and two for its sample.
STEM = 30


@dataclass(eq=False)
class Order:
    """An ask while it is being filled. Orders of a lower `rank` go first."""

    ask: Ask
    keys: dict[int, str]
    rank: int
    on_filled: Callable[[], None]
    made: dict[int, Generation] = field(default_factory=dict)

    @property
    def missing(self) -> tuple[int, ...]:
        return tuple(number for number in self.ask.numbers if number not in self.made)


@dataclass(frozen=True)
class Store:
    """A job's threads take turns at `writing`. SQLite's own lock is polled, so a busy thread would starve another."""

    project: int
    writing: Lock = field(default_factory=Lock)

    def keys(self, endpoint: int, revision: str, ask: Ask) -> dict[int, str]:
        """Of all that changes a sample, and of nothing else: not time-outs, nor which samples share a call."""
        facts = [
            self.project,
            endpoint,
            revision,
            ask.chat,
            ask.max_tokens,
            float(ask.temperature),
            ask.seed,
            ask.wants,
        ]
        stem = hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:STEM]
        return {number: f"{stem}{number:02x}" for number in ask.numbers}

    def find(self, keys: Collection[str]) -> dict[str, Generation]:
        found = StoredGeneration.objects.in_bulk(keys)
        return {key: Generation(**row.generation) for key, row in found.items()}

    def held(self, keys: Collection[str]) -> set[str]:
        return set(StoredGeneration.objects.filter(pk__in=keys).values_list("pk", flat=True))

    def add(self, made: Iterable[tuple[str, Generation]]) -> None:
        """A failure is not kept, so asking again tries again."""
        rows = [
            StoredGeneration(
                key=key,
                project_id=self.project,
                generation={name: value for name, value in vars(each).items() if value},
            )
            for key, each in made
            if not each.error
        ]
        StoredGeneration.objects.bulk_create(rows, BATCH, ignore_conflicts=True)
