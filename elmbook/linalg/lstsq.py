"""Least squares for a matrix that is already in memory."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._support import checks
from .._support.threads import single_threaded_blas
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
        max(n, m) times the machine epsilon.
    """
    checks.check_number("alpha", alpha, at_least=0)
    R, Z, shape, outputs = _shrink(H, T, cutoff, alpha)
    spectrum = decompose(R, Z, relative_cutoff(cutoff, shape))
    return LeastSquares(solve(spectrum, alpha).reshape(-1, *outputs), len(spectrum.sigma))


def sweep_widths(
    H: ArrayLike, T: ArrayLike, widths: Sequence[int], cutoff: float | None = None
) -> list[LeastSquares]:
    """Return ``least_squares(H[:, :k], T)`` for each k in ``widths``, from one factorisation.

    The first k columns of R are the R of the first k columns of H, and the leading k × k block
    of R⁻¹ is their inverse.
    """
    R, Z, (n, m), outputs = _shrink(H, T, cutoff)
    widths = list(widths)
    for k in widths:
        checks.check_number("each of widths", k, at_least=1, below=m + 1, whole=True)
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


def _shrink(
    H: ArrayLike, T: ArrayLike, cutoff: float | None, alpha: float = 0
) -> tuple[np.ndarray, np.ndarray, tuple[int, ...], tuple[int, ...]]:
    """Check the problem, and return QᵀH, QᵀT, the shape of H and that of one row of T."""
    checks.check_cutoff(cutoff)
    H, T = checks.check_table(H, "H"), checks.check_table(T, "T", vector_ok=True)
    checks.check_same_length(H=H, T=T)
    m = H.shape[1]
    R = triangle_of(H, T, k=m)
    if H.dtype == np.float32 and (sigma := np.linalg.svdvals(R[:, :m]))[0] > 0:
        smallest = max(relative_cutoff(cutoff, H.shape), alpha**0.5 / sigma[0])
        if note := checks.single_precision_note(sigma, smallest):
            warnings.warn(note, checks.RankWarning, stacklevel=3)
    return R[:, :m], R[:, m:], H.shape, T.shape[1:]
