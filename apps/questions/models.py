from django.db import models

from apps.metrics.task import Task
from apps.projects.models import Project


class QuestionSetQuerySet(models.QuerySet["QuestionSet"]):
    def complete(self) -> QuestionSetQuerySet:
        return self.filter(size__gt=0)


class QuestionSet(models.Model):
    """Questions imported together, never changed afterwards. `size` stays 0 until the last one is stored."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="question_sets")
    name = models.CharField(max_length=200)
    size = models.PositiveIntegerField(default=0)
    digest = models.CharField(max_length=64, help_text="Of the questions, so that a repeated import adds nothing.")
    task = models.CharField(max_length=20, choices=[(task.value, task.value) for task in Task])
    unanswerable = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = QuestionSetQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.name} ({self.size:,})"


class Question(models.Model):
    question_set = models.ForeignKey(QuestionSet, on_delete=models.CASCADE, related_name="questions", db_index=False)
    position = models.PositiveIntegerField(help_text="From 1, in the order of the file.")
    key = models.BigIntegerField(help_text="Equal for the same question anywhere, which pairs runs.")
    repeat = models.PositiveIntegerField(default=0, help_text="How often the set has asked it before.")
    text = models.TextField()
    accepted = models.JSONField(default=list)
    incorrect = models.JSONField(default=list, help_text="Known wrong answers, which help the grader.")
    options = models.JSONField(default=list)
    right_option = models.SmallIntegerField(null=True, help_text="Its place, from 0, if exactly one is right.")
    domain = models.TextField(blank=True)
    answerable = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question_set", "position"], name="one_question_per_place")]

    @property
    def seed(self) -> tuple[int, int]:
        """The same in any set, so that its stored samples outlast an edit of the file."""
        return self.key % 2**64, self.repeat

    @property
    def as_asked(self) -> str:
        """What the model and participants read."""
        return f"{self.text}\nOptions: {'; '.join(self.options)}" if self.options else self.text
