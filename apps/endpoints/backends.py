"""Filling orders, on this machine or from a server."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from queue import Empty, SimpleQueue

from apps.endpoints.line import ATTEMPTS, Call, Line
from apps.endpoints.models import Endpoint
from apps.endpoints.store import Order, Store
from apps.llm.connection import find_support, greet
from apps.llm.faults import Fault, Remedy
from apps.llm.generation import Ask, Generation
from apps.llm.providers import ON_THIS_MACHINE, Support
from apps.llm.remote import Reply

FEATURE_ATTEMPTS = 4
TICK_SECONDS = 0.2


@dataclass(frozen=True)
class Desk:
    """What a job's back ends share. Other threads leave work in `chores` for the job's own thread to do."""

    store: Store
    budget_id: int | None
    report: Callable[[str, int, int, str], None]
    checkpoint: Callable[[], None]
    chores: SimpleQueue[Callable[[], None]] = field(default_factory=SimpleQueue)


class LocalBackend:
    trouble = ""

    def __init__(self, endpoint: Endpoint, role: str, desk: Desk) -> None:
        from apps.endpoints.loaded import chat_model  # It loads torch, which a job for a server does without.

        self.desk = desk
        self.model, revision = chat_model(endpoint.model, role, desk.report)
        self.support = replace(ON_THIS_MACHINE, revision=revision)
        self._waiting: list[Order] = []
        Endpoint.objects.filter(pk=endpoint.pk).update(found=asdict(self.support))

    def take(self, order: Order) -> None:
        self._waiting.append(order)

    def work(self) -> Iterator[None]:
        """Fill the orders that are waiting now, as one batch, and pause after each."""
        orders, self._waiting = self._waiting, []
        asks = {place: replace(order.ask, numbers=order.missing) for place, order in enumerate(orders)}
        for place, generations in self.model.generate(asks, self.desk.checkpoint):
            order, made = orders[place], dict(zip(asks[place].numbers, generations, strict=True))
            self.desk.store.add((order.keys[number], each) for number, each in made.items())
            order.made |= made
            order.on_filled()
            yield

    def close(self) -> None:
        pass


class RemoteBackend:
    def __init__(self, endpoint: Endpoint, desk: Desk) -> None:
        self.endpoint, self.desk = endpoint, desk
        self.support = Support()
        self._stopped: list[BaseException] = []
        self.line = Line(endpoint, desk.store, desk.budget_id, self._on_error)

    def connect(self, tests_again: bool) -> None:
        """Greet the server, and test it if it is new or now has another model."""
        endpoint, known = self.endpoint, self.endpoint.support
        self._stage = f"Reaching {endpoint} at {endpoint.place}"
        self.desk.report(self._stage, 0, 0, "")
        greeted = greet(self._send, endpoint.provider, known)
        if tests_again or known is None or known.revision != greeted.revision:
            known = find_support(partial(self._send, attempts=FEATURE_ATTEMPTS), endpoint.provider, greeted)
            Endpoint.objects.filter(pk=endpoint.pk, base_url=endpoint.base_url).update(found=asdict(known))
        self.support, self._stage = known, ""

    @property
    def trouble(self) -> str:
        return self.line.trouble

    def take(self, order: Order) -> None:
        self._call(order, order.missing, self.support.choices)

    def work(self) -> Iterator[None]:
        return iter(())

    def close(self) -> None:
        self.line.close()

    def _call(self, order: Order, numbers: tuple[int, ...], choices: int) -> None:
        for start in range(0, len(numbers), choices):
            part = numbers[start : start + choices]

            def on_end(outcome: Reply | Fault, part: tuple[int, ...] = part) -> None:
                self.desk.chores.put(partial(self._settle, order, part, outcome, time.monotonic()))

            keys = [order.keys[number] for number in part]
            self.line.send(Call(order.rank, replace(order.ask, numbers=part), self.support, on_end, keys))

    def _settle(self, order: Order, numbers: tuple[int, ...], outcome: Reply | Fault, ended: float) -> None:
        if isinstance(outcome, Reply):
            order.made.update(zip(numbers, outcome.generations, strict=False))
            self._call(order, numbers[len(outcome.generations) :], 1)
        elif len(numbers) > 1 and outcome.remedy is Remedy.GIVE_UP and " n " in outcome.message.replace("'", " "):
            self._call(order, numbers, 1)  # The server now has fewer slots than when it was tested.
        else:
            if outcome.remedy is Remedy.RETRY and self.line.last_success < ended:
                # If this fails too, the server is at fault and not the question, and the job stops.
                greet(partial(self._send, attempts=FEATURE_ATTEMPTS), self.endpoint.provider, self.support)
            order.made |= dict.fromkeys(numbers, Generation(error=outcome.message))
        if not order.missing:
            order.on_filled()

    def _send(self, ask: Ask, support: Support, attempts: int = ATTEMPTS) -> Reply | Fault:
        """One call, waited for. A server that has never answered gets less patience."""
        outcomes: SimpleQueue[Reply | Fault] = SimpleQueue()
        attempts = attempts if self.endpoint.found else min(attempts, FEATURE_ATTEMPTS + 1)
        self.line.send(Call(-1, ask, support, outcomes.put, attempts=attempts))
        while not self._stopped:
            try:
                return outcomes.get(timeout=TICK_SECONDS)
            except Empty:
                self.desk.checkpoint()
                if self._stage and self.trouble:
                    self.desk.report(f"{self._stage}. {self.trouble}", 0, 0, "")
        raise self._stopped[0]

    def _on_error(self, error: BaseException) -> None:
        def fail() -> None:
            raise error

        self._stopped.append(error)
        self.desk.chores.put(fail)
