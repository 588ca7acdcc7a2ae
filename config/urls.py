from django.urls import include, path

urlpatterns = [
    path("", include("apps.projects.urls")),
    path("", include("apps.participants.urls")),
    path("", include("apps.ops.urls")),
    path("projects/<int:project_id>/", include("apps.questions.urls")),
    path("projects/<int:project_id>/", include("apps.phrases.urls")),
    path("projects/<int:project_id>/", include("apps.trials.urls")),
    path("projects/<int:project_id>/", include("apps.endpoints.urls")),
    path("projects/<int:project_id>/", include("apps.prompts.urls")),
    path("projects/<int:project_id>/", include("apps.runs.urls")),
    path("projects/<int:project_id>/", include("apps.studies.urls")),
    path("projects/<int:project_id>/", include("apps.annotation.urls")),
    path("projects/<int:project_id>/", include("apps.training.urls")),
    path("projects/<int:project_id>/", include("apps.reports.urls")),
    path("projects/<int:project_id>/", include("apps.asking.urls")),
    path("api/v1/", include("apps.api.urls")),
]
handler500 = "apps.ops.faults.server_error"
