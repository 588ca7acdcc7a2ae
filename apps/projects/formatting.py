"""How figures are written, on pages (as template filters) and by commands."""

from django import template

register = template.Library()

MISSING = "–"


@register.filter
def figure(value: float | None, style: str = "percent") -> str:
    """Write a 0-1 value as a "percent", a "whole" percent, a "score" or a "signed" difference."""
    if value is None:
        return MISSING
    formats = {
        "percent": f"{value:z.1%}",
        "whole": f"{value:z.0%}",
        "score": f"{value:z.3f}",
        "signed": f"{value:+z.3f}",
    }
    return formats[style].replace("-", "−")


@register.filter
def time_left(seconds: float) -> str:
    if seconds < 55:
        return "under a minute left"
    minutes = round(seconds / 60)
    return f"about {minutes} min left" if minutes < 120 else f"about {round(minutes / 60)} hours left"
