"""Intervals for meta-d' and AUROC2, side by side with their peers."""

import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import roc_auc_score

from apps.metrics.bootstrap import RESAMPLES
from apps.metrics.measures import score
from apps.metrics.meta_d import fit_meta_d
from apps.metrics.two_choice import TYPE_TWO, count_table
from benchmarks.peers import install
from benchmarks.report import note
from benchmarks.simulation import continuous_model, observer, stating_model

PEER = ["metadpy==0.1.2", "arviz<1"]
PEER_FITS = 30


def timed[Value](work: Callable[[], Value]) -> tuple[Value, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def meta_d_ratio(folder: Path) -> float:
    """The lowest ratio over four sizes of table. metadpy is GPL, so it gets an environment of its own."""
    install(folder, *PEER)
    return min(_meta_d_ratio(folder, ratings, n) for ratings in (4, 10) for n in (400, 5000))


def _meta_d_ratio(folder: Path, ratings: int, n: int) -> float:
    random = np.random.default_rng(n + ratings)
    sheet = observer(random, n, ratings)
    shares = count_table(sheet)[..., 0] / (n // 2)
    tables = random.multinomial(n // 2, shares, (PEER_FITS + 1, 2)).astype(float) + 1 / (2 * ratings)
    command: list[str | Path] = [folder / "bin/python", "-I", Path(__file__).with_name("metadpy_peer.py")]
    printed = subprocess.run(command, input=json.dumps(tables.tolist()), capture_output=True, text=True, check=True)
    pairs = zip(json.loads(printed.stdout), fit_meta_d(np.moveaxis(tables, 0, -1)).meta_d, strict=True)
    # metadpy's first fit includes compiling, so it is not counted.
    fits = [(theirs["seconds"], abs(theirs["meta_d"] - ours)) for theirs, ours in pairs if theirs][1:]
    one_fit, ours = fmean(seconds for seconds, _ in fits), timed(lambda: score(sheet, TYPE_TWO))[1]
    gap = max(gap for _, gap in fits)
    note(
        f"Meta-d', {ratings} ratings, {n:,} trials: metadpy {one_fit * 1000:.0f} ms a fit ({len(fits)} timed), ours "
        f"{ours:.3f} s for {RESAMPLES:,}: {one_fit * RESAMPLES / ours:,.0f}x. Fits differ by {gap:.0e}"
    )
    return one_fit * RESAMPLES / ours


def auroc2_ratio() -> float:
    ratios = []
    for simulate, n in ((stating_model, 1500), (continuous_model, 300), (continuous_model, 5000)):
        sheet = simulate(np.random.default_rng(n), n)
        start, columns = time.perf_counter(), (sheet["correct"], sheet["confidence"])
        peer = bootstrap(
            columns, roc_auc_score, paired=True, vectorized=False, n_resamples=RESAMPLES, method="percentile", batch=500
        ).confidence_interval
        middle, found = time.perf_counter(), score(sheet, ["auroc2"])["auroc2"]
        theirs, ours = middle - start, time.perf_counter() - middle
        ratios.append(theirs / ours)
        note(
            f"AUROC2, {simulate.__name__}, {n:,} trials: SciPy {theirs:.1f} s ({peer.low:.3f} to {peer.high:.3f}), "
            f"ours {ours:.3f} s ({found.low:.3f} to {found.high:.3f}): {theirs / ours:,.0f}x"
        )
    return min(ratios)
