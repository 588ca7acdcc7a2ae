from urllib.parse import urlsplit

from django.db import models

from apps.llm.providers import LOCAL, ON_THIS_MACHINE, PROVIDERS, Support
from apps.projects.models import Job, Project


class Adapter(models.Model):
    """Trained weights that go on top of a local model. Its parts, in order, are a zip file."""

    digest = models.CharField(max_length=64)


class AdapterPart(models.Model):
    adapter = models.ForeignKey(Adapter, on_delete=models.CASCADE, related_name="parts")
    data = models.BinaryField()


class EndpointQuerySet(models.QuerySet["Endpoint"]):
    def open_to(self, project: Project) -> EndpointQuerySet:
        return self.filter(models.Q(project=project) | models.Q(project=None), is_hidden=False).order_by("pk")


class Endpoint(models.Model):
    """A model that runs may use. One on a server belongs to a project, since it may spend money, and so
    does one that was trained there."""

    project = models.ForeignKey(Project, null=True, on_delete=models.CASCADE, related_name="endpoints")
    provider = models.CharField(max_length=20, choices=[(k, p.label) for k, p in PROVIDERS.items()], default=LOCAL)
    model = models.CharField(max_length=500)
    adapter = models.ForeignKey(Adapter, null=True, blank=True, on_delete=models.PROTECT, related_name="+")
    label = models.CharField(max_length=60, blank=True)
    base_url = models.CharField(max_length=500, blank=True)
    encrypted_key = models.TextField(blank=True)
    extra = models.JSONField(default=dict, blank=True)
    concurrency = models.PositiveSmallIntegerField(default=16)
    per_minute = models.PositiveIntegerField(null=True, blank=True)
    timeout = models.FloatField(default=120)
    reasoning_tokens = models.PositiveIntegerField(default=4000)
    found = models.JSONField(null=True, help_text="The Support that the last test found.")
    test = models.OneToOneField(Job, null=True, on_delete=models.SET_NULL, related_name="+")
    is_hidden = models.BooleanField(default=False)

    objects = EndpointQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["model"], condition=models.Q(provider=LOCAL, adapter=None), name="one_local_endpoint"
            )
        ]

    def __str__(self) -> str:
        return self.label or self.model.rpartition("/")[2]

    @property
    def is_local(self) -> bool:
        return self.provider == LOCAL

    @property
    def place(self) -> str:
        return "this machine" if self.is_local else urlsplit(self.base_url).netloc

    @property
    def support(self) -> Support | None:
        return Support(**self.found) if self.found else ON_THIS_MACHINE if self.is_local else None


class Gate(models.Model):
    """What all workers share about one model at one address. Times are seconds since the epoch."""

    name = models.CharField(max_length=1001, primary_key=True)
    opens_at = models.FloatField(default=0, help_text="No call may start before this.")
    holders = models.JSONField(
        default=dict, help_text="For each worker, its calls in flight, when that lapses, and their asks."
    )


class Budget(models.Model):
    """What a run may send to servers, and has sent. A call is counted before it leaves, at its largest size."""

    most_calls = models.PositiveBigIntegerField(null=True)
    most_tokens = models.PositiveBigIntegerField(null=True)
    calls = models.PositiveBigIntegerField(default=0)
    tokens = models.BigIntegerField(default=0)


class StoredGeneration(models.Model):
    """Every sample that a model has made for a project, under a hash of all that decides it."""

    key = models.CharField(max_length=32, primary_key=True)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    generation = models.JSONField()
