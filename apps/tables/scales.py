"""Columns of numbers, and the scale that a column of confidence is on. It is settled once for each column."""

import re
import unicodedata
from dataclasses import dataclass
from math import inf, isfinite

import numpy as np
from numpy.typing import NDArray

from apps.errors import UserError
from apps.tables.columns import Values

CHOICES = {
    "0-1": "Probability, 0 to 1",
    "0-100": "Percent, 0 to 100",
    "rating": "Rating",
    **{ends: f"Rating, {ends.replace('-', ' to ')}" for ends in ("1-4", "1-5", "1-6", "1-7", "1-9", "0-10", "0-20")},
    "score": "Other score, such as a log-probability",
}
RANGE = re.compile(r"(\d+(?:\.\d+)?) ?(?:-|–|to) ?(\d+)")
THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
MOST_RATINGS = 21
IF_MISSING = "If it stands for a missing value, say so (--missing, or Codes for missing in the preview)."


@dataclass(frozen=True)
class Scale:
    """`kind` is 0-1, 0-100, rating or score. Higher always means surer."""

    kind: str
    low: float = -inf
    high: float = inf

    @classmethod
    def named(cls, name: str) -> Scale:
        """From one of CHOICES, or from the ends of a scale, such as 1-7 or 50-100."""
        if (name := name.strip().casefold()) in ("rating", "score"):
            return cls(name)
        if not (ends := RANGE.fullmatch(name)) or float(ends[1]) >= float(ends[2]):
            raise UserError(f"“{name[:40]}” is not a scale. Give 0-1, 0-100, rating, score, or ends such as 1-7.")
        low, high = float(ends[1]), float(ends[2])
        return cls({1: "0-1", 100: "0-100"}.get(int(high), "rating"), low, high)

    @property
    def is_probability(self) -> bool:
        return self.kind in ("0-1", "0-100")

    def __str__(self) -> str:
        if self.kind == "rating":
            return f"a rating from {self.low:g} to {self.high:g}"
        return "a score, not a probability" if self.kind == "score" else f"a probability on {self.kind}"


def number(text: str) -> float:
    """A number as people type it: with a decimal comma, a percent sign or a true minus."""
    try:
        value = float(text)
    except ValueError:
        value = float(unicodedata.normalize("NFKC", text).strip("' %").replace("−", "-").replace(",", "."))
    if not isfinite(value) or "_" in text:
        raise ValueError(text)
    return value


def probabilities_in(column: Values) -> NDArray[np.float64]:
    """Where the user has no way to name a scale."""
    return read_probabilities(column, None, "here, by writing each value with a % sign")[0]


def read_probabilities(
    column: Values, chosen: str | None, option: str = "--scale, or Scale in the preview"
) -> tuple[NDArray[np.float64], Scale]:
    """For a column that can be nothing else."""
    values, scale = read_scaled(column, chosen, option, "If it stands for a missing value, empty the cell.")
    if not scale.is_probability:
        cause = f", and the column looks like {scale}. If it holds percentages, give the scale 0-100 ({option})."
        raise column.error(~np.isnan(values), cause)
    return values, scale


def read_scaled(
    column: Values, chosen: str | None, option: str, if_missing: str = IF_MISSING
) -> tuple[NDArray[np.float64], Scale]:
    """The column's values, with probabilities on 0-1, and its scale. `option` says how to state the scale."""
    values = column.parsed(number, "a number")
    values[(values > 1) & (values < 1 + 1e-6)] = 1  # As when probabilities are summed in single precision.
    is_percent = column.holds(lambda text: text.endswith(("%", "％")))
    scale = (
        Scale.named(chosen)
        if chosen
        else _from_header(column.header) or _infer(column, values, is_percent, option, if_missing)
    )
    if scale.is_probability:
        is_percent |= scale.kind == "0-100"
        top = 100 if scale.kind == "0-100" else 1
        values = np.where(is_percent, values / 100, values)
        outside = (values < scale.low / top) | (values > 1)
    else:
        _refuse_thousands(column)
        outside = (values < scale.low) | (values > scale.high)
    if outside.any():
        raise column.error(outside, f", which is not {scale}. {if_missing}")
    if scale == Scale("rating") or (scale.kind == "0-100" and not chosen):
        _refuse_a_lone_top(column, values * (100 if scale.is_probability else 1), option, if_missing)
    return values, _with_ends(scale, values[~np.isnan(values)]) if scale.kind == "rating" else scale


