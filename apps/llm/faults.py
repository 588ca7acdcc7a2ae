"""What a server's error means: try again, wait, give up on this call, or stop everything."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from apps.llm.generation import storable

LONGEST_WAIT = 900
# OpenAI and Anthropic answer 429 or 400 when the money is gone, and Gemini names a quota for the day.
SPENT = re.compile(r"insufficient_quota|credit.balance|spend.limit|usage.limit|billing_(?:hard|not)|PerDay")
BAD_KEY = re.compile(r"API_KEY_INVALID|API key (?:not valid|expired)|valid API key")
MASKED_KEY = re.compile(r"\bsk-[\w*.-]+|[\w-]{0,40}\*{3,}[\w-]*")


class Remedy(Enum):
    RETRY = auto()
    WAIT = auto()
    GIVE_UP = auto()
    CHECK = auto()  # Give up on the call if a bare one works, and otherwise stop.
    STOP = auto()


@dataclass(frozen=True)
class Fault:
    """`wait` is the delay that the server asked for. `may_cost` says that it may have generated all the same."""

    remedy: Remedy
    message: str
    wait: float = 0
    may_cost: bool = False


def error_in(body: Any) -> Any:
    """Gemini wraps its error in a list, and OpenRouter may send one with status 200."""
    body = body[0] if isinstance(body, list) and body else body
    return body.get("error") if isinstance(body, dict) else None


def fault_of(status: int, headers: Mapping[str, str], body: Any, key: str) -> Fault:
    error = error_in(body) or (body if isinstance(body, dict) else {})
    if status == 200:
        code = error.get("code") if isinstance(error, dict) else None
        status = code if isinstance(code, int) and code >= 400 else 502
    words = str((error.get("message") or error.get("detail") or "") if isinstance(error, dict) else error)
    words = " ".join(storable(MASKED_KEY.sub("…", words.replace(key, "…") if key else words)[:2000]).split())[:300]
    quoted, details = f"(HTTP {status}{f': {words}' * bool(words)})", str(error)
    if status == 402 or (status in (400, 403, 429) and SPENT.search(details)):
        return Fault(Remedy.STOP, f"The account's quota or credit is spent {quoted}.")
    if status == 401 or (status == 400 and BAD_KEY.search(details)):
        # Not quoted, since servers repeat part of the key.
        return Fault(Remedy.STOP, f"The server {'refused the' if key else 'needs an'} API key (HTTP {status}).")
    if status == 403:
        return Fault(Remedy.CHECK, f"The server denies access {quoted}.")
    if status in (404, 405):
        return Fault(Remedy.STOP, f"The server has no such model or address {quoted}. Most addresses end in /v1.")
    if status < 400:
        return Fault(Remedy.STOP, f"The server redirects (HTTP {status}), and that is not followed. Check the address.")
    if (wait := _asked_wait(headers, details)) > LONGEST_WAIT:
        return Fault(Remedy.STOP, f"The server asks to wait {wait / 60:,.0f} minutes {quoted}.")
    if status == 429 and "too large" not in details:
        return Fault(Remedy.WAIT, f"The server limits the rate {quoted}.", wait)
    if status in (408, 409) or status >= 500:
        return Fault(Remedy.RETRY, f"The server failed {quoted}.", wait)
    return Fault(Remedy.GIVE_UP, f"The server rejected the request {quoted}.")


def _asked_wait(headers: Mapping[str, str], details: str) -> float:
    """Retry-After holds seconds or a date. Gemini has the delay in the body."""
    given = headers.get("retry-after", "").strip()
    if seconds := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)", given) or re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", details):
        return float(seconds[1])
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(given).timestamp() - time.time())
    return 0
