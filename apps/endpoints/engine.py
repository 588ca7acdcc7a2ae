"""Running many Steps at once. Each ask is answered from the store if it can be, and otherwise by its model."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from queue import Empty
from typing import Any, Self

from apps.endpoints.backends import TICK_SECONDS, Desk, LocalBackend, RemoteBackend
from apps.endpoints.models import Endpoint
from apps.endpoints.store import Order
from apps.llm.generation import Ask, Generation, ModelError, Steps
from apps.llm.providers import Support

NOT_STORED = "It was not generated, and re-scoring generates no answers."


@dataclass(eq=False)
class Task:
    steps: Steps[Any]
    rank: int
    orders: list[Order] | None = None
    unfilled: int = 0


@dataclass
class Engine:
    """`supports` has what each role's model was when the work began, and gains the roles that are new.

    A model is loaded or greeted only when it is needed, and must then still be the same one. `may_generate` can
    limit an ask to what is stored.
    """

    endpoints: Mapping[str, Endpoint]
    desk: Desk
    supports: dict[str, Support] = field(default_factory=dict)
    may_generate: Callable[[Ask], bool] = lambda ask: True
    _backends: dict[int, LocalBackend | RemoteBackend] = field(default_factory=dict)
    _runnable: deque[Task] = field(default_factory=deque)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for backend in self._backends.values():
            backend.close()

    @property
    def trouble(self) -> str:
        return " ".join(filter(None, (backend.trouble for backend in self._backends.values())))

    def connect(self, role: str, tests_again: bool = False) -> LocalBackend | RemoteBackend:
        endpoint = self.endpoints[role]
        if (backend := self._backends.get(endpoint.pk)) is None:
            backend = (
                LocalBackend(endpoint, role, self.desk) if endpoint.is_local else RemoteBackend(endpoint, self.desk)
            )
            self._backends[endpoint.pk] = backend
            if isinstance(backend, RemoteBackend):
                backend.connect(tests_again)
        before, now = self.supports.setdefault(role, backend.support).revision, backend.support.revision
        if before != now:
            raise ModelError(f"{endpoint} has changed since this run began, from {before} to {now}. Start a new run.")
        return backend

    def run[Result](
        self, work: Iterable[Steps[Result]], window: int, on_tick: Callable[[], None] = lambda: None
    ) -> Iterator[Result]:
        """Yield results as they finish, with at most `window` steps open, so that memory stays flat."""
        waiting, open_tasks = (Task(steps, rank) for rank, steps in enumerate(work)), 0
        is_local = any(endpoint.is_local for endpoint in self.endpoints.values())
        while True:
            started = list(islice(waiting, window - open_tasks))
            self._runnable.extend(started)
            if not (open_tasks := open_tasks + len(started)):
                return
            # A local model needs whole batches. A server needs each free place refilled at once, or it runs dry.
            for _ in self._progress(may_wait=not started, takes_all=is_local):
                while self._runnable:
                    self.desk.checkpoint()
                    try:
                        self._advance(self._runnable.popleft())
                    except StopIteration as finished:
                        open_tasks -= 1
                        yield finished.value
                on_tick()

    def _progress(self, may_wait: bool, takes_all: bool) -> Iterator[None]:
        """Pause wherever some task may have become runnable."""
        yield
        for backend in list(self._backends.values()):
            for _ in backend.work():
                may_wait = False
                yield
        self.desk.checkpoint()
        chores = []
        with suppress(Empty):
            chores.append(self.desk.chores.get(may_wait, TICK_SECONDS))
        chores += [self.desk.chores.get() for _ in range(self.desk.chores.qsize() * takes_all)]
        for chore in chores:
            chore()
            yield
        yield

    def _advance(self, task: Task) -> None:
        if task.orders is None:
            asks = next(task.steps)
        else:
            asks = task.steps.send([[order.made[number] for number in order.ask.numbers] for order in task.orders])

        def on_filled() -> None:
            task.unfilled -= 1
            if not task.unfilled:
                self._runnable.append(task)

        task.orders = [Order(ask, self._keys(ask), task.rank, on_filled) for ask in asks]
        task.unfilled = len(task.orders) + 1
        stored = self.desk.store.find([key for order in task.orders for key in order.keys.values()])
        for order in task.orders:
            order.made = {number: stored[key] for number, key in order.keys.items() if key in stored}
            if order.missing and self.may_generate(order.ask):
                self.connect(order.ask.role).take(order)
            else:
                order.made |= dict.fromkeys(order.missing, Generation(error=NOT_STORED))
                on_filled()
        on_filled()

    def _keys(self, ask: Ask) -> dict[int, str]:
        if ask.role not in self.supports:
            self.connect(ask.role)
        return self.desk.store.keys(self.endpoints[ask.role].pk, self.supports[ask.role].revision, ask)
