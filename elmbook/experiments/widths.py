"""The number of units (§4.2): its trial, its figure and its claims."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone

from .._inputs.validation import check_number
from ..datasets import load_house_prices
from ..display import band, digits, panels, spread
from ..display.style import EIGENVALUE
from ..estimators import ELMRegressor
from ..layers import DISTRIBUTIONS, draw_layers
from ..linalg import sweep_widths, triangle_of
from .claims import Results, Settings, claim
from .running import Split, experiment, is_plain, layer_settings, run_trials, split, trial_seeds

PAPER_WIDTH = {"best": 80, "eigenvalue": 7.5e-6}
TEN_COLUMNS = [
    "Gr_Liv_Area", "Total_Bsmt_SF", "Garage_Cars", "Garage_Area", "Year_Built",
    "Full_Bath", "First_Flr_SF", "TotRms_AbvGrd", "Year_Remod_Add", "Lot_Area",
]  # fmt: skip


def width_curve(data: Split, widths: list[int], seed: int, **settings: Any) -> Iterator[dict]:
    """Score the paper's model at each width, adding units to one layer."""
    H, H_test = map(
        draw_layers(data.X, (max(widths),), seed, **settings), (data.X, data.X_test)
    )
    R = triangle_of(H, k=H.shape[1])
    for m, solution in zip(widths, sweep_widths(H, data.y, widths), strict=True):
        yield {
            "units": m,
            "eigenvalue": np.linalg.svdvals(R[:m, :m])[-1] ** 2,
            "mse": np.mean((H_test[:, :m] @ solution.coef - data.y_test) ** 2),
        }


def refitted_curve(data: Split, widths: list[int], model: ELMRegressor) -> Iterator[dict]:
    """Score any model at each width, fitting it afresh."""
    for m in widths:
        predicted = model.set_params(n_hidden=m).fit(data.X, data.y).predict(data.X_test)
        yield {
            "units": m,
            "eigenvalue": model.report_.smallest_eigenvalue,
            "mse": np.mean((predicted - data.y_test) ** 2),
        }


@experiment(load_house_prices, n_hidden=150)
def width(seed: int, progress: bool, X: Any, y: Any, model: ELMRegressor) -> pd.DataFrame:
    """Fit every width from 10 to 150 in two settings, on 50 splits.

    The reduced one has ten columns (of your own table, the first) and at most 1,000 rows.
    ``n_hidden`` sets the greatest width. A model that is more than a bare pseudoinverse on
    independent units is fitted at every tenth width.
    """
    check_number("n_hidden", model.n_hidden, min_val=10, whole=True)
    widths = list(range(10, cast(int, model.n_hidden) + 1))
    names = list(getattr(X, "columns", []))
    ten = [names.index(c) for c in TEN_COLUMNS] if set(TEN_COLUMNS) <= set(names) else slice(10)

    def trials(seed: int) -> Iterator[dict]:
        plain = split(X, y, seed)
        reduced = split(np.asarray(X, float)[:, ten], y, seed, min(1000, len(plain.X) // 2))
        for setting, data in (("plain", plain), ("reduced", reduced)):
            if is_plain(model) and str(model.init) in DISTRIBUTIONS:
                curve = width_curve(data, widths, seed, **layer_settings(model))
            else:
                curve = refitted_curve(
                    data, widths[::10], clone(model).set_params(random_state=seed)
                )
            shape = dict(zip(("rows", "columns"), data.X.shape, strict=True))
            yield from ({"seed": seed, "setting": setting, **shape, **row} for row in curve)

    return run_trials(trials, trial_seeds(seed, 50), "width", progress)


def width_figure(fits: pd.DataFrame) -> Figure:
    """The two panels of the paper's Fig. 3, in both of our settings."""
    figure, (eigenvalues, errors) = panels()
    for (setting, rows), style in zip(fits.groupby("setting"), ("-", "--"), strict=True):
        band(eigenvalues, rows, "units", "eigenvalue", label=setting, linestyle=style)
        band(errors, rows, "units", "mse", label=setting, linestyle=style)
    if not fits.attrs.get("own model"):
        eigenvalues.plot(150, PAPER_WIDTH["eigenvalue"], "k*", markersize=9, label="the paper")
    eigenvalues.set(xlabel="hidden units", ylabel=EIGENVALUE, yscale="log")
    errors.set(xlabel="hidden units", ylabel="test MSE", yscale="log")
    eigenvalues.legend(loc="lower left")
    errors.legend(loc="upper center")
    return figure


def _described(results: Results, setting: str) -> str:
    rows, columns = results["width"].query("setting == @setting")[["rows", "columns"]].iloc[0]
    afterwards = setting == "reduced" and not results["width"].attrs.get("own table")
    return f"{columns} columns and {rows:,} rows" + " (chosen afterwards)" * afterwards


def width_medians(results: Results, column: str) -> pd.DataFrame:
    return results["width"].pivot_table(column, "units", "setting", aggfunc="median")


@claim(
    "Fig. 3, left",
    "width#What-the-seeds-show",
    f"The smallest eigenvalue falls with width, to {digits(PAPER_WIDTH['eigenvalue'])}.",
    "The median falls at every step, and at 150 units is within a factor 10 of the paper's.",
)
def falling_eigenvalue(results: Results) -> Settings:
    for name, medians in width_medians(results, "eigenvalue").items():
        falls = (medians.diff() < 0).sum()
        steps = len(medians) - 1
        last = results["width"].query("units == 150 and setting == @name")["eigenvalue"]
        close = 0.1 < last.median() / PAPER_WIDTH["eigenvalue"] < 10
        text = f"falls at {falls} of {steps} steps, to {spread(last)}"
        yield _described(results, name), text, falls == steps and close


@claim(
    "Fig. 3, right",
    "width#What-the-seeds-show",
    f"Test error falls and then rises, suffering beyond {PAPER_WIDTH['best']} units.",
    "The median test MSE at both 10 and 150 units is over 1.1 times its least value. "
    "On the house prices, the best width is within a factor of 2 of the paper's.",
)
def u_shape(results: Results) -> Settings:
    own_table = results["width"].attrs.get("own table")
    for name, medians in width_medians(results, "mse").items():
        first, last = medians[[10, 150]] / medians.min()
        text = f"{first:.2f} and {last:.2f} times the least (at {medians.idxmin()} units)"
        near = own_table or 0.5 <= medians.idxmin() / PAPER_WIDTH["best"] <= 2
        yield _described(results, name), text, min(first, last) > 1.1 and near
