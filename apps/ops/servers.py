"""The options by which a command names a model."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from apps.endpoints.models import Endpoint
from apps.endpoints.registry import KEY_VARIABLE, ensure_endpoint, ensure_server
from apps.errors import UserError
from apps.llm.providers import LOCAL, PROVIDERS
from apps.ops.base import positive
from apps.projects.models import Project

MOST_AT_ONCE = 256


def add_server_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--base-url", help=f"an OpenAI-compatible server. Its key is read from {KEY_VARIABLE}")
    parser.add_argument(
        "--provider", choices=[name for name in PROVIDERS if name != LOCAL], help="a known kind of server"
    )
    parser.add_argument("--concurrency", type=positive, help="the most calls at once")
    parser.add_argument("--per-minute", type=positive, help="the most calls a minute")
    parser.add_argument("--timeout", type=positive, help="seconds to wait for one reply")


def named_endpoint(project: Project, model: str | None, options: dict[str, Any]) -> Endpoint:
    if not options["base_url"] and not options["provider"]:
        trained = project.endpoints.exclude(adapter=None).filter(label__iexact=model or "", is_hidden=False).first()
        return trained or ensure_endpoint(model=model or settings.DEFAULT_MODEL)
    if not model and not options["base_url"]:
        raise UserError("Say which of the provider's models to use, with --model.")
    endpoint = ensure_server(
        project=project, base_url=options["base_url"], model=model or "default", provider=options["provider"]
    )
    endpoint.concurrency = min(MOST_AT_ONCE, options["concurrency"] or endpoint.concurrency)
    endpoint.per_minute = min(10**6, options["per_minute"] or endpoint.per_minute or 0) or None
    endpoint.timeout, endpoint.is_hidden = options["timeout"] or endpoint.timeout, False
    endpoint.save()
    return endpoint
