"""Checking an estimator's inputs, labels and weights together, in memory or in Dask chunks."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from . import checks, distributed


def checked_inputs(estimator: Any, X: Any, *, reset: bool) -> Any:
    if not distributed.is_dask(X):
        return checks.check_inputs(estimator, X, reset=reset)
    X = distributed.chunked_inputs(X)
    validate_data(estimator, np.empty((1, X.shape[1])), reset=reset, skip_check_array=True)
    return X


def checked_batch(estimator: Any, X: Any, y: Any, weights: Any, *, reset: bool) -> list[Any]:
    """Return X, y and the weights as arrays of one kind and one length."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    X = checked_inputs(estimator, X, reset=reset)
    if weights is not None:
        weights = np.full(len(X), weights) if np.isscalar(weights) else weights
        weights = _like(X, weights, "sample_weight")
        weights = distributed.blockwise(checks.check_weights, weights)
    return [X, _like(X, y, "y"), weights]


def weighted_rows(X: Any, y: Any, weights: Any) -> list[Any]:
    """Drop the rows of weight zero, so that they shape neither the scaling nor the anchors."""
    if weights is None or weights.min() > 0:
        return [X, y, weights]
    return distributed.keep_rows(weights > 0, X, y, weights)


def _like(X: Any, array: Any, name: str) -> Any:
    if distributed.is_dask(X):
        return distributed.aligned(array, X, name)
    array = checks.as_array(array, name)
    checks.check_same_length(X=X, **{name: array})
    return array
