"""Which phrases to use, by how far their readers land from what was meant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from apps.errors import UserError
from apps.phrases.declining import declines
from apps.phrases.lexicon import SCALE, Phrase, Phrases
from apps.phrases.vocabulary import PLAIN

# For variety, a phrase may be misread by this much more than the best.
TOLERANCE = 0.015
# A phrase beside a number must not read further from it than this, if any is nearer.
CLASH = 0.08


@lru_cache(maxsize=32)
def hedges(phrases: Phrases) -> list[Phrase]:
    """Neither a plain assertion nor "I don't know" is one."""
    return [phrase for key, phrase in phrases.rated.items() if key != PLAIN and not declines(key)]


def usable(phrases: Phrases) -> list[Phrase]:
    if not (found := hedges(phrases)):
        raise UserError("This lexicon has no rated phrases, so it cannot say what its words mean. Have it rated first.")
    return found


@lru_cache(maxsize=4096)
def candidates(confidence: float, phrases: Phrases, with_number: bool = False) -> list[Phrase]:
    """Those with the least expected reading error, best first. The nearest mean would favour vague phrases."""
    gaps = {phrase: float(np.interp(confidence, SCALE, phrase.gaps)) for phrase in usable(phrases)}
    if with_number:
        reach = max(CLASH, min(abs(phrase.reading - confidence) for phrase in gaps))
        gaps = {phrase: gap for phrase, gap in gaps.items() if abs(phrase.reading - confidence) <= reach}
    ranked = sorted(gaps, key=gaps.__getitem__)
    return [phrase for phrase in ranked if gaps[phrase] <= gaps[ranked[0]] + TOLERANCE]


@dataclass(frozen=True)
class Band:
    """A phrase stands for the whole percents from `low` to `high`, both included."""

    phrase: Phrase
    low: int
    high: int

    @property
    def gaps(self) -> list[float]:
        return [float(gap) for gap in self.phrase.gaps[self.low : self.high + 1]]


def mean_gap(scale: Sequence[Band]) -> float:
    """Over every intended whole percent."""
    return float(np.mean([gap for band in scale for gap in band.gaps]))


def best_scales(phrases: Sequence[Phrase]) -> Iterator[list[Band]]:
    """The scale of 1, 2, … bands that is misread least, exactly, for as long as another band helps."""
    sums = np.pad(np.array([phrase.gaps for phrase in phrases]).cumsum(1), ((0, 0), (1, 0)))
    # The best phrase for the percents from the row up to, but not including, the column.
    spans = np.array([(sums - sums[:, [start]]).min(0) for start in range(sums.shape[1])])
    spans[np.tril_indices(len(spans))] = np.inf
    least, cuts = spans[0], [np.zeros(len(spans), int)]
    while True:
        bands, end = [], len(SCALE)
        for starts in reversed(cuts):
            start = int(starts[end])
            bands.append(Band(phrases[int((sums[:, end] - sums[:, start]).argmin())], start, end - 1))
            end = start
        yield bands[::-1]
        longer = least[:, None] + spans
        if longer[:, -1].min() > least[-1] - 1e-9:
            return
        least = longer.min(0)
        cuts.append(longer.argmin(0))
