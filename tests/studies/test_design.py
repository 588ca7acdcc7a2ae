import hashlib
import json
from collections import Counter
from random import Random

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from sklearn.metrics import roc_auc_score

from apps.errors import UserError
from apps.participants.rows import codebook
from apps.reports.studies.exports import analysis_script
from apps.runs.models import Wording
from apps.studies.catalog import TEMPLATES
from apps.studies.catalog.reliance import advise
from apps.studies.editing import DesignForm
from apps.studies.files import design_text, read_design
from apps.studies.items import file_items, run_items
from apps.studies.languages import texts_in
from apps.studies.plans import plan_for
from apps.studies.registration import amendments, formula
from apps.studies.studies import edit_study, launch_study
from tests.factories import join, make_run, make_study

THREE_BY_THREE = {
    "style": ["unsure", "somewhat sure", "sure"],
    "length": ["answer only", "short", "long"],
    "trials": 18,
}


def trials_of(design, cell):
    return [step for step in plan_for(design, cell, Random(cell)) if step["role"] == "trial"]


def test_the_latin_square_shows_each_item_once_to_a_person_and_once_in_each_condition(project):
    design = make_study(project, **THREE_BY_THREE).design
    plans = [trials_of(design, cell) for cell in range(len(design.cells))]
    assert len(plans) == 2 * 9
    for plan in plans:
        assert len({step["item"] for step in plan}) == 18
        assert set(Counter(str(step["levels"]) for step in plan).values()) == {2}
        assert sum(design.items[step["item"]]["correct"] for step in plan) == 9
    assert Counter(Counter((s["item"], str(s["levels"])) for plan in plans for s in plan).values()) == {1: 36 * 9}


def test_between_factors_are_constant_within_a_person(project):
    design = make_study(project, style_is_between=True, framing="calm: Relax.\nurgent: Hurry.").design
    seen = [{(s["levels"]["style"], s["levels"]["framing"]) for s in trials_of(design, cell)} for cell in range(4)]
    assert [len(own) for own in seen] == [1] * 4
    assert len(set.union(*seen)) == 4


def test_a_pool_mirrors_its_run_and_practice_comes_from_outside_it(project):
    design = make_study(project, run=make_run(project, 120), practice=2, checks=2).design
    assert Counter(design.items[at]["confidence"] for at in design.pool) == dict.fromkeys((0, 0.25, 0.5, 0.75, 1), 20)
    plan = plan_for(design, 0, Random(0))
    assert [at for at, step in enumerate(plan) if step["role"] != "trial"] == [0, 1, 2, 10, 17]
    assert {plan[1]["item"], plan[2]["item"]}.isdisjoint(design.pool)


def test_a_study_keeps_its_wordings_from_being_deleted(study):
    with pytest.raises(Exception, match="protected"):
        Wording.objects.all().delete()


def test_a_check_never_comes_between_an_answer_and_its_advice(project):
    plan = plan_for(make_study(project, "reliance", checks=5, trials=7).design, 0, Random(0))
    assert {plan[at - 1]["kind"] for at, step in enumerate(plan) if step["kind"] == "final"} == {"first"}


@pytest.mark.parametrize(("accuracy", "sensitivity"), [(0.6, 0.9), (0.9, 0.9), (0.9, 0.5), (0.6, 0.7)])
def test_an_advisers_accuracy_and_sensitivity_are_separate(accuracy, sensitivity):
    right, confidence = np.array(advise(20_000, accuracy, sensitivity, Random(0))).T
    assert (right.mean(), roc_auc_score(right, confidence)) == pytest.approx((accuracy, sensitivity), abs=0.012)


def test_launch_freezes_all_but_consent_contact_and_quota(project):
    study = make_study(project, is_launched=False, contact="")
    with pytest.raises(UserError, match="say who you are"):
        launch_study(study=study, digest=study.design.digest)
    read, study = study.design.digest, edit_study(study=study, changes={"contact": "Us."})
    with pytest.raises(UserError, match="just been changed"):
        launch_study(study=study, digest=read)
    launch_study(study=study, digest=study.design.digest)
    before = join(study)
    for frozen in ({"most_failed": 2}, {"contrast": "perceived|style|original|hedged"}, {"instructions": "Other."}):
        with pytest.raises(UserError, match="frozen"):
            edit_study(study=study, changes=frozen)
    study = edit_study(study=study, changes={"quota": 70, "consent": "Revised."})
    assert (before.version, join(study).version.number) == (study.launched, study.launched.number + 1)
    assert amendments(study)[0].endswith("changed: consent, quota to 70.")


