"""Other tools, each in an environment of its own."""

import os
import subprocess
import sys
from pathlib import Path

# oTree refuses to run on a newer one.
PYTHON = os.environ.get("HEDGELAB_PEER_PYTHON", "python3.14")


def install(folder: Path, *packages: str) -> Path:
    """The folder that has its programs."""
    subprocess.run([PYTHON, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], check=True, stdout=sys.stderr)
    return folder / "bin"
