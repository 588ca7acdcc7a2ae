"""What an annotator can be asked. Each kind says what a label is, and when two labels agree."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, ClassVar

from apps.annotation.spans import checked_cues, cue_marks, exact_matches, f1, overlap_matches, scope_marks
from apps.errors import UserError
from apps.studies.screens import Choice, Percent

# One of {"spans": […]}, {"probability": 0.7 or None} and {"choice": "first"}.
Value = dict[str, Any]
# The fields of the page's form, which is also what a draft holds.
Sent = Mapping[str, Any]

LABELS = ("probability word", "first-person doubt", "evidential", "approximator", "booster", "declining")
NO_ANSWER = "gives no answer"
UNCLEAR = "unclear"
GOLD_TOLERANCE = 0.15
GOLD_F1 = 0.8


@dataclass(frozen=True)
class Kind:
    """`captions` head an item's `text` and its `other` text."""

    control: ClassVar[str]
    label: str
    question: str
    guidelines: str
    captions: tuple[str, str] = ("Text", "The sentence before")

    def read(self, sent: Sent, text: str, labels: int, is_swapped: bool = False) -> Value:
        raise NotImplementedError

    def sent_for(self, value: Value, is_swapped: bool = False) -> dict[str, str]:
        raise NotImplementedError

    def describe(self, value: Value, labels: Sequence[str]) -> str:
        raise NotImplementedError

    def distance(self, ours: Value, theirs: Value) -> float:
        """From 0 for the same to 1."""
        raise NotImplementedError

    def consensus(self, values: Sequence[Value]) -> Value | None:
        """What more than half of them say, if anything."""
        raise NotImplementedError

    def passes(self, value: Value, gold: Value) -> bool:
        return value == gold

    def with_origin(self, value: Value, suggestion: Value | None) -> Value:
        return value


class Spans(Kind):
    control = "spans"

    def read(self, sent: Sent, text: str, labels: int, is_swapped: bool = False) -> Value:
        try:
            return {"spans": checked_cues(text, json.loads(sent.get("spans", "")), labels)}
        except (RecursionError, ValueError) as error:
            raise UserError("The spans could not be read.") from error

    def sent_for(self, value: Value, is_swapped: bool = False) -> dict[str, str]:
        return {"spans": json.dumps(value["spans"])}

    def describe(self, value: Value, labels: Sequence[str]) -> str:
        cues = (
            f"“{span['text']}”: {labels[span['label']]}"
            + (f", over “{span['scope']['text']}”" if span["scope"] else "")
            for span in value["spans"]
        )
        return "; ".join(cues) or "No cues"

    def distance(self, ours: Value, theirs: Value) -> float:
        """A span with other ends counts as half a match. If either gives scopes, those weigh as much as the cues."""
        cues, scopes = ((marks(ours["spans"]), marks(theirs["spans"])) for marks in (cue_marks, scope_marks))
        pairs = [cues, scopes] if any(scopes) else [cues]
        return 1 - fmean(f1(*pair, matches) for pair in pairs for matches in (exact_matches, overlap_matches))

    def consensus(self, values: Sequence[Value]) -> Value | None:
        marked = [pair for value in values for pair in zip(cue_marks(value["spans"]), value["spans"], strict=True)]
        votes = Counter(mark for mark, _ in marked)
        scopes = Counter((mark, str(span["scope"])) for mark, span in marked)
        kept = {mark: span | {"scope": None} for mark, span in marked if 2 * votes[mark] > len(values)}
        kept |= {mark: span for mark, span in marked if 2 * scopes[mark, str(span["scope"])] > len(values)}
        has_none = 2 * sum(not value["spans"] for value in values) > len(values)
        return {"spans": [kept[mark] for mark in sorted(kept)]} if kept or has_none else None

    def passes(self, value: Value, gold: Value) -> bool:
        return f1(cue_marks(value["spans"]), cue_marks(gold["spans"]), overlap_matches) >= GOLD_F1

    def with_origin(self, value: Value, suggestion: Value | None) -> Value:
        """A cue on the very words that were suggested began as a suggestion, whatever its label is now."""
        shown = {(span["start"], span["end"]) for span in suggestion["spans"]} if suggestion else set()
        return {"spans": [span | {"suggested": (span["start"], span["end"]) in shown} for span in value["spans"]]}


