"""The output layer of a fitted model: ridge regression, and its fallback for unusual points."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import method
from ..linalg.qr import Factor, column_lengths, norm


class Mixture(NamedTuple):
    """The fallback, for some test points and some targets."""

    place: tuple[np.ndarray, ...]  # of these among all the predictions
    fraction: np.ndarray  # ν
    prediction: np.ndarray
    score: np.ndarray  # the weighted mean of the scores


@dataclass(frozen=True, eq=False)
class Readout:
    """A ridge path from the smallest chosen α upwards, and each target's place on it."""

    path: method.RidgePath
    chosen: np.ndarray
    n_rows: int
    mean_weight: float  # a test point counts as a row of this weight
    typical_length: float  # the root mean square of ‖h‖ on the centred training rows
    fallback: method.Fallback | None  # None if α was given
    pooled: bool  # whether all the targets of a test point get the same mixture

    @classmethod
    def of(
        cls,
        path: method.RidgePath,
        chosen: np.ndarray,
        factor: Factor,
        validated: bool,
        pooled: bool,
    ) -> "Readout":
        first = chosen.min()
        if validated:
            path = method.with_the_mean(path.only(np.arange(first, len(path.alphas))))
        length = norm(factor.H[int(path.base > 0) :]) / factor.weight**0.5
        fallback = method.Fallback() if validated else None
        n = factor.n_rows
        return cls(path, chosen - first, n, factor.mean_weight, length or 1, fallback, pooled)

    @property
    def validated(self) -> bool:
        return self.fallback is not None

    @cached_property
    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """β (m × targets) and the intercepts."""
        return method.coefficients(self.path, self.chosen)

    def predict(self, H: np.ndarray) -> np.ndarray:
        """Return (1 − ν)·hβ + ν·(the mixture), for each row and target."""
        beta, intercept = self.coefficients
        predictions = H @ beta + intercept
        for mixture in self._mixtures(H):
            _blend(predictions, mixture, mixture.prediction)
        return predictions

    def standard_deviations(self, H: np.ndarray) -> np.ndarray:
        """Return the standard deviation of a new target about each prediction."""
        own = self.chosen, range(len(self.chosen))
        leverages = self.mean_weight * method.project(self.path, H)[1][:, self.chosen]
        if self.validated:
            squares = self._objective[own] * (1 + leverages)
            for mixture in self._mixtures(H):
                _blend(squares, mixture, mixture.score)
            return np.sqrt(squares / max(self.n_rows - 1, 1) / self.mean_weight)
        # Under a tiny given α, Q/(n − 1) would be far less than the variance of the noise.
        spare = self.n_rows - self.path.dof[self.chosen]
        noise = np.full(len(spare), np.inf)
        np.divide(self.path.rss[own], spare, out=noise, where=spare > method.LEAST_SLACK)
        return np.sqrt(noise * (1 + leverages) / self.mean_weight)

    @cached_property
    def _objective(self) -> np.ndarray:
        return method.objective(self.path)

    @cached_property
    def _root(self) -> np.ndarray:
        """A root of (HᵀH + αI)⁻¹ at the smallest α, in float32."""
        return (self.path.basis * np.sqrt(self.path.gains[0])).astype(np.float32)

    def _suspects(self, H: np.ndarray, constants: method.Fallback) -> np.ndarray:
        """Return the rows that may be unusual, by a bound on ℓ that costs half as much as ℓ."""
        path = self.path
        m, rank = path.basis.shape
        if rank < m:  # the root misses a part of the leverage
            return np.arange(len(H))
        with np.errstate(over="ignore", invalid="ignore"):
            centred = np.subtract(H, path.h_mean, out=np.empty(H.shape, np.float32))
            rounding = m**0.5 * np.finfo(np.float32).eps * path.gains[0].sum() ** 0.5
            root_of_bound = _lengths(centred @ self._root) + rounding * _lengths(centred)
            bound = self.mean_weight * (path.base + root_of_bound**2)
        least_dof = path.dof[self.chosen.max()]
        nu = method.fallback_fraction(bound, least_dof, self.n_rows, constants)
        return np.flatnonzero(nu)  # NaN counts too

    def _mixtures(self, H: np.ndarray) -> Iterator[Mixture]:
        """Yield the fallback of the unusual rows: once for a classifier, else for each target."""
        if self.fallback is None:
            return
        path = self.path
        suspects = self._suspects(H, self.fallback)
        H = H[suspects]
        Z, leverages = method.project(path, H)
        leverages[:, -1] = path.base  # that of the mean, even if a row's squares overflow
        leverages *= self.mean_weight
        excess = leverages - path.dof / self.n_rows
        distance = column_lengths((H - path.h_mean).T) / self.typical_length
        every_target = np.arange(len(self.chosen))
        for targets in [every_target] if self.pooled else every_target[:, None]:
            own = self.chosen[targets[0]]
            nu = method.fallback_fraction(
                leverages[:, own], path.dof[own], self.n_rows, self.fallback
            )
            rows = np.flatnonzero(nu)
            if not len(rows):
                continue
            Q = self._objective[own:, targets].sum(axis=1)
            scores = method.mixture_scores(Q, excess[rows, own:], distance[rows], self.fallback)
            weights = method.mixture_weights(scores, self.fallback)
            filtered = (weights @ path.filters[own:]) * Z[rows]
            yield Mixture(
                place=np.ix_(suspects[rows], targets),
                fraction=nu[rows, None],
                prediction=path.t_mean[targets] + filtered @ path.picard[:, targets],
                score=(weights * scores).sum(axis=1, keepdims=True) / len(targets),
            )


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows), dtype=float)


def _blend(values: np.ndarray, mixture: Mixture, fallback: np.ndarray) -> None:
    """Replace some values by (1 − ν)·value + ν·fallback. At ν = 1 a value may be infinite."""
    nu = mixture.fraction
    values[mixture.place] = (1 - nu) * np.where(
        nu < 1, values[mixture.place], 0
    ) + nu * fallback
