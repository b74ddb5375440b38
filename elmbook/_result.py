"""What a fit leaves in the estimator. A stream puts off solving until it is asked for this."""

from typing import NamedTuple

import numpy as np

from ._fit.choose_alpha import Problem, solve
from ._fit.factorise import LEVERAGE_LIMIT
from ._fit.readout import Readout
from ._utils.warning import warn
from ._warnings.at_fit import FitChecks
from ._warnings.at_predict import ExtrapolationCheck
from ._warnings.categories import RankWarning
from ._warnings.in_rows import RowFindings
from .diagnostics import Report
from .linalg.qr import Factor


class Result(NamedTuple):
    readout: Readout
    scored: np.ndarray  # the columns of ``ridge_path_``
    report: Report
    check: ExtrapolationCheck | None  # a pickle of format 1 has none


class Unsolved(NamedTuple):
    problem: Problem
    findings: RowFindings
    layer_kind: str


class LazyResult:
    """A result, or what is needed to work it out. Shallow copies of a model share it."""

    def __init__(self, state: Result | Unsolved) -> None:
        self._state = state

    @property
    def factor(self) -> Factor:
        state = self._state
        return (
            state.report._factor if isinstance(state, Result) else state.problem.factors.whole
        )

    def get(self) -> Result:
        """Solve if need be, and then warn. A warning that is made an error keeps nothing."""
        state = self._state
        if isinstance(state, Result):
            return state
        solution = solve(state.problem)
        checks = FitChecks(state.problem, solution, state.findings, state.layer_kind)
        report = _report(checks)
        if report.warning:
            warn(report.warning, RankWarning)
        result = Result(
            solution.readout, solution.scored, report, ExtrapolationCheck.of(checks)
        )
        self._state = result
        return result


def _report(checks: FitChecks) -> Report:
    solution = checks.solution
    factor = checks.factor
    total_variance = factor.error_scales(pooled=True).sum()

    def relative(errors: np.ndarray | None) -> float | None:
        return None if errors is None else float(errors.sum() / total_variance)

    notes, warning = checks.notes_and_warning()
    return Report(
        factor,
        checks.cutoff,
        notes,
        alpha=float(solution.readout.path.alphas[0]),
        loo_error=relative(solution.errors.leave_one_out),
        gcv_error=relative(solution.errors.gcv),
        cv_error=relative(solution.errors.held_out),
        trimmed_error=relative(solution.errors.trimmed),
        loo_accuracy=solution.accuracy,
        baseline_accuracy=checks.baseline_accuracy,
        max_leverage=solution.max_leverage,
        leverage_bound=LEVERAGE_LIMIT if checks.problem.factors.bounded else None,
        warning=warning,
        _validated=solution.readout.validated,
    )
