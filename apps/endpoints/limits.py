"""Permission to call a server: within its rate limits, which all workers share, and within a budget."""

import time
import uuid
from collections.abc import Sequence
from math import ceil
from typing import Any

from apps.endpoints.models import Budget, Endpoint, Gate

# A killed worker's calls stop counting after this long.
HOLD_SECONDS = 10
CATCH_UP_SECONDS = 0.02


class Limits:
    """`refusal` says why the budget last turned a call away."""

    def __init__(self, endpoint: Endpoint, budget_id: int | None) -> None:
        self.endpoint, self.budget_id, self.holder = endpoint, budget_id, uuid.uuid4().hex
        self.refusal = ""
        self._others: dict[str, Any] = {}
        self.gate = Gate.objects.get_or_create(name=f"{endpoint.base_url} {endpoint.model}")[0]

    def look(self) -> set[str]:
        """Lock the gate for this transaction, and give the asks that other workers have in flight."""
        self.gate = Gate.objects.select_for_update().get(pk=self.gate.pk)
        now = time.time()
        self._others = {name: held for name, held in self.gate.holders.items() if name != self.holder and held[1] > now}
        return {ask for held in self._others.values() for ask in held[2]}

    def admit(self, calls: Sequence[tuple[str, int]], asks: Sequence[str], refund: int = 0, wait: float = 0) -> int:
        """After `look`: how many of these calls, each an ask and its largest size, may join the `asks` in flight.

        `refund` is what finished calls did not use of their size, and `wait` a delay that the server asked for.
        """
        gate, others, now = self.gate, self._others, time.time()
        flying, sizes = len(asks), [size for _, size in calls]
        room = self.endpoint.concurrency - sum(held[0] for held in others.values())
        room = min(room, ceil(self.endpoint.concurrency / (1 + len(others)))) - flying
        gate.opens_at = max(gate.opens_at, now + wait if wait else now - CATCH_UP_SECONDS)
        spacing = 60 / self.endpoint.per_minute if self.endpoint.per_minute else 0
        if gate.opens_at > now:
            room = 0
        elif spacing:
            room = min(room, 1 + int((now - gate.opens_at) / spacing))
        count = self._pay(sizes[: max(0, room)], refund)
        gate.opens_at += count * spacing
        # One that is waiting is listed too, so that the others make room for it.
        held = [flying + count, now + HOLD_SECONDS, list({*asks, *(ask for ask, _ in calls[:count])})]
        gate.holders = others | ({self.holder: held} if flying or sizes else {})
        gate.save(force_update=True)
        return count

    def _pay(self, sizes: Sequence[int], refund: int) -> int:
        if self.budget_id is None or not (sizes or refund):
            return len(sizes)
        budget, count = Budget.objects.select_for_update().get(pk=self.budget_id), 0
        budget.tokens -= refund
        self.refusal = ""
        for size in sizes:
            if budget.most_calls is not None and budget.calls >= budget.most_calls:
                self.refusal = f"Its budget of {budget.most_calls:,} calls is spent."
            elif budget.most_tokens is not None and budget.tokens + size > budget.most_tokens:
                self.refusal = f"The next call could take it past its budget of {budget.most_tokens:,} tokens."
            if self.refusal:
                break
            budget.calls, budget.tokens, count = budget.calls + 1, budget.tokens + size, count + 1
        budget.save(update_fields=["calls", "tokens"])
        return count
