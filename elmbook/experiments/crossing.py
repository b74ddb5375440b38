"""Each of the paper's four causes on each of four tables, with all else held equal."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone

from ..datasets import load_letters
from ..display import BLUE, GOLD, GREEN, GREY, PURPLE, RED, panels
from ..estimators import ELMRegressor
from .letters import PLAIN_RBM
from .monitoring import survey_tables
from .outliers import with_outlier
from .running import Split, experiment, run_trials, split, trial_seeds

CAUSE_COLOURS = {
    "baseline": GREY,
    "large weights": RED,
    "many units": PURPLE,
    "an outlier": GOLD,
    "an RBM": GREEN,
    "small weights": BLUE,
}


def with_each_cause(model: ELMRegressor, data: Split) -> dict[str, tuple[ELMRegressor, Split]]:
    """Change one thing at a time. Small untrained weights are the control for the RBM."""

    def changed(**parameters: Any) -> ELMRegressor:
        return clone(model).set_params(**parameters)

    return {
        "baseline": (changed(), data),
        "large weights": (changed(scale=10 * model.scale), data),
        "many units": (changed(n_hidden=5 * len(data.X) // 6), data),
        "an outlier": (changed(), with_outlier(data, 10)),
        "an RBM": (changed(init=PLAIN_RBM, input_scaling="minmax"), data),
        "small weights": (changed(scale=PLAIN_RBM.scale * model.scale), data),
    }


def crossed_tables() -> dict[str, tuple]:
    """The targets of the letters are the 26 indicator columns of a classifier."""
    X, labels = load_letters()
    return survey_tables() | {"letters": (X[:3000], pd.get_dummies(labels[:3000]))}


@experiment(n_hidden=50)
def crossed(seed: int, progress: bool, X: Any, y: Any, model: ELMRegressor) -> pd.DataFrame:
    """Fit 50 units to 300 rows, with each cause on each table, on 50 splits."""
    tables = crossed_tables() if X is None else {"yours": (X, y)}

    def trials(seed: int) -> Iterator[dict]:
        model_of_seed = clone(model).set_params(random_state=seed)
        for table, (X, y) in tables.items():
            causes = with_each_cause(
                model_of_seed, split(X, y, seed, 300, several_targets=True)
            )
            for cause, (changed, data) in causes.items():
                yield {"table": table, "cause": cause, "seed": seed, **_measured(changed, data)}

    return run_trials(trials, trial_seeds(seed, 50), "crossed", progress)


def _measured(model: ELMRegressor, data: Split) -> dict:
    misses = model.fit(data.X, data.y).predict(data.X_test) - data.y_test
    error = np.mean(misses**2) / np.mean((data.y.mean(axis=0) - data.y_test) ** 2)
    return {
        "singular_value": model.report_.singular_values[-1],
        "leverage": model.leverage(data.X_test).mean(),
        "relative_mse": error,
        "failed": error > 1,
    }


def crossed_figure(fits: pd.DataFrame) -> Figure:
    """The test error against the mean test leverage, and against the smallest singular value."""
    figure, (by_leverage, by_sigma) = panels(height=3.2)
    for (cause, colour), marker in zip(CAUSE_COLOURS.items(), "o^sDv+", strict=True):
        own = fits[fits["cause"] == cause]
        errors = own["relative_mse"].clip(upper=1e4)
        dots: dict = {"color": colour, "marker": marker, "ms": 3, "ls": "", "alpha": 0.7}
        by_leverage.plot(own["leverage"].clip(upper=1e6), errors, label=cause, **dots)
        by_sigma.plot(own["singular_value"].clip(lower=1e-10), errors, **dots)
    for ax, name in (by_leverage, "mean test leverage"), (by_sigma, "smallest singular value"):
        ax.axhline(1, color=GREY, ls=":")
        ax.set(xscale="log", yscale="log", xlabel=name, ylabel="test MSE / that of the mean")
    by_leverage.legend()
    return figure
