"""Paired comparisons: of wordings by preference, and of phrases by which is higher."""

import numpy as np

from apps.metrics.agreement import alpha
from apps.metrics.estimate import Estimate
from apps.metrics.ranking import bradley_terry
from apps.reports.document import Cell, Figure, Plain, Row, Section, Table
from apps.reports.studies.common import Findings, Line, drawn, forest, lines_table
from apps.studies.catalog.preference import VERSUS
from apps.studies.design import Design
from apps.studies.trials import Trials


def strengths(trials: Trials, score: str) -> dict[str, Estimate]:
    """The strongest first. A repeated pair counts only once."""
    own = trials.where(trials["repeat"] == 0)
    names, codes = np.unique(np.array([own.texts("first"), own.texts("second")], str), return_inverse=True)
    first, second = codes.reshape(2, -1)
    found = dict(zip(names.tolist(), bradley_terry(first, second, own[score], own.people), strict=True))
    return dict(sorted(found.items(), key=lambda each: -(each[1].value or 0)))


def strengths_section(columns: dict[str, dict[str, Estimate]], corner: str) -> Section:
    names = dict.fromkeys(name for found in columns.values() for name in found)
    rows = [
        Row(name, [Figure(found[name], "signed") if name in found else None for found in columns.values()])
        for name in names
    ]
    text = "Log-strengths, centred on 0: a lead of 1 wins 73% of the time. Intervals allow for participants, not items."
    table = Table("strengths", "Bradley-Terry strengths", corner, list(columns), rows)
    return Section("strengths", "Ranking", "", [table], drawn(forest(table, range(len(rows)), text, "signed", 0)))


def reversals(trials: Trials, score: str) -> Estimate:
    """Of the repeated trials, those whose choice differs from the first time."""
    scores, is_repeat = trials[score], trials["repeat"] == 1
    oriented = np.where(trials.texts("first") < trials.texts("second"), scores, 1 - scores)
    trial = trials.coded("participant", "item", "pair")[0]
    earlier = np.full(len(trials), np.nan)
    earlier[trial[~is_repeat]] = oriented[~is_repeat]
    return trials.mean(np.where(is_repeat, oriented != earlier[trial], np.nan), is_share=True)


def _agreement(own: Trials) -> Estimate:
    own = own.where(own["repeat"] == 0)
    oriented = np.where(own.texts("first") < own.texts("second"), own["score"], 1 - own["score"])
    return alpha(own.coded("item", "pair")[0], oriented, "nominal")


def _longer_wins(own: Trials) -> Estimate:
    lead = own["length_difference"]
    return own.mean(np.where(lead > 0, own["score"], np.where(lead < 0, 1 - own["score"], np.nan)), is_share=True)


CHECKS = [
    Line("Agreement", "Krippendorff's alpha between participants. 0 is chance.", _agreement, "score", "item"),
    Line("Side A wins", "Away from 50%, position matters.", lambda own: own.mean(own["score"], is_share=True)),
    Line("The longer wins", "Away from 50%, length may be what is judged.", _longer_wins),
    Line("Changed on repeat", "Of the trials that came again with sides swapped.", lambda own: reversals(own, "score")),
]


def findings(trials: Trials, design: Design) -> Findings:
    judged = {name: trials.having(name) for name in design.settings["criteria"]}
    by_criterion = {}
    for name, every in ((name, every) for name, every in judged.items() if len(every)):
        groups = every.by_condition(design) if len(design.framings) > 1 else {}
        for label, own in {
            name.capitalize(): every,
            **{f"{name.capitalize()}, {g}": groups[g] for g in groups},
        }.items():
            by_criterion[label] = Trials(own.columns | {"score": own[name]})
    rows = []
    for criterion, every in by_criterion.items():
        for (pair,), own in sorted(every.where(every["repeat"] == 0).groups("pair"), key=lambda group: group[0]):
            loser, winner = pair.split(VERSUS)
            scores = np.where(own.texts("first") == winner, own["score"], 1 - own["score"])
            cells: list[Cell] = [Plain(int((scores == value).sum())) for value in (1, 0.5, 0)]
            rows.append(Row(f"{criterion}: {winner} over {loser}", [*cells, Figure(own.mean(scores, True), "percent")]))
    if not rows:
        return Findings([], [])
    wins = Table("wins", "Win rates", "Comparison", ["Wins", "Ties", "Losses", "Win rate"], rows)
    rates = Table("wins", "Win rates", "", ["Win rate"], [Row(row.label, row.cells[-1:]) for row in rows])
    chart = forest(rates, range(len(rows)), "A tie counts as half a win.", guide=0.5)
    sections = [Section("wins", "Preference", "", [wins], drawn(chart))]
    if len(design.settings["style"]) > 2:
        sections.append(
            strengths_section({name: strengths(own, "score") for name, own in by_criterion.items()}, "Wording")
        )
    text = "A wording that is liked may still convey the wrong probability, which a reading study shows."
    return Findings(
        [],
        [
            *sections,
            Section("checks", "Agreement and bias", text, [lines_table("checks", "Checks", CHECKS, by_criterion)]),
        ],
    )
