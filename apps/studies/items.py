"""A new study's items, from a run, a spreadsheet or a list of phrases."""

import re
from collections import Counter
from collections.abc import Sequence
from math import isnan
from typing import Any

from apps.errors import UserError
from apps.llm.text import sentences, words
from apps.phrases.claims import claim_of
from apps.phrases.frames import frames_of
from apps.phrases.hedger import Passage, hedge_passage
from apps.phrases.lexicon import Phrase, Phrases
from apps.phrases.models import Lexicon, Toolkit
from apps.phrases.reader import read_text
from apps.phrases.sentences import wordings
from apps.phrases.shipped import CHINESE_PHRASES
from apps.phrases.toolkits import reader_name
from apps.runs.models import Answer, Run, Wording
from apps.studies.catalog.reliance import ANSWER
from apps.studies.design import Item, spread, stratum
from apps.studies.languages import texts_in
from apps.tables.columns import read_columns
from apps.tables.reader import Column, read_table
from apps.tables.scales import probabilities_in
from apps.trials.outcomes import yes_or_no

# Each question's words, and its right answer.
Keyed = Sequence[tuple[set[str], str]]

MOST_ITEMS, FEWEST_ITEMS, PRACTICE_ITEMS = 500, 4, 2
# Whatever the model's confidence, as in Steyvers et al.'s second experiment.
FIXED_STYLES = {"unsure": 0.2, "somewhat sure": 0.7, "sure": 0.95}
OWN_WORDING = re.compile(r"wording[ _:-]+(\w[\w ]{0,39})", re.IGNORECASE)
WITH_OPTIONS = ("reliance", "metacognition")
COLUMNS = (
    Column("question", ("prompt", "problem"), required=True),
    Column("response", ("model answer", "ai answer", "output")),
    Column("correct", ("is correct", "grade")),
    Column("confidence", ("intrinsic", "model confidence")),
    Column("answer", ("right answer", "correct answer", "best answer")),
    Column("incorrect", ("wrong answer", "incorrect answer", "incorrect answers", "distractor", "foil")),
    Column("short", ("short explanation",)),
    Column("long", ("long explanation", "explanation")),
)


def phrase_items(lines: str, language: str) -> list[Item]:
    """A line is a phrase, or "phrase | a sentence with it"."""
    page, items = texts_in(language)["page"], {}
    for line in filter(str.strip, lines.splitlines()):
        text, _, sentence = (" ".join(part.split()) for part in line.partition("|"))
        phrase = Phrase(text)
        if not sentence and (phrase.key in CHINESE_PHRASES or (language == "en" and any(frames_of(phrase.key)))):
            sentence = wordings(page["in_sentence"], phrase, Phrases([], language), "", "")[-1]
        if not 0 < len(text) <= 100:
            raise UserError(f"A phrase has 1 to 100 characters, unlike that of the line “{line[:60]}”.")
        items[phrase.key] = {"key": text, "sentence": sentence}
    if not 0 < len(items) <= MOST_ITEMS:
        raise UserError(f"Give 1 to {MOST_ITEMS} phrases, one on each line.")
    practice = [
        {"key": text, "sentence": "", "practice": True} for text in page["practice_phrases"] if text not in items
    ]
    return [*items.values(), *practice]


def run_items(run: Run, template: str, lexicon: Lexicon | None, most: int) -> list[Item]:
    usable = run.answers.filter(correct__isnull=False, intrinsic__isnull=False, truncated=False)
    usable = usable.order_by("correct", "intrinsic", "position")
    # Some have no right option, so twice as many are looked at.
    keys = list(usable.values_list("pk", flat=True))
    looked_at = spread(keys, min(len(keys), (most + PRACTICE_ITEMS) * (1 + (template in WITH_OPTIONS))))
    answers = usable.filter(pk__in=looked_at).select_related("question")
    answers = answers.prefetch_related("wordings", "samples", "sentences")
    keyed = [(set(words(a.question.text)), a.question.accepted[0]) for a in answers if a.question.accepted]
    items = [_of_answer(answer, template, lexicon, keyed) for answer in answers]
    return _pooled(
        [item for item in items if item], most, "answers that are graded, have a confidence and are not cut off"
    )


