from django.urls import path

from apps.phrases import views

urlpatterns = [
    path("phrases/", views.lexicons, name="lexicons"),
    path("phrases/uploads/<uuid:upload_id>/", views.preview_ratings, name="preview-ratings"),
    path("phrases/<int:lexicon_id>/edit/", views.edit_lexicon, name="edit-lexicon"),
    path("phrases/<int:lexicon_id>/delete/", views.remove_lexicon, name="delete-lexicon"),
    path("phrases/<int:lexicon_id>.csv", views.lexicon_csv, name="lexicon-csv"),
    path("phrases/readers/", views.readers, name="readers"),
    path("phrases/readers/uploads/<uuid:upload_id>/", views.preview_rated_texts, name="preview-rated-texts"),
]
