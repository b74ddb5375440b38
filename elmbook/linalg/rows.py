"""Training rows, served in blocks so that a large H is never held whole."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from threading import Event
from typing import Any, TypeAlias

import numpy as np
from tqdm.auto import tqdm

from .qr import Factor
from .threads import parallel_map

BLOCK_ENTRIES = 2**20  # 8 MiB

Block: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # H, T and weights
Step: TypeAlias = Callable[[Any, Block], Any]  # updates a state, which starts as None


def block_slices(n: int, width: int, at_least: int = 256) -> list[slice]:
    """Cut n rows into nearly equal blocks."""
    count = -(-n // max(BLOCK_ENTRIES // width, at_least))
    return [slice(n * i // count, n * (i + 1) // count) for i in range(count)]


@dataclass(frozen=True, eq=False)
class Rows:
    """Inputs, labels and weights, with the maps that turn a block of them into H and T."""

    X: Any
    y: Any
    weights: Any
    hidden: Callable[[np.ndarray], np.ndarray]
    targets: Callable[[np.ndarray], np.ndarray]
    width: int  # the most columns that ``hidden`` works with
    progress: bool = False

    def __len__(self) -> int:
        return self.X.shape[0]

    def block(self, rows: slice | np.ndarray) -> Block:
        weights = None if self.weights is None else self.weights[rows]
        return self.hidden(self.X[rows]), self.targets(self.y[rows]), weights

    def lanes(self, step: Step, task: str, at_least: int = 256) -> list[Any]:
        """Deal the rows into lanes like cards, run ``step`` down each, and return the states."""
        n, abandoned = len(self), Event()
        worth_sharing = min(n * self.width // 2**18, n // (2 * self.width))
        count = max(1, min(worth_sharing, max(os.cpu_count() or 1, 2), 8))

        def run(lane: int) -> Any:
            state = None
            for part in block_slices(len(range(lane, n, count)), self.width, at_least):
                if abandoned.is_set():
                    break
                block = self.block(slice(part.start * count + lane, part.stop * count, count))
                state = step(state, block)
                bar.update(len(block[0]))
            return state

        with tqdm(total=n, desc=task, unit="row", disable=not self.progress) as bar:
            return list(parallel_map(run, range(count), on_error=abandoned.set))

    def reduce(self, step: Step, merge: Callable, task: str, at_least: int = 256) -> Any:
        return reduce(merge, self.lanes(step, task, at_least))

    def factor(self) -> Factor:
        """Factorise by QR. Each step works through R again, so the blocks are made tall."""
        return self.reduce(_absorb, Factor.merge, "QR", at_least=3 * self.width)


def _absorb(factor: Factor | None, block: Block) -> Factor:
    return Factor.of(*block) if factor is None else factor.with_rows(*block)
