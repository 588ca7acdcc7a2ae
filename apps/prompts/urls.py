from django.urls import path

from apps.prompts import views

urlpatterns = [
    path("prompts/", views.prompt_list, name="prompts"),
    path("prompts/new/", views.edit_prompt, name="new-prompt"),
    path("prompts/<int:prompt_id>/", views.edit_prompt, name="prompt"),
    path("prompts/<int:prompt_id>/remove/", views.remove_prompt, name="remove-prompt"),
    path("prompts/<int:prompt_id>/variants/", views.draft_prompts, name="draft-prompts"),
]
