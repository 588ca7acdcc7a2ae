from functools import cached_property

from django.db import models

from apps.phrases.lexicon import Phrase, Phrases


class Lexicon(models.Model):
    """Phrases in one language with their ratings. Never changed: other ratings are another version."""

    name = models.CharField(max_length=200)
    version = models.PositiveIntegerField()
    language = models.CharField(max_length=20)
    source = models.TextField()
    counts = models.JSONField(help_text="For each phrase, how many readers gave 0, 1, … 100 percent.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "version"], name="one_lexicon_per_version")]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"

    @cached_property
    def phrases(self) -> Phrases:
        return {text: Phrase(text, tuple(counts)) for text, counts in self.counts.items()}
