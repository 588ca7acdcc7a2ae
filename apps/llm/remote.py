"""One call to a model on a server, in OpenAI's chat format or Anthropic's. Nothing here retries."""

import json
import math
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import urlsplit

import httpx2

from apps.llm.faults import Fault, Remedy, error_in, fault_of
from apps.llm.generation import ALTERNATIVES, CUT_OFF, Ask, Generation, storable
from apps.llm.providers import ANTHROPIC, PROVIDERS, Support
from apps.llm.replies import split_reasoning

CONNECT_SECONDS = 10
# llama.cpp gives choice i the seed plus i, so the seeds of two calls must lie further apart than their samples.
SEED_SPACING = 128
GARBLED = Fault(Remedy.RETRY, "The server's reply could not be read.", may_cost=True)
ABORTED = "The server gave up on this sample."
FILTERED = "The provider's content filter withheld the answer."


@dataclass(frozen=True)
class Server:
    """`extra` is added to every request, and `reasoning_tokens` to the limit of a model that reasons."""

    provider: str
    base_url: str
    model: str
    key: str = field(default="", repr=False)
    timeout: float = 120
    reasoning_tokens: int = 4000
    extra: Mapping[str, Any] = field(default_factory=dict)

    def limit(self, ask: Ask, support: Support) -> int:
        return support.limit(ask.max_tokens, self.reasoning_tokens)

    def most_tokens(self, ask: Ask, support: Support) -> int:
        """No token is shorter than a byte. The rest is room for the chat template."""
        prompt = 64 + sum(len(message["content"].encode()) + 8 for message in ask.chat)
        return prompt + len(ask.numbers) * self.limit(ask, support)


@dataclass(frozen=True)
class Reply:
    """`tokens` is None where the server does not say what it used."""

    generations: list[Generation]
    model: str
    tokens: int | None
    has_reasoned: bool


@cache
def _tls() -> SSLContext:
    return httpx2.create_ssl_context()


def open_client(server: Server) -> httpx2.Client:
    headers = {"Authorization": f"Bearer {server.key}"} if server.key else {}
    if server.provider == ANTHROPIC:
        headers = {"x-api-key": server.key, "anthropic-version": "2023-06-01"}
    return httpx2.Client(
        headers=headers,
        timeout=httpx2.Timeout(server.timeout, connect=min(CONNECT_SECONDS, server.timeout)),
        verify=_tls(),
        follow_redirects=False,
        trust_env=urlsplit(server.base_url).hostname not in ("localhost", "127.0.0.1", "::1"),  # Not by a proxy.
    )


def call(client: httpx2.Client, server: Server, support: Support, ask: Ask, reseed: int = 0) -> Reply | Fault:
    path, write, read = _ANTHROPIC if server.provider == ANTHROPIC else _OPENAI
    body = {"model": server.model, **write(server, support, ask, reseed), **server.extra}
    if support.temperature:
        body["temperature"] = ask.temperature
    try:
        deadline, content = time.monotonic() + server.timeout, bytearray()
        with client.stream("POST", f"{server.base_url}/{path}", json=body) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if time.monotonic() > deadline:  # The client's own time-out starts afresh at every byte.
                    raise httpx2.ReadTimeout("")
    except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
        return Fault(Remedy.RETRY, f"{urlsplit(server.base_url).netloc} cannot be reached ({error}).")
    except httpx2.TimeoutException:
        return Fault(Remedy.RETRY, f"The server did not answer within {server.timeout:g} s.", may_cost=True)
    except httpx2.HTTPError:
        return Fault(Remedy.RETRY, "The connection broke.", may_cost=True)
    parsed = None
    with suppress(ValueError):
        parsed = json.loads(content.decode(errors="replace"))
    if response.status_code != 200 or error_in(parsed):
        return fault_of(response.status_code, response.headers, parsed, server.key)
    try:
        reply = read(parsed, ask)
    except AttributeError, IndexError, KeyError, TypeError, ValueError:
        return GARBLED
    if all(made.error == ABORTED for made in reply.generations):
        return GARBLED
    # Thinking that used up the limit is a failed call, and not a sample to keep.
    cut = [made.truncated and not split_reasoning(made.text)[0] for made in reply.generations]
    return replace(
        reply, generations=[replace(m, error=CUT_OFF) if c else m for m, c in zip(reply.generations, cut, strict=True)]
    )


