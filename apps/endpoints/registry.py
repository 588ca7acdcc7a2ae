"""Adding and changing endpoints."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import QuerySet

from apps.endpoints.keys import decrypt, encrypt
from apps.endpoints.models import Endpoint
from apps.errors import UserError
from apps.llm.connection import greet
from apps.llm.providers import COMPATIBLE, LOCAL, PROVIDERS
from apps.llm.remote import Server, call, open_client
from apps.projects.models import Project

KEY_VARIABLE = "HEDGELAB_API_KEY"


def model_name(typed: str) -> str:
    """A Hugging Face name as it is, or a folder as a full path, which a worker started elsewhere can open."""
    name = typed.strip().removeprefix("https://huggingface.co/")
    folder = Path(name).expanduser() if name.startswith("~/") else Path(name)
    if 0 < len(name.encode()) <= 250 and folder.is_dir():
        return str(folder.resolve())
    if not re.fullmatch(r"\w[\w.-]{0,95}(/[\w.-]{1,96})?", name, re.ASCII):
        raise UserError(
            f"“{name[:100]}” is neither a folder nor a Hugging Face name such as HuggingFaceTB/SmolLM2-360M-Instruct."
        )
    return name


def base_address(typed: str) -> str:
    address = re.sub(r"/(?:chat/completions|messages)$", "", typed.strip().rstrip("/"))
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.username or parts.query or parts.fragment:
            raise UserError("An address must not hold a password, a key or a query, since it is shown to others.")
        if re.fullmatch(r"https?://[!-~]{1,490}", address) and parts.hostname and parts.port != 0:
            return address
    raise UserError("An address looks like http://localhost:8080/v1 or https://api.example.org/v1.")


def ensure_endpoint(*, model: str) -> Endpoint:
    return Endpoint.objects.get_or_create(provider=LOCAL, adapter=None, model=model_name(model))[0]


def endpoints_of(project: Project) -> QuerySet[Endpoint]:
    ensure_endpoint(model=settings.DEFAULT_MODEL)
    return Endpoint.objects.open_to(project)


def ensure_server(*, project: Project, base_url: str, model: str, provider: str = "") -> Endpoint:
    """For commands. A provider's own variable is read only for its own address, so that no key goes astray."""
    address = base_address(base_url or PROVIDERS[provider].base_url)
    hosted = next((name for name, p in PROVIDERS.items() if p.key_variable and p.base_url == address), "")
    known = project.endpoints.filter(base_url=address, model=model, extra={}).order_by("pk")
    endpoint = (known.filter(provider=provider) if provider else known).first()
    if endpoint is None:
        provider = provider or hosted or COMPATIBLE
        endpoint = Endpoint(project=project, provider=provider, base_url=address, model=model)
        endpoint.concurrency = PROVIDERS[provider].concurrency
    if key := os.environ.get(KEY_VARIABLE) or (hosted and os.environ.get(PROVIDERS[hosted].key_variable)):
        earlier, endpoint.encrypted_key = endpoint.encrypted_key, encrypt(key)
        if earlier and not _is_same(earlier, key):
            _check_key(endpoint)
    endpoint.save()
    return endpoint


def _is_same(encrypted: str, key: str) -> bool:
    with suppress(UserError):
        return decrypt(encrypted) == key.strip()
    return False


def _check_key(endpoint: Endpoint) -> None:
    """A mistyped key must not replace the one that a project relies on."""
    with open_client(server := server_of(endpoint)) as client:
        try:
            greet(lambda ask, support: call(client, server, support, ask), endpoint.provider, endpoint.support)
        except UserError as error:
            raise UserError(f"{error} The key that {endpoint} already has is kept.") from error


def server_of(endpoint: Endpoint) -> Server:
    return Server(
        endpoint.provider,
        endpoint.base_url,
        endpoint.model,
        decrypt(endpoint.encrypted_key),
        endpoint.timeout,
        endpoint.reasoning_tokens,
        endpoint.extra,
    )
