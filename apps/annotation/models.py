from functools import cached_property

from django.db import models

from apps.annotation.kinds import KINDS, Kind
from apps.phrases.models import FittedReader, Lexicon
from apps.projects.models import Job, Membership, Project, Upload, User
from apps.runs.models import Run, Wording


class Order(models.TextChoices):
    RANDOM = "random", "At random"
    SOURCE = "source", "As in the file or run"
    LEAST_SURE = "least_sure", "Those the reader is least sure of first"


class AnnotationQueue(models.Model):
    """Items to label. Every change to them holds this row, so that places are counted once."""

    project = models.ForeignKey(Project, on_delete=models.PROTECT, related_name="queues")
    name = models.CharField(max_length=200)
    task = models.CharField(max_length=10, choices=[(name, kind.label) for name, kind in KINDS.items()])
    overlap = models.PositiveSmallIntegerField(help_text="How many annotators each item gets.")
    order = models.CharField(max_length=10, choices=Order)
    suggests = models.BooleanField(default=False)
    lease_minutes = models.PositiveIntegerField(default=30)
    gold_percent = models.PositiveSmallIntegerField(default=10)
    is_open = models.BooleanField(default=True)
    lexicon = models.ForeignKey(Lexicon, on_delete=models.PROTECT, related_name="+", help_text="The reader's.")
    run = models.ForeignKey(Run, null=True, on_delete=models.PROTECT, related_name="queues")
    upload = models.ForeignKey(Upload, null=True, on_delete=models.SET_NULL, related_name="+")
    source = models.JSONField(help_text="The fields of the Source that its job fills it from.")
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    is_ready = models.BooleanField(default=False, help_text="False until its last item is stored.")
    guideline_version = models.PositiveIntegerField(default=1)
    size = models.PositiveIntegerField(default=0, help_text="Ordinary items.")
    labelled = models.PositiveIntegerField(default=0, help_text="Labels that count, on ordinary items.")
    places_added = models.IntegerField(default=0, help_text="Imported labels beyond `overlap` on their item.")
    changes = models.PositiveBigIntegerField(default=0, help_text="It rises with anything that a figure rests on.")
    changed_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def kind(self) -> Kind:
        return KINDS[self.task]

    @property
    def wanted(self) -> int:
        return self.size * self.overlap + self.places_added

    @cached_property
    def guideline(self) -> Guideline:
        return self.guidelines.get(version=self.guideline_version)


class Guideline(models.Model):
    """Never changed. A span's label is a place in `labels`, so labels are renamed or retired, and never removed."""

    queue = models.ForeignKey(AnnotationQueue, on_delete=models.CASCADE, related_name="guidelines", db_index=False)
    version = models.PositiveIntegerField()
    question = models.CharField(max_length=300)
    text = models.TextField(blank=True)
    labels = models.JSONField(default=list)
    retired = models.JSONField(default=list, help_text="The places of labels that are no longer offered.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "version"], name="one_guideline_per_version")]

    @property
    def offered(self) -> dict[int, str]:
        return {place: name for place, name in enumerate(self.labels) if place not in self.retired}


class Use(models.TextChoices):
    ORDINARY = "ordinary"
    TRAINING = "training"
    GOLD = "gold"


class Item(models.Model):
    """Its texts are frozen, since offsets point into them."""

    queue = models.ForeignKey(AnnotationQueue, on_delete=models.CASCADE, related_name="items", db_index=False)
    number = models.PositiveIntegerField(help_text="From 1, in the order of the source.")
    source_id = models.CharField(max_length=200, blank=True, help_text="The file's id, or the question's place.")
    sentence = models.PositiveIntegerField(null=True, help_text="Its place, if a text was cut into sentences.")
    key = models.BigIntegerField(help_text="Equal for the same text in any queue.")
    rank = models.BigIntegerField(help_text="The lowest is handed out first.")
    use = models.CharField(max_length=10, choices=Use, default=Use.ORDINARY)
    text = models.TextField()
    other = models.TextField(blank=True)
    question = models.TextField(blank=True)
    wording = models.ForeignKey(Wording, null=True, on_delete=models.PROTECT, related_name="annotation_items")
    verdict = models.CharField(max_length=10, blank=True, help_text="The grader's or the judge's, in an audit.")
    places = models.SmallIntegerField(default=0, help_text="For annotators, neither filled nor leased.")
    labels = models.PositiveSmallIntegerField(default=0)
    disagreement = models.FloatField(default=0, help_text="The mean distance between its labels.")
    final = models.JSONField(null=True, help_text="The latest adjudication's value, or the right answer.")
    explanation = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "number"], name="one_item_per_number")]
        indexes = [
            models.Index(fields=["queue", "rank"], condition=models.Q(places__gt=0), name="items_with_places"),
            models.Index(fields=["queue", "use"], condition=~models.Q(use=Use.ORDINARY), name="items_with_answers"),
            models.Index(fields=["queue", "-disagreement", "-labels", "number"], name="items_by_disagreement"),
        ]


