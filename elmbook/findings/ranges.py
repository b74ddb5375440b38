"""The range of each input: that of all the rows so far, and that for which the layer was drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from . import Finding, listed


@dataclass(frozen=True, eq=False)
class Ranges:
    seen: np.ndarray  # the least and the greatest value of each input
    reach: np.ndarray  # the same for the first batch, with a margin
    strays: np.ndarray  # how many rows have come beyond that

    @classmethod
    def of(cls, X: np.ndarray, spread: np.ndarray, fitted_layer: bool) -> "Ranges":
        """A layer that was not fitted to X reaches everywhere, except in ignored columns."""
        low, high, ignored = X.min(axis=0), X.max(axis=0), np.isinf(spread)
        # A stream keeps a constant column, with a spread that is a guess.
        margin = np.where(high > low, (high - low) / 2, 3 * spread)
        margin[ignored] = ((high - low) / 2 + 1e-6 * np.abs(low))[ignored]
        margin[~ignored & (not fitted_layer)] = np.inf
        reach = np.array([low - margin, high + margin])
        return cls(np.array([low, high]), reach, np.zeros(len(low), int))

    def after(self, X: np.ndarray) -> "Ranges":
        low, high = X.min(axis=0, initial=np.inf), X.max(axis=0, initial=-np.inf)
        seen = np.array([np.minimum(self.seen[0], low), np.maximum(self.seen[1], high)])
        strays = ((self.reach[0] > X) | (self.reach[1] < X)).sum(axis=0)
        return Ranges(seen, self.reach, self.strays + strays)

    def drift(self, n_rows: int, ignored: np.ndarray, names: Sequence) -> Iterator[Finding]:
        """Name the columns of a stream that have left the layer's reach."""
        remedy = "Call fit again, or start the stream with a fair sample of all the rows."
        strayed = (self.strays > max(n_rows / 5, 10)) & ~ignored
        if columns := [names[j] for j in np.flatnonzero(strayed).tolist()]:
            evidence = "later rows lie far outside the range that fixed the layer, in "
            yield Finding(evidence + listed("column", columns), "", remedy)
        if columns := [names[j] for j in np.flatnonzero((self.strays > 0) & ignored).tolist()]:
            evidence = "it ignores what was constant during fit. "
            yield Finding(f"{evidence}{listed('Column', columns)} now varies", "", remedy)

    def far_queries(self, X: np.ndarray, ignored: np.ndarray, names: Sequence) -> str | None:
        """Name a column so far out that the units saturate, which keeps the leverage small."""
        low, high = self.seen
        width = high - low
        leaving = np.maximum(X.max(axis=0) - high, low - X.min(axis=0)) > width
        for j in np.flatnonzero(leaving & (width > 0) & ~ignored).tolist():
            widths_out = np.maximum(X[:, j] - high[j], low[j] - X[:, j]).clip(min=0) / width[j]
            if widths_out.sum() > len(X) + 3:  # one on average, or four for a lone row
                span = f"{low[j]:.4g} to {high[j]:.4g}"
                return (
                    f"Rows unlike the training rows: {np.sum(widths_out > 1):,} of {len(X):,}. "
                    f"Column {names[j]!r} leaves its training range, {span}, "
                    f"by up to {float(f'{widths_out.max():.2g}'):g} times that range. Check its "
                    "units, and look for codes that mean a missing value."
                )
        return None
