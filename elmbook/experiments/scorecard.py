"""Every claim that the experiments test, with its verdict."""

import pandas as pd

from ..display import digits
from . import letters, monitoring, outliers, ranges, widths
from .claims import Results, Settings, claim


@claim(
    "Conclusion 4",
    "scorecard#Conclusion-4",
    "Range, width, outliers and the initial method can each bring H close to losing rank.",
    "In its own experiment, each divides the median smallest eigenvalue by at least 100. "
    "One setting is enough for a “can”.",
)
def four_causes(results: Results) -> Settings:
    by_width = widths.width_medians(results, "eigenvalue")["reduced"]
    by_layer = letters.by_fold(results, "singular_value").median() ** 2
    pairs = {
        "range 1 to 10, min-max inputs": [
            ranges.range_fits(results, s)["eigenvalue"].median() for s in (1, 10)
        ],
        "10 to 150 units, on the reduced table": by_width[[10, 150]],
        "one outlier, 5 units": [
            outliers.outlier_fits(results, c)["eigenvalue"].median()
            for c in ("no outlier", "outlier")
        ],
        "the plain RBM": by_layer[["random", "RBM"]],
    }
    for name, (before, after) in pairs.items():
        yield name, f"from {digits(before)} to {digits(after)}", before >= 100 * after


EXPERIMENTS = {"initial_range", "width", "outlier", "pretraining", "survey"}
CLAIMS = [monitoring.thesis, ranges.saturation, ranges.instability, ranges.other_distributions]
CLAIMS += [widths.falling_eigenvalue, widths.u_shape]
CLAIMS += [outliers.numbers, outliers.flat_columns, outliers.learning]
CLAIMS += [letters.uniform_values, letters.flat_units, letters.table_1]
CLAIMS += [letters.mean_of_the_pseudoinverse, letters.accuracy]
CLAIMS += [monitoring.degeneration, four_causes, monitoring.monitoring, monitoring.pattern]
OF_THE_PAPERS_DATA = [widths.falling_eigenvalue, outliers.numbers, letters.table_1]
OF_THE_PAPERS_DATA += [letters.mean_of_the_pseudoinverse]


def scorecard(results: Results) -> pd.DataFrame:
    """Judge each claim by its rule. ``ours`` has a line for each setting, with its outcome.

    A claim is left out if one of its experiments is not among the results. On a table of
    your own, so are the claims that quote the paper's numbers.
    """
    tables = [each[0] if isinstance(each, tuple) else each for each in results.values()]
    if any(table.attrs.get("own model") for table in tables):
        raise ValueError(
            "The claims are about the paper's model. Run the experiments with that."
        )
    own_table = any(table.attrs.get("own table") for table in tables)
    rows = []
    for each in CLAIMS:
        if own_table and each in OF_THE_PAPERS_DATA:
            continue
        try:
            settings = list(each.judge(results))
        except KeyError as missing:
            if missing.args[0] in EXPERIMENTS - results.keys():
                continue
            raise
        ours = "\n".join(
            f"{name}: {text} ({'met' if met else 'not met'})" for name, text, met in settings
        )
        verdict = each.word({name: bool(met) for name, _, met in settings})
        rows.append(
            (each.place, each.paper, each.rule, ours, verdict, *each.evidence.split("#"))
        )
    return pd.DataFrame(
        rows, columns=["claim", "paper", "rule", "ours", "verdict", "chapter", "section"]
    )
