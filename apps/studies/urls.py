from django.urls import path

from apps.studies import views

urlpatterns = [
    path("runs/<int:run_id>/study/", views.create_study, name="create-study"),
    path("studies/<int:study_id>/design/", views.study_design, name="study-design"),
    path("studies/<int:study_id>/open/", views.set_open, {"is_open": True}, name="open-study"),
    path("studies/<int:study_id>/close/", views.set_open, {"is_open": False}, name="close-study"),
]
