"""The range of the random weights (§4.1): its trial, its figure and its claims."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from sklearn.base import clone

from ..datasets import load_house_prices
from ..display import BLUE, GREY, PURPLE, RED, digits, panels, spread, strips
from ..display.style import EIGENVALUE
from ..estimators import ELMRegressor
from ..layers import dead_units, draw_layers
from .claims import Results, Settings, claim
from .running import (
    Split,
    experiment,
    is_plain,
    layer_settings,
    many_fits,
    run_trials,
    split,
    trial_seeds,
)

# √5 and √10 are the paper's Normal(0, 5) and Normal(0, 10) if those numbers are variances.
SCALES = (0.01, 0.1, 1, 5**0.5, 10**0.5, 5, 10)
DRAWS = (
    ("normal", "minmax"),
    ("uniform", "minmax"),
    ("student_t", "minmax"),
    ("normal", "standard"),
)
COLOURS = {1: BLUE, 5: PURPLE, 10: RED}
BINS = np.linspace(-30, 30, 61), np.linspace(0, 1, 21)  # of the weights and the hidden values


def range_trial(data: Split, seed: int, n_hidden: int = 50, **settings: Any) -> dict:
    """Fit the paper's model once, with any parameters changed, and measure it."""
    model = ELMRegressor.paper(n_hidden, **settings | {"random_state": seed})
    if is_plain(model):  # NumPy alone is quicker
        hidden = draw_layers(data.X, (n_hidden,), seed, **layer_settings(model))
        H = hidden(data.X)
        beta, _, rank, sigma = np.linalg.lstsq(H, data.y)
        predicted = hidden(data.X_test) @ beta
    else:
        hidden = model.fit(data.X, data.y).hidden_layers_
        H = hidden(data.X)[:, : hidden.n_units]
        rank, sigma = model.report_.rank, model.report_.singular_values
        predicted = model.predict(data.X_test)
    low, high = hidden.bounds or (np.nan, np.nan)
    margin = 0.05 * (high - low)
    return {
        "saturated": np.mean((low + margin > H) | (high - margin < H))
        if high < np.inf
        else np.nan,
        "dead": dead_units(H.mean(axis=0), hidden.bounds).sum(),
        "rank": rank,
        "eigenvalue": sigma[-1] ** 2,
        "mse": np.mean((predicted - data.y_test) ** 2),
        "mse_of_mean": np.mean((data.y.mean() - data.y_test) ** 2),
    }


@experiment(load_house_prices)
def initial_range(
    seed: int, progress: bool, X: Any, y: Any, model: ELMRegressor
) -> pd.DataFrame:
    """Fit 50 units for each distribution, scaling and range, on 50 splits.

    It varies ``scale``. A model with another ``init`` or ``input_scaling`` gets only that one.
    """
    own = model.init, model.input_scaling
    draws = DRAWS if isinstance(model.init, str) and own == DRAWS[0] else [own]

    def trials(seed: int) -> Iterator[dict]:
        data = split(X, y, seed)
        for (init, scaling), scale in product(draws, SCALES):
            changes = {"init": init, "scale": scale, "input_scaling": scaling}
            found = range_trial(data, seed, **model.get_params(deep=False) | changes)
            name = init if isinstance(init, str) else getattr(init, "__name__", "given")
            yield {"seed": seed, "init": name, "scaling": str(scaling), "scale": scale, **found}

    fits = run_trials(trials, trial_seeds(seed, 50), "initial range", progress)
    fits.attrs["histograms"] = _histograms(X, y, int(fits["seed"].iloc[0]), model)
    return fits


def _histograms(X: ArrayLike, y: ArrayLike, seed: int, model: ELMRegressor) -> dict[int, list]:
    """Count the weights and the hidden values of one seed, at each range of the figure."""
    data = split(X, y, seed)
    counts = {}
    for scale in COLOURS:
        with many_fits():
            fitted = clone(model).set_params(scale=scale, random_state=seed).fit(data.X, data.y)
        hidden = fitted.hidden_layers_
        low, high = hidden.bounds or (0, 1)
        values = (hidden(data.X)[:, : hidden.n_units] - low) / min(high - low, 2)
        samples = zip((np.vstack(hidden.layers[0]), values), BINS, strict=True)
        counts[scale] = [np.histogram(*sample)[0].tolist() for sample in samples]
    return counts


