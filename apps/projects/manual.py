"""The pages of docs/, as HTML. Their links to each other work as they stand."""

from itertools import pairwise

from django.conf import settings
from django.http import Http404
from django.utils.text import slugify
from markdown_it import MarkdownIt


def manual_page(page: str) -> tuple[str, str]:
    """The title and the text."""
    file = settings.MANUAL / f"{page[:50]}.md"
    if not file.is_file():
        raise Http404
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = markdown.parse(file.read_text("utf-8"))
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            opening.attrSet("id", slugify(inline.content))
    return tokens[1].content, markdown.renderer.render(tokens, markdown.options, {})
