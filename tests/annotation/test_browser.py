"""Offsets, keys and drafts, in Chromium against the whole program."""

import json

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from benchmarks.harness import Site
from tests.browsing import click, open_page

FIRST = "👩🏽‍🔬 q\u0323\u0307 <b>&amp;</b>\r\n𠮷野  is not likely so"
FROZEN = FIRST.replace("\r\n", "\n")
TEXTS = [FIRST, "It is probably Lima.", "Skip this.", "The last."]


def make_queue(page, site, task, suggests=False):
    page.goto(f"{site.url}/projects/1/annotation/")
    data = "\n".join(json.dumps({"text": text}) for text in TEXTS).encode()
    page.get_by_label("File of texts").set_input_files({"name": "t.jsonl", "mimeType": "text/plain", "buffer": data})
    click(page, "Preview")
    page.get_by_label("Task").select_option(task)
    page.get_by_label("Order").select_option("source")
    page.get_by_label("The reader's suggestions").select_option(str(suggests))
    click(page, "Make the queue")
    page.get_by_label("Their name").fill("A script")
    click(page, "Make their link")
    return page.get_by_label("Annotator's link").input_value()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def mark_cues(page):
    cues, passage = page.locator(".cues .cue"), page.locator(".passage")
    expect(passage).to_be_focused()
    assert passage.text_content() == FROZEN
    press(page, "Delete", "Home", "5", "ArrowRight", "4", "End", "ArrowLeft", "1", "Shift+ArrowLeft", "1")
    press(page, "ArrowLeft", "c", "ArrowLeft", "Shift+ArrowLeft", "s", "3", "u")
    expect(cues).to_have_count(4)
    with page.expect_request(lambda request: request.method == "POST"):
        pass
    page.wait_for_timeout(300)
    page.reload()
    expect(cues).to_have_count(4)
    # A selection by mouse that ends inside a surrogate pair.
    passage.evaluate("""(passage) => {
        const node = [...passage.children].find((span) => span.textContent.includes("𠮷")).firstChild;
        getSelection().setBaseAndExtent(node, node.data.indexOf("<b>"), node, node.data.indexOf("𠮷") + 1);
    }""")
    page.get_by_role("button", name="declining").click()
    assert Axe().run(page).response["violations"] == []
    press(page, "Enter")
    expect(cues).to_have_text(["probably"])
    press(page, "End", "2", "Enter")
    expect(passage).to_have_text("Skip this.")
    press(page, "k")
    expect(passage).to_have_text("The last.")
    press(page, "b")
    expect(passage).to_have_text("Skip this.")
    press(page, "k")
    expect(passage).to_have_text("The last.")
    press(page, "Enter")
    expect(page.get_by_role("button", name="Take the 1 that you skipped")).to_be_visible()


def rate(page):
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Give a whole number")
    press(page, "4", "5", "u", "7", "0", "Enter")
    expect(page.locator(".passage")).to_have_text(TEXTS[1])
    press(page, "3", "Enter")
    expect(page.locator(".passage")).to_have_text(TEXTS[2])
    press(page, "b")
    expect(page.locator(".passage")).to_have_text(TEXTS[1])
    press(page, "9", "b")
    expect(page.get_by_role("alert")).to_contain_text("You have changed this label")
    press(page, "5", "n")
    page.context.set_offline(True)
    press(page, "Enter")
    expect(page.get_by_role("alert").filter(has_text="not saved yet")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator(".passage")).to_have_text(TEXTS[2])


def test_annotating_by_keyboard(browser, tmp_path, services):
    faults = []
    with Site(tmp_path, "serve", env=services) as site:
        owner, guest = open_page(browser, site, faults), open_page(browser, site, faults)
        owner.goto(site.link)
        guest.goto(make_queue(owner, site, "spans", suggests=True))
        mark_cues(guest)
        assert faults == []
        guest.goto(make_queue(owner, site, "rating"))
        rate(guest)
        files = (owner.request.get(f"{site.url}/projects/1/annotation/{n}/files/labels.jsonl").text() for n in (1, 2))
        (first, second, last), ratings = (list(map(json.loads, file.splitlines())) for file in files)
    assert first["text"] == FROZEN
    assert [(span["text"], span["label"]) for span in first["spans"]] == [
        ("👩🏽‍🔬", "booster"),
        ("q\u0323\u0307", "approximator"),
        ("<b>&amp;</b>\n𠮷", "declining"),
        ("not likely", "probability word"),
        ("likely", "probability word"),
    ]
    assert [span["start"] for span in first["spans"]] == [0, 5, 9, 29, 33]
    assert first["spans"][3]["scope"] == {"start": 22, "end": 24, "text": "𠮷野"}
    assert [(span["text"], span["suggested"]) for span in second["spans"]] == [("probably", True), (".", False)]
    assert (last["spans"], [row["probability"] for row in ratings]) == ([], [0.7, None])
