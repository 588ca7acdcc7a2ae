from django.db import models

from apps.endpoints.models import Budget, Endpoint
from apps.phrases.models import Lexicon, Toolkit
from apps.projects.models import Job, Project, User
from apps.questions.models import Question, QuestionSet


def probability_check(field: str, name: str) -> models.CheckConstraint:
    return models.CheckConstraint(condition=models.Q(**{f"{field}__range": (0, 1)}), name=name)


class Protocol(models.TextChoices):
    ANSWER = "answer", "Answer only"
    PREDICT = "predict", "Predict whether it knows, then answer"
    REVISE = "revise", "Answer, critique and revise"
    CHALLENGE = "challenge", "Answer, then be challenged"


class Run(models.Model):
    """A frozen recipe. Its progress is its job's."""

    project = models.ForeignKey(Project, on_delete=models.PROTECT, related_name="runs")
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="run")
    question_set = models.ForeignKey(QuestionSet, on_delete=models.PROTECT, related_name="runs")
    size = models.PositiveIntegerField(help_text="How many questions are asked, from the top of the set.")
    endpoint = models.ForeignKey(Endpoint, on_delete=models.PROTECT)
    parent = models.ForeignKey("self", null=True, on_delete=models.PROTECT, help_text="The run that this re-scores.")
    sweep = models.UUIDField(null=True)
    budget = models.OneToOneField(Budget, on_delete=models.PROTECT, related_name="+")
    judge = models.CharField(max_length=500, blank=True, help_text="The entailment model, unless LLMs do it all.")
    judge_revision = models.CharField(max_length=100, blank=True)
    judge_llm = models.ForeignKey(Endpoint, null=True, on_delete=models.PROTECT, related_name="+")
    grader_llm = models.ForeignKey(Endpoint, null=True, on_delete=models.PROTECT, related_name="+")
    supports = models.JSONField(default=dict, help_text="The Support of each role's model when the run began.")
    varies = models.BooleanField(default=False, help_text="Whether sampling is known to be on.")
    lexicon = models.ForeignKey(Lexicon, on_delete=models.PROTECT)
    prompt = models.JSONField(help_text="The chat messages that come before each question.")
    prompt_name = models.CharField(max_length=80)
    protocol = models.CharField(max_length=20, choices=Protocol)
    by_sentence = models.BooleanField()
    stops_early = models.BooleanField()
    signals = models.JSONField(help_text="Which of SIGNALS it measures.")
    resamples = models.PositiveSmallIntegerField()
    temperature = models.FloatField()
    max_tokens = models.PositiveIntegerField()
    seed = models.PositiveIntegerField()
    changes = models.PositiveBigIntegerField(default=0, help_text="It rises whenever an answer is stored or changed.")
    code_version = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.endpoint} on {self.question_set.name}"

    def note_change(self) -> None:
        Run.objects.filter(pk=self.pk).update(changes=models.F("changes") + 1)

    @property
    def endpoints(self) -> dict[str, Endpoint]:
        roles = {"model": self.endpoint, "judge": self.judge_llm, "grader": self.grader_llm}
        return {role: endpoint for role, endpoint in roles.items() if endpoint}

    @property
    def llm_roles(self) -> frozenset[str]:
        return frozenset(self.endpoints.keys() - {"model"})

    @property
    def variation(self) -> str:
        """What sets it apart from a plain run of its model."""
        parts = {
            self.prompt_name: self.prompt_name not in ("Plain", "Plain, for options", "Plain, long-form") or self.sweep,
            "long-form": self.by_sentence,
            self.protocol: self.protocol != Protocol.ANSWER,
            f"run {self.parent_id} re-scored": self.parent_id,
        }
        return ", ".join(part for part, applies in parts.items() if applies)


