"""The one reader for users' files: find the header, match its columns, and hand over clean rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from apps.errors import TableError
from apps.tables.cells import Row
from apps.tables.formats import Cell, Grid, Rows, read_grids
from apps.tables.limits import MAX_ROWS, TOO_MANY_ROWS

HEADER_SEARCH = 50
PREVIEWED_CELLS = 100_000


@dataclass(frozen=True)
class Column:
    """A column that an importer wants, and its other usual names, best first."""

    name: str
    aliases: tuple[str, ...] = ()
    required: bool = False


@dataclass(frozen=True)
class Table:
    file: str
    grid: Grid
    header_row: int
    headers: list[str]
    columns: Sequence[Column]
    mapping: Mapping[str, str]
    limit: int | None = None

    def beginning(self) -> Table:
        """As many rows as `read_columns` gets through while someone waits for a preview."""
        return replace(self, limit=PREVIEWED_CELLS // max(len(self.headers), 2))

    def is_cut_short(self) -> bool:
        return self.limit is not None and any(islice(self.body(), self.limit, None))

    def matched(self) -> dict[str, str]:
        """Each wanted column's header in the file. A mapping wins over usual names; "" leaves one out."""
        named = [header for header in self.headers if header]
        folded = {_bare(header): header for header in reversed(named)} | {fold(header): header for header in named}
        found = {name: folded.get(fold(header), header) for name, header in self.mapping.items() if header}
        for column in self.columns:
            if column.name not in self.mapping:
                usual = (folded.get(fold(name)) for name in (column.name, *column.aliases))
                if header := next((h for h in usual if h and h not in found.values()), None):
                    found[column.name] = header
        return found

    @property
    def listed_headers(self) -> str:
        return ", ".join(f"“{header[:40]}”" for header in self.headers[:20] if header)

    def body(self) -> Rows:
        """The rows under the header, without blank lines, rules or the header repeated."""
        for number, cells in self.grid.rows():
            if number > self.header_row and (self._is_plain(cells) or not self._is_filler(cells)):
                yield number, cells

    def checked_body(self) -> Rows:
        count = 0
        for count, (number, cells) in enumerate(self.body(), 1):
            if count > MAX_ROWS:
                raise TableError(self.file, TOO_MANY_ROWS)
            if self.grid.separator and not self._is_plain(cells):
                if _is_comment(cells):
                    raise TableError(self.file, "this could be a comment or data. Remove the row, or its “#”.", number)
                if len(_names(cells)) > len(self.headers):
                    cause = f"there are more cells than columns. Quote text that holds “{self.grid.separator}”."
                    raise TableError(self.file, cause, number)
            yield number, cells
        if not count:
            raise TableError(self.file, "there are no rows under the header.")

    def rows(self) -> Iterator[Row]:
        headers = self.checked_headers()
        places = {name: self.headers.index(header) for name, header in headers.items()}
        for number, cells in self.checked_body():
            yield Row(self.file, number, {n: cells[at] for n, at in places.items() if at < len(cells)}, headers)

    def _is_plain(self, cells: list[Cell]) -> bool:
        """A quick test that most rows pass, and that no blank line, rule, comment or header does."""
        if not 1 < len(cells) == len(self.headers):
            return False
        first = str(cells[0])
        return first[:1].isalnum() and first.rstrip() != self.headers[0] and not first.startswith("sep=")

    def _is_filler(self, cells: list[Cell]) -> bool:
        return _is_padding(cells) or _names(cells) == self.headers

    def checked_headers(self) -> dict[str, str]:
        wanted = [column.name for column in self.columns]
        if unknown := [name for name in self.mapping if name not in wanted]:
            raise TableError(self.file, f"“{unknown[0]}” cannot be mapped. Choose from {', '.join(wanted)}.")
        headers = self.matched()
        present = self.listed_headers
        copies = Counter(map(fold, self.headers))
        for column in self.columns:
            header = headers.get(column.name)
            if header is None and column.required:
                cause = f"no column is named “{column.name}”. Add a header row, or rename or map one of {present}."
                raise TableError(self.file, cause, self.header_row)
            if header is not None and copies[fold(header)] != 1:
                amount = "more than one" if copies[fold(header)] else "no"
                cause = f"{amount} column is named “{header}”. The columns are {present}."
                raise TableError(self.file, cause, self.header_row)
        return headers


