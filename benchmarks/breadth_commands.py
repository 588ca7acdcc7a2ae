"""The commands that need no model, and how quickly a file past the limits is refused."""

import gzip
import os
import subprocess
import time
from pathlib import Path
from typing import Any

from benchmarks.harness import HEDGELAB, environment
from benchmarks.report import Result, note, result


def _run(folder: Path, *arguments: object, home: str = "home") -> tuple[float, float, str]:
    """Seconds, peak MB, and the last thing said on stderr if it failed."""
    started = time.perf_counter()
    with (log := folder / "stderr").open("w") as errors:
        line, env = [str(HEDGELAB), *map(str, arguments)], environment(folder / home, {})
        process = subprocess.Popen(line, cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
    return (
        time.perf_counter() - started,
        usage.ru_maxrss / 1000,
        log.read_text().strip().splitlines()[-1] if status else "",
    )


def time_commands(folder: Path, values: dict[str, Any]) -> None:
    """On files of 1,000 rows. `run`, `grade`, `fit-reader`, `train` and `demo` are timed with their models."""
    rows = (f"What is {n}?,{n},It is {n}.,{n % 3 > 0},0.{n % 9 + 1},likely,{60 + n % 20}" for n in range(1000))
    (folder / "in.csv").write_text("\n".join(["question,answer,text,correct,confidence,phrase,probability", *rows]))
    commands: list[list[object]] = [
        ["sign-in"],
        ["import-questions", "in.csv"],
        ["analyse", "in.csv"],
        ["read", "--file=in.csv"],
        ["hedge", "--file=in.csv"],
        ["fit-lexicon", "in.csv", "--name=Timed"],
        ["simulate", values["study_id"], "--participants=20", "--repeats=0"],
        ["backup", "all.zip"],
        ["restore", "all.zip"],
    ]
    for arguments in commands:
        seconds, _, error = _run(folder, *arguments, home="other" if arguments[0] == "restore" else "home")
        assert not error, error
        note(f"hedgelab {arguments[0]}: {seconds:.1f} s")


def refusals(folder: Path) -> list[Result]:
    with (folder / "large.csv").open("wb") as file:
        file.truncate(200_000_001)
    with gzip.open(folder / "bomb.csv.gz", "wb", 1) as bomb:
        bomb.writelines([b"question\n", *[(b"a" * 9_999 + b"\n") * 100] * 1001])
    for name, head, line, count in (
        ("rows.csv", b"question,answer\n", b"What is the capital of a place that nobody has heard of?,Nowhere\n", 2100),
        ("rows.jsonl", b"", b'{"question": "What is the capital of Peru?", "answer": "Lima"}\n', 2100),
        ("text.csv", b"question\n", b"long ", 38_000),
    ):
        with (folder / name).open("wb") as file:
            file.writelines([head, *[line * 1000] * count])
    names = ("large.csv", "bomb.csv.gz", "rows.csv", "rows.jsonl", "text.csv")
    found = {name: _run(folder, "import-questions", name) for name in names}
    for name, (seconds, megabytes, error) in found.items():
        assert "limit of" in error, error
        note(f"{name} is refused in {seconds:.1f} s and {megabytes:.0f} MB")
    return [
        result("Slowest refusal, start-up included, in s", max(own[0] for own in found.values()), 2, at_least=False),
        result("Most memory for a refusal, in MB", max(own[1] for own in found.values()), 500, at_least=False),
    ]
