"""Importing and reporting trials, as a user meets it: in Chromium against `hedgelab serve`, and by the command."""

import csv
import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import HEDGELAB, MemoryWatch, Site, environment
from benchmarks.report import note
from benchmarks.simulation import continuous_model, observer

DRAWN = "(all => all.length && all.every(c => c.querySelector('.point')))([...document.querySelectorAll('.chart')])"
# Runs in the page before its own scripts, and notes the end of the first frame that shows a chart.
STOPWATCH = """(function watch() {
  if (document.querySelector('.point')) setTimeout(() => window.firstChart = performance.now());
  else requestAnimationFrame(watch);
})()"""
MILLION = 1_000_000


def write_table(path: Path, columns: Mapping[str, Any]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*(values.tolist() for values in columns.values()), strict=True)])
    return path


def simulated_models(path: Path, n: int, models: int) -> Path:
    sheet, (model, item) = continuous_model(np.random.default_rng(n), n), np.divmod(np.arange(n), n // models)
    columns = {"model": model, "item": item, "domain": item % 6, "correct": sheet["correct"].astype(int)}
    return write_table(path, {**columns, "confidence": sheet["confidence"].round(6)})


def simulated_people(path: Path, n: int, people: int) -> Path:
    random = np.random.default_rng(n)
    rows = random.permutation(observer(random, n).rows)
    stimulus, response = rows["stimulus"].astype(int), (rows["stimulus"] == rows["correct"]).astype(int)
    columns = {"participant": np.arange(n) % people, "stimulus": stimulus, "response": response}
    return write_table(path, {**columns, "confidence": rows["confidence"].astype(int) + 1})


@contextmanager
def signed_in(folder: Path) -> Iterator[tuple[Site, Page]]:
    """A new site and a new browser profile, so that nothing is cached."""
    folder.mkdir()
    with Site(folder, "serve") as site, sync_playwright() as playwright:
        chromium = os.environ.get("HEDGELAB_CHROMIUM") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(300_000)
        page.goto(site.link)
        page.goto(f"{page.url}runs/import/")
        yield site, page


def upload_to_drawn(page: Page, file: Path) -> float:
    start = time.perf_counter()
    page.get_by_label("File of trials").set_input_files(file)
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Import all rows").click()
    page.wait_for_function(f"() => {DRAWN}", polling=50)
    return time.perf_counter() - start


def atlas(folder: Path, file: Path) -> tuple[float, float, float]:
    """Seconds from upload to every chart drawn; and on reopening, to the page and to its first chart."""
    with signed_in(folder) as (site, page):
        first, address, times = upload_to_drawn(page, file), page.url, []
        page.add_init_script(STOPWATCH)
        for _ in range(9):
            page.goto(f"{site.url}/projects/")
            page.goto(address)
            drawn = page.wait_for_function("() => window.firstChart").json_value()
            page.wait_for_function(f"() => {DRAWN}")
            served = page.evaluate("performance.getEntriesByType('navigation')[0].responseEnd")
            times.append((served / 1000, drawn / 1000))
    served, drawn = (median(column) for column in zip(*times, strict=True))
    note(f"Atlas: {first:.1f} s. Reopened: page {served:.2f} s, first chart {drawn:.2f} s")
    return first, served, drawn


def million(folder: Path) -> tuple[float, float]:
    """The worst seconds and gigabytes over three shapes of file. Memory is that of the largest process."""
    folder.mkdir()
    shapes = {
        "one model": simulated_models(folder / "one.csv", MILLION, 1),
        "20 models": simulated_models(folder / "twenty.csv", MILLION, 20),
        "500 participants": simulated_people(folder / "people.csv", MILLION, 500),
    }
    measured = []
    for name, file in shapes.items():
        with signed_in(folder / file.stem) as (site, page), MemoryWatch(site) as memory:
            seconds = upload_to_drawn(page, file)
        note(f"A million trials, {name}: {seconds:.0f} s; {memory.largest:.2f} GB ({memory.total:.2f} in all)")
        measured.append((seconds, memory.largest))
    return max(seconds for seconds, _ in measured), max(size for _, size in measured)


def small_command(folder: Path) -> float:
    """The slower median of two kinds of file, each time on a new data folder."""
    folder.mkdir()
    medians = []
    for file in (simulated_models(folder / "model.csv", 500, 1), simulated_people(folder / "person.csv", 400, 1)):
        times = []
        for attempt in range(5):
            start, env = time.perf_counter(), environment(folder / f"{file.stem}-{attempt}", {})
            subprocess.run([HEDGELAB, "analyse", file, "--json"], env=env, check=True, capture_output=True)
            times.append(time.perf_counter() - start)
        note(f"hedgelab analyse {file.name}: {median(times):.2f} s")
        medians.append(median(times))
    return max(medians)
