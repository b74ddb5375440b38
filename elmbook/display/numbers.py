"""Writing numbers: only the digits that do not depend on the machine, and as a book sets them."""

import re
from decimal import Decimal

import pandas as pd

RAISED = str.maketrans("-−0123456789", "⁻⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def digits(x: float, count: int = 2) -> str:
    """Round to ``count`` significant digits: 0.0028, 41, 1.6e-12."""
    if x == 0 or not abs(x) < float("inf"):
        return f"{x:.0f}"
    mantissa, exponent = f"{x:.{count - 1}e}".split("e")
    if -3 <= int(exponent) <= 3:
        return f"{Decimal(mantissa).scaleb(int(exponent)):f}".replace("-", "−")
    return f"{mantissa}e{int(exponent)}".replace("-", "−")


def spread(values: pd.Series, count: int = 2) -> str:
    """Return the median, with the 10% and 90% points in brackets."""
    low, median, high = (digits(x, count) for x in values.quantile([0.1, 0.5, 0.9]))
    return f"{median} ({low} to {high})"


def mean_and_error(values: pd.Series, decimals: int = 2) -> str:
    """Return the mean, plus or minus its standard error."""
    return f"{values.mean():z.{decimals}f} ± {values.sem():.{decimals}f}".replace("-", "−")


def typeset(text: str) -> str:
    """Write 2.0e5 as 2.0 × 10⁵. Only what is shown changes, and not what nbval compares."""

    def power(match: re.Match) -> str:
        exponent = str(int(match[2].replace("−", "-"))).translate(RAISED)
        factor = "" if match[1] == "1" else f"{match[1]}\u00a0×\u00a0"
        return f"{factor}10{exponent}"

    return re.sub(r"(?<![\w.])(\d(?:\.\d+)?)e([-−+]?\d+)\b", power, text)
