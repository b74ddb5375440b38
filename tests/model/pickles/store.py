"""Store a sample of every kind of object, with its answers: store.py FOLDER.

Run it once for each format, with that format's release installed. Each file holds the object's
own pickle as bytes, so that its answers open even if the object does not.
"""

import pickle
import sys
import warnings
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import BaggingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from elmbook import RBM, ELMClassifier, ELMRegressor, Report, diagnose

METHODS = ("predict", "decision_function", "leverage", "hidden_matrix", "transform")
FIELDS = ("shape", "rank", "singular_values", "pinv_variance", "column_means", "cutoff")
FIELDS += ("notes", "alpha", "loo_error", "gcv_error", "max_leverage", "warning")


def samples():
    """Map each name to an object, and the X and y that it is used with."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 3))
    y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(0, 0.2, 120)
    Y, words = np.c_[y, X[:, 0] + rng.normal(size=120)], np.where(y > 0, "high", "low")
    three = np.array(["ash", "elm", "oak"])[np.digitize(y, [-0.5, 0.5])]
    frame, few = pd.DataFrame(X, columns=["a", "b", "c"]), {"n_hidden": 12, "random_state": 0}
    rbms = ELMRegressor((6, 8), init=RBM(scale=1, n_epochs=2), alpha=0.01, random_state=0)
    pipeline = make_pipeline(StandardScaler(), ELMRegressor(**few))
    return {
        "frame": (ELMRegressor(**few).fit(frame, y), frame, y),
        "text-labels": (ELMClassifier(class_weight={"elm": 2}, **few).fit(X, three), X, three),
        "two-targets": (ELMRegressor(alpha=0.1, direct_link=True, **few).fit(X, Y), X, Y),
        "stacked-rbms": (rbms.fit(X, y), X, y),
        "stream": (ELMClassifier(**few).partial_fit(X[:60], words[:60]), X[60:], three[60:]),
        "copied-stream": (ELMRegressor(40, random_state=0).partial_fit(X, y), X, y),
        "unfitted": (ELMClassifier(alpha="gcv", scale=2, **few), X, words),
        "report": (ELMRegressor.paper(30, random_state=0).fit(X[:30], y[:30]).report_, X, y),
        "rbm": (RBM(4, random_state=0).fit(X), X, y),
        "pipeline": (pipeline.fit(X, y), X, y),
        "bagging": (
            BaggingClassifier(ELMClassifier(**few), 3, random_state=0).fit(X, three),
            X,
            three,
        ),
        "weighted-targets": (ELMRegressor(**few).fit(X, Y, np.linspace(1, 9, 120)), X, Y),
        "wide": (ELMRegressor(40, alpha="loo", random_state=0).fit(X[:20], y[:20]), X, y),
        "no-intercept": (ELMRegressor(fit_intercept=False, **few).fit(X, y), X, y),
        "matrix-report": (diagnose(np.tanh(X[:, [0, 1, 1]] / 9)), X, y),
    }


def answers(thing, X):
    """Return all that a user can read from an object, as plain values."""
    if isinstance(thing, Report):
        return {field: getattr(thing, field) for field in FIELDS}
    found = {name: getattr(thing, name)(X) for name in METHODS if hasattr(thing, name)}
    for name in {"predict", "decision_function"} & found.keys():
        found[f"{name}, far out"] = getattr(thing, name)(8 * X)
    for name in ("coef_", "intercept_", "alpha_", "classes_", "weights_", "n_features_in_"):
        found |= {name: getattr(thing, name)} if hasattr(thing, name) else {}
    return found | (answers(thing.report_, X) if hasattr(thing, "report_") else {})


def record(name, thing, X, y):
    entry = {"pickle": pickle.dumps(thing), "X": np.asarray(X), "y": y}
    entry["columns"] = list(getattr(X, "columns", []))
    if name != "unfitted":
        entry["as stored"] = answers(thing, X)
    if hasattr(thing, "partial_fit"):
        entry["resumed"] = answers(deepcopy(thing).partial_fit(X, y), X)
    return entry


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1])
    folder.mkdir()
    for name, sample in samples().items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(record(name, *sample)))
