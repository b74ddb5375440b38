"""The benchmarks, as Markdown tables: run.py [speed] [targets] [scale] [accuracy]."""

import contextlib
import io
import platform
import sys
import warnings
from functools import partial

import accuracy
import numpy as np
import pandas as pd
import skelm
from measure import race
from scipy.special import expit
from threadpoolctl import threadpool_info

from elmbook import ELMClassifier, ELMRegressor
from elmbook.datasets import load_house_prices, load_letters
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
    H = expit(X @ W + b)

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
        "bare product HᵀH": lambda: (H.T @ H, None)[1],
        "elmbook, alpha=1e-3": partial(ours, 1e-3),
        "elmbook, alpha='loo'": partial(ours, "loo"),
        "elmbook, alpha=0": partial(ours, 0),
        "defaults, alpha=1e-3": lambda: (
            ELMClassifier(m, alpha=1e-3, random_state=0).fit(X, y).predict
        ),
        "defaults": lambda: ELMClassifier(m, random_state=0).fit(X, y).predict,
        "scikit-elm, sigmoid": partial(scikit_elm, "sigm"),
        "scikit-elm, tanh": partial(scikit_elm, "tanh"),
        "hpelm": hpelm,
        "NumPy lstsq": partial(numpy, lambda H: np.linalg.lstsq(H, T)[0]),
        "NumPy pinv": partial(numpy, lambda H: np.linalg.pinv(H) @ T),
    }


def compare(fits, repeats):
    table = race(fits, repeats)
    predictors = {name: partial(run, X_test) for name, run in table["result"].dropna().items()}
    predicted = race(predictors, repeats)
    return pd.DataFrame(
        {
            "fit (s)": table["seconds"],
            "fit / HᵀH": table["seconds"] / table["seconds"].iloc[0],
            "peak (MiB)": table["MiB"].round(),
            "predict (ms)": (1000 * predicted["seconds"]).round(),
            "accuracy (%)": predicted["result"].map(
                lambda labels: 100 * np.mean(labels == y_test)
            ),
        },
        index=table.index,
    )


def speed():
    for m, repeats in [(200, 7), (800, 7), (2000, 3)]:
        report(f"Letters, 16,000 × {m}", compare(contenders(m), repeats))
    flat = contenders(800, deviation=0.02)
    names = ["bare product HᵀH", "elmbook, alpha=0", "hpelm", "NumPy lstsq", "NumPy pinv"]
    report("A near-deficient layer, 16,000 × 800", compare({n: flat[n] for n in names}, 5))


def targets():
    usual, flat = contenders(800), contenders(800, deviation=0.02)
    data, widths = split(*load_house_prices(), seed=0), range(10, 151)

    def refit():
        return [ELMRegressor.paper(m, random_state=0).fit(data.X, data.y).coef_ for m in widths]

    def sweep():
        model = ELMRegressor.paper(150, random_state=0).fit(data.X, data.y)
        return sweep_widths(model.hidden_matrix(data.X), data.y, widths)

    pairs = {
        "alpha=1e-3 / scikit-elm": (
            usual["defaults, alpha=1e-3"],
            usual["scikit-elm, sigmoid"],
            0.8,
        ),
        "alpha=0, near-deficient / pinv": (flat["elmbook, alpha=0"], flat["NumPy pinv"], 0.5),
        "leave-one-out / alpha=1e-3": (usual["defaults"], usual["defaults, alpha=1e-3"], 3),
        "sweep / refitting each width": (sweep, refit, 0.1),
    }
    ratios = {}
    for name, (ours, theirs, target) in pairs.items():
        seconds = race({"ours": ours, "theirs": theirs}, 9)["seconds"]
        ratios[name] = {"ratio": seconds["ours"] / seconds["theirs"], "at most": target}
    report("Targets", pd.DataFrame(ratios).T)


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
    parts = {"speed": speed, "targets": targets, "scale": scale}
    parts["accuracy"] = lambda: report("Defaults against a tuned hpelm", accuracy.table())
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        for name in sys.argv[1:] or parts:
            parts[name]()
