"""Adding a model in the browser, and what its test finds."""

import pytest
from django.urls import reverse

from apps.endpoints.keys import decrypt
from apps.endpoints.models import Endpoint
from apps.endpoints.registry import ensure_server
from apps.errors import UserError
from apps.projects.models import User
from benchmarks.scripted import Response
from tests.factories import do_jobs

KEY = "sk-very-secret"
FEATURES = ("temperature", "seed", "logprobs", "alternatives", "widens", "varies", "reasons")
FORM = {"model": "m", "key": KEY, "concurrency": 8, "timeout": 5, "reasoning_tokens": 100}


@pytest.fixture
def add(researcher, project):
    User.objects.update(is_superuser=True)

    def add(server, **fields):
        url = f"{reverse('add-endpoint', args=[project.pk])}?provider={server.provider}"
        response = researcher.post(url, FORM | {"base_url": server.url} | fields)
        do_jobs()
        return researcher.get(response.url) if response.status_code == 302 else response

    return add


@pytest.mark.parametrize(
    ("dialect", "choices", "features"),
    [
        ("openai", 21, "temperature seed logprobs alternatives varies"),
        ("openai reasoning", 1, "seed varies reasons"),
        ("anthropic", 1, "temperature varies"),
        ("anthropic reasoning", 1, "varies reasons"),
        ("gemini", 8, "temperature widens varies"),
        ("openrouter", 1, "temperature seed logprobs alternatives varies reasons"),
        ("ollama", 1, "temperature seed widens varies"),
        ("vllm", 21, "temperature seed logprobs alternatives widens varies"),
        ("llama.cpp", 4, "temperature seed logprobs alternatives widens varies"),
        ("compatible greedy", 1, "temperature seed"),
    ],
)
def test_the_test_finds_what_a_server_really_supports(serve, add, dialect, choices, features):
    page = add(serve(dialect, key=KEY))
    support = page.context["endpoint"].support
    assert (support.choices, [name for name in FEATURES if getattr(support, name)]) == (choices, features.split())
    assert ("sampling seems to be off" in page.text) == ("varies" not in features)


def test_a_key_is_never_shown_stored_plainly_or_sent_elsewhere(serve, add, researcher, project):
    page = add(serve(key="another"))
    endpoint = page.context["endpoint"]
    assert "The server refused the API key" in page.text
    edit = reverse("edit-endpoint", args=[project.pk, endpoint.pk])
    assert KEY not in page.text + researcher.get(edit).text + str(Endpoint.objects.values())
    for address, kept in ((endpoint.base_url, KEY), (serve().url, "")):
        researcher.post(edit, FORM | {"base_url": address, "key": ""})
        assert decrypt(Endpoint.objects.get(pk=endpoint.pk).encrypted_key) == kept


def test_a_redirect_is_not_followed(serve, add):
    server, other = serve(), serve()
    server.fault = lambda request: Response(307, headers={"Location": f"{other.url}/chat/completions"})
    assert "The server redirects" in add(server).text
    assert other.requests == []


def test_a_wrong_address_or_parameter_is_named(serve, add):
    server = serve()
    assert "Most addresses end in /v1" in add(server, base_url=server.url.removesuffix("/v1")).text
    assert "It answers" in add(server, base_url=f" {server.url}/chat/completions/ ").text
    assert "An address looks like" in add(server, base_url="localhost:8080").text
    assert "must not hold a password" in add(server, base_url=f"{server.url}?key=1").text
    assert "Hedgelab sets n itself" in add(server, extra='{"n": 2}').text
    add(server, extra='{"reasoning_effort": "low"}')
    assert server.requests[-1].body["reasoning_effort"] == "low"


def test_a_providers_own_variable_goes_only_to_that_provider(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    own, other = (
        ensure_server(project=project, base_url=address, model="m", provider="openai")
        for address in ("", "http://127.0.0.1:9/v1")
    )
    assert (decrypt(own.encrypted_key), other.encrypted_key) == (KEY, "")


def test_a_local_model_is_added_by_name(researcher, project):
    User.objects.update(is_superuser=True)
    url = f"{reverse('add-endpoint', args=[project.pk])}?provider=local"
    assert "neither a folder nor" in researcher.post(url, {"model": "gpt 4"}).text
    page = researcher.post(url, {"model": "https://huggingface.co/lab/other"}, follow=True)
    assert (page.context["endpoint"].model, "No worker is alive" in page.text) == ("lab/other", True)


def test_a_mistyped_key_does_not_replace_a_working_one(serve, project, monkeypatch):
    def add_with(key):
        monkeypatch.setenv("HEDGELAB_API_KEY", key)
        ensure_server(project=project, base_url=server.url, model="m")

    server = serve(key=KEY)
    add_with(KEY)
    with pytest.raises(UserError, match="refused the API key"):
        add_with("typo")
    assert decrypt(project.endpoints.get().encrypted_key) == KEY
    server.key = "renewed"
    add_with("renewed")
    assert decrypt(project.endpoints.get().encrypted_key) == "renewed"
