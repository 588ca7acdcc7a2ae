from django.urls import path

from apps.trials import views

urlpatterns = [
    path("runs/import/", views.upload_trials, name="upload-trials"),
    path("runs/import/<uuid:upload_id>/", views.preview_trials, name="preview-trials"),
    path("runs/imported/<int:trials_id>/discard/", views.discard_trials, name="discard-trials"),
]
