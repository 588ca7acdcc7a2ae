"""Finding out what a server really supports. Many accept a parameter and then ignore it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from apps.llm.faults import Fault, Remedy
from apps.llm.generation import Ask, ModelError, said
from apps.llm.providers import ANTHROPIC, PROVIDERS, Support
from apps.llm.remote import Reply
from apps.llm.replies import split_reasoning

Send = Callable[[Ask, Support], Reply | Fault]

# So many answers would do that two alike mean that sampling is off.
HELLO = Ask([said("user", "Write five unrelated words, picked at random, and nothing else.")], 256, 0.9, seed=(0,))
CHOICES = (21, 8, 4, 2)
LIMIT_NAMES = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


def greet(send: Send, provider: str, known: Support | None = None) -> Support:
    """The barest call, which shows that the address and key work, and which model is behind them."""
    support = Support(limit_name=known.limit_name if known else PROVIDERS[provider].limit_name)
    reply = send(HELLO, support)
    if isinstance(reply, Fault) and reply.remedy is Remedy.GIVE_UP and support.limit_name in reply.message:
        support = replace(support, limit_name=LIMIT_NAMES[support.limit_name])
        reply = send(HELLO, support)
    if isinstance(reply, Fault):
        raise ModelError(reply.message)
    (made,) = reply.generations
    text, reasoning = split_reasoning(made.text)
    reasons = bool(reply.has_reasoned or made.reasoning or reasoning or (made.truncated and not text))
    return replace(support, revision=reply.model or "unnamed", reasons=reasons)


def find_support(send: Send, provider: str, greeted: Support) -> Support:
    """Try everything at once, and if that fails, one thing at a time. A server error is a no only if it
    recurs after a bare call has worked, so that an outage is not taken for a lack.
    """
    features: list[dict[str, Any]] = [{"temperature": True}]
    counts = () if provider == ANTHROPIC else CHOICES
    if provider != ANTHROPIC:
        features += [{"seed": True}, {"logprobs": True}, {"alternatives": True}]
        features += [{"widens": True}] * bool(PROVIDERS[provider].widening)

    def attempt(support: Support, seed: int = 0) -> Reply | Fault:
        numbers = tuple(range(support.choices))
        ask = replace(HELLO, max_tokens=24, numbers=numbers, seed=(seed,), wants="alternatives")
        if isinstance(reply := send(ask, support), Fault) and reply.remedy is not Remedy.GIVE_UP:
            greet(send, provider, greeted)
            return send(ask, support)
        return reply

    everything: dict[str, Any] = {name: True for feature in features for name in feature}
    support = replace(greeted, **everything, choices=max(counts, default=1))
    if isinstance(reply := attempt(support), Fault):
        support = greeted
        for change in (*features, *({"choices": count} for count in counts)):
            if support.choices == 1 and isinstance(tried := attempt(replace(support, **change)), Reply):
                support, reply = replace(support, **change), tried
        reply = attempt(support) if isinstance(reply, Fault) else reply
    if isinstance(reply, Fault):
        raise ModelError(reply.message)

    first, texts = reply.generations[0], {made.text for made in reply.generations}
    support = replace(
        support,
        choices=len(reply.generations) if len(texts) > 1 else 1,  # Copies of one choice are not samples.
        logprobs=bool(first.logprobs),
        alternatives=len(first.alternatives) > 1,
    )
    for seed in (1, 2):
        if len(texts) == 1 and isinstance(again := attempt(support, seed), Reply):
            texts.add(again.generations[0].text)
    return replace(
        support, varies=len(texts) > 1, choices=support.choices if len(texts) > 1 else len(reply.generations)
    )
