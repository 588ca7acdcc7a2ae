import numpy as np
import pytest
from scipy import stats

from apps.metrics.crossed import crossed_mean
from apps.metrics.ranking import DISCONNECTED, UNBEATEN, bradley_terry


def null_study(random, is_between, slopes, people=40, items=20):
    person, item = np.divmod(np.arange(people * items), items)
    side = (person + item * (not is_between)) % 2
    effect = random.normal(0, slopes, people)[person] + random.normal(0, slopes, items)[item]
    values = random.normal(size=people)[person] + random.normal(size=items)[item] + (side - 0.5) * effect
    return crossed_mean(values + random.normal(size=len(side)), person, item, side)


@pytest.mark.parametrize(("is_between", "slopes"), [(False, 0), (False, 0.3), (False, 1), (True, 0), (True, 1)])
def test_no_effect_is_called_one_about_5_percent_of_the_time(is_between, slopes):
    random = np.random.default_rng(0)
    found = [null_study(random, is_between, slopes) for _ in range(1000)]
    assert 0.025 < np.mean([each.low * each.high > 0 for each in found]) < 0.072


def test_with_one_item_it_is_students_interval():
    values = np.random.default_rng(0).random(12)
    found = crossed_mean(values, np.arange(12), np.zeros(12, int))
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_one_person_gets_no_interval():
    found = crossed_mean(np.arange(6.0), np.zeros(6, int), np.arange(6))
    assert (found.value, found.low) == (2.5, None)


def test_two_strengths_are_half_the_log_odds():
    first, second = bradley_terry(np.zeros(4, int), np.ones(4, int), np.array([1, 1, 1, 0]), np.arange(4))
    assert (first.value, second.value) == pytest.approx((np.log(3) / 2, -np.log(3) / 2))


@pytest.mark.parametrize(("second", "reason"), [([1, 1, 3, 3], DISCONNECTED), ([1, 1, 1, 1], UNBEATEN)])
def test_a_ranking_without_bounds_is_flagged(second, reason):
    scores = np.array([1, 0, 1, reason == UNBEATEN], float)
    assert {each.reason for each in bradley_terry(np.array([0, 0, 2, 2]), np.array(second), scores, np.arange(4))} == {
        reason
    }
