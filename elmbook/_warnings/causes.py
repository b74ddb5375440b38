"""Telling apart the reasons why a matrix is nearly rank-deficient, each with its remedy."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import TypeAlias

import numpy as np

from ..layers import BOUNDS, dead_units

Notes: TypeAlias = Iterator[tuple[str, str]]  # each cause, with its remedy

# How to get gentler, steeper or fewer columns, which depends on where they came from.
ADVICE = {
    "drawn": ("Lower `scale`, or use init='anchored'.", "Raise `scale`.", "Lower `n_hidden`"),
    "anchored": ("Lower `scale`.", "Raise `scale`.", "Lower `n_hidden`"),
    "rbm": ("Use init='anchored' in its place.", "Try init=RBM(scale=1).", "Lower `n_hidden`"),
    "given": ("Give smaller weights.", "Give larger weights.", "Give fewer units"),
    "none": ("Drop the dead ones, or use a ridge.", "Standardise the columns.", "Drop columns"),
}


def listed(noun: str, names: Sequence[object]) -> str:
    """Return, say, "rows 3, 7"."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return f"{noun}{'s' * (len(names) > 1)} {', '.join(map(repr, names[:5]))}{more}"


def units(
    means: np.ndarray, variances: np.ndarray, bounds: tuple[float, float] | None, kind: str
) -> Notes:
    """Look for saturated, dead and near-constant units among columns within ``bounds``."""
    m, dead, (gentler, steeper, _) = len(means), dead_units(means, bounds), ADVICE[kind]
    if bounds is not None and np.isfinite(bounds[1]):
        low, high = bounds
        p, variances = (means - low) / (high - low), variances / (high - low) ** 2
        # p(1 − p) − variance is the mean of h(1 − h), the slope of the sigmoid.
        saturated = p * (1 - p) - variances < 0.05
        flat = (variances < 0.025**2) & ~saturated
    else:
        saturated = dead = dead & (variances == 0)
        flat = variances < (0.05 * means) ** 2
    if saturated.mean() > 0.5 or dead.mean() > 0.1:
        cause = f"{saturated.sum()} of {m} units are saturated or dead"
        stuck = f"; the {dead.sum()} dead ones are the same on almost every row"
        yield f"{cause}{stuck if dead.any() else ''}.", gentler
    if flat.mean() > 0.5:
        effect = (
            "the signal lies in small singular values, which a ridge or a cutoff may discard"
        )
        yield f"{flat.sum()} of {m} units are near-constant, so {effect}.", steeper


def crowding(dof: float, n_rows: int, kind: str) -> Notes:
    if dof >= n_rows / 3:
        counts = f"{dof:.0f} free parameters for {n_rows} rows"
        remedy = f"{ADVICE[kind][2]}, or raise `alpha`."
        yield f"There are too many units for the rows: {counts}.", remedy


def squeeze(X: np.ndarray, spread: np.ndarray, names: Sequence) -> Notes:
    """Look for columns whose spread was set by a few far values, not by the bulk."""
    n, ordered = len(X), np.sort(X, axis=0)
    ends = (0, min(ceil(n / 100), n // 4), n // 4)
    whole, bulk, middle = (ordered[-1 - k] - ordered[k] for k in ends)
    # A column that is mostly one value is sparse, not squeezed.
    squeezed = np.flatnonzero((bulk < whole / 10) & (bulk < spread) & (middle > 0))
    if columns := [names[j] for j in squeezed.tolist()]:
        effect = "98% of the rows lie within a tenth of the range"
        cause = f"An outlier has squeezed input {listed('column', columns)}: {effect}."
        yield cause, "Use input_scaling='robust'."


def foreign_matrix(H: np.ndarray, names: Sequence) -> Notes:
    """Read a matrix from elsewhere, whose rows have these names."""
    means, variances = H.mean(axis=0, dtype=float), H.var(axis=0, dtype=float)
    extremes = np.maximum(H.max(axis=0) - means, means - H.min(axis=0))
    ruled = (extremes**2 > len(H) * variances / 2) & (np.ptp(H, axis=0) > 0)
    counts = np.bincount(np.abs(H[:, ruled] - means[ruled]).argmax(axis=0), minlength=1)
    if len(H) >= 20 and counts.max() > H.shape[1] / 2:
        row = names[int(counts.argmax())]
        cause = f"Row {row!r} holds most of the variance of {counts.max()} columns"
        yield f"{cause}: an outlier may have squeezed the others.", "Scale the inputs robustly."
        return
    # Values that are all small lie in [0, 1] by their units of measure, not by a sigmoid. Nor
    # does a sigmoid give only whole numbers.
    fitting = (b for b in BOUNDS.values() if b[0] <= H.min() and 0.45 < H.max() <= b[1])
    bounds = next(fitting, None) if (H[:: 1 + len(H) // 500] % 1).any() else None
    found, sizes = [*units(means, variances, bounds, "none")], np.hypot(means, variances**0.5)
    yield from found
    if not found and sizes.max() > 1e7 * sizes[sizes > 0].min(initial=np.inf):
        cause = (
            "The columns' scales differ by a factor of over 1e7, which can hide the small ones."
        )
        yield cause, "Divide each column by its length."
