"""Choosing each target's ridge, by GCV, by leave-one-out or on held-out folds."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .. import method
from .._inputs.row_blocks import Block, Rows, pieces
from ..linalg.qr import Factor
from ..linalg.ridge import Solver, coordinates
from .design import Design
from .factorise import Factors
from .readout import Readout
from .training_data import TrainingData


class Solution(NamedTuple):
    factor: Factor
    cutoff: float
    readout: Readout
    scored: np.ndarray  # alpha, dof and error, for each ridge
    errors: dict[str, np.ndarray]  # each target's MSE by each method, the most trusted last
    max_leverage: float | None
    bounded: bool

    @property
    def trusted_method(self) -> str:
        return list(self.errors)[-1]

    @property
    def trusted_error(self) -> np.ndarray:
        return self.errors[self.trusted_method]


def choose(
    table: TrainingData,
    design: Design,
    factors: Factors,
    solver: Solver,
    alpha: str | np.ndarray,
) -> Solution:
    """Score the ridges. ``alpha`` names the method, or gives the ridge of each target."""
    factor, validated, targets = factors.whole, isinstance(alpha, str), range(design.n_targets)
    path = solver.path(factor, None if validated else np.unique(alpha))
    exact = str(alpha) == "loo" and not table.streaming
    if factors.folds:
        scores = _held_out(factors.folds, solver, path.alphas)
    elif exact:
        scores, leverages = _left_out(table.rows, design, path, factor)
    else:
        scores = method.gcv(path, factor.weight, factor.n_rows, method.GCV_POWER)

    overall = (scores / factor.error_scales(design.classifier)).mean(axis=1)
    best = (
        np.full(design.n_targets, method.least(overall))
        if design.classifier
        else method.least(scores)
    )
    chosen = best if validated else np.searchsorted(path.alphas, alpha)
    first, largest = chosen.min(), None

    errors = {"GCV": method.gcv(path, factor.weight, factor.n_rows)[chosen, targets]}
    if exact and not factors.folds:
        errors["leave-one-out"], largest = scores[chosen, targets], float(leverages[first])
    elif not (table.streaming or factors.bounded):
        used, places = np.unique(chosen, return_inverse=True)
        left_out, leverages = _left_out(table.rows, design, path.only(used), factor)
        largest = float(leverages[0])
        if np.isfinite(left_out[places, targets]).all():
            errors["leave-one-out"] = left_out[places, targets]
    if factors.folds:
        errors["cross-validated"] = scores[chosen, targets]

    scored = np.column_stack([path.alphas, path.dof, overall])
    if validated:
        path = method.with_the_mean(path.only(np.arange(first, len(path.alphas))))
    sizes = factor.n_rows, factor.mean_weight
    readout = Readout(path, chosen - first, *sizes, validated, design.classifier)
    bounded = factors.bounded and not exact
    return Solution(
        factor, solver.cutoff_for(factor), readout, scored, errors, largest, bounded
    )


def _held_out(folds: Iterable, solver: Solver, alphas: np.ndarray) -> np.ndarray:
    """Return the MSE (ridges × targets) on the folds' test rows."""
    squares, weight = np.zeros(1), 0.0
    for train, test in folds:
        if train.n_rows and test.n_rows:
            path = solver.by_svd(train, alphas)
            squares = squares + method.held_out(path, test.R[:, :1], test.H, test.T)
            weight += test.weight
    if not weight:
        raise ValueError("No fold of cv has rows of positive weight on both of its sides.")
    return squares / weight


def _left_out(
    rows: Rows, design: Design, path: method.RidgePath, factor: Factor
) -> tuple[np.ndarray, np.ndarray]:
    """Pass over the rows, for the leave-one-out MSE and each ridge's largest leverage."""
    shift, m = np.concatenate([[0], path.h_mean, path.t_mean]), factor.n_columns

    def summary(block: Block) -> tuple:
        A = design.matrix(block, shift, "F" if path.triangular else "C")
        Z, T, weights = coordinates(path, A[:, 1 : 1 + m]), A[:, 1 + m :], A[:, 0] ** 2
        parts = pieces(len(A), m + path.rss.size, size=4)
        found = [
            method.leave_one_out(path, Z[p], T[p], weights[p], factor.n_rows) for p in parts
        ]
        return functools.reduce(merge, found, (0, 0))

    def merge(left: tuple, right: tuple) -> tuple:
        return left[0] + right[0], np.maximum(left[1], right[1])

    squares, leverages = rows.gather(summary, merge, "Leave-one-out", m)
    return squares / factor.weight, leverages
