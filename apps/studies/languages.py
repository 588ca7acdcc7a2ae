"""The texts of participants' pages, in each language."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = {"en": "English", "zh": "Chinese"}


@cache
def texts_in(language: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "texts" / f"{language}.toml").read_text("utf-8"))
