import json

from apps.phrases.capphrase import DEFAULT_LEXICON
from apps.phrases.models import Lexicon

# Raise this whenever data/english.json changes: stored runs keep the version they were worded with.
VERSION = 1


def default_lexicon() -> Lexicon:
    defaults = {"language": "en", **json.loads(DEFAULT_LEXICON.read_text())}
    return Lexicon.objects.get_or_create(name="English (CAPphrase)", version=VERSION, defaults=defaults)[0]
