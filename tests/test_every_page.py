"""Every page in Chromium: on a desktop in the light and on a phone in the dark, under the security policy."""

import os
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings

from apps.projects.models import User
from apps.questions.models import Question
from tests.browsing import open_page
from tests.factories import make_run, make_study, take_part
from tests.sample_project import API, MARKUP, ROUTES, addresses, fill_project

LOOKS = {"wide": (1200, "light"), "narrow": (360, "dark")}


@pytest.fixture
def urls(transactional_db, researcher, project):
    User.objects.update(is_superuser=True)
    run = make_run(project, 30)
    Question.objects.filter(position=1).update(text=MARKUP)
    Question.objects.filter(position__lt=16).update(domain=MARKUP)
    study = make_study(project, run=run)
    for _ in range(3):
        take_part(study, lambda item, step: {"perceived": item["confidence"]})
    found = addresses(fill_project(study), ROUTES.keys() - API - {"sign-in-link", "health"})
    replies = {name: researcher.get(url, follow=True) for name, url in found.items()}
    return {
        name: found[name]
        for name, reply in replies.items()
        if reply.status_code == 200 and "html" in reply["Content-Type"]
    }


@pytest.mark.whole
@pytest.mark.parametrize("look", LOOKS)
def test_no_page_breaks_axe_the_policy_or_the_width(look, urls, researcher, live_server, browser):
    (width, scheme), faults, found = LOOKS[look], [], {}
    page = open_page(browser, live_server, faults, viewport={"width": width, "height": 800}, color_scheme=scheme)
    page.on("dialog", lambda dialog: faults.append("A script ran."))
    cookie = researcher.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
    for name, url in urls.items():
        assert "unsafe-inline" not in page.goto(live_server.url + url).headers["content-security-policy"]
        page.locator("[data-chart]:not(.js-plotly-plot)").first.wait_for(state="detached")
        if folder := os.environ.get("HEDGELAB_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{look}.png"), full_page=True)
        faults += [f"{each['id']}: {each['nodes'][0]['html'][:120]}" for each in Axe().run(page).response["violations"]]
        faults += ["It is too wide."] * (page.evaluate("document.documentElement.scrollWidth") > width)
        found[name], faults[:] = [*map(str, faults)], []
    assert len(found) > 60
    assert not (broken := {name: own for name, own in found.items() if own}), str(broken)
