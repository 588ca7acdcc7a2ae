from statistics import fmean

import pytest
from django.urls import reverse
from sklearn.metrics import roc_auc_score

from tests.factories import join, read_csv, table_of, take_part


def download(client, study, name):
    return read_csv(client.get(reverse("study-csv", args=[study.project_id, study.pk, name])))


def test_a_study_with_no_ratings_says_so_and_offers_its_link(researcher, study):
    join(study)
    page = researcher.get(reverse("study", args=[study.project_id, study.pk]))
    assert "Nobody has taken part yet" in page.text
    assert f"http://testserver/study/{study.slug}/" in page.text
    assert download(researcher, study, "responses") == []


def test_a_studys_figures_follow_from_its_exported_responses(researcher, study):
    for _ in range(2):
        take_part(study, lambda wording: 0.7 if wording.kind == "original" else float(wording.answer.correct))
    responses = download(researcher, study, "responses")
    assert len(responses) == 16
    url = reverse("study", args=[study.project_id, study.pk])
    found = table_of(researcher, url, "reading")
    for wording, perceived_ece, perceived_area in [("original", 0.2, 0.5), ("hedged", 0, 1)]:
        own = [[r for r in responses if (r["wording"], r["participant"]) == (wording, p)] for p in "12"]
        area = fmean(roc_auc_score([int(r["correct"]) for r in o], [float(r["intrinsic"]) for r in o]) for o in own)
        assert float(found["Calibration gap"][wording.capitalize()]) == pytest.approx(perceived_ece - 3 / 8)
        assert float(found["Discrimination gap"][wording.capitalize()]) == pytest.approx(area - perceived_area)
    assert float(found["Discrimination gap"]["Hedged minus original"]) == pytest.approx(-0.5)
    chain = {tuple(p.values())[:3]: p["confidence"] for p in read_csv(researcher.get(url, {"download": "chain.csv"}))}
    assert [chain["Hedged wording", "perceived", grade] for grade in ("right", "wrong")] == ["1.0", "0.0"]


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
