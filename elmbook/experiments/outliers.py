"""The experiment with one outlier (§4.3), to which we add a target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..datasets import make_outlier_data
from ..estimators import ELMRegressor
from .running import Split, run_trials, stored, trial_seeds

# The outlier's distance, and the input scaling.
CASES = {"no outlier": (1, "minmax"), "outlier": (10, "minmax"), "robust": (10, "robust")}
# Units and ridge. The first is the paper's model.
MODELS = ((5, 0), (20, 0), (20, 1e-6))


def outlier_split(seed: int, distance: float = 10) -> Split:
    """Return equation 10 with a smooth, noisy target, and test rows from the cloud alone."""
    rng = np.random.default_rng([seed, 1])
    X = make_outlier_data(distance=distance, random_state=rng)
    X_test = make_outlier_data(distance=1, random_state=rng)

    def target(X: np.ndarray) -> np.ndarray:
        u, v = ((X - [1, 3]) / 0.1).T
        return np.sin(u) + np.cos(v) + rng.normal(0, 0.05, len(X))

    return Split(X, target(X), X_test, target(X_test))


@stored
def outlier(seed: int = 0, progress: bool = False) -> pd.DataFrame:
    """Fit with and without the outlier on 300 draws of the data and the weights."""

    def trial(seed: int) -> Iterator[dict]:
        for case, (distance, scaling) in CASES.items():
            data = outlier_split(seed, distance)
            for units, alpha in MODELS:
                model = ELMRegressor.paper(
                    units, alpha=alpha, input_scaling=scaling, random_state=seed
                )
                report = model.fit(data.X, data.y).report_
                errors = model.predict(data.X_test) - data.y_test
                yield {
                    "seed": seed,
                    "case": case,
                    "units": units,
                    "alpha": alpha,
                    "rank": report.rank,
                    "column_variance": report.column_variances.max(),
                    "singular_value": report.singular_values[-1],
                    "eigenvalue": report.smallest_eigenvalue,
                    "pinv_norm": report.pinv_norm,
                    "pinv_frobenius": report.pinv_frobenius,
                    "pinv_variance": report.pinv_variance,
                    "relative_mse": np.mean(errors**2) / data.y_test.var(),
                }

    return run_trials(trial, trial_seeds(seed, 300), "outlier", progress)
