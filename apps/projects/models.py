import uuid
from datetime import timedelta

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

LEASE = timedelta(seconds=20)


class User(AbstractUser):
    """A superuser is an administrator, who may name models. That gives no access to others' projects."""

    is_guest = models.BooleanField(default=False, help_text="Made for one project's annotation, and for nothing else.")

    @property
    def name(self) -> str:
        return self.first_name if self.is_guest else self.username


class SignInLink(models.Model):
    """It works once, or for a guest until it is replaced. Only a hash of its token is stored."""

    user = models.ForeignKey(User, on_delete=models.CASCADE)
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class Project(models.Model):
    name = models.CharField(max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)


class Role(models.TextChoices):
    OWNER = "owner"
    RESEARCHER = "researcher"
    ANNOTATOR = "annotator"


class Membership(models.Model):
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]


class ApiToken(models.Model):
    """It acts as one member in one project, and goes when they do. Only its hash is stored."""

    membership = models.ForeignKey(Membership, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    token_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Upload(models.Model):
    """A file between its preview and its import. It is in the database so that any process can read it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="uploads")
    filename = models.CharField(max_length=255)
    data = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)


class Queue(models.TextChoices):
    DEFAULT = "default"
    MODELS = "models"
    TRAINING = "training"


class JobQuerySet(models.QuerySet["Job"]):
    def claimable(self) -> JobQuerySet:
        lapsed = models.Q(state=Job.State.RUNNING, lease_expires_at__lt=timezone.now())
        return self.filter(models.Q(state=Job.State.QUEUED) | lapsed)


class Job(models.Model):
    """Background work. This row is the truth about it; a broker message only says to come and look."""

    class State(models.TextChoices):
        QUEUED = "queued", "Waiting"
        RUNNING = "running"
        DONE = "done", "Finished"
        FAILED = "failed", "Stopped"
        PAUSED = "paused"
        CANCELLED = "cancelled"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="jobs")
    handler = models.CharField(max_length=200, help_text="The dotted path of a function that takes a Lease.")
    queue = models.CharField(max_length=20, choices=Queue)
    state = models.CharField(max_length=20, choices=State, default=State.QUEUED, db_index=True)
    error = models.TextField(blank=True)
    queued_at = models.DateTimeField(default=timezone.now)
    announced_at = models.DateTimeField(default=timezone.now)
    lease_token = models.UUIDField(null=True)
    lease_expires_at = models.DateTimeField(null=True)
    lapses = models.PositiveSmallIntegerField(default=0, help_text="Leases lost since work was last saved.")
    stage = models.TextField(blank=True)
    note = models.TextField(blank=True, help_text="What it is waiting for.")
    unit = models.CharField(max_length=20, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    seconds_left = models.FloatField(null=True)

    objects = JobQuerySet.as_manager()

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)


class Errand(models.Model):
    """A job that ends on a page. See errands.py."""

    job = models.OneToOneField(Job, primary_key=True, on_delete=models.CASCADE)
    title = models.CharField(max_length=100)
    work = models.CharField(max_length=200, help_text="The dotted path of a function.")
    given = models.JSONField()
    back = models.TextField()
    outcome = models.JSONField(null=True, help_text="The path to go to, and a message.")


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> WorkerQuerySet:
        return self.filter(seen_at__gt=timezone.now() - LEASE)


class Worker(models.Model):
    """A worker's heartbeat on one queue."""

    name = models.CharField(max_length=300)
    queue = models.CharField(max_length=20)
    seen_at = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "queue"], name="one_heartbeat_per_queue")]
