from django.urls import path

from apps.participants import views

urlpatterns = [
    path("study/<slug:slug>/", views.consent, name="consent"),
    path("participate/<uuid:token>/", views.participate, name="participate"),
]
