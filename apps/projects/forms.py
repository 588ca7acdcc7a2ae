from collections.abc import Callable

from django import forms
from django.contrib.auth.validators import UnicodeUsernameValidator

from apps.errors import UserError
from apps.projects.models import Role, User


def checked(clean: Callable[[str], str], typed: str) -> str:
    """Show a function's refusal beside the field."""
    try:
        return clean(typed)
    except UserError as error:
        raise forms.ValidationError(str(error)) from error


class ProjectForm(forms.Form):
    name = forms.CharField(label="Project name", max_length=100)


class MemberForm(forms.Form):
    username = forms.CharField(
        max_length=150,
        validators=[UnicodeUsernameValidator()],
        help_text="If you are an administrator, a new name makes an account and a one-time link to pass on.",
    )
    role = forms.ChoiceField(
        choices=Role.choices,
        initial=Role.RESEARCHER,
        help_text="Researchers use everything but this page. Annotators see no runs, studies or results.",
    )

    def clean_username(self) -> str:
        return str(User.normalize_username(self.cleaned_data["username"]))