def range_figure(fits: pd.DataFrame, *, X: Any = None, y: Any = None) -> Figure:
    """The four panels of the paper's Fig. 2. The histograms show the first seed."""
    histograms = fits.attrs.get("histograms")
    if not histograms and X is None:
        raise ValueError(
            "These fits have lost their histograms. Give the X and y that made them."
        )
    first = fits.iloc[0]
    histograms = histograms or _histograms(X, y, int(first["seed"]), ELMRegressor.paper(50))
    fits = fits[(fits["init"] == first["init"]) & (fits["scaling"] == first["scaling"])]
    figure, (weights, values, eigenvalues, errors) = panels(2, 2, 2.7)
    for scale, colour in COLOURS.items():
        outline = {"density": True, "histtype": "step", "color": colour, "lw": 1.5}
        for ax, bins, counts in zip((weights, values), BINS, histograms[scale], strict=True):
            ax.hist(bins[:-1], bins, weights=counts, label=f"range {scale}", **outline)
    for ax, column, gid in ((eigenvalues, "eigenvalue", "rounding"), (errors, "mse", None)):
        groups = {str(s): fits[column][fits["scale"] == s].clip(lower=1e-26) for s in COLOURS}
        strips(ax, groups, COLOURS.values(), gid=gid)
        ax.set(xlabel="range of the weights", yscale="log")
    baseline = fits["mse_of_mean"].median()
    errors.axhline(baseline, color=GREY, ls=":", label="predicting the mean")
    weights.set(xlabel="weight or bias", ylabel="density")
    values.set(xlabel="hidden value", ylabel="density")
    eigenvalues.set(ylabel=EIGENVALUE, ylim=(1e-27, 1e3))
    errors.set_ylabel("test MSE")
    weights.legend()
    errors.legend()
    return figure


def range_fits(
    results: Results, scale: float, scaling: str = "minmax", init: str = "normal"
) -> pd.DataFrame:
    return results["initial_range"].query(
        "init == @init and scaling == @scaling and scale == @scale"
    )


def _widened(results: Results, scale: float, *draw: str) -> tuple[str, bool]:
    usual = range_fits(results, 1, *draw)
    wide = range_fits(results, scale, *draw)
    fall = usual["eigenvalue"].median() / wide["eigenvalue"].median()
    spreads = [np.ptp(fits["mse"].quantile([0.1, 0.9])) for fits in (usual, wide)]
    growth = spreads[1] / spreads[0] if spreads[0] else 1
    text = f"eigenvalue divided by {digits(fall)}, spread multiplied by {digits(growth)}"
    return text, fall > 100 and growth > 10


@claim(
    "Fig. 2, upper",
    "initial-range#What-the-seeds-show",
    "With Normal(0, 5) and Normal(0, 10), most hidden values are 0 or 1.",
    "At the smaller of the two, in the median, over half the values are within 0.05 of 0 or 1.",
)
def saturation(results: Results) -> Settings:
    for reading, scale in (("standard deviation", 5), ("variance", 5**0.5)):
        shares = range_fits(results, scale)["saturated"]
        yield f"5 read as a {reading}", f"a fraction of {spread(shares)}", shares.median() > 0.5


@claim(
    "Fig. 2, lower",
    "initial-range#How-unstable",
    "Large ranges give an eigenvalue of almost zero and an unstable test error.",
    "From Normal(0, 1) to Normal(0, 10), the median eigenvalue is divided by over 100, and the "
    "spread between the 10% and 90% points of test MSE is multiplied by over 10.",
)
def instability(results: Results) -> Settings:
    for scaling, inputs in (("minmax", "min-max"), ("standard", "standardised")):
        for reading, scale in (("standard deviation", 10), ("variance", 10**0.5)):
            yield f"{inputs} inputs, 10 read as a {reading}", *_widened(results, scale, scaling)


@claim(
    "Other distributions",
    "initial-range#How-unstable",
    "The experiment can be repeated with uniform or Student's t weights.",
    "That of Fig. 2, lower, from a range of 1 to one of 10, with min-max inputs.",
)
def other_distributions(results: Results) -> Settings:
    for name, init in (("uniform weights", "uniform"), ("Student's t weights", "student_t")):
        yield name, *_widened(results, 10, "minmax", init)
