"""The fast route: the same factor from the Gram matrix and Cholesky, where that is safe."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrf

from .._utils.threads import single_threaded_blas
from ..method import Spectrum
from .qr import EPS, Factor, norm

# The largest error estimate that is accepted. It adds up the errors of all m ≥ 100 directions,
# and the tests find the coefficients within 1e-6 of the QR route's.
TOLERANCE = 1e-4
LEAST_WIDTH = 100


def squaring_error(factor: Factor, offset: np.ndarray | float = 0) -> float:
    """Estimate the relative harm of rounding CᵀC, where C is H less ``offset`` in each row.

    Rounding moves CᵀC by about ε‖C‖², and so moves its eigenvalues, and the solution, by at
    most about ε‖C‖²‖R⁻¹‖² of themselves (Frobenius norms).
    """
    size = norm(factor.H[1:]) ** 2 + factor.weight * np.sum((factor.h_means - offset) ** 2)
    return EPS * float(size) * factor.inverse_norm * factor.inverse_norm


def add_gram(gram: np.ndarray | None, A: np.ndarray, k: int) -> np.ndarray:
    """Add a block's AᵀA. Of the targets' products with each other, a last row keeps the squares."""
    H = A[:, :k]
    T = A[:, k:]
    gram = np.zeros((k + 1, A.shape[1])) if gram is None else gram
    gram[:k, :k] += H.T @ H
    gram[:k, k:] += H.T @ T
    gram[k, k:] += np.einsum("ij,ij->j", T, T)
    return gram


def gram_factor(gram: np.ndarray, shift: np.ndarray, n_rows: int) -> Factor | None:
    """Return the factor of rows that were summed less ``shift``, or None if digits were lost."""
    k = len(gram) - 1
    with single_threaded_blas():
        top, failed = dpotrf(gram[:k, :k].T)
        if failed:
            return None
        R = np.zeros(gram.shape, order="F")
        R[:k, :k] = top
        R[:k, k:] = solve_triangular(top, gram[:k, k:], trans="T", check_finite=False)
    R[k, k:] = np.sqrt(np.maximum(gram[k, k:] - (R[:k, k:] ** 2).sum(axis=0), 0))
    R[0] += R[0, 0] * shift
    factor = Factor(R, n_rows, k - 1)
    return factor if squaring_error(factor, shift[1:k]) <= TOLERANCE else None


def leverages_below(limit: float, parts: list[np.ndarray], whole: np.ndarray) -> bool:
    """Try to prove, from the Gram matrices of parts of the rows, that no leverage reaches a limit.

    A row's hᵀh is a term of its part. If the part is below limit·whole, in the sense that the
    difference has a Cholesky factor, then h whole⁻¹ hᵀ < limit.
    """
    k = len(whole) - 1
    gaps = (limit * whole[:k, :k] - part[:k, :k] for part in parts)
    return all(map(_is_positive_definite, gaps))


def _is_positive_definite(A: np.ndarray) -> bool:
    with single_threaded_blas():
        _, failed = dpotrf(A.T, lower=True, overwrite_a=True)
    return not failed


def gram_spectrum(factor: Factor, T: np.ndarray) -> Spectrum | None:
    """Return the centred spectrum from eigenvalues, in half an SVD's time, if that is safe."""
    m = factor.n_columns
    if m < LEAST_WIDTH or not squaring_error(factor, factor.h_means) <= TOLERANCE:
        return None
    H = factor.H[1:]
    eigenvalues, V = np.linalg.eigh(H.T @ H)
    sigma = np.sqrt(eigenvalues[::-1])
    V = V[:, ::-1].copy()
    UtT = V.T @ (H.T @ T) / sigma[:, None]
    return Spectrum(sigma, V, UtT, leftover=(T[m:] ** 2).sum(axis=0))
