"""The whole method, as pure functions on arrays: the estimators call them, the book prints them.

A triangle has the same sums of squares as its rows, so H and T may be the columns of a QR
factorisation's R. Blocks, threads and Dask only make that R, and add up errors.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
import scipy.linalg
from scipy.special import expit

Activation: TypeAlias = str | Callable[[np.ndarray], np.ndarray]

ACTIVATIONS: dict[str, Callable] = {
    "sigmoid": expit,
    "tanh": np.tanh,
    "relu": partial(np.maximum, 0),
}

LEAST_RIDGE = 1e-26  # of σ₁², which a gross row can make huge. Any less is rounding error.
LEAST_SLACK = 1e-10  # Below this, 1 − leverage is mostly rounding error.

# These three were tuned on real tables.
GCV_POWER = 2.5  # Above GCV's own 2, to curb its luck on few rows.
CAUTION = 3  # How much a query's excess leverage adds to a ridge's doubt.
SHARPNESS = 20  # How fast a ridge's share of the answer falls with its doubt.


def hidden_layer(X: np.ndarray, W: np.ndarray, b: np.ndarray, g: Activation) -> np.ndarray:
    """Return H = g(XW + b)."""
    G = X @ W
    G += b
    if not callable(g):
        return ACTIVATIONS[g](G, out=G)
    H = np.asarray(g(G))
    if np.iscomplexobj(H) or H.shape != G.shape or not np.isfinite(H).all():
        raise ValueError("activation must return finite, real values, shaped like its input.")
    return H.astype(float, copy=False)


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
    V = spectrum.V
    loads = spectrum.loads
    return RidgePath(alphas, V, loads, filters, gains, rss, dof, h_mean, t_mean, base)


def ridge_grid(sigma: np.ndarray) -> np.ndarray:
    """Return four ridges a decade, up to one that leaves nothing of the fit."""
    if len(sigma) == 0:
        return np.array([1.0])
    top = 2 * np.log10(sigma[0])
    return 10 ** (np.arange(np.ceil(4 * (top + np.log10(LEAST_RIDGE))), 4 * (top + 2)) / 4)


def coefficients(
    path: RidgePath, chosen: np.ndarray | int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return β (m × t) and the intercepts, for one ridge or for one ridge to each target."""
    beta = path.basis @ (np.atleast_2d(path.filters[chosen]).T * path.loads)
    return beta, path.t_mean - path.h_mean @ beta


def project(path: RidgePath, H: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return some rows' coordinates Z, and their leverages h(HᵀH + αI)†hᵀ (rows × ridges)."""
    centred = H - path.h_mean
    Z = centred @ path.basis
    leverages = path.base + Z**2 @ path.gains.T
    if Z.shape[1] < H.shape[1]:
        # In the directions that no training row took, HᵀH + αI is just α. At 0, † ignores them.
        outside = ((centred - Z @ path.basis.T) ** 2).sum(axis=1, keepdims=True)
        leverages += outside / np.where(path.alphas > 0, path.alphas, np.inf)
    return Z, leverages


def leverage(path: RidgePath, H: np.ndarray) -> np.ndarray:
    """Return the leverage of each of some rows, for the first ridge."""
    return project(path.only([0]), H)[1][:, 0]


def unexplained(path: RidgePath) -> np.ndarray:
    """Return Q = RSS + α‖β‖², for each ridge and target."""
    return path.rss + (path.alphas[:, None] * path.filters**2) @ path.loads**2


def doubts(Q: np.ndarray, leverages: np.ndarray, dof: np.ndarray, n: int) -> np.ndarray:
    """Score each ridge for each query: its Q, raised if the query's leverage is unusual."""
    excess = np.maximum(leverages - dof / n, 0)  # over the mean leverage of a training row
    return Q * (1 + CAUTION * excess)


def shares(doubts: np.ndarray) -> np.ndarray:
    """Share each query's answer among the ridges. The least doubt gets the most."""
    doubts = doubts.clip(1e-300, 1e300)  # a constant target has none
    odds = (doubts.min(axis=1, keepdims=True) / doubts) ** SHARPNESS
    return odds / odds.sum(axis=1, keepdims=True)


def with_the_mean(path: RidgePath) -> RidgePath:
    """Append the ridge α = ∞, which predicts the mean. Its ``rss`` is ‖T‖²."""
    nothing = np.zeros_like(path.filters[:1])
    total = path.rss[-1] + (1 - (path.alphas[-1] * path.gains[-1]) ** 2) @ path.loads**2
    return replace(
        path,
        alphas=np.append(path.alphas, np.finfo(float).max),  # since ∞ × 0 is not 0
        filters=np.vstack([path.filters, nothing]),
        gains=np.vstack([path.gains, nothing]),
        rss=np.vstack([path.rss, total]),
        dof=np.append(path.dof, path.base > 0),
    )


def gcv(path: RidgePath, weight: float, n: float, power: float = 2) -> np.ndarray:
    """Return the left-out MSE (ridges × targets) of n rows whose leverages are all equal."""
    slack = 1 - path.dof[:, None] / n
    errors = path.rss / weight / np.maximum(slack, LEAST_SLACK) ** power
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
    Z = (H - ones * path.h_mean) @ path.basis
    T = T - ones * path.t_mean
    return np.array([((Z * f @ path.loads - T) ** 2).sum(axis=0) for f in path.filters])


def least(errors: np.ndarray) -> np.ndarray:
    """Return the ridge of least error, for each target; among equals, the largest."""
    return len(errors) - 1 - errors[::-1].argmin(axis=0)
