"""A long file read column by column. Each distinct cell is cleaned and parsed once, however often it occurs."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, count, islice, zip_longest

import numpy as np
from numpy.typing import NDArray

from apps.errors import TableError
from apps.progress import tell
from apps.tables.cells import clean_text
from apps.tables.formats import Cell, Rows
from apps.tables.reader import Table

BATCH = 10_000
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "–", "—", "."})
SUMMARIES = frozenset({"total", "totals", "grand total", "sum", "mean", "average"})


@dataclass(frozen=True)
class Values:
    """One column. Row `numbers[i]` of the file holds `texts[codes[i]]`."""

    file: str
    header: str
    texts: list[str]
    codes: NDArray[np.intp]
    numbers: NDArray[np.intp]

    def error(self, where: NDArray[np.bool_], cause: str) -> TableError:
        """A fault in the first of these rows. The message goes on from "“header” holds “cell”"."""
        first = int(where.argmax())
        text = self.texts[self.codes[first]]
        return TableError(self.file, f"“{self.header}” holds “{text[:40]}”{cause}", int(self.numbers[first]))

    def parsed(
        self, parse: Callable[[str], float], expected: str, missing: Container[str] = MISSING
    ) -> NDArray[np.float64]:
        """Each row's value, with NaN for a missing one. `parse` refuses a text with KeyError or ValueError."""
        values: NDArray[np.float64] = np.full(len(self.texts), np.nan)
        for code in np.flatnonzero(np.bincount(self.codes)).tolist():
            try:
                if (text := self.texts[code].casefold()) not in missing:
                    values[code] = parse(text)
            except (KeyError, ValueError) as error:
                raise self.error(self.codes == code, f", which is not {expected}.") from error
        return values[self.codes]

    def merged(self, key: Callable[[str], str]) -> Values:
        """The column with texts of the same key made one, in the spelling that comes first."""
        first: dict[str, int] = {}
        recoded = np.array([first.setdefault(key(text), code) for code, text in enumerate(self.texts)])
        return Values(self.file, self.header, self.texts, recoded[self.codes], self.numbers)

    def holds(self, test: Callable[[str], object]) -> NDArray[np.bool_]:
        return np.array([bool(test(text)) for text in self.texts])[self.codes]

    def blanked(self, where: NDArray[np.bool_]) -> Values:
        if not where.any():
            return self
        codes = np.where(where, len(self.texts), self.codes)
        return Values(self.file, self.header, [*self.texts, ""], codes, self.numbers)

    def __getitem__(self, rows: slice) -> list[str]:
        return [self.texts[code] for code in self.codes[rows].tolist()]


def read_columns(table: Table) -> dict[str, Values]:
    """The matched columns, by their names."""
    headers = table.checked_headers()
    places = {name: table.headers.index(header) for name, header in headers.items()}
    lookups: dict[str, dict[str, int]] = {name: defaultdict(count().__next__) for name in places}
    codes, numbers = {name: array("q") for name in places}, array("q")
    body = islice(_without_summary(table.checked_body()), table.limit)
    for batch in batched(body, BATCH, strict=False):
        numbers.extend(number for number, _ in batch)
        columns = list(zip_longest(table.headers, *(cells for _, cells in batch), fillvalue=""))
        for name, place in places.items():
            codes[name].extend(map(lookups[name].__getitem__, _as_texts(columns[place][1:])))
        tell("Reading the file", len(numbers), 0, "rows")
    if not numbers:
        raise TableError(table.file, "there are no rows under the header.")
    return {
        name: _cleaned(Values(table.file, header, list(lookups.pop(name)), np.array(codes[name]), np.array(numbers)))
        for name, header in headers.items()
    }


def _as_texts(cells: Sequence[Cell]) -> Iterator[str]:
    return (cell if isinstance(cell, str) else " | ".join(cell) for cell in cells)


def _without_summary(rows: Rows) -> Rows:
    """Drop up to three rows such as "Total" from the end. In a longer run, the word is someone's data."""
    held, run = [], 0
    for row in rows:
        held.append(row)
        run = run + 1 if str(next(filter(None, row[1]), "")).strip(" :").casefold() in SUMMARIES else 0
        if not 0 < run <= 3:
            yield from held
            held.clear()


def _cleaned(values: Values) -> Values:
    for code, text in enumerate(values.texts):
        try:
            values.texts[code] = clean_text(text)
        except ValueError as error:
            row = int(values.numbers[(values.codes == code).argmax()])
            raise TableError(values.file, f"“{values.header}” {error}", row) from error
    return values
