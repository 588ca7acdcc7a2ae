from math import ceil

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import brier_score_loss, mutual_info_score, roc_auc_score

from apps.metrics import curves
from apps.metrics.binning import bin_of, coarsen, fixed_bins, monitoring_edges, quantile_edges, rating_edges
from apps.metrics.calibration import chance_ece
from apps.metrics.discrimination import auroc2, meta_i2r, z_roc
from apps.metrics.estimate import proportion
from apps.metrics.measures import DIRECT, FAMILY_OF, score
from apps.metrics.risk import risk_coverage
from apps.metrics.weights import levels, tally
from benchmarks.simulation import covered
from tests.metrics.textbook import sheet_of, textbook_bins, textbook_ece, textbook_risks

EVERYTHING = (*FAMILY_OF, *DIRECT)
ROWS = st.lists(st.tuples(st.booleans(), st.integers(0, 20).map(lambda k: k / 20)), min_size=1, max_size=60)


def continuous(n, seed=0):
    random = np.random.default_rng(seed)
    confidence = random.beta(3, 1.5, n)
    return (random.random(n) < confidence**1.5).astype(float), confidence


@given(ROWS, st.integers(0, 99))
def test_weighted_statistics_equal_textbook_ones_on_repeated_rows(rows, seed):
    correct, confidence = np.array(rows, dtype=float).T
    weights = np.random.default_rng(seed).integers(0, 4, len(rows))
    y, p = np.repeat(correct, weights), np.repeat(confidence, weights)
    assume(len(set(y)) == 2)
    table = tally(correct, levels(confidence)[1], weights[:, None] * 1.0)
    assert auroc2(correct, confidence, weights[:, None] * 1.0)[0] == pytest.approx(roc_auc_score(y, p))
    information = mutual_info_score(y.astype(int), (p * 20).round().astype(int))
    assert meta_i2r(*table)[0] == pytest.approx(information / stats.entropy([y.sum(), (1 - y).sum()]), abs=1e-9)
    risks, half = textbook_risks(y, p), ceil(len(y) / 2)
    excess = np.mean(risks) - np.mean(textbook_risks(y, y))
    expected = (np.mean(risks), excess, 1 - risks[half - 1], 1 - risks[half - 1] - y.mean())
    assert np.ravel(risk_coverage(*table)) == pytest.approx(expected, abs=1e-9)


@given(ROWS)
def test_calibration_equals_the_textbook_and_brier_is_the_sum_of_its_parts(rows):
    y, p = np.array(rows, dtype=float).T
    found = {name: e.value for name, e in score(sheet_of(y, p), EVERYTHING, 5).items()}
    sizes, share, centre = np.transpose(textbook_bins(y, p))
    assert found["ece"] == pytest.approx(textbook_ece(y, p), abs=1e-9)
    assert found["ece_rms"] == pytest.approx(np.average((share - centre) ** 2, weights=sizes) ** 0.5, abs=1e-9)
    assert found["largest_gap"] == pytest.approx(abs(share - centre).max(), abs=1e-9)
    assert found["overconfidence"] == pytest.approx(p.mean() - y.mean(), abs=1e-9)
    assert found["brier"] == pytest.approx(brier_score_loss(y, p, pos_label=1), abs=1e-9)
    parts = found["reliability"] - found["resolution"] + found["uncertainty"] + found["brier_remainder"]
    assert parts == pytest.approx(found["brier"], abs=1e-9)
    assert found["effective_values"] == pytest.approx(np.exp(stats.entropy(np.unique(p, return_counts=True)[1])))


@given(ROWS)
def test_any_rows_give_a_value_inside_its_interval_or_a_reason_whatever_their_order(rows):
    y, p = np.array(rows, dtype=float).T
    found = score(sheet_of(y, p, stated=p, intrinsic=y * p), EVERYTHING, 20)
    for name, e in found.items():
        if e.low is None:
            assert e.reason or name == "meta_i2r_p"
        elif name != "ece_by_chance":
            assert e.low <= e.value + 1e-12 <= e.high + 2e-12
    y, p = y[::-1], p[::-1]
    again = score(sheet_of(y, p, stated=p, intrinsic=y * p), EVERYTHING, 20)
    assert {k: vars(e) for k, e in again.items()} == {k: pytest.approx(vars(e), abs=1e-5) for k, e in found.items()}


