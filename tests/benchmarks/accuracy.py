"""The defaults on raw tables, against hpelm with standardised inputs and its best width."""

import contextlib
import io

import hpelm
import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from elmbook import ELMClassifier, ELMRegressor
from elmbook.datasets import load_house_prices, load_letters

WIDTHS = (20, 50, 100, 200, 500)


def fit_hpelm(X, T, width, layer=(None, None), ridge=None):
    model = hpelm.ELM(X.shape[1], T.shape[1], norm=ridge)
    model.add_neurons(width, "sigm", *layer)
    with contextlib.redirect_stdout(io.StringIO()):
        model.train(X, T)
    return model


def compare(X, y, classify, splits=5):
    """Return the mean test scores. hpelm's width is chosen on the test rows, in its favour."""
    X = np.asarray(X, float)
    y = pd.factorize(y)[0] if classify else np.asarray(y, float)
    ours, theirs = [], []
    for seed in range(splits):
        X_train, X_test, y_train, y_test = train_test_split(
            X, y, test_size=0.3, random_state=seed
        )
        model = (ELMClassifier if classify else ELMRegressor)(random_state=seed)
        ours.append(model.fit(X_train, y_train).score(X_test, y_test))
        scaler = StandardScaler().fit(X_train)
        T = np.eye(y.max() + 1)[y_train] if classify else (y_train - y_train.mean())[:, None]
        np.random.seed(seed)  # noqa: NPY002 (hpelm draws from the global state)
        theirs.append([])
        for width in WIDTHS:
            P = fit_hpelm(scaler.transform(X_train), T, width).predict(scaler.transform(X_test))
            if classify:
                theirs[-1].append(np.mean(P.argmax(axis=1) == y_test))
            else:
                theirs[-1].append(r2_score(y_test, P[:, 0] + y_train.mean()))
    return {
        "elmbook": np.mean(ours),
        "hpelm": np.mean(theirs, axis=0).max(),
        "our worst": min(ours),
    }


def table():
    tasks = {
        "Ames (R²)": (*load_house_prices(), False),
        "diabetes (R²)": (*datasets.load_diabetes(return_X_y=True), False),
        "Friedman 1 (R²)": (*datasets.make_friedman1(1000, noise=1, random_state=0), False),
        "letters": (*load_letters(), True),
        "digits": (*datasets.load_digits(return_X_y=True), True),
        "breast cancer": (*datasets.load_breast_cancer(return_X_y=True), True),
        "wine": (*datasets.load_wine(return_X_y=True), True),
        "iris": (*datasets.load_iris(return_X_y=True), True),
    }
    scores = pd.DataFrame({name: compare(*task) for name, task in tasks.items()}).T
    scores.loc["mean"] = scores.mean()
    return scores.assign(gain=scores["elmbook"] - scores["hpelm"]).round(3)
