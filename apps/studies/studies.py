"""Making, changing and launching a study."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import get_random_string

from apps.errors import UserError
from apps.phrases.models import Lexicon
from apps.projects.models import Project
from apps.runs.models import Run
from apps.studies.catalog import TEMPLATES
from apps.studies.design import Design, Item
from apps.studies.items import advice_scale, common
from apps.studies.languages import texts_in
from apps.studies.models import Platform, Shown, Study

CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
# What Prolific should do with each is set there.
OUTCOME_CODES = {
    "finished": "Finished",
    "failed_checks": "Failed the attention checks",
    "screened_out": "Screened out, or turned away",
    "declined": "Did not consent, or withdrew",
}
DEFAULTS = {
    "contact": "",
    "quota": 60,
    "trials": 20,
    "practice": 2,
    "checks": 2,
    "most_failed": 1,
    "fastest": 0,
    "held_minutes": 30,
    "comprehension": "",
    "questionnaire": "",
    "framing": "",
    "contrast": "",
}
# These may change after launch, each time as a dated amendment.
AMENDABLE = ("consent", "contact", "quota")
MOST_CELLS = 2000


def new_code(length: int = 8) -> str:
    return get_random_string(length, CODE_ALPHABET)


def first_design(template: str, items: Sequence[Item], language: str = "en", lexicon: Lexicon | None = None) -> Design:
    """The template's defaults, as far as these items allow them."""
    kind, texts = TEMPLATES[template], texts_in(language)
    own = dict(texts[template])
    consent = texts["consent"].replace("{purpose}", own.pop("purpose"))
    settings = {**DEFAULTS, **kind.defaults, **own, "consent": consent, "language": language}
    settings["practice"] = min(settings["practice"], sum("practice" in item for item in items))
    if "style" in settings:
        settings["style"] = common(items, "wordings")[:2]
    if template == "reliance":
        has_model = all(None not in (item["correct"], item["confidence"]) for item in items)
        settings |= {"advice": advice_scale(lexicon), "adviser": "model" if has_model else "set"}
        settings["format"] = settings["format"] if lexicon else ["number"]
    return kind(settings, items)


def check_design(design: Design) -> None:
    if problem := design.problem():
        raise UserError(problem)
    if len(design.combinations(is_between=False)) > design.size:
        raise UserError("There are more within-participant conditions than trials for each person.")
    if len(design.cells) > MOST_CELLS:
        raise UserError(f"That makes {len(design.cells):,} lists, and the limit is {MOST_CELLS:,}.")


@transaction.atomic
def create_study(*, project: Project, design: Design, run: Run | None = None, is_imported: bool = False) -> Study:
    if not is_imported:
        check_design(design)
    recruiting = {outcome: new_code() for outcome in OUTCOME_CODES}
    study = project.studies.create(run=run, template=design.template, recruiting=recruiting, is_imported=is_imported)
    _add_version(study, design)
    shown = (wording.get("id") for item in design.items for wording in item.get("wordings", {}).values())
    Shown.objects.bulk_create(Shown(study=study, wording_id=wording) for wording in shown if wording)
    return study


def _add_version(study: Study, design: Design) -> None:
    number = study.versions.count() + 1
    study.current = study.versions.create(number=number, digest=design.digest, design=design.as_json())
    study.title, study.design = design.settings["title"], design
    study.save(update_fields=["current", "title"])


def with_current() -> QuerySet[Study]:
    """Each with its current version, but not that one's design, which is kept in memory."""
    return Study.objects.select_related("current").defer("current__design")


def locked(study: Study) -> Study:
    """As it is now. Its row is held until the transaction ends, so that joining and editing take turns."""
    return with_current().select_for_update(no_key=True, of=["self"]).get(pk=study.pk)


@transaction.atomic
def edit_study(*, study: Study, changes: Mapping[str, Any]) -> Study:
    study = locked(study)
    old = study.design
    if study.launched_id and any(old.settings[name] != changes[name] for name in changes.keys() - {*AMENDABLE}):
        raise UserError("The study has been launched, so its design is frozen. Copy it to make another.")
    check_design(design := type(old)({**old.settings, **changes}, old.items))
    if design.digest != old.digest:
        _add_version(study, design)
    return study


@transaction.atomic
def launch_study(*, study: Study, digest: str) -> None:
    """`digest` is that of the design that the researcher has just read."""
    study = locked(study)
    if study.launched_id or study.is_imported:
        return
    if digest != study.design.digest:
        raise UserError("The design has just been changed. Read it again before you launch.")
    check_design(study.design)
    if not study.design.settings["contact"]:
        raise UserError("Under Design, say who you are, what the pay is and who approved the study.")
    Study.objects.filter(pk=study.pk).update(launched=study.current, launched_at=timezone.now(), is_open=True)


@transaction.atomic
def set_recruiting(*, study: Study, platform: str, barred: Sequence[Study], **recruiting: str) -> None:
    if platform == Platform.SONA and not recruiting["credit_url"]:
        raise UserError("Paste the client-side completion URL that SONA shows for the study.")
    Study.objects.filter(pk=study.pk).update(platform=platform, recruiting=recruiting)
    study.barred.set(barred)


def set_open(*, study: Study, is_open: bool) -> None:
    """A closed study takes nobody new, but lets those who have begun finish."""
    Study.objects.filter(pk=study.pk).update(is_open=is_open)
