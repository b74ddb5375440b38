"""The whole method, as pure functions on arrays: the estimators call them, the book prints them.

A triangle has the same sums of squares as its rows, so H and T may be the columns of a QR
factorisation's R. Blocks, threads and Dask only make that R, and add up errors.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg

from ._support.activations import Activation, activate

LEAST_RIDGE = 1e-14  # of σ₁². A smaller one would leave the leverages to rounding error.
LEAST_SLACK = 1e-10  # Below this, 1 − leverage is mostly rounding error.
FLOOR = 1 / 3  # of the evidence's ridge, which is too large if the model is too simple.


def hidden_layer(X: np.ndarray, W: np.ndarray, b: np.ndarray, g: Activation) -> np.ndarray:
    """Return H = g(XW + b)."""
    G = X @ W
    G += b
    return activate(G, g)


def svd(A: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the thin U, σ and Vᵀ."""
    try:
        return np.linalg.svd(A, full_matrices=False)
    except np.linalg.LinAlgError:
        # Divide and conquer is fast but can fail to converge; QR iteration is slow but sure.
        return scipy.linalg.svd(A, full_matrices=False, lapack_driver="gesvd")


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The problem Hβ ≈ T in the coordinates where it is diagonal: σⱼ(Vᵀβ)ⱼ ≈ (UᵀT)ⱼ."""

    sigma: np.ndarray  # the r singular values that are kept
    V: np.ndarray  # m × r
    loads: np.ndarray  # UᵀT, r × t
    leftover: np.ndarray  # for each target, the sum of squares that no β can explain


def decompose(H: np.ndarray, T: np.ndarray, cutoff: float, removed: float = 0) -> Spectrum:
    """Diagonalise Hβ ≈ T. If H was centred, ``removed`` is the norm of what that took away."""
    U, sigma, Vt = svd(H)
    # Rounding errors are relative to H before centring, so the cutoff must be too.
    rank = int((sigma > cutoff * np.hypot(sigma.max(initial=0), removed)).sum())
    loads = U[:, :rank].T @ T
    residual = T - U[:, :rank] @ loads
    leftover = np.einsum("ij,ij->j", residual, residual)
    return Spectrum(sigma[:rank], Vt[:rank].T, loads, leftover)


def ridge_filter(sigma: np.ndarray, alpha: float | np.ndarray) -> np.ndarray:
    """Return σ/(σ² + α), which is 1/σ at α = 0. A column of ridges gives a row for each."""
    root = np.hypot(sigma, np.sqrt(alpha))  # σ² itself could underflow
    return sigma / root / root


def solve(spectrum: Spectrum, alpha: float = 0) -> np.ndarray:
    """Return the shortest β that minimises ‖Hβ − T‖² + α‖β‖²."""
    return spectrum.V @ (ridge_filter(spectrum.sigma, alpha)[:, None] * spectrum.loads)


@dataclass(frozen=True, eq=False)
class RidgePath:
    """The solutions for several ridges, in a basis that they share.

    A row h has the coordinates z = (h − h_mean)·basis. Under ridge number a, its prediction is
    t_mean + (z ∘ filters[a])·loads, and its leverage is base + z²·gains[a].
    """

    alphas: np.ndarray
    basis: np.ndarray  # m × r
    loads: np.ndarray  # r × t
    filters: np.ndarray  # a row for each ridge
    gains: np.ndarray  # a row for each ridge
    rss: np.ndarray  # the residual sum of squares, for each ridge and target
    dof: np.ndarray  # the sum of the training leverages for each ridge
    h_mean: np.ndarray  # these three are zero without an intercept
    t_mean: np.ndarray
    base: float
    triangular: bool = False  # whether the basis is

    def only(self, chosen: list[int] | np.ndarray) -> "RidgePath":
        per_ridge = ("alphas", "filters", "gains", "rss", "dof")
        return replace(self, **{name: getattr(self, name)[chosen] for name in per_ridge})


def ridge_path(
    spectrum: Spectrum, alphas: np.ndarray, h_mean: np.ndarray, t_mean: np.ndarray, base: float
) -> RidgePath:
    """Solve for every ridge at once. With an intercept, ``base`` is 1 over the total weight."""
    filters = ridge_filter(spectrum.sigma, alphas[:, None])
    gains = filters / spectrum.sigma
    rss = spectrum.leftover + (alphas[:, None] * gains) ** 2 @ spectrum.loads**2
    dof = (base > 0) + filters @ spectrum.sigma
    V, loads = spectrum.V, spectrum.loads
    return RidgePath(alphas, V, loads, filters, gains, rss, dof, h_mean, t_mean, base)


def coefficients(path: RidgePath) -> tuple[np.ndarray, np.ndarray]:
    """Return β (m × t) and the intercepts, for the first ridge."""
    beta = path.basis @ (path.filters[0][:, None] * path.loads)
    return beta, path.t_mean - path.h_mean @ beta


def leverage(path: RidgePath, H: np.ndarray) -> np.ndarray:
    """Return h(HᵀH + αI)†hᵀ for each of some rows h, for the first ridge."""
    centred = H - path.h_mean
    Z = centred @ path.basis
    total = path.base + Z**2 @ path.gains[0]
    if path.alphas[0] > 0 and Z.shape[1] < H.shape[1]:
        # In the directions that no training row took, HᵀH + αI is just α.
        total += ((centred - Z @ path.basis.T) ** 2).sum(axis=1) / path.alphas[0]
    return total


def ridge_grid(sigma: np.ndarray) -> np.ndarray:
    """Return four ridges a decade, up to one that leaves nothing of the fit."""
    if len(sigma) == 0:
        return np.array([1.0])
    top = 2 * np.log10(sigma[0])
    return 10 ** (np.arange(np.ceil(4 * (top + np.log10(LEAST_RIDGE))), 4 * (top + 2)) / 4)


def log_evidence(path: RidgePath, n: float, pooled: bool = False) -> np.ndarray:
    """Return log p(T | α) for each ridge, up to a constant, from n independent rows.

    The noise has the variance s² and the weights s²/α, with s² at its likeliest. Each target
    has its own s², unless they are ``pooled``.
    """
    squares = path.rss + (path.alphas[:, None] * path.filters**2) @ path.loads**2  # + α‖β‖²
    squares = squares.mean(axis=1, keepdims=True) if pooled else squares
    misfit = np.log(np.maximum(squares, 1e-300)).mean(axis=1)
    complexity = -np.log(path.alphas[:, None] * path.gains).sum(axis=1)  # Σ log(1 + σ²/α)
    return -((n - (path.base > 0)) * misfit + complexity) / 2


def above_floor(path: RidgePath, n: float, pooled: bool = False) -> np.ndarray:
    """Mark the ridges that may be chosen: none lies far below the evidence's own."""
    if len(path.alphas) == 1:
        return np.array([True])
    return path.alphas >= FLOOR * path.alphas[log_evidence(path, n, pooled).argmax()]


