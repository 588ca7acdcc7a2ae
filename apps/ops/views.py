from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from apps.projects.jobs import unattended_queues
from apps.projects.manual import manual_page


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
    title, text = manual_page(page)
    return render(request, "manual.html", {"title": title, "text": text})
