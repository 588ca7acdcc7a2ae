"""Participants' pages in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.urls import reverse
from playwright.sync_api import expect

from apps.participants.models import Response
from tests.browsing import click
from tests.factories import make_study, take_part

QUESTIONS = {"comprehension": "Look it up?\n*No\nYes", "questionnaire": "Age?\nYoung\nOld\n\nAny comments?"}
KINDS = [
    ("meaning", {"task": "range"}, 1),
    ("meaning", {"task": "curve"}, 1),
    ("reading", QUESTIONS, 0),
    ("reading", QUESTIONS | {"trials": 2}, 4),
    ("reliance", {"language": "zh"}, 2),
    ("preference", {}, 1),
    ("metacognition", {"task": "feeling"}, 1),
    ("reading", {"trials": 2}, None),
]


@pytest.fixture
def site(live_server, project, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop running.
    return live_server.url


def test_no_kind_of_page_has_an_axe_violation_or_is_heavy(site, project, browser):
    paths = []
    for template, options, steps in KINDS:
        session = take_part(study := make_study(project, template, **options), steps=steps)
        paths.append(reverse("participate", args=[session.token]))
    paths += [paths[0] + "stop/", reverse("consent", args=[study.slug]), reverse("delete-answers", args=[study.slug])]
    page, faults = browser.new_context(bypass_csp=True, viewport={"width": 360, "height": 700}).new_page(), {}
    for place, path in enumerate(paths):
        page.emulate_media(color_scheme=("light", "dark")[place % 2])
        page.goto(site + path)
        faults[place] = [each["id"] for each in Axe().run(page).response["violations"]]
        faults[place] += ["overflow"] * (page.evaluate("document.documentElement.scrollWidth") > 360)
    assert faults == {place: [] for place in faults}
    page.goto(site + paths[0])
    linked = page.eval_on_selector_all("script[src], [rel=stylesheet]", "all => all.map(e => e.src || e.href)")
    assert sum((settings.STATICFILES_DIRS[0] / url.rpartition("/")[2]).stat().st_size for url in linked) < 100_000


def test_an_answer_outlasts_a_network_drop_a_lost_reply_and_a_reload(site, project, browser):
    session, page = take_part(make_study(project, trials=4), steps=1), browser.new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(site + reverse("participate", args=[session.token]))

    def lose_reply(route):
        route.fetch()
        route.fulfill(status=200, body="A hotel's sign-in page")

    for number, fault in enumerate([lambda route: route.abort(), lose_reply, lambda route: route.abort()], 1):
        page.route(
            "**/participate/**", lambda r, _, fault=fault: fault(r) if r.request.method == "POST" else r.continue_()
        )
        page.locator("#perceived").fill(str(10 * number))
        page.evaluate("dispatchEvent(new Event('blur')); dispatchEvent(new Event('paste'))")
        click(page, "Next")
        expect(page.get_by_text("Not saved yet")).to_be_visible()
        if number == 3:
            page.goto("about:blank")
        page.unroute_all(behavior="wait")
        if number == 3:
            page.go_back()
        expect(page.get_by_role("heading", level=1)).to_have_text(f"Page {number + 1} of 4")
    stored = Response.objects.filter(role="trial").order_by("step").values_list("record__perceived", "blurs", "pastes")
    assert list(stored) == [(0.1, 1, 1), (0.2, 1, 1), (0.3, 1, 1)]