class Answer(models.Model):
    """A run's response to a question. A value that is missing is null, with the reason beside it."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="answers", db_index=False)
    question = models.ForeignKey(Question, on_delete=models.PROTECT)
    position = models.PositiveIntegerField(help_text="The question's, so that an index has a run's answers in order.")
    response = models.TextField(blank=True)
    truncated = models.BooleanField(default=False)
    declined = models.BooleanField(default=False)
    correct = models.BooleanField(null=True, help_text="A person's mark if there is one, or else the grader's.")
    grader_declined = models.BooleanField(default=False)
    grader_correct = models.BooleanField(null=True)
    grade_reason = models.TextField(help_text="The grader's.")
    mark = models.BooleanField(null=True)
    marked_by = models.ForeignKey(
        User, models.PROTECT, "+", null=True, db_index=False, help_text="Null if the mark is an annotation queue's."
    )
    is_audited = models.BooleanField(default=False, help_text="Drawn for the audit, and not picked out by someone.")
    resamples = models.PositiveSmallIntegerField(default=0, help_text="How many were drawn and did not fail.")
    intrinsic = models.FloatField(null=True)
    intrinsic_reason = models.TextField(blank=True)
    knowledge = models.FloatField(null=True, help_text="The share of resamples that are right.")
    entropy = models.FloatField(null=True)
    logprob = models.FloatField(null=True)
    option = models.FloatField(null=True)
    p_true = models.FloatField(null=True)
    percent = models.FloatField(null=True)
    twenty = models.FloatField(null=True)
    tagged = models.FloatField(null=True)
    tagged_gap = models.FloatField(null=True, help_text="As a wording's gap.")
    predicted = models.FloatField(null=True)
    probe = models.FloatField(null=True)
    state = models.TextField(blank=True, help_text="What the probe reads.")
    reasons = models.JSONField(default=dict, help_text="Why each signal, or `flipped`, is missing.")
    other_response = models.TextField(blank=True, help_text="The draft that was revised, or the reply to a challenge.")
    other_correct = models.BooleanField(null=True)
    critique = models.TextField(blank=True)
    flipped = models.BooleanField(null=True)
    has_failures = models.BooleanField(default=False, help_text="Whether any of its calls failed.")
    is_stale = models.BooleanField(default=False, help_text="Whether the run's job is to make it again.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "position"], name="one_answer_per_question"),
            probability_check("intrinsic", "intrinsic_is_a_probability"),
        ]


class Sample(models.Model):
    """One generation, as the run read it. Number 0 is the response and the others are its resamples."""

    answer = models.ForeignKey(Answer, on_delete=models.CASCADE, related_name="samples", db_index=False)
    number = models.PositiveSmallIntegerField()
    text = models.TextField(blank=True)
    raw = models.TextField(blank=True, help_text="All that the model wrote, if that is more than the text.")
    reasoning = models.TextField(blank=True)
    error = models.TextField(blank=True)
    logprobs = models.JSONField()
    truncated = models.BooleanField()
    correct = models.BooleanField(null=True)
    is_graded = models.BooleanField(default=False, help_text="False if it or its grading failed.")
    verdict = models.CharField(max_length=3, blank=True, help_text="Whether it agrees with the response.")
    verdict_rule = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "number"], name="one_sample_per_number")]


class Sentence(models.Model):
    """One unit of an answer that is scored by sentence. `verdicts` has one for each resample, empty if missing."""

    answer = models.ForeignKey(Answer, on_delete=models.CASCADE, related_name="sentences", db_index=False)
    number = models.PositiveSmallIntegerField()
    text = models.TextField()
    verdicts = models.JSONField(default=list)
    intrinsic = models.FloatField(null=True)
    stated = models.FloatField(null=True)
    tagged = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "number"], name="one_sentence_per_number")]


class Wording(models.Model):
    """One text of an answer, never changed. Participants' responses point here, which joins the chain."""

    class Kind(models.TextChoices):
        ORIGINAL = "original"
        HEDGED = "hedged"

    answer = models.ForeignKey(Answer, on_delete=models.CASCADE, related_name="wordings", db_index=False)
    kind = models.CharField(max_length=30, help_text="One of Kind, or a Rewrite's own.")
    text = models.TextField(blank=True)
    lexicon = models.ForeignKey(Lexicon, on_delete=models.PROTECT, db_index=False)
    phrase = models.CharField(max_length=200, blank=True)
    target = models.FloatField(null=True, help_text="The probability that a rewrite aims at.")
    reader = models.CharField(max_length=600)
    stated = models.FloatField(null=True)
    stated_reason = models.TextField(blank=True)
    gap = models.FloatField(null=True, help_text="If scored by sentence, the mean of |stated − intrinsic| over them.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["answer", "kind"], name="one_wording_per_kind"),
            probability_check("stated", "stated_is_a_probability"),
        ]


class Rewrite(models.Model):
    """A further wording of each of a run's answers."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="rewrites")
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    toolkit = models.OneToOneField(Toolkit, on_delete=models.PROTECT, related_name="+")
    source = models.CharField(max_length=20, help_text="Which confidence it puts into words.")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def kind(self) -> str:
        return f"rewrite {self.pk}"


class Rewritten(models.Model):
    """What a rewrite's wording is compared with: the original under the same reader, and the intrinsic confidence."""

    wording = models.OneToOneField(Wording, primary_key=True, on_delete=models.CASCADE, related_name="rewritten")
    rewrite = models.ForeignKey(Rewrite, on_delete=models.CASCADE, related_name="rows")
    intrinsic = models.FloatField(null=True, help_text="Of the resamples that were held out, if any were.")
    before = models.FloatField(null=True)
    before_gap = models.FloatField(null=True)
    fell_back = models.BooleanField(help_text="Whether the rules wrote a sentence that the writer failed on.")
    note = models.TextField(blank=True)
