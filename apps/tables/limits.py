"""The limits on a file. One that is past them is refused in a quick pass, before it is unpacked or parsed."""

import csv
import gzip
import io
import re
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import IO, cast

from apps.errors import TableError

MAX_BYTES = 200_000_000
MAX_UNPACKED = 1_000_000_000
MAX_ROWS = 2_000_000
TOO_MANY_ROWS = "the file has more than the limit of 2 million rows."
GZIP = b"\x1f\x8b"
CHUNK = 4_000_000
# Titles and repeated headers are no rows. Within this margin, the reader's own count decides.
MARGIN = 50
FIRST_KEY = re.compile(rb'(?:\xef\xbb\xbf)?\s*\[?\s*(\{\s*"[^"]{0,100}")')


def check_size(file: str, size: int) -> None:
    if size > MAX_BYTES:
        raise TableError(file, "the file is larger than the limit of 200 MB.")


def check_unpacked(file: str, size: int) -> None:
    if size > MAX_UNPACKED:
        raise TableError(file, "the file unpacks to more than the limit of 1 GB.")


def _opened(data: bytes) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(io.BytesIO(data))) if data.startswith(GZIP) else io.BytesIO(data)


def check_limits(file: str, data: bytes) -> None:
    check_size(file, len(data))
    if data.startswith(GZIP) and len(data) > MAX_UNPACKED / 1100:  # It ends with its size, less multiples of 4 GB.
        check_unpacked(file, int.from_bytes(data[-4:], "little"))
    if data.startswith(b"PK"):
        return
    record = FIRST_KEY.match(_opened(data).read(1000))
    size, count, is_counted = 0, 0, False
    for chunk in iter(partial(_opened(data).read, CHUNK), b""):
        check_unpacked(file, size := size + len(chunk))
        if len(chunk) == CHUNK and not any(mark in chunk for mark in b'\n\r"'):
            raise TableError(file, "a text is far longer than the limit of 20,000 characters.")
        count += chunk.count(record[1] if record else b"\n")
        if count > MAX_ROWS + MARGIN and not is_counted:
            if record or _has_too_many_rows(data):
                raise TableError(file, TOO_MANY_ROWS)
            is_counted = True


def _has_too_many_rows(data: bytes) -> bool:
    """Blank lines are no rows, and a quoted cell may have many lines."""
    with suppress(csv.Error):
        lines = io.TextIOWrapper(_opened(data), "latin-1", newline="")
        if (top := lines.read(20_000)).lstrip().startswith("{"):
            return False
        lines.seek(0)
        rows = filter(any, csv.reader(lines, delimiter=max(",\t;|", key=top.count)))
        return next(islice(rows, MAX_ROWS + MARGIN, None), None) is not None
    return False
