"""95% intervals cover the truth about 95% of the time. benchmarks/bench_statistics.py runs many more simulations."""

from statistics import fmean

import pytest

from benchmarks import simulation

CONSERVATIVE = {"ece", "ece_equal_mass", "ece_rms", "reliability", "largest_gap", "best_constant"}


@pytest.mark.parametrize("setting", simulation.SETTINGS)
def test_each_measure(setting):
    found = simulation.coverage(*simulation.SETTINGS[setting], n=300, runs=600, resamples=600)
    assert {name: share for name, share in found.items() if share < 0.87} == {}
    assert fmean(share for name, share in found.items() if name not in CONSERVATIVE) == pytest.approx(0.95, abs=0.02)


def test_a_paired_difference():
    assert simulation.difference_coverage(n=300, runs=300, resamples=400) == pytest.approx(0.95, abs=0.03)


def test_the_group_estimate():
    assert simulation.group_coverage(n=200, runs=50, people=12) >= 0.88
