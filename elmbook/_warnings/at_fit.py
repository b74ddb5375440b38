"""Checks of a finished fit, for evidence that it will fail and for notes on the likely cause."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._fit.choose_alpha import Solution
from .._fit.design import Design
from .._fit.factorise import LEVERAGE_LIMIT
from .._fit.training_data import TrainingData
from ..layers import dead_units
from ..linalg.qr import Factor
from . import causes
from .causes import Note, listed
from .outliers import outlying_targets

# A fit is suspect if its estimated error exceeds this multiple of the target's variance,
ERROR_LIMIT = 1.2
# or if a saturated unit's weight exceeds this many standard deviations of the target.
SATURATED_WEIGHT_LIMIT = 1e4
GOOD_ERROR = 0.5  # A fit with less, and no warning, validates well and is given no advice.

VALIDATE = "Setting alpha='gcv' usually helps."


class Alarm(NamedTuple):
    evidence: str
    remedy: str


@dataclass(frozen=True, eq=False)
class FitChecks:
    """A finished fit, and the questions that we ask of it. Nothing here can change it."""

    data: TrainingData
    design: Design
    solution: Solution
    layer_kind: str
    scaling: str | None
    row_names: Sequence  # of the sample
    column_names: Sequence

    @property
    def factor(self) -> Factor:
        return self.solution.factor

    def worst(self, errors: np.ndarray) -> float:
        """Return the worst target's MSE over its variance. A classifier's count together."""
        relative = errors / self.factor.error_scales(self.design.classifier)
        return float(relative.mean() if self.design.classifier else relative.max())

    @property
    def error(self) -> float:
        return self.worst(self.solution.trusted_error)

    def notes_and_warning(self) -> tuple[tuple[str, ...], str | None]:
        alarms = self.alarms()
        advised = alarms or self.error >= GOOD_ERROR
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
        yield from self.notes_on_columns()
        readout = self.solution.readout
        n = self.factor.n_rows
        if not readout.validated:  # a validated α spends only the parameters that help
            yield from causes.crowding(readout.path.dof[0], n, self.layer_kind)
        elif self.error >= 0.99 and n >= 50 and self.design.hidden.layers:
            cause = "It is no better than the mean: y is noise, or too intricate for the units."
            yield Note(cause, causes.ADVICE[self.layer_kind].steeper)

    def notes_on_columns(self) -> list[Note]:
        hidden = self.design.hidden
        X = self.data.sample.X
        squeezable = self.scaling in ("minmax", "standard") and len(X)
        if squeezable and (notes := [*causes.squeeze(X, hidden.spread, self.column_names)]):
            return notes
        if hidden.layers:
            means = self.factor.h_means[: hidden.n_units]
            variances = self.factor.h_variances[: hidden.n_units]
            return [*causes.units(means, variances, hidden.bounds, self.layer_kind)]
        if self.scaling is None and len(X):
            return [*causes.foreign_matrix(X, self.row_names)]
        return []

    def high_error(self) -> Iterator[Alarm]:
        readout = self.solution.readout
        n = self.factor.n_rows
        remedy = "Check for outliers." if readout.path.base else "Set fit_intercept=True."
        remedy = remedy if readout.validated else VALIDATE
        if self.error == np.inf:
            # A layer far wider than n leaves GCV undefined. It may be sound all the same.
            if n > 1 and self.factor.n_columns < 2 * n:
                yield Alarm("it has a free parameter for every row", remedy)
        # Even the mean has a leave-one-out error of (n / (n − 1))² times the variance.
        elif self.error * (1 - 1 / n) ** 2 > ERROR_LIMIT:
            size = f"{self.error:.1f}" if self.error <= 100 else "over 100"
            worst = np.argmax(self.solution.trusted_error / self.factor.error_scales(False))
            several = self.design.n_targets > 1 and not self.design.classifier
            target = f"target {worst}" if several else "the target"
            method = self.solution.trusted_method
            yield Alarm(f"its {method} error is {size} times the variance of {target}", remedy)

    def lone_row(self) -> Iterator[Alarm]:
        far_wider = self.factor.n_columns >= 2 * self.factor.n_rows
        if (self.solution.max_leverage or 0) > LEVERAGE_LIMIT and not far_wider:
            yield Alarm(f"a training row has leverage above {LEVERAGE_LIMIT}", VALIDATE)

    def saturated_unit(self) -> Iterator[Alarm]:
        hidden = self.design.hidden
        dead = np.flatnonzero(dead_units(self.factor.h_means[: hidden.n_units], hidden.bounds))
        beta, _ = self.solution.readout.coefficients()
        if self.worst((beta[dead] ** 2).max(axis=0, initial=0)) > SATURATED_WEIGHT_LIMIT**2:
            size = f"over {SATURATED_WEIGHT_LIMIT:,.0f} target deviations"
            yield Alarm(f"a dead unit's weight is {size}", VALIDATE)

    def outliers_in_y(self) -> Iterator[Alarm]:
        """Name the outlying targets, if their errors swamp the others.

        They stay in the fit, since least squares cannot tell a typo from a giant.
        """
        y = self.data.sample.y
        if self.design.classifier or not len(y):
            return
        outlying, radius = outlying_targets(self.design.targets(y), self.data.earlier)
        swamped = self.solution.trusted_error > GOOD_ERROR * radius**2
        places = np.flatnonzero((outlying & swamped).any(axis=1)).tolist()
        if rows := [self.row_names[i] for i in places]:
            evidence = f"y is far out in {listed('row', rows)}, whose errors swamp the others"
            yield Alarm(evidence, "Mend or drop those rows, or fit the logarithm of y.")

    def fits_to_rounding(self) -> bool:
        """A fit that matches far more rows than its rank has no error to magnify."""
        factor = self.factor
        exact = self.worst(self.solution.readout.path.rss[0] / factor.weight) <= 1e-16
        return exact and 2 * np.linalg.matrix_rank(factor.H, rtol=1e-13) <= factor.n_rows
