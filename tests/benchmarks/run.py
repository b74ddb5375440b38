"""The benchmarks, as Markdown tables: run.py [PART ...]. The parts are named at the end."""

import contextlib
import io
import platform
import sys
import warnings
from functools import partial

import accuracy
import linear_truths
import numpy as np
import pandas as pd
import skelm
from measure import race
from scipy.special import expit
from sklearn.base import clone
from threadpoolctl import threadpool_info

from elmbook import ELMClassifier, ELMRegressor
from elmbook.datasets import load_house_prices, load_letters
from elmbook.experiments.real_tables import real_tables, summary
from elmbook.experiments.running import split
from elmbook.linalg import sweep_widths

inputs, letters = load_letters()
codes = pd.factorize(letters, sort=True)[0]
X, X_test = np.split(inputs.to_numpy(float) / 15, [16_000])
y, y_test = np.split(codes, [16_000])
T = np.eye(26)[y]


def contenders(m, deviation=1.0):
    """Map names to functions that fit and return a predictor of labels.

    All share one sigmoid layer, except scikit-elm, which cannot be given one, and the default.
    """
    rng = np.random.default_rng(0)
    W, b = rng.normal(0, deviation, (16, m)), rng.normal(0, deviation, m)

    def ours(alpha):
        model = ELMClassifier.paper(m, init=(W, b), input_scaling=None, alpha=alpha)
        return model.fit(X, y).predict

    def scikit_elm(activation):
        model = skelm.ELMClassifier(n_neurons=m, alpha=1e-3, ufunc=activation, random_state=0)
        return model.fit(X, y).predict

    def hpelm():
        # Its "sigm" is 1 / (1 + exp(z)), so the signs are flipped.
        model = accuracy.fit_hpelm(X, T, m, (-W, -b), ridge=1e-3 if deviation == 1 else None)
        return lambda X: model.predict(X).argmax(axis=1)

    def numpy(solve):
        beta = solve(expit(X @ W + b))
        return lambda X: (expit(X @ W + b) @ beta).argmax(axis=1)

    return {
        "elmbook, alpha=1e-3": partial(ours, 1e-3),
        "elmbook, alpha=0": partial(ours, 0),
        "defaults, alpha='gcv'": lambda: (
            ELMClassifier(m, alpha="gcv", random_state=0).fit(X, y).predict
        ),
        "defaults": lambda: ELMClassifier(m, random_state=0).fit(X, y).predict,
        "scikit-elm, sigmoid": partial(scikit_elm, "sigm"),
        "scikit-elm, tanh": partial(scikit_elm, "tanh"),
        "hpelm": hpelm,
        "NumPy lstsq": partial(numpy, lambda H: np.linalg.lstsq(H, T)[0]),
        "NumPy pinv": partial(numpy, lambda H: np.linalg.pinv(H) @ T),
    }


def compare(title, fits, names, repeats):
    """Race the first of ``names`` against the others."""
    table = race({name: fits[name] for name in names}, repeats)
    predictors = {name: partial(predict, X_test) for name, predict in table["result"].items()}
    predicting = race(predictors, repeats)["seconds"]
    columns = {
        "fit (s)": table["seconds"],
        "the first's time / this one's": table["seconds"].iloc[0] / table["seconds"],
        "predict, the same ratio": predicting.iloc[0] / predicting,
        "peak (MiB)": table["MiB"].round(),
        "accuracy (%)": [
            100 * np.mean(predict(X_test) == y_test) for predict in table["result"]
        ],
    }
    report(title, pd.DataFrame(columns))


def speed():
    names = ["defaults", "scikit-elm, sigmoid", "scikit-elm, tanh", "defaults, alpha='gcv'"]
    compare("The defaults, with 800 units", contenders(800), names, 5)
    ridge, peers = ["elmbook, alpha=1e-3", "scikit-elm, sigmoid"], ["hpelm", "NumPy lstsq"]
    compare(
        "800 standard normal units", contenders(800), [*ridge, "scikit-elm, tanh", *peers], 7
    )
    names = ["elmbook, alpha=0", *peers, "NumPy pinv"]
    compare("800 nearly deficient units", contenders(800, deviation=0.02), names, 5)
    compare("2,000 standard normal units", contenders(2000), [*ridge, *peers], 3)


