"""A model server on loopback, with simulated answers and each provider's documented replies and errors."""

import json
import re
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from math import log
from random import Random
from threading import Lock, Thread
from typing import Any, Self

Body = dict[str, Any]
Script = Callable[[list[dict[str, str]], Random], str]

NARROWING = ("top_k", "min_p", "repetition_penalty")


@dataclass(frozen=True)
class Dialect:
    """A parameter that it `rejects` gives HTTP 400, and so does an `n` above its `slots`."""

    rejects: Collection[str] = ()
    ignores: Collection[str] = ()
    slots: int = 128
    reasons: bool = False


DIALECTS = {
    "openai": Dialect(NARROWING),
    "openai reasoning": Dialect((*NARROWING, "max_tokens", "n", "temperature", "logprobs"), reasons=True),
    "anthropic": Dialect(("n", "seed", "logprobs", "top_logprobs")),
    "anthropic reasoning": Dialect(("n", "seed", "logprobs", "top_logprobs", "temperature"), reasons=True),
    "gemini": Dialect((*NARROWING, "seed", "logprobs", "top_logprobs"), slots=8),
    "openrouter": Dialect(ignores=("n",), reasons=True),
    "ollama": Dialect(ignores=("n", "logprobs")),
    "vllm": Dialect(),
    "llama.cpp": Dialect(slots=4),
    "compatible greedy": Dialect(NARROWING, ("n", "logprobs", "temperature")),
}


@dataclass(frozen=True)
class Response:
    """Status 0 closes the connection with no reply."""

    status: int
    body: Any = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0


@dataclass
class Request:
    body: Body
    started: float
    ended: float = 0
    response: Response | None = None

    @property
    def asked(self) -> str:
        return str(self.body["messages"][-1]["content"])

    @property
    def is_test(self) -> bool:
        return "five unrelated words" in self.asked


def error(status: int, message: str, code: str = "", **headers: str) -> Response:
    return Response(status, {"error": {"message": message, "code": code}}, headers)


def sums(chat: list[dict[str, str]], random: Random) -> str:
    """To "What is i plus 100?" it is right i % 5 times in 4."""
    number = int(re.findall(r"\d+", chat[-1]["content"])[0])
    return str(number + 100 if random.random() < number % 5 / 4 else 9000 + random.randrange(3))


class ScriptedServer(ThreadingHTTPServer):
    """`script` writes each sample, and may give "A|B" for two equally likely ones. `fault` may replace a reply."""

    request_queue_size = 256

    def __init__(self, dialect: str = "vllm", script: Script = sums, latency: float = 0, key: str = "") -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.provider, self.dialect = dialect.split()[0], DIALECTS[dialect]
        self.script, self.latency, self.key, self.model = script, latency, key, "scripted-1"
        self.fault: Callable[[Request], Response | None] = lambda request: None
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[Request] = []
        self.open = self.most_open = self.tokens = 0
        self.lock, self._unseeded = Lock(), count()

    def __enter__(self) -> Self:
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def work(self) -> list[Request]:
        return [request for request in self.requests if not request.is_test]

    def respond(self, path: str, headers: Any, request: Request) -> Response:
        is_anthropic, body = self.provider == "anthropic", request.body
        if path != ("/v1/messages" if is_anthropic else "/v1/chat/completions"):
            return error(404, "Not found")
        key = headers.get("x-api-key" if is_anthropic else "Authorization", "").removeprefix("Bearer ")
        if self.key and key != self.key:
            return error(401, f"Incorrect API key provided: {key}.", "invalid_api_key")
        if is_anthropic and (not headers["anthropic-version"] or body["messages"][0]["role"] != "user"):
            return error(400, "The request lacks its version, or has a system role among its messages.")
        if unknown := next((name for name in self.dialect.rejects if name in body), ""):
            return error(400, f"Unsupported parameter: '{unknown}'.", "unsupported_parameter")
        if body.get("n", 1) > self.dialect.slots:
            return error(400, f"Field 'n': Value must be between 1 <= value <= {self.dialect.slots}")
        used = {name: value for name, value in body.items() if name not in self.dialect.ignores}
        return self.fault(request) or Response(200, self._reply(used, request.is_test))

    def _reply(self, body: Body, is_test: bool) -> Body:
        is_greedy = "temperature" in self.dialect.ignores or body.get("temperature") == 0
        chat = [{"role": "system", "content": body["system"]}] if "system" in body else []
        chat += body["messages"]
        limit, samples = body.get("max_tokens") or body["max_completion_tokens"], []
        for index in range(body.get("n", 1)):
            seed = 0 if is_greedy else body["seed"] + index if "seed" in body else -1 - next(self._unseeded)
            random = Random(f"{seed} {chat}")
            written = f"{random.random()} words|Other" if is_test else self.script(chat, random)
            samples.append(written.split("|"))
        tokens = [re.findall(r"\s*(?:[A-Za-z]+|\S)", texts[0]) for texts in samples]
        read, wrote = sum(len(m["content"].split()) for m in chat), sum(len(each[:limit]) for each in tokens)
        self.tokens += read + wrote
        if self.provider == "anthropic":
            thinking = [{"type": "thinking", "thinking": "Perhaps 7?", "signature": "s"}] * self.dialect.reasons
            return {
                "type": "message",
                "model": self.model,
                "content": [*thinking, {"type": "text", "text": "".join(tokens[0][:limit])}],
                "stop_reason": "max_tokens" if len(tokens[0]) > limit else "end_turn",
                "usage": {"input_tokens": read, "output_tokens": wrote},
            }
        choices = []
        for index, (own, texts) in enumerate(zip(tokens, samples, strict=True)):
            top = [{"token": text, "logprob": -log(len(texts))} for text in texts] * ("top_logprobs" in body)
            entries = [{"token": token, "logprob": -len(token) / 10, "top_logprobs": top} for token in own[:limit]]
            thought = {"reasoning": "Perhaps 7?"} if self.dialect.reasons and self.provider != "openai" else {}
            choices.append(
                {
                    "index": index,
                    "message": {"role": "assistant", "content": "".join(own[:limit]), **thought},
                    "logprobs": {"content": entries} if body.get("logprobs") else None,
                    "finish_reason": "length" if len(own) > limit else "stop",
                }
            )
        usage: Body = {"prompt_tokens": read, "completion_tokens": wrote, "total_tokens": read + wrote}
        usage["completion_tokens_details"] = {"reasoning_tokens": int(self.dialect.reasons)}
        return {"object": "chat.completion", "model": self.model, "choices": choices, "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ScriptedServer

    def handle(self) -> None:
        with suppress(ConnectionError, json.JSONDecodeError):  # The client gave up, or was killed.
            super().handle()

    def do_POST(self) -> None:
        server = self.server
        request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), time.monotonic())
        with server.lock:
            server.requests.append(request)
            server.open += 1
            server.most_open = max(server.most_open, server.open)
            response = request.response = server.respond(self.path, self.headers, request)
        content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        time.sleep(max(0, request.started + server.latency + response.delay - time.monotonic()))
        with server.lock:
            server.open, request.ended = server.open - 1, time.monotonic()
        if not response.status:
            self.close_connection = True
            return
        self.send_response(response.status)
        for name, value in {"Content-Length": str(len(content)), **response.headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments: Any) -> None:
        pass
