"""RLMF against its baselines on SmolLM2-360M, on held-out questions. It takes an hour or more on two cores."""

import csv
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import HEDGELAB, environment
from benchmarks.report import Result, note, report, result

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
QUESTIONS = 420
RECIPE = [
    "--resamples=10",
    "--steps=60",
    "--every=20",
    "--candidates=160",
    "--questions=80",
    "--format-questions=240",
    "--max-tokens=48",
]
NAMES = ("cmfg_star", "best_constant", "gain_over_constant", "correlation", "accuracy")


def write_questions(file: Path) -> None:
    """Products of two numbers under 100, small ones most often, so that the model is sure of some and not of others.

    A pair is asked in one order only, or training would give test questions away.
    """
    random, pairs = Random(0), set[tuple[int, ...]]()
    while len(pairs) < QUESTIONS:
        pairs.add(tuple(sorted(int(100 ** random.random() ** 2) for _ in range(2))))
    rows = [(f"What is {large} times {small}?", large * small) for small, large in sorted(pairs)]
    with file.open("w", encoding="utf-8", newline="") as output:
        csv.writer(output).writerows([("question", "answer"), *rows])


def in_own_process(folder: Path, *arguments: object) -> Any:
    """Each has one thread, so that two run side by side."""
    env = environment(folder / "home", {"OMP_NUM_THREADS": "1"})
    return json.loads(subprocess.check_output([str(each) for each in arguments], cwd=folder, env=env))


def metafaith() -> dict[str, Any]:
    """The test questions of the first training, under the library's Sensitivity prompt."""
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    from apps.ops.jobs import work_here
    from apps.prompts.library import find_prompt
    from apps.reports.figures import scores_of
    from apps.reports.options import Options
    from apps.reports.results import Work
    from apps.reports.stored import RunSource
    from apps.runs.launching import Recipe, start_run
    from apps.training.models import Training

    plain = Training.objects.earliest("pk").baseline
    assert plain
    recipe = Recipe(plain.resamples, max_tokens=48, prompt=find_prompt(plain.project, "sensitivity"))
    run = work_here(lambda: start_run(question_set=plain.question_set, endpoint=plain.endpoint, recipe=recipe), str)
    (scores,) = scores_of(Work(run.project), [RunSource(run)], Options("stated"), NAMES, 10_000)
    return {name: estimate.as_json() for name, estimate in scores.items()}


def measure() -> list[Result]:
    started = time.monotonic()
    with TemporaryDirectory() as name, ThreadPoolExecutor(2) as pool:
        write_questions((folder := Path(name)) / "questions.csv")
        train: list[Any] = [folder, HEDGELAB, "train", "questions.csv", f"--model={MODEL}", "--json", *RECIPE]
        formatted = in_own_process(*train, "--steps=0")
        rlmf, grpo = (pool.submit(in_own_process, *train, f"--method={method}") for method in ("rlmf", "grpo"))
        prompted = pool.submit(in_own_process, folder, sys.executable, Path(__file__).resolve(), "metafaith")
        arms = {
            "Untrained": formatted["untrained"],
            "MetaFaith prompt": prompted.result(),
            "Format tuning only": formatted["metrics"],
            "Standard GRPO": grpo.result()["metrics"],
            "RLMF": rlmf.result()["metrics"],
        }
    for arm, scores in arms.items():
        cells = [[scores[name][part] for part in ("value", "low", "high")] for name in NAMES]
        note(f"{arm}: {dict(zip(NAMES, ([v and round(v, 3) for v in cell] for cell in cells), strict=True))}")
    for arm, made in (("Standard GRPO", grpo.result()), ("RLMF", rlmf.result())):
        note(f"{arm} kept step {made['step']}. {' '.join(made['warnings'])}")
    note(f"It took {(time.monotonic() - started) / 60:.0f} minutes.")
    ours, untrained = arms["RLMF"], arms["Untrained"]
    return [
        result("RLMF's cMFG*, against untrained", ours["cmfg_star"]["value"], untrained["cmfg_star"]["value"], True),
        result(
            "RLMF's cMFG*, against the best constant", ours["cmfg_star"]["value"], ours["best_constant"]["value"], True
        ),
        result("RLMF's accuracy, against untrained", ours["accuracy"]["value"], untrained["accuracy"]["value"], True),
    ]


if __name__ == "__main__":
    print(json.dumps(metafaith())) if sys.argv[1:] == ["metafaith"] else report(measure)
