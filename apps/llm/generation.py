"""What a model is asked for, and what it gives back, whether it is on this machine or a server."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Literal, cast

from apps.errors import UserError

Chat = list[dict[str, str]]

ALTERNATIVES = 20
LONGEST_ANSWER = 16_000
CUT_OFF = "It reached the token limit before giving an answer."


class ModelError(UserError):
    """A model cannot be fetched, loaded, reached or run."""


@dataclass(frozen=True)
class Ask:
    """A request for one sample of each of `numbers`. There is no top-k or top-p: they would inflate agreement.

    `seed` and a sample's number fix its random numbers. `wants` may be the likeliest first tokens, or the hidden
    state at the end of the chat. `role` says which of a job's models is asked.
    """

    chat: Chat
    max_tokens: int
    temperature: float = 0
    numbers: tuple[int, ...] = (0,)
    seed: tuple[int, ...] = ()
    wants: Literal["text", "alternatives", "state"] = "text"
    role: str = "model"


@dataclass(frozen=True)
class Generation:
    """One sample, or the `error` that kept it from being made.

    `logprobs` are the model's own, before temperature. Only sample 0 keeps the `tokens` that they belong to.
    `state` is a vector of float32 in base64.
    """

    text: str = ""
    logprobs: list[float] = field(default_factory=list)
    truncated: bool = False
    tokens: list[str] = field(default_factory=list)
    reasoning: str = ""
    refused: bool = False
    alternatives: dict[str, float] = field(default_factory=dict)
    state: str = ""
    error: str = ""


# Work that needs models. It yields asks and is sent their generations, so it never knows whether they were
# batched, retried or read from the database.
type Steps[Result] = Generator[list[Ask], list[list[Generation]], Result]


def one(ask: Ask) -> Steps[Generation]:
    ((made,),) = yield [ask]
    return made


def without_models[Result](steps: Steps[Result]) -> Result:
    """The result of steps that ask for nothing."""
    try:
        next(steps)
    except StopIteration as finished:
        return cast(Result, finished.value)
    raise ModelError("This step needs a model, and has none.")


def said(role: str, content: str) -> dict[str, str]:
    return {"role": role, "content": content}


def storable(text: str) -> str:
    """PostgreSQL cannot store NUL or half of a surrogate pair, and models produce both."""
    return text.replace("\0", "").encode(errors="replace").decode()
