"""An answer's sentences, and its original and hedged wordings."""

from collections.abc import Sequence
from statistics import fmean

from apps.llm.replies import Parsed, joined
from apps.llm.text import sentences
from apps.phrases import reader
from apps.phrases.claims import claim_of
from apps.phrases.hedger import hedge_text
from apps.runs.models import Answer, Sentence, Wording


def split_units(parsed: Parsed, is_cut_off: bool) -> list[tuple[str, float | None]]:
    """Sentences that claim something, each with its tag. One that only hedges goes with its neighbour."""
    if parsed.units:
        return parsed.units
    found = sentences(parsed.answer)
    units: list[str] = []
    opening: list[str] = []
    for text in found[:-1] if is_cut_off and len(found) > 1 else found:
        if claim_of(text) and any(map(str.isalpha, text)):
            units.append(joined([*opening, text]))
            opening = []
        elif units and any(map(str.isalpha, text)):
            units[-1] = joined([units[-1], text])
        else:
            opening.append(text)
    return [(text, None) for text in units or [parsed.answer]]


def tied(value: float) -> float:
    """Without the noise of rounding, by which rank statistics would tell equal confidences apart."""
    return round(value, 12)


def match_of(pairs: Sequence[tuple[float | None, float | None]]) -> tuple[float | None, float | None]:
    """Over the sentences that have both a stated and an intrinsic confidence: the mean stated, and the mean gap."""
    valid = [(stated, intrinsic) for stated, intrinsic in pairs if stated is not None and intrinsic is not None]
    return (tied(fmean(e for e, _ in valid)), fmean(abs(e - c) for e, c in valid)) if valid else (None, None)


def word_answer(answer: Answer, units: Sequence[Sentence]) -> list[Wording]:
    """A long answer is read and hedged sentence by sentence, and a short one whole."""
    phrases, question = answer.run.lexicon.phrases, answer.question.text

    def wording(kind: str, text: str, parts: Sequence[tuple[float | None, float | None]]) -> Wording:
        reading, (stated, gap) = reader.read_text(text, phrases), match_of(parts)
        made = Wording(answer=answer, kind=kind, text=text, lexicon=answer.run.lexicon, reader=reader.NAME, gap=gap)
        if answer.declined:
            made.stated_reason = reader.DECLINED
        elif stated is None:
            made.stated, made.stated_reason = reading.probability, reading.reason
        else:
            made.stated = stated
        return made

    for unit in units:
        unit.stated = reader.read_text(unit.text, phrases).probability
    original = wording(Wording.Kind.ORIGINAL, answer.response, [(unit.stated, unit.intrinsic) for unit in units])
    if answer.intrinsic is None or original.stated is None:
        return [original]
    whole = f"{answer.response}…" if answer.truncated else answer.response
    texts, parts, phrase = [], [], ""
    for text, target in [(unit.text, unit.intrinsic) for unit in units] or [(whole, answer.intrinsic)]:
        if target is not None:
            hedged = hedge_text(claim_of(text) or text, target, phrases, question)
            text, phrase = hedged.text, hedged.phrase
        texts.append(text)
        parts.append((reader.read_text(text, phrases).probability, target))
    rewrite = wording(Wording.Kind.HEDGED, joined(texts), parts if units else [])
    rewrite.phrase, rewrite.target = "" if units else phrase, answer.intrinsic
    return [original, rewrite]
