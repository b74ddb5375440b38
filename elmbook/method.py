"""The whole method, as pure functions on arrays: the estimators call them, the book prints them.

The R of a QR factorisation has the same sums of squares as the rows, so H and T may be its
columns. Blocks, threads and Dask only make that R.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy.linalg
from scipy.special import expit

Activation: TypeAlias = str | Callable[[np.ndarray], np.ndarray]

ACTIVATIONS: dict[str, Callable] = {
    "sigmoid": expit,
    "tanh": np.tanh,
    "relu": partial(np.maximum, 0),
}

LEAST_ALPHA = 1e-26  # of σ₁², which an outlier can make huge. Any less is rounding error.
LEAST_SLACK = 1e-10  # Below this, 1 − leverage is mostly rounding error.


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
    picard: np.ndarray  # the Picard coefficients UᵀT, r × t
    leftover: np.ndarray  # for each target, the sum of squares that no β can explain


def decompose(H: np.ndarray, T: np.ndarray, cutoff: float, removed: float = 0) -> Spectrum:
    """Diagonalise Hβ ≈ T. If H was centred, ``removed`` is the norm of what that took away."""
    U, sigma, Vt = svd(H)
    # Rounding errors are relative to H before centring, so the cutoff must be too.
    rank = int((sigma > cutoff * np.hypot(sigma.max(initial=0), removed)).sum())
    picard = U[:, :rank].T @ T
    residual = T - U[:, :rank] @ picard
    leftover = np.einsum("ij,ij->j", residual, residual)
    return Spectrum(sigma[:rank], Vt[:rank].T, picard, leftover)


def ridge_filter(sigma: np.ndarray, alpha: float | np.ndarray) -> np.ndarray:
    """Return σ/(σ² + α), which is 1/σ at α = 0. A column of α gives a row for each."""
    root = np.hypot(sigma, np.sqrt(alpha))  # σ² itself could underflow
    return sigma / root / root


def solve(spectrum: Spectrum, alpha: float = 0) -> np.ndarray:
    """Return the shortest β that minimises ‖Hβ − T‖² + α‖β‖²."""
    return spectrum.V @ (ridge_filter(spectrum.sigma, alpha)[:, None] * spectrum.picard)


@dataclass(frozen=True, eq=False)
class RidgePath:
    """The solutions for several values of α, in a basis that they share.

    A row h has the coordinates z = (h − h_mean)·basis. Under α number a, its prediction is
    t_mean + (z ∘ filters[a])·picard, and its leverage is base + z²·gains[a].
    """

    alphas: np.ndarray
    basis: np.ndarray  # m × r
    picard: np.ndarray  # r × t
    filters: np.ndarray  # a row for each α
    gains: np.ndarray  # a row for each α
    rss: np.ndarray  # the residual sum of squares, for each α and target
    dof: np.ndarray  # the sum of the training leverages, for each α
    h_mean: np.ndarray  # these three are zero without an intercept
    t_mean: np.ndarray
    base: float
    triangular: bool = False  # whether the basis is

    def only(self, chosen: list[int] | np.ndarray) -> "RidgePath":
        per_alpha = ("alphas", "filters", "gains", "rss", "dof")
        return replace(self, **{name: getattr(self, name)[chosen] for name in per_alpha})


def ridge_path(
    spectrum: Spectrum, alphas: np.ndarray, h_mean: np.ndarray, t_mean: np.ndarray, base: float
) -> RidgePath:
    """Solve for every α at once. With an intercept, ``base`` is 1 over the total weight."""
    filters = ridge_filter(spectrum.sigma, alphas[:, None])
    gains = filters / spectrum.sigma
    rss = spectrum.leftover + (alphas[:, None] * gains) ** 2 @ spectrum.picard**2
    dof = (base > 0) + filters @ spectrum.sigma
    return RidgePath(
        alphas, spectrum.V, spectrum.picard, filters, gains, rss, dof, h_mean, t_mean, base
    )


def ridge_grid(sigma: np.ndarray) -> np.ndarray:
    """Return four values of α to a decade, up to one that leaves nothing of the fit."""
    if len(sigma) == 0:
        return np.array([1.0])
    top = 2 * np.log10(sigma[0])
    return 10 ** (np.arange(np.ceil(4 * (top + np.log10(LEAST_ALPHA))), 4 * (top + 2)) / 4)


def coefficients(
    path: RidgePath, chosen: np.ndarray | int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return β (m × t) and the intercepts, for one α, or for one α to each target."""
    beta = path.basis @ (np.atleast_2d(path.filters[chosen]).T * path.picard)
    return beta, path.t_mean - path.h_mean @ beta


