"""An item as its page needs it. Only texts reach the template, so it cannot give away a grade or a confidence."""

from typing import Any

from apps.annotation.kinds import RATING, SPANS, Choosing, Rating, Sent, Value
from apps.annotation.models import AnnotationQueue, Item
from apps.annotation.spans import pieces
from apps.projects.manual import markdown_html
from apps.studies.languages import texts_in
from apps.studies.screens import Card

FIELDS = ("spans", "probability", "declines", "choice")
COLOURS = 7


def item_context(queue: AnnotationQueue, item: Item, sent: Sent, is_swapped: bool = False) -> dict[str, Any]:
    kind, guideline = queue.kind, queue.guideline
    first, second = (item.other, item.text) if is_swapped else (item.text, item.other)
    is_single = queue.task in (SPANS, RATING)
    cards = [Card("Question", item.question), Card(kind.captions[1], item.other * is_single)]
    return {
        "control": kind.control,
        "question": guideline.question,
        "cards": [card for card in cards if card.text],
        "versions": [] if is_single else list(map(Card, kind.captions, (first, second), strict=False)),
        "text": item.text if is_single else "",
        "editor": {"text": item.text, "labels": guideline.labels} if queue.task == SPANS else None,
        "labels": [(place, name, place % COLOURS) for place, name in guideline.offered.items()],
        "field": kind.field(guideline.question) if isinstance(kind, Rating | Choosing) else None,
        "given": sent,
        "t": texts_in("en"),
        "guidelines": markdown_html(guideline.text),
        "version": guideline.version,
    }


def shown_value(queue: AnnotationQueue, item: Item, value: Value, is_swapped: bool = False) -> dict[str, Any]:
    """A label in words and, for spans, on the text."""
    if isinstance(queue.kind, Choosing):
        value = queue.kind.as_shown(value, is_swapped)
    marked = [
        (text, [span["label"] % COLOURS for span in own]) for text, own in pieces(item.text, value.get("spans", ()))
    ]
    return {"words": queue.kind.describe(value, queue.guideline.labels), "pieces": marked if value.get("spans") else ()}
