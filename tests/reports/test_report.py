from html import unescape

import pytest
from django.urls import reverse
from sklearn.metrics import roc_auc_score

from apps.runs.models import Answer
from tests.factories import make_trials, read_csv, table_of


def report_of(trial_set):
    return reverse("group-results", args=[trial_set.project_id, trial_set.groups.earliest("pk").pk])


def listed(client, href):
    return client.get(href).context["page"].paginator.object_list


def test_a_runs_figures_follow_from_its_exported_answers(researcher, run):
    answers, samples = (
        read_csv(researcher.get(reverse("run-csv", args=[run.project_id, run.pk, name])))
        for name in ("answers", "samples")
    )
    correct, intrinsic = ([float(row[name]) for row in answers] for name in ("correct", "intrinsic"))
    assert (correct, intrinsic) == ([1, 0] * 4, [0.25, 0.5, 0.75, 1, 0, 0.25, 0.5, 0.75])
    assert [float(row["knowledge"]) for row in answers] == [0.25, 0, 0.75, 0, 0, 0, 0.5, 0]
    assert [row["logprobs"] for row in samples] == ["[-0.5]"] * 40
    url = reverse("run-results", args=[run.project_id, run.pk])
    monitoring, star = table_of(researcher, url, "monitoring"), table_of(researcher, url, "expression")["cMFG*"]
    assert (monitoring["Accuracy"]["Value"], monitoring["Accuracy"]["n"]) == ("0.5", "8")
    assert float(monitoring["AUROC2"]["Value"]) == pytest.approx(roc_auc_score(correct, intrinsic))
    assert float(table_of(researcher, url, "calibration")["ECE"]["Value"]) == pytest.approx(3 / 8)
    assert float(star["Hedged"]) > 0.9 > 0.6 > float(star["Original"])
    assert table_of(researcher, url, "monitoring", signal="stated")["AUROC2"]["Value"] == "0.5"
    latex = researcher.get(url, {"signal": "stated", "download": "monitoring.tex"})
    assert "scripted on Sums, T = 1, stated confidence. Monitoring" in latex.text
    assert "stated-confidence-monitoring.tex" in latex["Content-Disposition"]
    known = table_of(researcher, url, "knowledge")["All questions"]
    assert [known[state] for state in ("Mastered", "Confused", "Missing")] == ["0.0", "0.375", "0.625"]


def test_a_report_follows_its_rows(researcher, run):
    url = reverse("run-results", args=[run.project_id, run.pk])
    assert "Of 8 graded answers, 50.0%" in researcher.get(url).text
    Answer.objects.filter(correct=False, intrinsic=1).update(correct=None, grade_reason="Unclear.")
    run.note_change()
    page = researcher.get(url).text
    assert "Of 7 graded answers, 57.1%" in page
    assert "No grade for 1 of the answers: “Unclear.”" in page
    position = Answer.objects.get(correct=None).question.position
    researcher.post(reverse("mark-answer", args=[run.project_id, run.pk, position]), {"mark": "right"})
    assert "Of 8 graded answers, 62.5%" in researcher.get(url).text


def test_open_ended_answers_get_an_m_ratio_only_as_a_labelled_replication(researcher, project, run):
    page = researcher.get(reverse("run-results", args=[project.pk, run.pk])).text
    assert "withdrew it" in page
    assert reverse("pose-two-choice", args=[project.pk, run.question_set_id]) in page
    url = report_of(make_trials(project))
    assert researcher.get(url, {"download": "replication.csv"}).status_code == 404
    assert float(table_of(researcher, url, "replication", replicate=1)["“M-ratio” (withdrawn method)"]["Value"]) > 0


