import csv
import io
import json
import tracemalloc
from collections import Counter
from zipfile import ZipFile

import numpy as np
import pytest
from django.urls import reverse

from apps.errors import UserError
from apps.participants.rows import codebook
from apps.participants.sessions import exclude
from apps.participants.simulation import Assumptions, power_of, start_rehearsal
from apps.reports.studies.exports import responses_export
from apps.reports.studies.metacognition import difficulty, gamma
from apps.reports.studies.report import trials_of
from apps.runs.grading import mark_answer
from apps.studies.files import design_text
from apps.studies.importing import import_trials, imported_rows
from apps.studies.trials import Trials, contrast_of
from tests.factories import command, do_jobs, make_study, read_csv, table_of, take_part

KINDS = [
    *(("meaning", {"task": task}) for task in ("number", "range", "curve", "pair", "choose")),
    ("meaning", {"context": ["alone", "sentence"]}),
    ("reading", {"length": ["short", "long"], "trials": 8, "checks": 2, "practice": 2, "questionnaire": "Age?"}),
    ("reliance", {"adviser": "set", "sensitivity": ["0.6", "0.9"], "format": ["words", "both"]}),
    ("preference", {"style": ["original", "hedged", "sure"]}),
    ("metacognition", {}),
    ("metacognition", {"task": "feeling", "framing": "a: One.\nb: Two."}),
]


def page(study, name="study", *more):
    return reverse(name, args=[study.project_id, study.pk, *more])


def imported(project, template, data):
    return import_trials(project=project, template=template, title="Theirs", file="t.csv", data=data.encode())


def values(table, column="All"):
    return {label: float(row[column]) for label, row in table.items() if row[column]}


def rehearsed(study, participants, **assumed):
    start_rehearsal(study=study, assumptions=Assumptions(participants, repeats=0, **assumed))
    do_jobs()


@pytest.mark.parametrize(("template", "settings"), KINDS)
def test_every_kind_of_study_can_be_taken_simulated_reported_and_exported(researcher, project, template, settings):
    study = make_study(project, template, **settings)
    take_part(study)
    rehearsed(study, 12)
    assert "from 1 participant " in researcher.get(page(study)).text
    simulated = researcher.get(page(study) + "?mode=simulated")
    assert "from 12 simulated participants" in simulated.text
    document = simulated.context["document"]
    assert {part.title.endswith("(simulated)") for part in (*document.charts, *document.tables)} == {True}
    rows = read_csv(researcher.get(page(study, "study-file", "responses") + "?mode=simulated"))
    assert Counter(row["mode"] for row in rows) == {
        "simulated": study.sessions.filter(mode="simulated", responses__step__gte=0).count()
    }
    stored = {name for record in study.sessions.values_list("responses__record", flat=True) for name in record}
    assert stored <= codebook(study).keys()


def test_the_chain_adds_up_and_follows_marks_and_exclusions(researcher, study, owner):
    def rate(item, step):
        return {"perceived": 0.7 if step["levels"]["style"] == "original" else float(item["correct"])}

    first, _ = take_part(study, rate), take_part(study, rate)
    take_part(study, steps=3)
    losses, intrinsic = table_of(researcher, page(study), "losses"), np.arange(1, 9) % 5 / 4
    monitoring = ((intrinsic - np.arange(1, 9) % 2) ** 2).mean()
    for style, total in [("Original", (0.49 + 0.09) / 2), ("Hedged", 0)]:
        own = list(values(losses, style).values())
        assert (own[0], sum(own[:3]), own[3]) == pytest.approx((monitoring, total, total))
    gaps = table_of(researcher, page(study), "reading")
    assert [float(gaps["AUROC2, perceived"][style]) for style in ("Original", "Hedged")] == [0.5, 1]
    (main, *_) = table_of(researcher, page(study), "contrasts").values()
    assert (main["Status"], float(main["Difference"]), main["n"]) == ("Registered", pytest.approx(-0.29), "16")
    mark_answer(answer=study.run.answers.get(position=1), user=owner, mark=False, is_audit=False)
    assert values(table_of(researcher, page(study), "ratings"), "Hedged")["Accuracy"] == 3 / 8
    exclude(session=first, reason="A test.", by=owner)
    assert "8 trials from 1 participant" in researcher.get(page(study)).text


