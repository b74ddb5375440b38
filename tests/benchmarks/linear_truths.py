"""Wide, few-shot and weighted tables whose truth is linear, beside scikit-learn's validated ridge.

The tests use them too.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.metrics import balanced_accuracy_score, r2_score

from elmbook import ELMClassifier, ELMRegressor

TEST_ROWS = 1000  # Each table ends with these.
ALPHAS = np.logspace(-3, 4, 29)


def three_rows_a_class(rng):
    y = np.arange(150 + TEST_ROWS) % 50
    X = rng.normal(size=(50, 384))[y] + rng.normal(2, 3, (len(y), 384))
    return X / np.linalg.norm(X, axis=1, keepdims=True), y, None


def a_rare_class_among_500_columns(rng):
    y = np.arange(100 + TEST_ROWS) % 10 == 0
    return rng.normal(size=(len(y), 500)) + 0.4 * y[:, None], y, None


def sixty_rows_of_200_columns(rng):
    factors = rng.normal(size=(60 + TEST_ROWS, 3))
    X = rng.normal(size=(len(factors), 200)) + factors @ rng.normal(0, 0.2, (3, 200))
    return X, factors.sum(axis=1), None


def weights_that_forget(rng, n=600):
    X = rng.normal(size=(n + TEST_ROWS, 2))
    y = np.sin(X[:, 0]) + X[:, 1] + rng.normal(0, 0.5, len(X))
    return X, y, 0.9 ** np.arange(n)[::-1]


def weights_that_forget_on_many_rows(rng):
    return weights_that_forget(rng, n=6000)


def log_normal_weights(rng):
    X = rng.normal(size=(500 + TEST_ROWS, 10))
    return X, X.sum(axis=1) + rng.normal(0, 1.5, len(X)), rng.lognormal(0, 2, 500)


def log_normal_giants(rng):
    X = rng.lognormal(0, 2, (400 + TEST_ROWS, 4))
    return X, X.sum(axis=1) + rng.normal(0, 10, len(X)), None


TABLES = [
    three_rows_a_class,
    a_rare_class_among_500_columns,
    sixty_rows_of_200_columns,
    weights_that_forget,
    weights_that_forget_on_many_rows,
    log_normal_weights,
    log_normal_giants,
]


def scores(make, seeds=5):
    """Return the mean test R², or balanced accuracy, of each model."""
    rows = []
    for seed in range(seeds):
        X, y, weights = make(np.random.default_rng(seed))
        numeric = y.dtype.kind == "f"
        ours = ELMRegressor if numeric else ELMClassifier
        score = r2_score if numeric else balanced_accuracy_score
        models = {
            "the defaults": ours(random_state=seed),
            "readout()": ours.readout(),
            "scikit-learn": (RidgeCV if numeric else RidgeClassifierCV)(ALPHAS),
        }
        row = {}
        for name, model in models.items():
            model.fit(X[:-TEST_ROWS], y[:-TEST_ROWS], weights)
            row[name] = score(y[-TEST_ROWS:], model.predict(X[-TEST_ROWS:]))
        rows.append(row)
    return pd.DataFrame(rows).mean()


def table():
    return pd.DataFrame({make.__name__.replace("_", " "): scores(make) for make in TABLES}).T
