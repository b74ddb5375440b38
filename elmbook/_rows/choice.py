"""Choosing the ridge for a table: which rows are held out, and which error is least."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .. import method
from .._support.memory import block_height
from ..linalg.qr import Factor
from ..linalg.ridge import Solver, coordinates
from ..method import RidgePath, least
from .folds import by_equal_inputs
from .in_memory import Block
from .repeats import Repeats
from .routes import Design, factorise
from .table import Table

HARM = 0.1  # A loss of this share of the target's variance matters.
LEAK = 0.1  # Equal inputs matter once the units could memorise this many twins to an input.
LEVERAGE_LIMIT = 0.998  # A row with more leverage has a direction to itself.
MOST_TRUSTED_FIRST = "cross-validated", "leave-one-out", "GCV"


@dataclass(frozen=True, eq=False)
class Solution:
    factor: Factor
    path: RidgePath  # of the chosen ridge alone
    scored: np.ndarray  # alpha, dof and error, for each ridge that was scored
    errors: dict[str, np.ndarray]  # each target's MSE, by each method that applies
    max_leverage: float | None
    bounded: bool  # whether every leverage was proved to be under the limit
    repeats: Repeats
    regrets: tuple[float, float]  # its loss to another ridge, on seen inputs and on unseen ones

    @property
    def trusted(self) -> str:
        return next(name for name in MOST_TRUSTED_FIRST if name in self.errors)


def choose(
    table: Table, alpha: float | str, design: Design, solver: Solver, repeats: Repeats
) -> Solution:
    """Score the ridges by folds if there are any, else by leave-one-out, else by GCV."""
    validated = isinstance(alpha, str)
    if validated:
        repeats = repeats.after(table.sample.X, table.codes(table.sample.y))
    copies = 1 if repeats.on_a_grid else repeats.copies
    memorised = min(1, design.m * copies / table.n_rows)  # a share of the distinct inputs
    twins = validated and not table.folds and (copies - 1) * memorised > LEAK
    if folds := by_equal_inputs() if twins and not table.streaming else table.folds:
        (factor, splits), bounded = folds.factorise(table.rows, design), False
    else:  # a bound on the leverages can spare the second pass, unless the ridge needs it
        limit = None if table.streaming or alpha == "loo" else LEVERAGE_LIMIT
        factor, bounded = factorise(table.rows, design, limit)
        factor = table.earlier.merge(factor) if table.earlier else factor
    path, variances = solver.path(factor, alpha), factor.error_scales(table.pooled)

    allowed = method.above_floor(path, factor.n_rows / copies, table.pooled)

    def by_gcv(copies: float) -> np.ndarray:
        errors = method.gcv(path, factor.weight, factor.effective_rows / copies)
        return (errors / variances).mean(axis=1)

    held_out = _by_folds(solver, splits, path.alphas, declared=not twins) if folds else None
    if held_out is None:
        scores = by_gcv(copies)
    else:  # folds need no floor
        scores, allowed = (held_out / variances).mean(axis=1), np.ones_like(allowed)
    best = least(np.where(allowed, scores, np.inf))

    regrets = 0.0, 0.0
    if twins:  # will new rows repeat these inputs, or bring unseen ones?
        seen, unseen = by_gcv(1), np.nan_to_num(scores)
        for_seen = least(seen)
        on_seen, on_unseen = seen[best] - seen[for_seen], unseen[for_seen] - unseen[best]
        # The gain from fitting the seen, if about one new row in `copies` is unseen.
        gain = on_seen * (1 - 1 / copies) - on_unseen / copies
        if repeats.remeasured and (unseen[best] > 1 - HARM or gain > HARM):
            twins, copies, held_out, scores, best = False, 1, None, seen, for_seen
            allowed[:] = True  # nor does a panel, whose new rows are like its left-out ones
        regrets = (on_seen, 0) if twins else (0, on_unseen)

    errors, largest = {}, None
    if not (table.streaming or bounded):
        by_rows = alpha == "loo" and held_out is None
        tried = np.flatnonzero(allowed) if by_rows else [best]
        squares, leverages = _by_rows(table, design, path.only(tried), factor, scores[best])
        left_out = (squares / factor.weight / variances).mean(axis=1)
        at = least(left_out)
        best, largest = tried[at], float(leverages[at])
        if by_rows:
            scores[:], scores[tried[: len(left_out)]] = np.inf, left_out
        if np.isfinite(left_out[at]) and not twins:
            errors["leave-one-out"] = squares[at] / factor.weight
    if held_out is not None:
        errors["cross-validated"] = held_out[best]
    errors["GCV"] = method.gcv(path, factor.weight, factor.n_rows / copies)[best]
    shown = np.isfinite(scores) & allowed
    shown[best] = True
    scored = np.column_stack([path.alphas, path.dof, scores])[shown]
    return Solution(
        factor, path.only([best]), scored, errors, largest, bounded, repeats, regrets
    )


def _by_folds(
    solver: Solver, splits: Iterable[tuple[Factor, Factor]], alphas: np.ndarray, declared: bool
) -> np.ndarray | None:
    """Return the MSE (ridges × targets) on the folds' test rows, or None if they have none."""
    squares, weight = np.zeros(1), 0.0
    for fold, (train, test) in enumerate(splits):
        if declared and not train.n_rows:
            raise ValueError(f"Fold {fold} of cv trains only on rows of weight zero.")
        if train.n_rows and test.n_rows:
            path = solver.by_svd(train, alphas)
            squares = squares + method.held_out(path, test.R[:, :1], test.H, test.T)
            weight += test.weight
    return squares / weight if weight else None


def _by_rows(
    table: Table, design: Design, path: RidgePath, factor: Factor, guess: float
) -> tuple[np.ndarray, np.ndarray]:
    """Score the ridges by leave-one-out; in a large fit, only the first ones, which can win.

    A left-out error is at least the training error, and that grows with the ridge.
    """
    scales = factor.weight * factor.error_scales(table.pooled)
    large = table.rows.in_memory and factor.n_rows * path.loads.size * len(path.alphas) > 2e9
    training, count = (path.rss / scales).mean(axis=1), 0
    to_beat = guess if large else np.inf
    while count < (hopeful := max(int(np.sum(training <= to_beat)), 1)):
        count = min(hopeful + 1, len(training))
        found = left_out_squares(table, design, path.only(np.arange(count)), factor.n_rows)
        to_beat = (found[0] / scales).mean(axis=1).min()
    return found


def left_out_squares(
    table: Table, design: Design, path: RidgePath, n_rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Pass over the rows, for each ridge's summed left-out squares and largest leverage."""
    shift = np.concatenate([[0], path.h_mean, path.t_mean])

    def merge(left: tuple, right: tuple) -> tuple:
        return left[0] + right[0], np.maximum(left[1], right[1])

    def step(so_far: tuple | None, block: Block) -> tuple:
        A = design.matrix(block, shift, "F" if path.triangular else "C")
        roots, H, T = np.split(A, [1, 1 + design.m], axis=1)
        found = method.leave_one_out(path, coordinates(path, H), T, roots[:, 0] ** 2, n_rows)
        return found if so_far is None else merge(so_far, found)

    height = block_height(design.m, 4 * path.rss.size)
    return table.rows.reduce(step, merge, "Leave-one-out", design.m, height)
