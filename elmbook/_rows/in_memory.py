"""Rows served in blocks, so that a large hidden matrix is never held whole."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.utils import gen_even_slices

from .._support import threads
from .._support.memory import BLOCK_ROWS, lane_count, piece_height


class Block(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    numbers: np.ndarray  # each row's place among all the rows

    def take(self, rows: np.ndarray | slice) -> "Block":
        return Block(*(part[rows] for part in self))

    def weighty(self) -> "Block":
        """Drop the rows of weight zero, which must shape nothing."""
        return self if self.weights.all() else self.take(self.weights > 0)


def cut(rows: range, height: int) -> list[range]:
    """Cut a range into nearly equal parts, none longer than ``height``."""
    count = -(-len(rows) // height)
    return [rows] if count < 2 else [rows[part] for part in gen_even_slices(len(rows), count)]


def as_slice(rows: range) -> slice:
    return slice(rows.start, rows.stop, rows.step)


@dataclass(frozen=True, eq=False)
class Rows:
    """Inputs in memory, with their labels and weights if they are to be learnt from."""

    X: Any
    y: Any = None
    weights: Any = None
    progress: bool = False
    multipliers: tuple[Callable[[Block], np.ndarray], ...] = ()  # of the weights
    first: int = 0  # the number of the first row

    in_memory: ClassVar[bool] = True  # so a futile pass is cheap, and a prediction is not lazy

    def __len__(self) -> int:
        return self.X.shape[0]

    def reweighted(self, multiplier: Callable[[Block], np.ndarray]) -> Self:
        return replace(self, multipliers=(*self.multipliers, multiplier))

    def with_labels(self, convert: Callable) -> Self:
        """Check y, and convert it to an array."""
        return replace(self, y=convert(self.y))

    def block(self, rows: range) -> Block:
        at, numbers = as_slice(rows), self.first + np.arange(rows.start, rows.stop, rows.step)
        weights = np.ones(len(rows)) if self.weights is None else self.weights[at]
        return self.weigh(Block(self.X[at], self.y[at], weights, numbers))

    def weigh(self, block: Block) -> Block:
        for multiplier in self.multipliers:
            block = block._replace(weights=block.weights * multiplier(block))
        return block

    def reduce(
        self, step: Callable, merge: Callable, task: str, width: int, height: int = BLOCK_ROWS
    ) -> Any:
        """Deal the rows into lanes like cards, run ``step(state, block)`` down each, and merge."""
        count = lane_count(len(self), width)
        return threads.reduce(
            [cut(range(lane, len(self), count), height) for lane in range(count)],
            lambda state, rows: step(state, self.block(rows)),
            merge,
            task if self.progress else None,
        )

    def map(self, function: Callable[[np.ndarray], np.ndarray], width: int) -> np.ndarray:
        """Apply a function to blocks of X, and stack its results."""
        blocks = cut(range(len(self)), 8 * piece_height(width))
        like = function(self.X[as_slice(blocks[0])])
        if len(blocks) == 1:
            return like
        result = np.empty((len(self), *like.shape[1:]), like.dtype)
        result[: len(like)] = like

        def fill(_: None, rows: range) -> None:
            result[as_slice(rows)] = function(self.X[as_slice(rows)])

        threads.reduce([[rows] for rows in blocks[1:]], fill, lambda *_: None)
        return result
