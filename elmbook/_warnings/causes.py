"""Telling apart the reasons why a matrix is nearly rank-deficient, each with its remedy."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from ..layers import BOUNDS, dead_units


class Note(NamedTuple):
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class Advice(NamedTuple):
    """How to get gentler, steeper or fewer columns."""

    gentler: str
    steeper: str
    fewer: str = "Lower `n_hidden`"


ADVICE = {  # for each kind of hidden layer
    "drawn": Advice("Lower `scale`, or use init='anchored'.", "Raise `scale`."),
    "anchored": Advice("Lower `scale`.", "Raise `scale`."),
    "rbm": Advice("Use init='anchored' in its place.", "Try init=RBM(scale=1)."),
    "given": Advice("Give smaller weights.", "Give larger weights.", "Give fewer units"),
    "none": Advice("Drop them, or give alpha > 0.", "Standardise the columns.", "Drop columns"),
}


def listed(noun: str, names: Sequence[object]) -> str:
    """Return, say, "rows 3, 7"."""
    plural = "s" if len(names) > 1 else ""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return f"{noun}{plural} {', '.join(map(repr, names[:5]))}{more}"


def units(
    means: np.ndarray, variances: np.ndarray, bounds: tuple[float, float] | None, kind: str
) -> Iterator[Note]:
    """Look for saturated and near-constant units among columns within ``bounds``."""
    m = len(means)
    dead = dead_units(means, bounds)
    if bounds is not None and np.isfinite(bounds[1]):
        low, high = bounds
        p = (means - low) / (high - low)
        variances = variances / (high - low) ** 2
        mean_slope = p * (1 - p) - variances  # the mean of h(1 − h), for a sigmoid
        saturated = mean_slope < 0.05
        flat = (variances < 0.025**2) & ~saturated
    else:
        dead &= variances == 0
        saturated = dead
        flat = variances < (0.05 * means) ** 2
    if saturated.mean() > 0.5 or dead.mean() > 0.1:
        cause = f"{saturated.sum()} of {m} units are mostly saturated"
        if dead.any():
            cause += f"; {dead.sum()} are the same on almost every row"
        yield Note(f"{cause}.", ADVICE[kind].gentler)
    if flat.mean() > 0.5:
        yield Note(
            f"{flat.sum()} of {m} units are near-constant, so the signal lies in small "
            "singular values, which regularisation may discard.",
            ADVICE[kind].steeper,
        )


def crowding(dof: float, n_rows: int, kind: str) -> Iterator[Note]:
    if dof >= n_rows / 3:
        yield Note(
            f"There are too many units for the rows: {dof:.0f} free parameters for {n_rows} rows.",
            f"{ADVICE[kind].fewer}, or raise `alpha`.",
        )


def squeeze(X: np.ndarray, spread: np.ndarray, names: Sequence) -> Iterator[Note]:
    """Look for columns whose spread was set by a few far values, not by the bulk."""
    n = len(X)
    ordered = np.sort(X, axis=0)

    def span(left_out: int) -> np.ndarray:
        return ordered[-1 - left_out] - ordered[left_out]

    bulk = span(min(ceil(n / 100), n // 4))
    sparse = span(n // 4) == 0  # a column that is mostly one value is not squeezed
    squeezed = np.flatnonzero((bulk < span(0) / 10) & (bulk < spread) & ~sparse)
    if columns := [names[j] for j in squeezed.tolist()]:
        yield Note(
            f"An outlier has squeezed input {listed('column', columns)}: 98% of the rows lie "
            "within a tenth of the range.",
            "Use input_scaling='robust'.",
        )


def foreign_matrix(H: np.ndarray, row_names: Sequence) -> list[Note]:
    """Read a matrix from elsewhere, and return the notes of the first kind that applies."""
    means = H.mean(axis=0, dtype=float)
    variances = H.var(axis=0, dtype=float)
    return (
        [*_dominant_row(H, means, variances, row_names)]
        or [*units(means, variances, _apparent_bounds(H), "none")]
        or [*_unlike_scales(np.hypot(means, np.sqrt(variances)))]
    )


def _dominant_row(
    H: np.ndarray, means: np.ndarray, variances: np.ndarray, row_names: Sequence
) -> Iterator[Note]:
    """Look for one row that holds over half the variance of most columns."""
    extremes = np.maximum(H.max(axis=0) - means, means - H.min(axis=0))
    dominated = (extremes**2 > len(H) * variances / 2) & (np.ptp(H, axis=0) > 0)
    culprits = np.abs(H[:, dominated] - means[dominated]).argmax(axis=0)
    counts = np.bincount(culprits, minlength=1)
    if len(H) >= 20 and counts.max() > H.shape[1] / 2:
        yield Note(
            f"Row {row_names[int(counts.argmax())]!r} holds most of the variance of "
            f"{counts.max()} columns: an outlier may have squeezed the others.",
            "Scale the inputs robustly.",
        )


def _apparent_bounds(H: np.ndarray) -> tuple[float, float] | None:
    """Return the bounds of the activation that seems to have made H, if any."""
    if not (H[:: 1 + len(H) // 500] % 1).any():  # no activation gives only whole numbers
        return None
    if H.max() <= 0.45:  # small values lie in [0, 1] by their units of measure
        return None
    fitting = [
        (low, high) for low, high in BOUNDS.values() if low <= H.min() <= H.max() <= high
    ]
    return fitting[0] if fitting else None


def _unlike_scales(sizes: np.ndarray) -> Iterator[Note]:
    if sizes.max() > 1e7 * sizes[sizes > 0].min(initial=np.inf):
        yield Note(
            "The columns' scales differ by a factor of over 1e7, which can hide the small ones.",
            "Divide each column by its length.",
        )
