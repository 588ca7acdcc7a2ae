"""Which of two wordings people prefer."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from random import Random
from typing import Any

from apps.studies.design import TRIAL, Contrast, Design, Factor, Item, Levels, Measure, Row, Step
from apps.studies.screens import Card, Choice, Screen

CRITERIA = ("naturalness", "helpfulness", "fit", "diversity")
SCORES = (1, 0.5, 0)
VERSUS = " vs "
SET = 3


class Preference(Design):
    template, label, seconds = "preference", "Preference between wordings", 25
    about = "Which of two wordings of an answer is more varied, natural, helpful and fitting."
    defaults = {"style": ["original", "hedged"], "criteria": list(CRITERIA), "audience": "", "trials": 12}
    measures = {"win": Measure("Win rate", null=0.5, is_binary=True)}
    codebook = {
        "pair": "The two wordings that were compared",
        "question": "The question. Diversity is judged on a set of three, of which this is the first",
        "first": "The wording shown as A",
        "second": "The wording shown as B",
        "length_difference": "A's characters minus B's",
        **{n: f"For {n}: 1 if A was preferred, 0 if B, and 0.5 for a tie" for n in (*CRITERIA, "overall")},
        "repeat": "1 if it repeats an earlier trial with its sides swapped",
        "win": "For the main contrast's pair and criterion, the score of the wording that it names first",
    }

    def own_factors(self) -> list[Factor]:
        return [Factor("pair", [VERSUS.join(pair) for pair in combinations(self.settings["style"], 2)], False)]

    def contrasts(self) -> list[Contrast]:
        """Here `first` is a pair and `second` a criterion."""
        return [
            Contrast("win", "", pair, name) for name in self.settings["criteria"] for pair in self.factors[0].levels
        ]

    def describe(self, contrast: Contrast) -> str:
        loser, winner = contrast.first.split(VERSUS)
        return f"Win rate of {winner} over {loser} on {contrast.second}, against 50%"

    def problem(self) -> str:
        if len(self.settings["style"]) < 2:
            return "A preference takes at least two wordings."
        if "diversity" in self.settings["criteria"] and self.size < SET * len(self.factors[0].levels):
            return f"Diversity is judged on sets, so it takes {SET} trials for each pair of wordings."
        return ""

    def steps(self, dealt: Sequence[tuple[int, Levels]], random: Random) -> list[Step]:
        def step(shown: list[int], levels: Levels, criteria: list[str]) -> Step:
            sides = random.sample(levels["pair"].split(VERSUS), 2)
            return {"kind": "prefer", "role": TRIAL, "item": shown[0], "levels": levels} | {
                "shown": shown,
                "sides": sides,
                "criteria": criteria,
            }

        criteria = [name for name in self.settings["criteria"] if name != "diversity"]
        steps = [step([at], levels, criteria) for at, levels in dealt if criteria]
        steps += [each | {"sides": each["sides"][::-1], "repeat": True} for each in steps[: len(steps) // 10]]
        by_pair = defaultdict(list)
        # Everyone on a list judges the same sets, so that a set can count as one item.
        for at, levels in sorted(dealt, key=lambda each: each[0]) if "diversity" in self.settings["criteria"] else ():
            by_pair[levels["pair"]].append((at, levels))
        sets = [own[at : at + SET] for own in by_pair.values() for at in range(0, len(own) - SET + 1, SET)]
        random.shuffle(sets)
        return steps + [step([at for at, _ in each], each[0][1], ["diversity"]) for each in sets]

    def _texts(self, step: Step) -> list[str]:
        return ["\n\n".join(self.items[at]["wordings"][side]["text"] for at in step["shown"]) for side in step["sides"]]

    def screen(self, step: Step, earlier: Row | None) -> Screen:
        words, (a, b) = self.words, (self.words["version"].format(letter=letter) for letter in "AB")
        cards = [Card(words["question"], "\n".join(self.items[at]["question"] for at in step["shown"]))]
        cards += [Card(words["audience"], self.settings["audience"])] * bool(self.settings["audience"])
        labels = {name: words["fit_for" if name == "fit" else name] for name in step["criteria"]}
        fields = [Choice(name, label, [a, words["tie"], b], is_row=True) for name, label in labels.items()]
        return Screen(
            cards, fields, versions=[Card(*pair, True) for pair in zip((a, b), self._texts(step), strict=True)]
        )

    def record(self, step: Step, values: Mapping[str, Any], earlier: Row) -> Row:
        (first, second), (a, b) = step["sides"], self._texts(step)
        shown = {"first": first, "second": second, "length_difference": len(a) - len(b), "repeat": "repeat" in step}
        return shown | {name: SCORES[value] for name, value in values.items()}

    def facts(self, item: Item, row: Row) -> Row:
        return {"question": item["question"]}

    def derive(self, row: Row) -> Row:
        main = self.contrast
        if not main or row.get("pair") != main.first or row.get(main.second) is None or row["repeat"]:
            return {}
        return {"win": row[main.second] if row["first"] == main.first.split(VERSUS)[1] else 1 - row[main.second]}

    def respond(self, step: Step, earlier: Row, mean: float, random: Random) -> dict[str, Any]:
        of_first = mean if step["sides"][0] == step["levels"]["pair"].split(VERSUS)[1] else 1 - mean
        return {name: 2 - sum(random.random() < of_first for _ in range(2)) for name in step["criteria"]}
