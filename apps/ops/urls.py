from django.urls import path

from apps.ops import views

urlpatterns = [path("healthz", views.health, name="health"), path("manual/<slug:page>.md", views.manual, name="manual")]
