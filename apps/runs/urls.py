from django.urls import path

from apps.runs import views

urlpatterns = [
    path("runs/", views.run_list, name="runs"),
    path("runs/new/", views.new_run, name="new-run"),
    path("runs/<int:run_id>/", views.run_detail, name="run"),
    path("runs/<int:run_id>/cancel/", views.cancel_run, name="cancel-run"),
    path("runs/<int:run_id>/resume/", views.resume_run, name="resume-run"),
    path("runs/<int:run_id>/answers/<int:position>/", views.answer_detail, name="answer"),
]
