"""The whole loop in Chromium, against `hedgelab demo` with a real worker and a real model."""

import csv
import re

from playwright.sync_api import expect

from benchmarks.harness import Site
from tests.browsing import click, open_page

TRIALS = 12


def watch_the_run(page):
    expect(page.get_by_role("progressbar", name="Progress")).to_be_visible()
    expect(page.get_by_text("Finished.")).to_be_visible(timeout=180_000)
    click(page, "What is the capital of France?", "link")
    agreeing = int(re.search(r"(\d+) of 20 resamples agree", page.inner_text("main"))[1])
    expect(page.locator(".intrinsic .big")).to_have_text(f"{agreeing * 5}%")
    assert sum(map(int, re.findall(r"\d+", " ".join(page.locator("caption").all_inner_texts())))) == 20
    expect(page.locator(".correct .badge").first).to_have_text(re.compile("Right|Wrong"))
    expect(page.locator(".stated .quote")).to_contain_text("Paris")
    page.go_back()
    click(page, "Audit", "link")
    page.wait_for_load_state()
    page.keyboard.press("r")
    expect(page.get_by_text("of the 1 marked here")).to_be_visible()
    click(page, "Results", "link")
    expect(page.locator("[data-chart=knowledge-map] .legendtext")).to_have_text(["Mastered", "Confused", "Missing"])


def launch(page):
    click(page, "Make a study", "link")
    click(page, "Reading AI answers", "link")
    click(page, "Make the study")
    page.get_by_label("Contact, pay").fill("A test of the software.")
    page.get_by_label("Attention checks").fill("0")
    click(page, "Save and review")
    click(page, "Launch")
    return page.get_by_label("The study's link").input_value()


def take_part(page, link):
    """Rate every answer, by touch, keyboard and typing, with a reload and a double submit. Return the ratings."""
    page.goto(link)
    click(page, "I agree to take part")
    click(page, "Start")
    rating, slider = page.locator("#perceived"), page.get_by_role("slider")
    expect(slider).to_have_attribute("aria-valuetext", "Not set")
    click(page, "Next")
    expect(page.get_by_role("alert")).to_be_visible()
    ratings = []
    for trial in range(1, TRIALS + 1):
        expect(page.get_by_role("heading", level=1)).to_have_text(f"Page {trial} of {TRIALS}")
        expect(rating).to_have_value("")
        if trial == 1:
            slider.tap()  # Right on the hidden thumb.
            expect(rating).to_have_value(re.compile("^(49|50|51)$"))
        elif trial == 2:
            slider.press("End")
            expect(rating).to_have_value("100")
        elif trial == 3:
            shown = page.inner_text(".card")
            page.reload()
            page.goto(link)
            assert page.inner_text(".card") == shown
            rating.fill("0")
            page.request.post(page.url, form={"step": trial, "perceived": 0})
        else:
            rating.fill(str(trial * 7))
        ratings.append(int(rating.input_value()))
        click(page, "Next")
    expect(page.locator("#code")).to_have_text(re.compile("^[A-Z2-9]{8}$"))
    return ratings


def check_results(page, ratings):
    click(page, "Results", "link")
    expect(page.get_by_text(f"{TRIALS} trials from 1 participant")).to_be_visible()
    expect(page.locator("[data-chart=chain] .xtick").first).to_have_text("Intrinsic")
    expect(page.locator("[data-chart=reliability] .legendtext")).to_have_text(["Intrinsic", "Stated", "Perceived"])
    for name in ("Accuracy", "AUROC2, perceived", "ECE, intrinsic", "Calibration gap", "Discrimination gap"):
        expect(page.get_by_role("row").filter(has=page.get_by_text(name, exact=True)).first).to_contain_text("n = ")
    with page.expect_download() as download:
        click(page, "Responses (CSV)", "link")
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines(keepends=True)))
    assert [round(float(row["perceived"]) * 100) for row in rows[1:]] == ratings
    assert sum(row["style"] == "hedged" for row in rows) == TRIALS / 2
    with page.expect_download() as download:
        click(page, "The confidence chain as SVG")
    assert "Perceived" in download.value.path().read_text()


def run_own_questions(page):
    click(page, "Questions", "link")
    file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": b"Frage;answer\nWhat is the capital of Italy?;Rome"}
    page.get_by_label("File of questions").set_input_files(file)
    click(page, "Preview")
    page.get_by_label("Question", exact=True).select_option("Frage")
    expect(page.locator("#preview")).to_contain_text("capital of Italy")
    click(page, "Import all rows")
    click(page, "Run a model on these", "link")
    click(page, "Start")
    expect(page.get_by_role("link", name="What is the capital of Italy?")).to_be_visible(timeout=60_000)


def test_the_whole_loop(browser, tmp_path, services, model_folders):
    faults = []
    with Site(tmp_path, "demo", f"--limit={TRIALS}", env=services) as site:
        page = open_page(browser, site, faults)
        page.goto(site.link)
        watch_the_run(page)
        link = launch(page)
        phone = open_page(browser, site, faults, viewport={"width": 360, "height": 700}, has_touch=True)
        ratings = take_part(phone, link)
        check_results(page, ratings)
        page.set_viewport_size({"width": 360, "height": 700})
        page.reload()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        run_own_questions(page)
        assert faults == []
        assert "Traceback" not in site.log.read_text()
