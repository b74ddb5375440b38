"""Least squares for a matrix that is already in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._inputs import validation
from .._utils.threads import single_threaded_blas
from ..method import decompose, solve
from .qr import invert_triangle, relative_cutoff, triangle_of


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """``coef`` has a row for each column of H, and ``rank`` directions were kept."""

    coef: np.ndarray
    rank: int


def least_squares(
    H: ArrayLike, T: ArrayLike, alpha: float = 0, cutoff: float | None = None
) -> LeastSquares:
    """Minimise ‖Hβ − T‖² + alpha‖β‖², and among several minimisers take the one of least norm.

    A QR factorisation shrinks the problem and an SVD solves it; HᵀH is never formed.

    Parameters
    ----------
    H : array, n × m
        Tall, square or wide, of any rank.
    T : array, n or n × t
        The targets. ``coef`` is then m, or m × t.
    alpha : float
        The regularisation parameter. At 0 the answer is H†T.
    cutoff : float or None
        Singular values at most ``cutoff`` times the largest count as zero. None means
        max(n, m) times the machine epsilon. If H was computed in float32, give about 1e-6.
    """
    validation.check_number("alpha", alpha, min_val=0)
    return _reduce(H, T).solve(alpha, cutoff)


def sweep_widths(
    H: ArrayLike, T: ArrayLike, widths: Sequence[int], cutoff: float | None = None
) -> list[LeastSquares]:
    """Return ``least_squares(H[:, :k], T)`` for each k in ``widths``, from one factorisation.

    The first k columns of R are the R of the first k columns of H, and the leading k × k block
    of R⁻¹ is their inverse.
    """
    problem = _reduce(H, T)
    n, m = problem.shape
    widths = list(widths)
    for k in widths:
        validation.check_number("each of widths", k, min_val=1, max_val=m + 1, whole=True)
    with single_threaded_blas(), np.errstate(over="ignore", invalid="ignore"):
        square = problem.R[: min(n, m), : min(n, m)]
        inverse = invert_triangle(square)
        inverse = np.full_like(square, np.inf) if inverse is None else inverse
        # In the Frobenius norm, ‖R‖‖R⁻¹‖ bounds the condition number of each leading block.
        bounds = np.sqrt((square**2).sum(axis=0).cumsum() * (inverse**2).sum(axis=0).cumsum())

        def solve_width(k: int) -> LeastSquares:
            if k <= n and bounds[k - 1] * relative_cutoff(cutoff, (n, k)) < 1:
                return problem.solution(inverse[:k, :k] @ problem.Z[:k], rank=k)
            return problem.first_columns(k).solve(0, cutoff)

        return [solve_width(k) for k in widths]


class _Reduced(NamedTuple):
    """The problem Hβ ≈ T after a QR factorisation: Rβ ≈ Z."""

    R: np.ndarray  # QᵀH
    Z: np.ndarray  # QᵀT
    shape: tuple[int, ...]  # of H
    target_shape: tuple[int, ...]  # of one row of T

    def first_columns(self, k: int) -> "_Reduced":
        return self._replace(R=self.R[:k, :k], Z=self.Z[:k], shape=(self.shape[0], k))

    def solve(self, alpha: float, cutoff: float | None) -> LeastSquares:
        spectrum = decompose(self.R, self.Z, relative_cutoff(cutoff, self.shape))
        return self.solution(solve(spectrum, alpha), rank=len(spectrum.sigma))

    def solution(self, coef: np.ndarray, rank: int) -> LeastSquares:
        return LeastSquares(coef.reshape(-1, *self.target_shape), rank)


def _reduce(H: ArrayLike, T: ArrayLike) -> _Reduced:
    H = validation.check_table(H, "H")
    T = validation.check_table(T, "T", vector_ok=True)
    validation.check_same_length(H=H, T=T)
    m = H.shape[1]
    R = triangle_of(H, T, k=m)
    return _Reduced(R[:, :m], R[:, m:], H.shape, T.shape[1:])
