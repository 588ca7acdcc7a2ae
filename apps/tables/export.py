"""Write CSV that spreadsheets and statistics packages both read safely, and JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

CHUNK_ROWS = 1000


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Stream a table in constant memory. It opens with a byte-order mark, which Excel needs to see UTF-8."""
    yield "\ufeff" + _lines([header])
    remaining = iter(rows)
    while chunk := _lines(islice(remaining, CHUNK_ROWS)):
        yield chunk


def in_chunks(parts: Iterable[str]) -> Iterator[str]:
    """A web server takes a system call for each piece that it is handed."""
    remaining = iter(parts)
    while chunk := "".join(islice(remaining, CHUNK_ROWS)):
        yield chunk


def json_lines(records: Iterable[object]) -> Iterator[str]:
    """In ASCII, since some readers of lines also split at Unicode's separators. Keys are sorted, since
    PostgreSQL keeps no order."""
    return in_chunks(f"{json.dumps(record, sort_keys=True)}\n" for record in records)


def _lines(rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_cell, row) for row in rows)
    return buffer.getvalue()


def needs_guard(text: str) -> bool:
    """A spreadsheet runs text that starts like a formula; a leading apostrophe keeps it text."""
    return text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"-\d+(\.\d+)?", text)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    return f"'{value}" if isinstance(value, str) and needs_guard(value) else value
