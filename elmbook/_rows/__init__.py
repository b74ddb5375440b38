"""The door. Whether the rows are in memory or in Dask is decided here, and nowhere else."""

import sys
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._support.checks import as_array, check_inputs, check_same_length, check_weights
from .in_memory import Rows


def open_rows(
    estimator: BaseEstimator, X: Any, y: Any = None, weights: Any = None, *, reset: bool
) -> Rows:
    """Check the arrays together, and record X's columns (``reset``) or compare them."""
    lazy = "dask.array" in sys.modules and isinstance(X, sys.modules["dask.array"].Array)
    if lazy:
        from .in_dask import DaskRows

        if np.isscalar(weights):
            weights = X[:, 0].map_blocks(np.full_like, weights, float, meta=np.empty(0))
        rows = DaskRows.of(X, y, weights, estimator.progress)
        validate_data(estimator, np.empty((1, X.shape[1])), reset=reset, skip_check_array=True)
        estimator._columns = None if reset else estimator._columns
        return rows
    X = check_inputs(estimator, X, reset=reset)
    y = None if y is None else as_array(y, "y")
    if weights is not None:
        weights = np.full(len(X), weights) if np.isscalar(weights) else weights
        weights = check_weights(as_array(weights, "sample_weight"))
    check_same_length(X=X, y=y, sample_weight=weights)
    return Rows(X, y, weights, estimator.progress)
