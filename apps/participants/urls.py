from django.urls import path

from apps.participants import views

urlpatterns = [
    path("study/<slug:slug>/", views.consent, name="consent"),
    path("study/<slug:slug>/delete/", views.delete_answers, name="delete-answers"),
    path("participate/<str:key>/", views.participate, name="participate"),
    path("participate/<str:key>/stop/", views.stop, name="stop"),
]
