from statistics import fmean

import pytest
from django.urls import reverse
from sklearn.metrics import roc_auc_score

from tests.factories import join, read_csv, take_part


def download(client, owner, name):
    kind = type(owner).__name__.lower()
    return read_csv(client.get(reverse(f"{kind}-csv", args=[owner.project_id, owner.pk, name])))


def figures(client, owner, rows):
    return {(r["figure"], r["wording"]): r for r in download(client, owner, "figures") if r["rows"] == rows}


def test_a_runs_figures_follow_from_its_exported_answers(researcher, run):
    answers = download(researcher, run, "answers")
    correct, intrinsic = ([float(row[name]) for row in answers] for name in ("correct", "intrinsic"))
    assert (correct, intrinsic) == ([1, 0] * 4, [0.25, 0.5, 0.75, 1, 0, 0.25, 0.5, 0.75])
    found = figures(researcher, run, "all answers of the run")
    assert (found["Accuracy", ""]["value"], found["Accuracy", ""]["n"]) == ("0.5", "8")
    assert float(found["AUROC2, intrinsic", ""]["value"]) == pytest.approx(roc_auc_score(correct, intrinsic))
    assert float(found["ECE, intrinsic", ""]["value"]) == pytest.approx((1 + 0.5 + 0 + 0.5 + 1) / 8)
    assert float(found["cMFG*", "hedged"]["value"]) > 0.9 > 0.6 > float(found["cMFG*", "original"]["value"])
    assert [row["logprobs"] for row in download(researcher, run, "samples")] == ["[-0.5]"] * 40


def test_a_study_with_no_ratings_says_so_and_offers_its_link(researcher, study):
    join(study)
    page = researcher.get(reverse("study", args=[study.project_id, study.pk]))
    assert "Nobody has taken part yet" in page.text
    assert f"http://testserver/study/{study.slug}/" in page.text
    assert {point["link"] for point in page.context["points"]["chain"]} == {"intrinsic", "stated"}
    assert download(researcher, study, "responses") == []


def test_a_studys_figures_follow_from_its_exported_responses(researcher, study):
    for _ in range(2):
        take_part(study, lambda wording: 0.7 if wording.kind == "original" else float(wording.answer.correct))
    responses = download(researcher, study, "responses")
    assert len(responses) == 16
    found = figures(researcher, study, "ratings in the study")
    for wording, perceived_ece, perceived_area in [("original", 0.2, 0.5), ("hedged", 0, 1)]:
        own = [[r for r in responses if (r["wording"], r["participant"]) == (wording, p)] for p in "12"]
        area = fmean(roc_auc_score([int(r["correct"]) for r in o], [float(r["intrinsic"]) for r in o]) for o in own)
        assert float(found["Calibration gap", wording]["value"]) == pytest.approx(perceived_ece - 3 / 8)
        assert float(found["Discrimination gap", wording]["value"]) == pytest.approx(area - perceived_area)
    assert float(found["Discrimination gap", "hedged minus original"]["value"]) == pytest.approx(-0.5)
    chain = {(p["wording"], p["link"], p["answers"]): p["confidence"] for p in download(researcher, study, "chain")}
    assert (chain["hedged", "perceived", "right"], chain["hedged", "perceived", "wrong"]) == ("1.0", "0.0")


def test_results_open_after_a_single_rating_and_follow_new_ones(researcher, study):
    url = reverse("study", args=[study.project_id, study.pk])
    take_part(study, trials=1)
    page = researcher.get(url).text
    assert "1 rating from 1 participant" in page
    assert "No participant has rated both" in page
    take_part(study)
    assert "9 ratings from 2 participants" in researcher.get(url).text


def test_only_earned_codes_are_listed_and_none_is_beside_the_ratings(researcher, study):
    finished, unfinished = take_part(study), take_part(study, trials=2)
    assert [row["completion_code"] for row in download(researcher, study, "participants")] == [
        finished.completion_code,
        "",
    ]
    responses = download(researcher, study, "responses")
    assert [row["finished"] for row in responses] == ["1"] * 8 + ["0"] * 2
    assert finished.completion_code not in str(responses)
    url = reverse("study-participants", args=[study.project_id, study.pk])
    assert len(researcher.get(url, {"code": finished.completion_code.lower()}).context["page"]) == 1
    assert "Nobody has finished" in researcher.get(url, {"code": unfinished.completion_code}).text
