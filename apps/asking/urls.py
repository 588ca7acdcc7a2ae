from django.urls import path

from apps.asking import views

urlpatterns = [
    path("ask/", views.new_enquiry, {"kind": "ask"}, "ask"),
    path("ask/read/", views.new_enquiry, {"kind": "read"}, "read"),
    path("ask/hedge/", views.new_enquiry, {"kind": "hedge"}, "hedge"),
    path("ask/<uuid:enquiry_id>/", views.enquiry, name="enquiry"),
    path("ask/api/", views.tokens, name="tokens"),
    path("ask/api/<int:token_id>/revoke/", views.revoke_token, name="revoke-token"),
]
