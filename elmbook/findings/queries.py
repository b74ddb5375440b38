"""Testing, while predicting, whether the new rows are like those that the error was measured on.

A prediction's error variance is the noise's times 1 + leverage. So the error that a fit reports
is off by the *inflation*: the queries' mean 1 + leverage, over that of a left-out training row.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from .._rows.choice import HARM
from ..linalg.qr import EPS, norm
from ..method import RidgePath, coefficients
from .alarms import EQUAL_INPUTS, Review

PROBES = 8  # random directions, which give the leverage for the price of as many targets
# A warning needs this much inflation, for many rows and for one, whose leverage varies more.
INFLATION_LIMIT, LONE_ROW_LIMIT = 2.5, 8
INFLATED_ERROR = 0.15  # It also needs an inflated error of this share of the target's variance,
HUGE_INFLATION = 1000  # or a hundredth of that beyond this, where the error means little.
ERROR_LIMIT = INFLATED_ERROR  # its name in readers' copies of the chapter on monitoring

Queries: TypeAlias = list[tuple[np.ndarray, np.ndarray]]  # blocks of rows, with their inflation


@dataclass(frozen=True, eq=False)
class Watch:
    """A hidden row h has the inflation floor + ‖h·probes − offset‖², on average over probes."""

    probes: np.ndarray
    offset: np.ndarray
    floor: float
    error: float  # the worst target's, over its variance
    regrets: tuple[float, float]  # as in a Solution

    def inflation(self, H: np.ndarray) -> np.ndarray:
        Z = self.probes.T @ H.T - self.offset[:, None]  # a column for each row is quicker
        return self.floor + np.einsum("ij,ij->j", Z, Z)

    def limit(self, n_rows: float) -> float:
        usual = INFLATION_LIMIT + (LONE_ROW_LIMIT - INFLATION_LIMIT) / n_rows
        to_matter = INFLATED_ERROR / max(self.error, 1e-300)
        return max(usual, min(to_matter, max(HUGE_INFLATION, to_matter / 100)))

    def by_leverage(self, blocks: Queries, seen: np.ndarray, names: Sequence) -> str | None:
        n = sum(len(X) for X, _ in blocks)
        total = sum(inflation.sum() for _, inflation in blocks)
        if total <= n * self.limit(n):
            return None
        # Count the doubtful rows, and add up their inflation beyond each column's range.
        doubtful, beyond = 0, np.zeros(seen.shape[1])
        for X, inflation in blocks:
            rows = inflation > self.limit(np.inf)
            doubtful += int(rows.sum())
            beyond += inflation[rows] @ ((X[rows] < seen[0]) | (X[rows] > seen[1]))
        j = int(beyond.argmax())
        low, high = seen[:, j]
        blame = (
            f"Column {names[j]!r} leaves its training range, {low:.4g} to {high:.4g}: check its "
            "units, take its logarithm if it is skewed, or drop it if it only counts time. "
        )
        return (
            f"Rows unlike the training rows: {doubtful:,} of {n:,}. By their leverage, noise in y "
            f"would harm them about {float(f'{total / n:.0e}'):g} times as much as a training row. "
            f"{blame if beyond[j] > total / 2 else ''}If the training rows come in groups or in "
            "order of time, call `fit` with `groups`, or set `cv`. `leverage` scores each row."
        )

    def by_repeats(self, seen: float) -> str | None:
        """Given the share of queries that repeat a training input, see if the fit guessed wrong."""
        if seen * self.regrets[0] + (1 - seen) * self.regrets[1] <= HARM:
            return None
        expected = "new inputs" if self.regrets[0] else "the same inputs again"
        return (
            f"{seen:.0%} of these rows repeat a training input, but the ridge was chosen for "
            f"{expected}, and another would do better here. {EQUAL_INPUTS}"
        )


def watch_over(review: Review) -> Watch:
    path, factor = review.solution.path, review.solution.factor
    n, cutoff = factor.n_rows, review.solver.cutoff_for(factor)
    # With no ridge, the directions that no row took would go unseen. The cutoff stands in.
    unresolved = max(cutoff, max(n, factor.n_columns) * EPS) * norm(factor.H)
    ridge = max(path.alphas[0], unresolved**2, 1e-200)
    probes, spare = _probes(path, ridge)
    # The mean of 1 + leverage for left-out rows, if their leverages are equal.
    usual = 1 + path.dof[0] / factor.effective_rows * n / max(n - path.dof[0], spare, 1e-200)
    # Rows with near twins report no error at all, but the ridge's penalty still shows noise.
    penalised = path.rss[0] + ridge * (coefficients(path)[0] ** 2).sum(axis=0)
    error = max(review.error, usual * review.worst(penalised))
    # Leverage is in units of one over a row's weight, so a typical weight takes those away.
    weight = factor.weight / n
    probes *= (weight / usual) ** 0.5
    floor = (1 + weight * path.base) / usual
    return Watch(probes, path.h_mean @ probes, floor, error, review.solution.regrets)


def _probes(path: RidgePath, ridge: float) -> tuple[np.ndarray, float]:
    """Return random columns of covariance (HᵀH + ridge·I)⁻¹, and the dof that the ridge spares."""
    m, rank = path.basis.shape
    draws = np.random.default_rng(0).standard_normal((m, PROBES)) / PROBES**0.5
    if path.triangular:
        return path.basis @ draws, 0
    gains, along = 1 / (1 / path.gains[0] - path.alphas[0] + ridge), path.basis.T @ draws
    across = (draws - path.basis @ along) / ridge**0.5 if rank < m else 0
    return path.basis @ (np.sqrt(gains)[:, None] * along) + across, ridge * gains.sum()
