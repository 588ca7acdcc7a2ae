"""Many calls to one server at once. All retrying happens here.

One thread stores each reply before it lets another call take that one's place, so a killed worker loses only
the calls in flight. It works apart from the thread that scores, which may be busy for seconds.
"""

import random
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count
from queue import Empty, LifoQueue, SimpleQueue
from threading import Thread
from typing import Any

from django.db import connection, transaction

from apps.endpoints.limits import HOLD_SECONDS, Limits
from apps.endpoints.models import Endpoint
from apps.endpoints.registry import server_of
from apps.endpoints.store import STEM, Store
from apps.errors import UserError
from apps.llm import remote
from apps.llm.faults import Fault, Remedy
from apps.llm.generation import Ask, Generation
from apps.llm.providers import Support
from apps.llm.remote import Reply

ATTEMPTS = 8
WAITS = 30
FIRST_DELAY = 0.25
LONGEST_DELAY = 30
POLL_SECONDS = 0.05
# A server may fail on one of its own samples, such as broken UTF-8, and would make it again from the same seed.
SAME_SEED_ATTEMPTS = 3

ALREADY_STORED = Fault(Remedy.GIVE_UP, "Another job has made these samples.")

_serial = count()


@dataclass(order=True)
class Call:
    """`keys` are where its samples are stored. `on_end` gets the reply, the last fault, or ALREADY_STORED."""

    rank: int
    ask: Ask = field(compare=False)
    support: Support = field(compare=False)
    on_end: Callable[[Reply | Fault], None] = field(compare=False)
    keys: list[str] = field(default_factory=list, compare=False)
    attempts: int = field(default=ATTEMPTS, compare=False)
    failures: int = field(default=0, compare=False)
    waits: int = field(default=0, compare=False)
    sent_at: float = field(default=0, compare=False)
    serial: int = field(default_factory=_serial.__next__)

    @property
    def stem(self) -> str:
        return self.keys[0][:STEM] if self.keys else ""


