"""The job behind a run. This module loads torch, so only a model worker or `hedgelab run` imports it."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from apps.llm.generation import ModelError, Sampling
from apps.llm.optional import local_extra
from apps.llm.prompts import build_chat
from apps.projects.leases import Lease
from apps.runs.models import Run
from apps.runs.scoring import score_answer

with local_extra():
    from apps.llm.hub import fetch_model
    from apps.llm.local import LocalModel
    from apps.llm.nli import EntailmentModel

Loaded = TypeVar("Loaded")

# Questions are read and tokenised this many at a time, so that memory does not grow with the set.
WINDOW = 500
MB = 1_000_000

_loaded: dict[str, tuple[tuple[Path, str], Any]] = {}


def execute_run(lease: Lease) -> None:
    """Answer the questions that have no answer yet. Each is saved whole as it finishes."""
    run = Run.objects.select_related("endpoint", "lexicon", "question_set").get(job=lease.job_id)
    model = _load(lease, run, "model", run.endpoint.model, LocalModel)
    judge = _load(lease, run, "judge", run.judge, EntailmentModel)
    sampling = Sampling(run.resamples + 1, run.temperature, run.max_tokens, run.seed)
    done = run.answers.count()
    lease.report("Answering", done, run.size, "questions")
    for start in range(0, run.size, WINDOW):
        window = run.question_set.questions.filter(position__gt=start, position__lte=min(start + WINDOW, run.size))
        questions = {q.position: q for q in window.exclude(answer__run=run).order_by("position")}
        chats = {position: build_chat(run.prompt, question.as_asked) for position, question in questions.items()}
        for position, generations in model.generate(chats, sampling, on_step=lease.checkpoint):
            scored = score_answer(run, questions[position], generations, judge)
            with lease.saving():
                scored.save()
            done += 1
            lease.report("Answering", done, run.size, "questions")


def _load(lease: Lease, run: Run, role: str, name: str, load: Callable[[Path], Loaded]) -> Loaded:
    """Fetch and load a model, keeping the latest of each role in memory for the next run."""
    title = f"the {role}, {name.rpartition('/')[2]}"
    folder = fetch_model(name, lambda done, total: lease.report(f"Downloading {title}", done // MB, total // MB, "MB"))
    revision = _revision(folder)
    if run.revisions.get(role, revision) != revision and run.answers.exists():
        raise ModelError(f"The files of {name} have changed since this run began. Start a new run.")
    run.revisions[role] = revision
    run.save(update_fields=["revisions"])
    if role not in _loaded or _loaded[role][0] != (folder, revision):
        _loaded.pop(role, None)  # Free the old model first: two may not fit.
        lease.report(f"Loading {title}")
        _loaded[role] = ((folder, revision), load(folder))
    return cast(Loaded, _loaded[role][1])


def _revision(folder: Path) -> str:
    """The commit of a downloaded model, or a fingerprint of the weights in a folder."""
    if folder.parent.name == "snapshots":
        return folder.name
    files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.glob("*.safetensors")]
    return f"folder-{hashlib.sha256(repr(sorted(files)).encode()).hexdigest()[:12]}"