def fold(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name.strip()


def _bare(header: str) -> str:
    """The folded name without a closing note, as in "Confidence (0-100)"."""
    return fold(re.sub(r"\([^()]*\)$", "", header))


def read_table(file: str, data: bytes, columns: Sequence[Column], mapping: Mapping[str, str]) -> Table:
    """Open CSV, TSV, JSON, JSON Lines or xlsx, gzipped or not. Faults in rows are raised by `Table.rows`."""
    known = {fold(name) for column in columns for name in (column.name, *column.aliases)}
    known |= {fold(header) for header in mapping.values() if header}
    sure = {fold(mapping.get(column.name) or column.name) for column in columns if column.required}
    ranked: list[tuple[tuple[int, ...], Table]] = []
    errors: list[TableError] = []
    for grid in read_grids(file, data, lambda name: fold(name) in known):
        top: list[tuple[int, list[Cell]]] = []
        try:
            top.extend(
                islice(
                    (row for row in grid.rows() if not _is_padding(row[1]) and not _is_comment(row[1])), HEADER_SEARCH
                )
            )
        except TableError as error:  # Perhaps only the wrong separator. If it is the right one, rows() says so.
            errors.append(error)
        if top:
            rank, number, headers = _find_header(top, known, sure, delimited=bool(grid.separator))
            ranked.append((rank, Table(file, grid, number, headers, columns, mapping)))
    if not ranked:
        raise errors[0] if errors else TableError(file, "the file is empty.")
    best = max(ranked, key=lambda entry: entry[0])[1]
    required = {column.name for column in columns if column.required}
    matches = [(table, table.matched().keys()) for _, table in ranked if table.grid.sheet]
    sheets = [table for table, found in matches if (required <= found if required else len(found) > 1)]
    if len(sheets) > 1:
        names = ", ".join(f"“{table.grid.sheet}”" for table in sheets)
        raise TableError(file, f"several sheets hold such a table ({names}). Save the one you want by itself.")
    return sheets[0] if sheets else best


def _find_header(
    top: list[tuple[int, list[Cell]]], known: set[str], sure: set[str], delimited: bool
) -> tuple[tuple[int, ...], int, list[str]]:
    """The header's row number and names, with a rank that says how well this grid fits.

    The header is the first row as wide as most, unless another is plainly it: one with two known names, or
    with a required column's own name. One usual name is not enough, as "problem" may be someone's answer.
    """
    rows = [(number, _names(cells)) for number, cells in top]
    width = Counter(len(names) for _, names in rows).most_common(1)[0][0]

    def hits(names: list[str]) -> int:
        return len(known & {*map(fold, names), *map(_bare, names)})

    def score(row: tuple[int, list[str]]) -> tuple[int, bool]:
        names = row[1]
        is_plain = hits(names) > 1 or not sure.isdisjoint(map(fold, names))
        return hits(names) if is_plain else 0, len(names) >= width

    number, headers = rows[0] if rows[0][0] == 0 else max(rows, key=score)
    overflowing = sum(len(names) > len(headers) for at, names in rows if at > number) if delimited else 0
    return (hits(headers), len(headers) > 1, -overflowing, len(headers)), number, headers


def _names(cells: list[Cell]) -> list[str]:
    names = [str(cell).strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _is_padding(cells: list[Cell]) -> bool:
    names = _names(cells)
    return not any(name.strip("-=_ ") for name in names) or (len(names) == 1 and names[0].startswith(("sep=", "```")))


def _is_comment(cells: list[Cell]) -> bool:
    names = _names(cells)
    return len(names) == 1 and names[0].startswith("# ") and not names[0].endswith("?")
