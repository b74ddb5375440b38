"""Rows served in blocks, so that a large hidden matrix is never held whole."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import gen_even_slices

from .._utils.threads import progress_bar, shared_map, usable_cores

BLOCK_ROWS = 4096  # enough to keep the BLAS busy
PIECE_ENTRIES = 2**16  # 512 KiB: stays in a core's cache while the activation works on it
SAMPLE_ROWS = 50_000  # the scaling, the anchors and an RBM are fitted on at most this many
MOST_WORKERS = 8


class Block(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    numbers: np.ndarray  # each row's place among all the rows

    def take(self, rows: np.ndarray | slice) -> "Block":
        return Block(*(part[rows] for part in self))

    def without_zero_weights(self) -> "Block":
        return self if self.weights.all() else self.take(self.weights > 0)


def pieces(n: int, width: int, size: int = 1) -> list[slice]:
    """Cut n rows into nearly equal runs, each of about ``size`` times PIECE_ENTRIES numbers."""
    height = size * max(PIECE_ENTRIES // width, 64)
    return list(gen_even_slices(n, 1 + n // height)) if n else []


def count_workers(n: int, width: int) -> int:
    """Say how many threads should share n rows. Each needs a width × width factor of its own."""
    if width > BLOCK_ROWS:  # the BLAS makes better use of the cores
        return 1
    enough_work = n * width // 2**18
    enough_rows = n // (2 * width)
    return max(1, min(enough_work, enough_rows, max(usable_cores(), 2), MOST_WORKERS))


@dataclass(frozen=True, eq=False)
class Rows:
    """Inputs in memory, with their targets and weights if they are to be learnt from."""

    X: Any
    y: Any = None
    weights: Any = None
    progress: bool = False
    first: int = 0  # the number of the first row

    in_memory: ClassVar[bool] = True  # so a futile pass is cheap, and a prediction is not lazy

    def map_targets(self, function: Callable, like: np.ndarray) -> Any:
        """Apply a function to y. A lazy result must be told the array that it is ``like``."""
        return function(self.y)

    def block(self, rows: slice) -> Block:
        numbers = self.first + np.arange(*rows.indices(len(self.X)))
        return Block(self.X[rows], self.y[rows], self.weights[rows], numbers)

    def reduce(self, step: Callable, merge: Callable, task: str, width: int = 1) -> Any:
        """Let each worker run ``state = step(state, block)`` from None, and merge their states.

        With w workers, each takes every w-th row, so each sees a fair sample of the table.
        """
        n = len(self.X)
        workers = count_workers(n, width)
        states = [None] * workers
        title = task if self.progress else None
        with shared_map(workers) as run, progress_bar(title, n) as advance:
            for part in gen_even_slices(n, 1 + n // (workers * BLOCK_ROWS)):
                starts = range(part.start, part.start + workers)
                blocks = [self.block(slice(start, part.stop, workers)) for start in starts]
                states = list(run(step, states, blocks))
                advance(part.stop - part.start)
        return functools.reduce(merge, states)

    def gather(
        self, summary: Callable[[Block], Any], merge: Callable, task: str, width: int = 1
    ) -> Any:
        """Summarise each block by itself, and merge the summaries."""

        def step(so_far: Any, block: Block) -> Any:
            return summary(block) if so_far is None else merge(so_far, summary(block))

        return self.reduce(step, merge, task, width)

    def sample(self) -> Block:
        """Return the rows that have weight, or if they are many, a fixed sample of them."""
        candidates = self.gather(Block.without_zero_weights, _candidates_among, "Sample")
        if len(candidates.X) <= SAMPLE_ROWS:
            return candidates
        priorities = pd.util.hash_array(candidates.numbers)
        priorities[_extremes(candidates)] = 0
        return candidates.take(np.sort(np.argsort(priorities, kind="stable")[:SAMPLE_ROWS]))

    def map(self, function: Callable[[np.ndarray], np.ndarray], width: int) -> np.ndarray:
        """Apply a function to blocks of X, and stack its results."""
        blocks = pieces(len(self.X), width, size=6)
        if len(blocks) < 2:
            return function(self.X)
        like = function(self.X[:0])
        result = np.empty((len(self.X), *like.shape[1:]), like.dtype)

        def fill(rows: slice) -> None:
            result[rows] = function(self.X[rows])

        with shared_map(len(blocks)) as run:
            list(run(fill, blocks))
        return result


def _candidates_among(left: Block, right: Block) -> Block:
    """Keep, in order, the rows that may be in the sample, however the rows are cut into blocks.

    They are the rows whose numbers hash lowest. Each column's extremes are kept too, so that no
    column seems constant and no outlier hides.
    """
    both = Block(*map(np.concatenate, zip(left, right, strict=True)))
    both = both.take(np.argsort(both.numbers, kind="stable"))
    if len(both.X) <= SAMPLE_ROWS:
        return both
    kept = np.zeros(len(both.X), bool)
    kept[np.argpartition(pd.util.hash_array(both.numbers), SAMPLE_ROWS)[:SAMPLE_ROWS]] = True
    kept[_extremes(both)] = True
    return both.take(kept)


def _extremes(block: Block) -> np.ndarray:
    """Return the first row with the least, and with the greatest, value of each column."""
    return np.hstack(
        [find(A, axis=0) for A in (block.X, block.y) for find in (np.argmin, np.argmax)]
    )
