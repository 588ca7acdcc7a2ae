from django.urls import path

from apps.endpoints import views

urlpatterns = [
    path("models/", views.endpoint_list, name="endpoints"),
    path("models/new/", views.add_endpoint, name="add-endpoint"),
    path("models/<int:endpoint_id>/", views.endpoint_detail, name="endpoint"),
    path("models/<int:endpoint_id>/edit/", views.edit_endpoint, name="edit-endpoint"),
    path("models/<int:endpoint_id>/test/", views.test_endpoint, name="test-endpoint"),
    path("models/<int:endpoint_id>/remove/", views.remove_endpoint, name="remove-endpoint"),
]
