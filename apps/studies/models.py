import secrets
from functools import cached_property, lru_cache

from django.db import models

from apps.projects.models import Project
from apps.runs.models import Run, Wording
from apps.studies.catalog import TEMPLATES, design_from
from apps.studies.design import Design


def new_slug() -> str:
    return secrets.token_hex(8)


class Platform(models.TextChoices):
    LINK = "link", "A link"
    PROLIFIC = "prolific", "Prolific"
    SONA = "sona", "SONA"


class Study(models.Model):
    """Its design is its `current` version. Nobody can join it live until one has been `launched`."""

    project = models.ForeignKey(Project, on_delete=models.PROTECT, related_name="studies")
    run = models.ForeignKey(Run, null=True, on_delete=models.PROTECT, related_name="studies")
    template = models.CharField(max_length=20, choices=[(name, each.label) for name, each in TEMPLATES.items()])
    title = models.CharField(max_length=200)
    slug = models.CharField(max_length=32, unique=True, default=new_slug)
    pilot_slug = models.CharField(max_length=32, unique=True, default=new_slug)
    current = models.ForeignKey("Version", null=True, on_delete=models.PROTECT, related_name="+")
    launched = models.ForeignKey("Version", null=True, on_delete=models.PROTECT, related_name="+")
    launched_at = models.DateTimeField(null=True)
    is_open = models.BooleanField(default=True)
    platform = models.CharField(max_length=20, choices=Platform, default=Platform.LINK)
    recruiting = models.JSONField(default=dict, help_text="The platform's codes and addresses.")
    barred = models.ManyToManyField("self", symmetrical=False, help_text="Studies whose participants may not join.")
    joined = models.PositiveIntegerField(default=0, help_text="The last participant's number.")
    is_imported = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    @cached_property
    def design(self) -> Design:
        assert self.current
        return design_of(self.current.digest)

    @property
    def state(self) -> str:
        return (
            "Imported"
            if self.is_imported
            else "Draft"
            if not self.launched_id
            else "Open"
            if self.is_open
            else "Closed"
        )


class Version(models.Model):
    """A design, never changed. Each participant stays on the one that they consented to."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    digest = models.CharField(max_length=64, db_index=True)
    design = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_design_per_number")]


@lru_cache(maxsize=32)
def design_of(digest: str) -> Design:
    """Kept in memory, since a hash can never mean another design. A trial then costs no query for its item."""
    return design_from(Version.objects.filter(digest=digest).values_list("design", flat=True)[0])


class Shown(models.Model):
    """A run's wording that a study shows, which keeps it from being replaced."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="shown")
    wording = models.ForeignKey(Wording, on_delete=models.PROTECT, related_name="+")


class ImportedFile(models.Model):
    """Trials collected elsewhere. The file is kept whole, and read when its figures are computed."""

    study = models.OneToOneField(Study, primary_key=True, on_delete=models.CASCADE, related_name="file")
    name = models.CharField(max_length=255)
    data = models.BinaryField()
    rows = models.PositiveIntegerField()
