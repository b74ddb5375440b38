"""Checking whether test points are like the rows on which the fit's error was estimated.

A prediction's error variance is the noise's times 1 + ℓ. So the reported error is off by the
*inflation*: the test points' mean 1 + ℓ, over that of a left-out training row.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..linalg.qr import EPS, norm
from ..method import RidgePath
from .at_fit import FitChecks

PROBES = 8  # random directions, which give the leverage for the price of as many targets
INFLATION_LIMIT = 2.5  # A warning needs this much inflation, over many test points,
LONE_ROW_LIMIT = 8  # or this much for a single one, whose leverage varies more.
INFLATED_ERROR = 0.15  # It also needs an inflated error of this much of the target's variance,
HUGE_INFLATION = 1000  # or a hundredth of that beyond this, where the error means little.
# With a fallback, it also needs a mean predictive variance of this much of the target's.
HARMLESS_VARIANCE = 0.3


class Checked(NamedTuple):
    """A block of test points, and the inflation of each."""

    X: np.ndarray
    inflation: np.ndarray


@dataclass(frozen=True, eq=False)
class ExtrapolationCheck:
    """A hidden row h has the inflation floor + ‖h·probes − offset‖², on average over probes."""

    probes: np.ndarray
    offset: np.ndarray
    floor: float
    error: float  # the worst target's, over its variance

    @classmethod
    def of(cls, fit: FitChecks) -> "ExtrapolationCheck":
        readout = fit.solution.readout
        path = readout.path
        factor = fit.factor
        n = factor.n_rows
        # At α = 0, the directions that no row took would go unseen. The cutoff stands in for α.
        tolerance = max(fit.cutoff, max(n, factor.n_columns) * EPS) * norm(factor.H)
        alpha = max(path.alphas[0], tolerance**2, 1e-200)
        probes, spare_dof = _probes(path, alpha)
        usual = 1 + path.dof[0] / max(n - path.dof[0], spare_dof, 1e-200)
        # Rows with near twins report no error at all, but the penalty still shows the noise.
        beta, _ = readout.coefficients
        Q = path.rss[0] + alpha * (beta**2).sum(axis=0)
        probes *= (factor.mean_weight / usual) ** 0.5
        return cls(
            probes,
            offset=path.h_mean @ probes,
            floor=(1 + factor.mean_weight * path.base) / usual,
            error=max(fit.error, usual * fit.worst(Q / factor.weight)),
        )

    def inflation(self, H: np.ndarray) -> np.ndarray:
        return self.floor + ((H @ self.probes - self.offset) ** 2).sum(axis=1)

    def limit(self, n_points: float) -> float:
        """Return the mean inflation that so many test points may have without a warning."""
        by_chance = INFLATION_LIMIT + (LONE_ROW_LIMIT - INFLATION_LIMIT) / n_points
        to_matter = INFLATED_ERROR / max(self.error, 1e-300)
        return max(by_chance, min(to_matter, max(HUGE_INFLATION, to_matter / 100)))

    def warning(self, blocks: list[Checked], ranges: np.ndarray, names: Sequence) -> str | None:
        """Judge all the test points together. ``ranges`` are those of the training columns."""
        n = sum(len(block.X) for block in blocks)
        mean = sum(block.inflation.sum() for block in blocks) / n
        if mean <= self.limit(n):
            return None
        unusual = sum(np.sum(block.inflation > self.limit(np.inf)) for block in blocks)
        # The fallback answers such rows, so a huge inflation overstates their error.
        much = "far" if mean > 100 else f"{float(f'{mean:.0e}'):g} times"
        return (
            f"Rows unlike the training rows: {unusual:,} of {n:,}. Their leverage is so high that "
            f"the reported error may be {much} too low for them. "
            f"{_column_to_blame(blocks, ranges, names)}If the training rows come in groups or in "
            "order of time, call `fit` with `groups`, or set `cv`. `leverage` scores each row."
        )


def _probes(path: RidgePath, alpha: float) -> tuple[np.ndarray, float]:
    """Draw columns whose outer products add up to (HᵀH + αI)⁻¹, on average.

    Also return the degrees of freedom that this α takes from the fit.
    """
    m, rank = path.basis.shape
    draws = np.random.default_rng(0).standard_normal((m, PROBES)) / PROBES**0.5
    if path.triangular:
        return path.basis @ draws, 0
    gains = 1 / (1 / path.gains[0] - path.alphas[0] + alpha)
    along = path.basis.T @ draws
    across = (draws - path.basis @ along) / alpha**0.5 if rank < m else 0
    return path.basis @ (np.sqrt(gains)[:, None] * along) + across, alpha * gains.sum()


def _column_to_blame(blocks: list[Checked], ranges: np.ndarray, names: Sequence) -> str:
    """Name a column that is out of its training range where most of the inflation is."""
    low, high = ranges
    beyond = np.sum([inflation @ ((low > X) | (high < X)) for X, inflation in blocks], axis=0)
    j = int(beyond.argmax())
    if not beyond[j] > sum(block.inflation.sum() for block in blocks) / 2:
        return ""
    return (
        f"Column {names[j]!r} leaves its training range, {low[j]:.4g} to {high[j]:.4g}: check its "
        "units, take its logarithm if it is skewed, or drop it if it only counts time. "
    )
