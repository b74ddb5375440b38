"""One style for every figure, and the figures of the paper's four experiments."""

from typing import Any

import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .claims import PAPER_OUTLIER, PAPER_WIDTH
from .datasets import load_house_prices
from .estimators import ELMRegressor
from .experiments.letters import Pretraining
from .experiments.running import many_fits, split

# Colours that stay apart under colour blindness. Blue is the sound case, red the failing one,
# green a cure, and grey a reference.
BLUE, RED, GREEN = "#0072B2", "#D55E00", "#009E73"
GOLD, PURPLE, GREY = "#E69F00", "#882255", "#666666"
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[BLUE, RED, GREEN, GOLD, PURPLE, GREY]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10.5,
    "figure.facecolor": "white",
    "font.size": 10.5,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "savefig.dpi": 140,
}
LAYER_COLOURS = {
    "random": BLUE,
    "RBM": RED,
    "Gaussian RBM": GOLD,
    "small random": PURPLE,
    "tuned RBM": GREEN,
}
EIGENVALUE = "smallest eigenvalue of $H^TH$"


def panels(columns: int = 2, rows: int = 1, height: float = 3.0) -> tuple[Figure, Any]:
    """Return a figure as wide as the page, and its axes in reading order."""
    figure = Figure(figsize=(7.2, height * rows), layout="constrained")
    axes = figure.subplots(rows, columns)
    return figure, axes if rows * columns == 1 else axes.ravel()


def band(ax: Axes, table: pd.DataFrame, x: str, y: str, **line: Any) -> None:
    """Draw the median of y at each x, and shade from the 10% to the 90% point."""
    low, median, high = (table.groupby(x)[y].quantile(q) for q in (0.1, 0.5, 0.9))
    (drawn,) = ax.plot(median, **line)
    ax.fill_between(median.index, low, high, color=drawn.get_color(), alpha=0.18, linewidth=0)


def strips(ax: Axes, groups: dict[str, Any], colours: Any) -> None:
    """Draw every value of each group as a dot, and the group's median as a bar."""
    for place, (values, colour) in enumerate(zip(groups.values(), colours, strict=False)):
        offsets = np.linspace(-0.22, 0.22, len(values))
        ax.plot(place + offsets, values, ".", color=colour, alpha=0.6, markersize=5)
        ax.plot([place - 0.32, place + 0.32], [np.median(values)] * 2, color="black")
    ax.set_xticks(range(len(groups)), list(groups))


def range_figure(fits: pd.DataFrame) -> Figure:
    """The four panels of the paper's Fig. 2. The histograms show the first seed."""
    figure, (weights, values, eigenvalues, errors) = panels(2, 2, 2.7)
    fits = fits.query("init == 'normal' and scaling == 'minmax'")
    seed, colours = int(fits["seed"].iloc[0]), {1: BLUE, 5: PURPLE, 10: RED}
    data = split(*load_house_prices(), seed)
    for scale, colour in colours.items():
        with many_fits():
            model = ELMRegressor.paper(50, scale=scale, random_state=seed).fit(data.X, data.y)
        outline: dict[str, Any] = {
            "density": True,
            "histtype": "step",
            "color": colour,
            "lw": 1.5,
        }
        drawn = np.vstack(model.hidden_layers_.layers[0]).ravel()
        weights.hist(drawn, np.linspace(-30, 30, 61), label=f"deviation {scale}", **outline)
        values.hist(model.hidden_matrix(data.X).ravel(), np.linspace(0, 1, 21), **outline)
    for ax, column in ((eigenvalues, "eigenvalue"), (errors, "mse")):
        groups = {str(s): fits[column][fits["scale"] == s].clip(lower=1e-26) for s in colours}
        strips(ax, groups, colours.values())
        ax.set(xlabel="deviation of the weights", yscale="log")
    errors.axhline(
        fits["mse_of_mean"].median(), color=GREY, ls=":", label="predicting the mean"
    )
    weights.set(xlabel="weight or bias", ylabel="density")
    values.set(xlabel="hidden value", ylabel="density")
    eigenvalues.set_ylabel(EIGENVALUE)
    errors.set_ylabel("test MSE")
    weights.legend(loc="upper right", handlelength=0.8, borderaxespad=0)
    errors.legend(loc="upper left")
    return figure


def width_figure(fits: pd.DataFrame) -> Figure:
    """The two panels of the paper's Fig. 3, in both of our settings."""
    figure, (eigenvalues, errors) = panels()
    for (setting, rows), style in zip(fits.groupby("setting"), ("-", "--"), strict=True):
        band(eigenvalues, rows, "units", "eigenvalue", label=setting, linestyle=style)
        band(errors, rows, "units", "mse", label=setting, linestyle=style)
    eigenvalues.plot(150, PAPER_WIDTH["eigenvalue"], "k*", markersize=9, label="the paper")
    eigenvalues.set(xlabel="hidden units", ylabel=EIGENVALUE, yscale="log")
    errors.set(xlabel="hidden units", ylabel="test MSE", ylim=(0, None))
    eigenvalues.legend(loc="lower left")
    errors.legend(loc="upper center")
    return figure


def outlier_figure(fits: pd.DataFrame) -> Figure:
    """The smallest singular value and the test error of the paper's five units."""
    figure, axes = panels()
    cases = fits.query("units == 5").groupby("case", sort=False)
    for ax, column in zip(axes, ("singular_value", "relative_mse"), strict=True):
        groups = {
            case.replace("robust", "outlier,\nrobust"): rows[column] for case, rows in cases
        }
        strips(ax, groups, (BLUE, RED, GREEN))
    axes[0].plot(1, PAPER_OUTLIER["eigenvalue"], "k*", ms=10, label="the paper's “eigenvalue”")
    axes[0].set(ylabel="smallest singular value", yscale="log", ylim=(1e-7, None))
    axes[1].set(ylabel="test MSE / variance of target", ylim=(0, None))
    axes[0].legend(loc="lower left", borderaxespad=0, handletextpad=0)
    return figure


def rbm_figure(results: Pretraining) -> Figure:
    """The panels of the paper's Fig. 4, and the accuracy as the cutoff rises."""
    figure, (values, variances, accuracy, cutoffs) = panels(2, 2, 2.8)
    for (layer, colour), style in zip(
        LAYER_COLOURS.items(), ("-", "-", ":", "--", "-."), strict=True
    ):
        units = results.units[results.units["layer"] == layer]
        line = {"color": colour, "ls": style}
        values.hist(units["value"], np.linspace(0, 1, 31), histtype="step", label=layer, **line)
        variances.hist(units["variance"], np.logspace(-7, -1, 37), histtype="step", **line)
        scores = results.cutoffs[results.cutoffs["layer"] == layer]
        band(cutoffs, scores, "cutoff", "accuracy_at_cutoff", **line)
    folds = results.folds.groupby("layer")["accuracy"]
    groups = {
        layer.replace(" ", "\n").replace("Gaussian", "Gauss."): folds.get_group(layer)
        for layer in LAYER_COLOURS
    }
    strips(accuracy, groups, LAYER_COLOURS.values())
    values.set(xlabel="hidden value on one row", ylabel="units")
    variances.set(xlabel="column variance", ylabel="units", xscale="log")
    accuracy.set_ylabel("test accuracy")
    accuracy.tick_params(axis="x", labelsize=9)
    cutoffs.set(xlabel="cutoff", ylabel="test accuracy", xscale="log")
    values.legend()
    return figure
