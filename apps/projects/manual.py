"""Markdown as HTML: the pages of docs/, whose links to each other work as they stand, and guidelines."""

from functools import lru_cache
from itertools import pairwise

from django.conf import settings
from django.http import Http404
from django.utils.safestring import SafeString
from django.utils.text import slugify
from markdown_it import MarkdownIt


def _markdown() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@lru_cache(maxsize=32)
def markdown_html(text: str) -> str:
    """Of a user's text. Its headings are two levels down, since the page has its own."""
    markdown = _markdown()
    for token in (tokens := markdown.parse(text)):
        if token.type.startswith("heading_"):
            token.tag = f"h{min(6, int(token.tag[1]) + 2)}"
    return SafeString(markdown.renderer.render(tokens, markdown.options, {}))


def manual_page(page: str) -> tuple[str, str]:
    """The title and the text."""
    file = settings.MANUAL / f"{page[:50]}.md"
    if not file.is_file():
        raise Http404
    markdown = _markdown()
    tokens = markdown.parse(file.read_text("utf-8"))
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            opening.attrSet("id", slugify(inline.content))
    return tokens[1].content, markdown.renderer.render(tokens, markdown.options, {})
