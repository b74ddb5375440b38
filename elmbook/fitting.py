"""The one way from a checked table to a fitted model: draw, solve, and hand over for review."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ._rows import gross
from ._rows.choice import HARM, Solution, choose
from ._rows.repeats import Repeats
from ._rows.routes import Design
from ._rows.table import Table
from ._support import checks
from ._support.activations import BOUNDS, Activation
from ._support.memory import bytes_needed, check_memory
from .findings import Finding, alarms
from .findings.causes import ADVICE
from .findings.ranges import Ranges
from .layers import HiddenLayers, Init, layer_kind, layer_widths
from .linalg.ridge import Solver
from .scaling import SCALINGS, fit_scaling

MOST_GROSS = 0.1  # If a greater share of the rows is gross, they may be anchors too.


@dataclass(eq=False, repr=False)
class Settings:
    """The parameters of an estimator."""

    n_hidden: int | tuple[int, ...] | None = 500
    _: KW_ONLY
    init: Init = "anchored"
    scale: float = 1.0
    activation: Activation = "sigmoid"
    alpha: float | str = "loo"
    cv: Any = None
    cutoff: float | None = None
    input_scaling: str | None = "robust"
    fit_intercept: bool = True
    direct_link: bool = False
    progress: bool = False
    random_state: checks.Seed = None

    def _check(self) -> None:
        checks.check_number("scale", self.scale, above=0)
        if not callable(self.activation):
            checks.check_choice("activation", self.activation, BOUNDS, "a function")
        if isinstance(self.alpha, str | None):
            checks.check_choice("alpha", self.alpha, ("loo", "gcv"), "a number")
        else:
            checks.check_number("alpha", self.alpha, at_least=0)
        checks.check_cutoff(self.cutoff)
        checks.check_choice("input_scaling", self.input_scaling, SCALINGS)
        for flag in ("fit_intercept", "direct_link", "progress"):
            checks.check_choice(flag, getattr(self, flag), (True, False))


class Inputs(NamedTuple):
    """What a model knows of its inputs, and carries from one batch of a stream to the next."""

    hidden: HiddenLayers
    ranges: Ranges
    repeats: Repeats


def fit(
    settings: Settings, table: Table, inputs: Inputs | None
) -> tuple[Inputs, alarms.Review]:
    """Fit a table, or add it to the stream whose ``inputs`` these are."""
    _check_memory(settings, table)
    hidden, ranges, repeats = inputs or draw(settings, table)
    solver = Solver(bool(settings.fit_intercept), settings.cutoff)
    table, solution, of_rows = solve(settings, table, hidden, solver, repeats)
    ranges = ranges.after(table.sample.X)
    if table.earlier:
        of_rows += ranges.drift(table.n_rows, np.isinf(hidden.spread), table.column_names)
    advice = ADVICE[layer_kind(settings.init) if hidden.layers else "none"]
    validated, scaling = isinstance(settings.alpha, str), settings.input_scaling
    review = alarms.Review(table, hidden, solver, solution, of_rows, validated, scaling, advice)
    return Inputs(hidden, ranges, solution.repeats), review


def draw(settings: Settings, table: Table) -> Inputs:
    """Fit the scaling, and draw the layers on the rows that are not gross."""
    X = np.asfortranarray(table.sample.X, dtype=float)  # one layout, so that sums round alike
    widths, scaling = layer_widths(settings.n_hidden, settings.init), settings.input_scaling
    centre, spread = fit_scaling(X, scaling, more_to_come=table.streaming)
    if scaling == "robust":
        far = gross.gross_in_x(table, centre, spread)(table.sample)
        X = X[~far] if 0 < far.mean() <= MOST_GROSS else X
    hidden = HiddenLayers(centre, spread, (), settings.activation, settings.direct_link)
    hidden = hidden.drawn(X, widths, settings.random_state, settings.init, settings.scale)
    fitted = bool(widths and (scaling or settings.init == "anchored"))
    return Inputs(hidden, Ranges.of(X, spread, fitted), Repeats())


def solve(
    settings: Settings, table: Table, hidden: HiddenLayers, solver: Solver, repeats: Repeats
) -> tuple[Table, Solution, list[Finding]]:
    """Solve for all the rows. If some are gross, solve without them too, to see their harm."""
    design = Design(hidden, table.targets, hidden.n_columns, _n_targets(table))
    solved = partial(choose, design=design, solver=solver, repeats=repeats)
    solution, found = solved(table, settings.alpha), []
    # Declared folds and a given ridge are obeyed to the letter.
    free = isinstance(settings.alpha, str) and not table.folds

    in_x = gross.gross_in_x(table, hidden.centre, hidden.spread)
    if settings.input_scaling == "robust" and (far := in_x(table.sample)).any():
        found += [alarms.far_inputs(table.names(far))]
        if free and 2 * far.sum() < table.n_rows:
            rest = table.without(in_x)
            alone = solved(rest, settings.alpha)
            with_all, on_their_own = gross.errors_on(rest, design, solution, alone)
            harm = with_all - on_their_own
            if table.worst(harm) > HARM / 2:  # only then can another pass change the answer
                harm = harm - gross.signal_in(table, in_x, design, solution, alone)
            if table.worst(harm) > HARM / 2:
                table, solution, found = rest, alone, [*found, alarms.ROWS_LEFT_OUT]

    if in_y := gross.gross_in_y(table):
        rest = table.without(in_y)
        alone = solved(rest, settings.alpha if free else solution.path.alphas[0])
        with_all, on_their_own = gross.errors_on(rest, design, solution, alone)
        # Their own fit may be poor too, if the same rows spoilt the layer.
        if table.worst(with_all - np.minimum(on_their_own, 2 * HARM)) > HARM:
            found += [alarms.far_targets(table.names(in_y(table.sample)))]
    return table, solution, found


def _n_targets(table: Table) -> int:
    return table.targets(table.sample.y[:0]).shape[1]


def _check_memory(settings: Settings, table: Table) -> None:
    widths, d = layer_widths(settings.n_hidden, settings.init), len(table.column_names)
    m = widths[-1] + settings.direct_link * d if widths else d
    m = table.earlier.n_columns if table.earlier else m
    triangles = 1 + 2 * table.folds.count if table.folds else 1
    rbm = layer_kind(settings.init) == "rbm"
    needed = bytes_needed(table.n_rows, d, widths, m, _n_targets(table), triangles, rbm)
    check_memory(needed, table.n_rows, max((m, *widths)))
