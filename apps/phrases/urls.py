from django.urls import path

from apps.phrases import views

urlpatterns = [path("phrases/", views.lexicon, name="lexicon")]