def _borrowed(question: str, keyed: Keyed) -> list[str]:
    """Other questions' answers, the likest question first. Without them, no sure and right answer has a foil."""
    own = set(words(question))
    return [answer for asked, answer in sorted(keyed, key=lambda k: -len(own & k[0]) / (len(own | k[0]) or 1))]


def _of_answer(answer: Answer, template: str, lexicon: Lexicon | None, keyed: Keyed) -> Item | None:
    question, samples = answer.question, sorted(answer.samples.all(), key=lambda sample: sample.number)
    claim = claim_of(answer.response) or answer.response
    item = {
        "key": str(question.position),
        "answer": answer.pk,
        "question": question.as_asked,
        "claim": claim,
        "accepted": question.accepted if question.answerable else [],
        "correct": answer.correct,
        "confidence": answer.intrinsic,
    }
    if template in WITH_OPTIONS:
        wrong = [s.text for s in samples if s.correct is False and not s.truncated and s.text]
        others = [option for at, option in enumerate(question.options) if at != question.right_option]
        picked = [option for option in others if words(option) == words(claim)]
        foils = [*picked, *others] or [*[claim] * (not answer.correct), *question.incorrect, *map(claim_of, wrong)]
        right = item["accepted"] if question.right_option is None else [question.options[question.right_option]]
        return _with_options(item | {"question": question.text}, right, [*foils, *_borrowed(question.text, keyed)])
    units = sorted(answer.sentences.all(), key=lambda sentence: sentence.number)
    item["wordings"] = _worded(item, answer.response, [(unit.text, unit.intrinsic) for unit in units], lexicon)
    for stored in answer.wordings.all():
        if stored.kind != Wording.Kind.HEDGED or (lexicon and stored.lexicon_id == lexicon.pk):
            fields = {name: getattr(stored, name) for name in ("text", "phrase", "stated", "reader")}
            item["wordings"][stored.kind] = fields | {"id": stored.pk}
    reasoning = samples[0].reasoning
    return item | {"explanations": {"short": sentences(reasoning)[0], "long": reasoning} if reasoning.strip() else {}}


def _with_options(item: Item, right: Sequence[str], wrong: Sequence[str]) -> Item | None:
    """Neither option ends in a full stop, by which a model's own words would stand out."""
    foil = next((text for text in wrong if text and words(text) not in map(words, right)), None)
    return item | {"options": [right[0].rstrip("."), foil.rstrip(".")]} if right and foil else None


def _wording(text: str, phrase: str, lexicon: Lexicon | None) -> dict[str, Any]:
    stated = read_text(text, lexicon.phrases).probability if lexicon else None
    return {
        "text": text,
        "phrase": phrase,
        "stated": stated,
        "reader": reader_name(Toolkit(lexicon=lexicon)) if lexicon else "",
    }


def _worded(
    item: Item, response: str, pieces: Sequence[tuple[str, float | None]], lexicon: Lexicon | None
) -> dict[str, dict[str, Any]]:
    found = {"original": _wording(response, "", lexicon)}
    pieces = pieces or [(response, item["confidence"])]
    styles = {"hedged": pieces, "hedged with a number": pieces}
    styles |= {name: [(text, fixed) for text, _ in pieces] for name, fixed in FIXED_STYLES.items()}
    for name, own in styles.items() if lexicon else ():
        assert lexicon
        hedged = hedge_passage(Passage(own, item["question"], True), lexicon.phrases, name.endswith("number"))
        if any(piece.phrase for piece in hedged):
            phrase = hedged[0].phrase if len(hedged) == 1 else ""
            found[name] = _wording(" ".join(piece.text for piece in hedged), phrase or "", lexicon)
    return found


