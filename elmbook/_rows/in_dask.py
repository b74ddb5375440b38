"""Dask arrays: each chunk is summarised where it lies, and the summaries merge in a tree."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from typing import Any, ClassVar, Self

import dask
import dask.array as da
import dask.bag
import numpy as np

from .._support.checks import as_array, check_same_length, check_table, check_weights
from .._support.memory import BLOCK_ROWS
from .in_memory import Rows


@dataclass(frozen=True, eq=False)
class DaskRows(Rows):
    """Rows whose X, y and weights have the same chunks, each checked when it is computed."""

    in_memory: ClassVar[bool] = False

    @classmethod
    def of(cls, X: da.Array, y: Any, weights: Any, progress: bool) -> Self:
        if X.ndim != 2:
            raise ValueError(f"X must have two dimensions, rows and columns; got {X.ndim}.")
        given = {"X": X, "y": y, "sample_weight": weights}
        arrays = _sized({name: _lazy(a, name) for name, a in given.items() if a is not None})
        check_same_length(**arrays)
        if 0 in arrays["X"].shape:
            raise ValueError(f"X is empty: its shape is {arrays['X'].shape}.")
        heights = tuple(size for size in arrays["X"].chunks[0] if size)
        arrays = {name: a.rechunk((heights, *a.shape[1:])) for name, a in arrays.items()}
        X = _checked(partial(check_table, name="a chunk of X"), arrays["X"])
        weights = None if weights is None else _checked(check_weights, arrays["sample_weight"])
        return cls(X, arrays.get("y"), weights, progress)

    def with_labels(self, convert: Callable) -> Self:
        like = convert(np.zeros((1, *self.y.shape[1:])))[:0]
        dropped = [1] if like.ndim < self.y.ndim else []
        return replace(self, y=self.y.map_blocks(convert, drop_axis=dropped, meta=like))

    def reduce(
        self, step: Callable, merge: Callable, task: str, width: int, height: int = BLOCK_ROWS
    ) -> Any:
        multipliers = self.multipliers

        @dask.delayed
        def summarise(first: int, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> list:
            rows = Rows(X, y, weights, multipliers=multipliers, first=first)
            return [rows.reduce(step, merge, task, width, height)]

        # Left unoptimised, the three arrays share whatever work they have in common.
        chunks = (
            repeat(None) if array is None else array.to_delayed(optimize_graph=False).ravel()
            for array in (self.X, self.y, self.weights)
        )
        firsts = np.cumsum([0, *self.X.chunks[0][:-1]]).tolist()
        merged = dask.bag.from_delayed(list(map(summarise, firsts, *chunks))).fold(merge)
        with _progress_bar(task) if self.progress else nullcontext():
            return merged.to_delayed().compute()

    def map(self, function: Callable[[np.ndarray], np.ndarray], width: int) -> da.Array:
        def by_blocks(X: np.ndarray) -> np.ndarray:
            return Rows(X).map(function, width)

        like = function(np.empty((0, self.X.shape[1])))
        if like.ndim == 1:
            return self.X.map_blocks(by_blocks, drop_axis=1, meta=like)
        return self.X.map_blocks(
            by_blocks, chunks=(self.X.chunks[0], like.shape[1:]), meta=like
        )


def _lazy(array: Any, name: str) -> da.Array:
    if isinstance(array, da.Array):
        return array
    return da.from_array(np.asarray(as_array(array, name)), chunks=-1)


def _checked(check: Callable, array: da.Array) -> da.Array:
    return array.map_blocks(check, meta=np.empty((0,) * array.ndim))


def _sized(arrays: dict[str, da.Array]) -> dict[str, da.Array]:
    """Find the heights of all chunks of unknown size, in one computation."""
    unknown = {name: a for name, a in arrays.items() if np.isnan(a.shape[0])}
    chunks = {
        name: a.to_delayed(False).reshape(a.numblocks[0], -1) for name, a in unknown.items()
    }
    (heights,) = dask.compute(
        {name: list(map(dask.delayed(len), c[:, 0])) for name, c in chunks.items()}
    )
    for name, a in unknown.items():
        arrays[name] = da.Array(a.dask, a.name, (tuple(heights[name]), *a.chunks[1:]), meta=a)
    return arrays


def _progress_bar(task: str) -> AbstractContextManager:
    from tqdm.dask import TqdmCallback

    return TqdmCallback(desc=task)
