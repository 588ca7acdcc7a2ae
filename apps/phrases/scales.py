"""Official scales of probability words, and how far readers take them as they are meant.

The bands are CAPphrase's reproductions (Kucharski 2026), and Kent's come from secondary sources.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from apps.metrics.estimate import Estimate, proportion
from apps.phrases.lexicon import DISTANCES, Phrase, Phrases


class Term(NamedTuple):
    """Both ends, in percent, are inside the band."""

    text: str
    low: int
    high: int

    def share_inside(self, phrase: Phrase) -> Estimate:
        inside = (phrase.values >= self.low / 100) & (phrase.values <= self.high / 100)
        return proportion(phrase.counts[inside].sum(), phrase.n, repeats=phrase.n / phrase.raters)


def _terms(written: str) -> list[Term]:
    parts = (part.strip().rsplit(" ", 2) for part in written.split(","))
    return [Term(text, int(low), int(high)) for text, low, high in parts]


SCALES = {
    "Kent 1964": _terms(
        "certain 100 100, almost certain 87 99, probable 63 87, chances about even 40 60, probably not 20 40, "
        "almost certainly not 2 12, impossible 0 0"
    ),
    "US ICD 203": _terms(
        "almost certain 95 99, very likely 80 95, likely 55 80, roughly even chance 45 55, unlikely 20 45, "
        "very unlikely 5 20, almost no chance 1 5, remote chance 1 5"
    ),
    "UK yardstick": _terms(
        "almost certain 95 100, highly likely 80 90, likely 55 75, probable 55 75, realistic possibility 40 50, "
        "unlikely 25 35, highly unlikely 10 20, remote chance 0 5"
    ),
    "NATO": _terms("highly likely 90 100, likely 60 90, even chance 40 60, unlikely 10 40, highly unlikely 0 10"),
    "IPCC": _terms(
        "virtually certain 99 100, extremely likely 95 100, very likely 90 100, likely 66 100, "
        "about as likely as not 33 66, unlikely 0 33, very unlikely 0 10, extremely unlikely 0 5, "
        "exceptionally unlikely 0 1"
    ),
    "EFSA": _terms(
        "almost certain 99 100, extremely likely 95 99, very likely 90 95, likely 66 90, about as likely as not 33 66, "
        "unlikely 10 33, very unlikely 5 10, extremely unlikely 1 5, almost impossible 0 1"
    ),
}


def scale_gap(terms: Sequence[Term], phrases: Phrases) -> float | None:
    """The mean gap between an intended 0, 1, … 100% and readers' numbers, if every term is rated.

    A writer takes the nearest band, of those the narrowest, and of those the first.
    """
    if any(term.text not in phrases.rated for term in terms):
        return None
    chosen = [min(terms, key=lambda t: (max(t.low - p, p - t.high, 0), t.high - t.low)) for p in range(101)]
    return float(np.mean([DISTANCES[p] @ phrases.rated[term.text].shares for p, term in enumerate(chosen)]))
