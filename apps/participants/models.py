import hashlib
from functools import cached_property

from django.db import models

from apps.projects.models import Job, User
from apps.runs.models import Wording
from apps.studies.design import Design
from apps.studies.models import Study, Version, design_of


class Mode(models.TextChoices):
    """No figure and no place in a cell ever mixes two of these."""

    LIVE = "live"
    PILOT = "pilot"
    SIMULATED = "simulated"
    PREVIEW = "preview"


class Outcome(models.TextChoices):
    NONE = "", "Not finished"
    FINISHED = "finished"
    FAILED_CHECKS = "failed_checks", "Finished, but failed the checks"
    SCREENED_OUT = "screened_out", "Screened out"
    WITHDRAWN = "withdrawn"
    DELETED = "deleted"


COMPLETE = (Outcome.FINISHED, Outcome.FAILED_CHECKS)
ANALYSED = models.Q(outcome__in=COMPLETE, is_excluded=False)
# Someone who finished and then deleted their answers keeps their code, and is still owed their pay.
PAYABLE = models.Q(outcome=Outcome.FINISHED) | (models.Q(outcome=Outcome.DELETED) & ~models.Q(completion_code=""))


def key_of(recruiter_id: str) -> str:
    """It recognises an id that has been erased."""
    return hashlib.sha256(recruiter_id.lower().encode()).hexdigest()


class ParticipantSession(models.Model):
    """One person's way through a study, from their consent on. It holds nothing that identifies them."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="sessions", db_index=False)
    version = models.ForeignKey(Version, on_delete=models.PROTECT, related_name="+", db_index=False)
    digest = models.CharField(max_length=64, help_text="The version's.")
    mode = models.CharField(max_length=10, choices=Mode)
    number = models.PositiveIntegerField(help_text="Stands for the person in exports.")
    token = models.UUIDField(unique=True, help_text="The secret in the person's own link.")
    receipt = models.CharField(max_length=12, unique=True, help_text="The secret that deletes their answers.")
    completion_code = models.CharField(max_length=12)
    cell = models.PositiveIntegerField()
    condition = models.TextField(blank=True, help_text="The cell's between-participant levels.")
    plan = models.JSONField(help_text="Their steps, in order.")
    due = models.PositiveIntegerField(default=0, help_text="The next step. It moves on with each stored response.")
    carried = models.JSONField(default=dict, help_text="By item, each first answer that a later step needs.")
    devices = models.PositiveIntegerField(default=0, help_text="How often it was resumed by recruiter id.")
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)
    is_excluded = models.BooleanField(default=False, help_text="Whether an exclusion stands.")
    flags = models.JSONField(default=dict, help_text="Figures for review, from when it ended.")
    consented_at = models.DateTimeField(auto_now_add=True)
    held_until = models.DateTimeField(help_text="After this, an unfinished session no longer holds its place.")
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_session_per_number")]
        # Counts and a report's version are read from this alone. No trial but the last changes it.
        indexes = [models.Index(fields=["study", "mode", "is_excluded", "outcome", "number", "ended_at"])]

    @cached_property
    def design(self) -> Design:
        return design_of(self.digest)


class Response(models.Model):
    """The answer to one step, never overwritten."""

    session = models.ForeignKey(ParticipantSession, on_delete=models.CASCADE, related_name="responses", db_index=False)
    step = models.PositiveIntegerField(help_text="Its place in the session's plan.")
    role = models.CharField(max_length=20)
    item = models.PositiveIntegerField(null=True, help_text="Its place in the design.")
    wording = models.ForeignKey(Wording, null=True, on_delete=models.PROTECT, related_name="responses")
    record = models.JSONField(help_text="Its levels and its values.")
    milliseconds = models.PositiveIntegerField(null=True, help_text="Since the step was last shown.")
    blurs = models.PositiveIntegerField(null=True, help_text="How often the page lost focus.")
    pastes = models.PositiveIntegerField(null=True)
    device = models.PositiveIntegerField(default=0, help_text="0 is where they consented.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "step"], name="one_response_per_step")]


class Exclusion(models.Model):
    """Without `made_by`, one of the design's own rules made it. It is reversed, and never removed."""

    session = models.ForeignKey(ParticipantSession, on_delete=models.CASCADE, related_name="exclusions")
    reason = models.TextField()
    made_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    reversed_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    reversed_at = models.DateTimeField(null=True)


class Payout(models.Model):
    """A bonus file as it was exported, so that nobody is in two."""

    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="payouts")
    people = models.PositiveIntegerField()
    total = models.DecimalField(max_digits=14, decimal_places=2)
    created_at = models.DateTimeField(auto_now_add=True)


class Recruit(models.Model):
    """A platform's id for a participant. It is in no export but the bonus file."""

    session = models.OneToOneField(ParticipantSession, primary_key=True, on_delete=models.CASCADE)
    study = models.ForeignKey(Study, on_delete=models.PROTECT, related_name="recruits", db_index=False)
    key = models.CharField(max_length=64, help_text="The id's hash.")
    recruiter_id = models.CharField(max_length=100)
    submission = models.CharField(max_length=100, blank=True)
    payout = models.ForeignKey(Payout, null=True, on_delete=models.PROTECT, related_name="recruits")
    bonus = models.DecimalField(max_digits=10, decimal_places=2, null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="one_session_per_recruit")]


class Rehearsal(models.Model):
    """A study's latest simulation."""

    study = models.OneToOneField(Study, primary_key=True, on_delete=models.CASCADE, related_name="rehearsal")
    version = models.ForeignKey(Version, on_delete=models.PROTECT, related_name="+")
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    assumptions = models.JSONField()
    result = models.JSONField(null=True)
