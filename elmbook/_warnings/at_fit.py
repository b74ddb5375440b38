"""Looking over a finished fit, for evidence that it will fail and for notes on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._fit.choose_alpha import Solution, Table
from .._fit.factorise import LEVERAGE_LIMIT, Design
from ..diagnostics import Report
from ..layers import dead_units
from ..linalg.qr import Factor
from . import causes
from .causes import Notes, listed

# A fit is suspect if its estimated error exceeds this multiple of the target's variance,
ERROR_LIMIT = 1.2
# or if a dead unit, on waking, would move a prediction by this many deviations of the target.
DEAD_WEIGHT_LIMIT = 1e4
GOOD_ERROR = 0.5  # A fit with less, and no warning, validates well and is given no advice.
FAR_TARGET = 4  # A target is far if it lies this many times as far out as any ordinary one.

VALIDATE = "Setting alpha='gcv' usually helps."


@dataclass(frozen=True, eq=False)
class Review:
    """A finished fit. Nothing here can change it."""

    table: Table
    design: Design
    solution: Solution
    kind: str  # of the hidden layer
    scaling: str | None
    row_names: Sequence  # of the sample
    column_names: Sequence

    @property
    def factor(self) -> Factor:
        return self.solution.factor

    def worst(self, errors: np.ndarray) -> float:
        """Return the worst target's MSE over its variance. A classifier's count together."""
        relative = errors / self.factor.error_scales(self.design.pooled)
        return float(relative.mean() if self.design.pooled else relative.max())

    @property
    def error(self) -> float:
        return self.worst([*self.solution.errors.values()][-1])

    def report(self) -> Report:
        alarms = [*self.high_error(), *self.hazards()]
        alarms = [] if alarms and self.fits_to_rounding() else alarms
        alarms += self.far_targets()
        advised = alarms or self.error >= GOOD_ERROR
        notes = tuple(" ".join(note) if advised else note[0] for note in self.notes())
        opening = (
            f"This fit may fail on new rows: {', and '.join(found for found, _ in alarms)}."
        )
        warning = " ".join([opening, *notes, *{remedy: None for _, remedy in alarms}])
        solution, total = self.solution, self.factor.error_scales(pooled=True).sum()
        errors = {name: float(each.sum() / total) for name, each in solution.errors.items()}
        return Report(
            self.factor,
            solution.cutoff,
            notes,
            alpha=float(solution.readout.path.alphas[0]),
            loo_error=errors.get("leave-one-out"),
            gcv_error=errors["GCV"],
            max_leverage=solution.max_leverage,
            warning=warning if alarms else None,
            cv_error=errors.get("cross-validated"),
            leverage_bound=LEVERAGE_LIMIT if solution.bounded else None,
            _validated=solution.readout.validated,
        )

    def notes(self) -> Notes:
        factor, hidden, X = self.factor, self.design.hidden, self.table.sample.X
        readout, squeezed = self.solution.readout, []
        if self.scaling in ("minmax", "standard") and len(X):
            squeezed = [*causes.squeeze(X, hidden.spread, self.column_names)]
        yield from squeezed
        if hidden.layers and not squeezed:
            moments = factor.means[0][: hidden.n_units], factor.variances[0][: hidden.n_units]
            yield from causes.units(*moments, hidden.bounds, self.kind)
        elif self.scaling is None and len(X):
            yield from causes.foreign_matrix(X, self.row_names)
        if not readout.validated:  # a validated ridge spends only the parameters that help
            yield from causes.crowding(readout.path.dof[0], factor.n_rows, self.kind)
        elif self.error >= 0.99 and factor.n_rows >= 50 and hidden.layers:
            cause = "It is no better than the mean: y is noise, or too intricate for the units."
            yield cause, causes.ADVICE[self.kind][1]

    def high_error(self) -> Iterator[tuple[str, str]]:
        n, readout = self.factor.n_rows, self.solution.readout
        method, errors = [*self.solution.errors.items()][-1]
        remedy = "Check for outliers." if readout.path.base else "Set fit_intercept=True."
        remedy = remedy if readout.validated else VALIDATE
        if self.error == np.inf:
            # A layer far wider than n leaves GCV undefined. It may be sound all the same.
            if n > 1 and self.factor.n_columns < 2 * n:
                yield "it has a free parameter for every row", remedy
        # Even the mean has a leave-one-out error of (n / (n − 1))² times the variance.
        elif self.error * (1 - 1 / n) ** 2 > ERROR_LIMIT:
            size = f"{self.error:.1f}" if self.error <= 100 else "over 100"
            worst = np.argmax(errors / self.factor.error_scales(False))
            target = "the target" if readout.pooled or self.design.t == 1 else f"target {worst}"
            yield f"its {method} error is {size} times the variance of {target}", remedy

    def hazards(self) -> Iterator[tuple[str, str]]:
        """Look for what only a validated ridge would have kept in check."""
        factor, hidden, readout = self.factor, self.design.hidden, self.solution.readout
        if readout.validated:
            return
        far_wider = factor.n_columns >= 2 * factor.n_rows
        if (self.solution.max_leverage or 0) > LEVERAGE_LIMIT and not far_wider:
            yield f"a training row has leverage above {LEVERAGE_LIMIT}", VALIDATE
        dead = np.flatnonzero(dead_units(factor.means[0][: hidden.n_units], hidden.bounds))
        squares = readout.coefficients()[0][dead] ** 2
        if self.worst(squares.max(axis=0, initial=0)) > DEAD_WEIGHT_LIMIT**2:
            size = f"over {DEAD_WEIGHT_LIMIT:,.0f} target deviations"
            yield f"a dead unit's weight is {size}", VALIDATE

    def far_targets(self) -> Iterator[tuple[str, str]]:
        """Name the targets that lie beyond a wide gap, if the fit's errors swamp the others.

        They stay in the fit, since least squares cannot tell a typo from a giant.
        """
        y, earlier = self.table.sample.y, self.table.earlier
        if self.design.pooled or not len(y):
            return
        T = self.design.targets(y)
        if earlier and earlier.n_rows > len(T):
            centre, core = earlier.means[1], 2 * np.sqrt(earlier.variances[1])
        else:  # over the distinct values, so that a code counts once, however often it comes
            columns = [pd.unique(column) for column in T.T]
            centre = np.array([np.median(column) for column in columns])
            core = 2 * np.array([np.median(np.abs(c - np.median(c))) for c in columns])
        distances = np.maximum(np.abs(T - centre), core)
        ordered = np.sort(np.vstack([core, distances]), axis=0)
        gaps = (ordered[1:] > FAR_TARGET * ordered[:-1]) & (core > 0)
        far = distances > np.where(gaps, ordered[:-1], np.inf).min(axis=0)
        swamped = [*self.solution.errors.values()][-1] > GOOD_ERROR * core**2
        if rows := [
            self.row_names[i] for i in (far & swamped).any(axis=1).nonzero()[0].tolist()
        ]:
            evidence = f"y is far out in {listed('row', rows)}, whose errors swamp the others"
            yield evidence, "Mend or drop those rows, or fit the logarithm of y."

    def fits_to_rounding(self) -> bool:
        """A fit that matches far more rows than its rank has no misfit to magnify."""
        factor = self.factor
        exact = self.worst(self.solution.readout.path.rss[0] / factor.weight) <= 1e-16
        return exact and 2 * np.linalg.matrix_rank(factor.H, rtol=1e-13) <= factor.n_rows