def test_continuous_confidence_has_exact_values_and_scipys_intervals():
    y, p = continuous(600)
    found = score(sheet_of(y, p), EVERYTHING)

    def area(y, p):
        return (stats.rankdata(p)[y == 1].mean() - (y.sum() + 1) / 2) / (1 - y).sum()

    def aurc(y, p):
        return np.mean((1 - y[np.argsort(-p)]).cumsum() / np.arange(1, len(y) + 1))

    for name, plain in {"auroc2": area, "aurc": aurc, "brier": lambda y, p: np.mean((y - p) ** 2)}.items():
        peer = stats.bootstrap((y, p), plain, paired=True, method="percentile", n_resamples=4000, rng=0)
        assert found[name].value == pytest.approx(plain(y, p))
        assert (found[name].low, found[name].high) == pytest.approx(peer.confidence_interval, abs=0.003)
    tenths = np.array_split(np.argsort(p), 10)
    assert found["ece_equal_mass"].value == pytest.approx(np.mean([abs((y - p)[part].mean()) for part in tenths]))
    assert (found["distinct_values"].value, found["effective_values"].value) == (600, None)


def test_probabilities_a_hair_below_one_keep_their_order():
    assert score(sheet_of([0, 1], [1 - 1e-11, 1 - 1e-12]), ["auroc2"])["auroc2"].value == 1


def test_the_z_roc_is_a_least_squares_line_through_the_usable_points():
    right, wrong = np.array([[0, 5, 0, 20, 30, 25, 20.0], [9, 30, 0, 30, 20, 11, 0]])
    x, y = (stats.norm.isf(counts.cumsum()[[1, 3, 4]] / counts.sum()) for counts in (wrong, right))
    line = stats.linregress(x, y)
    expected = (line.slope, line.intercept * (2 / (1 + line.slope**2)) ** 0.5, line.rvalue**2)
    assert np.ravel(z_roc(right[:, None], wrong[:, None])) == pytest.approx(expected)
    assert np.isnan(z_roc(right[:5, None], wrong[:5, None]).slope[0])


def test_meta_i2r_is_near_zero_when_confidence_is_noise():
    random = np.random.default_rng(0)
    sheets = [sheet_of(random.integers(0, 2, 80), random.random(80)) for _ in range(60)]
    found = [score(sheet, ["meta_i2r", "meta_i2r_p"], 1) for sheet in sheets]
    assert np.mean([each["meta_i2r"].value for each in found]) == pytest.approx(0, abs=0.015)
    assert np.mean([each["meta_i2r_p"].value for each in found]) == pytest.approx(0.5, abs=0.1)


def test_bins_keep_ties_together_and_are_never_empty():
    values = np.array([0.5] * 3 + [0.9] * 12 + [1.0] * 5)
    assert np.bincount(bin_of(values, quantile_edges(values, 8))).tolist() == [3, 12, 5]
    assert monitoring_edges(values, values, 20).tolist() == [0.9, 1.0]
    piled = np.array([0.0] * 200 + list(np.linspace(0.1, 1, 12)))
    assert rating_edges(piled, piled).tolist() == [0.1]
    assert fixed_bins(np.array([0, 0.1 + 0.2, 0.6, 0.7, 0.7 - 1e-6, 1])).tolist() == [0, 3, 6, 7, 6, 9]


def test_coarse_values_stay_in_their_bins():
    values = np.array([*continuous(5000)[1], *[0.7] * 333])
    coarse = coarsen(values, fixed_bins(values), bin_of(values, [0.7, 0.7001]))
    assert len(set(coarse)) < 115
    assert (bin_of(coarse, [0.7, 0.7001]) == bin_of(values, [0.7, 0.7001])).all()
    assert (fixed_bins(coarse) == fixed_bins(values)).all()


@pytest.mark.parametrize(("hits", "n"), [(81, 263), (0, 20), (1, 29), (20, 20)])
def test_accuracy_has_wilsons_interval(hits, n):
    found = proportion(hits, n)
    assert (found.low, found.high) == pytest.approx(stats.binomtest(hits, n).proportion_ci(method="wilson"))


