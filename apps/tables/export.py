"""Write CSV that spreadsheets and statistics packages both read safely."""

import csv
import io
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


def _lines(rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_cell, row) for row in rows)
    return buffer.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    # A spreadsheet runs text that starts like a formula; a leading apostrophe keeps it text.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return value if re.fullmatch(r"-\d+(\.\d+)?", value) else f"'{value}"
    return value
