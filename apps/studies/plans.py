"""One person's steps through a design, with the instructions, checks and questionnaire that every template shares."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from apps.studies.design import (
    CHECK,
    INSTRUCTIONS,
    PRACTICE,
    QUESTIONNAIRE,
    Design,
    Row,
    Step,
    questions_in,
)
from apps.studies.screens import Card, Choice, Screen, Text

TRIES = 2


def plan_for(design: Design, cell: int, random: Random) -> list[Step]:
    """Items rotate through the within-participant conditions in a Latin square, so nobody meets one twice."""
    between, rotation, block = design.cells[cell]
    within, settings = design.combinations(is_between=False), design.settings
    fixed = {factor.name: factor.levels[0] for factor in design.factors} | between
    dealt = [(item, fixed | within[(at + rotation) % len(within)]) for at, item in enumerate(design.blocks[block])]
    random.shuffle(dealt)
    spare = [at for at, item in enumerate(design.items) if item.get("practice")][: settings["practice"]]
    practice = design.steps([(item, fixed | random.choice(within)) for item in spare], random)
    trials = design.steps(dealt, random)
    # Never between a trial's two steps, and spread from first to last.
    gaps = [at for at, step in enumerate(trials) if at and not (step.get("needs") and trials[at - 1].get("keeps"))]
    for number in range(settings["checks"], 0, -1):
        check = {"kind": CHECK, "role": CHECK, "target": random.randrange(len(design.words["colours"]))}
        trials.insert(gaps[number * len(gaps) // (settings["checks"] + 1)] if gaps else 0, check)
    tries = range(TRIES if settings["comprehension"] else 1)
    return [
        *({"kind": INSTRUCTIONS, "role": INSTRUCTIONS, "try": n, "levels": between} for n in tries),
        *(step | {"role": PRACTICE} for step in practice),
        *trials,
        *[{"kind": QUESTIONNAIRE, "role": QUESTIONNAIRE}] * bool(settings["questionnaire"]),
    ]


def screen_of(design: Design, step: Step, earlier: Row | None) -> Screen:
    words = design.words
    if step["kind"] == CHECK:
        told = words["check"].format(word=words["colours"][step["target"]])
        return Screen([Card(words["question"], told)], [Choice("colour", words["check_label"], words["colours"])])
    if step["kind"] == INSTRUCTIONS:
        framing = design.framings.get(step["levels"].get("framing"), next(iter(design.framings.values()), ""))
        asked = questions_in(design.settings["comprehension"])
        fields = [Choice(f"q{n}", question.text, question.options) for n, question in enumerate(asked, 1)]
        prose = f"{design.text('instructions')}\n\n{framing}"
        return Screen([], fields, prose=prose, notice=words["try_again"] * step["try"])
    if step["kind"] == QUESTIONNAIRE:
        asked = questions_in(design.settings["questionnaire"])
        return Screen(
            [],
            [
                Choice(f"q{n}", each.text, each.options, is_optional=True) if each.options else Text(f"q{n}", each.text)
                for n, each in enumerate(asked, 1)
            ],
        )
    return design.screen(step, earlier)


def record_of(design: Design, step: Step, values: Mapping[str, Any], earlier: Row) -> Row:
    if step["kind"] == CHECK:
        return {"passed": values["colour"] == step["target"]}
    if step["kind"] == INSTRUCTIONS:
        asked = questions_in(design.settings["comprehension"])
        return {"passed": all(values[f"q{n}"] in each.right for n, each in enumerate(asked, 1))} if asked else {}
    if step["kind"] == QUESTIONNAIRE:
        given = zip(questions_in(design.settings["questionnaire"]), values.items(), strict=True)
        return {name: each.options[value] if isinstance(value, int) else value for each, (name, value) in given}
    return {**step["levels"], **design.record(step, values, earlier)}


def next_step(plan: Sequence[Step], at: int, record: Row) -> int | None:
    """The step that is due after this answer, or None if it screens the person out."""
    if plan[at]["kind"] != INSTRUCTIONS or "passed" not in record:
        return at + 1
    return TRIES if record["passed"] else at + 1 if at + 1 < TRIES else None


def row_of(design: Design, item: int | None, record: Row) -> Row:
    """A response with its item's columns and the derived ones."""
    if item is None:
        return record
    row = {"item": design.items[item]["key"], **design.facts(design.items[item], record), **record}
    return row | design.derive(row)
