"""Problems 1 to 7 of other platforms, and recruiting."""

import re
import uuid
from collections import Counter
from datetime import timedelta
from random import Random
from unittest.mock import patch

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from apps.participants.joining import TurnedAwayError
from apps.participants.models import ANALYSED, ParticipantSession, Recruit, Response
from apps.participants.sessions import delete_answers, exclude, include
from apps.studies.studies import edit_study, set_open, set_recruiting
from tests.factories import answer_step, at_once, join, make_study, read_csv, take_part

PID = "5f1a2b3c4d5e6f7a8b9c0d1e"


@pytest.fixture
def study(project):
    return make_study(project, trials=4)


def address(session):
    return reverse("participate", args=[session.token])


def on_prolific(study, **options):
    set_recruiting(study=study, **{"platform": "prolific", "barred": [], **study.recruiting, **options})
    return f"{reverse('consent', args=[study.slug])}?PROLIFIC_PID={PID}&SESSION_ID=abc"


def consent(client, url, **more):
    form = dict(re.findall(r'name="(token|version)" value="([^"]+)"', client.get(url).text))
    return client.post(url, form | more)


def idle(*sessions):
    ParticipantSession.objects.filter(pk__in=[s.pk for s in sessions]).update(held_until=timezone.now() - timedelta(1))


def test_a_repeated_or_stale_answer_changes_nothing(client, study):
    session = take_part(study, steps=1)
    for step, value in [(1, 30), (1, 90), (0, 90), (3, 90), (2, 40)]:
        client.post(address(session), {"step": step, "perceived": value, "milliseconds": "x", "blurs": 2})
    stored = (
        session.responses.filter(role="trial")
        .order_by("step")
        .values_list("record__perceived", "milliseconds", "blurs")
    )
    assert list(stored) == [(0.3, None, 2), (0.4, None, 2)]


def test_one_answer_sent_from_many_threads_is_stored_once(transactional_db, study):
    session = take_part(study, steps=4)
    pages = at_once(6, lambda n: Client().post(address(session), {"step": 4, "perceived": n}, follow=True).text)
    assert all(session.completion_code in page for page in pages)
    assert Response.objects.filter(step=4).count() == 1


def test_the_code_appears_only_once_the_last_answer_is_stored(client, study):
    session = take_part(study, steps=4)
    with patch.object(Response, "save", side_effect=OSError), pytest.raises(OSError):  # noqa: PT011
        client.post(address(session), {"step": 4, "perceived": 1})
    assert session.completion_code not in client.get(address(session)).text
    assert session.completion_code in client.post(address(session), {"step": 4, "perceived": 1}, follow=True).text


@pytest.mark.parametrize("sent", ["", "101", "-1", "50.5", "half"])
def test_an_untouched_or_odd_slider_is_no_answer(client, study, sent):
    session = take_part(study, steps=1)
    page = client.post(address(session), {"step": 1, "perceived": sent}).text
    assert ('role="alert">Please give' in page, session.responses.count()) == (True, 1)


def test_a_range_must_be_in_order(client, project):
    session = take_part(make_study(project, "meaning", task="range"), steps=1)
    assert (
        "cannot be above" in client.post(address(session), {"step": 1, "low": 60, "probability": 50, "high": 70}).text
    )
    assert session.responses.count() == 1


def test_a_trial_takes_few_queries_however_many_are_stored(client, study, django_assert_num_queries):
    session = take_part(study, steps=1)
    with django_assert_num_queries(5):  # Two of these open and close the transaction.
        assert "Page 2 of 4" in client.post(address(session), {"step": 1, "perceived": 5}, headers={"X-Step": "1"}).text


def test_a_page_gives_away_neither_grade_nor_condition_nor_advice_to_come(client, project):
    session = take_part(make_study(project, "reliance", format=["number"]), steps=1)
    first = client.get(address(session)).text
    assert ("Confidence:" in first, "flip" in first, "format" in first) == (False, False, False)
    final = client.post(address(session), {"step": 1, "pick": 0, "confidence": 61}, follow=True).text
    assert ("Confidence:" in final, "(61%)" in final) == (True, True)


def test_two_clicks_on_consent_make_one_participant_and_declining_none(client, study):
    url = reverse("consent", args=[study.slug])
    assert "nothing about you has been stored" in client.post(url, {"decline": ""}).text
    form = {"token": uuid.uuid4(), "version": study.current.number}
    assert len({Client().post(url, form).url for _ in range(2)}) == study.sessions.count() == 1


def test_consent_to_an_outdated_text_is_asked_for_again(client, study):
    form = {"token": uuid.uuid4(), "version": study.current.number}
    edit_study(study=study, changes={"consent": "New terms."})
    page = client.post(reverse("consent", args=[study.slug]), form).text
    assert ("just been changed" in page, "New terms." in page, study.sessions.count()) == (True, True, 0)


