from django.urls import path

from apps.questions import views

urlpatterns = [
    path("questions/", views.question_sets, name="question-sets"),
    path("questions/bundled/", views.add_bundled, name="add-bundled"),
    path("questions/uploads/<uuid:upload_id>/", views.preview_upload, name="preview-upload"),
    path("questions/<int:set_id>/", views.question_set, name="question-set"),
    path("questions/<int:set_id>/two-choice/", views.pose_two_choice, name="pose-two-choice"),
]
