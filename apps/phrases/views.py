from django.http import HttpResponse
from django.shortcuts import render

from apps.phrases.defaults import default_lexicon
from apps.phrases.english import FORMS
from apps.phrases.hedger import choose_phrase
from apps.projects.access import ProjectRequest, project_view


@project_view()
def lexicon(request: ProjectRequest) -> HttpResponse:
    shown = default_lexicon()
    chosen = [choose_phrase(percent / 100, shown.phrases) for percent in range(101)]
    rows = [
        {
            "phrase": phrase,
            "frame": FORMS[phrase.text].frame if phrase.text in FORMS else "",
            "chosen_for": [percent for percent, choice in enumerate(chosen) if choice is phrase],
        }
        for phrase in sorted(shown.phrases.values(), key=lambda phrase: -phrase.mean)
    ]
    return render(request, "phrases/lexicon.html", {"lexicon": shown, "rows": rows})
