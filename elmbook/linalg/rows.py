"""Training rows, served as blocks of [1 H T] so that a large H is never held whole."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from threading import Event
from typing import Any, TypeAlias

import numpy as np
from tqdm.auto import tqdm

from .qr import Factor, triangle
from .threads import parallel_map

BLOCK_ROWS = 4096  # enough to keep the BLAS busy
PIECE_ENTRIES = 2**16  # 512 KiB: stays in a core's cache while the activation works on it

# Takes the state so far, which starts as None, and a block. Returns the new state.
Step: TypeAlias = Callable[[Any, np.ndarray], Any]


def block_slices(n: int, size: int) -> list[slice]:
    """Cut n rows into nearly equal blocks of at most ``size``."""
    count = -(-n // size)
    return [slice(n * i // count, n * (i + 1) // count) for i in range(count)]


def block_height(width: int) -> int:
    """Return the rows in a block: never fewer than those of the triangle that it joins."""
    return max(BLOCK_ROWS, width)


def lane_count(n: int, width: int) -> int:
    """Return how many lanes share n rows. Each needs a triangle and a block of its own."""
    if width > BLOCK_ROWS:
        return 1  # at this size the BLAS's own threads share the work well, in less memory
    worth_sharing = min(n * width // 2**18, n // (2 * width))
    return max(1, min(worth_sharing, max(os.cpu_count() or 1, 2), 8))


def piece_height(width: int) -> int:
    return max(PIECE_ENTRIES // width, 64)


@dataclass(frozen=True, eq=False)
class Rows:
    """Inputs, labels and weights, with the maps that turn some of them into H and T."""

    X: Any
    y: Any
    weights: Any
    hidden: Callable[[np.ndarray], np.ndarray]
    targets: Callable[[np.ndarray], np.ndarray]
    m: int  # the columns of H
    progress: bool = False

    def __len__(self) -> int:
        return self.X.shape[0]

    def block(self, rows: slice, shift: np.ndarray | None = None) -> np.ndarray:
        """Return [1 H T] less ``shift``, with each row multiplied by the root of its weight."""
        X, T, m = self.X[rows], self.targets(self.y[rows]), self.m
        A = np.empty((len(X), 1 + m + T.shape[1]))
        shift = np.zeros(A.shape[1]) if shift is None else shift
        A[:, 0] = 1
        A[:, 1 + m :] = T - shift[1 + m :]
        for piece in block_slices(len(X), piece_height(m)):
            np.subtract(self.hidden(X[piece]), shift[1 : 1 + m], out=A[piece, 1 : 1 + m])
        if self.weights is not None:
            A *= np.sqrt(self.weights[rows])[:, None]
        return A

    def lanes(self, step: Step, task: str, shift: np.ndarray | None = None) -> list[Any]:
        """Deal the rows into lanes like cards, run ``step`` down each, and return the states."""
        n, abandoned = len(self), Event()
        count = lane_count(n, self.m)

        def run(lane: int) -> Any:
            state, length = None, len(range(lane, n, count))
            for part in block_slices(length, block_height(self.m)):
                if abandoned.is_set():
                    break
                rows = slice(part.start * count + lane, part.stop * count, count)
                state = step(state, self.block(rows, shift))
                bar.update(part.stop - part.start)
            return state

        with tqdm(total=n, desc=task, unit="row", disable=not self.progress) as bar:
            return list(parallel_map(run, range(count), on_error=abandoned.set))

    def reduce(
        self, step: Step, merge: Callable, task: str, shift: np.ndarray | None = None
    ) -> Any:
        return reduce(merge, self.lanes(step, task, shift))

    def factor(self) -> Factor:
        return Factor(self.reduce(triangle, triangle, "QR"), len(self), self.m)


def factor_of(H: np.ndarray) -> Factor:
    """Return the factor of a matrix that is already in memory, with no targets."""
    return Rows(H, H[:, :0], None, np.asarray, np.asarray, H.shape[1]).factor()
