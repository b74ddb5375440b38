"""Column scalings of the form (x − centre) / spread."""

from math import ceil

import numpy as np

SCALINGS = ("robust", "minmax", "standard", None)


def fit_scaling(
    X: np.ndarray, method: str | None, more_to_come: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return the centre and the spread of each column.

    A constant column gets an infinite spread, which switches it off: nothing was learnt about
    its other values. If there are ``more_to_come``, it is kept, and scaled by its own size.
    """
    if method is None:
        return np.zeros(X.shape[1]), np.ones(X.shape[1])
    if method == "minmax":
        centre, spread = X.min(axis=0), np.ptp(X, axis=0)
    elif method == "standard":
        centre, spread = X.mean(axis=0), X.std(axis=0)
    else:
        centre, spread = _robust_scaling(X)
    spread_if_constant = np.maximum(np.abs(centre), 1) if more_to_come else np.inf
    return centre, np.where(_varies(X, centre, spread), spread, spread_if_constant)


def _robust_scaling(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the standard deviation of each winsorised column."""
    bulk = winsorise(X)
    spread = bulk.std(axis=0)
    span = np.ptp(bulk, axis=0)
    # An indicator with few ones has a tiny standard deviation: keep its jump to three spreads.
    two_valued = ((bulk == bulk.min(axis=0)) | (bulk == bulk.max(axis=0))).all(axis=0)
    spread = np.where(two_valued, np.maximum(spread, span / 3), spread)
    # Winsorising flattens a still rarer one altogether: take its typical jump.
    for j in np.flatnonzero((span == 0) & (np.ptp(X, axis=0) > 0)):
        jumps = np.abs(X[:, j] - bulk[0, j])
        spread[j] = np.quantile(jumps[jumps > 0], 0.5, method="lower")
    return bulk.mean(axis=0), spread


def _varies(X: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Mark the columns that vary by more than rounding, which must not be magnified."""
    span = np.ptp(X, axis=0)
    varies = (span > 0) & (spread > 4 * np.spacing(np.abs(centre)))
    # A column may have been rounded to float32, whatever type it has now.
    with np.errstate(over="ignore"):
        narrow = span <= 4 * np.spacing(np.abs(X[0]).astype(np.float32))
    for j in np.flatnonzero(varies & narrow):
        was_float32 = (X[:, j] == X[:, j].astype(np.float32)).all()
        whole_numbers = not (X[:, j] % 1).any()
        varies[j] = whole_numbers or not was_float32
    return varies


def winsorise(X: np.ndarray) -> np.ndarray:
    """Pull in the lowest and highest 1% of each column, and at least one value at each end.

    Codes such as 99999 may be more common than that, so wild values first become the median.
    """
    n = len(X)
    if n < 5:
        return X
    ordered = np.sort(X, axis=0)
    tenth = ceil(n / 10)
    low, median, high = ordered[[tenth, n // 2, -1 - tenth]]
    wild = (high > low) & (np.abs(X - median) > 20 * (high - low))
    if wild.any():
        X = np.where(wild, median, X)
        ordered = np.sort(X, axis=0)
    hundredth = ceil(n / 100)
    return np.clip(X, ordered[hundredth], ordered[-1 - hundredth])
