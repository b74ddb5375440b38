"""Dask arrays: each chunk is summarised where it lies, and the summaries merge in a tree."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, Self

import dask
import dask.array as da
import dask.bag
import numpy as np
from tqdm.dask import TqdmCallback

from .row_blocks import Rows
from .validation import as_array, check_same_length, check_table, check_weights


class DaskRows(Rows):
    """Rows whose X, y and weights have the same chunks, each checked when it is computed."""

    in_memory = False

    @classmethod
    def of(cls, X: da.Array, y: Any, weights: Any, progress: bool) -> Self:
        X = _lazy(X, "X")
        if X.ndim != 2 or 0 in X.shape:
            raise ValueError(f"X must have some rows and some columns; its shape is {X.shape}.")
        heights = tuple(size for size in X.chunks[0] if size)
        X = X.rechunk((heights, -1))
        X = X.map_blocks(partial(check_table, name="a chunk of X"), meta=np.empty((0, 0)))
        if y is None:
            return cls(X)
        weights = da.full(len(X), weights) if np.isscalar(weights) else weights
        y = _lazy(y, "y")
        weights = _lazy(weights, "sample_weight")
        check_same_length(X=X, y=y, sample_weight=weights)
        y, weights = (each.rechunk((heights, *each.shape[1:])) for each in (y, weights))
        return cls(X, y, weights.map_blocks(check_weights, meta=np.empty(0)), progress)

    def map_targets(self, function: Callable, like: np.ndarray) -> da.Array:
        dropped = [1] if like.ndim < self.y.ndim else []
        return self.y.map_blocks(function, drop_axis=dropped, meta=like)

    def reduce(self, step: Callable, merge: Callable, task: str, width: int = 1) -> Any:
        @dask.delayed
        def summarise(first: int, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> list:
            return [Rows(X, y, weights, first=first).reduce(step, merge, task, width)]

        # Left unoptimised, the three arrays share whatever work they have in common.
        arrays = self.X, self.y, self.weights
        chunks = (array.to_delayed(optimize_graph=False).ravel() for array in arrays)
        firsts = np.cumsum([0, *self.X.chunks[0][:-1]]).tolist()
        summaries = list(map(summarise, firsts, *chunks))
        merged = dask.bag.from_delayed(summaries).fold(merge)
        with TqdmCallback(desc=task) if self.progress else nullcontext():
            return merged.to_delayed().compute()

    def map(self, function: Callable[[np.ndarray], np.ndarray], width: int) -> da.Array:
        like = function(np.empty((0, self.X.shape[1])))
        chunks = self.X.chunks[0], *like.shape[1:]
        dropped = [1] if like.ndim == 1 else []
        return self.X.map_blocks(
            lambda X: Rows(X).map(function, width), chunks=chunks, drop_axis=dropped, meta=like
        )


def _lazy(array: Any, name: str) -> da.Array:
    if not isinstance(array, da.Array):
        return da.from_array(np.asarray(as_array(array, name)), chunks=-1)
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape[0]) else array