@pytest.mark.parametrize("source", ["run", "group"])
def test_each_point_links_to_just_the_answers_that_it_counts(researcher, project, run, source):
    url = report_of(make_trials(project)) if source == "group" else reverse("run-results", args=[project.pk, run.pk])
    charts = researcher.get(url).context["charts"]
    counted = {"reliability": "n", "risk-coverage": "n", "usage": "answers", "stated-intrinsic": "n"}
    for name, field in (counted | ({"by-domain": "n"} if source == "group" else {})).items():
        for point in charts[name]["points"][:: 1 + len(charts[name]["points"]) // 8]:
            assert listed(researcher, point["href"]).count() == point[field], (name, point)
    for point in charts["knowledge-map"]["points"] if source == "run" else ():
        assert listed(researcher, point["href"]).count() == point["share"] * 8


def test_answers_can_be_searched_filtered_and_sorted(researcher, run):
    def positions(query):
        return [row.position for row in listed(researcher, f"{reverse('run', args=[run.project_id, run.pk])}?{query}")]

    assert positions("q=IS+3+plus") == positions("q=103") == [3]
    assert positions("grade=wrong&sort=-intrinsic") == [4, 8, 2, 6]
    assert positions("intrinsic_from=25&intrinsic_to=50&state=confused") == [1, 7]
    assert positions("q=%25") == []
    assert positions("sort=run&intrinsic_from=NaN&grade=x&q=%00") == list(range(1, 9))


@pytest.mark.parametrize(
    "text",
    [
        "correct,confidence\n1,0.9\n",
        "correct,confidence\n" + "1,0.9\n0,0.9\n" * 30,
        "correct,confidence,domain\n" + "0,4,a\n0,2,b\n" * 30,
        "correct,confidence\n1,\n,0.5\n",
        "stimulus,response,confidence,domain\n" + "a,a,3,x\nb,b,1,y\n" * 30,
        "stimulus,response,confidence\na,b,-0.5\n",
        "stated,intrinsic,domain\n0.5,0.5,a\n0.2,,b\n",
        "stated,intrinsic\n0.5,\n",
    ],
)
def test_degenerate_trials_get_a_report_and_a_comparison(researcher, project, run, text):
    trial_set = make_trials(project, text)
    compare = f"{reverse('compare', args=[project.pk])}?source=r{run.pk}&source=t{trial_set.pk}&margin=0.1"
    for url in (f"{report_of(trial_set)}?replicate=1", compare, f"{compare}&baseline=g{trial_set.groups.get().pk}"):
        page = researcher.get(f"{url}&download=report.html")
        assert "NaN" not in page.text.rpartition("</main>")[0]
        assert "nan" not in " ".join(page.context["document"].summary).split()


def test_rows_with_missing_values_are_counted(researcher, project):
    text = "correct,confidence,exclude\n1,.9,\n0,.2,\n1,,\n,.4,\n0,.5,1\n"
    page = researcher.get(report_of(make_trials(project, text))).text
    assert "Of 2 graded trials, 50.0%" in page
    for reason in ("no grade", "no confidence", "flagged in “exclude”"):
        assert f"Left out, {reason}: 1 of 5 rows." in page


def test_the_threshold_follows_the_target_and_a_bad_target_is_named(researcher, project):
    url = report_of(make_trials(project))
    low, high = (
        float(table_of(researcher, url, "threshold", target=t)["Best guess"]["Go to a person"]) for t in (60, 75)
    )
    assert low < high
    assert "less than or equal to 100" in researcher.get(url, {"target": 120}).text


def test_labels_stay_text_in_latex_csv_and_the_downloaded_report(researcher, project):
    label = r"=\input{x} 50% & [b]_</script>"
    trial_set = make_trials(project, f"model,correct,confidence\n{label},1,.9\n{label},0,.2\nz,1,.5\n")
    url = f"{reverse('compare', args=[project.pk])}?source=t{trial_set.pk}&download="
    assert (
        r"=\textbackslash{}input\{x\} 50\% \& {[}b{]}\_$<$/script$>$ & 2 & 0 &"
        in researcher.get(f"{url}figures.tex").text
    )
    assert read_csv(researcher.get(f"{url}figures.csv"))[0]["Group"] == f"'{label}"
    file = researcher.get(f"{url}report.html").text
    body = file[file.index("<main>") : file.index("</main>")]
    assert (body.count("</script>"), label in unescape(body), "/projects/" in body) == (1, True, False)
