"""Least squares for a matrix that is already in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._inputs import validation
from .._utils.threads import single_threaded_blas
from ..method import decompose, solve
from .qr import invert_triangle, relative_cutoff, triangle_of


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """A solution: ``coef`` has a row for each column of H, and ``rank`` directions were kept."""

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
        The ridge. At 0 the answer is H†T.
    cutoff : float or None
        Singular values at most ``cutoff`` times the largest count as zero. None means
        max(n, m) times the machine epsilon. If H was computed in float32, give about 1e-6.
    """
    validation.check_number("alpha", alpha, min_val=0)
    R, Z, shape, outputs = _shrink(H, T)
    spectrum = decompose(R, Z, relative_cutoff(cutoff, shape))
    return LeastSquares(solve(spectrum, alpha).reshape(-1, *outputs), len(spectrum.sigma))


def sweep_widths(
    H: ArrayLike, T: ArrayLike, widths: Sequence[int], cutoff: float | None = None
) -> list[LeastSquares]:
    """Return ``least_squares(H[:, :k], T)`` for each k in ``widths``, from one factorisation.

    The first k columns of R are the R of the first k columns of H, and the leading k × k block
    of R⁻¹ is their inverse.
    """
    R, Z, (n, m), outputs = _shrink(H, T)
    widths = list(widths)
    for k in widths:
        validation.check_number("each of widths", k, min_val=1, max_val=m + 1, whole=True)
    with single_threaded_blas(), np.errstate(over="ignore", invalid="ignore"):
        square = R[: min(n, m), : min(n, m)]
        inverse = invert_triangle(square)
        inverse = np.full_like(square, np.inf) if inverse is None else inverse
        # In the Frobenius norm, ‖R‖‖R⁻¹‖ bounds the condition number of each leading block.
        bounds = np.sqrt((square**2).sum(0).cumsum() * (inverse**2).sum(0).cumsum())
        solutions = []
        for k in widths:
            limit = relative_cutoff(cutoff, (n, k))
            if k <= n and bounds[k - 1] * limit < 1:
                coef, rank = inverse[:k, :k] @ Z[:k], k
            else:
                spectrum = decompose(R[:k, :k], Z[:k], limit)
                coef, rank = solve(spectrum), len(spectrum.sigma)
            solutions.append(LeastSquares(coef.reshape(-1, *outputs), rank))
    return solutions


def _shrink(H: ArrayLike, T: ArrayLike) -> tuple[np.ndarray, np.ndarray, tuple, tuple]:
    """Check the problem, and return QᵀH, QᵀT, the shape of H and that of one row of T."""
    H, T = validation.check_table(H, "H"), validation.check_table(T, "T", vector_ok=True)
    validation.check_same_length(H=H, T=T)
    m = H.shape[1]
    R = triangle_of(H, T, k=m)
    return R[:, :m], R[:, m:], H.shape, T.shape[1:]
