from django.urls import path

from apps.studies import views

urlpatterns = [
    path("studies/new/", views.choose_template, name="choose-template"),
    path("studies/new/<slug:template>/", views.new_study, name="new-study"),
    path("studies/<int:study_id>/design/", views.study_design, name="study-design"),
    path("studies/<int:study_id>/items/", views.study_items, name="study-items"),
    path("studies/<int:study_id>/launch/", views.study_launch, name="study-launch"),
    path("studies/<int:study_id>/recruiting/", views.study_recruiting, name="study-recruiting"),
    path("studies/<int:study_id>/copy/", views.copy_study, name="copy-study"),
    path("studies/<int:study_id>/open/", views.set_open, {"is_open": True}, name="open-study"),
    path("studies/<int:study_id>/close/", views.set_open, {"is_open": False}, name="close-study"),
]
