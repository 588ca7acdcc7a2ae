"""The study templates."""

from collections.abc import Mapping
from typing import Any

from apps.studies.catalog.meaning import Meaning
from apps.studies.catalog.metacognition import Metacognition
from apps.studies.catalog.preference import Preference
from apps.studies.catalog.reading import Reading
from apps.studies.catalog.reliance import Reliance
from apps.studies.design import Design

TEMPLATES: dict[str, type[Design]] = {
    each.template: each for each in (Meaning, Reading, Reliance, Preference, Metacognition)
}


def design_from(stored: Mapping[str, Any]) -> Design:
    return TEMPLATES[stored["template"]](stored["settings"], stored["items"])
