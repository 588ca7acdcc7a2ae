"""Filling orders, on this machine or from a server."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import groupby
from queue import Empty, SimpleQueue

from apps.endpoints.line import ALREADY_STORED, ATTEMPTS, Call, Line
from apps.endpoints.models import Endpoint
from apps.endpoints.store import Order, Store
from apps.llm.connection import find_support, greet
from apps.llm.faults import Fault, Remedy
from apps.llm.generation import CUT_OFF, Ask, Generation
from apps.llm.providers import ON_THIS_MACHINE, Support
from apps.llm.remote import ABORTED, Reply
from apps.progress import Report
lazy from apps.endpoints.loaded import chat_model

FEATURE_ATTEMPTS = 4
TICK_SECONDS = 0.2


@dataclass(frozen=True)
class Desk:
    """What a job's back ends share. Other threads leave work in `chores` for the job's own thread to do."""

    store: Store
    budget_id: int | None
    report: Report
    checkpoint: Callable[[], None]
    chores: SimpleQueue[Callable[[], None]] = field(default_factory=SimpleQueue)


class LocalBackend:
    trouble = ""

    def __init__(self, endpoint: Endpoint, role: str, desk: Desk) -> None:
        self.desk = desk
        self.model, revision = chat_model(endpoint.model, role, desk.report, endpoint.adapter)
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
            self._keep(find_support(partial(self._send, attempts=FEATURE_ATTEMPTS), endpoint.provider, greeted))
        else:
            self.support = known
        self._stage = ""

    @property
    def trouble(self) -> str:
        return self.line.trouble

    def take(self, order: Order) -> None:
        self._call(order, order.missing, self.support.choices)

    def work(self) -> Iterator[None]:
        return iter(())

    def close(self) -> None:
        self.line.close()

    def _call(self, order: Order, numbers: Sequence[int], choices: int) -> None:
        """Only neighbours share a call, since a server may give choice i the seed plus i."""
        for _, neighbours in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
            stretch = tuple(number for _, number in neighbours)
            for part in (stretch[start : start + choices] for start in range(0, len(stretch), choices)):
                ask, keys = replace(order.ask, numbers=part), [order.keys[number] for number in part]
                self.line.send(
                    Call(order.rank, ask, self.support, partial(self._on_end, order, part, self.support), keys)
                )

    def _on_end(self, order: Order, numbers: tuple[int, ...], support: Support, outcome: Reply | Fault) -> None:
        self.desk.chores.put(partial(self._settle, order, numbers, support, outcome, time.monotonic()))

    def _settle(
        self, order: Order, numbers: tuple[int, ...], support: Support, outcome: Reply | Fault, ended: float
    ) -> None:
        choices = self.support.choices
        if isinstance(outcome, Reply):
            again = [ABORTED] if support.reasons else [ABORTED, CUT_OFF]
            order.made |= {
                n: made for n, made in zip(numbers, outcome.generations, strict=False) if made.error not in again
            }
            if not self.support.reasons and any(made.error == CUT_OFF for made in outcome.generations):
                self._keep(replace(self.support, reasons=True))  # It thinks only when a question is hard.
            choices = min(choices, len(outcome.generations))
        elif outcome is ALREADY_STORED:
            stored = self.desk.store.find([order.keys[number] for number in numbers])
            order.made |= {number: stored[key] for number, key in order.keys.items() if key in stored}
        elif len(numbers) > 1 and outcome.remedy is Remedy.GIVE_UP and " n " in outcome.message.replace("'", " "):
            choices = 1  # The server now has fewer slots than when it was tested.
        else:
            if outcome.remedy is not Remedy.GIVE_UP and self.line.worked_at < ended:
                # If this fails too, the server is at fault and not the question, and the job stops.
                greet(partial(self._send, attempts=FEATURE_ATTEMPTS), self.endpoint.provider, self.support)
            order.made |= dict.fromkeys(numbers, Generation(error=outcome.message))
        self._call(order, [number for number in numbers if number not in order.made], choices)
        if not order.missing:
            order.on_filled()

    def _keep(self, support: Support) -> None:
        self.support = support
        Endpoint.objects.filter(pk=self.endpoint.pk, base_url=self.endpoint.base_url).update(found=asdict(support))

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
