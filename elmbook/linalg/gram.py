"""The fast route: the same factor from the Gram matrix and Cholesky, where that is safe."""

from dataclasses import replace

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrf

from .qr import EPS, Factor, norm
from .rows import Rows, factor_of
from .svd import Spectrum
from .threads import single_threaded_blas

# The largest error estimate that is accepted. It adds up the errors of all m ≥ 100 directions,
# and the tests find the coefficients within 1e-6 of the QR route's.
TOLERANCE = 1e-4
LEAST_WIDTH = 100


def squaring_error(factor: Factor, offset: np.ndarray | float = 0) -> float:
    """Estimate the relative harm of rounding CᵀC, where C is H less ``offset`` in each row.

    Rounding moves CᵀC by about ε‖C‖², and so moves its eigenvalues, and the solution, by at
    most about ε‖C‖²‖R⁻¹‖² of themselves (Frobenius norms).
    """
    size = norm(factor.H[1:]) ** 2 + factor.weight * np.sum((factor.means[0] - offset) ** 2)
    return EPS * float(size) * factor.inverse_norm * factor.inverse_norm


def gram_factor(rows: Rows, leverage_limit: float | None) -> tuple[Factor, bool] | None:
    """Return the factor, and whether every leverage is proved to be below the limit.

    Returns None where squaring would lose digits that matter, or save no time worth having.
    """
    n, k = len(rows), 1 + rows.m
    if rows.m < LEAST_WIDTH or n < 2 * k or n * k**2 < 1e8:
        return None
    sample = replace(rows, weights=None).block(slice(None, None, max(1, n // 256)))
    if not _promising(sample[:, 1:k]):
        return None
    # Taking a rough mean off first spares the Gram matrix its largest eigenvalue.
    shift = np.concatenate([[0], sample[:, 1:].mean(axis=0)])
    grams = rows.lanes(_add_gram, "Gram matrix", shift)
    total = sum(grams[1:], grams[0])
    with single_threaded_blas():
        R = _cholesky(total, k)
        if R is None:
            return None
        R[0] += R[0, 0] * shift
        factor = Factor(R, n, rows.m)
        if not squaring_error(factor, shift[1:k]) <= TOLERANCE:
            return None
        if leverage_limit is None:
            return factor, False
        # A row's hᵀh is part of its lane's Gram matrix. If that is below limit·total, in the
        # sense that the difference has a Cholesky factor, then h total⁻¹ hᵀ < limit.
        ceiling = leverage_limit * total[:k, :k]
        gaps = (ceiling - gram[:k, :k] for gram in grams)
        return factor, all(_lower_cholesky(gap) is not None for gap in gaps)


def gram_spectrum(factor: Factor, cutoff: float) -> Spectrum | None:
    """Return the centred spectrum from eigenvalues, which is quicker, or None if unsafe."""
    m = factor.n_columns
    safe = m >= LEAST_WIDTH and squaring_error(factor, factor.means[0]) <= TOLERANCE / 10
    if not (safe and factor.full_rank_at(cutoff)):
        return None
    H, T = factor.H[1:], factor.T[1:]
    eigenvalues, V = np.linalg.eigh(H.T @ H)
    sigma, V = np.sqrt(eigenvalues[::-1]), V[:, ::-1].copy()
    return Spectrum(sigma, V, V.T @ (H.T @ T) / sigma[:, None], norm(T[m:]) ** 2)


def _promising(sample: np.ndarray) -> bool:
    """Spare a futile pass: if a few units are already too dependent, all of them will be."""
    with single_threaded_blas():
        few = factor_of(sample[:, : len(sample) // 2])
    return squaring_error(few, few.means[0]) <= TOLERANCE


def _add_gram(gram: np.ndarray | None, A: np.ndarray) -> np.ndarray:
    return A.T @ A if gram is None else np.add(gram, A.T @ A, out=gram)


def _lower_cholesky(symmetric: np.ndarray) -> np.ndarray | None:
    """Overwrite a matrix with its Cholesky factor. Returns None unless it is positive definite."""
    L, failed = dpotrf(symmetric.T, lower=True, overwrite_a=True)
    return None if failed else L


def _cholesky(gram: np.ndarray, k: int) -> np.ndarray | None:
    """Return R for the first k columns and the targets after them, or None if singular."""
    L = _lower_cholesky(gram[:k, :k].copy())
    if L is None:
        return None
    R = np.zeros_like(gram)
    R[:k, :k] = L.T
    R[:k, k:] = solve_triangular(L, gram[:k, k:], lower=True, check_finite=False)
    # The targets may depend on each other, but only the lengths of their residuals matter.
    unexplained = gram.diagonal()[k:] - (R[:k, k:] ** 2).sum(axis=0)
    R[k:, k:] = np.diag(np.sqrt(np.maximum(unexplained, 0)))
    return R