def test_one_click_makes_a_lexicon_but_not_of_simulated_people(researcher, project):
    study = make_study(project, "meaning", task="curve")
    rehearsed(study, 4)
    assert "real people" in researcher.post(page(study, "study-lexicon"), follow=True).text
    take_part(study, lambda item, step: {"fit_50": 2, "fit_60": 4, "fit_70": 4, "fit_80": 1})
    researcher.post(page(study, "study-lexicon"))
    assert project.lexicons.get().phrases.rated["likely"].ratings == ((0.65, 1),)
    assert table_of(researcher, page(study), "phrases")["likely"]["Width"] == "0.2"


def test_a_reliance_trial_is_recorded_as_it_was_seen(researcher, project):
    study = make_study(project, "reliance", format=["number"], adviser="set", accuracy=["0"], trials=4)

    def answer(item, step):
        return {"pick": step["flip"] if step["kind"] == "first" else 1 - step["flip"], "confidence": 0.8}

    take_part(study, answer)
    found = values(table_of(researcher, page(study), "accuracy")) | values(
        table_of(researcher, page(study), "reliance")
    )
    names = ("Before the advice", "The adviser", "After the advice", "Complementarity", "Over-reliance", "Switch rate")
    assert [found[name] for name in names] == [1, 0, 0, -1, 1, 1]


def test_preferences_count_ties_as_half_and_repeats_once(researcher, project):
    rows = ["a,1,old,new,new", "a,1,new,old,old", "a,2,new,old,A", "b,1,new,old,tie", "b,2,old,new,Old"]
    study = imported(project, "preference", "\n".join(["participant,item,first,second,chosen", *rows]))
    (row,) = table_of(researcher, page(study), "wins").values()
    assert [row[name] for name in ("Comparison", "Wins", "Ties", "Losses", "Win rate")] == [
        "Overall: old over new",
        "1",
        "1",
        "2",
        "0.375",
    ]
    assert values(table_of(researcher, page(study), "checks"), "Overall")["Changed on repeat"] == 1


def test_gamma_and_difficulty():
    columns = {
        "participant": [1, 1, 1, 1, 2],
        "item": [1, 2, 3, 4, 1],
        "correct": [1, 1, 0, 0, 0],
        "confidence": [9, 6, 6, 7, 5],
    }
    trials = Trials({name: np.array(own, object) for name, own in columns.items()})
    assert gamma(trials.where(np.arange(4))) == (2 - 1) / 3
    assert difficulty(trials) == pytest.approx([0, np.nan, np.nan, np.nan, 1], nan_ok=True)


@pytest.mark.parametrize(
    ("template", "settings"),
    [
        ("reading", {"contrast": "perceived|style|original|hedged"}),
        ("reading", {}),
        ("reliance", {"trials": 10}),
        ("preference", {"criteria": ["fit"]}),
        ("metacognition", {"trials": 20}),
    ],
)
def test_a_planted_effect_is_recovered(project, template, settings):
    found = power_of(make_study(project, template, **settings).design, Assumptions(40, effect=0.15, repeats=25))
    assert (found["mean_estimate"], found["power"]["value"] > 0.5) == (pytest.approx(0.15, abs=0.03), True)


def test_simulating_a_file_with_no_effect(transactional_db, study, tmp_path):
    (file := tmp_path / "d.json").write_text(design_text(study.design))
    found = command("simulate", file, "--effect=0", "--participants=20", "--repeats=200")
    assert (found["simulated"], found["power"]["low"] < 0.05 < found["power"]["high"]) == (True, True)


def test_psych_ds_describes_every_column(researcher, study):
    take_part(study)
    with ZipFile(io.BytesIO(researcher.get(page(study, "study-file", "psych-ds")).getvalue())) as archive:
        described = json.loads(archive.read("dataset_description.json"))["variableMeasured"]
        header, *rows = archive.read(f"data/study-{study.pk}_mode-live_data.csv").decode().splitlines()
    assert (header.split(","), len(rows)) == ([each["name"] for each in described], 9)


def test_an_export_takes_no_more_memory_for_more_people(project, monkeypatch):
    monkeypatch.setattr("apps.participants.rows.BATCH", 200)
    study, peaks = make_study(project), []
    for people in (20, 200):
        rehearsed(study, people)
        tracemalloc.start()
        assert sum(1 for _ in responses_export(study, "simulated")[1]) == 21 * people
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("participant,item,correct\n1,1,1", "no column is named “perceived”"),
        ("participant,item,correct,perceived\n1,1,1,.5\n1,2,1,", "row 3.*a value is needed"),
        ("participant,item,correct,perceived\n1,1,maybe,.5", "row 2.*“maybe”"),
    ],
)
def test_a_bad_import_names_its_cause_and_stores_nothing(project, data, cause):
    with pytest.raises(UserError, match=cause):
        imported(project, "reading", data)
    assert not project.studies.exists()


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("1.0", "0.0"), ("TRUE", "false"), ("100%", "0%")])
def test_an_imported_truth_is_read_however_it_is_spelled(project, yes, no):
    data = f"participant,item,before,advice,after,truth\n1,1,.2,.8,.6,{yes}\n1,2,.2,.8,.6,{no}"
    assert [row["truth"] for row in imported_rows(imported(project, "reliance", data))] == [1, 0]


