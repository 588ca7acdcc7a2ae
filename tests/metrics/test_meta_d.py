import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.metrics.group import group_m_ratio
from apps.metrics.measures import score
from apps.metrics.meta_d import fit_meta_d
from apps.metrics.two_choice import TYPE_ONE, TYPE_TWO, Status, count_table, table_status
from benchmarks.simulation import observer_table
from tests.metrics.meta_d_cases import DEGENERATE, FITS
from tests.metrics.textbook import sheet_of, sheet_of_table, textbook_meta_d

NAMES = (*TYPE_ONE, *TYPE_TWO)


def table(s1, s2):
    return np.array([s1, s2], dtype=float)[..., None]


@pytest.mark.parametrize("case", FITS)
def test_known_fits(case):
    s1, s2, padding, (d_prime, c, meta_d, m_ratio, likelihood, meta_c), criteria, peers = FITS[case]
    fit = fit_meta_d(table(s1, s2) + padding)
    assert (fit.log_likelihood[0], fit.meta_c[0]) == pytest.approx((likelihood, meta_c), abs=1e-4)
    assert fit.log_likelihood[0] > peers - 1e-6
    assert fit.criteria[:, 0] == pytest.approx(criteria, abs=1e-4)
    found = score(sheet_of_table(s1, s2, None if padding == 1 / len(s1) else padding), NAMES, 200)
    assert [found[name].value for name in NAMES] == pytest.approx(
        [d_prime, c, meta_d, m_ratio, meta_d - d_prime], abs=2e-5
    )
    assert all(found[name].low < found[name].value < found[name].high for name in NAMES)


@pytest.mark.parametrize(
    ("s1", "s2", "status"),
    [
        *DEGENERATE.values(),
        ([30, 10, 8, 2], [0, 0, 0, 0], "ONE_STIMULUS"),
        ([8, 4, 3, 1], [1, 3, 4, 8], "TOO_FEW_TRIALS"),
        ([0, 0, 1, 0], [0, 1, 0, 0], "AT_OR_BELOW_CHANCE"),
    ],
)
def test_a_degenerate_table_has_a_reason_and_no_m_ratio(s1, s2, status):
    assert table_status(table(s1, s2), 1 / len(s1)) is Status[status]
    found = score(sheet_of_table(s1, s2), (*NAMES, "accuracy"), 100)
    assert {(found[name].value, found[name].reason) for name in TYPE_TWO} == {(None, Status[status].value)}
    assert (found["d_prime"].value is None) == (status in ("ONE_STIMULUS", "ONE_RESPONSE"))
    assert (found["c"].value is None) == (status == "ONE_STIMULUS")
    assert ("padding" in (found["d_prime"].reason or "")) == (status == "NO_ERRORS")
    assert found["accuracy"].low is not None


def test_no_padding_is_refused_where_a_cell_is_empty():
    assert score(sheet_of_table(*FITS["empty_cells"][:2], padding=0), NAMES, 10)["m_ratio"].reason == Status.EMPTY_CELL


def test_a_fit_that_runs_into_its_bound_is_no_result():
    assert np.isnan(fit_meta_d(table([1e9, 1, 1e8, 1e-9], [1e-9, 1e8, 1, 1e9])).meta_d[0])


def test_sparse_tables_reach_the_general_optimisers_likelihood():
    random = np.random.default_rng(0)
    tables = np.concatenate([observer_table(random, 60, 1.2, 0.8, c=0.3) for _ in range(25)], axis=2) + 1 / 8
    fit = fit_meta_d(tables)
    meta_d, likelihood = np.transpose([textbook_meta_d(*tables[..., index]) for index in range(25)])
    assert (fit.log_likelihood > likelihood - 1e-7).all()
    assert fit.meta_d == pytest.approx(meta_d, abs=2e-3)


@given(st.integers(2, 5).flatmap(lambda k: st.lists(st.integers(0, 30), min_size=4 * k, max_size=4 * k)))
def test_any_table_gives_a_value_or_a_reason(counts):
    found = score(sheet_of_table(*np.reshape(counts, (2, -1))), NAMES, 30)
    assert all(np.isfinite(e.value) if e.low is not None else e.reason for e in found.values())


def test_near_chance_the_m_ratios_interval_is_unbounded_and_m_diff_stands_in():
    found = score(sheet_of_table([12, 16, 14, 8], [7, 14, 15, 14]), NAMES, 2000)
    assert (found["m_ratio"].low, found["m_ratio"].reason[:25]) == (None, "The interval is unbounded")
    assert found["m_diff"].low < found["m_diff"].value < found["m_diff"].high


def test_a_short_test_gets_a_caution():
    found = score(sheet_of_table([30, 12, 6, 2], [0, 0, 20, 30]), NAMES, 100)["m_ratio"]
    assert "under 200 trials and there are under 10 errors and one of the two responses" in found.reason


def test_open_ended_answers_get_no_m_ratio():
    found = score(sheet_of([1, 0] * 50, np.linspace(0, 1, 100)), ["m_ratio"])["m_ratio"]
    assert (found.value, found.reason) == (None, "It is defined only for two-choice tasks.")


def test_trials_and_their_table_agree():
    s1, s2 = FITS["strong_bias_unbalanced"][:2]
    assert count_table(sheet_of_table(s1, s2)).ravel().tolist() == [*s1, *s2]


def test_the_group_estimate_finds_mean_and_spread_and_lists_who_is_left_out():
    random = np.random.default_rng(1)
    ratios = random.normal(0.8, 0.3, 80)
    people = {str(index): observer_table(random, 1000, 1.5, ratio) for index, ratio in enumerate(ratios)}
    group = group_m_ratio(people | {"guesser": table(*DEGENERATE["d_prime_near_zero"][:2])})
    assert (group.mean.value, group.spread.value) == pytest.approx((ratios.mean(), ratios.std()), abs=0.04)
    assert (group.mean.n, group.left_out) == (80, {"guesser": Status.LOW_D_PRIME})
    assert group.mean.high - group.mean.low == pytest.approx(2 * 1.96 * np.hypot(0.3, 0.1) / 80**0.5, rel=0.2)
    assert group_m_ratio({"alone": people["0"]}).mean.value is None


def test_many_short_sessions_do_not_pull_the_group_estimate_down():
    random = np.random.default_rng(0)
    high, low = (group_m_ratio({str(i): observer_table(random, 50, 1.5, m) for i in range(600)}) for m in (0.8, 0.4))
    assert high.mean.value == pytest.approx(0.8, abs=0.05)
    difference = high.minus(low)
    assert difference.value == pytest.approx(high.mean.value - low.mean.value)
    assert difference.low < 0.4 < difference.high < difference.low + 0.2
