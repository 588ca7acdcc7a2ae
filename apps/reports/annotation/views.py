from django.http import HttpResponseBase

from apps.annotation.views import get_queue
from apps.projects.access import ProjectRequest, project_view
from apps.projects.pages import polled
from apps.reports.annotation.report import report_or_job
from apps.reports.pages import allow_plotly, show_made


@polled
@allow_plotly
@project_view()
def results(request: ProjectRequest, queue_id: int) -> HttpResponseBase:
    queue = get_queue(request, queue_id)
    return show_made(request, report_or_job(queue), "annotation/results.html", {"queue": queue})
