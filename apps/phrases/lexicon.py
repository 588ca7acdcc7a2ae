"""Phrases, and how people read them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.tables.cells import same_label

Floats = NDArray[np.float64]

SCALE = np.arange(101) / 100
DISTANCES = np.abs(SCALE[:, None] - SCALE)
# A parent counts as this many raters: readers differ by about 11 points, and audiences' means by about 5.
PARENT_RATERS = 5
ENGLISH = "en"
CLAIM = "{claim}"


@dataclass(frozen=True, eq=False)
class Phrase:
    """`ratings` pairs each probability that was given, rising, with how often. A phrase with none is unmeasured.

    `frame` is a sentence around CLAIM, if the hedger should not use its own. `parent` is the same phrase in the
    parent lexicon.
    """

    text: str
    ratings: tuple[tuple[float, int], ...] = ()
    raters: int = 0
    source: str = ""
    frame: str = ""
    parent: Phrase | None = None

    def stored(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("text", "ratings", "raters", "source", "frame")}

    @cached_property
    def key(self) -> str:
        return same_label(self.text)

    @cached_property
    def values(self) -> Floats:
        return np.array([value for value, _ in self.ratings], float)

    @cached_property
    def counts(self) -> Floats:
        return np.array([count for _, count in self.ratings], float)

    @cached_property
    def n(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def mean(self) -> float:
        return float(self.counts @ self.values / self.n)

    @cached_property
    def sd(self) -> float | None:
        return float(np.sqrt(self.counts @ (self.values - self.mean) ** 2 / (self.n - 1))) if self.n > 1 else None

    @property
    def variance_of_mean(self) -> float | None:
        """Ratings by one person count as one, which errs on the wide side."""
        return None if self.sd is None or self.raters < 2 else self.sd**2 / self.raters

    @cached_property
    def quartiles(self) -> list[float]:
        """By linear interpolation, as R and NumPy do by default."""
        places, ends = (self.n - 1) * np.array([0.25, 0.5, 0.75]), self.counts.cumsum()
        below, above = (self.values[ends.searchsorted(end(places), "right")] for end in (np.floor, np.ceil))
        return [round(float(value), 9) for value in below + places % 1 * (above - below)]

    @cached_property
    def shares(self) -> Floats:
        """Of its ratings, at each whole percent. One in between is split, so that the mean stays as it is."""
        below, part = np.divmod((self.values * 100).round(6), 1)
        places = np.concatenate([below, np.minimum(below + 1, 100)]).astype(int)
        return np.bincount(places, np.concatenate([self.counts * (1 - part), self.counts * part]), 101) / self.n

    @property
    def parent_weight(self) -> float:
        return PARENT_RATERS / (PARENT_RATERS + self.raters) if self.parent else 0

    @cached_property
    def shrunk(self) -> Floats:
        """The shares, drawn toward the parent's as far as raters are few."""
        return self.shares + self.parent_weight * (self.parent.shrunk - self.shares) if self.parent else self.shares

    @cached_property
    def reading(self) -> float:
        """What the reader takes it to mean."""
        return round(float(self.shrunk @ SCALE), 12)

    @cached_property
    def gaps(self) -> Floats:
        """How far a new reader's number is expected to land from each intended whole percent.

        Without a parent, one rater who could say anything is added. Or a phrase rated once would seem exact.
        """
        unknown = 0 if self.parent else 1 / (1 + self.raters)
        found: Floats = DISTANCES @ ((1 - unknown) * self.shrunk + unknown / len(SCALE))
        return found


class Phrases:
    """A lexicon's phrases, each under its key. Only the `rated` ones are used to read or hedge."""

    def __init__(self, phrases: Iterable[Phrase], language: str = ENGLISH, parent: Phrases | None = None) -> None:
        self.language = language
        self.every = {
            each.key: replace(each, parent=parent.rated.get(each.key) if parent else None) for each in phrases
        }
        rated = sorted((phrase for phrase in self.every.values() if phrase.n), key=lambda p: (-p.reading, p.key))
        self.rated: dict[str, Phrase] = {phrase.key: phrase for phrase in rated}

    @property
    def is_english(self) -> bool:
        return self.language.partition("-")[0] == ENGLISH
