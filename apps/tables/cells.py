"""A row of a user's file, read cell by cell as text, a list or a yes-no value."""

import ast
import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from apps.errors import TableError
from apps.tables.formats import Cell

MAX_TEXT = 20_000
QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]"""
WRITTEN_LIST = re.compile(r"""\[\s*(?:['"].*|[-\d.,\s]*)\]""", re.DOTALL)
STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")
YES = {"true", "t", "yes", "y", "1", "1.0"}
NO = {"false", "f", "no", "n", "0", "0.0"}


@dataclass(frozen=True)
class Row:
    file: str
    number: int
    cells: Mapping[str, Cell]
    headers: Mapping[str, str]

    def error(self, cause: str) -> TableError:
        return TableError(self.file, cause, self.number)

    def text(self, name: str) -> str:
        cell = self.cells.get(name, "")
        parts = [cell] if isinstance(cell, str) else cell
        if len(parts) > 1 or any(part.startswith('{"') for part in parts):
            raise self.error(f"“{self.headers[name]}” holds a list or an object, where one text is needed.")
        return self._clean(name, "".join(parts))

    def texts(self, name: str) -> list[str]:
        """A list, a list written out in one cell, or parts joined by "|" (or ";" under a plural header)."""
        if not (cell := self.cells.get(name)):
            return []
        parts = cell if isinstance(cell, list) else self._split(name, self._clean(name, cell))
        if any(part.startswith('{"') for part in parts):
            raise self.error(f"“{self.headers[name]}” holds an object, where text or a list is needed.")
        return [text for part in parts if (text := self._clean(name, part))]

    def flag(self, name: str, default: bool) -> bool:
        text = self.text(name)
        if text and text.casefold() not in YES | NO:
            raise self.error(f"“{self.headers[name]}” must be yes or no, not “{text[:40]}”.")
        return text.casefold() in YES if text else default

    def _split(self, name: str, text: str) -> list[str]:
        if WRITTEN_LIST.fullmatch(text):
            # NumPy writes no commas between items, and Python would join such strings into one.
            separated = re.sub(rf"({QUOTED})\s*,?", r"\1,", text)
            try:
                return [str(part) for part in ast.literal_eval(separated)]
            except (SyntaxError, TypeError, ValueError) as error:
                raise self.error(f"“{self.headers[name]}” looks like a list but cannot be read as one.") from error
        plural = self.headers.get(name, "").casefold().endswith("s")
        return text.split(";" if plural and "|" not in text else "|")

    def _clean(self, name: str, text: str) -> str:
        try:
            return clean_text(text)
        except ValueError as error:
            raise self.error(f"“{self.headers[name]}” {error}") from error


def clean_text(text: str) -> str:
    """The ValueError's message goes on from the column's name."""
    if len(text) > MAX_TEXT:
        raise ValueError("is longer than the limit of 20,000 characters.")
    if text.isascii() and text.isprintable():
        return text.strip()
    if re.search(r"[\0\ud800-\udfff]", text):
        raise ValueError("holds a NUL or half a character, so it is not text.")
    text = re.sub(r"\r+\n?", "\n", text).replace("\u00a0", " ")
    return unicodedata.normalize("NFC", text).strip().strip("\ufeff\u200b")


def evened(text: str) -> str:
    """A text without the differences that typing makes: spacing, full-width letters, curly quotes, a last stop."""
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(STRAIGHT)
    return " ".join(plain.split()).removesuffix(".") or text


def same_label(text: str) -> str:
    return evened(text).casefold()


def text_key(text: str) -> int:
    """A number that stands for a text wherever it occurs. An empty text has 0."""
    digest = hashlib.blake2b(evened(text).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True) if text else 0
