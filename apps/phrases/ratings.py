"""People's ratings of phrases, and the files that hold them: a row for each rating, or a column for each phrase."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, islice, pairwise, repeat
from math import isnan
from typing import NamedTuple

import numpy as np

from apps.errors import TableError, UserError
from apps.phrases.cues import find_cues
from apps.phrases.lexicon import CLAIM, Phrase
from apps.tables.cells import same_label
from apps.tables.columns import MISSING, Values, read_columns
from apps.tables.reader import Column, Table, fold, read_table
from apps.tables.scales import number, read_probabilities

MOST_PHRASES, LONGEST_PHRASE, LONGEST_FRAME = 500, 100, 300
RATING_NAMES = ("rating", "perceived", "estimate", "percent", "percentage", "confidence", "value", "score", "prob")
TEXT = Column("text", ("sentence", "response", "wording", "statement", "answer"), required=True)
COLUMNS = (
    Column("phrase", ("term", "expression", "word", "words", "wording", "hedge")),
    Column("probability", (*RATING_NAMES, "response", "answer")),
    Column(
        "rater",
        ("rater id", "response id", "respondent", "respondent id", "participant", "participant id", "subject", "id"),
    ),
    Column("audience", ("group", "population")),
    Column("count"),
    Column("frame"),
)
# In a file with a column for each phrase, these are about the rater.
NO_PHRASE = re.compile(
    r".*\b(?:id|index|number|date|timestamp|age|gender|sex|education|country|years?|income|salary|experience|order|row"
    r"|total|mean|duration|progress|finished|consent|status|location|unnamed|nr|alter)\b.*"
    r"|.*[?？]|time|x|no\.?|#|(?:start|end|recorded)date|序号|编号|年龄|性别",
    re.IGNORECASE,
)
# A survey's grid, as Google Forms and Qualtrics name its columns.
GRID = re.compile(r"(.{8,}?)(?: \[(.+)\]| - (.+))")
UNIT = re.compile(r" ?\((?:%|0 ?(?:-|–|to) ?1(?:00)?%?)\)$")


class Rating(NamedTuple):
    """With no probability it only lists the phrase. With no rater, each of its `times` is taken to be another."""

    phrase: str
    probability: float | None
    rater: str = ""
    audience: str = ""
    times: int = 1
    frame: str = ""


@dataclass(frozen=True)
class Tally:
    """Everyone's phrases under "", and each audience's under its name. `notes` say how a file was read."""

    by_audience: dict[str, list[Phrase]]
    notes: tuple[str, ...] = ()


def tally(ratings: Iterable[Rating], source: str) -> Tally:
    """Letter case and spacing tell no phrases apart. The first spelling is kept."""
    keys: dict[str, str] = {}
    spelled: dict[str, Phrase] = {}
    audiences: dict[str, str] = {"": ""}
    given: dict[tuple[str, str], Counter[float]] = defaultdict(Counter)
    raters: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for text, probability, rater, audience, times, frame in ratings:
        if (key := keys.get(text)) is None:
            key = keys[text] = same_label(text)
            spelled.setdefault(key, Phrase(" ".join(text.split()), source=source))
        if frame:
            spelled[key] = replace(spelled[key], frame=frame)
        if probability is not None and times:
            for name in {"", audience and audiences.setdefault(same_label(audience), audience)}:
                given[name, key][round(probability, 4)] += times
                raters[name, key][rater] += times
    check_phrases(spelled.values())

    def phrase(audience: str, key: str) -> Phrase:
        own = raters.get((audience, key), Counter())
        counted = tuple(sorted(given.get((audience, key), {}).items()))
        return replace(spelled[key], ratings=counted, raters=len(own.keys() - {""}) + own[""])

    if len(audiences) > 21:
        raise UserError(f"There are {len(audiences) - 1:,} audiences, and the limit is 20. Is that the right column?")
    return Tally({audience: [phrase(audience, key) for key in spelled] for audience in audiences.values()})


def check_phrases(phrases: Iterable[Phrase]) -> None:
    for count, phrase in enumerate(phrases, 1):
        if count > MOST_PHRASES:
            raise UserError(f"A lexicon holds up to {MOST_PHRASES} phrases. For rated sentences, fit a reader instead.")
        if len(phrase.text) > LONGEST_PHRASE:
            raise UserError(f"“{phrase.text[:40]}…” is over {LONGEST_PHRASE} characters. For sentences, fit a reader.")
        has_both = phrase.frame.count(CLAIM) == 1 and phrase.key in same_label(phrase.frame)
        if phrase.frame and (not has_both or len(phrase.frame) > LONGEST_FRAME):
            raise UserError(
                f"A frame must hold its phrase, and {CLAIM} once, as in “{phrase.text}: {CLAIM}.” "
                f"It may have {LONGEST_FRAME} characters."
            )


def open_ratings(file: str, data: bytes, mapping: Mapping[str, str]) -> Table:
    """Qualtrics has three rows of headers, of which the second has the questions."""
    table = read_table(file, data, COLUMNS, mapping)
    top = list(islice(table.grid.rows(), table.header_row + 2))
    for (_, names), (row, cells) in pairwise(top):
        if cells and str(cells[0]).startswith('{"ImportId"'):
            return replace(table, header_row=row, headers=[str(name).strip() for name in names])
    return table


def is_wide(table: Table) -> bool:
    return table.matched().keys().isdisjoint({"phrase", "probability"})


def tally_file(table: Table, scale: str | None, source: str, skipped: Collection[str] = ()) -> Tally:
    """`skipped` are columns that look like phrases and are not."""
    table.checked_headers()
    if unknown := set(map(fold, skipped)) - set(map(fold, table.headers)):
        raise TableError(table.file, f"no column is named “{min(unknown)}”. The columns are {table.listed_headers}.")
    ratings, notes = _wide(table, scale, skipped) if is_wide(table) else _long(table, scale)
    try:
        return replace(tally(ratings, source), notes=tuple(notes))
    except UserError as error:
        raise TableError(table.file, str(error)) from error


def _long(table: Table, scale: str | None) -> tuple[Iterator[Rating], list[str]]:
    required = [replace(column, required=column.name in ("phrase", "probability")) for column in COLUMNS]
    columns = read_columns(replace(table, columns=required))
    values, found = read_probabilities(columns["probability"], scale)
    is_rated, is_named = ~np.isnan(values), columns["phrase"].holds(bool)
    if (is_rated & ~is_named).any():
        raise columns["probability"].error(is_rated & ~is_named, ", but the row has no phrase.")
    times = np.ones(len(values))
    if "count" in columns:
        times = columns["count"].parsed(number, "a number")
        if (is_odd := is_rated & ~((times >= 0) & (times <= 10**9) & (times % 1 == 0))).any():
            raise columns["count"].error(is_odd, ", which is not a number of ratings.")
    ratings = map(
        Rating,
        columns["phrase"][:],
        [None if isnan(value) else value for value in values.tolist()],
        *_people(columns),
        np.nan_to_num(times).astype(int).tolist(),
        columns["frame"][:] if "frame" in columns else repeat(""),
        strict=False,
    )
    notes = [f"Each row is a rating, read as {found}."]
    if empty := int((is_named & ~is_rated).sum()):
        notes.append(f"Rows with no rating: {empty:,}.")
    return (rating for rating in ratings if rating.phrase), notes


def _people(columns: Mapping[str, Values]) -> list[Iterable[str]]:
    """Each row's rater and audience."""
    known = {name: columns[name] for name in ("rater", "audience") if name in columns}
    known = {name: each.blanked(each.holds(lambda text: text.casefold() in MISSING)) for name, each in known.items()}
    return [known[name][:] if name in known else repeat("") for name in ("rater", "audience")]


