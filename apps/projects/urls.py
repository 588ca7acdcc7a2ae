from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from apps.projects import jobs, views

urlpatterns = [
    path("", views.home, name="home"),
    path("sign-in/", LoginView.as_view(template_name="projects/sign_in.html"), name="sign-in"),
    path("sign-in/<str:token>/", views.sign_in_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", views.password, name="password"),
    path("accounts/", views.account_list, name="accounts"),
    path("projects/<int:project_id>/jobs/<int:job_id>/", views.errand, name="errand"),
    path("projects/", views.projects, name="projects"),
    path("projects/<int:project_id>/members/", views.members, name="members"),
    path("projects/<int:project_id>/members/<int:membership_id>/remove/", views.remove_member, name="remove-member"),
    path(
        "projects/<int:project_id>/jobs/<int:job_id>/cancel/",
        views.change_job,
        {"change": jobs.cancel_job},
        "cancel-job",
    ),
    path(
        "projects/<int:project_id>/jobs/<int:job_id>/pause/", views.change_job, {"change": jobs.pause_job}, "pause-job"
    ),
    path(
        "projects/<int:project_id>/jobs/<int:job_id>/resume/",
        views.change_job,
        {"change": jobs.resume_job},
        "resume-job",
    ),
]
