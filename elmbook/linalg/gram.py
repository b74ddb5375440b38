"""The fast route: the same factor from the Gram matrix and Cholesky, where that is safe."""

from functools import partial

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrf

from .qr import EPS, Factor, augment
from .rows import Block, Rows
from .threads import single_threaded_blas

# The largest error estimate that is accepted. It adds up the errors of all m ≥ 100 directions,
# and the tests find the coefficients within 1e-6 of the QR route's.
TOLERANCE = 1e-4


def squaring_error(factor: Factor, offset: np.ndarray | float = 0) -> float:
    """Estimate the relative harm of rounding CᵀC, where C is H less ``offset`` in each row.

    Rounding moves CᵀC by about ε‖C‖², and so moves its eigenvalues, and the solution, by at
    most about ε‖C‖²‖R⁻¹‖² of themselves (Frobenius norms).
    """
    mean, centred = factor.means[0], factor.H[1:]
    size = np.linalg.norm(centred) ** 2 + factor.weight * np.sum((mean - offset) ** 2)
    return EPS * float(size) * factor.inverse_norm * factor.inverse_norm


def gram_factor(rows: Rows, leverage_limit: float) -> tuple[Factor, bool] | None:
    """Return the factor, and whether every leverage is proved to be below the limit.

    Returns None where squaring would lose digits that matter.
    """
    sample = np.linspace(0, len(rows) - 1, min(len(rows), 256)).astype(int)
    H, T, _ = rows.block(sample)
    m = H.shape[1]
    # Taking a rough mean off first spares the Gram matrix its largest eigenvalue.
    shift = np.concatenate([[0], H.mean(axis=0), T.mean(axis=0)])
    if not _promising(H):
        return None
    grams = rows.lanes(partial(_add_gram, shift), "Gram matrix")
    total = sum(grams[1:], grams[0])
    with single_threaded_blas():
        R = _cholesky(total, 1 + m)
        if R is None:
            return None
        R[0] += R[0, 0] * shift
        factor = Factor(R, len(rows), m)
        if not squaring_error(factor, shift[1 : 1 + m]) <= TOLERANCE:
            return None
        # A row's hᵀh is part of its lane's Gram matrix. If that is below limit·total, in the
        # sense that the difference has a Cholesky factor, then h total⁻¹ hᵀ < limit.
        ceiling = leverage_limit * total[: 1 + m, : 1 + m]
        differences = ((ceiling - gram[: 1 + m, : 1 + m]).T for gram in grams)
        return factor, all(dpotrf(D, overwrite_a=True, clean=False)[1] == 0 for D in differences)


def _promising(sample: np.ndarray) -> bool:
    """Spare a futile pass: if 128 units are already too dependent, all of them will be."""
    with single_threaded_blas():
        few = Factor.of(sample[:, :128], sample[:, :0])
    return squaring_error(few, few.means[0]) <= TOLERANCE


def _add_gram(shift: np.ndarray, gram: np.ndarray | None, block: Block) -> np.ndarray:
    H, T, weights = block
    H -= shift[1 : 1 + H.shape[1]]
    A = augment(H, T - shift[1 + H.shape[1] :], weights)
    return A.T @ A if gram is None else np.add(gram, A.T @ A, out=gram)


def _cholesky(gram: np.ndarray, k: int) -> np.ndarray | None:
    """Return R for the first k columns and the targets after them, or None if singular."""
    leading, failed = dpotrf(gram[:k, :k].T)
    if failed:
        return None
    R = np.zeros_like(gram)
    R[:k, :k] = leading
    R[:k, k:] = solve_triangular(leading, gram[:k, k:], trans="T", check_finite=False)
    # The targets may depend on each other, but only the lengths of their residuals matter.
    unexplained = gram.diagonal()[k:] - (R[:k, k:] ** 2).sum(axis=0)
    R[k:, k:] = np.diag(np.sqrt(np.maximum(unexplained, 0)))
    return R
