"""Dask arrays: each chunk is summarised where it lies, and the summaries merge in a tree.

Dask is imported only once the caller has passed one of its arrays.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np

from .checks import check_same_length, check_table
from .linalg.rows import Rows, Step


def is_dask(array: Any) -> bool:
    return "dask.array" in sys.modules and isinstance(array, sys.modules["dask.array"].Array)


def chunked_inputs(X: Any) -> Any:
    """Return X in chunks of whole rows, each checked when it is computed."""
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows and columns; got {X.ndim}.")
    X = _sized(X).rechunk({1: -1})
    if 0 in X.shape:
        raise ValueError(f"X is empty: its shape is {X.shape}.")
    X = X.rechunk({0: tuple(size for size in X.chunks[0] if size)})
    return X.map_blocks(check_table, "a chunk of X", meta=np.empty((0, 0)))


def aligned(array: Any, X: Any, name: str) -> Any:
    """Return an array with the same chunks of rows as X."""
    import dask.array as da

    array = _sized(array) if is_dask(array) else da.from_array(np.asarray(array), chunks=-1)
    check_same_length(X=X, **{name: array})
    return array.rechunk((X.chunks[0], *array.shape[1:]))


def blockwise(function: Callable, array: Any, dtype: Any = float) -> Any:
    """Apply a function that keeps the shape: at once for NumPy, and lazily for Dask."""
    if is_dask(array):
        return array.map_blocks(function, meta=np.empty((0,) * array.ndim, dtype))
    return function(array)


def map_chunks(function: Callable, X: Any, like: np.ndarray) -> Any:
    """Lazily map chunks of rows to as many rows of results, which are shaped as in ``like``."""
    if like.ndim == 1:
        return X.map_blocks(function, drop_axis=1, meta=like[:0])
    return X.map_blocks(function, chunks=(X.chunks[0], like.shape[1:]), meta=like[:0])


def keep_rows(keep: Any, *arrays: Any) -> list[Any]:
    return [_sized(array[keep]) if is_dask(array) else array[keep] for array in arrays]


@dataclass(frozen=True, eq=False)
class DaskRows(Rows):
    """Rows whose X, y and weights are Dask arrays with the same chunks."""

    def reduce(
        self, step: Step, merge: Callable, task: str, shift: np.ndarray | None = None
    ) -> Any:
        from dask import delayed

        def chunks(array: Any) -> Any:
            return repeat(None) if array is None else array.to_delayed().ravel()

        recipe = Rows(None, None, None, self.hidden, self.targets, self.m)

        def summarise(X: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> Any:
            rows = replace(recipe, X=X, y=y, weights=weights)
            return rows.reduce(step, merge, task, shift)

        work = delayed(summarise)
        parts = zip(
            self.X.chunks[0], *map(chunks, (self.X, self.y, self.weights)), strict=False
        )
        level = [work(*part) for size, *part in parts if size]
        while len(level) > 1:
            pairs = zip(level[::2], level[1::2], strict=False)
            level = [delayed(merge)(*pair) for pair in pairs] + level[len(level) // 2 * 2 :]
        return level[0].compute()


def _sized(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array
