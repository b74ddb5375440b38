"""Looking over a finished fit, for evidence that it will fail and for notes on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._rows.choice import HARM, LEVERAGE_LIMIT, Solution
from .._rows.gross import SPREADS
from .._rows.table import Table
from .._support.activations import dead_units
from ..layers import HiddenLayers
from ..linalg.ridge import Solver
from ..method import LEAST_RIDGE, coefficients
from ..scaling import squeezed_columns
from . import Finding, causes, listed

# A fit is suspect if its estimated error exceeds this multiple of the target's variance,
ERROR_LIMIT = 1.2
# or if a dead unit, on waking, would move a prediction by this many deviations of the target.
DEAD_WEIGHT_LIMIT = 1e4
GOOD_ERROR = 0.5  # A fit with less, and no warning, validates well and is given no advice.

VALIDATE = "Setting alpha='loo' usually helps."
EQUAL_INPUTS = (
    "If new rows will repeat these inputs, set cv=KFold(shuffle=True); if they will not, give "
    "`fit` the same `groups` label for equal inputs. A stream then takes that fit's `alpha_`."
)
ROWS_LEFT_OUT = Finding(
    "it left out rows that spoilt the fit to the rest",
    remedy="To fit every row all the same, set `cv`, or give `alpha` a number.",
)


def far_inputs(rows: list) -> Finding:
    where = f"X is over {SPREADS} spreads out in {listed('row', rows)}"
    return Finding(cause=f"{where}, which may be an error or a code for a missing value.")


def far_targets(rows: list) -> Finding:
    evidence = f"y is far out in {listed('row', rows)}, and the other rows are fitted poorly"
    return Finding(evidence, remedy="Mend or drop those rows, or fit them apart.")


@dataclass(frozen=True, eq=False)
class Review:
    """A finished fit. Nothing here can change it."""

    table: Table
    hidden: HiddenLayers
    solver: Solver
    solution: Solution
    of_rows: list[Finding]
    validated: bool  # whether the ridge was chosen, not given
    scaling: str | None
    advice: causes.Advice

    def relative(self, errors: np.ndarray) -> np.ndarray:
        return errors / self.solution.factor.error_scales(self.table.pooled)

    def worst(self, squares: np.ndarray) -> float:
        """Return the worst target's share of the variance in a sum of squares."""
        return self.table.worst(self.relative(squares / self.solution.factor.weight))

    @property
    def error(self) -> float:
        return self.table.worst(self.relative(self.solution.errors[self.solution.trusted]))

    def findings(self) -> list[Finding]:
        alarms = [*self.high_error(), *(self.misled() if self.validated else self.hazards())]
        alarms = [] if alarms and self.fits_to_rounding() else alarms
        found = [*self.of_matrix(), *self.of_rows, *alarms]
        if self.error < GOOD_ERROR and not any(each.evidence for each in found):
            found = [each._replace(remedy="") for each in found]
        return [*found, *self.lost_classes()] or [*self.nothing_learnt()]

    def of_matrix(self) -> Iterator[Finding]:
        """Look for the causes of small singular values."""
        table, hidden = self.table, self.hidden
        factor, path = self.solution.factor, self.solution.path
        X, squeezed = table.sample.X, []
        if self.scaling in ("minmax", "standard") and len(X):
            squeezed = [table.column_names[j] for j in squeezed_columns(X, hidden.spread)]
            yield from causes.squeeze(squeezed)
        if hidden.layers:
            moments = factor.means[0][: hidden.n_units], factor.variances[0][: hidden.n_units]
            yield from causes.units(*moments, hidden.bounds, bool(squeezed), self.advice)
        elif self.scaling is None and len(X):
            ridge = (path.alphas[0] / (np.sum(factor.H**2) or 1)) ** 0.5
            smallest = max(self.solver.cutoff_for(factor), ridge)
            yield from causes.foreign_matrix(X, table.names(), factor, smallest)
        if not self.validated:  # a validated ridge spends only the parameters that help
            yield from causes.crowding(path.dof[0], factor.n_rows, self.advice)

    def high_error(self) -> Iterator[Finding]:
        n, method = self.solution.factor.n_rows, self.solution.trusted
        remedy = "Check for outliers." if self.solver.intercept else "Set fit_intercept=True."
        remedy = remedy if self.validated else VALIDATE
        if self.error == np.inf:
            # A layer far wider than n leaves GCV undefined. It may be sound all the same.
            if n > 1 and self.hidden.n_columns < 2 * n:
                yield Finding("it has a free parameter for every row", remedy=remedy)
        # Even the mean has a leave-one-out error of (n / (n − 1))² times the variance.
        elif self.error * (1 - 1 / n) ** 2 > ERROR_LIMIT:
            size = f"{self.error:.1f}" if self.error <= 100 else "over 100"
            errors = self.relative(self.solution.errors[method])
            alone = self.table.pooled or len(errors) == 1
            target = "the target" if alone else f"target {errors.argmax()}"
            yield Finding(
                f"its {method} error is {size} times the variance of {target}", "", remedy
            )

    def hazards(self) -> Iterator[Finding]:
        """Look for what only a validated ridge would have kept in check."""
        factor, units = self.solution.factor, slice(self.hidden.n_units)
        far_wider = self.hidden.n_columns >= 2 * factor.n_rows
        if (self.solution.max_leverage or 0) > LEVERAGE_LIMIT and not far_wider:
            yield Finding(f"a training row has leverage above {LEVERAGE_LIMIT}", "", VALIDATE)
        dead = dead_units(factor.means[0][units], self.hidden.bounds)
        weights = np.abs(coefficients(self.solution.path)[0][units][dead])
        variances = factor.error_scales(self.table.pooled)
        deviations = np.sqrt(variances.sum() if self.table.pooled else variances)
        if (weights > DEAD_WEIGHT_LIMIT * deviations).any():
            size = f"over {DEAD_WEIGHT_LIMIT:,.0f} target deviations"
            yield Finding(f"a dead unit's weight is {size}", remedy=VALIDATE)

    def misled(self) -> Iterator[Finding]:
        """Look for reasons why the choice of the ridge may have gone wrong."""
        n, effective = self.solution.factor.n_rows, self.solution.factor.effective_rows
        if effective < min(5, n / 10):
            evidence = f"its weights are so uneven that {n:,} rows count as {effective:.0f}"
            yield Finding(evidence, remedy="Cap the largest weights, or give `alpha` a number.")
        elif self.solution.repeats.remeasured and self.solution.regrets[0] > GOOD_ERROR - HARM:
            evidence = "it took equal inputs for replicates, though they may be a panel"
            yield Finding(evidence, remedy=EQUAL_INPUTS)
        elif self.table.pooled or self.error < HARM / 2:
            return
        elif self.out_of_reach() > HARM / 4:
            evidence = f"it leaves {min(self.error, 1):.0%} of the variance unexplained"
            cause = "Part of the signal lies below the floor of the ridge's grid."
            yield Finding(evidence, cause, self.advice.steeper)
        elif self.solution.trusted != "cross-validated" and self.too_serial():
            evidence = (
                "neighbouring rows share their errors, so its estimated error may be too low"
            )
            remedy = "For a time series, set cv=TimeSeriesSplit(); for groups, pass `groups`."
            yield Finding(evidence, remedy=remedy)

    def too_serial(self) -> bool:
        """Notice rows in order that share both inputs and errors with their neighbours.

        If the two correlations multiply to ρ, n such rows are worth n(1 − ρ)/(1 + ρ) others.
        """
        run, n = self.table.sample.take(slice(1000)), self.table.n_rows
        if len(run.X) < 50:
            return False
        scores = self.scores(run.X)
        pair = np.array([scores, self.table.targets(run.y) - scores])
        pair -= pair.mean(axis=1, keepdims=True)
        lagged, squares = (pair[:, 1:] * pair[:, :-1]).sum(axis=1), (pair**2).sum(axis=1)
        rho = (lagged.clip(min=0) / np.maximum(squares, 1e-300)).prod(axis=0).max()
        return rho > 0.4 and 4 * self.solution.path.dof[0] > n * (1 - rho) / (1 + rho)

    def scores(self, X: np.ndarray) -> np.ndarray:
        beta, intercept = coefficients(self.solution.path)
        return self.hidden(X) @ beta + intercept

    def out_of_reach(self) -> float:
        """Return the variance, beyond noise, that even the least ridge of the grid would lose."""
        path, solution = self.solution.path, self.solution
        sigma = path.filters[0] / path.gains[0]
        least = LEAST_RIDGE * sigma.max(initial=0) ** 2
        lost = (least / (sigma**2 + least)) ** 2
        # Fitting a direction costs the noise in it twice: once in the fit, and once on new rows.
        unexplained = path.rss[0] - lost @ path.loads**2
        noise = 2 * unexplained * solution.repeats.copies / solution.factor.effective_rows
        return self.worst(lost @ (path.loads**2 - noise))

    def nothing_learnt(self) -> Iterator[Finding]:
        if self.error >= 0.99 and self.table.n_rows >= 50 and self.hidden.layers:
            cause = "It is no better than the mean: y is noise, or too intricate for the units."
            yield Finding("", cause, self.advice.steeper)

    def lost_classes(self) -> Iterator[Finding]:
        """Look for rare classes that lose even on their own rows."""
        classes, sample = self.table.classes, self.table.sample
        if classes is None:
            return
        rare = self.solution.factor.means[1] < 0.5 / len(classes)
        sample = sample.take(rare[self.table.codes(sample.y)])
        sample = sample.take(slice(None, None, 1 + len(sample.X) // 1000))
        codes = self.table.codes(sample.y)
        right = self.scores(sample.X).argmax(axis=1) == codes
        tried, won = (np.bincount(codes, hits, len(classes)) for hits in (None, right))
        if lost := classes[won < 0.1 * tried].tolist():
            cause = (
                f"Rare {listed('label', lost)}: hardly ever predicted, even on training rows."
            )
            yield Finding("", cause, "Use class_weight='balanced', or a dict of weights.")

    def fits_to_rounding(self) -> bool:
        """Data with no noise are safe: there is nothing for a small singular value to magnify."""
        factor = self.solution.factor
        exact = self.worst(self.solution.path.rss[0]) <= 1e-16
        return exact and 2 * np.linalg.matrix_rank(factor.H, rtol=1e-13) <= factor.n_rows
