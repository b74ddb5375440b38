"""One outlier (§4.3), with a target of our own: its trial, its figure and its claims."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .._inputs.validation import check_number
from ..datasets import make_outlier_data
from ..display import BLUE, GREEN, RED, digits, panels, spread, strips
from ..estimators import ELMRegressor
from .claims import Results, Settings, claim, verdict
from .running import Split, experiment, run_trials, split, trial_seeds

PAPER_OUTLIER = {"eigenvalue": 6.08e-6, "norm": 2.41e5, "variance": 2.32e7}
# The multiple of the centre at which the outlier lies, and any change of the input scaling.
CASES = {"no outlier": (1, None), "outlier": (10, None), "robust": (10, "robust")}


def outlier_split(seed: int, distance: float = 10) -> Split:
    """Return equation 10 with a smooth, noisy target, and test rows from the cloud alone."""
    rng = np.random.default_rng([seed, 1])
    X = make_outlier_data(distance=distance, random_state=rng)
    X_test = make_outlier_data(distance=1, random_state=rng)

    def target(X: np.ndarray) -> np.ndarray:
        u, v = ((X - [1, 3]) / 0.1).T
        return np.sin(u) + np.cos(v) + rng.normal(0, 0.05, len(X))

    return Split(X, target(X), X_test, target(X_test))


def with_outlier(data: Split, distance: float) -> Split:
    """Move the last training row as many standard deviations out as equation 10's outlier."""
    far = data.X.mean(axis=0) + 10 * (distance - 1) * data.X.std(axis=0)
    return data if distance == 1 else data._replace(X=np.vstack([data.X[:-1], far]))


def outlier_trial(data: Split, seed: int, n_hidden: int = 5, **settings: Any) -> dict:
    """Fit the paper's model once, and measure it."""
    model = ELMRegressor.paper(n_hidden, **settings | {"random_state": seed}).fit(
        data.X, data.y
    )
    report = model.report_
    errors = model.predict(data.X_test) - data.y_test
    return {
        "rank": report.rank,
        "column_variance": report.column_variances.max(),
        "singular_value": report.singular_values[-1],
        "eigenvalue": report.smallest_eigenvalue,
        "pinv_norm": report.pinv_norm,
        "pinv_frobenius": report.pinv_frobenius,
        "pinv_variance": report.pinv_variance,
        "relative_mse": np.mean(errors**2) / data.y_test.var(),
    }


@experiment(n_hidden=5)
def outlier(seed: int, progress: bool, X: Any, y: Any, model: ELMRegressor) -> pd.DataFrame:
    """Fit with and without the outlier on 300 draws of the data and the weights.

    In a table of your own, one training row moves 90 standard deviations in every column.
    It fits the model, then four times its units, and then those with α = 10⁻⁶.
    """
    check_number("n_hidden", model.n_hidden, min_val=1, whole=True)
    m = cast(int, model.n_hidden)
    variants = (m, model.alpha), (4 * m, model.alpha), (4 * m, 1e-6)

    def trials(seed: int) -> Iterator[dict]:
        own = None if X is None else split(X, y, seed)
        for (case, (distance, scaling)), (units, alpha) in product(CASES.items(), variants):
            data = with_outlier(own, distance) if own else outlier_split(seed, distance)
            scaling = scaling or model.input_scaling
            changes = {"n_hidden": units, "alpha": alpha, "input_scaling": scaling}
            found = outlier_trial(data, seed, **model.get_params(deep=False) | changes)
            yield {"seed": seed, "case": case, "units": units, "alpha": alpha, **found}

    return run_trials(trials, trial_seeds(seed, 300), "outlier", progress)


def outlier_figure(fits: pd.DataFrame) -> Figure:
    """The smallest singular value and the test error of the paper's five units."""
    figure, axes = panels()
    cases = fits[fits["units"] == fits["units"].min()].groupby("case", sort=False)
    for ax, column in zip(axes, ("singular_value", "relative_mse"), strict=True):
        groups = {
            case.replace("robust", "outlier,\nrobust"): rows[column] for case, rows in cases
        }
        strips(ax, groups, (BLUE, RED, GREEN))
    axes[0].plot(1, PAPER_OUTLIER["eigenvalue"], "k*", ms=10, label="the paper's “eigenvalue”")
    axes[0].set(
        ylabel="smallest singular value",
        yscale="log",
        ylim=(min(1e-7, axes[0].dataLim.y0 or 1), None),
    )
    axes[1].set(ylabel="test MSE / variance of target", ylim=(0, None))
    axes[0].legend(loc="lower left", borderaxespad=0, handletextpad=0)
    return figure


def outlier_fits(results: Results, case: str, units: int = 5) -> pd.DataFrame:
    fits = results["outlier"].query("alpha == 0")
    return fits[(fits["case"] == case) & (fits["units"] == units)]


def _reading(met: Mapping[str, bool]) -> str:
    as_printed, reread = met.values()
    return "holds" if as_printed else "corrected" if reread else "not replicated"


@claim(
    "§4.3, the numbers",
    "outlier#Which-reading-makes-the-numbers-agree",
    "Full rank, yet an eigenvalue of {}, with ‖H†‖ = {} and Var(H†) = {}.".format(
        *(digits(x, 3) for x in PAPER_OUTLIER.values())
    ),
    "The three fit one matrix of 500 × 5: the Frobenius norm lies between 1/σ and √5/σ, and the "
    "variance is within 1% of its square over 2,500. And some of our draws have a smaller σ, but "
    "not all. Corrected, if that needs the eigenvalue to be read as σ itself.",
    _reading,
)
def numbers(results: Results) -> Settings:
    (small, norm, variance) = PAPER_OUTLIER.values()
    fits = outlier_fits(results, "outlier")
    for reading, sigma in (("an eigenvalue", small**0.5), ("a singular value", small)):
        product = norm * sigma
        ratio = variance / (norm**2 / 2500)
        share = (fits["singular_value"] < sigma).mean()
        text = f"norm × σ is {digits(product)}; variance × 2,500 / norm² is {ratio:.3f}; "
        text += f"{share:.0%} of our draws have a smaller σ"
        yield (
            f"read as {reading}",
            text,
            1 <= product <= 5**0.5 and abs(ratio - 1) < 0.01 and 0 < share < 1,
        )


@claim(
    "§4.3, the columns",
    "outlier#What-the-seeds-show",
    "With the outlier, the column variances of H are all near zero.",
    "In the median, the largest is under a tenth of what it is without the outlier.",
)
def flat_columns(results: Results) -> Settings:
    clean, spoilt = (
        outlier_fits(results, c)["column_variance"] for c in ("no outlier", "outlier")
    )
    yield (
        "5 units",
        f"{spread(spoilt)}, against {spread(clean)}",
        spoilt.median() < clean.median() / 10,
    )


@claim(
    "§4.3, learning",
    "outlier#Does-learning-fail",
    "With the outlier, the model fails to learn. (No target is given.)",
    "On our target, the median test MSE with the outlier is at least the target's variance, so "
    "that the model is no better than the mean. Anything less is harm, but not failure.",
    lambda met: f"not testable as stated: on our target, {verdict(met)}",
)
def learning(results: Results) -> Settings:
    for units in (5, 20):
        clean, spoilt = (
            outlier_fits(results, case, units)["relative_mse"]
            for case in ("no outlier", "outlier")
        )
        text = (
            f"MSE over variance {spread(spoilt)}, against {spread(clean)} without the outlier"
        )
        yield f"{units} units", text, spoilt.median() >= 1
