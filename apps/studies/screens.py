"""What one step of a study shows and asks. Every template's trials are made of these few parts.

A screen holds only what the participant may see, so a page cannot give away a grade or a condition.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple
from unicodedata import normalize

from apps.llm.generation import storable

LONGEST_TEXT = 500


class Card(NamedTuple):
    label: str
    text: str
    is_quote: bool = False


@dataclass(frozen=True)
class Percent:
    """A slider with a number beside it. It has no value until it is given one."""

    control: ClassVar[str] = "percent"
    name: str
    label: str
    ends: tuple[str, str]
    low: int = 0
    note: str = ""

    def read(self, sent: str) -> float:
        if not self.low <= (percent := int(normalize("NFKC", sent))) <= 100:
            raise ValueError(sent)
        return percent / 100


@dataclass(frozen=True)
class Choice:
    """Its value is the chosen option's place, as shown."""

    control: ClassVar[str] = "choice"
    name: str
    label: str
    options: Sequence[str]
    is_row: bool = False
    is_optional: bool = False

    def read(self, sent: str) -> int | None:
        if not sent and self.is_optional:
            return None
        if not 0 <= int(sent) < len(self.options):
            raise ValueError(sent)
        return int(sent)


@dataclass(frozen=True)
class Text:
    """It may be left empty."""

    control: ClassVar[str] = "text"
    name: str
    label: str

    def read(self, sent: str) -> str:
        return storable(sent).strip()[:LONGEST_TEXT]


@dataclass(frozen=True)
class Screen:
    """`rising` names fields whose values must not fall. `versions` stand side by side."""

    cards: Sequence[Card]
    fields: Sequence[Percent | Choice | Text]
    rising: Sequence[str] = ()
    versions: Sequence[Card] = ()
    prose: str = ""
    notice: str = ""


@dataclass
class Filled:
    """`faults` names the fields that lack a valid value."""

    values: dict[str, Any] = field(default_factory=dict)
    faults: set[str] = field(default_factory=set)
    is_disordered: bool = False

    @property
    def is_valid(self) -> bool:
        return not self.faults and not self.is_disordered


def fill(screen: Screen, sent: Mapping[str, Any]) -> Filled:
    filled = Filled()
    for each in screen.fields:
        try:
            filled.values[each.name] = each.read(str(sent.get(each.name, "")))
        except ValueError:
            filled.faults.add(each.name)
    rising = [filled.values.get(name, 0) for name in screen.rising]
    filled.is_disordered = not filled.faults and rising != sorted(rising)
    return filled
