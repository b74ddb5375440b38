"""A survey of unregularised fits, to find out what foretells a failure (Conclusion 5)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.metrics import r2_score, roc_auc_score

from .. import method
from .._warnings.categories import ExtrapolationWarning
from ..datasets import load_house_prices
from ..display import digits
from ..estimators import ELMRegressor
from ..linalg import least_squares
from .claims import Results, Settings, claim
from .running import Split, experiment, run_trials, split, trial_seeds

# Each monitor's column, the sign that makes larger mean worse, and a ceiling beyond which the
# order of two fits would be decided by rounding.
MONITORS = {
    "smallest eigenvalue": ("eigenvalue", -1, -1e-22),
    "condition number": ("condition", 1, 1e13),
    "smallest column variance": ("column_variance", -1, -1e-22),
    "leave-one-out error": ("loo_error", 1, 1e3),
    "largest training leverage": ("max_leverage", 1, 0.9999),
    "mean test leverage": ("test_leverage", 1, 1e12),
}
INTERVENTIONS = ["fails_with_ridge", "fails_truncated"]
INTERVENTIONS += ["fails_shrunk_everywhere", "fails_shrunk_in_training"]


def survey_tables() -> dict[str, tuple]:
    return {
        "Ames": load_house_prices(),
        "diabetes": load_diabetes(return_X_y=True),
        "Friedman": make_friedman1(2000, noise=1, random_state=0),
    }


@experiment()
def survey(seed: int, progress: bool, X: Any, y: Any, base: ELMRegressor) -> pd.DataFrame:
    """Make 300 fits to each of three data sets, drawing the rows, width and range at random."""
    tables = survey_tables() if X is None else {"yours": (X, y)}

    def trial(seed: int) -> Iterator[dict]:
        rng = np.random.default_rng([seed, 2])
        for name, (X, y) in tables.items():
            low = np.log([min(150, len(X) / 2), 20, 0.01])
            high = np.log([0.7 * len(X), 300, 16])
            rows, units, scale = np.exp(rng.uniform(low, high))
            data = split(X, y, seed, int(rows))
            drawn = {"n_hidden": int(units), "scale": scale, "random_state": seed}
            model = clone(base).set_params(**drawn)
            report = model.fit(data.X, data.y).report_
            H = model.hidden_matrix(data.X)
            H_test = model.hidden_matrix(data.X_test)
            predicted = H_test @ model.coef_ + model.intercept_
            yield {
                "data": name,
                "seed": seed,
                "rows": int(rows),
                "units": int(units),
                "scale": scale,
                "eigenvalue": report.smallest_eigenvalue,
                "condition": report.condition,
                "column_variance": H.var(axis=0).min(),
                **training_monitors(model, data.X, data.y),
                "test_leverage": model.leverage(data.X_test).mean(),
                "warned_at_predict": warns_at_predict(model, data.X_test),
                "warned": report.warning is not None,
                "r2": r2_score(data.y_test, predicted),
                "failed": fails(predicted, data),
                **interventions(H, H_test, data, fails(predicted, data), report.condition),
            }

    return run_trials(trial, trial_seeds(seed, 300), "survey", progress, "error")


def fails(predicted: np.ndarray, data: Split) -> bool:
    """Say whether predictions are worse than the mean of the training targets."""
    return np.mean((predicted - data.y_test) ** 2) > np.mean((data.y.mean() - data.y_test) ** 2)


def interventions(
    H: np.ndarray, H_test: np.ndarray, data: Split, failed: bool, condition: float
) -> dict[str, float]:
    """Regularise a failed fit, or shrink one unit of a sound fit. Return 1 if it then fails."""
    found = dict.fromkeys(INTERVENTIONS, np.nan)
    if failed:
        ridged = ELMRegressor.readout(fit_intercept=False).fit(H, data.y)
        found["fails_with_ridge"] = fails(H_test @ ridged.coef_, data)
        found["fails_truncated"] = fails(H_test @ truncated_svd(H, data.y), data)
    elif condition <= 1e6:
        shrink = np.r_[1e-6, np.ones(H.shape[1] - 1)]  # the first unit
        beta = least_squares(H * shrink, data.y, cutoff=0).coef
        found["fails_shrunk_everywhere"] = fails(H_test * shrink @ beta, data)
        found["fails_shrunk_in_training"] = fails(H_test @ beta, data)
    return {name: float(value) for name, value in found.items()}


def truncated_svd(H: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Keep the leading singular values, as many as give the least trimmed leave-one-out error."""
    U, sigma, Vt = method.svd(H)
    rank = min(np.count_nonzero(sigma > 1e-13 * sigma[0]), len(H) - 1)
    U, picard = U[:, :rank], U[:, :rank].T @ y
    residuals = y[:, None] - np.cumsum(U * picard, axis=1)
    slack = np.maximum(1 - np.cumsum(U**2, axis=1), method.LEAST_SLACK)
    kept = 1 + method.trimmed_mean((residuals / slack) ** 2, len(H)).argmin()
    return Vt[:kept].T @ (picard[:kept] / sigma[:kept])


