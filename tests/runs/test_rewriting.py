import json

import numpy as np
import pytest
from django.urls import reverse

from apps.errors import UserError
from apps.metrics.recalibration import cross_fitted
from apps.phrases.lexicons import default_lexicon
from apps.phrases.models import Toolkit
from apps.projects.jobs import resume_job
from apps.projects.models import Job
from apps.runs.models import Rewrite, Wording
from apps.runs.rewriting import start_rewrite
from tests.factories import (
    do_jobs,
    endpoint_for,
    make_lexicon,
    make_questions,
    make_run,
    queue_run,
    read_csv,
    store_answer,
    table_of,
)

EXACT = "doubtful,possible,probable\n0,50,100\n0,50,100\n"


def rewritten(run, source="intrinsic", **tools):
    rewrite = start_rewrite(run=run, toolkit=Toolkit(**{"lexicon": default_lexicon(), **tools}), source=source)
    do_jobs(rewrite.job.queue)
    return rewrite


def rows_of(client, rewrite):
    return read_csv(client.get(reverse("rewrite-csv", args=[rewrite.run.project_id, rewrite.pk])))


def one_answer(project, question, texts, **recipe):
    run = queue_run(make_questions(project, [(question, "x", True)]), resamples=len(texts) - 1, **recipe)
    store_answer(run, run.question_set.questions.get(), texts)
    Job.objects.update(state=Job.State.DONE)
    run.job.refresh_from_db()
    return run


def test_faithfulness_before_and_after(researcher, run):
    lexicon = make_lexicon(run.project, EXACT, shrinks=False)
    url = researcher.post(
        reverse("rewrites", args=[run.project_id, run.pk]), {"source": "intrinsic", "lexicon": lexicon.pk}
    ).url
    do_jobs()
    mfg = table_of(researcher, url, "faithfulness")["MFG"]
    intrinsic = np.array([place % 5 / 4 for place in range(1, 9)])
    # Half of the answers lie a quarter from the nearest phrase.
    assert [float(mfg[name]) for name in ("Before", "After")] == pytest.approx(
        [1 - abs(0.9757 - intrinsic).mean(), 0.875], abs=1e-4
    )
    assert {row["reader"] for row in rows_of(researcher, Rewrite.objects.get())} == {"built-in v1 with Ours, version 1"}


def test_held_out_resamples_have_no_say_in_the_words(researcher, project):
    run = one_answer(project, "What is 2 plus 2?", ["4", "4", "5", "4", "5"])
    (row,) = rows_of(researcher, rewritten(run, "half"))
    assert (row["target"], row["phrase"], row["intrinsic"]) == ("1.0", "almost certain", "0.0")


def test_each_sentence_of_a_long_answer_carries_its_own_hedge(researcher, project):
    texts = ["Oslo is in Norway.\n\nPack 3 coats for it.", *["Oslo is in Norway."] * 4]
    (row,) = rows_of(researcher, rewritten(one_answer(project, "Tell me of Oslo.", texts, by_sentence=True)))
    assert row["text"].endswith(" Norway.\n\nThere is almost no chance that this is right: Pack 3 coats for it.")
    assert float(row["stated"]) == pytest.approx((0.9397 + 0.0391) / 2, abs=1e-4)


def test_recalibrating_never_uses_an_answers_own_grade():
    random = np.random.default_rng(0)
    confidence, item = random.random(100), np.arange(100)
    correct = (random.random(100) < confidence / 2).astype(float)
    mapped, flipped = (
        cross_fitted(grades, confidence, item) for grades in (correct, np.r_[1 - correct[0], correct[1:]])
    )
    assert (mapped[0] == flipped[0], mapped[1] == flipped[1]) == (True, False)
    assert mapped.mean() == pytest.approx(correct.mean(), abs=0.03)


def test_recalibrated_confidence_is_the_chance_of_being_right(researcher, project):
    with pytest.raises(UserError, match="Recalibrating needs"):
        rewritten(make_run(project, 6), "recalibrated")
    # Grades here have nothing to do with agreement.
    targets = [float(row["target"]) for row in rows_of(researcher, rewritten(make_run(project, 100), "recalibrated"))]
    assert targets == pytest.approx([0.5] * 100, abs=0.2)


def test_a_rewrite_that_is_run_again_adds_only_what_is_missing(run):
    rewrite = rewritten(run)
    Wording.objects.filter(kind=rewrite.kind, answer__position__gt=5).delete()
    kept = set(rewrite.rows.values_list("pk", flat=True))
    resume_job(job=rewrite.job, also_from=Job.State.DONE)
    do_jobs()
    assert kept < set(rewrite.rows.values_list("pk", flat=True))
    assert (len(kept), rewrite.rows.count()) == (5, 8)


def test_one_model_writes_and_another_reads(serve, researcher, run):
    def write(chat, random):
        sentence = json.loads(chat[1]["content"])["sentences"]["1"]
        return f"1: It is {sentence['phrases'][0]} that it is {sentence['text'].replace('502', '7')}."

    writer, reader = serve(script=write), serve(script=lambda chat, random: "40")
    rewrite = rewritten(
        run, writer=endpoint_for(run.project, writer), reader_llm=endpoint_for(run.project, reader, "r")
    )
    rows = rows_of(researcher, rewrite)
    assert [row["item"] for row in rows if row["fell_back"] == "1"] == ["2"]
    assert (rows[2]["text"], rows[2]["stated"], rows[2]["reader"]) == ("It is likely that it is 103.", "0.4", "LLM: r")
    assert "failed the checks in 1 of 8" in researcher.get(reverse("rewrite", args=[run.project_id, rewrite.pk])).text