def _from_header(header: str) -> Scale | None:
    ends = RANGE.search(header.partition("(")[2])
    return Scale.named(ends[0]) if ends and float(ends[1]) < float(ends[2]) else None


def _infer(
    column: Values, values: NDArray[np.float64], is_percent: NDArray[np.bool_], option: str, if_missing: str
) -> Scale:
    known = values[~np.isnan(values)]
    low, high, is_whole = known.min(initial=inf), known.max(initial=-inf), bool((known % 1 == 0).all())
    fractions, rare = (values > 0) & (values < 1) & ~is_percent, max(1, len(known) // 10)

    def ask(where: NDArray[np.bool_], doubt: str) -> Exception:
        return column.error(where, f", {doubt}. Give the scale ({option}). {if_missing}")

    if low < 0:
        if high < 1e-6:
            return Scale("score")
        raise ask(values < 0, "which could be a code for a missing value, or part of a score")
    if high > 100:
        raise ask(values > 100, "which is too high for a percentage")
    if high <= 1 and not is_percent.any():
        if is_whole and low < high:
            raise ask(values == 1, "and otherwise only 0, so it could be a probability or a two-step rating")
        return Scale.named("0-1")
    # A slider's values may fall between 0 and 1 percent; among whole percentages, 0.85 is on another scale.
    if fractions.any() and (fractions.sum() > rare or (known[known >= 1] % 1 == 0).all()):
        odd = fractions if 2 * fractions.sum() < len(known) else (values > 1) | is_percent
        raise ask(odd, "although the column has values both under and over 1")
    if is_percent.any() or "%" in column.header:
        return Scale.named("0-100")
    if high <= 10 and is_whole:
        return Scale("rating")
    if high < MOST_RATINGS or (known > 10).sum() <= len(known) // 4:
        raise ask(values == high, "its highest value, so it could be a rating or a percentage")
    return Scale.named("0-100")


def _refuse_a_lone_top(column: Values, values: NDArray[np.float64], option: str, if_missing: str) -> None:
    """A 9 or a 99 far above a rating scale is the usual code for no answer."""
    below, top = np.unique([0, *np.unique(values[~np.isnan(values)])[-2:].round(6), -1])[-2:]
    is_code = (top == 9 and below <= 6) or (top in (77, 88, 98, 99, 999) and below < MOST_RATINGS)
    if is_code and below > 0 and "%" not in "".join(column.texts):
        raise column.error(
            values.round(6) == top,
            f", far above its other values. {if_missing} If not, give the scale's ends ({option}).",
        )


def _with_ends(scale: Scale, known: NDArray[np.float64]) -> Scale:
    """A rating runs from 1, or from 0 if that is used, unless its ends were given. A fine slider is a score."""
    low = scale.low if isfinite(scale.low) else min(1, known.min(initial=1))
    high = scale.high if isfinite(scale.high) else max(low + 1, known.max(initial=1))
    is_stepped = high - low < MOST_RATINGS and not (known % 1).any()
    return Scale("rating", float(low), float(high)) if is_stepped else Scale("score")


def _refuse_thousands(column: Values) -> None:
    grouped = [bool(THOUSANDS.fullmatch(text)) for text in column.texts]
    if any(grouped) and sum(grouped) == sum("," in text for text in column.texts):
        raise column.error(np.array(grouped)[column.codes], ", where the comma could mark thousands or decimals.")
