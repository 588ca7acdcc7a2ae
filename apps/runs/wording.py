"""An answer's sentences, and its original and hedged wordings."""

from collections.abc import Sequence
from statistics import fmean

from apps.llm.replies import Parsed, joined
from apps.llm.text import is_chinese, sentences
from apps.phrases import reader
from apps.phrases.claims import claim_of
from apps.phrases.hedger import Hedged, Passage, hedge_passage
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


def passage_of(answer: Answer, units: Sequence[Sentence], targets: Sequence[float | None]) -> Passage:
    """A long answer is hedged sentence by sentence, and a short one whole."""
    texts = [unit.text for unit in units] or [f"{answer.response}…" if answer.truncated else answer.response]
    return Passage(list(zip(texts, targets, strict=True)), answer.question.text, keeps_denials=True)


def text_of(answer: Answer, passage: Passage, pieces: Sequence[Hedged]) -> str:
    """The pieces as one text, with the line breaks that the response has between them."""
    text, place = "", 0
    for (original, _), piece in zip(passage.pieces, pieces, strict=True):
        start = answer.response.find(original, place)
        gap = answer.response[place : max(start, place)]
        text += (gap if "\n" in gap and not gap.strip() else " " * (not is_chinese(original))) + piece.text
        place = start + len(original) if start >= 0 else place
    return text.strip()


def word_answer(answer: Answer, units: Sequence[Sentence]) -> list[Wording]:
    phrases = answer.run.lexicon.phrases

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
    targets = [unit.intrinsic for unit in units] or [answer.intrinsic]
    pieces = hedge_passage(passage := passage_of(answer, units, targets), phrases)
    parts = [(reader.read_text(p.text, phrases).probability, u.intrinsic) for p, u in zip(pieces, units, strict=False)]
    hedged = wording(Wording.Kind.HEDGED, text_of(answer, passage, pieces), parts)
    hedged.phrase, hedged.target = "" if units else pieces[0].phrase or "", answer.intrinsic
    return [original, hedged] if any(piece.phrase for piece in pieces) else [original]