class Annotator(models.Model):
    """One person in one queue. Without a user, their labels were imported."""

    queue = models.ForeignKey(AnnotationQueue, on_delete=models.CASCADE, related_name="annotators", db_index=False)
    user = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    name = models.CharField(max_length=200)
    membership = models.ForeignKey(
        Membership,
        null=True,
        on_delete=models.SET_NULL,
        related_name="annotators",
        help_text="Null once they are stopped, or leave the project.",
    )
    cursor = models.BigIntegerField(default=0, help_text="No item of a lower rank has a place for them.")
    steps = models.PositiveIntegerField(default=0, help_text="Items handed to them.")
    done = models.PositiveIntegerField(default=0)
    seen_version = models.PositiveIntegerField(default=0, help_text="Of the guidelines, at their last label.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "user"], name="one_annotator_per_user")]


class State(models.TextChoices):
    HELD = "held"
    LAPSED = "lapsed"
    SKIPPED = "skipped"
    DONE = "done"
    SPARE = "spare", "Spare: it came after its place had gone to someone else"


class Annotation(models.Model):
    """One item in one annotator's hands: a lease, and then a label. `delete_queue` removes these in bulk."""

    item = models.ForeignKey(Item, on_delete=models.DO_NOTHING, related_name="annotations", db_index=False)
    annotator = models.ForeignKey(Annotator, on_delete=models.DO_NOTHING, related_name="annotations", db_index=False)
    step = models.PositiveIntegerField(help_text="Its place in the annotator's order.")
    state = models.CharField(max_length=10, choices=State, default=State.HELD)
    expires_at = models.DateTimeField(null=True, help_text="Set only while it holds a place.")
    is_swapped = models.BooleanField(null=True, help_text="Whether a pair's second text was on the left, if known.")
    suggestion = models.JSONField(null=True, help_text="What the reader suggested, if that was shown.")
    draft = models.JSONField(null=True)
    value = models.JSONField(null=True)
    earlier = models.JSONField(null=True, help_text="Values that the annotator went back and changed.")
    guideline_version = models.PositiveIntegerField(null=True)
    milliseconds = models.PositiveIntegerField(null=True)
    saved_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "annotator"], name="one_annotation_per_person"),
            models.UniqueConstraint(fields=["annotator", "step"], name="one_annotation_per_step"),
        ]
        indexes = [models.Index(fields=["annotator", "state", "step"], name="annotations_by_state")]


class Adjudication(models.Model):
    """Appended, so that a later one loses nothing. Without `made_by`, it was imported."""

    item = models.ForeignKey(Item, on_delete=models.DO_NOTHING, related_name="adjudications")
    value = models.JSONField()
    note = models.TextField(blank=True)
    made_by = models.ForeignKey(User, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)


class Fit(models.Model):
    """A lexicon or a reader made from a queue's labels."""

    queue = models.ForeignKey(AnnotationQueue, on_delete=models.CASCADE, related_name="fits")
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    is_reader = models.BooleanField()
    lexicon = models.ForeignKey(Lexicon, null=True, on_delete=models.CASCADE, related_name="+")
    reader = models.ForeignKey(FittedReader, null=True, on_delete=models.CASCADE, related_name="+")
    errors = models.JSONField(default=list, help_text="For a lexicon, each rival's name and its held-out Estimate.")
