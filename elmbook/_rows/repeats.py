"""Noticing equal inputs. Leave-one-out leaves a row's twin in, and so rewards memorising."""

from dataclasses import dataclass, field
from math import prod

import numpy as np
import pandas as pd

WATCHED_ROWS = 4096


def fingerprints(X: np.ndarray) -> np.ndarray:
    """Hash each row."""
    hashes = np.zeros(len(X), np.uint64)
    for column in X.T:
        hashes = pd.util.hash_array(hashes ^ (column.astype(float) + 0.0).view(np.uint64))
    return hashes


@dataclass(frozen=True, eq=False)
class Repeats:
    """Hashes of a few thousand distinct inputs, and how those have come."""

    watched: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    arrivals: int = 0  # of the watched inputs
    remeasured: bool = False  # whether equal inputs have had different targets
    on_a_grid: bool = False  # whether most combinations of the columns' values have come
    with_targets: bool = False  # the hashes of format 1 took in y as well

    def after(self, X: np.ndarray, y: np.ndarray) -> "Repeats":
        hashes = fingerprints(np.column_stack([X, y]) if self.with_targets else X)
        # In the order of their hashes, since the first to come would tend to be the commonest.
        distinct = np.unique(hashes)
        watched = pd.unique(np.concatenate([self.watched, distinct]))[:WATCHED_ROWS]
        arrivals = self.arrivals + int(pd.Index(hashes).isin(watched).sum())
        remeasured, on_a_grid = self.remeasured, self.on_a_grid
        if len(distinct) < len(X):
            remeasured |= len(np.unique(hashes ^ fingerprints(np.c_[y]))) > len(distinct)
            sizes = [len(pd.unique(column)) for column in X.T]
            # The values of a lone column always fill their own grid.
            on_a_grid |= max(sizes) < prod(sizes) < 2 * len(distinct)
        return Repeats(watched, arrivals, remeasured, on_a_grid, self.with_targets)

    @property
    def copies(self) -> float:
        """How many times the average input has come."""
        return self.arrivals / len(self.watched) if self.arrivals else 1

    def share_seen(self, X: np.ndarray, n_rows: int) -> float:
        """Estimate what share of the rows of X were among the ``n_rows`` so far."""
        hits = pd.Index(fingerprints(X)).isin(self.watched).mean()
        return min(hits * n_rows / self.arrivals, 1)
