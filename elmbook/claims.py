"""The paper's experimental claims, and the rule that judges each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from .experiments.monitoring import MONITORS, auc
from .formatting import digits, spread

# The paper's own numbers, from Huang and Wang (2018).
PAPER_WIDTH = {"best": 80, "eigenvalue": 7.5e-6}
PAPER_OUTLIER = {"eigenvalue": 6.08e-6, "norm": 2.41e5, "variance": 2.32e7}
PAPER_TABLE_1 = pd.DataFrame(
    {"mean": [1.7052e-7, 1.5632e-7], "variance": [0.0362, 14518.80], "norm": [94.62, 2637.16]},
    index=["random", "RBM"],
)

Results: TypeAlias = Mapping[str, Any]  # each experiment's tables, under its name
Finding: TypeAlias = tuple[str, str]  # what we measured, and the verdict


@dataclass(frozen=True)
class Claim:
    place: str
    paper: str
    rule: str
    judge: Callable[[Results], Finding]
    chapter: str


CLAIMS: list[Claim] = []


def scorecard(results: Results) -> pd.DataFrame:
    """Judge each claim by its rule. Spreads are medians with the 10% and 90% points."""
    rows = [(c.place, c.paper, c.rule, *c.judge(results), c.chapter) for c in CLAIMS]
    return pd.DataFrame(rows, columns=["claim", "paper", "rule", "ours", "verdict", "chapter"])


def verdict(met: Mapping[str, bool]) -> str:
    """Combine the outcomes of one rule under several conditions."""
    if all(met.values()):
        return "holds"
    where = [condition for condition, passed in met.items() if passed]
    return f"holds under a condition: {'; or '.join(where)}" if where else "not replicated"


def _claim(place: str, chapter: str, paper: str, rule: str) -> Callable:
    def register(judge: Callable[[Results], Finding]) -> Callable[[Results], Finding]:
        CLAIMS.append(Claim(place, paper, rule, judge, chapter))
        return judge

    return register


def _range_fits(results: Results, scale: float, scaling: str = "minmax") -> pd.DataFrame:
    fits = results["initial_range"].query("init == 'normal'")
    return fits[(fits["scaling"] == scaling) & (fits["scale"] == scale)]


def _width_medians(results: Results, column: str) -> pd.DataFrame:
    return results["width"].pivot_table(column, "units", "setting", aggfunc="median")


def _outlier_fits(results: Results, case: str, units: int = 5) -> pd.DataFrame:
    fits = results["outlier"].query("alpha == 0")
    return fits[(fits["case"] == case) & (fits["units"] == units)]


def _by_fold(results: Results, column: str) -> pd.DataFrame:
    return results["pretraining"].folds.pivot(index="fold", columns="layer", values=column)


@_claim(
    "Fig. 2, upper",
    "initial-range",
    "With Normal(0, 5) and Normal(0, 10), most hidden values are 0 or 1.",
    "At the narrower of the two, in the median, over half the values are within 0.05 of 0 or 1.",
)
def _saturation(results: Results) -> Finding:
    readings = {"5 is a deviation": 5, "5 is a variance": 5**0.5}
    shares = {name: _range_fits(results, s)["saturated"] for name, s in readings.items()}
    ours = "; ".join(f"{spread(share)} if {name}" for name, share in shares.items())
    return f"Share: {ours}.", verdict({name: s.median() > 0.5 for name, s in shares.items()})


@_claim(
    "Fig. 2, lower",
    "initial-range",
    "Wide ranges give an eigenvalue of almost zero and an unstable test error.",
    "From Normal(0, 1) to Normal(0, 10), the median eigenvalue falls a hundredfold and the gap "
    "between the 10% and 90% points of test MSE grows tenfold.",
)
def _instability(results: Results) -> Finding:
    def gap(fits: pd.DataFrame) -> float:
        return fits["mse"].quantile(0.9) - fits["mse"].quantile(0.1)

    met = {}
    for scaling, inputs in (("minmax", "min-max"), ("standard", "standardised")):
        for reading, scale in (("deviation", 10), ("variance", 10**0.5)):
            usual, wide = _range_fits(results, 1, scaling), _range_fits(results, scale, scaling)
            fell = wide["eigenvalue"].median() < usual["eigenvalue"].median() / 100
            scattered = gap(wide) > 10 * gap(usual)
            met[f"{inputs} inputs, 10 read as a {reading}"] = fell and scattered
    usual, wide = _range_fits(results, 1), _range_fits(results, 10)
    ours = (
        f"Min-max inputs, deviation 1 then 10. Median eigenvalue: "
        f"{digits(usual['eigenvalue'].median())}, then {digits(wide['eigenvalue'].median())}. "
        f"Test MSE: {spread(usual['mse'])}, then {spread(wide['mse'])}."
    )
    return ours, verdict(met)


_SETTINGS = {
    "plain": "all 33 columns and 2,051 rows",
    "reduced": "ten columns and 1,000 rows (chosen afterwards)",
}


@_claim(
    "Fig. 3, left",
    "width",
    f"The smallest eigenvalue falls with width, to {digits(PAPER_WIDTH['eigenvalue'])}.",
    "The median falls at every step, and at 150 units is within a factor 10 of the paper's.",
)
def _falling_eigenvalue(results: Results) -> Finding:
    medians = _width_medians(results, "eigenvalue")
    last = results["width"].query("units == 150")
    ratios = medians.loc[150] / PAPER_WIDTH["eigenvalue"]
    met = {
        words: medians[name].is_monotonic_decreasing and 0.1 < ratios[name] < 10
        for name, words in _SETTINGS.items()
    }
    spreads = last.groupby("setting")["eigenvalue"].agg(spread)
    ours = "; ".join(f"{spreads[name]} with {words}" for name, words in _SETTINGS.items())
    return f"At 150 units: {ours}.", verdict(met)


@_claim(
    "Fig. 3, right",
    "width",
    f"Test error falls and then rises, suffering beyond {PAPER_WIDTH['best']} units.",
    "The median test MSE at both 10 and 150 units is over 1.1 times its least value.",
)
def _u_shape(results: Results) -> Finding:
    medians = _width_medians(results, "mse")
    rise = medians.loc[[10, 150]].min() / medians.min()
    last = results["width"].query("units == 150").groupby("setting")["mse"].agg(spread)
    ours = " ".join(
        f"With {words}: least at {medians[name].idxmin()} units, "
        f"{digits(medians[name].min())}; at 150, {last[name]}."
        for name, words in _SETTINGS.items()
    )
    return ours, verdict({words: rise[name] > 1.1 for name, words in _SETTINGS.items()})


@_claim(
    "§4.3, the numbers",
    "outlier",
    "Full rank, yet an eigenvalue of {}, with ‖H†‖ = {} and Var(H†) = {}.".format(
        *(digits(x, 3) for x in PAPER_OUTLIER.values())
    ),
    "Every draw has rank 5, and each number lies within the range of our draws. Corrected, if "
    "that needs the eigenvalue to be read as a singular value.",
)
def _outlier_numbers(results: Results) -> Finding:
    fits = _outlier_fits(results, "outlier")

    def agrees(first: str) -> bool:
        ours = fits[[first, "pinv_frobenius", "pinv_variance"]]
        paper = list(PAPER_OUTLIER.values())
        return (fits["rank"] == 5).all() and ((ours.min() < paper) & (ours.max() > paper)).all()

    ours = (
        f"Eigenvalue {spread(fits['eigenvalue'])}; singular value "
        f"{spread(fits['singular_value'])}; Frobenius norm {spread(fits['pinv_frobenius'])}; "
        f"variance {spread(fits['pinv_variance'])}."
    )
    if agrees("eigenvalue"):
        return ours, "holds"
    return ours, "corrected" if agrees("singular_value") else "not replicated"


@_claim(
    "§4.3, learning",
    "outlier",
    "With the outlier, the model fails to learn. (No target is given.)",
    "On our target, the outlier raises the median test MSE by at least half. "
    "That is harm, not outright failure, which would be an MSE of 1.",
)
def _outlier_learning(results: Results) -> Finding:
    ours, met = [], {}
    for units in (5, 20):
        clean = _outlier_fits(results, "no outlier", units)["relative_mse"]
        spoilt = _outlier_fits(results, "outlier", units)["relative_mse"]
        ours.append(f"{units} units: {spread(clean)} without it, {spread(spoilt)} with it.")
        met[f"{units} units"] = spoilt.median() >= 1.5 * clean.median()
    return "MSE over the target's variance. " + " ".join(ours), verdict(met)


@_claim(
    "Fig. 4, upper",
    "rbm",
    "The RBM's hidden values stay near 0.5, and its columns vary differently.",
    "In every fold the RBM's mean value is within 0.05 of 0.5, and its median column variance "
    "is under a tenth of the random layer's.",
)
def _flat_units(results: Results) -> Finding:
    means, variances = _by_fold(results, "mean_value"), _by_fold(results, "column_variance")
    flat = ((means - 0.5).abs() < 0.05) & variances.lt(variances["random"] / 10, axis=0)
    ours = (
        f"Column variance: random {spread(variances['random'])}; RBM {spread(variances['RBM'])}; "
        f"small untrained weights {spread(variances['small random'])}."
    )
    return ours, verdict(
        {"a lightly trained RBM": flat["RBM"].all(), "a tuned RBM": flat["tuned RBM"].all()}
    )


@_claim(
    "Table 1",
    "rbm",
    "Pre-training raises the variance of H† from {} to {:,.2f}, "
    "and its norm from {} to {:,}.".format(*PAPER_TABLE_1["variance"], *PAPER_TABLE_1["norm"]),
    "Both rise at least tenfold in every fold. Corrected, if the paper's own numbers break the "
    "bound variance ≤ norm² / 800, which holds in the spectral and Frobenius norms. The paper "
    "names no norm.",
)
def _table_1(results: Results) -> Finding:
    variances, norms = _by_fold(results, "pinv_variance"), _by_fold(results, "pinv_norm")
    ours = (
        f"Variance: {spread(variances['random'])}, then {spread(variances['RBM'])}. "
        f"Spectral norm: {spread(norms['random'])}, then {spread(norms['RBM'])}."
    )
    if not all((table["RBM"] >= 10 * table["random"]).all() for table in (variances, norms)):
        return ours, "not replicated"
    possible = (PAPER_TABLE_1["variance"] <= PAPER_TABLE_1["norm"] ** 2 / 800).all()
    return ours, "holds" if possible else "corrected"


@_claim(
    "Fig. 4, lower",
    "rbm",
    "RBM pre-training lowers the cross-validated accuracy.",
    "The mean loss over ten folds exceeds twice its standard error.",
)
def _accuracy(results: Results) -> Finding:
    coarse = results["pretraining"].cutoffs.query("0.9e-7 < cutoff < 1.1e-7")
    tables = {
        "the default cutoff": _by_fold(results, "accuracy"),
        "a cutoff of 1e−7": coarse.pivot_table("accuracy_at_cutoff", "fold", "layer"),
    }
    ours, met = [], {}
    for cutoff, table in tables.items():
        for units, layer in (("Bernoulli", "RBM"), ("Gaussian", "Gaussian RBM")):
            loss, name = 100 * (table["random"] - table[layer]), f"{units} units and {cutoff}"
            met[name] = loss.mean() > 2 * loss.sem()
            ours.append(f"{loss.mean():.2f} ± {loss.sem():.2f} with {name}")
    return f"Mean loss in percentage points: {'; '.join(ours)}.", verdict(met)


@_claim(
    "Conclusion 3",
    "monitoring",
    "A rank that degenerates keeps the model from learning.",
    "Among surveyed fits with a condition number above 1e6, most have a test R² below 0.",
)
def _degeneration(results: Results) -> Finding:
    fits = results["survey"].query("condition > 1e6")
    kinds = {"a range above 1": fits["scale"] > 1, "a range up to 1": fits["scale"] <= 1}
    shares = {name: (fits["r2"][kind] < 0).mean() for name, kind in kinds.items()}
    ours = "; ".join(f"{shares[name]:.0%} of {kinds[name].sum()} with {name}" for name in kinds)
    return f"Fits with R² below 0: {ours}.", verdict(
        {name: s > 0.5 for name, s in shares.items()}
    )


@_claim(
    "Conclusion 4",
    "cures",
    "Range, width, outliers and the initial method can each bring H close to losing rank.",
    "In its own experiment, each divides the median smallest eigenvalue by at least 100. "
    "One setting is enough for a “can”, so we take min-max inputs and the ten columns.",
)
def _four_causes(results: Results) -> Finding:
    def fall(before: pd.DataFrame, after: pd.DataFrame) -> float:
        return before["eigenvalue"].median() / after["eigenvalue"].median()

    widths = _width_medians(results, "eigenvalue")["reduced"]
    layers = _by_fold(results, "singular_value").median() ** 2
    falls = {
        "range": fall(_range_fits(results, 1), _range_fits(results, 10)),
        "width": widths[10] / widths[150],
        "outlier": fall(
            _outlier_fits(results, "no outlier"), _outlier_fits(results, "outlier")
        ),
        "RBM": layers["random"] / layers["RBM"],
    }
    ours = "; ".join(f"{name} {digits(factor)}" for name, factor in falls.items())
    return f"Divided by: {ours}.", verdict(
        {name: factor >= 100 for name, factor in falls.items()}
    )


@_claim(
    "Conclusion 5",
    "monitoring",
    "One should monitor the pattern and the eigenvalue of the hidden matrix.",
    "The eigenvalue foretells a test R² below −1 with an area under the ROC curve (AUC) "
    "of at least 0.8.",
)
def _monitoring(results: Results) -> Finding:
    areas = pd.DataFrame(
        {
            name: {m: auc(fits, m) for m in MONITORS}
            for name, fits in results["survey"].groupby("data")
        }
    )
    ours = "; ".join(
        f"{m} {', '.join(map(digits, areas.loc[m]))}"
        for m in ("smallest eigenvalue", "mean query leverage")
    )
    met = {
        f"the {name} data": area >= 0.8
        for name, area in areas.loc["smallest eigenvalue"].items()
    }
    return f"AUC on {', '.join(areas.columns)}: {ours}.", verdict(met)