def test_the_same_browser_resumes_unless_it_is_shared_or_another_person_is_named(client, study):
    url = reverse("consent", args=[study.slug])
    own = consent(client, url).url
    assert client.get(url).url == own
    assert {client.get(url + query).status_code for query in ("?shared", "?id=other")} == {200}


def test_a_guessed_id_can_neither_see_nor_change_earlier_answers(client, project):
    study = make_study(project, "reliance", trials=4)
    consent(client, url := on_prolific(study))
    session = study.sessions.get()
    answer_step(session)
    answer_step(session, confidence=0.61)
    other = Client()
    key = other.post(url.replace(PID, PID.upper()), {"resume": ""}).url
    pages = [other.get(key).text, other.get(key + "stop/").text]
    assert not any(secret in page for page in pages for secret in ("61%", str(session.token), session.receipt))
    other.post(key + "stop/", {"delete": ""})
    other.post(key, {"step": 1, "pick": 1, "confidence": 99})
    other.post(key, {"step": 2, "pick": 1, "confidence": 99})
    final = session.responses.get(step=2)
    assert (study.sessions.count(), session.responses.count(), final.record["before"], final.device) == (1, 3, 0.39, 1)
    take_part(study, session=study.sessions.get())
    assert session.receipt not in other.get(key).text
    assert study.recruiting["finished"] not in Client().get(url).text
    assert other.get(key[:-3] + "x/").status_code == 404


def test_one_id_joining_from_many_threads_is_one_person(transactional_db, study):
    url = on_prolific(study)
    at_once(5, lambda n: Client().post(url, {"token": uuid.uuid4(), "version": study.current.number}))
    assert study.sessions.count() == 1


def test_people_from_an_earlier_study_are_turned_away(client, project, study):
    join(earlier := make_study(project), recruiter_id=PID)
    page = client.post(on_prolific(study, barred=[earlier]), {"token": uuid.uuid4(), "version": 2}).text
    assert (study.recruiting["screened_out"] in page, study.sessions.count()) == (True, 0)


def test_a_placeholder_left_in_the_link_is_no_id(client, study):
    url = on_prolific(study).replace(PID, "{{%25PROLIFIC_PID%25}}")
    assert "Please enter the id" in consent(client, url).text
    consent(client, url, id=f" {PID} ")
    assert Recruit.objects.get().recruiter_id == PID


def test_each_outcome_has_its_own_prolific_code(client, project):
    study = make_study(project, trials=4, checks=2, comprehension="Look it up?\nYes\n*No")
    on_prolific(study)
    finished, careless, confused = (join(study) for _ in range(3))
    for session, tries in [(finished, [0, 1]), (careless, [1]), (confused, [0, 0])]:
        for given in tries:
            answer_step(session, q1=given)
    take_part(study, session=finished)
    while not careless.outcome:
        answer_step(careless, colour=(careless.plan[careless.due].get("target", 0) + 1) % 4)
    for session, outcome in [(finished, "finished"), (careless, "failed_checks"), (confused, "screened_out")]:
        assert f"submissions/complete?cc={study.recruiting[outcome]}" in client.get(address(session)).text
    assert list(study.sessions.filter(ANALYSED)) == [finished]
    assert careless.exclusions.get().reason == "Failed 2 of 2 attention checks."


def test_sona_gets_the_survey_code_back(client, study):
    credit = "https://x.sona-systems.com/webstudy_credit.aspx?experiment_id=1&credit_token=t&survey_code=XXXX"
    set_recruiting(study=study, platform="sona", barred=[], credit_url=credit)
    page = client.get(address(take_part(study, recruiter_id="4711"))).text
    assert credit.replace("XXXX", "4711").replace("&", "&amp;") in page


def test_idle_and_excluded_places_are_freed_and_the_quota_holds(project, owner):
    study = make_study(project, trials=40, quota=2)
    slow, excluded = join(study), take_part(study)
    with pytest.raises(TurnedAwayError, match="full"):
        join(study)
    idle(slow)
    exclude(session=excluded, reason="A duplicate.", by=owner)
    assert {take_part(study).cell, take_part(study).cell} == {slow.cell, excluded.cell} == {0, 1}
    take_part(study, session=slow)
    assert (slow.outcome, slow.is_excluded, study.sessions.filter(ANALYSED).count()) == ("finished", True, 2)
    assert not include(session=excluded, by=owner)
    assert (study.sessions.filter(ANALYSED).count(), excluded.exclusions.get().reversed_by) == (3, owner)


def test_cells_end_even_when_many_join_at_once_and_some_drop_out(transactional_db, project):
    study, random = make_study(project, trials=8, quota=23), Random(0)

    def arrive(_):
        try:
            return join(study)
        except TurnedAwayError:
            return None

    while sessions := list(filter(None, at_once(12, arrive))):
        idle(*(gone := [session for session in sessions if random.random() < 0.3]))
        for session in [*(each for each in sessions if each not in gone), *gone[:1]]:
            take_part(study, session=session)
    finished = Counter(study.sessions.filter(ANALYSED).values_list("cell", flat=True))
    assert (finished.total(), len(finished), set(finished.values())) == (23, 10, {2, 3})


