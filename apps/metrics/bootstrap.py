"""Seeded resamples, handed over in chunks so that memory stays flat. The observed data always come first."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from apps.metrics.weights import Floats, Indices, Matrix, indicator

SEED = 0
RESAMPLES = 10_000
CHUNK_CELLS = 200_000
MOST_BATCHES = 2_000


def gather(chunks: Iterable[dict[str, Floats]]) -> dict[str, Floats]:
    parts = list(chunks)
    return {name: np.concatenate([part[name] for part in parts], axis=-1) for name in parts[0]}


def _chunks(resamples: int, rows: int) -> Iterator[slice]:
    size = max(1, CHUNK_CELLS // rows)
    return (slice(start, min(start + size, resamples)) for start in range(0, resamples, size))


def count_draws(counts: Floats, resamples: int, rows: int, stream: int) -> Iterator[Floats]:
    """Resample counts along their last axis, in chunks sized for a table of `rows` rows."""
    random = np.random.default_rng((SEED, stream))
    sizes = counts.sum(-1)
    yield counts[..., None]
    for chunk in _chunks(resamples, rows):
        shape = (chunk.stop - chunk.start, *sizes.shape)
        drawn = random.multinomial(sizes.astype(np.int64), counts / sizes[..., None], shape)
        yield np.ascontiguousarray(np.moveaxis(drawn, 0, -1), dtype=float)


@dataclass(frozen=True)
class Draws:
    """Resamples of `units` questions. Conditions that share this object are paired; other streams are independent.

    Many questions are first dealt at random into batches, which are then resampled. That leaves a figure's
    variance as it was, and keeps the cost from growing with the data.
    """

    units: int
    resamples: int = RESAMPLES
    stream: int = 0

    @cached_property
    def batch_of(self) -> Indices:
        return np.random.default_rng(SEED).permutation(self.units) % MOST_BATCHES

    @cached_property
    def times_drawn(self) -> NDArray[np.float32]:
        random, size = np.random.default_rng((SEED, self.stream)), min(self.units, MOST_BATCHES)
        times = np.empty((self.resamples, size), dtype=np.float32)
        for chunk in _chunks(self.resamples, size):
            block = times[chunk]
            drawn = random.integers(size, size=block.shape) + size * np.arange(len(block))[:, None]
            block[:] = np.bincount(drawn.ravel(), minlength=block.size).reshape(block.shape)
        return times


@dataclass(frozen=True)
class Resampler:
    """How one condition's rows are resampled. `unit` is each row's question; `is_free` means that no row
    is tied to another by a question or a pairing. The two sides of a pairing differ in `side`."""

    draws: Draws
    unit: Indices
    is_free: bool = False
    side: int = 0

    def sums(self, features: Matrix) -> Iterator[Floats]:
        """The sums of `features`, which has a column for each row, over each resample."""
        times = self.draws.times_drawn
        by_batch = (features @ indicator(self.draws.batch_of[self.unit], size=times.shape[1]).T).toarray()
        yield by_batch.sum(1, keepdims=True)
        single = by_batch.astype(np.float32)
        for chunk in _chunks(len(times), len(single)):
            yield (single @ times[chunk].T).astype(float)

    def counts(self, cell: Indices, size: int, strata: int = 1) -> Iterator[Floats]:
        """How many rows fall in each cell. For free rows that is one multinomial draw in each of `strata`
        equal runs of cells."""
        if not self.is_free:
            return self.sums(indicator(cell, size=size))
        observed = np.bincount(cell, minlength=size).astype(float).reshape(strata, -1)
        return (part.reshape(size, -1) for part in count_draws(observed, self.draws.resamples, size, self.draws.stream))

    def with_extra_rows(self, counts: Iterator[Floats], rates: Floats, size: float) -> Iterator[Floats]:
        """Add a Poisson number of made-up questions, of `size` rows each, to each cell of each resample.

        A resample can only repeat what was seen, so it is too sure of anything that was seen rarely or never.
        This is the bootstrap's form of Agresti and Coull's "add two successes and two failures".
        """
        random = np.random.default_rng((SEED, self.draws.stream, self.side, 1))
        yield next(counts)
        for part in counts:
            yield part + size * random.poisson(rates[:, None], part.shape)
