"""How many calls `hedgelab run` makes to a scripted server, and how fast."""

import json
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import HEDGELAB, environment
from benchmarks.report import Result, note, result
from benchmarks.scripted import ScriptedServer

LATENCY, CONNECTIONS = 0.2, 64


def run(dialect: str, questions: int) -> tuple[float, float]:
    """Calls a question, and the share of the ideal rate from the first of them to the last."""
    with TemporaryDirectory() as folder, ScriptedServer(dialect, latency=LATENCY) as server:
        rows = "".join(f"What is {i} plus 100?,{i + 100}\n" for i in range(questions))
        (file := Path(folder, "q.csv")).write_text(f"question,answer\n{rows}")
        command = [
            str(HEDGELAB),
            "run",
            str(file),
            f"--base-url={server.url}",
            f"--concurrency={CONNECTIONS}",
            "--json",
        ]
        started = time.perf_counter()
        done = subprocess.run(command, env=environment(Path(folder), {}), capture_output=True, check=True)
        whole = time.perf_counter() - started
    assert sum(answer["intrinsic"] is not None for answer in json.loads(done.stdout)["answers"]) == questions
    assert server.most_open <= CONNECTIONS
    calls = server.work
    seconds = max(call.ended for call in calls) - calls[0].started
    share = len(calls) * LATENCY / CONNECTIONS / seconds
    note(
        f"{dialect}, {questions:,} questions: {len(calls):,} calls in {seconds:.1f} s, {share:.1%} of the ideal rate; "
        f"{len(server.requests) - len(calls)} calls to test the server; the whole command took {whole:.1f} s"
    )
    return len(calls) / questions, share


def remote_targets() -> list[Result]:
    single = [run("ollama", questions) for questions in (100, 1000)]
    several = run("vllm", 448)
    return [
        result("Calls a question, one sample a call", max(calls for calls, _ in single), 21, at_least=False),
        result("Calls a question, where n works", several[0], 2, at_least=False),
        result("Share of the ideal call rate, one sample a call", min(s for _, s in single), 0.9, at_least=True),
        result("Share of the ideal call rate, 21 samples a call", several[1], 0.9, at_least=True),
    ]
