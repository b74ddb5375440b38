"""Choosing each target's α: by leave-one-out, by GCV or on held-out folds."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .. import method
from ..linalg.qr import Factor
from ..linalg.ridge import Solver
from .design import Design
from .factorise import Factors
from .leave_one_out import LeftOut, ValidationSample, on_all_rows
from .readout import Readout
from .training_data import TrainingData


class Problem(NamedTuple):
    """All that is needed to solve for the output weights."""

    factors: Factors
    design: Design
    solver: Solver
    alpha: str | np.ndarray  # how it is chosen, or the given α of each target
    data: TrainingData | None  # a stream keeps no rows


class Errors(NamedTuple):
    """Estimates of each target's MSE on new rows. They are None where they were not made."""

    gcv: np.ndarray
    leave_one_out: np.ndarray | None
    trimmed: np.ndarray | None
    held_out: np.ndarray | None

    @property
    def trusted(self) -> tuple[str, np.ndarray]:
        """The name and the values of the estimate by which to judge the fit."""
        if self.held_out is not None:
            return "cross-validated", self.held_out
        if self.trimmed is not None:
            return "trimmed leave-one-out", self.trimmed
        if self.leave_one_out is not None:
            return "leave-one-out", self.leave_one_out
        return "GCV", self.gcv


class Solution(NamedTuple):
    readout: Readout
    scored: np.ndarray  # a row for each α: itself, its dof and its relative error
    errors: Errors
    accuracy: float | None  # a classifier's, by leave-one-out
    max_leverage: float | None  # of all the training rows


def solve(problem: Problem) -> Solution:
    """Solve for every α, score each, and keep each target's best, or the one that was given."""
    factor = problem.factors.whole
    classifier = problem.design.classifier
    validated = isinstance(problem.alpha, str)
    path = problem.solver.path(factor, None if validated else np.unique(problem.alpha))
    gcv = method.gcv(path, factor.weight, factor.n_rows)
    sample = _validation_sample(problem, path)
    trimmed = sample.trimmed_errors() if sample else None
    held_out = _held_out(problem.factors.folds, problem.solver, path.alphas)

    scores = next(each for each in (held_out, trimmed, gcv) if each is not None)
    overall = (scores / factor.error_scales(classifier)).mean(axis=1)
    if not validated:
        chosen = np.searchsorted(path.alphas, problem.alpha)
    elif classifier:
        chosen = np.full(problem.design.n_targets, method.least(overall))
    else:
        chosen = method.least(scores)

    own = chosen, range(len(chosen))
    left_out = sample.at(chosen) if sample else _left_out(problem, path, chosen)
    resolved = left_out if left_out and np.isfinite(left_out.errors).all() else None
    errors = Errors(
        gcv=gcv[own],
        leave_one_out=resolved.errors if resolved else None,
        trimmed=None if trimmed is None else trimmed[own],
        held_out=None if held_out is None else held_out[own],
    )
    return Solution(
        Readout.of(path, chosen, factor, validated, classifier),
        scored=np.column_stack([path.alphas, path.dof, overall]),
        errors=errors,
        accuracy=resolved.accuracy if resolved and classifier else None,
        max_leverage=left_out.max_leverage
        if left_out and (not sample or sample.complete)
        else None,
    )


def _validation_sample(problem: Problem, path: method.RidgePath) -> ValidationSample | None:
    if problem.data is None or problem.factors.folds or str(problem.alpha) != "loo":
        return None
    return ValidationSample(problem.data.sample, problem.design, problem.factors.whole, path)


def _left_out(problem: Problem, path: method.RidgePath, chosen: np.ndarray) -> LeftOut | None:
    """Make the pass for the leverages, unless the rows are gone or a bound has cleared them."""
    if problem.data is None or problem.factors.bounded:
        return None
    return on_all_rows(problem.data.rows, problem.design, problem.factors.whole, path, chosen)


def _held_out(
    folds: Iterable[tuple[Factor, Factor]] | None, solver: Solver, alphas: np.ndarray
) -> np.ndarray | None:
    """Return the MSE (α × targets) on the folds' test rows."""
    if folds is None:
        return None
    squares = np.zeros(1)
    weight = 0.0
    for train, test in folds:
        if train.n_rows and test.n_rows:
            path = solver.by_svd(train, alphas)
            squares = squares + method.held_out(path, test.R[:, :1], test.H, test.T)
            weight += test.weight
    if not weight:
        raise ValueError("No fold of cv has rows of positive weight on both of its sides.")
    return squares / weight
