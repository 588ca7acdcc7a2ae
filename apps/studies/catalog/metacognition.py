"""How well people know what they know."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from apps.llm.text import words as words_of
from apps.studies.catalog.choices import choice_fields, is_right, picking
from apps.studies.design import PART, TRIAL, Design, Factor, Item, Levels, Measure, Row, Step
from apps.studies.screens import Card, Percent, Screen, Text

TASKS = {"choice": "Two choices with confidence", "feeling": "Feeling of knowing: recall, predict, then recognise"}


class Metacognition(Design):
    template, label, seconds = "metacognition", "People's own metacognition", 15
    about = "How well people's confidence tracks their own answers, beside a model on the same questions."
    defaults = {"task": "choice", "trials": 50}
    measures = {"overconfidence": Measure("Confidence minus accuracy", "points", null=0)}
    codebook = {
        "question": "The question",
        "stimulus": "1 if the right option was shown second, and 0 if first",
        "correct": "1 if the participant chose it",
        "confidence": "Their probability of that: after choosing, or as a feeling of knowing beforehand",
        "overconfidence": "confidence - correct",
        "typed": "What they recalled, before seeing the options",
        "recalled": "1 if that has the very words of the right answer",
        "model_correct": "1 if the model's answer is right",
        "model_confidence": "The model's confidence in it",
    }

    @property
    def minutes(self) -> int:
        return super().minutes + self.size // 6 * bool(self.settings["task"] == "feeling")

    def own_factors(self) -> list[Factor]:
        return []

    def steps(self, dealt: Sequence[tuple[int, Levels]], random: Random) -> list[Step]:
        shared = [{"item": at, "levels": levels, "flip": random.randrange(2)} for at, levels in dealt]
        if self.settings["task"] == "choice":
            return [each | {"kind": "choice", "role": TRIAL} for each in shared]
        recalls = [each | {"kind": "recall", "role": PART, "keeps": True} for each in shared]
        return recalls + [each | {"kind": "recognise", "role": TRIAL, "needs": True} for each in shared]

    def screen(self, step: Step, earlier: Row | None) -> Screen:
        words = self.words
        cards = [Card(words["question"], self.items[step["item"]]["question"], True)]
        if step["kind"] == "recall":
            feeling = Percent("confidence", words["feeling"], (words["guess_end"], words["sure_end"]), low=50)
            return Screen(cards, [Text("typed", words["recall"]), feeling])
        return Screen(cards, choice_fields(self, step, "your_answer")[: 1 + (step["kind"] == "choice")])

    def record(self, step: Step, values: Mapping[str, Any], earlier: Row) -> Row:
        if step["kind"] == "recall":
            item = self.items[step["item"]]
            return {**values, "recalled": words_of(values["typed"]) in map(words_of, item["accepted"])}
        confidence = values["confidence"] if step["kind"] == "choice" else earlier["confidence"]
        return earlier | {"stimulus": step["flip"], "correct": is_right(step, values), "confidence": confidence}

    def facts(self, item: Item, row: Row) -> Row:
        return {"question": item["question"], "model_correct": item["correct"], "model_confidence": item["confidence"]}

    def derive(self, row: Row) -> Row:
        return {"overconfidence": round(row["confidence"] - row["correct"], 9)} if "correct" in row else {}

    def respond(self, step: Step, earlier: Row, mean: float, random: Random) -> dict[str, Any]:
        """They are calibrated, but for how far `mean` lies above a half."""
        confidence = earlier.get("confidence") or round(random.uniform(0.55, 0.9), 2)
        if step["kind"] == "recall":
            return {"typed": "", "confidence": confidence}
        return picking(step, random.random() < confidence - (mean - 0.5), confidence)
