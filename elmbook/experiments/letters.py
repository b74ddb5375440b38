"""RBM pre-training on the letters (§4.4): its trial, its figure and its claims."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from .._inputs.validation import check_same_length, check_table
from ..datasets import load_letters
from ..display import BLUE, GOLD, GREEN, PURPLE, RED, band, digits, panels, strips
from ..estimators import ELMRegressor
from ..layers import Init, draw_layers
from ..linalg import triangle_of
from ..method import decompose, solve
from ..rbm import RBM
from .claims import Results, Settings, claim, verdict
from .running import Split, experiment, is_plain, run_trials, trial_seeds

PLAIN_RBM = RBM(visible="bernoulli", scale=0.1, learning_rate=0.01, n_epochs=5)
TUNED = "visible", "scale", "learning_rate", "n_epochs"
CANDIDATES = [
    RBM().set_params(**dict(zip(TUNED, values, strict=True)))
    for values in [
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
PAPER_TABLE_1 = pd.DataFrame(
    {"mean": [1.7052e-7, 1.5632e-7], "variance": [0.0362, 14518.80], "norm": [94.62, 2637.16]},
    index=["random", "RBM"],
)
LAYER_COLOURS = {
    "random": BLUE,
    "RBM": RED,
    "Gaussian RBM": GOLD,
    "small random": PURPLE,
    "tuned RBM": GREEN,
}
CUTOFFS = 10.0 ** np.arange(-11, -1)
RBMS = {
    "RBM": "the plain RBM",
    "Gaussian RBM": "the Gaussian RBM (chosen afterwards)",
    "tuned RBM": "the tuned RBM",
}


class Pretraining(NamedTuple):
    folds: pd.DataFrame  # a row for each fold and kind of layer
    tuning: pd.DataFrame  # a row for each candidate RBM
    cutoffs: pd.DataFrame  # accuracy for each fold, layer and cutoff
    units: pd.DataFrame  # in the first fold, each unit's variance and its value on one row


def layer_trial(
    data: Split,
    seed: int,
    widths: tuple[int, ...],
    init: Init,
    scale: float = 1,
    **settings: Any,
) -> dict:
    """Fit the paper's classifier step by step, so that one SVD serves every cutoff."""
    hidden = draw_layers(data.X, widths, seed, init=init, scale=scale, **settings)
    classes = np.unique(data.y)
    n = len(data.X)
    m = widths[-1]
    H = hidden(data.X)
    R = triangle_of(H, data.y[:, None] == classes, k=m)
    spectrum = decompose(R[:, :m], R[:, m:], cutoff=max(n, m) * np.finfo(float).eps)
    variances = H.var(axis=0)
    sigma = spectrum.sigma
    H_test = hidden(data.X_test)
    coordinates = H_test @ (spectrum.V / sigma)

    def accuracy(cutoff: float) -> float:
        kept = np.sum(sigma > cutoff * sigma[0])
        scores = coordinates[:, :kept] @ spectrum.picard[:kept]
        return np.mean(classes[scores.argmax(axis=1)] == data.y_test)

    pinv_mean = solve(spectrum).sum() / (n * m)  # each row of T sums to 1
    tenths = np.histogram(H_test[:200], 10, (0, 1))[0] / H_test[:200].size
    return {
        "accuracy": accuracy(0),
        "rank": len(sigma),
        "mean_value": H.mean(),
        "column_variance": np.median(variances),
        "emptiest_tenth": tenths.min(),
        "fullest_tenth": tenths.max(),
        "singular_value": (sigma if len(sigma) == m else np.linalg.svdvals(R[:, :m]))[-1],
        "pinv_mean": pinv_mean,
        "pinv_variance": np.sum(sigma**-2) / (n * m) - pinv_mean**2,
        "pinv_norm": 1 / sigma[-1],
        "pinv_frobenius": np.sum(sigma**-2) ** 0.5,
        "cutoff": CUTOFFS,
        "accuracy_at_cutoff": [accuracy(cutoff) for cutoff in CUTOFFS],
        "value": H_test[0].copy(),
        "variance": variances,
    }


