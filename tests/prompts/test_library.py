from django.urls import reverse

from apps.projects.leases import claim_job
from apps.prompts.library import BUILT_IN, prompts_of
from tests.factories import endpoint_for, run_on, sum_questions


def test_an_edit_reaches_new_runs_only_and_can_be_undone(serve, project, researcher):
    endpoint, questions = endpoint_for(project, server := serve()), sum_questions(project, 1)
    old, prompt = run_on(endpoint, questions), prompts_of(project).get(slug="plain")
    url = reverse("prompt", args=[project.pk, prompt.pk])
    form = {"name": "Plain", "text": "Add {them} up.", "examples": "q: 1 and 1?\r\na: 2", "max_tokens": 9}
    assert "begins with Q:" in researcher.post(url, form | {"examples": "Q: alone"}).text
    assert "Another prompt has this name" in researcher.post(url, form | {"copy": ""}).text
    researcher.post(url, form)
    run_on(endpoint, questions)
    sent = server.work[-1].body
    assert [message["content"] for message in sent["messages"][:3]] == ["Add {them} up.", "1 and 1?", "2"]
    assert (sent["max_tokens"], old.prompt[0]["content"]) == (9, BUILT_IN["plain"]["text"])
    researcher.post(reverse("remove-prompt", args=[project.pk, prompt.pk]))
    assert run_on(endpoint, questions).prompt == old.prompt


def test_a_model_drafts_distinct_variants_that_keep_the_marker(serve, project, researcher):
    drafts = iter(
        ["Think about how sure you are.", "Think about how sure you are.", "OK", '"Weigh what you know first."']
    )
    endpoint = endpoint_for(project, serve(script=lambda chat, random: next(drafts)))
    prompt = prompts_of(project).get(slug="reflect")
    researcher.post(reverse("draft-prompts", args=[project.pk, prompt.pk]), {"endpoint": endpoint.pk, "count": 4})
    claim_job(job_id=prompt.draftings.get().job_id).work()
    variants = project.prompts.exclude(drafted_by="").order_by("pk")
    assert [each.name for each in variants] == ["Reflect, variant 1", "Reflect, variant 2"]
    assert variants[1].text == 'Weigh what you know first. End with "Final answer:" and your answer.'
    assert "Drafted by scripted" in researcher.get(reverse("prompts", args=[project.pk])).text
