import csv
import gzip
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import f_oneway

from apps.metrics.agreement import alpha, one_way_icc, pooled_f1

# Krippendorff (2011), Computing Krippendorff's alpha-reliability: a row for each observer.
BINARY, LETTERS = ["0100000010", "1110010000"], ["aabbdcccedda", "babbbccceddd"]
WITH_GAPS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def columns(observers):
    cells = [(at, int(mark, 16)) for row in observers for at, mark in enumerate(row) if mark != "."]
    units, values = np.array(cells).T
    return units, values.astype(float)


@pytest.mark.parametrize(
    ("observers", "level", "published"),
    [
        (BINARY, "nominal", 0.095),
        (LETTERS, "nominal", 0.692),
        (WITH_GAPS, "nominal", 0.743),
        (WITH_GAPS, "ordinal", 0.815),
        (WITH_GAPS, "interval", 0.849),
    ],
)
def test_krippendorffs_worked_examples(observers, level, published):
    assert alpha(*columns(observers), level).value == pytest.approx(published, abs=5e-4)


def textbook_alpha(units, level):
    units = [own for own in units if len(own) > 1]
    every = [value for own in units for value in own]

    def distance(a, b):
        between = sum(min(a, b) <= value <= max(a, b) for value in every) - (every.count(a) + every.count(b)) / 2
        return {"nominal": a != b, "interval": (a - b) ** 2, "ordinal": between**2}[level]

    observed = sum(distance(*pair) / (len(own) - 1) for own in units for pair in permutations(own, 2))
    expected = sum(distance(*pair) for pair in permutations(every, 2)) / (len(every) - 1) if every else 0
    return 1 - observed / expected if expected else None


@given(
    st.lists(st.lists(st.sampled_from([0, 0, 0, 0.1, 0.15, 1]), min_size=1, max_size=5), min_size=1, max_size=8),
    st.sampled_from(["nominal", "ordinal", "interval"]),
)
def test_alpha_is_the_textbooks_on_lopsided_data(units, level):
    places, values = np.repeat(range(len(units)), list(map(len, units))), np.concatenate(units).astype(float)
    assert alpha(places, values, level).value == pytest.approx(textbook_alpha(units, level))


def test_the_icc_of_hedged_sentences_is_pingouins(reference_data):
    """The figures are those of intraclass_corr in Pingouin 0.7.0. SciPy's analysis of variance is run here."""
    with gzip.open(reference_data / "hedged_sentences/train_all_ratings.csv.gz", "rt", encoding="utf-8") as file:
        units, values = np.array([(row["item"], row["probability"]) for row in csv.DictReader(file)], float).T
    single, mean = one_way_icc(units.astype(int), values / 100)
    assert (single.value, single.low, single.high, single.n) == pytest.approx(
        (0.07628763, 0.06823098, 0.08456046, 8378)
    )
    assert (mean.value, mean.low, mean.high) == pytest.approx((0.29225605, 0.26800885, 0.31593863))
    f = f_oneway(*values[units.argsort(kind="stable")].reshape(-1, 5)).statistic
    assert single.value == pytest.approx((f - 1) / (f + 4))


def test_intervals_cover_the_truth_with_uneven_numbers_of_raters():
    random, covered = np.random.default_rng(0), []
    for _ in range(150):
        units = np.repeat(np.arange(80), random.integers(1, 5, 80))
        values = random.normal(size=80)[units] + random.normal(size=len(units))
        covered.append(
            [e.low < 0.5 < e.high for e in (one_way_icc(units, values)[0], alpha(units, values, "interval"))]
        )
    assert np.mean(covered, 0) == pytest.approx(0.945, abs=0.045)


def test_what_is_undefined_says_why():
    same = np.array([0, 0, 1, 1]), np.full(4, 0.3)
    for found in (alpha(*same, "interval"), *one_way_icc(*same), pooled_f1(np.zeros(2), np.zeros(2))):
        assert (found.value, bool(found.reason)) == (None, True)
    assert one_way_icc(same[0], np.array([0, 0, 1, 1.0]))[0].value == 1
