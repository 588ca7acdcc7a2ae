"""The statistics and result pages: speed against peers, large files, and coverage. It takes about ten minutes."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import simulation, statistics_pages, statistics_speed
from benchmarks.report import Result, note, reference_file, report, result

RUNS = 1000
RESAMPLES = 1000


def lowest_coverage() -> float:
    lowest = 1.0
    for n in (150, 1000):
        found = {
            setting: simulation.coverage(simulate, names, n, RUNS, RESAMPLES)
            for setting, (simulate, names) in simulation.SETTINGS.items()
        }
        found["others"] = {
            "paired difference": simulation.difference_coverage(n, RUNS, RESAMPLES),
            "group estimate": simulation.group_coverage(n, RUNS // 4),
        }
        for setting, shares in found.items():
            note(f"Coverage, {n:,} trials, {setting}: " + ", ".join(f"{k} {v:.1%}" for k, v in shares.items()))
            lowest = min(lowest, *shares.values())
    return lowest


def measure() -> list[Result]:
    with TemporaryDirectory() as scratch:
        folder, atlas = Path(scratch), reference_file("trials/atlas_mmlu_trials.csv.gz")
        meta_d, auroc2 = statistics_speed.meta_d_ratio(folder / "peer"), statistics_speed.auroc2_ratio()
        first, served, drawn = statistics_pages.atlas(folder / "atlas", atlas) if atlas else (None, None, None)
        seconds, gigabytes = statistics_pages.million(folder / "million")
        command = statistics_pages.small_command(folder / "command")
    return [
        result("Meta-d' interval, times metadpy's speed", meta_d, 4000, at_least=True),
        result("AUROC2 interval, times SciPy's speed", auroc2, 10, at_least=True),
        result("Atlas, upload to drawn comparison, s", first, 10, at_least=False),
        result("Atlas, reopened: page served, s", served, 0.5, at_least=False),
        result("Atlas, reopened: first chart drawn, s", drawn, 0.5, at_least=False),
        result("A million trials, s", seconds, 60, at_least=False),
        result("A million trials, GB", gigabytes, 1, at_least=False),
        result("hedgelab analyse on a small file, s", command, 2, at_least=False),
        result("Lowest coverage of a 95% interval", lowest_coverage(), 0.9, at_least=True),
    ]


if __name__ == "__main__":
    report(measure)
