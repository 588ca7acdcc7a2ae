from statistics import fmean

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from apps.metrics.chain import Trials, score_readings
from tests.metrics.textbook import textbook_ece


def simulated_trials(seed, people, items, reader_noise=0.2):
    random = np.random.default_rng(seed)
    intrinsic = random.integers(0, 21, items) / 20
    correct = (random.random(items) < intrinsic).astype(float)
    person, item = np.divmod(np.arange(people * items), items)
    noise = random.normal(0, 0.1, people)[person] + random.normal(0, reader_noise, len(item))
    links = {"intrinsic": intrinsic[item], "stated": intrinsic[item]}
    return Trials(person, item, correct[item], {**links, "perceived": (intrinsic[item] + noise).clip(0, 1).round(2)})


def test_gaps_use_pooled_ece_and_each_persons_own_auroc2():
    trials = simulated_trials(2, people=6, items=12)
    # The last person saw only right answers, so has no AUROC2 but still counts towards ECE.
    kept = (trials.people < 5) | (trials.correct == 1)
    y, person = trials.correct[kept], trials.people[kept]
    links = {name: values[kept] for name, values in trials.confidence.items()}
    readings, difference = score_readings({"original": Trials(person, trials.items[kept], y, links)}, resamples=50)

    def area(link):
        return fmean(roc_auc_score(y[person == p], links[link][person == p]) for p in range(5))

    gaps = readings["original"].gaps
    assert (gaps.discrimination.value, gaps.discrimination.n) == (
        pytest.approx(area("intrinsic") - area("perceived")),
        5,
    )
    expected = textbook_ece(y, links["perceived"]) - textbook_ece(y, links["intrinsic"])
    assert (gaps.calibration.value, gaps.calibration.n) == (pytest.approx(expected), len(y))
    assert difference is None


def test_a_planted_difference_between_wordings_is_found():
    noisy, clear = (simulated_trials(3, people=30, items=40, reader_noise=noise) for noise in (1.5, 0.02))
    readings, difference = score_readings({"original": noisy, "hedged": clear}, resamples=300)
    gaps = [readings[name].gaps.discrimination.value for name in ("original", "hedged")]
    assert difference.discrimination.value == pytest.approx(gaps[1] - gaps[0])
    assert difference.discrimination.high < 0


def test_readers_intervals_cover_the_truth_although_ratings_are_clustered():
    truth = score_readings({"": simulated_trials(0, 300, 1500)}, resamples=1)[0][""].links["perceived"].auroc2.value
    areas = (score_readings({"": simulated_trials(s, 12, 40)}, resamples=200)[0][""] for s in range(1, 101))
    covered = [area.links["perceived"].auroc2.low <= truth <= area.links["perceived"].auroc2.high for area in areas]
    assert sum(covered) >= 88


def test_the_calibration_gaps_interval_covers_the_truth_with_many_people_and_few_answers():
    # A percentile interval covers in almost none of these: the answers' chance error never averages away.
    truth = score_readings({"": simulated_trials(0, 30, 20_000, 0.3)}, resamples=1)[0][""].gaps.calibration.value
    gaps = [score_readings({"": simulated_trials(s, 30, 60, 0.3)}, 150)[0][""].gaps.calibration for s in range(1, 41)]
    assert sum(gap.low <= truth <= gap.high for gap in gaps) >= 36
    assert fmean(gap.high - gap.low for gap in gaps) < 0.5