@experiment(load_letters, n_hidden=800)
def pretraining(seed: int, progress: bool, X: Any, y: Any, model: ELMRegressor) -> Pretraining:
    """Cross-validate layers of 800 units, each drawn or trained inside its fold.

    A table of your own needs labels in y, and gets at most one unit for ten rows. A model's
    ``init`` and ``scale`` make the layer called "random". Its readout must be the paper's.
    """
    if not is_plain(model):
        raise ValueError("This experiment needs one layer, alpha=0, and no intercept or links.")
    shared: dict = {"activation": model.activation, "input_scaling": model.input_scaling}
    X = check_table(X, "X").astype(float)
    y = pd.factorize(np.ravel(y), sort=True)[0]
    check_same_length(X=X, y=y)
    if y.min() < 0 or y.max() < 1 or np.bincount(y).min() < 10:
        raise ValueError("y needs two or more classes, each on ten rows or more, and no NaN.")
    folds = list(StratifiedKFold(10, shuffle=True, random_state=seed % 2**32).split(X, y))
    seeds = trial_seeds(seed, 10)
    m = min(cast(int, model.n_hidden), len(X) // 10)

    def try_candidate(rbm: RBM) -> Iterator[dict]:
        # The search sees only the first fold's training rows, and holds a fifth of them out.
        rows = np.random.default_rng(seed).permutation(folds[0][0])
        test, train = np.split(rows, [len(rows) // 5])
        found = layer_trial(
            Split(X[train], y[train], X[test], y[test]), seeds[0], (m,), rbm, **shared
        )
        yield {name: getattr(rbm, name) for name in TUNED} | found

    tuning = run_trials(try_candidate, CANDIDATES, "tuning the RBM", progress)
    layers: dict[str, tuple] = {
        "random": ((m,), model.init, model.scale),
        "RBM": ((m,), PLAIN_RBM),
        "Gaussian RBM": ((m,), clone(PLAIN_RBM).set_params(visible="gaussian")),
        "small random": ((m,), "normal", PLAIN_RBM.scale),
        "tuned RBM": ((m,), CANDIDATES[tuning["accuracy"].argmax()]),
        "untrained RBM": ((m,), clone(PLAIN_RBM).set_params(n_epochs=0)),
    }

    def trials(case: tuple[int, str]) -> Iterator[dict]:
        fold, layer = case
        train, test = folds[fold]
        data = Split(X[train], y[train], X[test], y[test])
        yield {
            "fold": fold,
            "layer": layer,
            **layer_trial(data, seeds[fold], *layers[layer], **shared),
        }

    cases = [(k, name) for name in layers for k in range(10 if name in LAYER_COLOURS else 3)]
    table = run_trials(trials, cases, "cross-validation", progress)
    by_cutoff = ["cutoff", "accuracy_at_cutoff"]
    by_unit = ["value", "variance"]
    return Pretraining(
        table.drop(columns=by_cutoff + by_unit),
        tuning.drop(columns=by_cutoff + by_unit),
        table[["fold", "layer", *by_cutoff]].explode(by_cutoff).infer_objects(),
        table.query("fold == 0")[["layer", *by_unit]].explode(by_unit).infer_objects(),
    )


def rbm_figure(results: Pretraining) -> Figure:
    """The panels of the paper's Fig. 4, and the accuracy as the cutoff rises."""
    figure, (values, variances, accuracy, cutoffs) = panels(2, 2, 2.8)
    styles = "-", "-", ":", "--", "-."
    for (layer, colour), style in zip(LAYER_COLOURS.items(), styles, strict=True):
        units = results.units[results.units["layer"] == layer]
        line = {"color": colour, "ls": style}
        values.hist(units["value"], np.linspace(0, 1, 31), histtype="step", label=layer, **line)
        variances.hist(units["variance"], np.logspace(-7, -1, 37), histtype="step", **line)
        scores = results.cutoffs[results.cutoffs["layer"] == layer]
        band(cutoffs, scores, "cutoff", "accuracy_at_cutoff", **line)
    folds = results.folds.groupby("layer")["accuracy"]
    groups = {
        layer.replace(" ", "\n").replace("Gaussian", "Gauss."): folds.get_group(layer)
        for layer in LAYER_COLOURS
    }
    strips(accuracy, groups, LAYER_COLOURS.values(), centre=np.mean)
    values.set(xlabel="hidden value on one row", ylabel="units")
    variances.set(xlabel="column variance", ylabel="units", xscale="log")
    accuracy.set_ylabel("test accuracy")
    cutoffs.set(xlabel="tolerance of the SVD", ylabel="test accuracy", xscale="log")
    values.legend()
    return figure


def by_fold(results: Results, column: str) -> pd.DataFrame:
    return results["pretraining"].folds.pivot(index="fold", columns="layer", values=column)


@claim(
    "Fig. 4, random layer",
    "rbm#The-hidden-values",
    "The random layer's hidden values are close to uniform on [0, 1].",
    "In every fold, each tenth of [0, 1] holds between 5% and 20% of the values.",
)
def uniform_values(results: Results) -> Settings:
    low = by_fold(results, "emptiest_tenth")["random"].min()
    high = by_fold(results, "fullest_tenth")["random"].max()
    text = f"the tenths hold {low:.1%} to {high:.1%}"
    yield "standard normal weights", text, low > 0.05 and high < 0.2


@claim(
    "Fig. 4, upper",
    "rbm#The-hidden-values",
    "The RBM's hidden values stay near 0.5, and its columns vary differently.",
    "In every fold the RBM's mean value is within 0.05 of 0.5, and its median column variance "
    "is under a tenth of the random layer's.",
)
def flat_units(results: Results) -> Settings:
    means = by_fold(results, "mean_value")
    variances = by_fold(results, "column_variance")
    for layer, name in RBMS.items():
        gap = (means[layer] - 0.5).abs().max()
        ratio = (variances[layer] / variances["random"]).max()
        text = f"mean up to {gap:.3f} from 0.5; ratio of variances up to {digits(ratio)}"
        yield name, text, gap < 0.05 and ratio < 0.1


def _unless_impossible(met: Mapping[str, bool]) -> str:
    possible = (PAPER_TABLE_1["variance"] <= PAPER_TABLE_1["norm"] ** 2 / 800).all()
    corrected = any(met.values()) and not possible
    return f"corrected: for the rise, {verdict(met)}" if corrected else verdict(met)


@claim(
    "Table 1",
    "rbm#The-pseudoinverse",
    "Pre-training raises the variance of H† from {} to {:,.2f}, "
    "and its norm from {} to {:,}.".format(*PAPER_TABLE_1["variance"], *PAPER_TABLE_1["norm"]),
    "Both rise at least tenfold in every fold. Corrected, since in the spectral or Frobenius "
    f"norm the variance is at most norm² / 800, or {PAPER_TABLE_1['norm']['RBM'] ** 2 / 800:,.0f}. "
    "The paper names no norm.",
    _unless_impossible,
)
def table_1(results: Results) -> Settings:
    tables = by_fold(results, "pinv_variance"), by_fold(results, "pinv_norm")
    for layer, name in RBMS.items():
        variance, norm = ((table[layer] / table["random"]).min() for table in tables)
        text = f"variance multiplied by at least {digits(variance)}, norm by {digits(norm)}"
        yield name, text, min(variance, norm) >= 10


@claim(
    "Table 1, the mean",
    "rbm#The-pseudoinverse",
    "The mean of H† is {} for the random layer and {} for the RBM.".format(
        *(digits(x, 3) for x in PAPER_TABLE_1["mean"])
    ),
    "In every fold, ours is within a factor of 2 of the paper's.",
)
def mean_of_the_pseudoinverse(results: Results) -> Settings:
    for layer, name in ({"random": "the random layer"} | RBMS).items():
        paper = PAPER_TABLE_1["mean"]["random" if layer == "random" else "RBM"]
        ratios = by_fold(results, "pinv_mean")[layer] / paper
        text = f"{digits(ratios.min())} to {digits(ratios.max())} times the paper's"
        yield name, text, ratios.between(0.5, 2).all()


@claim(
    "Fig. 4, lower",
    "rbm#The-accuracy",
    "RBM pre-training lowers the cross-validated accuracy.",
    "The mean loss against the random layer, over ten folds, exceeds twice its standard error.",
)
def accuracy(results: Results) -> Settings:
    coarse = results["pretraining"].cutoffs.query("0.9e-7 < cutoff < 1.1e-7")
    tables = {
        "the default tolerance": by_fold(results, "accuracy"),
        "a tolerance of 1e−7": coarse.pivot_table("accuracy_at_cutoff", "fold", "layer"),
    }
    for cutoff, table in tables.items():
        for layer, name in RBMS.items():
            loss = 100 * (table["random"] - table[layer])
            text = f"a loss of {loss.mean():.2f} ± {loss.sem():.2f} points".replace("-", "−")
            yield f"{name} at {cutoff}", text, loss.mean() > 2 * loss.sem()
