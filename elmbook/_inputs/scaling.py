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
        bulk = winsorise(X)
        # An indicator with few ones has a tiny deviation: keep its jump to three spreads.
        centre, spread = bulk.mean(axis=0), bulk.std(axis=0)
        two_valued = ((bulk == bulk.min(axis=0)) | (bulk == bulk.max(axis=0))).all(axis=0)
        spread = np.where(two_valued, np.maximum(spread, np.ptp(bulk, axis=0) / 3), spread)
        # Winsorising flattens a still rarer one altogether: take its typical jump.
        for j in np.flatnonzero((np.ptp(bulk, axis=0) == 0) & (np.ptp(X, axis=0) > 0)):
            jumps = np.abs(X[:, j] - bulk[0, j])
            spread[j] = np.quantile(jumps[jumps > 0], 0.5, method="lower")
    # What varies only by rounding is constant, and must not be magnified.
    varies = (np.ptp(X, axis=0) > 0) & (spread > 4 * np.spacing(np.abs(centre)))
    with np.errstate(over="ignore"):  # and so is float32's rounding, in whatever type it comes
        narrow = np.ptp(X, axis=0) <= 4 * np.spacing(np.abs(X[0]).astype(np.float32))
    for j in np.flatnonzero(varies & narrow):
        varies[j] = (X[:, j] != X[:, j].astype(np.float32)).any() or not (X[:, j] % 1).any()
    fallback = np.maximum(np.abs(centre), 1) if more_to_come else np.inf
    return centre, np.where(varies, spread, fallback)


def winsorise(X: np.ndarray) -> np.ndarray:
    """Pull in the lowest and highest 1% of each column, and at least one value at each end.

    Codes such as 99999 may be more common than that, so wild values first become the median.
    """
    n = len(X)
    if n < 5:
        return X
    ordered, k = np.sort(X, axis=0), ceil(n / 100)
    low, median, high = ordered[[ceil(n / 10), n // 2, -1 - ceil(n / 10)]]
    wild = (high > low) & (np.abs(X - median) > 20 * (high - low))
    if wild.any():
        X = np.where(wild, median, X)
        ordered = np.sort(X, axis=0)
    return np.clip(X, ordered[k], ordered[-1 - k])
