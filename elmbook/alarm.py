"""When a fit deserves a warning, and what the warning says."""

from math import inf

from .diagnostics import Report

# A fit is suspect if its estimated error exceeds this multiple of the target's variance.
ERROR_LIMIT = 1.2
# With a ridge that was not validated, it is also suspect if a row has this much leverage,
LEVERAGE_LIMIT = 0.998
# or if a dead unit, on waking, would move a prediction by this many deviations of the target.
DEAD_WEIGHT_LIMIT = 1e4


class RankWarning(UserWarning):
    """The fit may predict new rows far worse than it matches the training rows."""


def alarm(report: Report, dead_weight: float, validated: bool) -> str | None:
    """Return the evidence against a fit, its likely cause and a remedy; None if it looks sound."""
    n, m = report.shape
    error = report.gcv_error if report.loo_error is None else report.loo_error
    evidence = []
    # A layer far wider than n gives every row a leverage of 1, which leaves GCV undefined. It may
    # be sound all the same.
    very_wide = m >= 2 * n
    if error == inf:
        evidence += [] if very_wide or n == 1 else ["it has a free parameter for every row"]
    # Even the mean has a leave-one-out error of (n / (n − 1))² times the variance.
    elif error is not None and error * (1 - 1 / n) ** 2 > ERROR_LIMIT:
        name = "GCV" if report.loo_error is None else "leave-one-out"
        size = f"{error:.1f}" if error <= 100 else "over 100"
        evidence.append(f"its {name} error is {size} times the variance of the target")
    if not validated and not very_wide and (report.max_leverage or 0) > LEVERAGE_LIMIT:
        evidence.append(f"a training row has leverage above {LEVERAGE_LIMIT}")
    if not validated and dead_weight > DEAD_WEIGHT_LIMIT:
        evidence.append(
            f"a dead unit's weight is over {DEAD_WEIGHT_LIMIT:,.0f} target deviations"
        )
    if not evidence:
        return None
    cause = " ".join(report.notes) or "A few unusual rows may have units to themselves."
    remedy = (
        "Check the data for outliers." if validated else "Setting alpha='loo' usually helps."
    )
    return f"This fit may fail on new rows: {', and '.join(evidence)}. {cause} {remedy}"