def phrase_columns(table: Table) -> dict[str, str]:
    """Each header that could name a phrase, with that phrase. Where there is a grid, only its columns do."""
    headers = [header for header in table.headers if header and header not in table.matched().values()]
    grid = {header: match for header in headers if (match := GRID.fullmatch(header))}
    stems = Counter(match[1] for match in grid.values())
    in_grid = {header: match[2] or match[3] for header, match in grid.items() if stems[match[1]] > 1}
    return in_grid or {h: UNIT.sub("", h) for h in headers if not NO_PHRASE.fullmatch(h.replace("_", " "))}


def _wide(table: Table, scale: str | None, left_out: Collection[str]) -> tuple[Iterator[Rating], list[str]]:
    people = {name: header for name, header in table.matched().items() if name in ("rater", "audience")}
    headers = {f"column {n}": h for n, h in enumerate(table.headers) if h and h not in people.values()}
    named = {h: phrase for h, phrase in phrase_columns(table).items() if fold(h) not in map(fold, left_out)}
    mapping = people | {name: header for name, header in headers.items() if header in named}
    columns = read_columns(replace(table, columns=[*map(Column, mapping)], mapping=mapping))
    rated = [column for name, column in columns.items() if name in headers and _is_of_numbers(column)]
    skipped = [f"“{header[:40]}”" for header in headers.values() if header not in [c.header for c in rated]]
    # Beside a column of words, two of numbers may well be a rater's number and a rating.
    has_words = len(rated) < len(mapping) - len(people) and not any(find_cues(named[c.header].lower()) for c in rated)
    if len(rated) < 2 + has_words or any(not re.search(r"[^\W\d]", column.header) for column in rated):
        cause = (
            f"it needs columns “phrase” and “probability”, or a column for each phrase. It has {table.listed_headers}."
        )
        raise TableError(table.file, cause, table.header_row)
    for column in rated:
        column.parsed(number, "a number")
    # The scale is settled once for them all. By itself, the column of "almost no chance" would pass for a rating.
    starts = accumulate((len(column.texts) for column in rated), initial=0)
    stacked = Values(
        table.file,
        "a phrase's column",
        [text for column in rated for text in column.texts],
        np.concatenate([column.codes + start for column, start in zip(rated, starts, strict=False)]),
        np.concatenate([column.numbers for column in rated]),
    )
    values, found = read_probabilities(stacked, scale)
    ratings = (
        Rating(named[column.header], None if isnan(value) else value, rater, audience)
        for column, own in zip(rated, np.split(values, len(rated)), strict=True)
        for value, rater, audience in zip(own.tolist(), *_people(columns), strict=False)
    )
    notes = [f"Each column is a phrase, read as {found}."]
    return ratings, notes + [f"Not taken for phrases: {', '.join(skipped)}."] * bool(skipped)


def _is_of_numbers(column: Values) -> bool:
    """Any number makes it one, so that a stray word among ratings is reported and does not hide the phrase."""
    filled = [text for text in column.texts if text.casefold() not in MISSING]
    for text in filled:
        with suppress(ValueError):
            number(text)
            return True
    return not filled
