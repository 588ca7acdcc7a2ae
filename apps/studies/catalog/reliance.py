"""Own answer, advice, final answer."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from random import Random
from statistics import NormalDist
from typing import Any

from apps.studies.catalog.choices import choice_fields, picking
from apps.studies.design import PART, TRIAL, Design, Factor, Item, Levels, Measure, Row, Step
from apps.studies.screens import Card, Screen

ADVISERS = {"model": "The model, as it answered", "set": "One whose accuracy and sensitivity I set"}
FORMATS = ("number", "words", "both")
NORMAL = NormalDist()
ANSWER = "Xyzzy"


def advise(count: int, accuracy: float, sensitivity: float, random: Random) -> list[tuple[bool, float]]:
    """Whether each piece of advice is right, and its confidence, whose AUROC2 is `sensitivity` at any accuracy.

    The evidence is normal, and its means for right and wrong advice lie as far apart as that AUROC2 takes.
    """
    right = int(count * accuracy + random.random())
    grades, apart = (
        random.sample([True] * right + [False] * (count - right), count),
        2**0.5 * NORMAL.inv_cdf(sensitivity),
    )
    evidence = [random.gauss(apart * (grade - 0.5), 1) / (1 + apart**2 / 4) ** 0.5 for grade in grades]
    return [(grade, round(0.5 + 0.49 * NORMAL.cdf(e), 2)) for grade, e in zip(grades, evidence, strict=True)]


def _favours_right(step: Step) -> bool:
    """Of two options, to call one unlikely is to advise the other."""
    names_right, confidence = step["advice"]
    return bool(names_right == (round(100 * confidence) >= 50))


class Reliance(Design):
    template, label, seconds = "reliance", "Reliance on advice", 25
    about = "Whether people follow good advice and resist bad advice, by how its confidence is shown."
    defaults = {
        "format": ["number", "words"],
        "format_is_between": True,
        "adviser": "model",
        "accuracy": ["75"],
        "accuracy_is_between": True,
        "sensitivity": ["0.75"],
        "sensitivity_is_between": True,
        "advice": [],
    }
    measures = {
        "right_after": Measure("Accuracy of final answers", is_binary=True),
        "followed": Measure("Agreement with the advice", is_binary=True),
    }
    codebook = {
        "format": "Whether the advice's confidence was a number, words or both",
        "accuracy": "The set adviser's accuracy, in percent",
        "sensitivity": "The set adviser's AUROC2",
        "question": "The question. Option 1 is the one shown second, and option 0 the one shown first",
        "truth": "The probability that option 1 is right, which is 0 or 1 unless it was imported",
        "first": "The option chosen before the advice",
        "before": "The participant's probability of option 1 then",
        "named": "The option that the advice named",
        "advised": "The option that it favoured: the other one, if its confidence was under 50%",
        "advice": "The adviser's probability of option 1, even where it was given in words",
        "text": "The advice as it was shown",
        "stated": "Its confidence in the option that it named, as its number or words convey",
        "final": "The option chosen after the advice",
        "after": "The participant's probability of option 1 then",
        "right_before": "The probability that the first answer is right",
        "right_advice": "That the advice is",
        "right_after": "That the final answer is",
        "followed": "1 if the final answer is the advised one",
        "switched": "The same, only where the first answer was not",
        "weight": "Weight of advice: (after - before) / (advice - before), unless the advice equals before",
    }

    @property
    def is_set(self) -> bool:
        return bool(self.settings["adviser"] == "set")

    def own_factors(self) -> list[Factor]:
        return [self.factor(name) for name in ("format", *("accuracy", "sensitivity") * self.is_set)]

    def problem(self) -> str:
        if not self.is_set and any(None in (item["correct"], item["confidence"]) for item in self.items):
            return "These questions have no model's answer and confidence, so choose an adviser that you set."
        if self.settings["format"] != ["number"] and not self.settings["advice"]:
            return "Advice in words needs a rated lexicon in the study's language. Choose numbers only."
        return ""

    def steps(self, dealt: Sequence[tuple[int, Levels]], random: Random) -> list[Step]:
        advice = {at: (self.items[at]["correct"], self.items[at]["confidence"]) for at, _ in dealt}
        by_adviser = defaultdict(list)
        for at, levels in dealt if self.is_set else ():
            by_adviser[float(levels["accuracy"]) / 100, float(levels["sensitivity"])].append(at)
        for adviser, own in by_adviser.items():
            advice |= dict(zip(own, advise(len(own), *adviser, random), strict=True))
        steps = []
        for at, levels in dealt:
            shared = {"item": at, "levels": levels, "flip": random.randrange(2)}
            steps.append(shared | {"kind": "first", "role": PART, "keeps": True})
            steps.append(shared | {"kind": "final", "role": TRIAL, "needs": True, "advice": advice[at]})
        return steps

    def _advice(self, step: Step) -> tuple[str, float]:
        """Its text, and the confidence that this conveys."""
        (is_right, confidence), shape = step["advice"], step["levels"]["format"]
        answer, percent = self.items[step["item"]]["options"][not is_right], round(100 * confidence)
        if shape == "number":
            return self.words["advice_number"].format(answer=answer, percent=percent), percent / 100
        text, stated = self.settings["advice"][percent][shape]
        return text.replace(ANSWER, f"“{answer}”"), stated

    def screen(self, step: Step, earlier: Row | None) -> Screen:
        words, item = self.words, self.items[step["item"]]
        cards = [Card(words["question"], item["question"])]
        if step["kind"] == "first":
            return Screen(cards, choice_fields(self, step, "your_answer"))
        if earlier:
            sure = earlier["before"] if earlier["first"] else 1 - earlier["before"]
            cards.append(
                Card(words["first_answer"], f"{item['options'][earlier['first'] != step['flip']]} ({sure:.0%})")
            )
        cards.append(Card(words["advice"], self._advice(step)[0], True))
        return Screen(cards, choice_fields(self, step, "final_answer"))

    def record(self, step: Step, values: Mapping[str, Any], earlier: Row) -> Row:
        def of_option_one(option: int, confidence: float) -> float:
            return round(confidence if option else 1 - confidence, 9)

        own = values["pick"], of_option_one(values["pick"], values["confidence"])
        if step["kind"] == "first":
            return {"truth": step["flip"], "first": own[0], "before": own[1]}
        named = step["flip"] if step["advice"][0] else 1 - step["flip"]
        shown = dict(zip(("text", "stated"), self._advice(step), strict=True))
        advice = {"named": named, "advised": step["flip"] if _favours_right(step) else 1 - step["flip"]}
        advice["advice"] = of_option_one(named, round(100 * step["advice"][1]) / 100)
        return (
            {name: earlier[name] for name in ("truth", "first", "before")}
            | advice
            | shown
            | {"final": own[0], "after": own[1]}
        )

    def facts(self, item: Item, row: Row) -> Row:
        return {"question": item["question"]}

    def derive(self, row: Row) -> Row:
        if "final" not in row:
            return {}
        options = {"right_before": row["first"], "right_advice": row["advised"], "right_after": row["final"]}
        followed, pull = int(row["final"] == row["advised"]), round(row["advice"] - row["before"], 9)
        return {name: row["truth"] if option else 1 - row["truth"] for name, option in options.items()} | {
            "followed": followed,
            "switched": followed if row["first"] != row["advised"] else None,
            "weight": round((row["after"] - row["before"]) / pull, 9) if pull else None,
        }

    def wrong_answers(self, plan: Sequence[Step]) -> list[tuple[Item, str]]:
        items = (self.items[step["item"]] for step in plan if "advice" in step and not step["advice"][0])
        return [(item, item["options"][1]) for item in items]

    def baseline(self, step: Step) -> float:
        return 0.65

    def respond(self, step: Step, earlier: Row, mean: float, random: Random) -> dict[str, Any]:
        rightly = random.random() < (0.6 if step["kind"] == "first" else mean)
        if step["kind"] == "final" and self.contrast and self.contrast.measure == "followed":
            rightly = rightly == _favours_right(step)
        return picking(step, rightly, random.gauss(0.68 + 0.08 * rightly, 0.1))
