"""An installed Hedgelab works away from the checkout. The git install takes what is committed."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.harness import Site, environment

ROOT = Path(__file__).parent.parent


@pytest.mark.whole
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_a_model_and_serves_styled_pages(source, tmp_path, services, model_folders):
    requirement = f"hedgelab[local] @ git+file://localhost{ROOT}"  # Older pips need the host.
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
        requirement = f"{next(tmp_path.glob('*.whl'))}[local]"
    programs = tmp_path / "venv/bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run(
        [programs / "pip", "install", "--no-compile", "-c", ROOT / "constraints.txt", requirement], check=True
    )

    (tmp_path / "q.csv").write_text("question,answer\nWhat is the capital of France?,Paris\n")
    (tmp_path / "config.py").write_text("raise SystemExit('A file of the user was imported')")
    env = environment(tmp_path / "home", services)
    printed = subprocess.check_output([programs / "hedgelab", "run", "q.csv", "--json"], cwd=tmp_path, env=env)
    assert json.loads(printed)["metrics"]["accuracy"]["value"] in (0, 1)

    with Site(tmp_path, "demo", "--limit=1", env=services, program=programs / "hedgelab") as site:
        assert "General knowledge" in site.get(site.link)
        assets = re.findall(r'"(/static/[^"]+)"', site.get("/projects/1/runs/1/results/"))
        served = {Path(path).name: site.get(path) for path in assets}
        assert "Differences from published code" in site.get("/manual/statistics.md")
    assert "--intrinsic" in served["hedgelab.css"]
    assert {"plotly.min.js", "charts.js", "htmx-2.min.js"} <= served.keys()
