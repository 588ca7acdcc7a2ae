"""How figures are written, on pages (as template filters) and by commands."""

from django import template

register = template.Library()

MISSING = "–"
FORMATS = {
    "percent": "z.1%",
    "whole": "z.0%",
    "points": "+z.1%",
    "score": "z.3f",
    "fine": "z.4f",
    "signed": "+z.3f",
    "plain": "z.4g",
    "count": ",.0f",
    "p": ".3f",
    "squared": ",.1f",
}


@register.filter
def figure(value: float | None, style: str = "percent") -> str:
    """Write a value in one of FORMATS. "points" is a difference between percentages, and "squared" its square."""
    if value is None:
        return MISSING
    if style == "p" and value < 0.001:
        return "< 0.001"
    return format(value * (10_000 if style == "squared" else 1), FORMATS[style]).replace("-", "−")


@register.filter
def time_left(seconds: float) -> str:
    if seconds < 55:
        return "under a minute left"
    minutes = round(seconds / 60)
    return f"about {minutes} min left" if minutes < 120 else f"about {round(minutes / 60)} hours left"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"
