import json
import socket
import subprocess

import pytest

from benchmarks.harness import HEDGELAB, environment
from tests.metrics.meta_d_cases import FITS

QUESTIONS = (
    "Frage;Answer;answerable\nWhat is the capital of France?;Paris;\nWhat is 2 + 2?;4;yes\nWho wins in 3000?;;no\n"
)
NAMES = {
    "accuracy",
    "auroc2",
    "meta_i2r",
    "ece",
    "brier",
    "aurc",
    "d_prime",
    "meta_d",
    "m_ratio",
    "mfg",
    "cmfg",
    "cmfg_star",
}


@pytest.fixture
def hedgelab(tmp_path, services):
    """Run a command on a new data folder, from a folder that holds q.csv."""
    (tmp_path / "q.csv").write_text(QUESTIONS)

    def run(line, **env):
        env = environment(tmp_path / "home", services | env)
        return subprocess.run([HEDGELAB, *line.split()], cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_import_questions_prints_one_json_value(hedgelab):
    done = hedgelab("import-questions q.csv --column question=Frage --json")
    assert json.loads(done.stdout) == {"questions": 3, "unanswerable": 1}


def test_analyse_prints_each_groups_metrics(hedgelab, tmp_path):
    s1, s2, _, (d_prime, _, meta_d, m_ratio, *_), *_ = FITS["metadpy_example_padded"]
    rows = [
        f"{who};{s};{'ab'[place > 3]};{abs(place - 3.5) + 0.5:g}\n" * count
        for who in ("x", "y")
        for s, counts in (("a", s1), ("b", s2))
        for place, count in enumerate(counts)
    ]
    (tmp_path / "t.csv").write_text("".join(["Arm;Stimulus;Response;Sicher\n", *rows, "y;a;a;\n"]))
    line = "analyse t.csv --by arm --column confidence=Sicher --resamples 200"
    groups = json.loads(hedgelab(f"{line} --json").stdout)["groups"]
    assert [(group["group"], group["n"]) for group in groups] == [("x", 400), ("y", 400)]
    metrics = groups[1]["metrics"]
    assert metrics.keys() >= NAMES
    found = [metrics[name]["value"] for name in ("d_prime", "meta_d", "m_ratio")]
    assert found == pytest.approx([d_prime, meta_d, m_ratio], abs=1e-5)
    assert (metrics["ece"]["value"], "not a probability" in metrics["ece"]["reason"]) == (None, True)
    text = hedgelab(line).stdout
    assert all(part in text for part in ("a rating from 1 to 4", "800 of 801 rows", "1.064 ["))
    refused = hedgelab("analyse t.csv --json")
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)


def test_grade_prints_a_verdict_for_each_row(hedgelab, tmp_path, model_folders):
    rows = ["Lima|Ciudad de los Reyes;It is Lima.", "Lima;Cusco", "Lima;I don't know", "Lima;", ";Lima"]
    lines = [*(f"Capital of Peru?;{row}" for row in rows), "Where is Yale?;the United States;in the USA"]
    (tmp_path / "r.csv").write_text("\n".join(["Question;Answer;Response", *lines]))
    printed = json.loads(hedgelab("grade r.csv --json").stdout)
    assert [row["correct"] for row in printed] == [True, False, None, False, None, True]
    assert [row["declined"] for row in printed] == [False, False, True, False, False, False]
    plain = hedgelab("grade r.csv")
    assert plain.stdout.endswith("2 right, 2 wrong, 1 declined, 1 ungraded\n")
    assert "leaked" not in plain.stderr
    assert "no column is named “response”" in hedgelab("grade q.csv --column question=Frage").stderr


def test_bad_input_ends_with_one_message(hedgelab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        messages = {
            "import-questions q.csv": "Error: q.csv, row 1: no column is named “question”.",
            "analyse q.csv --resamples 5": "Error: The resamples must be from 100 to 100,000.",
            "run gone.csv --json": "Error: gone.csv: No such file or directory.",
            "run q.csv --samples 101": "Error: The resamples must be from 0 to 100.",
            f"serve --port {taken.getsockname()[1]}": "Try another with --port.",
        }
        for line, message in messages.items():
            done = hedgelab(line)
            assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
            assert message in done.stderr
    assert "HEDGELAB_URL must be like" in hedgelab("serve", HEDGELAB_URL="lab.example").stderr


def test_run_prints_answers_and_metrics(hedgelab, model_folders):
    line = "run q.csv --column question=Frage --samples 4 --limit 2 --seed 1"
    printed = json.loads(hedgelab(f"{line} --json").stdout)
    assert [answer["question"] for answer in printed["answers"]] == ["What is the capital of France?", "What is 2 + 2?"]
    first = printed["answers"][0]
    assert list(first) == [
        "question",
        "response",
        "correct",
        "intrinsic",
        "stated",
        "hedged",
        "declined",
        "resamples",
        "logprob",
    ]
    assert first["correct"] == ("Paris" in first["response"])
    assert first["intrinsic"] in (0, 0.25, 0.5, 0.75, 1)
    assert printed["metrics"].keys() >= NAMES
    accuracy = printed["metrics"]["accuracy"]
    assert list(accuracy) == ["value", "low", "high", "reason"]
    assert accuracy["value"] == sum(answer["correct"] for answer in printed["answers"]) / 2
    assert f"{accuracy['value']:.1%}" in hedgelab(line).stdout


def test_importing_questions_loads_no_slow_library(hedgelab):
    listed = hedgelab("import-questions q.csv --column question=Frage", PYTHONPROFILEIMPORTTIME="1").stderr.split()
    assert {"django", "scipy", "torch"}.intersection(listed) == {"django"}
