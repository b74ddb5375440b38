"""What a fit learns from: checked rows, a sample of them, and what was declared about them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .._support.memory import SAMPLE_ROWS
from ..linalg.qr import Factor
from .folds import Folds
from .in_memory import Block, Rows


@dataclass(frozen=True, eq=False)
class Table:
    rows: Rows
    sample: Block  # of the rows that have weight
    targets: Callable[[np.ndarray], np.ndarray]  # from y to T
    earlier: Factor | None  # the earlier batches of a stream
    classes: np.ndarray | None = None
    folds: Folds | None = None
    streaming: bool = False
    row_names: pd.Index | None = None
    column_names: Sequence = ()

    @property
    def n_rows(self) -> int:
        return len(self.rows) + (self.earlier.n_rows if self.earlier else 0)

    @property
    def pooled(self) -> bool:
        """Whether the targets' errors count together, as a classifier's do."""
        return self.classes is not None

    def worst(self, relative_errors: np.ndarray) -> float:
        return float(relative_errors.mean() if self.pooled else relative_errors.max())

    def names(self, chosen: np.ndarray | slice = slice(None)) -> list:
        """Return what the user calls some rows of the sample."""
        numbers = self.sample.numbers[chosen]
        return (numbers if self.row_names is None else self.row_names[numbers]).tolist()

    def codes(self, y: np.ndarray) -> np.ndarray:
        """Return y as numbers."""
        return y if self.classes is None else np.searchsorted(self.classes, np.asarray(y))

    def without(self, marked: Callable[[Block], np.ndarray]) -> "Table":
        rows = self.rows.reweighted(lambda block: ~marked(block))
        return replace(
            self, rows=rows, sample=self.sample.take(~marked(self.sample)), folds=None
        )


def census(rows: Rows, count: Callable[[Block], dict]) -> tuple[Block, Counter]:
    """Return a sample of the rows that have weight, and the sum of each block's ``count``."""

    def step(so_far: tuple | None, block: Block) -> tuple[Block, Counter]:
        found = block.weighty(), Counter(count(block))
        return found if so_far is None else _merge(so_far, found)

    return rows.reduce(step, _merge, "Sample", width=1, height=SAMPLE_ROWS)


def _merge(left: tuple, right: tuple) -> tuple[Block, Counter]:
    left[1].update(right[1])
    both = Block(*map(np.concatenate, zip(left[0], right[0], strict=True)))
    if len(both.X) <= SAMPLE_ROWS:
        return both, left[1]
    # The rows whose numbers hash lowest are kept, however the rows are cut into blocks.
    hashes = pd.util.hash_array(both.numbers)
    # So are each column's extremes, so that none seems constant and no gross row hides.
    for A in (both.X, both.y) if both.y.dtype.kind == "f" else (both.X,):
        hashes[A.argmin(axis=0)] = hashes[A.argmax(axis=0)] = 0
    return both.take(np.sort(np.argpartition(hashes, SAMPLE_ROWS)[:SAMPLE_ROWS])), left[1]
