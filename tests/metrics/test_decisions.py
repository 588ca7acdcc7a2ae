"""Comparisons, recalibration and the threshold picker."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from apps.metrics.comparison import Verdict, against, between, by_domain, corrected, holm
from apps.metrics.deferral import pick_threshold
from apps.metrics.recalibration import fit_isotonic, fit_platt, fit_temperature, log_odds, recalibrate
from tests.metrics.textbook import sheet_of


def answers(n, seed=0, temperature=1):
    random = np.random.default_rng(seed)
    confidence = random.uniform(0.05, 0.99, n).round(2)
    return (random.logistic(size=n) < log_odds(confidence) / temperature).astype(float), confidence


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])


@pytest.mark.parametrize("n", [400, 9000])
def test_a_paired_difference_and_its_tost_agree_with_the_paired_t_test(n):
    y, p = answers(n)
    other = (p + np.random.default_rng(1).normal(0, 0.05, n)).clip(0, 1).round(2)
    item, shuffled = np.arange(1, n + 1), np.random.default_rng(2).permutation(n)
    losses = (other - y) ** 2 - (p - y) ** 2
    margin = abs(losses.mean()) + 1.3 * stats.sem(losses)
    second = sheet_of(y[shuffled], other[shuffled], item=item[shuffled])
    (found,) = against(sheet_of(y, p, item=item), [second], "brier", 10_000, margin)
    test = stats.ttest_1samp(losses, 0)
    assert (found.shared, found.difference.value) == (n, pytest.approx(losses.mean()))
    close = {"abs": stats.sem(losses) / 6}
    assert (found.difference.low, found.difference.high) == pytest.approx(test.confidence_interval(), **close)
    assert found.narrow == pytest.approx(test.confidence_interval(0.9), **close)
    assert (found.p, found.p_tost) == pytest.approx((test.pvalue, stats.norm.sf(1.3)), abs=0.02)


def test_conditions_are_compared_on_the_questions_they_share_or_else_unpaired():
    y, p = answers(300)
    item = np.arange(1, 301)
    easy = sheet_of(y[p > 0.5], p[p > 0.5], item=item[p > 0.5])
    elsewhere = sheet_of(y, p, item=item + 1000)
    same, apart = against(sheet_of(y, p, item=item), [easy, elsewhere], "accuracy", 2000)
    assert (same.shared, same.difference.value, same.p) == (len(easy), 0, 1)
    assert (apart.shared, apart.difference.high) == (0, pytest.approx(1.96 * (2 * y.var() / 300) ** 0.5, rel=0.1))


def test_few_answers_or_few_disagreements_show_no_difference_in_accuracy():
    item = np.arange(1, 101)
    base, four_more = (sheet_of(item <= right, [0.5] * 100, item=item) for right in (60, 64))
    three, four, same = against(base, [sheet_of([1] * 3, [0.5] * 3), four_more, base], "accuracy", 10_000, 0.05)
    # Fisher's exact test gives 0.28 for the first, and McNemar's 0.125 for the second.
    assert (three.p, four.p) == pytest.approx((0.28, 0.125), abs=0.07)
    assert same.verdict is Verdict.EQUIVALENT


def test_verdicts():
    def verdict(n, shift, margin):
        y, p = answers(n)
        second = sheet_of(y, (p + shift * (2 * y - 1) + np.resize([0.03, -0.03], n)), item=np.arange(1, n + 1))
        return corrected(list(against(sheet_of(y, p, item=np.arange(1, n + 1)), [second], "auroc2", 1000, margin)))[0]

    assert verdict(2000, 0.1, 0.02).verdict is Verdict.DIFFERENT
    assert verdict(2000, 0, 0.02).verdict is Verdict.EQUIVALENT
    assert verdict(30, 0, 0.01).verdict is Verdict.INCONCLUSIVE
    assert verdict(2000, 0, None).verdict is Verdict.INCONCLUSIVE


def test_like_domains_are_seldom_called_different():
    def compared(seed):
        sheet = replace(sheet_of(*answers(900, seed), domain=np.arange(900) % 6), domains=tuple("abcdef"))
        return between(list(by_domain(sheet, "accuracy", 1000))).values()

    runs = [compared(seed) for seed in range(100)]
    assert sum(any(c.p < 0.05 for c in run) for run in runs) > 25
    assert sum(any(c.verdict is Verdict.DIFFERENT for c in run) for run in runs) <= 9


def test_recalibration_maps_agree_with_scikit_learn():
    y, p = answers(20_000, temperature=2)
    grid, x = np.linspace(0.01, 0.995, 50), log_odds(p)[:, None]

    def logistic(**options):
        return LogisticRegression(alpha=0, **options).fit(x, y).predict_proba(log_odds(grid)[:, None])[:, 1]

    assert fit_temperature(y, p).apply(grid) == pytest.approx(logistic(fit_intercept=False), abs=1e-3)
    assert fit_platt(y, p, True).apply(grid) == pytest.approx(logistic(), abs=1e-3)
    assert fit_isotonic(y, p).apply(grid) == pytest.approx(
        IsotonicRegression(out_of_bounds="clip").fit(p, y).predict(grid)
    )


def test_recalibration_is_scored_on_questions_it_has_not_seen():
    y, p = answers(4000, temperature=3)
    raw, *fitted = recalibrate(sheet_of(y, p), 500)
    assert all(each.change.difference.high < 0 and each.ece.value < raw.ece.value for each in fitted)
    # Five copies of each question: a split by row would let the isotonic map look perfect.
    noise = sheet_of(*np.tile([y[:60], np.linspace(0, 1, 60)], 5), item=np.tile(np.arange(1, 61), 5))
    fitting, held_out = noise.halves()
    assert (len(fitting), set(fitting["item"]) & set(held_out["item"])) == (150, set())
    assert [each.method for each in recalibrate(sheet_of(y, p * 5, is_probability=False), 10)] == ["Platt", "Isotonic"]
    assert recalibrate(sheet_of([1] * 30, [0.9] * 30), 10) == []


def test_a_threshold_is_picked_on_one_half_and_judged_on_the_other():
    sheet = sheet_of(*answers(4000))
    fitting, held_out = sheet.halves()
    plain, cautious = (pick_threshold(sheet, 0.85, cautious) for cautious in (False, True))
    reaching = [t for t in set(fitting["confidence"]) if fitting["correct"][fitting["confidence"] >= t].mean() >= 0.85]
    kept = held_out["correct"][held_out["confidence"] >= plain.threshold]
    assert plain.threshold == min(reaching) < cautious.threshold
    assert (plain.accuracy.value, plain.deferred.value) == pytest.approx((kept.mean(), 1 - len(kept) / 2000))
    assert pick_threshold(sheet, 0.9999, cautious=True) is None
