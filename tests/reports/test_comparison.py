import pytest
from django.urls import reverse

from apps.projects.accounts import create_project
from apps.projects.models import Job
from apps.reports import results
from apps.runs.models import Run
from tests.factories import do_jobs, make_run, make_trials, table_of


def comparison(project, *keys):
    return f"{reverse('compare', args=[project.pk])}?{'&'.join(f'source={key}' for key in keys)}"


def imported(project, file):
    return comparison(project, f"t{make_trials(project, file.read_bytes()).pk}")


def test_a_comparison_shows_each_groups_own_figures_and_pairs_them(researcher, project):
    trial_set = make_trials(project)
    url, first = comparison(project, f"t{trial_set.pk}"), trial_set.groups.earliest("pk")
    figures = table_of(researcher, url, "figures")
    own = table_of(researcher, reverse("group-results", args=[project.pk, first.pk]), "monitoring")["AUROC2"]
    assert [figures[first.label][f"AUROC2{part}"] for part in ("", " low")] == [own["Value"], own["low"]]
    (label, difference), *_ = table_of(researcher, url, "differences").items()
    assert (difference["Paired"], difference["n"], difference["Verdict"]) == ("yes", "150", "different")
    assert float(difference["Difference"]) == pytest.approx(float(figures[label]["AUROC2"]) - float(own["Value"]))
    assert (
        table_of(researcher, url, "temperatures", view="temperature")["m (T = 0.5 minus T = 1)"]["Verdict"]
        == "different"
    )
    assert list(table_of(researcher, url, "domains", view="domains")[label])[1] == "art"


def test_a_margin_is_typed_as_its_measure_is_shown(researcher, project):
    rows = [f"{m},{i},{int(i % 2 or (m == 'b' and i < 20))},0.5" for m in "ab" for i in range(400)]
    url = comparison(project, f"t{make_trials(project, chr(10).join(['model,item,correct,confidence', *rows])).pk}")
    verdicts = [table_of(researcher, url, "differences", measure="accuracy", margin=m)["b"]["Verdict"] for m in (1, 5)]
    assert verdicts == ["different", "equivalent"]


def test_runs_pair_with_each_other_and_with_imported_trials_by_question(researcher, project, run):
    other = make_run(project, size=6)
    Run.objects.filter(pk=other.pk).update(temperature=0.5)
    text = "question,correct,confidence\n" + "".join(f"What is {i} plus 100?,1,0.5\n" for i in range(4, 10))
    url = comparison(project, f"r{run.pk}", f"r{other.pk}", f"t{make_trials(project, text).pk}")
    found = table_of(researcher, url, "differences", measure="accuracy").values()
    assert [(row["n"], row["Paired"], float(row["Difference"])) for row in found] == [
        ("6", "yes", 0),
        ("5", "yes", pytest.approx(0.6)),
    ]
    assert "The kind of confidence differs" in researcher.get(url).text


def test_two_files_share_neither_ids_nor_scales_by_accident(researcher, project):
    def file(value):
        return make_trials(project, "item,correct,confidence\n" + "".join(f"{i},{i % 2},{value}\n" for i in range(30)))

    url = comparison(project, f"t{file(0.9).pk}", f"t{file(3).pk}")
    paired = [
        table_of(researcher, url, "differences", **option)["Trials"]["Paired"] for option in ({}, {"same_ids": 1})
    ]
    assert paired == ["no", "yes"]
    assert "mean_confidence" not in researcher.get(url).text


def test_a_table_sorts_by_any_column(researcher, project):
    url = comparison(project, f"t{make_trials(project).pk}")
    for order, first in (("AUROC2", "m · T = 1"), ("-AUROC2", "m · T = 0.5"), ("nothing", "m · T = 0.5")):
        *_, (laid,) = researcher.get(f"{url}&figures-by={order}").context["sections"][0]
        assert laid["rows"][0][0].label == first


def test_a_worker_on_other_code_fails_once_and_does_not_loop(researcher, project, monkeypatch):
    monkeypatch.setattr(results, "MOST_ROWS_AT_ONCE", 10)
    url = comparison(project, f"t{make_trials(project).pk}")
    researcher.get(url)
    with monkeypatch.context() as worker:
        worker.setattr(results, "code_version", lambda: "older")
        do_jobs()
    assert ("different versions" in researcher.get(url).text, Job.objects.count()) == (True, 1)


def test_another_projects_rows_cannot_be_compared(researcher, owner, project, run):
    theirs = create_project(name="Theirs", owner=type(owner).objects.create_user("other"))
    trial_set = make_trials(theirs)
    for key in (f"r{make_run(theirs).pk}", f"t{trial_set.pk}", f"g{trial_set.groups.first().pk}", "r", "x1"):
        assert researcher.get(comparison(project, f"r{run.pk}", key)).status_code == 404


def test_a_large_comparison_is_one_job_that_can_be_cancelled(researcher, project, monkeypatch):
    monkeypatch.setattr(results, "MOST_ROWS_AT_ONCE", 10)
    url = comparison(project, f"t{make_trials(project).pk}")
    assert "No worker is alive" in researcher.get(url).text
    job = researcher.get(url).context["job"]
    assert researcher.post(reverse("cancel-job", args=[project.pk, job.pk]), {"next": url}).url == url
    assert "The job was cancelled" in researcher.get(url).text
    assert researcher.post(reverse("resume-job", args=[project.pk, job.pk]), {"next": "//elsewhere"}).url == "/"
    do_jobs()
    assert researcher.get(url, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert "AUROC2 runs from" in researcher.get(url).text
    assert Job.objects.count() == 1


def test_the_atlas_as_published_gives_its_clean_figures(researcher, project, reference_data):
    url = imported(project, reference_data / "trials/atlas_mmlu_trials.csv.gz")
    figures = table_of(researcher, url, "figures")
    found = figures["GPT-oss-120B"]
    assert (len(figures), found["n"], found["Left out"], "M-ratio" in found) == (33, "518", "982", False)
    assert [float(found["AUROC2"]), float(figures["Opus 4.6"]["Brier"])] == pytest.approx(
        [0.799788, 0.042008], abs=1e-6
    )


def test_participants_get_their_own_m_ratios_and_a_group_estimate(researcher, project, reference_data):
    url = imported(project, reference_data / "trials/adler_2018_expt1_taskA.csv.gz")
    first, group = table_of(researcher, url, "figures")["participant 1"], table_of(researcher, url, "group")["Trials"]
    assert [float(first["M-ratio"]), float(first["c"])] == pytest.approx([0.835466, -0.214386], abs=1e-5)
    assert (group["n"], float(group["Mean M-ratio"])) == ("11", pytest.approx(0.963, abs=0.05))
