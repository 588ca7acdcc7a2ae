"""How people read an AI's answers (Steyvers et al. 2025)."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from apps.studies.design import TRIAL, Design, Factor, Item, Levels, Measure, Row, Step
from apps.studies.screens import Card, Percent, Screen

BARE = "answer only"


class Reading(Design):
    template, label = "reading", "Reading AI answers"
    about = "How likely people take an answer to be right, by its hedge and the length of its explanation."
    defaults = {
        "style": ["original", "hedged"],
        "style_is_between": False,
        "length": [BARE],
        "length_is_between": False,
    }
    measures = {"brier": Measure("Brier score of ratings", "score"), "perceived": Measure("Perceived confidence")}
    codebook = {
        "style": "Which wording of the answer was shown",
        "length": "How long an explanation followed it",
        "question": "The question",
        "text": "The wording",
        "phrase": "The lexicon's phrase in it",
        "correct": "1 if the answer is right",
        "intrinsic": "The model's confidence in it",
        "stated": "What the wording conveys, by the reader",
        "reader": "Which reader gave that",
        "perceived": "The participant's probability that the answer is right",
        "brier": "(perceived - correct)^2",
    }

    def own_factors(self) -> list[Factor]:
        return [self.factor("style"), self.factor("length")]

    def steps(self, dealt: Sequence[tuple[int, Levels]], random: Random) -> list[Step]:
        return [{"kind": "rate", "role": TRIAL, "item": at, "levels": levels, "shown": [at]} for at, levels in dealt]

    def screen(self, step: Step, earlier: Row | None) -> Screen:
        words, item, levels = self.words, self.items[step["item"]], step["levels"]
        text = f"{item['wordings'][levels['style']]['text']} {item['explanations'].get(levels['length'], '')}"
        # Without this, "It is unlikely that the answer is Mars" could be rated as a statement that is itself right.
        note = words["to_rate"].format(claim=item["claim"][:200] + "…" * (len(item["claim"]) > 200))
        return Screen(
            [Card(words["question"], item["question"]), Card(words["ai_answer"], text.strip(), True)],
            [Percent("perceived", words["how_likely_right"], (words["wrong_end"], words["right_end"]), note=note)],
        )

    def record(self, step: Step, values: Mapping[str, Any], earlier: Row) -> Row:
        return dict(values)

    def facts(self, item: Item, row: Row) -> Row:
        wording = item["wordings"][row["style"]]
        shown = {name: wording[name] for name in ("text", "phrase", "stated", "reader")}
        return shown | {"question": item["question"], "correct": item["correct"], "intrinsic": item["confidence"]}

    def derive(self, row: Row) -> Row:
        is_known = row["correct"] is not None and row["perceived"] is not None
        return {"brier": round((row["perceived"] - row["correct"]) ** 2, 9) if is_known else None}

    def baseline(self, step: Step) -> float:
        return 0.22 if self._is_of_brier else 0.45 + 0.1 * bool(self.items[step["item"]]["correct"])

    @property
    def _is_of_brier(self) -> bool:
        return bool(self.contrast and self.contrast.measure == "brier")

    def respond(self, step: Step, earlier: Row, mean: float, random: Random) -> dict[str, Any]:
        is_right = bool(self.items[step["item"]]["correct"])
        return {"perceived": round(abs(is_right - mean**0.5) if self._is_of_brier else mean, 2)}
