"""The lexicons that come with Hedgelab: English as CAPphrase's readers rated it, and Chinese that nobody has."""

import json
from functools import cache
from pathlib import Path

from apps.phrases.lexicon import Phrase, Phrases

ENGLISH_FILE = Path(__file__).parent / "data" / "english.json"
CREDIT = "CAPphrase"
# Adverbs all, from sure to hopeless, so that the hedger's Chinese frames suit each.
CHINESE_PHRASES = (
    *("肯定", "几乎肯定", "极有可能", "很可能", "十有八九", "多半", "大概", "应该", "有一半可能", "可能"),
    *("也许", "或许", "说不定", "未必", "不一定", "不太可能", "不大可能", "很不可能", "几乎不可能", "不可能"),
)
CHINESE_SOURCE = "A model-written list of common Chinese probability phrases. Nobody has rated it."


@cache
def english() -> tuple[Phrases, str]:
    """The phrases, and their source."""
    stored = json.loads(ENGLISH_FILE.read_text())
    phrases = [
        Phrase(text, tuple((percent / 100, n) for percent, n in enumerate(counts) if n), sum(counts), CREDIT)
        for text, counts in stored["counts"].items()
    ]
    return Phrases(phrases), stored["source"]


def chinese() -> tuple[Phrases, str]:
    phrases = [Phrase(text) for text in CHINESE_PHRASES]
    return Phrases(phrases, "zh"), CHINESE_SOURCE
