from collections import Counter
from datetime import timedelta
from random import Random

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from apps.annotation.assigning import next_annotation, revisit_skipped, save_draft, save_label, skip
from apps.annotation.exports import label_rows
from apps.annotation.models import Annotation
from apps.annotation.queues import adjudicate, change_queue, dismiss, invite
from apps.errors import UserError
from apps.projects.models import Project
from tests.factories import at_once, label_all, make_queue

HALF = {"probability": 0.5}
WITH_ANSWERS = "text,use,gold,explanation\nSurely.,training,95%,It is a booster.\nNo idea.,gold,no answer,\n"


def let_lapse(**filters):
    Annotation.objects.filter(expires_at__isnull=False, **filters).update(expires_at=timezone.now() - timedelta(1))


def counts(queue):
    done = Annotation.objects.filter(item__queue=queue, state="done", item__use="ordinary")
    return Counter(done.values_list("item__number", flat=True))


def test_twenty_at_once_with_skips_and_lapses_leave_exactly_k(transactional_db, project):
    queue = make_queue(project, 40, overlap=3, order="random")
    people = [invite(queue=queue, name=f"Simulated {n}") for n in range(20)]

    def work(index):
        random = Random(index)
        while held := next_annotation(annotator=people[index]):
            if (chance := random.random()) < 0.1:
                skip(annotation=held)
                continue
            if chance < 0.25:
                let_lapse(pk=held.pk)
            for _ in range(2):
                save_label(annotation=held, value=HALF, version=1)

    at_once(20, work)
    for name in ("Simulated 20", "Simulated 21", "Simulated 22"):
        label_all(queue, name, lambda item: HALF)
    assert counts(queue) == dict.fromkeys(range(1, 41), 3)
    assert (queue.labelled, set(queue.items.values_list("labels", "places"))) == (120, {(3, 0)})


def test_an_abandoned_item_goes_to_someone_who_had_passed_it(project):
    queue = make_queue(project, 3, overlap=1)
    idle = next_annotation(annotator=invite(queue=queue, name="Idle"))
    assert [item.number for item in label_all(queue, "Busy", lambda item: HALF)] == [2, 3]
    let_lapse()
    assert [item.number for item in label_all(queue, "Busy", lambda item: HALF)] == [1]

    save_label(annotation=idle, value={"probability": 0.9}, version=1)
    assert (Annotation.objects.get(pk=idle.pk).state, counts(queue)[1]) == ("spare", 1)
    change_queue(queue=queue, overlap=2)
    assert (counts(queue)[1], queue.items.get(number=1).disagreement) == (2, pytest.approx(0.4))
    assert [item.number for item in label_all(queue, "Idle", lambda item: HALF)] == [2, 3]
    with pytest.raises(UserError, match="can only rise"):
        change_queue(queue=queue, overlap=1)


def test_a_spare_label_takes_the_place_that_its_successor_leaves(researcher, project):
    queue = make_queue(project, 1, overlap=1)
    late = next_annotation(annotator=invite(queue=queue, name="Late"))
    let_lapse()
    next_annotation(annotator=(successor := invite(queue=queue, name="Successor")))
    save_label(annotation=late, value=HALF, version=1)
    assert (counts(queue), [row["state"] for row in label_rows(queue)]) == ({}, ["spare"])
    assert researcher.get(reverse("queue-results", args=[project.pk, queue.pk])).status_code == 200
    dismiss(annotator=successor)
    assert counts(queue) == {1: 1}


def test_a_draft_holds_the_lease_and_a_skipped_item_can_be_had_back(project):
    queue = make_queue(project, 1, overlap=1)
    held = next_annotation(annotator=(first := invite(queue=queue, name="First")))
    let_lapse()
    save_draft(annotation=held, sent={"probability": "4"})
    assert next_annotation(annotator=invite(queue=queue, name="Second")) is None
    skip(annotation=held)
    assert next_annotation(annotator=first) is None
    revisit_skipped(annotator=first)
    assert next_annotation(annotator=first).draft == {"probability": "4"}


