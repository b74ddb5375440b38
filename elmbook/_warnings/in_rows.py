"""What can be seen only in the rows themselves, and must be noted before a stream drops them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._fit.design import Design
from .._fit.training_data import TrainingData
from .._inputs.row_blocks import SAMPLE_ROWS, Block
from ..linalg.qr import Factor
from . import causes
from .causes import Note

GAP = 4  # An outlier lies this many times as far from the centre as any ordinary target.


class RowFindings(NamedTuple):
    on_inputs: list[Note]  # they explain more than any note on the units
    on_copies: list[Note]
    outlier_names: list  # of the rows with an outlying target
    outlying: np.ndarray  # which of those rows' targets are
    radius: np.ndarray  # within which each target's ordinary values lie


def inspect_rows(
    data: TrainingData, design: Design, scaling: str | None, index: object, columns: Sequence
) -> RowFindings:
    """Look at the sample. A row is named by its label in ``index``, if that is a pandas index."""
    X, y, _, numbers = data.sample
    names = (index[numbers] if isinstance(index, pd.Index) else numbers).tolist()
    on_inputs = []
    if scaling in ("minmax", "standard") and len(X):
        on_inputs = [*causes.squeeze(X, design.hidden.spread, columns)]
    elif scaling is None and not design.hidden.layers and len(X):
        on_inputs = causes.foreign_matrix(X, names)
    on_copies = [] if data.earlier or data.fold_labels is not None else [*_copies(data.sample)]
    if design.classifier or not len(y):
        return RowFindings(on_inputs, on_copies, [], np.empty(0), np.empty(0))
    outlying, radius = _outlying_targets(design.targets(y), data.earlier)
    rows = np.flatnonzero(outlying.any(axis=1)).tolist()
    return RowFindings(on_inputs, on_copies, [names[i] for i in rows], outlying[rows], radius)


def _copies(sample: Block) -> Iterator[Note]:
    n = len(sample.X)
    rows = np.ascontiguousarray(np.column_stack([sample.X, sample.y]))
    distinct = len(set(map(bytes, rows)))
    if distinct < n:
        yield Note(
            f"There are {distinct:,} distinct rows among {'a sample of ' * (n == SAMPLE_ROWS)}"
            f"{n:,}. A row that is left out is predicted from its copies, so as far as the rows "
            "are copies, the estimated error holds only for rows already seen.",
            "If new rows will not repeat these, give `groups`.",
        )


def _outlying_targets(T: np.ndarray, earlier: Factor | None) -> tuple[np.ndarray, np.ndarray]:
    """Mark the entries of T that lie beyond a wide gap. Also return each column's radius."""
    centre, radius = _centre_and_radius(T, earlier)
    distances = np.maximum(np.abs(T - centre), radius)
    ordered = np.sort(np.vstack([radius, distances]), axis=0)
    before_gap = (ordered[1:] > GAP * ordered[:-1]) & (radius > 0)
    furthest_ordinary = np.where(before_gap, ordered[:-1], np.inf).min(axis=0)
    return distances > furthest_ordinary, radius


def _centre_and_radius(T: np.ndarray, earlier: Factor | None) -> tuple[np.ndarray, np.ndarray]:
    """Say where most targets lie, by the earlier batches if they have more rows."""
    if earlier and earlier.n_rows > len(T):
        return earlier.t_means, 2 * np.sqrt(earlier.t_variances)
    distinct = [pd.unique(column) for column in T.T]  # so that a code counts only once
    centre = np.array([np.median(values) for values in distinct])
    spread = np.array([np.median(np.abs(values - np.median(values))) for values in distinct])
    return centre, 2 * spread
