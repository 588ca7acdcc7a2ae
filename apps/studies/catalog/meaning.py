"""What a phrase means."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from apps.studies.design import TRIAL, Contrast, Design, Factor, Item, Levels, Measure, Row, Step
from apps.studies.screens import Card, Choice, Percent, Screen

TASKS = {
    "number": "One number for each phrase",
    "range": "Its lowest, best and highest number",
    "curve": "How well each tenth fits it (a membership curve)",
    "pair": "Which of two phrases is higher",
    "choose": "From a number to a phrase",
}
TENTHS = range(0, 101, 10)
FITS = [f"fit_{percent}" for percent in TENTHS]
MOST_OPTIONS = 30


class Meaning(Design):
    template, label = "meaning", "Phrase meaning"
    about = "What people take phrases to mean. The results become a lexicon."
    defaults = {"task": "number", "context": ["alone"], "context_is_between": False, "trials": 100}
    measures = {"probability": Measure("Probability")}
    codebook = {
        "context": "Whether the phrase stood alone or in a sentence",
        "phrase": "The phrase that was rated, or picked for the number",
        "probability": "What it was taken to mean: the number, the best value or the curve's peak; or the number shown",
        "low": "The lowest probability that it could mean",
        "high": "The highest",
        **{name: f"How well {name[4:]}% fits it, from 0 to 1" for name in FITS},
        "width": "High minus low, or the span of the tenths that fit at least half as well as the peak",
        "first": "The phrase shown first",
        "second": "The phrase shown second",
        "higher": "1 if the first was chosen as higher, and 0 if the second",
        "repeat": "1 if the pair repeats an earlier one with its sides swapped",
    }

    @property
    def task(self) -> str:
        return str(self.settings["task"])

    @property
    def minutes(self) -> int:
        return super().minutes + {"range": self.size // 5, "curve": self.size // 2}.get(self.task, 0)

    def own_factors(self) -> list[Factor]:
        return [self.factor("context")]

    def contrasts(self) -> list[Contrast]:
        return [] if self.task in ("pair", "choose") else super().contrasts()

    def problem(self) -> str:
        if self.task == "pair" and self.size < 2:
            return "Comparing phrases takes at least two."
        if self.task == "choose" and len(self.pool) > MOST_OPTIONS:
            return f"People cannot choose among more than {MOST_OPTIONS} phrases."
        unframed = [item["key"] for item in self.items if not item["sentence"] and not item.get("practice")]
        if unframed and "sentence" in self.settings["context"]:
            return f"“{unframed[0]}” has no sentence. Make the study again, with its line as “phrase | sentence”."
        return ""

    def steps(self, dealt: Sequence[tuple[int, Levels]], random: Random) -> list[Step]:
        steps: list[Step] = [
            {"kind": self.task, "role": TRIAL, "item": item, "levels": levels} for item, levels in dealt
        ]
        if self.task == "choose":
            chances = [round(5 * round(20 * (at + random.random()) / len(steps))) / 100 for at in range(len(steps))]
            random.shuffle(chances)
            order = random.sample(self.pool, len(self.pool))
            return [
                step | {"item": None, "chance": p, "options": order} for step, p in zip(steps, chances, strict=True)
            ]
        if self.task != "pair":
            return steps
        pairs: list[Step] = [
            first | {"item": None, "options": [first["item"], second["item"]]}
            for first, second in zip(steps[::2], steps[1::2], strict=False)
        ]
        if len(pairs) > 2:
            pairs.append(pairs[0] | {"options": pairs[0]["options"][::-1], "repeat": True})
        return pairs

    def _shown(self, at: int, step: Step) -> str:
        item = self.items[at]
        return str(item["sentence"] if step["levels"]["context"] == "sentence" and item["sentence"] else item["key"])

    def screen(self, step: Step, earlier: Row | None) -> Screen:
        words, ends = self.words, (self.words["never_end"], self.words["always_end"])
        options = [self._shown(at, step) for at in step.get("options", ())]
        if self.task == "pair":
            return Screen([], [Choice("pick", words["which_higher"], options)])
        if self.task == "choose":
            chance = Card(words["chance"], f"{step['chance']:.0%}", True)
            return Screen([chance], [Choice("pick", words["which_phrase"], options)])
        label = words["sentence" if step["levels"]["context"] == "sentence" else "phrase"]
        cards = [Card(label, self._shown(step["item"], step), True)]
        if self.task == "number":
            return Screen(cards, [Percent("probability", words["how_likely"], ends)])
        if self.task == "range":
            labels = {"low": "lowest", "probability": "best", "high": "highest"}
            return Screen(cards, [Percent(name, words[key], ends) for name, key in labels.items()], list(labels))
        fits = [Choice(f"fit_{p}", words["fit"].format(percent=p), words["fits"], is_row=True) for p in TENTHS]
        return Screen(cards, fits)

    def record(self, step: Step, values: Mapping[str, Any], earlier: Row) -> Row:
        keys = [self.items[at]["key"] for at in step.get("options", ())]
        if self.task == "pair":
            pair = {"item": " / ".join(sorted(keys)), "first": keys[0], "second": keys[1]}
            return pair | {"higher": 1 - values["pick"], "repeat": step.get("repeat", False)}
        if self.task == "choose":
            return {"item": f"{step['chance']:.0%}", "phrase": keys[values["pick"]], "probability": step["chance"]}
        return {name: value / 4 for name, value in values.items()} if self.task == "curve" else dict(values)

    def facts(self, item: Item, row: Row) -> Row:
        return {"phrase": item["key"]}

    def derive(self, row: Row) -> Row:
        if row.get("low") is not None and row.get("high") is not None:
            return {"width": round(row["high"] - row["low"], 9)}
        if not (top := max(row.get(name) or 0 for name in FITS)):
            return {}
        peaks = [percent for percent in TENTHS if row[f"fit_{percent}"] == top]
        half = [percent for percent in TENTHS if row[f"fit_{percent}"] >= top / 2]
        return {"probability": sum(peaks) / len(peaks) / 100, "width": (half[-1] - half[0]) / 100}

    def _sense(self, at: int) -> float:
        """Simulated people take the phrases as falling, in the order of the list."""
        return 0.75 - 0.5 * at / len(self.items)

    def baseline(self, step: Step) -> float:
        return 0.5 if step["item"] is None else self._sense(step["item"])

    def respond(self, step: Step, earlier: Row, mean: float, random: Random) -> dict[str, Any]:
        if senses := [self._sense(at) + random.gauss(0, 0.1) for at in step.get("options", ())]:
            return {"pick": min(range(len(senses)), key=lambda at: abs(senses[at] - step.get("chance", 2)))}
        if self.task == "curve":
            return {f"fit_{p}": max(0, round(4 - 15 * abs(p / 100 - mean))) for p in TENTHS}
        best = round(mean, 2)
        ends = {"low": round(max(0, best - 0.1), 2), "high": round(min(1, best + 0.1), 2)}
        return {"probability": best, **(ends if self.task == "range" else {})}
