from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from apps.ops.faults import problems
from apps.projects.manual import manual_page


@login_not_required
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """200 when all is well, and otherwise 503 with what is wrong."""
    found = problems()
    return JsonResponse({"ok": not found, "problems": found}, status=503 if found else 200)


def manual(request: HttpRequest, page: str) -> HttpResponse:
    title, text = manual_page(page)
    return render(request, "manual.html", {"title": title, "text": text})