def project(path: RidgePath, H: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return some rows' coordinates Z, and their leverages h(HᵀH + αI)†hᵀ (rows × α)."""
    centred = H - path.h_mean
    Z = centred @ path.basis
    leverages = path.base + Z**2 @ path.gains.T
    if Z.shape[1] < H.shape[1]:
        # In the directions that no training row took, HᵀH + αI is just α. At 0, † ignores them.
        outside = ((centred - Z @ path.basis.T) ** 2).sum(axis=1, keepdims=True)
        leverages += outside / np.where(path.alphas > 0, path.alphas, np.inf)
    return Z, leverages


def leverage(path: RidgePath, H: np.ndarray) -> np.ndarray:
    """Return the leverage of each of some rows, at the first α."""
    return project(path.only([0]), H)[1][:, 0]


def fitted(Z: np.ndarray, filters: np.ndarray, picard: np.ndarray) -> np.ndarray:
    """Return the centred predictions (rows × α × targets) at the coordinates Z."""
    return np.tensordot(Z, filters.T[:, :, None] * picard[:, None], axes=1)


# Choosing α


def left_out_residuals(
    path: RidgePath, Z: np.ndarray, T: np.ndarray, leverages: np.ndarray, n: int
) -> np.ndarray:
    """Return e / (1 − ℓ) (rows × α × targets), by which each row is missed if it is left out.

    Z and T are centred, weighted rows out of the n in all. It is NaN where rounding hides 1 − ℓ.
    """
    if Z.shape[1] + (path.base > 0) < n:
        e = fitted(Z, path.filters, path.picard)
        np.subtract(T[:, None], e, out=e)
        slack = np.where(1 - leverages > LEAST_SLACK, 1 - leverages, np.nan)
    else:
        # The units can fit every row, so e and 1 − ℓ are multiples of α, which may be zero. It
        # cancels in their ratio, and both are found without it.
        inverse_sigma = path.gains[0] / path.filters[0]
        e = fitted(Z, path.gains * inverse_sigma, path.picard)
        slack = np.maximum(Z**2 @ (path.gains * inverse_sigma * inverse_sigma).T, 1e-300)
    e /= slack[:, :, None]
    return e


def trimmed_mean(squares: np.ndarray, n_effective: float) -> np.ndarray:
    """Average over the rows, less the largest 1 + ⌊n/100⌋, so that no outlier chooses α."""
    kept = max(len(squares) - 1 - int(n_effective // 100), 1)
    means = np.partition(squares, kept - 1, axis=0)[:kept].mean(axis=0)
    return np.where(np.isnan(means), np.inf, means)


def gcv(path: RidgePath, weight: float, n: float) -> np.ndarray:
    """Return (RSS/n) / (1 − dof/n)² (α × targets): leave-one-out, were all leverages equal."""
    slack = 1 - path.dof[:, None] / n
    errors = path.rss / weight / np.maximum(slack, LEAST_SLACK) ** 2
    return np.where(slack > LEAST_SLACK, errors, np.inf)


def held_out(path: RidgePath, ones: np.ndarray, H: np.ndarray, T: np.ndarray) -> np.ndarray:
    """Return the summed squared errors (α × targets) on other weighted rows [1 H T]."""
    Z = (H - ones * path.h_mean) @ path.basis
    T = T - ones * path.t_mean
    return np.array([((Z * f @ path.picard - T) ** 2).sum(axis=0) for f in path.filters])


def least(errors: np.ndarray) -> np.ndarray:
    """Return the number of the α of least error, for each target; among equals, the largest."""
    return len(errors) - 1 - errors[::-1].argmin(axis=0)


# The fallback, for test points of unusually high leverage


class Fallback(NamedTuple):
    """The fallback's constants. The first three were tuned on real tables."""

    threshold: float = 1.25  # how unusual a test point may be, and still get exactly hβ
    variance_factor: float = 4  # how much excess leverage adds to a score
    sharpness: float = 20  # how fast a weight falls with its score
    bias_factor: float = 1


def fallback_fraction(
    leverage: np.ndarray, dof: np.ndarray, n: int, constants: Fallback
) -> np.ndarray:
    """Return ν, from 0 to 1. A left-out training row typically has 1 + ℓ = 1 / (1 − dof/n)."""
    unusualness = (1 + leverage) * np.maximum(1 - dof / n, 1e-300)
    return np.clip(unusualness - constants.threshold, 0, 1)


def mixture_scores(
    Q: np.ndarray, excess: np.ndarray, distance: np.ndarray, constants: Fallback
) -> np.ndarray:
    """Score each α (columns) for each test point (rows). A low score is good.

    ``excess`` is ℓ(α) − dof(α)/n. ``distance`` is ‖h‖, over that of a typical training row.
    """
    variance = Q * (1 + constants.variance_factor * np.maximum(excess, 0))
    bias = (Q - Q[0]) * np.maximum(distance[:, None] - 1, 0)
    return np.clip(variance + constants.bias_factor * bias, 1e-300, 1e300)


def mixture_weights(scores: np.ndarray, constants: Fallback) -> np.ndarray:
    """Weight each α by a negative power of its score. Each row's weights add up to 1."""
    odds = (scores.min(axis=1, keepdims=True) / scores) ** constants.sharpness
    return odds / odds.sum(axis=1, keepdims=True)


def objective(path: RidgePath) -> np.ndarray:
    """Return Q = RSS + α‖β‖², for each α and target."""
    return path.rss + (path.alphas[:, None] * path.filters**2) @ path.picard**2


def with_the_mean(path: RidgePath) -> RidgePath:
    """Append α = ∞, which predicts the mean. Its ``rss`` is ‖T‖²."""
    nothing = np.zeros_like(path.filters[:1])
    total = path.rss[-1] + (1 - (path.alphas[-1] * path.gains[-1]) ** 2) @ path.picard**2
    return replace(
        path,
        alphas=np.append(path.alphas, np.finfo(float).max),  # since ∞ × 0 is not 0
        filters=np.vstack([path.filters, nothing]),
        gains=np.vstack([path.gains, nothing]),
        rss=np.vstack([path.rss, total]),
        dof=np.append(path.dof, path.base > 0),
    )
