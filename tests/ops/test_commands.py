import json
import socket
import subprocess

import pytest

from benchmarks.harness import HEDGELAB, environment

QUESTIONS = (
    "Frage;Answer;answerable\nWhat is the capital of France?;Paris;\nWhat is 2 + 2?;4;yes\nWho wins in 3000?;;no\n"
)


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


def test_bad_input_ends_with_one_message(hedgelab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        messages = {
            "import-questions q.csv": "Error: q.csv, row 1: no column is named “question”.",
            "run gone.csv --json": "Error: gone.csv: No such file or directory.",
            "run q.csv --samples 101": "Error: The resamples must be from 1 to 100.",
            f"serve --port {taken.getsockname()[1]}": "Try another with --port.",
        }
        for line, message in messages.items():
            done = hedgelab(line)
            assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
            assert message in done.stderr
    assert "HEDGELAB_URL must look like" in hedgelab("serve", HEDGELAB_URL="lab.example").stderr


def test_run_prints_answers_and_metrics(hedgelab, model_folders):
    line = "run q.csv --column question=Frage --samples 4 --limit 2 --seed 1"
    printed = json.loads(hedgelab(f"{line} --json").stdout)
    assert [answer["question"] for answer in printed["answers"]] == ["What is the capital of France?", "What is 2 + 2?"]
    first = printed["answers"][0]
    assert list(first) == ["question", "response", "correct", "intrinsic", "stated", "hedged"]
    assert first["correct"] == ("Paris" in first["response"])
    assert first["intrinsic"] in (0, 0.25, 0.5, 0.75, 1)
    assert list(printed["metrics"]) == ["accuracy", "auroc2", "ece", "brier", "mfg", "cmfg", "cmfg_star"]
    accuracy = printed["metrics"]["accuracy"]
    assert list(accuracy) == ["value", "low", "high", "reason"]
    assert accuracy["value"] == sum(answer["correct"] for answer in printed["answers"]) / 2
    assert f"{accuracy['value']:.1%}" in hedgelab(line).stdout
