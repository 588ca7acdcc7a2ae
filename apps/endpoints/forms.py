from typing import Any

from django import forms

from apps.endpoints.keys import encrypt
from apps.endpoints.models import Endpoint
from apps.endpoints.registry import base_address, model_name
from apps.llm.providers import PROVIDERS
from apps.projects.forms import checked

# Hedgelab sets these for each call.
RESERVED = {"model", "messages", "system", "n", "stream", "seed", "temperature", "logprobs", "top_logprobs"}
RESERVED |= {"max_tokens", "max_completion_tokens"}


class LocalForm(forms.Form):
    model = forms.CharField(
        help_text="A Hugging Face name, such as HuggingFaceTB/SmolLM2-135M-Instruct, or a folder on the server."
    )

    def clean_model(self) -> str:
        return checked(model_name, self.cleaned_data["model"])


class ServerForm(forms.ModelForm):  # type: ignore[type-arg]
    key = forms.CharField(
        label="API key",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Stored encrypted, and never shown again. Every researcher in this project can spend it.",
    )
    concurrency = forms.IntegerField(label="Calls at once", min_value=1, max_value=256)
    per_minute = forms.IntegerField(
        label="Calls a minute", min_value=1, max_value=10**6, required=False, help_text="Empty sets no limit."
    )
    timeout = forms.FloatField(label="Time-out, in seconds", min_value=0.1, max_value=3600)
    reasoning_tokens = forms.IntegerField(
        label="Tokens for reasoning", min_value=0, max_value=200_000, help_text="Added if the model reasons."
    )

    class Meta:
        model = Endpoint
        fields = ["model", "base_url", "label", "concurrency", "per_minute", "timeout", "reasoning_tokens", "extra"]
        labels = {"base_url": "Address", "label": "Name in reports", "extra": "More parameters"}
        help_texts = {
            "model": "As the server names it.",
            "label": "Empty uses the model's.",
            "extra": 'JSON that is added to every request, such as {"reasoning_effort": "low"}.',
        }
        widgets = {"extra": forms.TextInput()}

    def __init__(self, data: Any, instance: Endpoint) -> None:
        preset = PROVIDERS[instance.provider]
        initial = {} if instance.pk else {"base_url": preset.base_url, "concurrency": preset.concurrency}
        super().__init__(data, instance=instance, initial=initial)
        self.fields["base_url"].required = True
        if instance.pk:
            # Runs have been made with these.
            self.fields["model"].disabled = self.fields["extra"].disabled = True
            self.fields["base_url"].help_text = "Change it only if this same model has moved: its samples are reused."
        if instance.encrypted_key:
            self.fields["key"].help_text = "One is stored. Leave this empty to keep it. A new address clears it."

    def clean_base_url(self) -> str:
        return checked(base_address, self.cleaned_data["base_url"])

    def clean_key(self) -> str:
        return checked(encrypt, self.cleaned_data["key"])

    def clean_extra(self) -> dict[str, Any]:
        if not isinstance(extra := self.cleaned_data["extra"] or {}, dict):
            raise forms.ValidationError("Give a JSON object, in braces.")
        if taken := RESERVED.intersection(extra):
            raise forms.ValidationError(f"Hedgelab sets {', '.join(sorted(taken))} itself.")
        return extra

    def save(self, commit: bool = True) -> Endpoint:
        endpoint: Endpoint = self.instance
        if endpoint.base_url != self.initial["base_url"]:
            endpoint.encrypted_key, endpoint.found = "", None
        endpoint.encrypted_key = self.cleaned_data["key"] or endpoint.encrypted_key
        endpoint.save()
        return endpoint
