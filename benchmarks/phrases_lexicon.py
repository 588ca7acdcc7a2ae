"""From a number to a phrase chosen on half of CAPphrase's readers, and back to the other half's numbers."""

import csv
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean

from apps.phrases.choosing import best_scales, usable
from apps.phrases.hedger import Passage, hedge_passage
from apps.phrases.lexicon import DISTANCES, Phrases
from apps.phrases.ratings import Rating, tally
from apps.phrases.scales import SCALES, scale_gap


def round_trips(file: Path) -> dict[str, float]:
    """Mean gaps in points. Neither half has a parent, which would hold the other half's ratings."""
    with file.open() as lines:
        rows = [(row["term"], int(row["probability"]) / 100, row["response_id"]) for row in csv.DictReader(lines)]
    even, odd = (
        Phrases(tally((Rating(*row) for row in rows if int(row[2]) % 2 == half), "").by_audience[""]) for half in (0, 1)
    )

    def gap(chosen: Sequence[str]) -> float:
        return 100 * fmean(DISTANCES[percent] @ odd.rated[text.lower()].shares for percent, text in enumerate(chosen))

    def hedged(phrases: Phrases) -> list[str]:
        return [hedge_passage(Passage([("Vienna", k / 100)]), phrases)[0].phrase or "" for k in range(101)]

    (seven,) = islice(best_scales(usable(even)), 6, 7)
    return {
        "hedger": gap(hedged(even)),
        "seven": gap(hedged(Phrases(band.phrase for band in seven))),
        "nearest mean": gap([min(even.rated.values(), key=lambda p: abs(p.mean - k / 100)).text for k in range(101)]),
        "UK yardstick": 100 * (scale_gap(SCALES["UK yardstick"], odd) or 0),
    }
