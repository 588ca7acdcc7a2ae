import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from apps.metrics.intrinsic import is_settled, semantic_entropy
from apps.metrics.probe import cross_validated


def area(seed, signal, repeats=1):
    """On simulated states, of which a question has the same each time it is asked."""
    random = np.random.default_rng(seed)
    correct = (random.random(100) < 0.4).astype(float)
    states = random.normal(size=(100, 200)) + signal * correct[:, None]
    rows = np.tile(np.arange(100), repeats)
    return roc_auc_score(correct[rows], cross_validated(states[rows], correct[rows], rows))


def test_a_probe_finds_a_signal():
    assert area(0, 0.4) > 0.95


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_probe_finds_nothing_in_noise_even_if_questions_repeat(repeats):
    assert np.mean([area(seed, 0, repeats) for seed in range(20)]) == pytest.approx(0.5, abs=0.05)


def test_semantic_entropy_is_that_of_the_meanings():
    assert semantic_entropy([12, 5, 3, 1]) == pytest.approx(stats.entropy([12, 5, 3, 1]))


def test_a_split_takes_longer_to_settle_than_unanimity():
    assert [next(n for n in range(6, 21, 2) if is_settled(share, n, 20)) for share in (0, 0.5, 1)] == [6, 14, 6]
