"""Figures of Cacioli (2026) and fits to Adler and Ma's (2018) trials, from the public data."""

import csv
import gzip
from collections import defaultdict

import numpy as np
import pytest

from apps.metrics.comparison import by_domain
from apps.metrics.discrimination import meta_i2r, z_roc
from apps.metrics.group import group_m_ratio
from apps.metrics.measures import score
from apps.metrics.meta_d import fit_meta_d
from apps.metrics.sheet import Design, Sheet
from apps.metrics.task import Task
from apps.metrics.two_choice import WITHDRAWN, count_table
from apps.metrics.weights import levels, tally
from tests.metrics.textbook import sheet_of


@pytest.fixture
def read(reference_data):
    def rows_by(name, key):
        groups = defaultdict(list)
        with (gzip.open if name.endswith(".gz") else open)(reference_data / "trials" / name, "rt") as file:
            for row in csv.DictReader(file):
                groups[row[key]].append(row)
        return groups

    return rows_by


def column(rows, name):
    return np.array([row[name] for row in rows], dtype=float)


def test_the_198_published_aurocs(read):
    published, checked = read("atlas_domain_auroc_published.csv", "model"), 0
    for model, rows in read("atlas_mmlu_trials.csv.gz", "model").items():
        domains, domain = np.unique([row["domain"] for row in rows], return_inverse=True)
        plain = sheet_of(column(rows, "correct"), column(rows, "confidence") / 100, domain=domain)
        found = {d.name: d.estimate for d in by_domain(Sheet(plain.rows, domains=tuple(domains)), "auroc2", 1)}
        for row in published[model]:
            estimate = found[row["domain"]]
            assert (estimate.value, estimate.n) == (pytest.approx(float(row["auroc"]), abs=5.1e-5), int(row["n"]))
            checked += 1
    assert checked == 198


def test_the_33_models_figures(read):
    same = ["accuracy", "mean_confidence", "auroc2", "brier", "reliability", "resolution", "uncertainty", "aurc"]
    names = {name: name for name in (*same, "accuracy_at_half")} | {"ece": "ece10"}
    trials, expected = read("atlas_mmlu_trials.csv.gz", "model"), read("atlas_expected.csv", "model")
    assert len(expected) == 33
    for model, (row,) in expected.items():
        kept = [trial for trial in trials[model] if trial["parse_failed"] == "0"]
        y, p = column(kept, "correct"), column(kept, "confidence") / 100
        found = [e.value for e in score(sheet_of(y, p), names, 1).values()]
        assert found == pytest.approx([float(row[theirs]) for theirs in names.values()], abs=1e-6)
        assert plug_in_i2r(y, p) == pytest.approx(float(row["meta_i2r_plugin"]), abs=1e-6)


def plug_in_i2r(y, p):
    assert len(sheet_of(y, p).design.edges) + 1 == len(set(p))
    return meta_i2r(*tally(y, levels(p)[1], np.ones((len(y), 1))))[0]


def test_the_11_participants_fits(read):
    names = ["accuracy", "d_prime", "c", "meta_d", "m_ratio", "auroc2"]
    trials, tables = read("adler_2018_expt1_taskA.csv.gz", "participant"), {}
    for person, (row,) in read("adler_2018_expected.csv", "participant").items():
        stimulus, response, rating = (column(trials[person], name) for name in ("stimulus", "response", "confidence"))
        design = Design(Task.TWO_CHOICE, False, (2, 3, 4), (2, 3, 4))
        sheet = Sheet.of(design, correct=stimulus == response, confidence=rating, stimulus=stimulus - 1)
        found = [e.value for e in score(sheet, names, 1).values()]
        assert found == pytest.approx([float(row[name]) for name in names], abs=2e-5)
        tables[person] = count_table(sheet)
        assert fit_meta_d(tables[person] + 1 / 8).log_likelihood[0] == pytest.approx(float(row["log_likelihood"]))
    group = group_m_ratio(tables).mean
    assert (group.n, group.value) == (11, pytest.approx(0.963, abs=0.05))


def test_the_four_count_tables(read):
    counts, expected = read("cacioli_triviaqa_counts.csv", "model"), read("cacioli_triviaqa_expected.csv", "model")
    assert len(expected) == 4
    for model, (text,) in expected.items():
        row = {name: float(value) for name, value in text.items() if name != "model"}
        wrong, right = (column(counts[model], name) for name in ("n_wrong", "n_correct"))
        grade, bins = np.divmod(np.repeat(np.arange(16), np.array([*wrong, *right], dtype=int)), 8)
        names = {"accuracy": "accuracy", "auroc2": "auroc2_8bins", "zroc_slope": "zroc_slope", "d_a": "d_a"}
        names |= {name: f"v1_{plain}" for name, plain in WITHDRAWN.items()}
        found = score(sheet_of(grade, bins, is_probability=False), [*names, "meta_i2r"])
        assert [found[name].value for name in names] == pytest.approx([row[n] for n in names.values()], abs=2e-6)
        table = right[:, None], wrong[:, None]
        plain = (meta_i2r(*table)[0], z_roc(*table).r_squared[0])
        assert plain == pytest.approx((row["meta_i2r_plugin"], row["zroc_r2"]), abs=1e-6)
        information, ratio = found["meta_i2r"], found["withdrawn_m_ratio"]
        assert information.value == pytest.approx(row["meta_i2r_corrected"], abs=1e-4)
        assert (information.low, information.high) == pytest.approx((row["meta_i2r_lo"], row["meta_i2r_hi"]), abs=0.005)
        assert (ratio.low, ratio.high) == pytest.approx((row["v1_m_lo"], row["v1_m_hi"]), abs=0.01)