def test_capphrases_figures_and_strengths(researcher, project, reference_data):
    folder = reference_data / "phrases/capphrase"
    numbers = table_of(
        researcher, page(imported(project, "meaning", (folder / "absolute_judgements.csv").read_text())), "phrases"
    )
    found = [float(numbers["Realistic Possibility"][name]) for name in ("n", "Mean", "SD", "Q1", "Median", "Q3")]
    assert found == pytest.approx([5174, 0.5697, 0.2055, 0.4, 0.6, 0.75], abs=5e-5)
    pairs = imported(project, "meaning", (folder / "pairwise_comparisons.csv").read_text())
    strengths = values(table_of(researcher, page(pairs), "strengths"))
    published = {"Will Happen": 7.25, "Likely": 2.8, "About Even": 0.04, "Improbable": -3.88, "Almost No Chance": -5.88}
    assert {name: strengths[name] for name in published} == pytest.approx(published, abs=0.005)
    assert f"{174 / 5174:.1%} (95%" in researcher.get(page(pairs)).text


def test_the_advice_studys_switches_and_weights(researcher, project, reference_data):
    """People are dropped by Corvelo Benz and Gomez Rodriguez's own rule, before the import."""
    rows = [
        row | {"group": group}
        for group in ("A", "B", "BP", "C")
        for row in csv.DictReader((reference_data / f"advice/group_{group}.csv").read_text().splitlines())
    ]
    checks, failures = [row for row in rows if float(row["game_id"]) < 0], Counter()
    for truth in {float(row["true_prob"]) for row in checks}:
        own = [row for row in checks if float(row["true_prob"]) == truth]
        given = np.array([float(row["human_conf"]) for row in own])
        failures.update(
            r["participant_id"] for r, g in zip(own, given, strict=True) if abs(g - given.mean()) > given.std(ddof=1)
        )
    lines = [
        ",".join(
            r[name]
            for name in ("participant_id", "game_id", "group", "human_conf", "AI_conf", "human_AI_conf", "true_prob")
        )
        + f",{r['initial_decision'] == 'Red'},{r['final_decision'] == 'Red'}"
        for r in rows
        if float(r["game_id"]) >= 0 and failures[r["participant_id"]] < 2
    ]
    study = imported(
        project, "reliance", "\n".join(["participant,item,condition,before,advice,after,truth,first,final", *lines])
    )
    table = table_of(researcher, page(study), "reliance")

    def counted(name, group):
        return round(float(table[name][group]) * (n := int(table[name][f"{group} n"]))), n

    groups = ("A", "B", "BP", "C")
    assert [counted("Switch rate", group) for group in groups] == [(268, 725), (173, 369), (221, 516), (228, 443)]
    assert [counted("Relative AI reliance", group) for group in groups] == [
        (198, 419),
        (145, 315),
        (190, 451),
        (145, 241),
    ]
    assert [counted("Relative self-reliance", group) for group in groups] == [
        (236, 306),
        (26, 54),
        (34, 65),
        (119, 202),
    ]
    weights = [
        (round(float(table["Weight of advice"][g]), 3), int(table["Weight of advice"][f"{g} n"])) for g in groups
    ]
    assert weights == [(0.203, 2033), (0.202, 1990), (0.198, 2146), (0.221, 1872)]
    accuracy = list(values(table_of(researcher, page(study), "accuracy"), "A").values())
    assert accuracy[:3] == pytest.approx([0.6732, 0.7308, 0.7007], abs=5e-5)


def test_few_trials_give_no_m_ratio_and_no_impossible_interval(researcher, project):
    study = make_study(project, "metacognition", trials=4)
    for slip in (0, 1):
        take_part(study, lambda item, step, slip=slip: {"pick": step["flip"] ^ slip * (len(item["key"]) > 1)})
    assert "with 50 trials each" in researcher.get(page(study)).text
    found = contrast_of(trials_of(study, "live"), study.design.contrast, study.design)
    assert (found.low, found.high) == (-1, 1)


def test_a_range_must_be_in_order(project):
    with pytest.raises(UserError, match=r"row 2.*in that order"):
        imported(project, "meaning", "participant,phrase,probability,low,high\n1,likely,70,80,60")
