"""A real run, hedged from 20 resamples and scored against 20 others."""

import csv
import json
from pathlib import Path

from django.conf import settings

from apps.metrics.measures import score
from apps.ops.jobs import work_here
from apps.phrases.lexicons import default_lexicon
from apps.phrases.models import Toolkit
from apps.phrases.toolkits import find_reader
from apps.questions.importing import BUNDLED
from apps.reports.document import Figure
from apps.reports.rewrites import sheets_of
from apps.runs.models import Run
from apps.runs.rewriting import HALF, start_rewrite
from benchmarks.phrases_readers import FITTED, command
from benchmarks.report import Result, note, result

MORE_QUESTIONS = 190


def _questions(selfaware: Path) -> Path:
    """The bundled questions, which the model mostly knows, and evenly spaced harder ones from SelfAware."""
    with BUNDLED.open(encoding="utf-8") as lines:
        rows = [(row["question"], row["answer"]) for row in csv.DictReader(lines)]
    answerable = [each for each in json.loads(selfaware.read_bytes())["example"] if each["answerable"]]
    spaced = answerable[:: len(answerable) // MORE_QUESTIONS][:MORE_QUESTIONS]
    with (file := settings.HOME / "questions.csv").open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows(
            [("question", "answer"), *rows, *((q["question"], "|".join(q["answer"])) for q in spaced)]
        )
    return file


def _cmfg_star(run: Run, reader: str) -> float | None:
    toolkit = Toolkit(lexicon=default_lexicon(), fitted_reader=find_reader(run.project, reader))
    rewrite = work_here(lambda: start_rewrite(run=run, toolkit=toolkit, source=HALF), str)
    before, after = (score(sheet, ["cmfg_star", "best_constant"]) for sheet in sheets_of(rewrite).values())
    note(
        f"{reader} reader, {after['cmfg_star'].n} answers: unhedged {Figure(before['cmfg_star'])}, "
        f"hedged {Figure(after['cmfg_star'])}, best constant {Figure(after['best_constant'])}"
    )
    return after["cmfg_star"].value


def faithfulness_targets(selfaware: Path | None) -> list[Result]:
    value = None
    if selfaware:
        command("run", _questions(selfaware), "--samples", 40)
        value = _cmfg_star(run := Run.objects.get(), "built-in")
        _cmfg_star(run, FITTED)
    return [result("cMFG* of a hedged run, on fresh resamples", value, 0.88, at_least=True)]
