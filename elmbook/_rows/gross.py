"""Gross rows lie very far from the rest. They are suspects, until a fit without them is tried."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..method import coefficients, held_out
from .choice import HARM, Solution, left_out_squares
from .in_memory import Block
from .routes import Design
from .table import Table

SPREADS = 25  # An input is gross this far from the centre of its column,
GAP = 4  # and a target, if it lies this many times as far out as any ordinary one.

Marker: TypeAlias = Callable[[Block], np.ndarray]


def gross_in_x(table: Table, centre: np.ndarray, spread: np.ndarray) -> Marker:
    def far(block: Block) -> np.ndarray:
        return _beyond(block.X, centre, SPREADS * spread)

    if not table.pooled or not far(table.sample).any():
        return far
    shares = pd.Series(far(table.sample)).groupby(table.sample.y).mean()
    at_home = shares.index[shares >= 0.5]  # the classes that live out there
    return lambda block: far(block) & ~pd.Index(block.y).isin(at_home)


def gross_in_y(table: Table) -> Marker | None:
    """Mark a regression's far targets, unless they are too few and too near to do harm."""
    if table.pooled or not len(table.sample.y):
        return None
    T, earlier = table.targets(table.sample.y), table.earlier
    if earlier and earlier.n_rows > len(T):
        centre, core = earlier.means[1], 2 * np.sqrt(earlier.variances[1])
    else:  # over the distinct values, so that a code counts once, however often it comes
        columns = [pd.unique(column) for column in T.T]
        centre = np.array([np.median(column) for column in columns])
        core = 2 * np.array([np.median(np.abs(c - np.median(c))) for c in columns])
    distances = np.sort(np.vstack([core, np.maximum(np.abs(T - centre), core)]), axis=0)
    gaps = (distances[1:] > GAP * distances[:-1]) & (core > 0)
    reach = GAP * np.where(gaps, distances[:-1], np.inf).min(axis=0)
    far, squares = _beyond(T, centre, reach), (T - centre) ** 2
    rest = squares[~far].sum(axis=0) + (earlier.n_rows * earlier.variances[1] if earlier else 0)
    if far.sum() == table.n_rows or (squares[far].sum(axis=0) <= HARM * rest).all():
        return None
    return lambda block: _beyond(table.targets(block.y), centre, reach)


def errors_on(rest: Table, design: Design, whole: Solution, alone: Solution) -> np.ndarray:
    """Score two fits on the rest of the rows, over their variance: that to all, and their own."""
    factor = alone.factor

    def squares(fit: Solution) -> np.ndarray:
        if not rest.earlier:
            return left_out_squares(rest, design, fit.path, fit.factor.n_rows)[0][0]
        # A stream's rows cannot be left out, so large weights are charged as the rest's fit does.
        penalty = alone.path.alphas[0] * (coefficients(fit.path)[0] ** 2).sum(axis=0)
        return held_out(fit.path, factor.R[:, :1], factor.H, factor.T)[0] + penalty

    errors = np.array([squares(whole), squares(alone)]) / factor.weight
    return np.nan_to_num(errors / factor.error_scales(rest.pooled), posinf=1e100)


def signal_in(
    table: Table, far: Marker, design: Design, whole: Solution, alone: Solution
) -> np.ndarray:
    """Return what far rows explain of each other, on the scale of ``errors_on``."""
    if table.earlier:
        return np.zeros(1)  # a stream's rows cannot be left out
    theirs = table.without(lambda block: ~far(block))
    T = np.sort(table.targets(theirs.sample.y).astype(float), axis=0)
    # The shortest range that holds half the targets is 1.35 deviations, and ignores a code.
    half = (len(T) - 1) // 2
    variances = ((T[half:] - T[: len(T) - half]).min(axis=0) / 1.35) ** 2
    missed = left_out_squares(theirs, design, whole.path, whole.factor.n_rows)[0][0]
    explained = (whole.factor.weight - alone.factor.weight) * variances - missed
    return explained.clip(min=0) / alone.factor.weight / alone.factor.error_scales(table.pooled)


def _beyond(A: np.ndarray, centre: np.ndarray, reach: np.ndarray) -> np.ndarray:
    return ((centre - reach > A) | (centre + reach < A)).any(axis=1)
