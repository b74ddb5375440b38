"""Testing, while predicting, whether the new rows are like those that the error was measured on.

A prediction's error variance is the noise's times 1 + leverage. So the error that a fit reports
is off by the *inflation*: the queries' mean 1 + leverage, over that of a left-out training row.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..linalg.qr import EPS, norm
from .at_fit import FitChecks

PROBES = 8  # random directions, which give the leverage for the price of as many targets
# A warning needs this much inflation, for many rows and for one, whose leverage varies more.
INFLATION_LIMIT, LONE_ROW_LIMIT = 2.5, 8
INFLATED_ERROR = 0.15  # It also needs an inflated error of this share of the target's variance,
HUGE_INFLATION = 1000  # or a hundredth of that beyond this, where the error means little.


@dataclass(frozen=True, eq=False)
class Watch:
    """A hidden row h has the inflation floor + ‖h·probes − offset‖², on average over probes."""

    probes: np.ndarray
    offset: np.ndarray
    floor: float
    error: float  # the worst target's, over its variance

    def inflation(self, H: np.ndarray) -> np.ndarray:
        return self.floor + ((H @ self.probes - self.offset) ** 2).sum(axis=1)

    def limit(self, n_rows: float) -> float:
        usual = INFLATION_LIMIT + (LONE_ROW_LIMIT - INFLATION_LIMIT) / n_rows
        to_matter = INFLATED_ERROR / max(self.error, 1e-300)
        return max(usual, min(to_matter, max(HUGE_INFLATION, to_matter / 100)))

    def warning(self, blocks: list[tuple], seen: np.ndarray, names: Sequence) -> str | None:
        """Judge blocks of queries, each with its inflation. ``seen`` holds the columns' ranges."""
        n, total = sum(len(X) for X, _ in blocks), sum(each.sum() for _, each in blocks)
        if total <= n * self.limit(n):
            return None
        doubtful = sum(np.sum(each > self.limit(np.inf)) for _, each in blocks)
        beyond = np.sum([each @ ((seen[0] > X) | (seen[1] < X)) for X, each in blocks], axis=0)
        j = int(beyond.argmax())
        blame = (
            f"Column {names[j]!r} leaves its training range, {seen[0, j]:.4g} to {seen[1, j]:.4g}: "
            "check its units, take its logarithm if it is skewed, or drop it if it only counts "
            "time. "
        )
        # A larger ridge answers such rows, so a huge inflation overstates their error.
        much = "far" if total > 100 * n else f"{float(f'{total / n:.0e}'):g} times"
        return (
            f"Rows unlike the training rows: {doubtful:,} of {n:,}. Their leverage is so high that "
            f"the reported error may be {much} too low for them. "
            f"{blame if beyond[j] > total / 2 else ''}If the training rows come in groups or in "
            "order of time, call `fit` with `groups`, or set `cv`. `leverage` scores each row."
        )


def watch_over(review: FitChecks) -> Watch:
    """Draw random columns whose covariance is (HᵀH + αI)⁻¹, over the usual 1 + leverage."""
    readout, factor = review.solution.readout, review.factor
    path, n, (m, rank) = readout.path, factor.n_rows, readout.path.basis.shape
    # With no ridge, the directions that no row took would go unseen. The cutoff stands in.
    unresolved = max(review.solution.cutoff, max(n, m) * EPS) * norm(factor.H)
    ridge = max(path.alphas[0], unresolved**2, 1e-200)
    draws = np.random.default_rng(0).standard_normal((m, PROBES)) / PROBES**0.5
    probes, spare = (path.basis @ draws if path.triangular else 0), 1e-200
    if not path.triangular:
        gains, along = 1 / (1 / path.gains[0] - path.alphas[0] + ridge), path.basis.T @ draws
        across = (draws - path.basis @ along) / ridge**0.5 if rank < m else 0
        probes = path.basis @ (np.sqrt(gains)[:, None] * along) + across
        spare += ridge * gains.sum()  # the degrees of freedom that this ridge would leave
    usual = 1 + path.dof[0] / max(n - path.dof[0], spare)
    # Rows with near twins report no error at all, but the ridge's penalty still shows noise.
    penalised = path.rss[0] + ridge * (readout.coefficients()[0] ** 2).sum(axis=0)
    error = max(review.error, usual * review.worst(penalised / factor.weight))
    probes = probes * (factor.mean_weight / usual) ** 0.5
    return Watch(
        probes, path.h_mean @ probes, (1 + factor.mean_weight * path.base) / usual, error
    )
