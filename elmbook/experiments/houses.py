"""The two experiments on house prices: the initial range (§4.1) and the width (§4.2)."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from ..causes import dead_units
from ..datasets import load_house_prices
from ..estimators import ELMRegressor
from ..linalg import sweep_widths
from ..linalg.qr import triangle
from .running import Split, run_trials, split, stored, trial_seeds

# √5 and √10 are the paper's Normal(0, 5) and Normal(0, 10) if those numbers are variances.
SCALES = (0.01, 0.1, 1, 5**0.5, 10**0.5, 5, 10)
DRAWS = (
    ("normal", "minmax"),
    ("uniform", "minmax"),
    ("student_t", "minmax"),
    ("normal", "standard"),
)
TEN_COLUMNS = [
    "Gr_Liv_Area", "Total_Bsmt_SF", "Garage_Cars", "Garage_Area", "Year_Built",
    "Full_Bath", "First_Flr_SF", "TotRms_AbvGrd", "Year_Remod_Add", "Lot_Area",
]  # fmt: skip


@stored
def initial_range(seed: int = 0, progress: bool = False) -> pd.DataFrame:
    """Fit 50 units for each distribution, scaling and range, on 50 splits."""
    X, y = load_house_prices()

    def trial(seed: int) -> Iterator[dict]:
        data = split(X, y, seed)
        for (init, scaling), scale in product(DRAWS, SCALES):
            model = ELMRegressor.paper(
                50, init=init, scale=scale, input_scaling=scaling, random_state=seed
            )
            H = model.fit(data.X, data.y).hidden_matrix(data.X)
            yield {
                "seed": seed,
                "init": init,
                "scaling": scaling,
                "scale": scale,
                "saturated": np.mean(np.abs(H - 0.5) > 0.45),
                "dead": dead_units(model.report_.column_means, (0, 1)).sum(),
                "rank": model.report_.rank,
                "eigenvalue": model.report_.smallest_eigenvalue,
                "mse": np.mean((model.predict(data.X_test) - data.y_test) ** 2),
                "mse_of_mean": np.mean((data.y.mean() - data.y_test) ** 2),
            }

    return run_trials(trial, trial_seeds(seed, 50), "initial range", progress)


@stored
def width(seed: int = 0, progress: bool = False) -> pd.DataFrame:
    """Fit every width from 10 to 150 in two settings, on 50 splits."""
    X, y = load_house_prices()

    def trial(seed: int) -> Iterator[dict]:
        settings = {"plain": split(X, y, seed), "reduced": split(X[TEN_COLUMNS], y, seed, 1000)}
        for setting, data in settings.items():
            for row in width_curve(data, list(range(10, 151)), seed):
                yield {"seed": seed, "setting": setting, **row}

    return run_trials(trial, trial_seeds(seed, 50), "width", progress)


def width_curve(data: Split, widths: list[int], seed: int) -> Iterator[dict]:
    """Score the paper's model at each width, adding units to one layer."""
    model = ELMRegressor.paper(max(widths), random_state=seed).fit(data.X, data.y)
    H, H_test = model.hidden_matrix(data.X), model.hidden_matrix(data.X_test)
    R = triangle(None, H)
    for m, solution in zip(widths, sweep_widths(H, data.y, widths), strict=True):
        yield {
            "units": m,
            "eigenvalue": np.linalg.svdvals(R[:m, :m])[-1] ** 2,
            "mse": np.mean((H_test[:, :m] @ solution.coef - data.y_test) ** 2),
        }
