"""The error on unseen rows, estimated from the training rows: leave-one-out and GCV."""

from functools import partial
from typing import Any

import numpy as np

from .qr import Factor
from .ridge import RidgePath
from .rows import Rows

# Below this, 1 − leverage is mostly rounding error.
LEAST_SLACK = 1e-10


def candidate_ridges(sigma: np.ndarray) -> np.ndarray:
    """Return four ridges a decade, from one that changes nothing to one that leaves nothing."""
    if len(sigma) == 0:
        return np.array([1.0])
    # A ridge below 1e-14·σ₁² would leave the leverages to rounding error.
    low = 2 * np.log10(max(sigma[-1] / 10, sigma[0] * 1e-7))
    high = 2 * np.log10(sigma[0] * 10)
    return 10 ** (np.arange(np.ceil(4 * low), 4 * high) / 4)


def gcv_errors(path: RidgePath, factor: Factor) -> np.ndarray:
    """Return the leave-one-out errors as they would be if all leverages were equal."""
    slack = 1 - path.dof / factor.n_rows
    errors = path.rss / factor.weight / np.maximum(slack, LEAST_SLACK) ** 2
    return np.where(slack > LEAST_SLACK, errors, np.inf)


def loo_errors(path: RidgePath, factor: Factor, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each ridge, the exact leave-one-out error and the largest leverage.

    Leaving out a row turns its residual e into e / (1 − leverage), so one pass serves all.
    """
    interpolates = path.basis.shape[1] + (path.base > 0) >= factor.n_rows
    step = partial(_add_block, path, interpolates)
    shift = np.concatenate([[0], path.h_mean, path.t_mean])
    squares, largest = rows.reduce(step, _merge, "Leave-one-out", shift)
    return squares / factor.weight, largest


def _add_block(path: RidgePath, interpolates: bool, so_far: Any, A: np.ndarray) -> tuple:
    ones, H, T = np.split(A, [1, 1 + len(path.basis)], axis=1)
    Z = H @ path.basis
    shares = np.square(Z, out=H[:, : Z.shape[1]])
    leverages = path.base * ones**2 + shares @ path.gains.T
    if interpolates and path.alphas[0] == 0:
        # Residual and slack are both zero; their ratio has a limit as the ridge vanishes.
        residuals = (Z @ ((path.filters * path.gains).T * path.loads))[:, None]
        slack = np.maximum(shares @ path.gains.T**2, np.finfo(float).tiny)
    else:
        residuals = np.tensordot(Z, path.filters.T[:, :, None] * path.loads[:, None], axes=1)
        residuals -= T[:, None]
        slack = np.maximum(1 - leverages, LEAST_SLACK)
    squares = np.einsum("iat,iat->ia", residuals, residuals) / slack / slack
    result = squares.sum(axis=0), leverages.max(axis=0)
    return result if so_far is None else _merge(so_far, result)


def _merge(left: tuple, right: tuple) -> tuple:
    return left[0] + right[0], np.maximum(left[1], right[1])