def test_pilots_and_previews_fill_no_place_and_are_in_no_live_figure(researcher, project):
    study = make_study(project, trials=4, quota=1, is_launched=False)
    assert "not taking anyone" in Client().get(reverse("consent", args=[study.slug])).text
    consent(Client(), reverse("consent", args=[study.pilot_slug]))
    take_part(study, session=study.sessions.get())
    preview = researcher.post(reverse("preview-study", args=[project.pk, study.pk]), {"cell": 1}, follow=True)
    assert "not counted" in preview.text
    researcher.post(reverse("study-launch", args=[project.pk, study.pk]), {"digest": study.design.digest})
    live = take_part(study)
    rows = read_csv(researcher.get(reverse("study-file", args=[project.pk, study.pk, "responses"])))
    assert {(row["participant"], row["mode"], row["version"]) for row in rows} == {(str(live.number), "live", "2")}


def test_a_closed_study_lets_those_who_began_finish(study):
    session = take_part(study, steps=2)
    set_open(study=study, is_open=False)
    with pytest.raises(TurnedAwayError, match="closed"):
        join(study)
    assert take_part(study, session=session).outcome == "finished"


def test_withdrawing_keeps_answers_until_the_receipt_deletes_them(client, study):
    session, other = take_part(study, steps=3, recruiter_id=PID), take_part(study)
    assert session.receipt in client.post(reverse("stop", args=[session.token]), {"keep": ""}, follow=True).text
    client.post(address(session), {"step": 3, "perceived": 5})
    url = reverse("delete-answers", args=[study.slug])
    assert "No answers are stored" in client.post(url, {"receipt": ""}).text
    assert session.responses.count() == 3
    client.post(url, {"receipt": f" {session.receipt.lower()} "})
    session.refresh_from_db()
    assert (session.responses.count(), session.plan, other.responses.count()) == (0, [], 5)
    assert PID.lower() not in str(Recruit.objects.values().get()).lower()
    assert "already taken part" in client.get(reverse("consent", args=[study.slug]), {"id": PID}).text


def test_stopping_and_deleting_still_gives_the_debrief(client, project):
    session = take_part(make_study(project, "reliance", adviser="set", accuracy=["50"]), steps=36)
    page = client.post(reverse("stop", args=[session.token]), {"delete": ""})
    assert (page.context["is_set"], len(page.context["wrong"]) > 5, session.responses.count()) == (True, True, 0)


def test_deleting_answers_neither_costs_pay_nor_doubles_it(researcher, study):
    args, session = [study.project_id, study.pk], take_part(study, recruiter_id=PID)
    for _ in range(2):
        delete_answers(session=session)
    assert session.completion_code in researcher.get(address(session)).text
    assert session.completion_code not in Client().get(reverse("consent", args=[study.slug]), {"id": PID}).text
    researcher.post(reverse("new-payout", args=args), {"flat": "50"})
    researcher.post(reverse("void-payout", args=[*args, study.payouts.get().pk]))
    for _ in range(2):
        researcher.post(reverse("new-payout", args=args), {"flat": "0.5"})
    assert (
        researcher.get(reverse("payout", args=[*args, study.payouts.get().pk])).getvalue() == f"{PID},0.50\n".encode()
    )


def test_someone_who_comes_back_does_not_push_out_their_replacement(project):
    study = make_study(project, trials=4, quota=1)
    idle(slow := join(study))
    replacement = join(study)
    slow.refresh_from_db()
    for session in (slow, replacement):
        take_part(study, session=session)
    assert (slow.is_excluded, replacement.is_excluded) == (True, False)


def test_a_repeated_consent_sets_the_cookie_too(client, study):
    page = client.post(reverse("consent", args=[study.slug]), {"token": (session := join(study)).token})
    assert page.cookies["hedgelab_participant"].value.startswith(str(session.token))


def test_nobody_is_in_two_bonus_files_and_no_other_export_has_their_id(researcher, project):
    study = make_study(project, "metacognition", trials=4)
    args = [project.pk, study.pk]

    def bonus_file():
        researcher.post(reverse("new-payout", args=args), {"flat": "0.5", "each_right": "0.10"})
        return researcher.get(reverse("payout", args=[*args, study.payouts.latest("pk").pk])).getvalue().decode()

    take_part(study, lambda item, step: {"pick": step["flip"]}, recruiter_id=PID)
    late = take_part(study, steps=2, recruiter_id="late", values=lambda item, step: {"pick": 1 - step["flip"]})
    assert bonus_file() == f"{PID},0.90\n"
    take_part(study, lambda item, step: {"pick": 1 - step["flip"]}, session=late)
    assert [bonus_file(), bonus_file(), study.payouts.count()] == ["late,0.50\n", "late,0.50\n", 2]
    for name in ("responses", "participants"):
        assert PID not in researcher.get(reverse("study-file", args=[*args, name])).getvalue().decode()