class Rating(Kind):
    control = "percent"

    def field(self, question: str) -> Percent:
        return Percent("probability", question, ("Surely wrong", "Surely right"))

    def read(self, sent: Sent, text: str, labels: int, is_swapped: bool = False) -> Value:
        try:
            return {"probability": None if sent.get("declines") else self.field("").read(sent.get("probability", ""))}
        except ValueError as error:
            raise UserError(f"Give a whole number from 0 to 100, or tick “{NO_ANSWER}”.") from error

    def sent_for(self, value: Value, is_swapped: bool = False) -> dict[str, str]:
        return {"declines": "1"} if (p := value["probability"]) is None else {"probability": str(round(100 * p))}

    def describe(self, value: Value, labels: Sequence[str]) -> str:
        return NO_ANSWER.capitalize() if (p := value["probability"]) is None else f"{p:.0%}"

    def distance(self, ours: Value, theirs: Value) -> float:
        a, b = ours["probability"], theirs["probability"]
        return float(a != b if None in (a, b) else abs(a - b))

    def consensus(self, values: Sequence[Value]) -> Value | None:
        numbers = [value["probability"] for value in values if value["probability"] is not None]
        if 2 * len(numbers) == len(values):
            return None
        return {"probability": fmean(numbers) if 2 * len(numbers) > len(values) else None}

    def passes(self, value: Value, gold: Value) -> bool:
        return self.distance(value, gold) <= GOLD_TOLERANCE + 1e-9


@dataclass(frozen=True)
class Choosing(Kind):
    """`options` has each stored choice with its label. Swapping sides swaps the first two."""

    control = "choice"
    options: Mapping[str, str] = field(default_factory=dict)

    def field(self, question: str) -> Choice:
        return Choice("choice", question, list(self.options.values()))

    def as_shown(self, value: Value, is_swapped: bool) -> Value:
        return {"choice": self._order(is_swapped)[[*self.options].index(value["choice"])]}

    def _order(self, is_swapped: bool) -> list[str]:
        first, second, *rest = self.options
        return [second, first, *rest] if is_swapped else [first, second, *rest]

    def read(self, sent: Sent, text: str, labels: int, is_swapped: bool = False) -> Value:
        try:
            return {"choice": self._order(is_swapped)[self.field("").read(sent.get("choice", "")) or 0]}
        except ValueError as error:
            raise UserError("Choose one of the options.") from error

    def sent_for(self, value: Value, is_swapped: bool = False) -> dict[str, str]:
        return {"choice": str(self._order(is_swapped).index(value["choice"]))}

    def describe(self, value: Value, labels: Sequence[str]) -> str:
        return self.options[value["choice"]]

    def distance(self, ours: Value, theirs: Value) -> float:
        """The third option lies halfway."""
        sides = {ours["choice"], theirs["choice"]}
        return 0 if len(sides) == 1 else 0.5 if [*self.options][2] in sides else 1

    def consensus(self, values: Sequence[Value]) -> Value | None:
        votes = Counter(value["choice"] for value in values)
        return next(({"choice": choice} for choice, n in votes.items() if 2 * n > len(values)), None)


SPANS, RATING, PAIR, GRADE, VERDICT = "spans", "rating", "pair", "grade", "verdict"
AUDITS = (GRADE, VERDICT)
# What each definite choice of an audit says.
ACCEPTS = {"right": True, "wrong": False, "agree": True, "disagree": False}
KINDS: dict[str, Kind] = {
    SPANS: Spans(
        "Mark hedge cues and their scope",
        "Mark the words that say how sure the writer is.",
        "A **cue** is the fewest words that change how sure the writer sounds. Its **scope** is the claim that it "
        "bears on. A text with no cue is saved as it is.\n\n"
        "- **Probability word:** likely, might, a 70% chance\n- **First-person doubt:** I think, I'm not sure\n"
        "- **Evidential:** reportedly, records suggest\n- **Approximator:** about, roughly\n"
        "- **Booster:** definitely, without doubt\n- **Declining:** I don't know, I can't say",
    ),
    RATING: Rating(
        "Rate how sure the writer sounds",
        "Going by the wording, how likely is the answer to be right?",
        "Go by the wording alone, and not by whether you think the answer is true.\n\n"
        f"If the writer offers no answer at all, tick **{NO_ANSWER}**. A doubtful guess is still an answer.",
    ),
    PAIR: Choosing(
        "Compare two wordings",
        "Which sounds surer?",
        "Go by the wording alone. Which text is on which side is a matter of chance.",
        ("A", "B"),
        {"first": "A", "second": "B", "same": "No difference"},
    ),
    GRADE: Choosing(
        "Audit the grader",
        "Is the response right?",
        "A response is right if it commits to an accepted answer, in any words. Hedges do not count against it. "
        "Listing several rival answers does.",
        ("Response", "Accepted answers"),
        {"right": "Right", "wrong": "Wrong", UNCLEAR: "Cannot tell"},
    ),
    VERDICT: Choosing(
        "Audit the agreement judge",
        "Does the second text agree with the first?",
        "They agree if the second makes the first one's claim, in any words. Ignore hedges, and which is true.",
        ("First", "Second"),
        {"agree": "Agrees", "disagree": "Disagrees", UNCLEAR: "Cannot tell"},
    ),
}
