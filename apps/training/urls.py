from django.urls import path

from apps.training import views

urlpatterns = [
    path("training/", views.trainings, name="trainings"),
    path("training/<int:training_id>/files/<str:name>", views.training_file, name="training-file"),
]
