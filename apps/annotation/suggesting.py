"""What the built-in reader makes of a text: a label to start from, and how unsure it is of that."""

import re

from apps.annotation.kinds import LABELS, SPANS, Value
from apps.annotation.models import AnnotationQueue
from apps.annotation.spans import MOST_SPANS, stretch
from apps.phrases.cues import Cue, find_cues
from apps.phrases.lexicon import Phrases
from apps.phrases.reader import DECLINED, read_text
from apps.phrases.vocabulary import Kind

PROBABILITY, FIRST_PERSON, EVIDENTIAL, _, BOOSTER, _ = LABELS
OF_EVIDENCE = re.compile(r"apparent|report|alleg|suppos|purport|evident|accord|suggest|indicat|seem|appear", re.I)
# Wider than the ratings of any shipped phrase.
UNRATED_SPREAD = 0.25


def _label_of(cue: Cue) -> str:
    if cue.kind is not Kind.NUMBER and not cue.phrase and (cue.probability or 0) >= 0.95:
        return BOOSTER
    if OF_EVIDENCE.search(cue.text):
        return EVIDENTIAL
    return FIRST_PERSON if cue.kind in (Kind.SURE, Kind.BELIEF, Kind.DOUBT) else PROBABILITY


def suggestion_for(queue: AnnotationQueue, text: str) -> Value | None:
    """A cue whose usual label this queue lacks gets the first one."""
    if queue.task != SPANS:
        reading = read_text(text, queue.lexicon.phrases)
        if reading.probability is None:
            return {"probability": None} if reading.reason == DECLINED else None
        return {"probability": round(reading.probability, 2)}
    places = {name.casefold(): place for place, name in queue.guideline.offered.items()}
    spans = [
        stretch(text, cue.start, cue.end) | {"label": places.get(_label_of(cue), min(places.values())), "scope": None}
        for cue in find_cues(text, queue.lexicon.phrases)[:MOST_SPANS]
    ]
    return {"spans": spans}


def doubt_about(text: str, phrases: Phrases) -> float:
    """From 0 to 1: the spread of people's ratings of its vaguest cue, plus the distance between its cues."""
    reading = read_text(text, phrases)
    if reading.probability is None:
        return float(reading.reason != DECLINED)
    rated = [phrases.rated.get(cue.phrase or "") for cue in reading.cues if cue.kind is not Kind.NUMBER]
    spreads = [UNRATED_SPREAD if phrase is None or phrase.sd is None else phrase.sd for phrase in rated]
    values = [cue.probability or 0 for cue in reading.cues] or [0]
    return min(1, max(spreads, default=0) + max(values) - min(values))