def shapes():
    """Small fits, many targets and a stream, each with the defaults."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(25_000, 8))
    targets = np.sin(rows @ rng.normal(0, 0.5, (8, 40))) + rng.normal(0, 0.3, (len(rows), 40))
    peer = {"ufunc": "sigm", "alpha": 1e-3, "random_state": 0}
    regressors = ELMRegressor(random_state=0), skelm.ELMRegressor(n_neurons=500, **peer)
    classifiers = ELMClassifier(800, random_state=0), skelm.ELMClassifier(n_neurons=800, **peer)

    def stream(model):
        model = clone(model)
        for batch in np.split(np.arange(20_000) % len(X), 40):
            model.partial_fit(X[batch], y[batch])
        return model.predict(X_test)

    cases = {
        "fit, 1,000 rows of 8 columns": [
            partial(model.fit, rows[:1000], targets[:1000, 0]) for model in regressors
        ],
        "predict, 20,000 rows and 40 targets": [
            partial(clone(model).fit(rows[:5000], targets[:5000]).predict, rows[5000:])
            for model in regressors
        ],
        "40 batches of 500 letters, then predict": [
            partial(stream, model) for model in classifiers
        ],
    }
    times = {name: race(dict(enumerate(runs)), 5)["seconds"] for name, runs in cases.items()}
    table = pd.DataFrame(times).T.set_axis(["ours (s)", "scikit-elm (s)"], axis=1)
    report("Other shapes", table.assign(ratio=table.iloc[:, 0] / table.iloc[:, 1]))


def widths():
    data, tried = split(*load_house_prices(), seed=0), range(10, 151)

    def refit():
        return [ELMRegressor.paper(m, random_state=0).fit(data.X, data.y).coef_ for m in tried]

    def sweep():
        model = ELMRegressor.paper(150, random_state=0).fit(data.X, data.y)
        return sweep_widths(model.hidden_matrix(data.X), data.y, tried)

    times = race({"a sweep": sweep, "refitting each width": refit}, 5)["seconds"]
    report("Widths from 10 to 150", pd.DataFrame({"ratio": times / times.iloc[1]}))


def scale():
    rng = np.random.default_rng(0)
    tall = rng.normal(size=(1_000_000, 8))
    target = np.sin(tall[:, 0]) + tall[:, 1] * tall[:, 2] + rng.normal(size=len(tall))

    def fit(n, m):
        return ELMRegressor(m, random_state=0).fit(tall[:n], target[:n])

    model = fit(100_000, 200)
    runs = {f"fit {n:,} × {m:,}": partial(fit, n, m) for n, m in [(10**5, 200), (10**6, 200)]}
    runs["predict 1,000,000 × 200"] = partial(model.predict, tall)
    runs["leverage 1,000,000 × 200"] = partial(model.leverage, tall)
    runs |= {f"fit 200 × {m:,}": partial(fit, 200, m) for m in (5000, 50_000)}
    report("Many rows, and many units", race(runs, 3)[["seconds", "MiB"]])


def report(title, table):
    print(
        f"\n## {title}\n\n{table.to_markdown(floatfmt='.3g')}", file=sys.__stdout__, flush=True
    )


if __name__ == "__main__":
    blas = next(library for library in threadpool_info() if library["user_api"] == "blas")
    print(
        platform.machine(),
        *(blas.get(key) for key in ("internal_api", "architecture")),
        end=", ",
    )
    print(blas["num_threads"], "threads. Peak memory is what tracemalloc sees.")
    parts = {"speed": speed, "shapes": shapes, "widths": widths, "scale": scale}
    parts["accuracy"] = lambda: report("Defaults against a tuned hpelm", accuracy.table())
    parts["linear"] = lambda: report("Wide, few-shot and weighted data", linear_truths.table())
    parts["tables"] = lambda: report("Mean test R² on 80 real tables", summary(real_tables()))
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        for name in sys.argv[1:] or parts:
            parts[name]()
