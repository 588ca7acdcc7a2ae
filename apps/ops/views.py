from itertools import pairwise

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from markdown_it import MarkdownIt

from apps.projects.jobs import unattended_queues


@login_not_required
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """200 when the database answers and every queue has a live worker, and otherwise 503 with what is wrong."""
    try:
        problems = [f"No worker is alive on the queue “{queue}”." for queue in unattended_queues()]
    except Error:
        problems = ["The database does not answer."]
    return JsonResponse({"ok": not problems, "problems": problems}, status=503 if problems else 200)


def manual(request: HttpRequest, page: str) -> HttpResponse:
    """A page of docs/, whose links to its neighbours work as they stand."""
    file = settings.MANUAL / f"{page}.md"
    if not file.is_file():
        raise Http404
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = markdown.parse(file.read_text("utf-8"))
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            opening.attrSet("id", slugify(inline.content))
    text = markdown.renderer.render(tokens, markdown.options, {})
    return render(request, "manual.html", {"title": tokens[1].content, "text": text})
