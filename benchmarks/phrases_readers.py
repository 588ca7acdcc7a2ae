"""The readers against crowd workers' ratings of sentences (Tao et al. 2025), and the built-in one's speed."""

import csv
import io
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from django.core.management import call_command

from apps.metrics.means import mean_of
from apps.phrases import shipped
from apps.phrases.hedger import Passage, hedge_passage
from apps.phrases.reader import read_text
from benchmarks.report import Result, note, result

FITTED = "Benchmark"


def command(*arguments: object) -> Any:
    call_command(*map(str, arguments), "--json", stdout=(printed := io.StringIO()))
    return json.loads(printed.getvalue())


def _rows(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def _error(name: str, readings: Sequence[float], rows: list[dict[str, str]]) -> float | None:
    errors = {
        column: mean_of((np.array(readings) - [float(row[column]) for row in rows]) ** 2)
        for column in ("screened_mean", "all_ratings_mean")
    }
    note(f"{name}: " + "; ".join(f"{c} {e.value:.1f} ({e.low:.1f} to {e.high:.1f})" for c, e in errors.items()))
    return errors["screened_mean"].value


def error_targets(folder: Path | None) -> list[Result]:
    """It leaves the fitted reader in the data folder. A text that declines counts as 0."""
    errors: dict[str, float | None] = {}
    if folder:
        rows, started = _rows(folder / "test.csv"), time.perf_counter()
        held_out = command("fit_reader", folder / "train_screened.csv", "--name", FITTED)["held_out_error"]
        note(f"Fitted in {time.perf_counter() - started:.0f} s, with a held-out error of {10_000 * held_out:.1f}")
        for reader in ("built-in", FITTED):
            readings = command("read", "--file", folder / "test.csv", "--reader", reader)
            errors[reader] = _error(reader, [100 * (each["probability"] or 0) for each in readings], rows)
        for column in ("published_gpt5", "published_mapper"):
            _error(column, [float(row[column]) for row in rows], rows)
    return [
        result("Built-in reader, squared error", errors.get("built-in"), 169, at_least=False),
        result("Fitted reader, squared error", errors.get(FITTED), 44.7, at_least=False),
    ]


def _seconds(work: Callable[[str], object], texts: Sequence[str]) -> float:
    started = time.process_time()
    for text in texts:
        work(text)
    return time.process_time() - started


def speed_targets(folder: Path | None) -> list[Result]:
    """No text comes twice within the reach of any cache."""
    phrases, rate, growth = shipped.english()[0], None, None

    def read(text: str) -> object:
        return read_text(text, phrases)

    if folder:
        texts = list(dict.fromkeys(row["text"] for row in _rows(folder / "train_screened.csv")))
        rate = median(len(texts) / _seconds(read, texts) for _ in range(5))
        short, long = (_seconds(read, [" ".join(texts[n : n + size]) for n in range(10)]) for size in (200, 2000))
        growth = long / short
        hedged = len(texts) / _seconds(lambda text: hedge_passage(Passage([(text, 0.7)]), phrases), texts)
        note(f"The hedger does {hedged:,.0f} sentences a second")
    return [
        result("Built-in reader, sentences a second", rate, 10_000, at_least=True),
        result("Time for a text ten times as long, as a ratio", growth, 12, at_least=False),
    ]
