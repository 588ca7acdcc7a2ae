from django.urls import path

from apps.reports import views

urlpatterns = [
    path("", views.overview, name="overview"),
    path("runs/<int:run_id>/results/", views.run_results, name="run-results"),
    path("runs/<int:run_id>/<slug:name>.csv", views.run_csv, name="run-csv"),
    path("studies/", views.study_list, name="studies"),
    path("studies/<int:study_id>/", views.study_results, name="study"),
    path("studies/<int:study_id>/participants/", views.study_participants, name="study-participants"),
    path("studies/<int:study_id>/<slug:name>.csv", views.study_csv, name="study-csv"),
]
