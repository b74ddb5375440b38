"""Finding targets that lie far beyond the rest, such as a code for a missing value."""

import numpy as np
import pandas as pd

from ..linalg.qr import Factor

GAP = 4  # An outlier lies this many times as far from the centre as any ordinary target.


def outlying_targets(T: np.ndarray, earlier: Factor | None) -> tuple[np.ndarray, np.ndarray]:
    """Mark the entries of T that lie beyond a wide gap. Also return each column's radius."""
    centre, radius = _centre_and_radius(T, earlier)
    distances = np.maximum(np.abs(T - centre), radius)
    ordered = np.sort(np.vstack([radius, distances]), axis=0)
    before_gap = (ordered[1:] > GAP * ordered[:-1]) & (radius > 0)
    furthest_ordinary = np.where(before_gap, ordered[:-1], np.inf).min(axis=0)
    return distances > furthest_ordinary, radius


def _centre_and_radius(T: np.ndarray, earlier: Factor | None) -> tuple[np.ndarray, np.ndarray]:
    """Say where most targets lie, by the earlier batches if they have more rows."""
    if earlier and earlier.n_rows > len(T):
        return earlier.t_means, 2 * np.sqrt(earlier.t_variances)
    distinct = [pd.unique(column) for column in T.T]  # so that a code counts only once
    centre = np.array([np.median(values) for values in distinct])
    spread = np.array([np.median(np.abs(values - np.median(values))) for values in distinct])
    return centre, 2 * spread
