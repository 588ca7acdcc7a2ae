from statistics import fmean

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score

from apps.metrics.bootstrap import resample_rows
from apps.metrics.calibration import Bracketed, bin_gaps, brier, chance_ece, ece
from apps.metrics.chain import Trials, score_link, score_readings
from apps.metrics.discrimination import auroc2
from apps.metrics.estimate import proportion


def textbook_ece(correct, confidence):
    bins = [[] for _ in range(10)]
    for y, p in zip(correct, confidence, strict=True):
        bins[min(round(p * 100) // 10, 9)].append((y, p))
    return sum(len(b) * abs(fmean(y for y, _ in b) - fmean(p for _, p in b)) for b in bins if b) / len(correct)


def simulated_trials(seed, people, items, reader_noise=0.2):
    random = np.random.default_rng(seed)
    intrinsic = random.integers(0, 21, items) / 20
    correct = (random.random(items) < intrinsic).astype(float)
    person, item = np.divmod(np.arange(people * items), items)
    noise = random.normal(0, 0.1, people)[person] + random.normal(0, reader_noise, len(item))
    links = {"intrinsic": intrinsic[item], "stated": intrinsic[item]}
    return Trials(person, item, correct[item], {**links, "perceived": (intrinsic[item] + noise).clip(0, 1).round(2)})


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 20), st.integers(0, 3)), min_size=2, max_size=50))
def test_weighted_statistics_equal_textbook_ones_on_repeated_rows(rows):
    correct, steps, weights = np.array(rows, dtype=float).T
    y, p = np.repeat(correct, weights.astype(int)), np.repeat(steps / 20, weights.astype(int))
    assume(len(set(y)) == 2)
    arguments = (correct, steps / 20, weights[:, None])
    assert auroc2(*arguments)[0] == pytest.approx(roc_auc_score(y, p))
    assert brier(*arguments)[0] == pytest.approx(brier_score_loss(y, p))
    assert ece(bin_gaps(*arguments))[0] == pytest.approx(textbook_ece(y, p))


@pytest.mark.parametrize(("hits", "n"), [(81, 263), (0, 20), (1, 29), (20, 20)])
def test_accuracy_has_wilsons_interval(hits, n):
    found = proportion(hits, n, "")
    assert (found.low, found.high) == pytest.approx(stats.binomtest(hits, n).proportion_ci(method="wilson"))


def test_the_interval_matches_scipys_bootstrap():
    trials = simulated_trials(1, people=1, items=150)
    y, p = trials.correct, trials.confidence["intrinsic"]

    def area(y, p):
        return (stats.rankdata(p)[y == 1].mean() - (y.sum() + 1) / 2) / (1 - y).sum()

    peer = stats.bootstrap((y, p), area, paired=True, vectorized=False, method="percentile", n_resamples=4000, rng=0)
    found = score_link(y, p).auroc2
    assert (found.low, found.high) == pytest.approx(peer.confidence_interval, abs=0.006)


def test_missing_rows_are_left_out_and_undefined_figures_have_reasons():
    link = score_link(np.array([1, 1, np.nan, 0]), np.array([0.9, 0.7, 0.5, np.nan]))
    assert (link.auroc2.value, link.auroc2.reason) == (None, "It needs both right and wrong answers.")
    assert (link.ece.value, link.ece.n) == (pytest.approx(0.2), 2)
    assert score_link(np.array([]), np.array([])).ece.value is None


def test_an_interval_of_no_width_is_not_reported():
    area = score_link(np.array([1.0, 0] * 5), np.full(10, 0.9)).auroc2
    assert (area.value, area.low, area.high) == (0.5, None, None)
    assert area.reason


def test_a_figure_that_hangs_on_one_answer_has_no_interval():
    area = score_link(np.array([1.0] * 20 + [0]), np.array([*np.arange(20) / 20, 0.32])).auroc2
    assert (area.value, area.low, area.reason) == (0.65, None, "No interval: it rests on too few answers.")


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


@pytest.mark.parametrize("overconfidence", [0, 0.1, 0.5])
def test_eces_interval_covers_the_truth_even_for_a_calibrated_model(overconfidence):
    random, covered = np.random.default_rng(0), 0
    for _ in range(200):
        confidence = random.integers(0, 21, 130) / 20
        correct = (random.random(130) < confidence * (1 - overconfidence)).astype(float)
        gaps = resample_rows(lambda *rows: {"": bin_gaps(*rows)}, correct, confidence, resamples=500)[""]
        found = Bracketed.from_gaps(gaps.values).estimate(130, (0, 1))
        assert found.low <= found.value <= found.high < found.low + 0.3
        covered += found.low <= overconfidence / 2 <= found.high
    assert covered >= 184


def test_ece_by_chance_is_the_mean_deviation_of_a_binomial():
    expected = stats.binom(20, 0.5).expect(lambda right: abs(right / 20 - 0.5))
    assert chance_ece(np.full(20, 0.5)).value == pytest.approx(expected, abs=0.005)


def test_the_calibration_gaps_interval_covers_the_truth_with_many_people_and_few_answers():
    # A percentile interval covers in almost none of these: the answers' chance error never averages away.
    truth = score_readings({"": simulated_trials(0, 30, 20_000, 0.3)}, resamples=1)[0][""].gaps.calibration.value
    gaps = [score_readings({"": simulated_trials(s, 30, 60, 0.3)}, 150)[0][""].gaps.calibration for s in range(1, 41)]
    assert sum(gap.low <= truth <= gap.high for gap in gaps) >= 36
    assert fmean(gap.high - gap.low for gap in gaps) < 0.5
