import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.projects.leases import InterruptedJobError, claim_job
from apps.projects.models import Upload
from apps.projects.uploads import store_upload
from apps.trials import importing
from apps.trials.columns import Reading
from apps.trials.models import Trial, TrialSet
from tests.factories import do_jobs, make_trials

FILE = "Who,Richtig,Sicher\n" + "a,1,12\na,0,3\nb,1,20\nb,0,\n"


def test_a_file_goes_from_upload_through_a_refusal_to_its_comparison(researcher, project):
    file = SimpleUploadedFile("pilot.csv", FILE.encode())
    preview = researcher.post(reverse("upload-trials", args=[project.pk]), {"file": file}).url
    assert "it needs the columns" in researcher.get(preview).text
    form = {"name": "Pilot", "correct": "Richtig", "confidence": "Sicher", "model": "Who", "import": ""}
    page = researcher.post(preview, form).url
    assert researcher.post(preview, form).url == page
    do_jobs()
    assert "Nothing has been imported.</strong> pilot.csv, row 4" in researcher.get(page).text
    assert not Trial.objects.exists()
    assert researcher.get(preview).context["form"]["confidence"].value() == "Sicher"

    page = researcher.post(preview, form | {"confidence_scale": "rating"}).url
    do_jobs()
    assert "Pilot: 2 groups" in researcher.get(page, follow=True).text
    stored = Trial.objects.order_by("position").values_list("group__label", "position", "correct", "confidence")
    assert list(stored) == [("a", 2, True, 12), ("a", 3, False, 3), ("b", 4, True, 20), ("b", 5, False, None)]
    assert (TrialSet.objects.count(), Upload.objects.count()) == (1, 0)


def test_a_failed_import_can_be_discarded_but_a_whole_one_cannot(researcher, project):
    upload = store_upload(project=project, filename="t.csv", data=FILE.encode())
    failed, whole = importing.queue_import(upload=upload, name="t", reading=Reading()), make_trials(project)
    do_jobs()
    for trial_set in (failed, whole):
        researcher.post(reverse("discard-trials", args=[project.pk, trial_set.pk]))
    assert (TrialSet.objects.get(), Upload.objects.count()) == (whole, 0)


def test_an_import_that_is_cut_short_stays_hidden_and_then_doubles_nothing(project, monkeypatch):
    monkeypatch.setattr(importing, "BATCH", 2)
    upload = store_upload(project=project, filename="t.csv", data=b"correct,confidence\n" + b"1,0.5\n" * 5)
    trial_set = importing.queue_import(upload=upload, name="t", reading=Reading())
    lease = claim_job(job_id=trial_set.job_id)
    lease.should_stop = Trial.objects.exists
    with pytest.raises(InterruptedJobError):
        importing.import_upload(lease)
    assert (Trial.objects.count(), TrialSet.objects.complete().count()) == (2, 0)
    lease.should_stop = lambda: False
    importing.import_upload(lease)
    importing.import_upload(lease)
    assert (Trial.objects.count(), TrialSet.objects.complete().get().size) == (5, 5)


def test_the_same_file_read_the_same_way_is_stored_once(project):
    assert make_trials(project) == make_trials(project) != make_trials(project, by=["domain"])
