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


def gcv_errors(path: RidgePath, factor: Factor, copies: float = 1) -> np.ndarray:
    """Return the leave-one-out errors as they would be if all leverages were equal.

    If each row is present ``copies`` times, they are left out together.
    """
    slack = 1 - copies * path.dof / factor.n_rows
    errors = path.rss / factor.weight / np.maximum(slack, LEAST_SLACK) ** 2
    return np.where(slack > LEAST_SLACK, errors, np.inf)


def handicaps(path: RidgePath, factor: Factor) -> np.ndarray:
    """Return a factor by which each ridge's error is multiplied before the least is taken.

    On a few dozen rows a wild fit can score best by luck. The factor is 1 unless the units'
    separate contributions are a thousand times the target's variance, and it fades as 1/n.
    """
    unit_variances, target_variances = factor.variances
    squared_lengths = path.filters**2 @ (path.loads**2).sum(axis=1)
    swing = squared_lengths * unit_variances.mean() / (target_variances.sum() or np.inf)
    return np.maximum(swing / 1000, 1) ** (4 / factor.n_rows)


def loo_errors(path: RidgePath, factor: Factor, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each ridge, the exact leave-one-out error and the largest leverage.

    Leaving out a row turns its residual e into e / (1 − leverage), so one pass serves all.
    The error is infinite where a leverage is too close to 1 for that ratio to be known.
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
    if interpolates:
        # Residual and slack are both multiples of α, which is cancelled here and may be zero.
        inverses = path.gains[0] / path.filters[0]  # 1/σ
        filters, T = path.gains * inverses, 0 * T
        slack = np.maximum(shares @ (filters * inverses).T, np.finfo(float).tiny)
        unknown = np.zeros(len(filters), bool)
    else:
        filters, slack = path.filters, np.maximum(1 - leverages, LEAST_SLACK)
        unknown = (slack == LEAST_SLACK).any(axis=0)
    residuals = np.tensordot(Z, filters.T[:, :, None] * path.loads[:, None], axes=1)
    residuals -= T[:, None]
    squares = np.einsum("iat,iat->ia", residuals, residuals) / slack / slack
    result = np.where(unknown, np.inf, squares.sum(axis=0)), leverages.max(axis=0)
    return result if so_far is None else _merge(so_far, result)


def _merge(left: tuple, right: tuple) -> tuple:
    return left[0] + right[0], np.maximum(left[1], right[1])
