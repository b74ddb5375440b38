"""The experiment with RBM pre-training on the letters (§4.4)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from ..datasets import load_letters
from ..diagnostics import Report
from ..layers import Init, draw_layers
from ..linalg.rows import Rows
from ..linalg.svd import Spectrum, relative_cutoff
from ..rbm import RBM
from .running import run_trials, stored, trial_seeds

PLAIN_RBM = RBM(visible="bernoulli", scale=0.1, learning_rate=0.01, n_epochs=5)
CANDIDATES = [
    RBM(visible=visible, scale=scale, learning_rate=rate, n_epochs=epochs)
    for visible, scale, rate, epochs in [
        ("bernoulli", 0.01, 0.01, 5),
        ("bernoulli", 0.1, 0.01, 5),
        ("bernoulli", 0.1, 0.1, 5),
        ("bernoulli", 0.1, 0.5, 5),
        ("bernoulli", 1, 0.01, 5),
        ("bernoulli", 1, 0.1, 5),
        ("gaussian", 0.1, 0.001, 5),
        ("gaussian", 0.1, 0.01, 10),
    ]
]
CUTOFFS = 10.0 ** np.arange(-11, -1)


class Pretraining(NamedTuple):
    folds: pd.DataFrame  # a row for each fold and kind of layer
    tuning: pd.DataFrame  # a row for each candidate RBM
    cutoffs: pd.DataFrame  # accuracy for each fold, layer and cutoff
    units: pd.DataFrame  # in the first fold, each unit's variance and its value on one row


@stored
def pretraining(seed: int = 0, progress: bool = False) -> Pretraining:
    """Cross-validate layers of 800 units, each drawn or trained inside its fold."""
    inputs, letters = load_letters()
    X, y = inputs.to_numpy(float), pd.factorize(letters, sort=True)[0]
    splitter = StratifiedKFold(10, shuffle=True, random_state=seed % 2**32)
    folds, seeds = list(splitter.split(X, y)), trial_seeds(seed, 10)

    def try_candidate(rbm: RBM) -> Iterator[dict]:
        # The search sees only the first fold's training rows, and holds a fifth of them out.
        rows = np.random.default_rng(seed).permutation(folds[0][0])
        scores = _score(X, y, rows[3600:], rows[:3600], seeds[0], (800,), rbm, 1)
        names = ("visible", "scale", "learning_rate", "n_epochs")
        yield {name: getattr(rbm, name) for name in names} | scores

    tuning = run_trials(try_candidate, CANDIDATES, "tuning the RBM", progress)
    layers: dict[str, tuple[tuple[int, ...], Init, float]] = {
        "random": ((800,), "normal", 1),
        "RBM": ((800,), PLAIN_RBM, 1),
        "Gaussian RBM": ((800,), clone(PLAIN_RBM).set_params(visible="gaussian"), 1),
        "small random": ((800,), "normal", PLAIN_RBM.scale),
        "tuned RBM": ((800,), CANDIDATES[tuning["accuracy"].argmax()], 1),
        "two random": ((100, 800), "normal", 1),
        "two RBMs": ((100, 800), PLAIN_RBM, 1),
    }

    def trial(case: tuple[int, str]) -> Iterator[dict]:
        fold, layer = case
        train, test = folds[fold]
        scores = _score(X, y, train, test, seeds[fold], *layers[layer])
        yield {"fold": fold, "layer": layer, **scores}

    cases = [(k, name) for name in layers for k in range(3 if name.startswith("two") else 10)]
    table = run_trials(trial, cases, "cross-validation", progress)
    by_cutoff, by_unit = ["cutoff", "accuracy_at_cutoff"], ["value", "variance"]
    return Pretraining(
        table.drop(columns=by_cutoff + by_unit),
        tuning.drop(columns=by_cutoff + by_unit),
        table[["fold", "layer", *by_cutoff]].explode(by_cutoff).infer_objects(),
        table.query("fold == 0")[["layer", *by_unit]].explode(by_unit).infer_objects(),
    )


def _score(
    X: np.ndarray,
    y: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    seed: int,
    widths: tuple[int, ...],
    init: Init,
    scale: float,
) -> dict:
    """Fit the paper's classifier step by step, so that one SVD serves every cutoff."""
    rng = np.random.default_rng(seed)
    hidden = draw_layers(X[train], widths, rng, init=init, scale=scale, input_scaling="minmax")
    factor = Rows(X[train], np.eye(26)[y[train]], None, hidden, np.asarray, 800).factor()
    report = Report(factor, relative_cutoff(None, (len(train), 800)), notes=())
    spectrum = Spectrum.of(factor.H, factor.T, report.cutoff)
    H_test = hidden(X[test])
    coordinates = H_test @ spectrum.V / spectrum.sigma

    def accuracy(cutoff: float) -> float:
        kept = spectrum.sigma > cutoff * spectrum.sigma[0]
        return np.mean((coordinates[:, kept] @ spectrum.loads[kept]).argmax(axis=1) == y[test])

    return {
        "accuracy": accuracy(report.cutoff),
        "rank": report.rank,
        "mean_value": report.column_means.mean(),
        "column_variance": np.median(report.column_variances),
        "singular_value": report.singular_values[-1],
        "pinv_mean": report.pinv_mean,
        "pinv_variance": report.pinv_variance,
        "pinv_norm": report.pinv_norm,
        "pinv_frobenius": report.pinv_frobenius,
        "cutoff": CUTOFFS,
        "accuracy_at_cutoff": [accuracy(cutoff) for cutoff in CUTOFFS],
        "value": H_test[0].copy(),
        "variance": report.column_variances,
    }