class Line:
    """`on_error` gets whatever stops the line. `trouble` says what it is waiting for, if anything.

    `worked_at` is when the latest call that succeeded was sent: a slow reply says nothing of the server since then.
    """

    def __init__(
        self, endpoint: Endpoint, store: Store, budget_id: int | None, on_error: Callable[[BaseException], None]
    ) -> None:
        self.server, self.store, self.on_error = server_of(endpoint), store, on_error
        self.limits = Limits(endpoint, budget_id)
        self.worked_at = 0.0
        self._last_fault = ""
        self._window = float(endpoint.concurrency)
        self._inbox: SimpleQueue[Call | tuple[Call, Future[Reply | Fault]] | None] = SimpleQueue()
        self._ready: list[Call] = []
        self._resting: list[tuple[float, Call]] = []
        self._flying: list[str] = []
        self._is_closing = False
        self._error: BaseException | None = None
        # A client for each connection: a shared pool searches all of its connections on every call.
        self._clients: LifoQueue[Any] = LifoQueue()
        self._pool = ThreadPoolExecutor(endpoint.concurrency)
        self._thread = Thread(target=self._run, daemon=True)
        self._thread.start()

    def send(self, call: Call) -> None:
        self._inbox.put(call)

    def close(self) -> None:
        """Calls in flight have been paid for, so this waits to store them."""
        self._inbox.put(None)
        self._thread.join()

    @property
    def trouble(self) -> str:
        due = [self.limits.gate.opens_at] if self._ready else [at for at, _ in self._resting[:1]]
        left = max(0, max(due, default=0) - time.time())
        if self._flying or not due or left < 1:
            return ""
        return f"{self._last_fault or 'It keeps to its calls a minute.'} Next try in {left:.0f} s."

    def _run(self) -> None:
        try:
            turned = 0.0
            while not self._is_closing or self._flying:
                landed = self._receive()
                can_start = (
                    self._ready and len(self._flying) < int(self._window) and time.time() >= self.limits.gate.opens_at
                )
                is_holding = self._flying and time.time() > turned + HOLD_SECONDS / 4
                if landed or is_holding or (can_start and not self._is_closing):
                    self._turn(landed)
                    turned = time.time()
            with transaction.atomic():
                self.limits.look()
                self.limits.admit([], [])
        except BaseException as error:
            self._error = error
        finally:
            self._pool.shutdown(wait=False)
            while not self._clients.empty():
                self._clients.get().close()
            connection.close()
            if self._error:
                self.on_error(self._error)

    def _receive(self) -> list[tuple[Call, Reply | Fault]]:
        landed, until_open = [], self.limits.gate.opens_at - time.time()
        try:
            event = self._inbox.get(timeout=min(POLL_SECONDS, until_open) if until_open > 0 else POLL_SECONDS)
            while True:
                if event is None:
                    self._is_closing = True
                elif isinstance(event, Call):
                    heappush(self._ready, event)
                else:
                    landed.append((event[0], event[1].result()))
                event = self._inbox.get_nowait()
        except Empty:
            while self._resting and self._resting[0][0] <= time.time():
                heappush(self._ready, heappop(self._resting)[1])
        return landed

    def _turn(self, landed: list[tuple[Call, Reply | Fault]]) -> None:
        """Store what has landed and start what may, in one transaction."""
        made: list[tuple[str, Generation]] = []
        ended, refund, wait = [], 0, 0.0
        for call, outcome in landed:
            size = self._size(call)
            self._flying.remove(call.stem)
            if isinstance(outcome, Reply):
                made += zip(call.keys, outcome.generations, strict=False)
                refund += size - (size if outcome.tokens is None else outcome.tokens)
                self.worked_at, self._last_fault = max(self.worked_at, call.sent_at), ""
                self._window = min(self.limits.endpoint.concurrency, self._window + 0.34)
            else:
                refund += 0 if outcome.may_cost else size
                wait = max(wait, outcome.wait)
            if isinstance(outcome, Reply) or not self._try_again(call, outcome):
                ended.append((call, outcome))
        room = 0 if self._is_closing else min(len(self._ready), int(self._window) - len(self._flying))
        starting = []
        with self.store.writing, transaction.atomic():
            self.store.add(made)
            # Another job may want the same samples, as may this one's successor after a pause.
            taken, due = self.limits.look() - {""}, [heappop(self._ready) for _ in range(room)]
            stored = self.store.held([key for call in due for key in call.keys])
            for call in due:
                if stored.intersection(call.keys):
                    ended.append((call, ALREADY_STORED))
                elif call.stem in taken:
                    heappush(self._resting, (time.time() + FIRST_DELAY, call))
                else:
                    starting.append(call)
            admitted = self.limits.admit([(c.stem, self._size(c)) for c in starting], self._flying, refund, wait)
        for call in starting[:admitted]:
            call.sent_at = time.monotonic()
            self._flying.append(call.stem)
            self._pool.submit(self._post, call).add_done_callback(lambda done, call=call: self._inbox.put((call, done)))  # type: ignore[misc]
        for call in starting[admitted:]:
            heappush(self._ready, call)
        for call, outcome in ended:
            call.on_end(outcome)
        if self.limits.refusal and not self._flying:
            self._stop(self.limits.refusal)

    def _try_again(self, call: Call, fault: Fault) -> bool:
        self._last_fault = fault.message
        if fault.remedy is Remedy.WAIT:
            call.waits += 1
            self._window = max(1, self._window - 1)
        else:
            call.failures += 1
        if fault.remedy is Remedy.STOP:
            self._stop(fault.message)
        elif fault.remedy in (Remedy.GIVE_UP, Remedy.CHECK) or call.failures >= call.attempts or call.waits >= WAITS:
            return False
        delay = min(LONGEST_DELAY, FIRST_DELAY * 2 ** (call.failures + call.waits - 1)) * random.uniform(0.5, 1)
        heappush(self._resting, (time.time() + (fault.wait or delay), call))
        return True

    def _stop(self, message: str) -> None:
        self._is_closing, self._error = True, self._error or UserError(message)

    def _size(self, call: Call) -> int:
        return self.server.most_tokens(call.ask, call.support)

    def _post(self, call: Call) -> Reply | Fault:
        try:
            client = self._clients.get_nowait()
        except Empty:
            client = remote.open_client(self.server)
        try:
            reply = remote.call(
                client, self.server, call.support, call.ask, max(0, call.failures - SAME_SEED_ATTEMPTS + 1)
            )
        finally:
            self._clients.put(client)
        if call.keys and isinstance(reply, Reply) and reply.model not in ("", before := call.support.revision):
            return Fault(Remedy.STOP, f"The server's model changed from {before} to {reply.model}.", may_cost=True)
        return reply
