"""Telling apart the reasons why a matrix is nearly rank-deficient, each with its remedy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._support.activations import BOUNDS, dead_units
from .._support.checks import single_precision_note
from ..linalg.qr import Factor
from . import Finding, listed


class Advice(NamedTuple):
    """How to get gentler, steeper or fewer columns. That depends on where they came from."""

    gentler: str
    steeper: str
    fewer: str = "Lower `n_hidden`, or raise `alpha`."


ADVICE = {
    "drawn": Advice("Lower `scale`, or use init='anchored'.", "Raise `scale`."),
    "anchored": Advice("Lower `scale`.", "Raise `scale`."),
    "rbm": Advice(
        "Use init='anchored' in place of the RBM.", "Try init=RBM(scale=1), or more."
    ),
    "given": Advice(
        "Give smaller weights.", "Give larger weights.", "Give fewer units, or raise `alpha`."
    ),
    "none": Advice(
        "Drop the dead ones, or use a ridge.",
        "Standardise the columns.",
        "Use fewer columns, or more ridge.",
    ),
}


def units(
    means: np.ndarray,
    variances: np.ndarray,
    bounds: tuple[float, float] | None,
    squeezed: bool,
    advice: Advice,
) -> list[Finding]:
    """Look for saturated, dead and near-constant units among columns within ``bounds``.

    ``squeezed`` inputs explain near-constant units, and have a note of their own.
    """
    m, dead, found = len(means), dead_units(means, bounds), []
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
        if dead.any():
            cause += f"; the {dead.sum()} dead ones are the same on almost every row"
        found.append(Finding("", f"{cause}.", advice.gentler))
    if flat.mean() > 0.5 and not squeezed:
        cause = (
            f"{flat.sum()} of {m} units are near-constant, so the signal lies in small singular "
            "values, which a ridge or a cutoff may discard."
        )
        found.append(Finding("", cause, advice.steeper))
    return found


def crowding(dof: float, n_rows: int, advice: Advice) -> list[Finding]:
    cause = (
        f"There are too many units for the rows: {dof:.0f} free parameters for {n_rows} rows."
    )
    return [Finding("", cause, advice.fewer)] if dof >= n_rows / 3 else []


def squeeze(columns: Sequence[object]) -> list[Finding]:
    cause = (
        f"An outlier has squeezed input {listed('column', columns)}: 98% of the rows lie within "
        "a tenth of the range."
    )
    return [Finding("", cause, "Use input_scaling='robust'.")] if columns else []


def foreign_matrix(
    H: np.ndarray, names: Sequence, factor: Factor, smallest: float
) -> list[Finding]:
    """Read a matrix from elsewhere, given some of its rows and the ``smallest`` σ/σ₁ in use."""
    means, variances, least, most = factor.means[0], factor.variances[0], H.min(), H.max()
    # Values that are all small lie in [0, 1] by their units of measure, not by a sigmoid. Nor
    # does a sigmoid give only whole numbers.
    fitting = (b for b in BOUNDS.values() if b[0] <= least and 0.45 < most <= b[1])
    bounds = next(fitting, None) if (H[:: 1 + len(H) // 500] % 1).any() else None
    found = _lone_row(H, names)
    found += units(means, variances, bounds, bool(found), ADVICE["none"])
    sizes = np.hypot(means, np.sqrt(variances))
    if not found and sizes.max() > 1e7 * sizes[sizes > 0].min(initial=np.inf):
        cause = (
            "The columns' scales differ by a factor of over 1e7, which alone makes singular "
            "values small, and can hide a column from a ridge or a cutoff."
        )
        found.append(Finding("", cause, "Divide each column by its length."))
    if H.dtype == np.float32 and (
        note := single_precision_note(np.linalg.svdvals(factor.H), smallest)
    ):
        found.append(Finding(cause=note))
    return found


def _lone_row(H: np.ndarray, names: Sequence) -> list[Finding]:
    """Look for an outlier when only H is known: one row that holds most of its variance."""
    means, low, high = H.mean(axis=0, dtype=float), H.min(axis=0), H.max(axis=0)
    extremes = np.maximum(high - means, means - low)
    ruled = np.flatnonzero(
        (extremes**2 > len(H) * H.var(axis=0, dtype=float) / 2) & (high > low)
    )
    counts = np.bincount(np.abs(H[:, ruled] - means[ruled]).argmax(axis=0), minlength=1)
    if len(H) < 20 or counts.max() <= H.shape[1] / 2:
        return []
    cause = (
        f"Row {names[int(counts.argmax())]!r} holds most of the variance of {counts.max()} "
        "columns: an outlier may have squeezed the other rows."
    )
    return [Finding("", cause, "Scale the inputs robustly.")]
