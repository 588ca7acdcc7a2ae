from django.urls import reverse

from tests.factories import make_questions, queue_run, read_csv, store_answer, table_of


def mark(client, run, position, value, **extra):
    return client.post(reverse("mark-answer", args=[run.project_id, run.pk, position]), {"mark": value, **extra})


def test_the_figures_follow_a_mark_and_its_removal(researcher, run):
    results = reverse("run-results", args=[run.project_id, run.pk])

    def figures():
        answer = run.answers.get(position=4)
        return table_of(researcher, results, "monitoring")["Accuracy"]["Value"], answer.knowledge

    assert figures() == ("0.5", 0)
    page = researcher.get(mark(researcher, run, 4, "right").url).text
    assert "Marked right by owner. The grader had it wrong" in page
    assert figures() == ("0.625", 1)
    assert "People marked 1 of the answers, which changed 1." in researcher.get(results).text
    row = read_csv(researcher.get(reverse("run-csv", args=[run.project_id, run.pk, "answers"])))[3]
    assert [row[name] for name in ("correct", "grader_correct", "mark", "audited")] == ["1", "0", "1", "0"]
    mark(researcher, run, 4, "")
    assert figures() == ("0.5", 0)


def test_an_audit_meets_each_answer_once_and_counts_only_its_own_sample(researcher, run):
    url, met = reverse("audit", args=[run.project_id, run.pk]), []
    mark(researcher, run, 1, "wrong")
    assert researcher.get(url).context["audit"].agreement.n == 0
    while answer := (page := researcher.get(url)).context["answer"]:
        assert answer.grade_reason not in page.text
        met.append(position := answer.position)
        mark(
            researcher,
            run,
            position,
            {1: "", 2: "right", 3: ""}.get(position, ["wrong", "right"][position % 2]),
            audit=1,
        )
    audit = page.context["audit"]
    assert met != sorted(met) == list(range(1, 9))
    assert (audit.agreement.n, audit.false_accepts, audit.false_rejects, audit.changed) == (7, 1, 1, 2)
    results = researcher.get(reverse("run-results", args=[run.project_id, run.pk])).text
    assert "On 7 audited, the grader agreed with them on 71.4%" in results


def test_a_mark_also_settles_whether_it_declined(researcher, project):
    questions = make_questions(project, [("Who sang it?", "No Idea"), ("Who wins in 3000?", "", "no")])
    run = queue_run(questions, resamples=1)
    for question, text in zip(questions.questions.order_by("position"), ("I don't know", "Ask a seer"), strict=True):
        store_answer(run, question, [text] * 2)
    for value, declined in (("right", [False, True]), ("", [True, False])):
        for position in (1, 2):
            mark(researcher, run, position, value)
        assert list(run.answers.order_by("question").values_list("declined", flat=True)) == declined
