"""Making and finding lexicons."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import F, Max, ProtectedError, Q, QuerySet

from apps.errors import UserError
from apps.llm.text import is_chinese
from apps.phrases import shipped
from apps.phrases.cues import find_cues
from apps.phrases.lexicon import ENGLISH, Phrase, Phrases
from apps.phrases.models import Lexicon
from apps.phrases.ratings import Tally, check_phrases
from apps.projects.models import Project
from apps.tables.cells import same_label

# Raise this whenever what is shipped changes: stored runs keep the version they were worded with.
VERSION = 1
SHIPPED: dict[str, Callable[[], tuple[Phrases, str]]] = {
    "English (CAPphrase)": shipped.english,
    "Chinese (unmeasured)": shipped.chinese,
}
UNDETERMINED = "unknown"
LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8}){0,2}")
LONGEST_NAME = 100


def _fields(phrases: Iterable[Phrase]) -> dict[str, Any]:
    own = list(phrases)
    return {"entries": [phrase.stored() for phrase in own], "size": len(own), "ratings": sum(p.n for p in own)}


def _shipped(name: str) -> Lexicon:
    phrases, source = SHIPPED[name]()
    fields = {"language": phrases.language, "source": source, **_fields(phrases.every.values())}
    return Lexicon.objects.get_or_create(project=None, name=name, version=VERSION, defaults=fields)[0]


def default_lexicon() -> Lexicon:
    return _shipped(next(iter(SHIPPED)))


def lexicons_of(project: Project) -> QuerySet[Lexicon]:
    """Every version, the newest first, with the shipped ones last. Their phrases are loaded only when used."""
    if Lexicon.objects.filter(project=None, version=VERSION).count() < len(SHIPPED):
        for name in SHIPPED:
            _shipped(name)
    found = Lexicon.objects.filter(Q(project=project) | Q(project=None)).defer("entries")
    return found.order_by(F("project").asc(nulls_last=True), "-pk")


def split_version(label: str) -> tuple[str, dict[str, int]]:
    """ "Nurses" is the newest version of that name, and "Nurses@2" or "Nurses, version 2" a fixed one."""
    match = re.fullmatch(r"(.+?)(?:(?:@|, version )([0-9]{1,9}))?", label.strip(), re.DOTALL)
    return (match[1], {"version": int(match[2])} if match[2] else {}) if match else ("", {})


def find_lexicon(project: Project, label: str | None) -> Lexicon:
    if not label:
        return default_lexicon()
    name, version = split_version(label)
    known = list(lexicons_of(project).filter(**version))
    if found := next((each for each in known if same_label(each.name) == same_label(name)), None):
        return found
    names = "; ".join(dict.fromkeys(lexicons_of(project).values_list("name", flat=True)))
    raise UserError(f"No lexicon is named “{label[:120]}”. There are: {names}.")


def language_of(phrases: Sequence[Phrase]) -> str:
    """English or Chinese if that is plain, so that a French "probable" never borrows English numbers."""
    if is_chinese(" ".join(phrase.text for phrase in phrases)):
        return "zh"
    known = [
        p for p in phrases if p.key in shipped.english()[0].rated or p.key in (cue.text for cue in find_cues(p.key))
    ]
    is_only_english = any(p.key not in ("probable", "improbable", "possible", "impossible", "certain") for p in known)
    return ENGLISH if is_only_english and 3 * len(known) >= len(phrases) else UNDETERMINED


def check_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or split_version(name)[1]:
        raise UserError(f"A name has 1 to {LONGEST_NAME} characters, and does not end in a version.")
    return name


def next_version(project: Project, earlier: QuerySet[Any], name: str) -> dict[str, Any]:
    """The name, in its first spelling, and its next version. It holds the project's row until the transaction ends."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    latest = earlier.order_by().values_list("name").annotate(Max("version"))
    name, version = next((row for row in latest if same_label(row[0]) == same_label(name)), (name, 0))
    return {"name": name, "version": version + 1}


@transaction.atomic
def _save(project: Project, name: str, phrases: Iterable[Phrase], **fields: Any) -> Lexicon:
    if same_label(name) in map(same_label, SHIPPED):
        raise UserError(f"“{name}” comes with Hedgelab and stays as it is. Choose another name.")
    named = next_version(project, project.lexicons.all(), name)
    if (
        other := project.lexicons.filter(name=named["name"])
        .exclude(language__in=[fields["language"], UNDETERMINED])
        .first()
    ):
        raise UserError(
            f"“{other.name}” is in another language, “{other.language}”. Give that language, or a new name."
        )
    return project.lexicons.create(**named, **_fields(phrases), **fields)


@transaction.atomic
def fit_lexicons(
    *,
    project: Project,
    name: str,
    tally: Tally,
    source: str,
    language: str = "",
    audience: str = "",
    parent: Lexicon | None = None,
    shrinks: bool = True,
) -> list[Lexicon]:
    """The lexicon of everyone, then one for each audience with that as its parent. Or that of one `audience` alone.

    English ratings shrink toward the shipped lexicon, unless they have another `parent`.
    """
    name, groups = check_name(name), dict(tally.by_audience)
    phrases = groups.pop("")
    if audience and groups:
        if (found := next((own for own in groups if same_label(own) == same_label(audience)), None)) is None:
            raise UserError(f"No rating is by “{audience}”. The audiences are: {'; '.join(groups)}.")
        phrases, groups = groups[found], {}
    language = language.strip().lower() or language_of(phrases)
    if language != UNDETERMINED and not LANGUAGE.fullmatch(language):
        raise UserError(f"“{language[:40]}” is not a language's code, such as en, zh or pt-br.")
    if shrinks and not parent and language.partition("-")[0] == ENGLISH:
        parent = default_lexicon()
    if parent and parent.language.partition("-")[0] != language.partition("-")[0]:
        raise UserError(f"{parent.name} is in “{parent.language}”, so it cannot be the parent of one in “{language}”.")
    shared = {"language": language, "source": source}
    first = _save(project, name, phrases, audience=audience[:200], parent=parent, **shared)
    shared_by_audiences = shared | {"parent": first if shrinks else None}
    others = [
        _save(project, f"{name}: {label[:150]}", own, audience=label[:200], **shared_by_audiences)
        for label, own in groups.items()
    ]
    return [first, *others]


def revise_lexicon(*, project: Project, lexicon: Lexicon, name: str, phrases: Sequence[Phrase], change: str) -> Lexicon:
    """Some of its phrases, with other frames or with new ones that await rating. Ratings themselves are not edited."""
    distinct = {phrase.key: replace(phrase, parent=None) for phrase in reversed(phrases)}
    if not distinct:
        raise UserError("A lexicon needs at least one phrase.")
    check_phrases(distinct.values())
    return _save(
        project,
        name if name == lexicon.name else check_name(name),
        reversed(distinct.values()),
        source=f"{lexicon.source} {change} from {lexicon}.",
        **{field: getattr(lexicon, field) for field in ("language", "audience", "parent")},
    )


def delete_lexicon(*, lexicon: Lexicon, typed: str) -> None:
    if same_label(typed) != same_label(lexicon.name):
        raise UserError("That is not its name, so nothing was deleted.")
    try:
        lexicon.delete()
    except ProtectedError as error:
        raise UserError("It cannot be deleted: a rewrite, a request or another lexicon rests on it.") from error
