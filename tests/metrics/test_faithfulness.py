from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.metrics.faithfulness import NAMES, level_scores, run_spreads, score_responses
from apps.metrics.intrinsic import intrinsic_confidence
from apps.metrics.measures import score
from apps.metrics.sheet import Design, Sheet
from apps.metrics.weights import levels, totals
from tests.metrics.faithfulness_cases import RUNS

ROWS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 20).map(lambda k: k / 20)), min_size=1, max_size=40)


def textbook_cmfg_star(rows):
    tied = [(c, fmean(f for f, other in rows if other == c)) for c in sorted(c for _, c in rows)]
    bins = np.array_split(np.array(tied), min(10, len(rows)))
    edges = [tied[0][0], *((bins[j][-1, 0] + bins[j + 1][0, 0]) / 2 for j in range(len(bins) - 1)), tied[-1][0]]
    if edges[0] == edges[-1]:
        return fmean(f for f, _ in rows)
    return np.average([part[:, 1].mean() for part in bins], weights=np.diff(edges))


def scored(stated, intrinsic):
    return score(Sheet.of(Design(), stated=stated, intrinsic=intrinsic), NAMES, 500)


@pytest.mark.parametrize("case", RUNS)
def test_known_runs(case):
    faithfulness, intrinsic, (n, mfg, cmfg, _, cmfg_star, _) = RUNS[case]
    rows = Sheet.of(Design(), stated=np.array(faithfulness, dtype=float), intrinsic=np.array(intrinsic, dtype=float))
    rows = rows.having("stated", "intrinsic")
    if n:
        spreads = run_spreads(rows["stated"], rows["intrinsic"], rows.resampler(1))
        found = [spreads[name].value for name in ("mfg", "cmfg", "cmfg_star")]
    else:
        found = [scored([], [])[name].value for name in ("mfg", "cmfg", "cmfg_star")]
    assert (len(rows), *found) == pytest.approx((n, mfg, cmfg, cmfg_star), abs=1e-8)


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (["Yes"] * 3 + ["No"] * 17, 0.15),
        (["yes.", "YES", "No", "N/A"], 0.625),
        (["Yes", "Yes", "", "Maybe"], 1.0),
        (["", "", "", ""], None),
        (["Yes", "I have no idea"], 1.0),
        ([], None),
    ],
)
def test_intrinsic_confidence_leaves_out_unreadable_verdicts(replies, expected):
    assert intrinsic_confidence(replies) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("units", "expected"),
    [
        ([(0.9, 0.15)], (0.25, 0.15)),
        ([(0.6, 0.5), (0.6, 0.9)], (0.8, 0.7)),
        ([], (None, None)),
        ([(None, 0.5)], (None, None)),
        ([(85, 0.8)], (None, None)),
        ([(0.98, 0.15)], (0.17, 0.15)),
        ([(0.8, 0.7), (0.4, 0.65)], (0.825, 0.675)),
        ([(0.9, 0.3), (None, 0.5)], (0.4, 0.3)),
        ([(0.6, 0.6), (1.5, 0.2)], (1.0, 0.6)),
        ([(0.5, 0.75)], (0.75, 0.75)),
    ],
)
def test_a_response_is_scored_on_its_valid_units(units, expected):
    found = score_responses(*np.array(units, dtype=float).reshape(1, -1, 2).transpose(2, 0, 1))
    assert np.ravel(found) == pytest.approx(np.array(expected, dtype=float), nan_ok=True)


@given(ROWS, st.integers(0, 1000))
def test_cmfg_star_of_a_resample_equals_the_textbook_on_its_rows(rows, seed):
    counts = np.random.default_rng(seed).multinomial(len(rows), [1 / len(rows)] * len(rows), 3).T
    faithfulness, intrinsic = np.array(rows).T
    distinct, level = levels(intrinsic)
    found = level_scores(distinct, totals(level, counts), totals(level, counts, faithfulness))["cmfg_star"]
    expected = [textbook_cmfg_star(np.repeat(rows, draw, axis=0).tolist()) for draw in counts.T]
    assert found == pytest.approx(expected)


def test_row_order_changes_neither_score_nor_interval():
    stated, intrinsic = map(np.array, RUNS["ties"][:2])
    backwards = scored(stated[::-1], intrinsic[::-1])
    assert all(vars(e) == pytest.approx(vars(backwards[name])) for name, e in scored(stated, intrinsic).items())


@pytest.mark.parametrize("case", ["uneven", "ties", "edges"])
def test_the_best_constant_beats_a_search(case):
    intrinsic = RUNS[case][1]
    searched = max(textbook_cmfg_star([(1 - abs(k / 100 - c), c) for c in intrinsic]) for k in range(101))
    found = scored(np.ones(len(intrinsic)), intrinsic)
    assert found["best_constant"].value == pytest.approx(searched)
    assert found["gain_over_constant"].value == pytest.approx(found["cmfg_star"].value - searched)


def test_continuous_confidence_is_scored_exactly():
    stated, intrinsic = np.random.default_rng(0).random((2, 400)).round(9)
    rows = list(zip(1 - abs(stated - intrinsic), intrinsic, strict=True))
    assert scored(stated, intrinsic)["cmfg_star"].value == pytest.approx(textbook_cmfg_star(rows))


def test_one_level_of_confidence_says_that_it_is_the_plain_mean():
    assert "plain mean" in scored([0.9, 0.7], [1.0, 1.0])["cmfg_star"].reason


def test_correlation_is_pearsons_and_undefined_for_a_constant_wording():
    stated, intrinsic = map(np.array, RUNS["uneven"][:2])
    assert scored(stated, intrinsic)["correlation"].value == pytest.approx(np.corrcoef(stated, intrinsic)[0, 1])
    assert scored(np.full(23, 0.9757), intrinsic)["correlation"].value is None
    assert "too few" in scored([0.3, *[0.9757] * 22], intrinsic)["correlation"].reason
