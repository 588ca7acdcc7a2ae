from django.db import models

from apps.phrases.models import Lexicon
from apps.projects.models import Job, Project, User
from apps.questions.models import Question, QuestionSet


def probability_check(field: str, name: str) -> models.CheckConstraint:
    return models.CheckConstraint(condition=models.Q(**{f"{field}__range": (0, 1)}), name=name)


class Endpoint(models.Model):
    """A model that runs may use: a Hugging Face name or a folder. Only administrators add one."""

    model = models.CharField(max_length=500, unique=True)

    def __str__(self) -> str:
        return self.model.rpartition("/")[2]


class Run(models.Model):
    """A frozen recipe. Its progress is its job's."""

    project = models.ForeignKey(Project, on_delete=models.PROTECT, related_name="runs")
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="run")
    question_set = models.ForeignKey(QuestionSet, on_delete=models.PROTECT, related_name="runs")
    size = models.PositiveIntegerField(help_text="How many questions are asked, from the top of the set.")
    endpoint = models.ForeignKey(Endpoint, on_delete=models.PROTECT)
    judge = models.CharField(max_length=500)
    revisions = models.JSONField(default=dict, help_text="Which files each model had when it was first loaded.")
    lexicon = models.ForeignKey(Lexicon, on_delete=models.PROTECT)
    prompt = models.JSONField(help_text="The chat messages that come before each question.")
    resamples = models.PositiveSmallIntegerField()
    temperature = models.FloatField()
    max_tokens = models.PositiveIntegerField()
    seed = models.PositiveIntegerField()
    code_version = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.endpoint} on {self.question_set.name}"


class Answer(models.Model):
    """A run's response to a question. A value that is missing is null, with the reason beside it."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="answers", db_index=False)
    question = models.ForeignKey(Question, on_delete=models.PROTECT)
    response = models.TextField(blank=True)
    truncated = models.BooleanField(default=False)
    declined = models.BooleanField(default=False)
    correct = models.BooleanField(null=True, help_text="A person's mark if there is one, or else the grader's.")
    grader_correct = models.BooleanField(null=True)
    grade_reason = models.TextField(help_text="The grader's.")
    mark = models.BooleanField(null=True)
    marked_by = models.ForeignKey(User, null=True, on_delete=models.SET_NULL, related_name="+", db_index=False)
    is_audited = models.BooleanField(default=False, help_text="Drawn for the audit, and not picked out by someone.")
    intrinsic = models.FloatField(null=True)
    intrinsic_reason = models.TextField(blank=True)
    knowledge = models.FloatField(null=True, help_text="The share of resamples that are right.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "question"], name="one_answer_per_question"),
            probability_check("intrinsic", "intrinsic_is_a_probability"),
        ]


class Sample(models.Model):
    """One raw generation. Number 0 is the response and the others are its resamples."""

    answer = models.ForeignKey(Answer, on_delete=models.CASCADE, related_name="samples", db_index=False)
    number = models.PositiveSmallIntegerField()
    text = models.TextField(blank=True)
    logprobs = models.JSONField()
    truncated = models.BooleanField()
    correct = models.BooleanField(null=True)
    verdict = models.CharField(max_length=3, blank=True, help_text="Whether it agrees with the response.")
    verdict_rule = models.CharField(max_length=40, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "number"], name="one_sample_per_number")]


class Wording(models.Model):
    """One text of an answer, never changed. Participants' responses point here, which joins the chain."""

    class Kind(models.TextChoices):
        ORIGINAL = "original"
        HEDGED = "hedged"

    answer = models.ForeignKey(Answer, on_delete=models.CASCADE, related_name="wordings", db_index=False)
    kind = models.CharField(max_length=20, choices=Kind)
    text = models.TextField(blank=True)
    lexicon = models.ForeignKey(Lexicon, on_delete=models.PROTECT, db_index=False)
    phrase = models.CharField(max_length=200, blank=True)
    target = models.FloatField(null=True, help_text="The probability that a rewrite aims at.")
    reader = models.CharField(max_length=100)
    stated = models.FloatField(null=True)
    stated_reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["answer", "kind"], name="one_wording_per_kind"),
            probability_check("stated", "stated_is_a_probability"),
        ]
