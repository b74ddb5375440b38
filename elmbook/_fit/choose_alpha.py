"""Choosing each target's ridge, by GCV, by leave-one-out or on held-out folds."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .. import method
from .._inputs.row_blocks import Block, Rows, pieces
from ..linalg.qr import Factor
from ..linalg.ridge import Solver, coordinates
from .cv_folds import by_folds
from .factorise import Design, by_gram, by_qr
from .readout import Readout


class Table(NamedTuple):
    """What a fit learns from."""

    rows: Rows
    sample: Block
    earlier: Factor | None  # the earlier batches of a stream
    streaming: bool
    roles: np.ndarray | None  # of the rows in any folds


class Factors(NamedTuple):
    whole: Factor
    bounded: bool = False  # whether every leverage was proved to be under the limit
    folds: Iterable[tuple[Factor, Factor]] | None = None  # each one's training and test rows


class Solution(NamedTuple):
    factor: Factor
    cutoff: float
    readout: Readout
    scored: np.ndarray  # alpha, dof and error, for each ridge
    errors: dict[str, np.ndarray]  # each target's MSE by each method, the most trusted last
    max_leverage: float | None
    bounded: bool


def factorise(table: Table, design: Design) -> Factors:
    if table.roles is not None:
        whole, folds = by_folds(table.rows, design, table.roles)
        return Factors(whole, folds=folds)
    factor, bounded = by_gram(table.rows, design) or (by_qr(table.rows, design), False)
    factor = table.earlier.merge(factor) if table.earlier else factor
    return Factors(factor, bounded and not table.streaming)


def choose(
    table: Table, design: Design, factors: Factors, solver: Solver, alpha: str | np.ndarray
) -> Solution:
    """Score the ridges. ``alpha`` names the method, or gives the ridge of each target."""
    factor, validated, targets = factors.whole, isinstance(alpha, str), range(design.t)
    path = solver.path(factor, None if validated else np.unique(alpha))
    exact = str(alpha) == "loo" and not table.streaming
    if factors.folds:
        scores = _held_out(factors.folds, solver, path.alphas)
    elif exact:
        scores, leverages = _left_out(table.rows, design, path, factor)
    else:
        scores = method.gcv(path, factor.weight, factor.n_rows, method.GCV_POWER)

    overall = (scores / factor.error_scales(design.pooled)).mean(axis=1)
    best = np.full(design.t, method.least(overall)) if design.pooled else method.least(scores)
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
    readout = Readout(path, chosen - first, *sizes, validated, design.pooled)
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