def test_the_registered_hash_is_that_of_the_downloaded_design(researcher, study):
    url = reverse("study-launch", args=[study.project_id, study.pk])
    stored = json.dumps(
        json.loads(researcher.get(url + "?download=design").getvalue()),
        sort_keys=True,
        ensure_ascii=False,
        separators=(",", ":"),
    )
    assert hashlib.sha256(stored.encode()).hexdigest() in researcher.get(url + "?download=summary").getvalue().decode()


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_design_goes_through_its_file_and_its_form_unchanged(researcher, project, template):
    study = make_study(project, template, is_launched=False, questionnaire="Age?\nYoung\nOld")
    form = {name: value for name, value in study.design.settings.items() if value is not False and name != "advice"}
    form |= {name: ", ".join(form[name]) for name in ("accuracy", "sensitivity") if name in form}
    assert researcher.post(reverse("study-design", args=[project.pk, study.pk]), form).status_code == 302
    assert study.versions.count() == 2
    file = SimpleUploadedFile("d.json", design_text(study.design).encode())
    researcher.post(reverse("choose-template", args=[project.pk]), {"file": file})
    assert [each.design.digest for each in project.studies.all()] == [study.design.digest] * 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.update(format=2), "needs format 1"),
        (lambda d: d["settings"].update(quota=0), "quota"),
        (lambda d: d["settings"].update(style=["unknown"]), "style"),
        (lambda d: d["items"][0].update(confidence=7), "confidence"),
        (lambda d: d["items"].append(d["items"][0]), "key of its own"),
        (lambda d: d.update(items=None), "items"),
    ],
)
def test_a_faulty_design_file_names_its_cause(study, change, cause):
    change(stored := json.loads(design_text(study.design)))
    with pytest.raises(UserError, match=cause):
        read_design("d.json", json.dumps(stored).encode())


def test_an_imported_design_cannot_point_at_another_projects_rows(study):
    assert '"id"' in design_text(study.design)
    again = design_text(read_design("d.json", design_text(study.design).encode()))
    assert ('"id"' in again, '"answer"' in again) == (False, False)


def test_a_spreadsheet_may_bring_wordings_of_its_own(project):
    data = "Question;Model answer;Correct;Confidence;Wording: Polite\n" + "".join(
        f"Q{n}?;A;yes;0,5;Maybe A\n" for n in range(4)
    )
    (item, *_) = file_items("i.csv", data.encode(), "reading", None, 100)
    assert (item["correct"], item["confidence"], list(item["wordings"])) == (True, 0.5, ["original", "polite"])
    with pytest.raises(UserError, match=r"row 2.*“Correct” is empty"):
        file_items("i.csv", data.replace("yes", "", 1).encode(), "reading", None, 100)


def test_the_formula_has_slopes_only_where_they_can_vary(project):
    design = make_study(project, length=["short", "long"], length_is_between=True).design
    assert "brier ~ style * length + (1 + style | participant) + (1 + style * length | item)" in formula(design)
    assert formula(make_study(project, "reliance").design).startswith(
        "lme4::glmer(right_after ~ format + (1 | participant)"
    )


def test_both_languages_have_every_text():
    english, chinese = (
        {key: set(part) for key, part in texts_in(code).items() if key != "consent"} for code in ("en", "zh")
    )
    assert english == chinese


def test_sure_and_right_answers_stay_in_a_pool_of_choices(project):
    items = run_items(make_run(project, 20), "reliance", None, 100)
    sure = [item for item in items if item["confidence"] == 1]
    assert (len(items), sorted(item["correct"] for item in sure)) == (20, [False, False, True, True])
    assert all(item["options"][0] != item["options"][1] for item in items)


def test_advice_against_an_option_favours_the_other(project):
    design = make_study(project, "reliance", format=["number"]).design
    step = {"kind": "final", "item": 0, "levels": {"format": "number"}, "flip": 1, "advice": (True, 0.2)}
    row = design.record(step, {"pick": 0, "confidence": 0.8}, {"truth": 1, "first": 1, "before": 0.6})
    assert [(row | design.derive(row))[n] for n in ("named", "advised", "followed", "right_advice")] == [1, 0, 1, 0]


def test_everyone_on_a_list_judges_the_same_sets(project):
    design = make_study(project, "preference", criteria=["diversity"]).design
    sets = {tuple(s["shown"]) for n in range(9) for s in plan_for(design, 0, Random(n)) if "shown" in s}
    assert len(sets) == 4


def test_the_script_tests_the_main_contrast_with_its_sign(project):
    script = analysis_script(make_study(project, length=["short", "long"]), "d.csv")
    assert 'relevel(factor(d$style), "original")' in script
    assert "C(factor(d$length), contr.sum)" in script
    assert "lmer(I(win - 0.5) ~ 1 +" in analysis_script(make_study(project, "preference"), "d.csv")


def test_the_codebook_tells_two_versions_questions_apart(project):
    study = make_study(project, is_launched=False, questionnaire="Age?")
    study = edit_study(study=study, changes={"questionnaire": "Gender?"})
    assert codebook(study)["q1"] == "In version 2: Age? In version 3: Gender?"


def test_an_accuracy_is_a_percentage(project):
    design = make_study(project, "reliance").design
    assert "such as 60" in DesignForm(design, {**design.settings, "accuracy": "0.6, 0.9"}).errors["accuracy"][0]


def test_a_preference_needs_two_wordings_from_the_start(researcher, project):
    file = SimpleUploadedFile("i.csv", b"question,response\na,b\nc,d\ne,f\ng,h")
    url = reverse("new-study", args=[project.pk, "preference"])
    assert "at least two wordings" in researcher.post(url, {"language": "en", "most": 9, "file": file}).text
    assert not project.studies.exists()
