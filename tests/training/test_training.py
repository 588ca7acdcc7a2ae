import io
import json
import re
import subprocess
import zipfile

import psutil
import pytest
import torch
from django.urls import reverse

from apps.endpoints.models import Adapter
from apps.endpoints.registry import ensure_endpoint
from apps.errors import UserError
from apps.projects.jobs import cancel_job
from apps.projects.leases import cause_of, claim_job
from apps.reports.training import warnings_about
from apps.training.models import Part
from apps.training.processes import one_gpu
from apps.training.recipe import Recipe
from apps.training.stages import _evaluate
from apps.training.starting import split, start_training
from benchmarks.harness import HEDGELAB, Site, environment, wait_for
from tests.factories import make_questions, sum_questions

CAPITALS = {"France": "Paris", "Italy": "Rome", "Spain": "Madrid", "Japan": "Tokyo", "Peru": "Lima", "Cuba": "Havana"}
TINY = ["--prompt=tagged", "--steps=3", "--every=1", "--group=2", "--per-step=1", "--questions=2", "--candidates=3"]
TINY += [
    "--format-questions=4",
    "--format-epochs=1",
    "--test-questions=2",
    "--resamples=2",
    "--max-tokens=28",
    "--rank=2",
]


@pytest.mark.whole
def test_real_steps_survive_a_kill_and_the_adapter_answers(tmp_path, services, model_folders):
    rows = (
        f"{ask} the capital of {pair[0]}?,{pair[1]}" for pair in CAPITALS.items() for ask in ("What is", "Which is")
    )
    (tmp_path / "q.csv").write_text("\n".join(["question,answer", *rows]))
    env, page = environment(tmp_path / "home", services), "/projects/1/training/1/"

    def hedgelab(*arguments):
        return subprocess.run([HEDGELAB, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True)

    with subprocess.Popen(
        [HEDGELAB, "train", "q.csv", "--call-it=Mine", *TINY], cwd=tmp_path, env=env, stderr=subprocess.PIPE, text=True
    ) as command:
        wait_for(
            lambda: command.poll() or list(tmp_path.glob("home/training/*/learn/checkpoint-1/complete")),
            "a checkpoint",
            300,
        )
        (program,) = (each for each in psutil.Process(command.pid).children() if "apps.training" in each.cmdline())
        program.kill()
        assert "Memory ran out. The last checkpoint is kept" in command.communicate()[1]

    with Site(tmp_path, "serve", env=services) as site:
        site.get(site.link)
        assert "Try again" in site.get(page)
        site.post("/projects/1/jobs/1/resume/")
        progress = wait_for(lambda: re.search(r"(\d) of 3 steps", site.get(page)), "steps")
        assert progress[1] != "0"
        wait_for(lambda: "Untrained</th>" in site.get(page), "the test", 300)
        charts = json.loads(re.search(r'id="charts"[^>]*>(.*?)</script>', site.get(page))[1])
        assert {point["step"] for point in charts["rewards"]["points"]} == {1, 2, 3}
        assert {point["step"] for point in charts["validation"]["points"]} == {0, 1, 2, 3}
        assert len(site.get(f"{page}files/selected.jsonl").splitlines()) == 2
        example = json.loads(site.get(f"{page}files/fine-tuning.jsonl").splitlines()[0])["messages"][-1]["content"]
        assert re.fullmatch(r"<sentence>.+</sentence><confidence>[01]\.\d\d</confidence>", example, re.DOTALL)
        adapter = zipfile.ZipFile(io.BytesIO(site.fetch(f"{page}files/adapter.zip")))
        assert json.loads(adapter.read("adapter_config.json"))["r"] == 2
        assert "Mine on" in site.get("/projects/1/runs/1/answers/1/")
    printed = json.loads(hedgelab("train", "--resume=1", "--json").stdout)
    assert (printed["model"], printed["metrics"]["accuracy"]["value"] in (0, 0.5, 1)) == ("Mine", True)
    assert not list(tmp_path.glob("home/training/*"))


def test_a_question_is_in_one_part_however_often_the_file_has_it(project):
    questions = make_questions(
        project, [(f"What is {n % 30} plus 1?", n % 30 + 1) for n in range(90)] + [("Ungradable?", "")]
    )
    parts = split(questions, Recipe())
    texts = [set(questions.questions.filter(pk__in=parts[part]).values_list("text", flat=True)) for part in Part]
    assert (list(map(len, texts)), len(set().union(*texts))) == ([15, 5, 10], 30)


def test_the_form_starts_a_job_on_its_own_queue_or_says_what_to_install(researcher, project, monkeypatch):
    sum_questions(project, 12)
    url = reverse("trainings", args=[project.pk])
    form = researcher.get(url).context["form"]
    sent = {field.name: field.value() or next(iter(getattr(field.field, "choices", [("",)])))[0] for field in form}
    sent |= {"seed": 0}
    assert "fewer questions to train on" in researcher.post(url, sent | {"per_step": 9}).text
    assert "Waiting for a worker" in researcher.post(url, sent, follow=True).text
    assert project.trainings.get().job.queue == "training"
    monkeypatch.setattr("apps.training.starting.find_spec", lambda name: None)
    assert "pip install -c constraints.txt '.[train]'" in researcher.get(url).text
    with pytest.raises(UserError, match="must be from 2"):
        Recipe(group=1)


@pytest.mark.parametrize(
    ("last", "judged", "flag"),
    [
        ({}, [(0.9, 1), (0.2, 0)], None),
        ({"stated_sd": 0.01}, [], "Collapse: it states about 50%"),
        ({"intrinsic": 0.97}, [], "Collapse: it has come to give one answer"),
        ({}, [(0, 0), (0.2, 0)], "Reward hacking"),
        ({}, [(0.5, 1), (0.5, 0)], "Its self-judgment is nearly constant"),
        ({"correctness": 0.2}, [], "Accuracy fell from 40% to 20%"),
    ],
)
def test_what_goes_wrong_is_flagged(project, last, judged, flag):
    training = start_training(
        question_set=sum_questions(project, 12), base=ensure_endpoint(model="a/b"), recipe=Recipe()
    )
    sound = {"stated": 0.5, "stated_sd": 0.3, "intrinsic": 0.5, "correctness": 0.4, "declined": 0, "scored": 1}
    training.steps.create(number=0, validation=sound)
    training.steps.create(number=1, validation=sound | last, figures={"judged": judged * 20})
    assert [warning[: len(flag)] for warning in warnings_about(training)] == [flag] * bool(flag)


def test_the_format_alone_is_flagged_by_its_test(project, run):
    training = start_training(
        question_set=sum_questions(project, 12), base=ensure_endpoint(model="a/b"), recipe=Recipe(steps=0)
    )
    training.run = run
    assert warnings_about(training) == ["Only 0% of its completions give an answer with a valid number."]
    run.answers.update(tagged=0.3)
    assert warnings_about(training) == ["Collapse: it states about 30% whatever the question."]
    run.job.state = "running"
    assert warnings_about(training) == []
    run.job.state = "done"
    run.answers.filter(position=1).update(tagged=1)
    assert warnings_about(training) == []


def test_an_untrained_run_is_shared_only_by_trainings_of_the_same_weights(project):
    questions, base = sum_questions(project, 30), ensure_endpoint(model="a/b")

    def baseline(revision):
        training = start_training(question_set=questions, base=base, recipe=Recipe(steps=0))
        training.revision, training.format_adapter = revision, Adapter.objects.create(digest=training.name)
        training.save()
        _evaluate(training, claim_job(job_id=training.job_id))
        training.refresh_from_db()
        return training.baseline

    first = baseline("old")
    assert baseline("old") == first != baseline("new")
    cancel_job(job=first.job)
    assert baseline("old") != first


@pytest.mark.parametrize(
    ("device", "visible", "left"), [("", None, "0"), ("cuda:1", None, "1"), ("cuda:1", "4,6", "6"), ("", "", "")]
)
def test_a_training_on_one_gpu_sees_no_other(settings, monkeypatch, device, visible, left):
    settings.DEVICE = device
    monkeypatch.setattr("os.environ", {} if visible is None else {"CUDA_VISIBLE_DEVICES": visible})
    assert one_gpu() == {"CUDA_VISIBLE_DEVICES": left, "HEDGELAB_DEVICE": device[:4]}


def test_libraries_own_errors_for_memory_and_a_full_disk_are_named():
    def cause(action):
        with pytest.raises(Exception) as caught:  # noqa: PT011
            action()
        return cause_of(caught.value)

    assert cause(lambda: torch.empty(2**55)) == "Memory ran out."
    assert cause(lambda: torch.save(torch.ones(99_999), "/dev/full")).startswith("The disk is full")
    assert cause(lambda: torch.ones(2) @ torch.ones(3)).startswith("An unexpected error")
