from django.urls import path

from apps.annotation import review_views, views, work_views

urlpatterns = [
    path("annotation/", views.queue_list, name="queues"),
    path("annotation/new/run/<int:run_id>/", views.queue_from_run, name="queue-from-run"),
    path("annotation/new/<uuid:upload_id>/", views.queue_from_file, name="queue-from-file"),
    path("annotation/<int:queue_id>/", views.queue_home, name="queue"),
    path("annotation/<int:queue_id>/work/", work_views.annotate, name="annotate"),
    path(
        "annotation/<int:queue_id>/people/<int:annotator_id>/stop/", views.dismiss_annotator, name="dismiss-annotator"
    ),
    path("annotation/<int:queue_id>/guidelines/", views.guidelines, name="queue-guidelines"),
    path("annotation/<int:queue_id>/settings/", views.queue_settings, name="queue-settings"),
    path("annotation/<int:queue_id>/delete/", views.delete_queue, name="delete-queue"),
    path("annotation/<int:queue_id>/items/", review_views.items, name="queue-items"),
    path("annotation/<int:queue_id>/items/<int:number>/", review_views.item, name="queue-item"),
    path("annotation/<int:queue_id>/use/", views.use_labels, name="use-labels"),
    path("annotation/<int:queue_id>/files/<str:name>", views.queue_file, name="queue-file"),
]