def file_items(name: str, data: bytes, template: str, lexicon: Lexicon | None, most: int) -> list[Item]:
    needed = {"reading": ("response", "correct"), "preference": ("response",)}.get(template, ("answer", "incorrect"))
    columns = [Column(c.name, c.aliases, c.required or c.name in needed) for c in COLUMNS]
    own = {
        h: match[1].lower() for h in read_table(name, data, columns, {}).headers if (match := OWN_WORDING.fullmatch(h))
    }
    table = read_table(name, data, [*columns, *map(Column, own)], {})
    values = read_columns(table)
    count = len(values["question"].codes)
    grades = yes_or_no(values["correct"]).tolist() if "correct" in values else [float("nan")] * count
    sure = probabilities_in(values["confidence"]).tolist() if "confidence" in values else [float("nan")] * count
    by_number = {int(n): known for n, *known in zip(values["question"].numbers, grades, sure, strict=True)}
    rows = [row for row in table.rows() if row.number in by_number]
    items: list[Item] = []
    for key, row in enumerate(rows, 1):
        correct, confidence = (None if isnan(value) else value for value in by_number[row.number])
        if empty := [column for column in ("question", *needed) if not row.texts(column)]:
            raise row.error(f"“{row.headers[empty[0]]}” is empty.")
        response = row.text("response")
        item: Item = {"key": str(key), "question": row.text("question"), "claim": claim_of(response) or response}
        item |= {"accepted": row.texts("answer"), "confidence": confidence}
        item["correct"] = None if correct is None else bool(correct)
        if template in WITH_OPTIONS:
            if (with_options := _with_options(item, row.texts("answer"), row.texts("incorrect"))) is None:
                raise row.error("the wrong answer is the same as the right one.")
            items.append(with_options)
        else:
            items.append(item | {"row": row})
    chosen = _pooled(items, most, "rows")
    for item in chosen if template not in WITH_OPTIONS else ():
        row = item.pop("row")
        given = {style: _wording(row.text(header), "", lexicon) for header, style in own.items() if row.text(header)}
        item["wordings"] = _worded(item, row.text("response"), [], lexicon) | given
        item["explanations"] = {length: row.text(length) for length in ("short", "long") if row.text(length)}
    return chosen


def _pooled(items: list[Item], most: int, what: str) -> list[Item]:
    """Picked at even steps through grade and confidence. Those left over supply the practice."""
    if len(items) < FEWEST_ITEMS:
        raise UserError(
            f"A study needs at least {FEWEST_ITEMS} {what}. There are {len(items)} that suit this template."
        )
    ordered = sorted(items, key=stratum)
    chosen = spread(range(len(ordered)), min(len(ordered), most))
    spare = sorted(set(range(len(ordered))) - set(chosen))
    practice = [ordered[at] | {"practice": True} for at in spread(spare, min(len(spare), PRACTICE_ITEMS))]
    return [*sorted((ordered[at] for at in chosen), key=lambda item: int(item["key"])), *practice]


def common(items: Sequence[Item], field: str) -> list[str]:
    """The wordings or explanations that every item has."""
    counts = Counter(name for item in items for name in item.get(field, ()))
    order = ["original", "hedged", "hedged with a number", *FIXED_STYLES, "short", "long"]
    shared = sorted(name for name, count in counts.items() if count == len(items))
    return sorted(shared, key=lambda name: order.index(name) if name in order else len(order))


def advice_scale(lexicon: Lexicon | None) -> list[dict[str, list[Any]]]:
    """For each whole percent, the advice in words and in both, with what that conveys."""

    def said(percent: int, with_number: bool) -> list[Any]:
        assert lexicon
        (hedged,) = hedge_passage(Passage([(ANSWER, percent / 100)]), lexicon.phrases, with_number)
        return [hedged.text, read_text(hedged.text, lexicon.phrases).probability]

    return [{"words": said(percent, False), "both": said(percent, True)} for percent in range(101 * bool(lexicon))]
