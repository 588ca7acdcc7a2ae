from django.urls import path

from apps.reports import study_views, views

urlpatterns = [
    path("", views.overview, name="overview"),
    path("runs/<int:run_id>/", views.answers, name="run"),
    path("runs/<int:run_id>/results/", views.results, name="run-results"),
    path("runs/<int:run_id>/<slug:name>.csv", views.run_csv, name="run-csv"),
    path("runs/imported/<int:trials_id>/", views.trial_set, name="trial-set"),
    path("runs/groups/<int:group_id>/", views.answers, name="group"),
    path("runs/groups/<int:group_id>/results/", views.results, name="group-results"),
    path("runs/sweeps/<uuid:sweep_id>/", views.sweep, name="sweep"),
    path("compare/", views.compare, name="compare"),
    path("studies/", study_views.study_list, name="studies"),
    path("studies/<int:study_id>/", study_views.study_results, name="study"),
    path("studies/<int:study_id>/participants/", study_views.study_participants, name="study-participants"),
    path("studies/<int:study_id>/<slug:name>.csv", study_views.study_csv, name="study-csv"),
]
