from django.urls import path

from apps.runs import launch_views, views

urlpatterns = [
    path("runs/", views.run_list, name="runs"),
    path("runs/new/", launch_views.new_run, name="new-run"),
    path("runs/<int:run_id>/rescore/", launch_views.rescore, name="rescore"),
    path("runs/<int:run_id>/retry/", launch_views.retry, name="retry-run"),
    path("runs/<int:run_id>/budget/", launch_views.budget, name="run-budget"),
    path("runs/<int:run_id>/answers/<int:position>/mark/", views.mark, name="mark-answer"),
    path("runs/<int:run_id>/audit/", views.audit, name="audit"),
]
