from django.urls import path
from rest_framework.routers import SimpleRouter

from apps.api import annotation, asking, phrases, reference, runs, studies, training

router = SimpleRouter()
for prefix, resource in {
    "question-sets": runs.QuestionSets,
    "models": runs.Models,
    "runs": runs.Runs,
    "jobs": runs.Jobs,
    "lexicons": phrases.Lexicons,
    "readers": phrases.Readers,
    "studies": studies.Studies,
    "queues": annotation.Queues,
    "trainings": training.Trainings,
}.items():
    router.register(prefix, resource, f"api-{prefix}")

urlpatterns = [
    path("", reference.reference, name="reference"),
    path("schema.json", reference.schema, name="schema"),
    *router.urls,
    path("ask/", asking.ask, name="api-ask"),
    path("read/", asking.read, name="api-read"),
    path("hedge/", asking.hedge, name="api-hedge"),
    path("enquiries/<uuid:enquiry_id>/", asking.enquiry, name="api-enquiry"),
]
