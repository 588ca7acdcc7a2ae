from django import forms

from apps.tables.cells import MAX_TEXT


class TextsForm(forms.Form):
    title = forms.CharField(max_length=200)
    consent = forms.CharField(
        widget=forms.Textarea,
        max_length=MAX_TEXT,
        help_text="Add who you are, how to reach you, the pay, and your ethics approval.",
    )
    instructions = forms.CharField(widget=forms.Textarea, max_length=MAX_TEXT)
    debrief = forms.CharField(
        widget=forms.Textarea,
        max_length=MAX_TEXT,
        help_text="The completion code and the answers marked wrong are shown after it.",
    )