def gcv(path: RidgePath, weight: float, n: float) -> np.ndarray:
    """Return the left-out MSE (ridges × targets) of n rows whose leverages are all equal."""
    slack = 1 - path.dof[:, None] / n
    errors = path.rss / weight / np.maximum(slack, LEAST_SLACK) ** 2
    return np.where(slack > LEAST_SLACK, errors, np.inf)


def leave_one_out(
    path: RidgePath, Z: np.ndarray, T: np.ndarray, weights: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the summed squares of some rows' left-out residuals, and their largest leverage.

    Z and T are centred, weighted rows out of the n in all. Axis 0 of each result is the ridge.
    """
    squared = Z**2
    leverages = path.base * weights[:, None] + squared @ path.gains.T
    if Z.shape[1] + (path.base > 0) < n:
        e = fitted(Z, path.filters, path.loads)
        e -= T[:, None]
        slack = np.where(1 - leverages > LEAST_SLACK, 1 - leverages, np.nan)
    else:
        # The units can fit every row, so e and 1 − ℓ are multiples of α, which may be zero. It
        # cancels in their ratio, and both are found without it.
        inverse_sigma = path.gains[0] / path.filters[0]
        e = fitted(Z, path.gains * inverse_sigma, path.loads)
        slack = np.maximum(squared @ (path.gains * inverse_sigma * inverse_sigma).T, 1e-300)
    e /= slack[:, :, None]  # the theorem: a left-out row is missed by e / (1 − ℓ)
    squares = np.einsum("iat,iat->at", e, e)
    return np.where(np.isnan(squares), np.inf, squares), leverages.max(axis=0, initial=0)


def fitted(Z: np.ndarray, filters: np.ndarray, loads: np.ndarray) -> np.ndarray:
    """Return the centred predictions (rows × ridges × targets) at the coordinates Z."""
    return np.tensordot(Z, filters.T[:, :, None] * loads[:, None], axes=1)


def held_out(path: RidgePath, ones: np.ndarray, H: np.ndarray, T: np.ndarray) -> np.ndarray:
    """Return the summed squared errors (ridges × targets) on other weighted rows [1 H T]."""
    Z, T = (H - ones * path.h_mean) @ path.basis, T - ones * path.t_mean
    return np.array([((Z * f @ path.loads - T) ** 2).sum(axis=0) for f in path.filters])


def least(errors: np.ndarray) -> int:
    """Return the place of the least error; among equals, that of the largest ridge."""
    return len(errors) - 1 - int(errors[::-1].argmin())