def test_training_comes_first_and_gold_is_not_announced(researcher, project, owner):
    queue = make_queue(project, WITH_ANSWERS + "\n".join(f"Maybe {n}.,,," for n in range(30)))
    change_queue(queue=queue, overlap=3, gold_percent=50)
    url = reverse("annotate", args=[project.pk, queue.pk])

    def save(step, **sent):
        return researcher.post(url, {"step": step, "action": "save", **sent}, headers={"X-Step": "1"}).text

    assert "booster" not in (page := researcher.get(url).text)
    assert "Training" in page.partition("<main")[2]
    assert "It is a booster." in (page := save(1, probability=40))
    assert "differs" in page
    assert "differs" in save(1, probability=95), "After feedback, the first answer stands."
    page, step = researcher.get(url).text, 2
    while "No idea." not in page:
        page, step = save(step, probability=50), step + 1
    assert not any(word in page.casefold() for word in ("gold", "expected", "check item"))
    assert "1 of 1 check item matches" in save(step, declines=1)
    with pytest.raises(UserError, match="cannot change"):
        adjudicate(item=queue.items.get(number=1), value=HALF, by=owner, use="ordinary")


def test_going_back_keeps_the_earlier_label(researcher, project):
    queue = make_queue(project, 3)
    url = reverse("annotate", args=[project.pk, queue.pk])
    researcher.get(url)
    assert "Give a whole number" in researcher.post(url, {"step": 1, "action": "save", "probability": "101"}).text
    researcher.post(url, {"step": 1, "action": "save", "probability": 30}, follow=True)
    assert 'value="30"' in researcher.post(url, {"step": 2, "action": "back"}, follow=True).text
    assert "probably 1." in researcher.post(url, {"step": 1, "action": "save", "probability": 35}, follow=True).text
    label = Annotation.objects.get(step=1)
    assert (label.value, label.earlier, counts(queue)) == ({"probability": 0.35}, [{"probability": 0.3}], {1: 1})


def test_the_number_of_queries_does_not_grow(researcher, project):
    def queries(size):
        url = reverse("annotate", args=[project.pk, make_queue(project, size).pk])
        researcher.get(url)
        with CaptureQueriesContext(connection) as made:
            researcher.post(url, {"step": 1, "action": "save", "probability": 5}, headers={"X-Step": "1"})
        return len(made)

    assert queries(3) == queries(300)


def test_a_guest_sees_their_queue_alone_and_nothing_of_the_model_or_of_others(researcher, project, run):
    queue, other = make_queue(project, run=run, task="grade"), make_queue(project, 2)
    label_all(queue, "Rival", lambda item: {"choice": "wrong"})

    def invitation():
        page = researcher.post(reverse("queue", args=[project.pk, queue.pk]), {"name": "Guest One"})
        return page.context["invitation"]["link"]

    guest, link = Client(), invitation()
    assert "private window" in researcher.get(link, follow=True).text
    guest.get(link)
    page = guest.get(link, follow=True)
    assert "What is 1 plus 100?" in page.text
    assert not {"item", "queue", "annotation"} & set(page.context.keys())
    assert "Rival" not in page.text
    assert " checked" not in page.text
    assert guest.get(reverse("annotate", args=[project.pk, other.pk])).status_code == 404
    guest.post(reverse("projects"), {"name": "Mine"})
    assert Project.objects.count() == 1
    researcher.post(reverse("queue", args=[project.pk, other.pk]), {"name": "guest  one"})
    assert guest.get(reverse("annotate", args=[project.pk, other.pk])).status_code == 200
    invitation()
    assert guest.get(link, follow=True).resolver_match.url_name == "sign-in"


def test_the_texts_that_the_reader_is_least_sure_of_come_first(project):
    texts = ["It is Lima.", "It might be Lima.", "It is almost certainly Lima.", "Это Лима."]
    queue = make_queue(project, "\n".join(["text", *texts]), order="least_sure")
    assert [item.number for item in label_all(queue, "One", lambda item: HALF)] == [4, 2, 3, 1]


def test_a_pairs_sides_vary_and_its_choice_is_stored_unswapped(researcher, project):
    queue = make_queue(project, "text,other\n" + "\n".join(f"Maybe {n},Surely {n}" for n in range(20)), "pair")
    url = reverse("annotate", args=[project.pk, queue.pk])
    for step in range(1, 21):
        sides = [card.text for card in researcher.get(url).context["versions"]]
        researcher.post(url, {"step": step, "action": "save", "choice": int(sides[1].startswith("Surely"))})
    assert {(each.is_swapped, each.value["choice"]) for each in Annotation.objects.all()} == {
        (True, "second"),
        (False, "second"),
    }
