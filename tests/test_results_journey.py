"""From a file of trials to its downloaded report, in Chromium, against `hedgelab serve` with a real worker."""

from playwright.sync_api import expect

from benchmarks.harness import Site
from tests.browsing import click, open_page
from tests.factories import simulated_trials

LABEL = "<b>m</b>"


def upload(page):
    click(page, "Runs", "link")
    click(page, "Import trials", "link")
    text = simulated_trials(LABEL, temperatures=[0.1, 0.3, 0.5, 0.7, 1, 1.5, 2]).replace("correct", "Richtig", 1)
    page.get_by_label("File of trials").set_input_files(
        {"name": "t.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )
    click(page, "Preview")
    page.get_by_label("Correct (1 or 0)").select_option("Richtig")
    expect(page.locator("#preview")).to_contain_text("taken to be open-ended")
    click(page, "Import all rows")


def test_trials_from_upload_to_a_downloaded_report(browser, tmp_path, services):
    faults = []
    with Site(tmp_path, "serve", env=services) as site:
        page = open_page(browser, site, faults)
        page.goto(site.link)
        upload(page)
        expect(page.locator("[data-chart=ranking] .ytick").first).to_contain_text(f"{LABEL} · T =", timeout=60_000)
        click(page, "By domain", "link")
        expect(page.locator("[data-chart=heat-map] .xtick")).to_have_text(["art", "law"], timeout=60_000)
        click(page, "By temperature", "link")
        expect(page.locator("[data-chart=auroc2-by-temperature] .scatterlayer .point")).to_have_count(7, timeout=60_000)
        click(page, "Overview", "link", within="Comparison")
        with page.expect_download(timeout=60_000) as download:
            click(page, "Download the report", "link")
        assert "heat-map" in download.value.path().read_text()
        click(page, "Back to the report", "link")
        page.get_by_role("link", name=f"{LABEL} · T = 0.5").click()
        report = page.url
        with page.expect_download() as download:
            click(page, "Download the report", "link")
        download.value.save_as(file := tmp_path / "report.html")

        top_bin = page.locator("[data-chart=reliability] .scatterlayer .point").last
        top_bin.hover(force=True)
        shown = page.locator("[data-chart=reliability] .hovertext").text_content().rpartition("n = ")[2]
        top_bin.click(force=True)
        expect(page.locator("#all")).to_have_text(f"All {shown}")

        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(report)
        expect(page.locator(".chart:not(:has(.main-svg))")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert "Traceback" not in site.log.read_text()
    site.url = file.as_uri()
    page.goto(site.url)
    expect(page.locator("[data-chart=roc] .scatterlayer .point").first).to_be_attached()
    with page.expect_download() as download:
        click(page, "Monitoring, the table as LaTeX", "link")
    assert "AUROC2 & 0." in download.value.path().read_text()
    assert faults == []