@pytest.mark.parametrize("questions", [200, 5000])
def test_asking_each_question_again_does_not_narrow_an_interval(questions):
    y, p = continuous(questions)
    repeated = sheet_of(*np.tile([y, p], 5), item=np.tile(np.arange(1, questions + 1), 5))
    once, again = (score(sheet, ["accuracy", "auroc2"], 4000) for sheet in (sheet_of(y, p), repeated))
    for name, e in once.items():
        assert again[name].high - again[name].low == pytest.approx(e.high - e.low, rel=0.08)


def test_missing_rows_are_left_out_and_undefined_figures_have_reasons():
    found = score(sheet_of([1, 1, np.nan, 0], [0.9, 0.7, 0.5, np.nan]), ["auroc2", "ece", "mfg"])
    assert (found["auroc2"].value, found["auroc2"].reason) == (None, "It needs both right and wrong answers.")
    assert (found["ece"].value, found["ece"].n, found["mfg"].value) == (pytest.approx(0.2), 2, None)
    assert {e.value for e in score(sheet_of([], []), EVERYTHING).values()} == {None}
    assert "not a probability" in score(sheet_of([1, 0], [4, 1], is_probability=False), ["ece"])["ece"].reason


def test_an_interval_of_no_width_is_not_reported():
    flat = score(sheet_of([1, 0] * 5, [0.9] * 10), ["auroc2"])["auroc2"]
    assert (flat.value, flat.low, flat.reason) == (0.5, None, "No interval: it never varies.")


@pytest.mark.parametrize("errors", [1, 2, 5])
def test_a_few_errors_do_not_make_noise_look_like_monitoring(errors):
    random = np.random.default_rng(0)
    sheets = (sheet_of(np.arange(100) >= errors, random.random(100).round(1)) for _ in range(200))
    assert covered(0.5, (score(sheet, ["auroc2"], 400)["auroc2"] for sheet in sheets)) > 0.93


def test_a_few_right_answers_in_a_row_do_not_show_underconfidence():
    found = score(sheet_of([1] * 5, [0.95, 0.95, 0.96, 0.97, 0.96]), ["overconfidence", "ece"])
    assert found["overconfidence"].high > 0.2
    assert found["ece"].low == 0


def test_perfect_separation_has_an_interval():
    area = score(sheet_of([0] * 40 + [1] * 40, np.arange(80) / 80), ["auroc2"])["auroc2"]
    assert 0.85 < area.low < area.value == area.high == 1


def test_repeats_of_one_answer_do_not_pass_for_information():
    random, found = np.random.default_rng(0), []
    for _ in range(30):
        y, p = np.repeat([random.integers(0, 2, 100), random.random(100).round(2)], 20, axis=1)
        found.append(score(sheet_of(y, p, item=np.arange(2000) // 20 + 1), ["meta_i2r", "ece_by_chance"], 400))
    assert np.mean([each["meta_i2r"].value for each in found]) == pytest.approx(0, abs=0.02)
    assert found[0]["ece_by_chance"].value is None


def test_ece_by_chance_is_the_mean_deviation_of_a_binomial():
    expected = stats.binom(20, 0.5).expect(lambda right: abs(right / 20 - 0.5))
    assert chance_ece(np.full(20, 0.5)).value == pytest.approx(expected, abs=0.005)


def test_a_curves_points_hold_the_answers_that_they_say():
    y, p = continuous(500)
    for step in curves.steps(sheet_of(y, p)):
        kept = p >= step.threshold
        found = (step.coverage, step.risk.value, step.hits.value, step.false_alarms.value)
        assert found == pytest.approx((kept.mean(), 1 - y[kept].mean(), kept[y == 1].mean(), kept[y == 0].mean()))
    for part in curves.reliability(sheet_of(y, p)):
        inside = y[(p >= part.least) & (p <= part.most)]
        assert (part.accuracy.n, part.accuracy.value) == (len(inside), pytest.approx(inside.mean()))


def test_the_knowledge_map_counts_each_question_once():
    shares = [1, 0.8, 0.75, 0.15, 0.1] * 4
    sheet = sheet_of([1] * 40, [1] * 40, item=[*range(1, 21)] * 2, knowledge=shares * 2)
    found = curves.knowledge_map(sheet)[""]
    assert [(e.value, e.n) for e in found.values()] == [(0.4, 20), (0.4, 20), (0.2, 20)]
