import re
from typing import Any

from django import forms

from apps.endpoints.models import Endpoint
from apps.endpoints.registry import endpoints_of
from apps.llm.generation import LONGEST_ANSWER
from apps.projects.models import Project
from apps.prompts.models import Prompt
from apps.tables.cells import MAX_TEXT


class PromptForm(forms.ModelForm):  # type: ignore[type-arg]
    text = forms.CharField(
        label="System prompt",
        max_length=MAX_TEXT,
        widget=forms.Textarea({"rows": 8}),
        help_text="If it asks for “Final answer:”, only what follows that is the answer.",
    )
    examples = forms.CharField(
        required=False,
        max_length=MAX_TEXT,
        widget=forms.Textarea({"rows": 6}),
        help_text="Shown to the model as earlier turns. Begin each question with Q: and each answer with A:.",
    )
    max_tokens = forms.IntegerField(label="Longest answer, in tokens", min_value=1, max_value=LONGEST_ANSWER)

    class Meta:
        model = Prompt
        fields = ["name", "text", "examples", "max_tokens"]

    def __init__(self, data: Any, instance: Prompt) -> None:
        examples = "\n\n".join(f"Q: {question}\nA: {answer}" for question, answer in instance.examples)
        super().__init__(data, instance=instance, initial={"examples": examples})

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if self.instance.project.prompts.filter(name__iexact=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("Another prompt has this name.")
        return name

    def clean_text(self) -> str:
        return "\n".join(self.cleaned_data["text"].splitlines())

    def clean_examples(self) -> list[list[str]]:
        before, *parts = re.split(r"(?im)^ *([QA]) ?[:：]", "\n".join(self.cleaned_data["examples"].splitlines()))
        texts = [text.strip() for text in parts[1::2]]
        if before.strip() or not re.fullmatch("(?:QA)*", "".join(parts[::2]).upper()) or not all(texts):
            raise forms.ValidationError("Write each example as a line that begins with Q: and then one with A:.")
        return [texts[start : start + 2] for start in range(0, len(texts), 2)]


class DraftForm(forms.Form):
    endpoint = forms.ModelChoiceField(Endpoint.objects.none(), label="Written by", empty_label=None)
    count = forms.IntegerField(label="How many", min_value=1, max_value=10, initial=3)

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data)
        fields: dict[str, Any] = self.fields
        fields["endpoint"].queryset = endpoints_of(project)
