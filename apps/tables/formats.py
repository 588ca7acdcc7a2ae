"""Turn a file's bytes into grids of cells, whatever its format."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from apps.errors import TableError
from apps.tables.limits import GZIP, check_limits, check_unpacked

SEPARATORS = ",\t;|"
FIRST_GAP = re.compile(r"\s*(?P<array>\[\s*)?(?P<end>(?(array)\]\s*)\Z)?")
LINE_GAP = re.compile(r"\s*(?P<end>\Z)?")
ARRAY_GAP = re.compile(r"\s*(?:,\s*|(?P<end>\]\s*\Z))")

Cell = str | list[str]
Rows = Iterator[tuple[int, list[Cell]]]


@dataclass(frozen=True)
class Grid:
    """One way to see a file as numbered rows: a sheet, or its text split at one separator."""

    rows: Callable[[], Rows]
    sheet: str = ""
    separator: str = ""


def read_grids(file: str, data: bytes, is_known: Callable[[str], bool]) -> list[Grid]:
    """`is_known` says whether a name is that of a wanted column, which tells a JSON record from a wrapper."""
    try:
        check_limits(file, data)
        if data.startswith(GZIP):
            data = gzip.decompress(data)
        if data.startswith(b"PK\x03\x04"):
            check_unpacked(file, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
            return [Grid(partial(_sheet_rows, sheet), sheet.name) for sheet in sheets]
    except (CalamineError, EOFError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise TableError(file, f"the file is damaged, or is not CSV, TSV, JSON or xlsx ({error}).") from error
    text = _decode(file, data)
    if re.search(r"\.(json|jsonl|ndjson)(\.gz)?$", file, re.IGNORECASE) or re.match(r'\s*(\[\s*)?\{\s*"', text):
        records = partial(_json_records, file, text, is_known)
        names = {key.strip().casefold(): key for key in dict.fromkeys(key for _, r in records() for key in r)}
        return [Grid(partial(_record_rows, names, records))]
    return [Grid(partial(_delimited_rows, file, text, mark), separator=mark) for mark in SEPARATORS]


def _decode(file: str, data: bytes) -> str:
    """Unicode only. A legacy code page cannot be told from its bytes, and a wrong guess would garble names."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        cause = "the text is not UTF-8, or this is not a table. Save it as “CSV UTF-8” or as xlsx."
        raise TableError(file, cause, data.count(b"\n", 0, error.start) + 1) from error


def _delimited_rows(file: str, text: str, separator: str) -> Rows:
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r+\n|\r|\n)|[^\r\n]+", text))
    number = 0
    try:
        # Strict, because otherwise one stray quotation mark silently swallows the rows after it.
        for number, row in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1):
            yield number, list(row)
    except csv.Error as error:
        cause = f'a quotation mark is unmatched, or a cell is far too long ({error}). Write " in a cell as "".'
        raise TableError(file, cause, number + 1) from error


def _sheet_rows(sheet: CalamineSheet) -> Rows:
    for number, row in enumerate(sheet.iter_rows(), 1):
        yield number, [_text(value) for value in row]


def _json_values(file: str, text: str) -> Iterator[Any]:
    """The items of an array, or values that follow one another. Each is let go before the next is read."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)
    gap = FIRST_GAP.match(text)
    between, position = ARRAY_GAP if gap and gap["array"] else LINE_GAP, 0
    try:
        while gap and gap["end"] is None:
            value, position = decoder.raw_decode(text, gap.end())
            yield value
            gap = between.match(text, position)
        if not gap:
            raise json.JSONDecodeError("Expecting ',' or a final ']'", text, position)
    except json.JSONDecodeError as error:
        raise TableError(file, f"line {error.lineno} is not valid JSON ({error.msg}).") from error
    except RecursionError as error:
        raise TableError(file, "the JSON is nested too deeply.") from error


def _json_records(file: str, text: str, is_known: Callable[[str], bool]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Records from an array, from one object to a line, or from the one array of objects in a wrapper."""
    rest = _json_values(file, text)
    values = list(islice(rest, 2))
    if len(values) == 1 and isinstance(values[0], dict) and re.match(r"\s*\{", text):
        lists = {key: v for key, v in values[0].items() if isinstance(v, list) and v and isinstance(v[0], dict)}
        if any(is_known(key) and key not in lists for key in values[0]) and not any(
            is_known(key) for records in lists.values() for key in records[0]
        ):
            lists = {}
        if len(lists) > 1:
            raise TableError(file, f"there are several lists of records ({', '.join(lists)}). Keep one.")
        values = next(iter(lists.values()), values)
    for number, value in enumerate(chain(values, rest), 1):
        if not isinstance(value, dict):
            raise TableError(file, 'a record must be an object, such as {"question": "…"}.', number)
        yield number, value


def _record_rows(names: dict[str, str], records: Callable[[], Iterator[tuple[int, dict[str, Any]]]]) -> Rows:
    """The header is row 0, so that rows are numbered as records."""
    yield 0, list(names.values())
    for number, record in records():
        values = {key.strip().casefold(): value for key, value in record.items()}
        cells = map(values.get, names)
        yield (
            number,
            [c if isinstance(c, str) else list(map(_text, c)) if isinstance(c, list) else _text(c) for c in cells],
        )


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case dict() | list():
            return json.dumps(value, ensure_ascii=False)
        case float():
            return f"{value:.15g}"  # The digits that a spreadsheet shows: 47, not 47.0.
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value)
