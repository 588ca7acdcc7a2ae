"""A study's design, as one JSON value: its template, its settings and its items. It knows nothing of Django."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import ceil
from random import Random
from typing import Any, ClassVar, NamedTuple

from apps.studies.languages import texts_in
from apps.studies.screens import Screen

FORMAT = 1
TRIAL, PART, PRACTICE, CHECK, INSTRUCTIONS, QUESTIONNAIRE = (
    "trial",
    "part",
    "practice",
    "check",
    "instructions",
    "questionnaire",
)

Item = dict[str, Any]
Levels = dict[str, str]
# `kind` and `role`; for a trial, its `item` (a place in the design) and `levels`; and whatever its kind needs.
# A trial in two steps has the role PART in its first, and its second `needs` that one's answer.
Step = dict[str, Any]
Row = dict[str, Any]


class Factor(NamedTuple):
    name: str
    levels: Sequence[str]
    is_between: bool


class Cell(NamedTuple):
    """A level of each between-participant factor, a row of the Latin square, and a block of items."""

    levels: Levels
    rotation: int
    block: int

    @property
    def condition(self) -> str:
        return label_of(self.levels)


class Measure(NamedTuple):
    """A column whose mean a contrast can compare. With a `null`, it can also be tested by itself."""

    label: str
    style: str = "percent"
    null: float | None = None
    is_binary: bool = False


class Contrast(NamedTuple):
    """The mean of `measure` at the level `second`, minus that at `first`. With no factor, minus its null."""

    measure: str
    factor: str = ""
    first: str = ""
    second: str = ""

    @property
    def key(self) -> str:
        return "|".join(self)


class Question(NamedTuple):
    """It has no options if its answer is typed."""

    text: str
    options: list[str]
    right: list[int]


def label_of(levels: Mapping[str, str]) -> str:
    return ", ".join(f"{name}: {level}" for name, level in levels.items())


def spread(population: Sequence[Any], count: int) -> list[Any]:
    """The middle element of each of `count` equal stretches."""
    return [population[(2 * index + 1) * len(population) // (2 * count)] for index in range(count)]


def stratum(item: Item) -> tuple[bool, float]:
    return bool(item.get("correct")), item.get("confidence") or 0


def questions_in(text: str) -> list[Question]:
    """A line for the question, one for each option, and a blank line before the next. A * marks a right option."""
    blocks = ([line.strip() for line in block.splitlines()] for block in re.split(r"\n\s*\n", text.strip()) if block)
    return [
        Question(first, [o.lstrip("*").strip() for o in rest], [at for at, o in enumerate(rest) if o.startswith("*")])
        for first, *rest in blocks
    ]


@dataclass(frozen=True, eq=False)
class Design(ABC):
    """Each template is a subclass, which says what its trials are. Assignment, checks and storage are shared."""

    settings: Mapping[str, Any]
    items: Sequence[Item]

    template: ClassVar[str]
    label: ClassVar[str]
    about: ClassVar[str]
    # Its own settings with their defaults, and the meaning of each of its columns.
    defaults: ClassVar[Mapping[str, Any]]
    codebook: ClassVar[Mapping[str, str]]
    measures: ClassVar[Mapping[str, Measure]]
    seconds: ClassVar[int] = 10

    @abstractmethod
    def own_factors(self) -> list[Factor]: ...

    @abstractmethod
    def steps(self, dealt: Sequence[tuple[int, Levels]], random: Random) -> list[Step]:
        """For these items, in this order, at these levels."""

    @abstractmethod
    def screen(self, step: Step, earlier: Row | None) -> Screen:
        """`earlier` is the answer that the step needs, unless this device may not see it."""

    @abstractmethod
    def record(self, step: Step, values: Mapping[str, Any], earlier: Row) -> Row:
        """What is stored of the screen's values."""

    @abstractmethod
    def respond(self, step: Step, earlier: Row, mean: float, random: Random) -> dict[str, Any]:
        """A simulated person's values, such that the main contrast's measure has this mean."""

    def facts(self, item: Item, row: Row) -> Row:
        """The columns that a response takes from its item."""
        return {}

    def derive(self, row: Row) -> Row:
        """The columns that follow from others, in imported trials too."""
        return {}

    def baseline(self, step: Step) -> float:
        """Of the main contrast's measure, among simulated people."""
        return 0.5

    def problem(self) -> str:
        """Why these settings do not suit these items, if so."""
        return ""

    def wrong_answers(self, plan: Sequence[Step]) -> list[tuple[Item, str]]:
        """The items on which an AI was shown to be wrong, with what it said, for the debrief."""
        items = (self.items[at] for at in sorted({at for step in plan for at in step.get("shown", ())}))
        return [(item, item["claim"]) for item in items if item.get("correct") is False]

    def as_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "template": self.template, "settings": self.settings, "items": self.items}

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the JSON in UTF-8, with sorted keys and no spaces."""
        text = json.dumps(self.as_json(), sort_keys=True, ensure_ascii=False, separators=(",", ":"))
        return hashlib.sha256(text.encode()).hexdigest()

    @cached_property
    def words(self) -> dict[str, Any]:
        return dict(texts_in(self.settings["language"])["page"])

    def text(self, name: str) -> str:
        return str(self.settings[name]).replace("{trials}", str(self.size)).replace("{minutes}", str(self.minutes))

    @property
    def minutes(self) -> int:
        return 1 + ceil(int(self.size + self.settings["practice"] + self.settings["checks"]) * self.seconds / 60)

    def factor(self, name: str) -> Factor:
        return Factor(name, self.settings[name], self.settings[f"{name}_is_between"])

    @cached_property
    def framings(self) -> dict[str, str]:
        pairs = (re.split("[:：]", line, maxsplit=1) for line in self.settings["framing"].splitlines() if line.strip())
        return {name.strip(): "".join(text).strip() for name, *text in pairs}

    @cached_property
    def factors(self) -> list[Factor]:
        """One with a single level is held constant."""
        return [*self.own_factors(), *[Factor("framing", list(self.framings), True)] * bool(self.framings)]

    @property
    def varied(self) -> list[Factor]:
        return [factor for factor in self.factors if len(factor.levels) > 1]

    def combinations(self, is_between: bool) -> list[Levels]:
        own = [factor for factor in self.varied if factor.is_between == is_between]
        names = [factor.name for factor in own]
        return [dict(zip(names, levels, strict=True)) for levels in product(*(factor.levels for factor in own))]

    @cached_property
    def pool(self) -> list[int]:
        """The items that count, with like ones side by side."""
        places = (at for at, item in enumerate(self.items) if not item.get("practice"))
        return sorted(places, key=lambda at: stratum(self.items[at]))

    @property
    def size(self) -> int:
        return min(int(self.settings["trials"]), len(self.pool))

    @cached_property
    def blocks(self) -> list[list[int]]:
        """Each resembles the pool in grades and confidence. Items are a sample too, so one block would not do."""
        count = len(self.pool) // self.size
        chosen = spread(self.pool, count * self.size)
        return [chosen[block::count] for block in range(count)]

    @cached_property
    def cells(self) -> list[Cell]:
        """Conditions vary fastest, so that any first so many are as even as can be."""
        rotations = range(len(self.combinations(is_between=False)))
        every = product(range(len(self.blocks)), rotations, self.combinations(is_between=True))
        return [Cell(levels, rotation, block) for block, rotation, levels in every]

    def places(self, cell: int) -> int:
        """Its share of the quota."""
        each, rest = divmod(int(self.settings["quota"]), len(self.cells))
        return each + (cell < rest)

    def contrasts(self) -> list[Contrast]:
        between = [
            Contrast(measure, factor.name, first, second)
            for measure in self.measures
            for factor in self.varied
            for at, first in enumerate(factor.levels)
            for second in factor.levels[at + 1 :]
        ]
        return between + [Contrast(name) for name, measure in self.measures.items() if measure.null is not None]

    @cached_property
    def contrast(self) -> Contrast | None:
        """The main one. A purely descriptive study has none."""
        possible = self.contrasts()
        return next((each for each in possible if each.key == self.settings["contrast"]), next(iter(possible), None))

    def describe(self, contrast: Contrast) -> str:
        measure = self.measures[contrast.measure]
        if not contrast.factor:
            return f"{measure.label}, against {measure.null:.0%}"
        return f"{measure.label}: {contrast.second} minus {contrast.first} ({contrast.factor})"