def warns_at_predict(model: ELMRegressor, X: np.ndarray) -> bool:
    try:
        model.predict(X)
    except ExtrapolationWarning:
        return True
    return False


def training_monitors(model: ELMRegressor, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Return the leave-one-out error and the largest leverage of a fit to X and y."""
    error = model.report_.loo_error
    largest = model.report_.max_leverage
    if largest is None:  # a bound cleared the fit, so it made no pass over the rows
        leverage = model.leverage(X)
        residuals = y - model.hidden_matrix(X) @ model.coef_
        error = np.mean((residuals / (1 - leverage)) ** 2) / y.var()
        largest = leverage.max()
    return {"loo_error": np.inf if error is None else error, "max_leverage": largest}


def risk(fits: pd.DataFrame, monitor: str) -> pd.Series:
    """Return one monitor's readings, turned so that larger means worse."""
    column, sign, ceiling = MONITORS[monitor]
    return (sign * fits[column]).clip(upper=ceiling)


def auc(fits: pd.DataFrame, monitor: str) -> float:
    """Return the chance that a fit that is worse than the mean looks riskier than another one."""
    if fits["failed"].nunique() < 2:
        return np.nan
    return roc_auc_score(fits["failed"], risk(fits, monitor))


@claim(
    "The abstract",
    "monitoring#Is-the-edge-of-full-rank-the-cause",
    "The harm is caused by the pseudoinverse's discontinuity at the edge of full rank.",
    "Change one thing. The rule is met if suppressing the small singular values mends most failed "
    "fits, and if shrinking one unit a millionfold makes most sound fits fail.",
)
def thesis(results: Results) -> Settings:
    survey = results["survey"]
    cures = {"ridge regression": "fails_with_ridge", "a truncated SVD": "fails_truncated"}
    for name, column in cures.items():
        failed = survey[column]
        yield (
            name,
            f"{failed.sum():.0f} of {failed.count()} failures remain",
            failed.mean() < 0.5,
        )
    changes = {
        "a unit shrunk on the training rows alone": survey["fails_shrunk_in_training"],
        "a unit shrunk at the test points too": survey["fails_shrunk_everywhere"],
    }
    for name, failed in changes.items():
        text = f"{failed.mean():.0%} of {failed.count()} sound fits then fail"
        yield name, text, failed.mean() > 0.5


@claim(
    "Conclusion 3",
    "monitoring#Why-a-tiny-eigenvalue-is-often-harmless",
    "A rank that degenerates keeps the model from learning.",
    "Among surveyed fits with a condition number above 1e6, most fail.",
)
def degeneration(results: Results) -> Settings:
    fits = results["survey"].query("condition > 1e6")
    high = fits["test_leverage"] >= 1
    kinds = {"test leverage 1 or more": fits[high], "test leverage below 1": fits[~high]}
    for name, chosen in ({"the whole survey": fits} | kinds).items():
        share = chosen["failed"].mean()
        yield name, f"{share:.0%} of {len(chosen)} fits", share > 0.5


@claim(
    "Conclusion 5",
    "monitoring#A-survey-of-fits",
    "One should monitor the eigenvalue of the hidden matrix.",
    "The eigenvalue foretells a failure with an area under the ROC curve of 0.8 or more.",
)
def monitoring(results: Results) -> Settings:
    return _areas(results, "smallest eigenvalue")


@claim(
    "Conclusion 5, the pattern",
    "monitoring#A-survey-of-fits",
    "One should monitor the pattern of the hidden matrix. (No measure of it is given.)",
    "The smallest variance of a column of H foretells a failure with an area of 0.8 or more.",
)
def pattern(results: Results) -> Settings:
    return _areas(results, "smallest column variance")


def _areas(results: Results, monitor: str) -> Settings:
    for name, fits in results["survey"].groupby("data", sort=False):
        area = auc(fits, monitor)
        best = auc(fits, "mean test leverage")
        yield (
            f"the {name} data",
            f"{digits(area)}, against {digits(best)} for test leverage",
            area >= 0.8,
        )
