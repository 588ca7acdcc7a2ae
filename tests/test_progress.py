from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.progress import tell, told_to, tracked
from tests.factories import do_jobs


def test_only_a_listener_hears_and_it_is_spared_most_counts():
    heard = []
    with told_to(lambda *progress: heard.append(progress)):
        assert list(tracked(range(1000), "Counting", "sheep", 1000)) == list(range(1000))
    tell("Sleeping")
    assert (heard[0], heard[-1]) == (("Counting", 0, 1000, "sheep"), ("Counting", 1000, 1000, "sheep"))
    assert len(heard) < 100


def test_a_large_import_is_a_job_that_counts_its_rows_and_ends_on_the_set(researcher, project):
    rows = "question\n" + "".join(f"What is the square of {n}?\n" for n in range(3000))
    upload = {"file": SimpleUploadedFile("q.csv", rows.encode())}
    preview = researcher.post(reverse("question-sets", args=[project.pk]), upload).url
    waiting = researcher.post(preview, {"name": "Squares", "question": "question", "import": ""}).url
    assert "Waiting for a worker" in researcher.get(waiting).text
    do_jobs()
    assert project.jobs.values_list("stage", "done", "total").get() == ("Importing", 3000, 3000)
    assert "Imported 3,000 questions" in researcher.get(waiting, follow=True).text
