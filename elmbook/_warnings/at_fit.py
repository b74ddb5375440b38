"""Checks of a finished fit, for evidence that it will fail and for notes on the likely cause."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from .._fit.choose_alpha import Problem, Solution
from .._fit.factorise import LEVERAGE_LIMIT
from ..layers import dead_units
from ..linalg.qr import Factor
from . import causes
from .causes import Note, listed
from .in_rows import RowFindings

# A fit is suspect if its estimated error exceeds this multiple of the target's variance,
ERROR_LIMIT = 1.2
# or if a saturated unit's weight exceeds this many standard deviations of the target.
SATURATED_WEIGHT_LIMIT = 1e4
GOOD_ERROR = 0.5  # A fit with less, and no warning, validates well and is given no advice.

VALIDATE = "Setting alpha='loo' usually helps."


class Alarm(NamedTuple):
    evidence: str
    remedy: str


@dataclass(frozen=True, eq=False)
class FitChecks:
    """A finished fit, and the questions that we ask of it. Nothing here can change it."""

    problem: Problem
    solution: Solution
    findings: RowFindings
    layer_kind: str

    @property
    def factor(self) -> Factor:
        return self.problem.factors.whole

    @property
    def cutoff(self) -> float:
        return self.problem.solver.cutoff_for(self.factor)

    @property
    def baseline_accuracy(self) -> float | None:
        """The accuracy of always naming the commonest class."""
        return float(self.factor.t_means.max()) if self.problem.design.classifier else None

    def worst(self, errors: np.ndarray) -> float:
        return self.factor.worst_error(errors, self.problem.design.classifier)

    @property
    def error(self) -> float:
        _, errors = self.solution.errors.trusted
        return self.worst(errors)

    @property
    def untrimmed_error(self) -> float:
        """An estimate that trimming does not flatter, and that no outlying input can spoil."""
        errors = self.solution.errors
        return self.worst(errors.gcv if errors.held_out is None else errors.held_out)

    def notes_and_warning(self) -> tuple[tuple[str, ...], str | None]:
        alarms = self.alarms()
        advised = alarms or max(self.error, self.untrimmed_error) >= GOOD_ERROR
        notes = tuple(str(note) if advised else note.cause for note in self.notes())
        if not alarms:
            return notes, None
        evidence = ", and ".join(alarm.evidence for alarm in alarms)
        remedies = dict.fromkeys(alarm.remedy for alarm in alarms)
        return notes, " ".join(
            [f"This fit may fail on new rows: {evidence}.", *notes, *remedies]
        )

    def alarms(self) -> list[Alarm]:
        alarms = [*self.high_error()]
        if not self.solution.readout.validated:  # a validated α keeps these in check
            alarms += [*self.lone_row(), *self.saturated_unit()]
        if alarms and self.fits_to_rounding():
            alarms = []
        return [*alarms, *self.outliers_in_y()]

    def notes(self) -> Iterator[Note]:
        hidden = self.problem.design.hidden
        readout = self.solution.readout
        yield from self.findings.on_inputs
        if hidden.layers and not self.findings.on_inputs:
            means = self.factor.h_means[: hidden.n_units]
            variances = self.factor.h_variances[: hidden.n_units]
            yield from causes.units(means, variances, hidden.bounds, self.layer_kind)
        if not readout.validated:  # a validated α spends only the parameters that help
            yield from causes.crowding(readout.path.dof[0], self.factor.n_rows, self.layer_kind)
        elif hidden.layers:
            yield from self.nothing_learnt()
        yield from self.findings.on_copies

    def nothing_learnt(self) -> Iterator[Note]:
        n = self.factor.n_rows
        if self.untrimmed_error < 0.99 or n < 50 or self.beats_the_commonest_class():
            return
        # Steeper units can help only if the rows are dense enough to show a finer pattern.
        if n >= 2 ** len(self.problem.design.hidden.centre):
            cause = "It is no better than the mean: y is noise, or too intricate for the units."
            yield Note(cause, causes.ADVICE[self.layer_kind].steeper)

    def beats_the_commonest_class(self) -> bool:
        """A classifier may rank its classes well, however large its squared error is."""
        accuracy = self.solution.accuracy
        return accuracy is not None and accuracy > (self.baseline_accuracy or 0)

    def high_error(self) -> Iterator[Alarm]:
        readout = self.solution.readout
        n = self.factor.n_rows
        method, errors = self.solution.errors.trusted
        remedy = "Check for outliers." if readout.path.base else "Set fit_intercept=True."
        remedy = remedy if readout.validated else VALIDATE
        if self.error == np.inf:
            # A layer far wider than n leaves GCV undefined. It may be sound all the same.
            if n > 1 and self.factor.n_columns < 2 * n:
                yield Alarm("it has a free parameter for every row", remedy)
        # Even the mean has a leave-one-out error of (n / (n − 1))² times the variance.
        elif self.error * (1 - 1 / n) ** 2 > ERROR_LIMIT:
            size = f"{self.error:.1f}" if self.error <= 100 else "over 100"
            worst = np.argmax(errors / self.factor.error_scales(False))
            several = self.problem.design.n_targets > 1 and not self.problem.design.classifier
            target = f"target {worst}" if several else "the target"
            yield Alarm(f"its {method} error is {size} times the variance of {target}", remedy)

    def lone_row(self) -> Iterator[Alarm]:
        far_wider = self.factor.n_columns >= 2 * self.factor.n_rows
        if (self.solution.max_leverage or 0) > LEVERAGE_LIMIT and not far_wider:
            yield Alarm(f"a training row has leverage above {LEVERAGE_LIMIT}", VALIDATE)

    def saturated_unit(self) -> Iterator[Alarm]:
        hidden = self.problem.design.hidden
        dead = np.flatnonzero(dead_units(self.factor.h_means[: hidden.n_units], hidden.bounds))
        beta, _ = self.solution.readout.coefficients
        if self.worst((beta[dead] ** 2).max(axis=0, initial=0)) > SATURATED_WEIGHT_LIMIT**2:
            size = f"over {SATURATED_WEIGHT_LIMIT:,.0f} standard deviations of the target"
            yield Alarm(f"a saturated unit's weight is {size}", VALIDATE)

    def outliers_in_y(self) -> Iterator[Alarm]:
        """Name the outlying targets, if their errors swamp the others.

        They stay in the fit, since least squares cannot tell a typo from a giant.
        """
        names = self.findings.outlier_names
        if not names:
            return
        _, errors = self.solution.errors._replace(trimmed=None).trusted  # trimming hides them
        swamped = errors > GOOD_ERROR * self.findings.radius**2
        harmful = (self.findings.outlying & swamped).any(axis=1)
        if rows := list(compress(names, harmful)):
            evidence = f"y is far out in {listed('row', rows)}, whose errors swamp the others"
            yield Alarm(evidence, "Mend or drop those rows, or fit the logarithm of y.")

    def fits_to_rounding(self) -> bool:
        """A fit that matches far more rows than its rank has no error to magnify."""
        factor = self.factor
        exact = self.worst(self.solution.readout.path.rss[0] / factor.weight) <= 1e-16
        return exact and 2 * np.linalg.matrix_rank(factor.H, rtol=1e-13) <= factor.n_rows
