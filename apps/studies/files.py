"""A design as one file."""

import json
from typing import Any

from rest_framework import serializers

from apps.errors import UserError
from apps.studies.catalog import TEMPLATES
from apps.studies.catalog.preference import VERSUS
from apps.studies.catalog.reliance import ANSWER
from apps.studies.design import FORMAT, Design
from apps.studies.editing import DesignForm
from apps.studies.items import MOST_ITEMS, PRACTICE_ITEMS, WITH_OPTIONS
from apps.studies.languages import LANGUAGES
from apps.studies.studies import check_design, first_design
from apps.tables.cells import MAX_TEXT

Fields = serializers.Serializer[dict[str, Any]]
LARGEST = 50_000_000


def _text(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=4 * MAX_TEXT, trim_whitespace=False, **{"allow_blank": True, **options})


def _probability() -> serializers.FloatField:
    return serializers.FloatField(min_value=0, max_value=1, allow_null=True)


class Keyed(Fields):
    key = _text(allow_blank=False)
    practice = serializers.BooleanField(required=False)


class PhraseItem(Keyed):
    sentence = _text()


class AnswerItem(Keyed):
    question, claim = _text(), _text()
    accepted = serializers.ListField(child=_text())
    correct = serializers.BooleanField(allow_null=True)
    confidence = _probability()


class OptionsItem(AnswerItem):
    options = serializers.ListField(child=_text(), min_length=2, max_length=2)


class WordingFields(Fields):
    text, phrase, reader = _text(), _text(), _text()
    stated = _probability()


class WordedItem(AnswerItem):
    wordings = serializers.DictField(child=WordingFields(), allow_empty=False)
    explanations = serializers.DictField(child=_text())


def design_text(design: Design) -> str:
    return json.dumps(design.as_json(), ensure_ascii=False, indent=1)


def read_design(name: str, data: bytes) -> Design:
    """It is checked as the Design tab would check it. Its links to a run's rows are dropped, as they are another's."""
    try:
        if len(data) > LARGEST:
            raise UserError("it is over 50 MB.")
        return _read(json.loads(data, parse_constant=int))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} is not a design: it is not JSON.") from error
    except UserError as error:
        raise UserError(f"{name} is not a design that can be used: {error}") from error


def _read(stored: Any) -> Design:
    is_whole = isinstance(stored, dict) and isinstance(stored.get("settings"), dict)
    if not is_whole or stored.get("format") != FORMAT or stored.get("template") not in list(TEMPLATES):
        raise UserError(f"it needs format {FORMAT}, a known template and its settings.")
    template, settings = stored["template"], stored["settings"]
    kind = PhraseItem if template == "meaning" else OptionsItem if template in WITH_OPTIONS else WordedItem
    checked = serializers.ListSerializer[Any](
        child=kind(), data=stored.get("items"), max_length=MOST_ITEMS + PRACTICE_ITEMS
    )
    if not checked.is_valid():
        raise UserError(f"its items are at fault: {json.dumps(checked.errors).replace('{}, ', '')[:300]}")
    items = json.loads(json.dumps(checked.validated_data))
    names = [name for item in items for name in item.get("wordings", ())]
    if len({item["key"] for item in items}) < len(items) or all(item.get("practice") for item in items):
        raise UserError("it needs items, each with a key of its own.")
    if settings.get("language") not in list(LANGUAGES) or any(VERSUS in name or "|" in name for name in names):
        raise UserError("its language or a wording's name is at fault.")
    first = first_design(template, items, settings["language"])
    form = DesignForm(first, settings)
    if not form.is_valid():
        raise UserError("; ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    advice = {"advice": _advice(settings.get("advice"))} if template == "reliance" else {}
    check_design(design := type(first)({**first.settings, **form.cleaned_data, **advice}, items))
    return design


def _advice(scale: Any) -> Any:
    def is_said(said: Any) -> bool:
        match said:
            case [str(text), float() | int() | None]:
                return ANSWER in text and "\0" not in text
        return False

    is_whole = isinstance(scale, list) and len(scale) in (0, 101) and all(isinstance(each, dict) for each in scale)
    if not is_whole or not all(is_said(each.get(shape)) for each in scale for shape in ("words", "both")):
        raise UserError("its advice in words is at fault.")
    return scale
