"""Fitting the output weights: choosing the route and the ridge, and judging the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import causes
from .alarm import LEVERAGE_LIMIT, alarm
from .diagnostics import Report
from .layers import HiddenLayers
from .linalg.gram import gram_factor
from .linalg.qr import Factor
from .linalg.ridge import RidgePath, single_ridge, spectral_path, spectrum_of
from .linalg.rows import Rows
from .linalg.svd import relative_cutoff
from .linalg.validation import candidate_ridges, gcv_errors, handicaps, loo_errors


@dataclass(frozen=True, eq=False)
class Readout:
    """A solved readout, with the factor that lets it take in more rows."""

    factor: Factor
    path: RidgePath
    report: Report


def factorise(rows: Rows, screen: bool) -> tuple[Factor, bool]:
    """Return the factor, and whether the screen has proved all leverages below the limit."""
    in_memory = isinstance(rows.X, np.ndarray)
    fast = gram_factor(rows, LEVERAGE_LIMIT if screen else None) if in_memory else None
    factor, cleared = fast or (rows.factor(), False)
    if not np.isfinite(factor.R).all():
        raise ValueError("The hidden matrix overflowed. Scale X and y down, or lower `scale`.")
    return factor, cleared


def solve(
    factor: Factor,
    rows: Rows | None,
    hidden: HiddenLayers,
    squeezed: Sequence[object],
    *,
    copies: float,
    alpha: float | str,
    cutoff: float | None,
    intercept: bool,
) -> Readout:
    """Solve for the output weights.

    GCV stands in for leave-one-out if there are no ``rows``, or several ``copies`` of them.
    """
    cutoff = relative_cutoff(cutoff, (factor.n_rows, factor.n_columns))
    if isinstance(alpha, str):
        spectrum = spectrum_of(factor, intercept, cutoff)
        path = spectral_path(factor, intercept, spectrum, candidate_ridges(spectrum.sigma))
        path = path.only(_shortlist(path, factor, copies, rows is not None and alpha == "loo"))
    else:
        path = single_ridge(factor, intercept, cutoff, float(alpha))

    loo_error = max_leverage = None
    if rows is not None:
        errors, leverages = loo_errors(path, factor, rows)
        best = int((errors * handicaps(path, factor)).argmin())
        path, max_leverage = path.only([best]), float(leverages[best])
        if np.isfinite(errors[best]) and copies == 1:
            loo_error = _relative(errors[best], factor)
    gcv_error = _relative(gcv_errors(path, factor, copies)[0], factor)

    notes = _notes(path, factor, hidden, squeezed)
    report = Report(
        factor, cutoff, notes, float(path.alphas[0]), loo_error, gcv_error, max_leverage
    )
    warning = alarm(
        report, _dead_weight(path, factor, hidden), validated=isinstance(alpha, str)
    )
    return Readout(factor, path, replace(report, warning=warning))


def _shortlist(path: RidgePath, factor: Factor, copies: float, for_loo: bool) -> np.ndarray:
    """Choose the ridge by GCV, or the ridges among which leave-one-out will choose."""
    errors = gcv_errors(path, factor, copies) * handicaps(path, factor)
    if copies > 1 or not for_loo:
        # GCV is unreliable where the fit almost interpolates, so a tenth of the rows stay free.
        errors = np.where(copies * path.dof <= 0.9 * factor.n_rows, errors, np.inf)
        return np.array([len(errors) - 1 - errors[::-1].argmin()])
    if factor.n_rows * path.loads.size * len(errors) < 2e9:
        return np.arange(len(errors))
    # With many rows and targets, each ridge costs. Leverage pushes the best one above GCV's.
    steps = np.array([-3, -1, 0, 2, 4, 7, 11])
    return np.unique(np.clip(errors.argmin() + steps, 0, len(errors) - 1))


def _notes(
    path: RidgePath, factor: Factor, hidden: HiddenLayers, squeezed: Sequence[object]
) -> tuple[str, ...]:
    means, variances = factor.means[0][: hidden.n_units], factor.variances[0][: hidden.n_units]
    return (
        *causes.squeeze_notes(squeezed),
        *causes.unit_notes(means, variances, hidden.bounds, bool(squeezed)),
        *causes.crowding_notes(path.dof[0], factor.n_rows),
    )


def _dead_weight(path: RidgePath, factor: Factor, hidden: HiddenLayers) -> float:
    """Return the largest output weight of a dead unit, in deviations of the target."""
    dead = causes.dead_units(factor.means[0][: hidden.n_units], hidden.bounds)
    weights = path.coefficients()[0][: hidden.n_units][dead]
    return float(np.abs(weights).max(initial=0) / (factor.variances[1].sum() ** 0.5 or np.inf))


def _relative(error: float, factor: Factor) -> float:
    """Divide by the target's variance. A constant target is measured against its size."""
    variance, size = factor.variances[1].sum(), (factor.means[1] ** 2).sum()
    yardstick = variance if variance > 1e-28 * size else size
    return float(error) / float(yardstick) if yardstick else 0.0
