from django.urls import path

from apps.runs import views

urlpatterns = [
    path("runs/", views.run_list, name="runs"),
    path("runs/new/", views.new_run, name="new-run"),
    path("runs/<int:run_id>/answers/<int:position>/", views.answer_detail, name="answer"),
    path("runs/<int:run_id>/answers/<int:position>/mark/", views.mark, name="mark-answer"),
    path("runs/<int:run_id>/audit/", views.audit, name="audit"),
]