def _write_openai(server: Server, support: Support, ask: Ask, reseed: int) -> dict[str, Any]:
    body: dict[str, Any] = {"messages": ask.chat, support.limit_name: server.limit(ask, support)}
    if len(ask.numbers) > 1:
        body["n"] = len(ask.numbers)
    if support.seed:
        block = zlib.crc32(repr((ask.seed, reseed)).encode()) % (2**31 // SEED_SPACING)
        body["seed"] = block * SEED_SPACING + ask.numbers[0]
    if support.logprobs:
        body["logprobs"] = True
    if support.alternatives and ask.wants == "alternatives":
        body["top_logprobs"] = ALTERNATIVES
    return body | dict(PROVIDERS[server.provider].widening if support.widens else {})


def _read_openai(body: Any, ask: Ask) -> Reply:
    choices = sorted(body["choices"], key=lambda choice: choice.get("index") or 0)
    made = [_read_choice(choice, number) for choice, number in zip(choices, ask.numbers, strict=False)]
    usage, tokens = body.get("usage") or {}, None
    if usage.get("prompt_tokens"):
        # llama.cpp counts one choice's tokens, and Gemini has its reasoning only in the total.
        written = max(int(usage.get("completion_tokens") or 0), sum(len(each.logprobs) for each in made))
        tokens = max(int(usage["prompt_tokens"]) + written, int(usage.get("total_tokens") or 0))
    hidden = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    unlisted = (usage.get("total_tokens") or 0) > (usage.get("prompt_tokens") or 0) + (
        usage.get("completion_tokens") or 0
    )
    return Reply(made, storable(body.get("model") or ""), tokens, bool(hidden or unlisted))


def _read_choice(choice: Any, number: int) -> Generation:
    if error := {"content_filter": FILTERED, "error": ABORTED, "abort": ABORTED}.get(choice.get("finish_reason")):
        return Generation(error=error)
    message, entries = choice["message"], (choice.get("logprobs") or {}).get("content") or []
    content, reasoning = message.get("content"), message.get("reasoning_content") or message.get("reasoning")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    if content is None and not (message.get("refusal") or choice["finish_reason"]):
        raise ValueError("A choice has neither text nor a reason to lack it.")
    if not all(isinstance(entry.get("logprob"), int | float) and math.isfinite(entry["logprob"]) for entry in entries):
        entries = []
    tokens = [storable(entry["token"]) for entry in entries]
    start = max((place + 1 for place, token in enumerate(tokens) if "</think>" in token), default=0)
    first: Any = next((entry for entry in entries[start:] if any(map(str.isalnum, entry["token"]))), {})
    alternatives = [each for each in first.get("top_logprobs") or [] if math.isfinite(each["logprob"] or 0)]
    return Generation(
        text=storable(content or message.get("refusal") or ""),
        logprobs=[float(entry["logprob"]) for entry in entries],
        truncated=choice.get("finish_reason") == "length",
        tokens=tokens if number == 0 else [],
        reasoning=storable(reasoning or ""),
        refused=bool(message.get("refusal")),
        alternatives={storable(e["token"]): e["logprob"] for e in reversed(alternatives) if e["logprob"] is not None},
    )


def _write_anthropic(server: Server, support: Support, ask: Ask, reseed: int) -> dict[str, Any]:
    system = "\n\n".join(message["content"] for message in ask.chat if message["role"] == "system")
    turns = [message for message in ask.chat if message["role"] != "system"]
    return {"messages": turns, "max_tokens": server.limit(ask, support)} | ({"system": system} if system else {})


def _read_anthropic(body: Any, ask: Ask) -> Reply:
    blocks, reason, usage = body["content"], body["stop_reason"], body["usage"]
    made = Generation(
        text=storable("".join(block["text"] for block in blocks if block["type"] == "text")),
        truncated=reason in ("max_tokens", "model_context_window_exceeded"),
        reasoning=storable("\n".join(block["thinking"] for block in blocks if block["type"] == "thinking")),
        refused=reason == "refusal",
    )
    kinds = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
    tokens = sum(int(usage.get(kind) or 0) for kind in kinds)
    return Reply([made], storable(body["model"]), tokens, any("thinking" in block["type"] for block in blocks))


_OPENAI = ("chat/completions", _write_openai, _read_openai)
_ANTHROPIC = ("messages", _write_anthropic, _read_anthropic)
