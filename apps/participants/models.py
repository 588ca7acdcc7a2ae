from django.db import models

from apps.runs.models import Wording, probability_check
from apps.studies.models import Study


class ParticipantSession(models.Model):
    """One person's way through a study, from their consent on. It holds nothing that identifies them."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="sessions", db_index=False)
    number = models.PositiveIntegerField(help_text="Stands for the person in exports.")
    token = models.UUIDField(unique=True, help_text="The secret in the person's own link.")
    list_number = models.PositiveSmallIntegerField()
    plan = models.JSONField(help_text="Wording ids, in this person's order.")
    completion_code = models.CharField(max_length=12)
    consented_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True, help_text="Stored in one transaction with the last response.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_session_per_number")]


class Response(models.Model):
    """A rating, never overwritten."""

    session = models.ForeignKey(ParticipantSession, on_delete=models.PROTECT, related_name="responses", db_index=False)
    trial = models.PositiveSmallIntegerField(help_text="From 1, in the order the person saw them.")
    wording = models.ForeignKey(Wording, on_delete=models.PROTECT, related_name="responses")
    perceived = models.FloatField()
    milliseconds = models.PositiveIntegerField(null=True, help_text="Since the page was last loaded.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["session", "trial"], name="one_response_per_trial"),
            probability_check("perceived", "perceived_is_a_probability"),
        ]
