from django.urls import path

from apps.reports import answer_views, lexicon_views, rewrite_views, training_views, views
from apps.reports.annotation import views as annotation_views
from apps.reports.studies import learning, monitor
from apps.reports.studies import views as study_views

urlpatterns = [
    path("", views.overview, name="overview"),
    path("runs/<int:run_id>/", views.answers, name="run"),
    path("runs/<int:run_id>/answers/<int:position>/", answer_views.answer_detail, name="answer"),
    path("runs/<int:run_id>/results/", views.results, name="run-results"),
    path("runs/<int:run_id>/<slug:name>.csv", views.run_csv, name="run-csv"),
    path("runs/imported/<int:trials_id>/", views.trial_set, name="trial-set"),
    path("runs/groups/<int:group_id>/", views.answers, name="group"),
    path("runs/groups/<int:group_id>/results/", views.results, name="group-results"),
    path("runs/sweeps/<uuid:sweep_id>/", views.sweep, name="sweep"),
    path("runs/<int:run_id>/rewrites/", rewrite_views.rewrites, name="rewrites"),
    path("runs/rewrites/<int:rewrite_id>/", rewrite_views.rewrite, name="rewrite"),
    path("runs/rewrites/<int:rewrite_id>.csv", rewrite_views.rewrite_csv, name="rewrite-csv"),
    path("phrases/<int:lexicon_id>/", lexicon_views.distributions, name="lexicon"),
    path("phrases/<int:lexicon_id>/overlap/", lexicon_views.overlap, name="lexicon-overlap"),
    path("phrases/<int:lexicon_id>/compare/", lexicon_views.compare, name="lexicon-compare"),
    path("phrases/<int:lexicon_id>/audit/", lexicon_views.audit, name="lexicon-audit"),
    path("phrases/<int:lexicon_id>/designer/", lexicon_views.designer, name="lexicon-designer"),
    path("phrases/from-studies/", learning.fit_lexicon, name="fit-lexicon-on-studies"),
    path("phrases/readers/from-studies/", learning.fit_reader, name="fit-reader-on-studies"),
    path("compare/", views.compare, name="compare"),
    path("annotation/<int:queue_id>/results/", annotation_views.results, name="queue-results"),
    path("training/<int:training_id>/", training_views.training, name="training"),
    path("studies/", study_views.study_list, name="studies"),
    path("studies/import/", study_views.import_study, name="import-study"),
    path("studies/<int:study_id>/", study_views.study_results, name="study"),
    path("studies/<int:study_id>/files/<slug:name>/", study_views.study_file, name="study-file"),
    path("studies/<int:study_id>/delete/", study_views.delete_study, name="delete-study"),
    path("studies/<int:study_id>/lexicon/", learning.study_lexicon, name="study-lexicon"),
    path("studies/<int:study_id>/participants/", monitor.participants, name="study-participants"),
    path("studies/<int:study_id>/participants/<int:number>/", monitor.change_participant, name="change-participant"),
    path("studies/<int:study_id>/bonuses/", monitor.new_payout, name="new-payout"),
    path("studies/<int:study_id>/bonuses/<int:payout_id>.csv", monitor.payout_file, name="payout"),
    path("studies/<int:study_id>/bonuses/<int:payout_id>/void/", monitor.void, name="void-payout"),
    path("studies/<int:study_id>/preview/", monitor.preview, name="preview-study"),
    path("studies/<int:study_id>/simulate/", monitor.simulate, name="simulate"),
]
