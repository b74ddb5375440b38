"""From the rows to the triangular factor R: by QR, or by the Gram matrix where that is safe."""

from collections.abc import Iterable
from operator import add
from typing import NamedTuple

import numpy as np

from .._inputs.row_blocks import Block, Rows
from .._utils.threads import single_threaded_blas
from ..linalg import gram
from ..linalg.qr import Factor
from .cv_folds import by_folds
from .design import Design
from .training_data import TrainingData

LEVERAGE_LIMIT = 0.998  # A row with more leverage has a direction to itself.


class Factors(NamedTuple):
    whole: Factor
    bounded: bool = False  # whether every leverage was proved to be under the limit
    folds: Iterable[tuple[Factor, Factor]] | None = None  # each one's training and test rows


def factorise(data: TrainingData, design: Design) -> Factors:
    """Pass over the rows once, and return all that least squares needs to know of them."""
    factors = _factors(data, design)
    if not np.isfinite(factors.whole.R).all():
        raise ValueError("The hidden matrix overflowed. Scale X and y down, or lower `scale`.")
    return factors


def _factors(data: TrainingData, design: Design) -> Factors:
    if data.fold_labels is not None:
        whole, folds = by_folds(data.rows, design, data.fold_labels)
        return Factors(whole, folds=folds)
    factors = by_gram(data.rows, design, data.sample) or Factors(by_qr(data.rows, design))
    if not data.streaming:
        return factors
    return Factors(data.earlier.merge(factors.whole) if data.earlier else factors.whole)


def by_qr(rows: Rows, design: Design) -> Factor:
    return rows.reduce(design.absorb, Factor.merge, "QR", design.hidden.n_columns)


def by_gram(rows: Rows, design: Design, sample: Block) -> Factors | None:
    """Take the fast route, unless it would lose digits that matter or save too little time."""
    k = 1 + design.hidden.n_columns
    n = int(np.count_nonzero(rows.weights)) if rows.in_memory else 0
    if k <= gram.LEAST_WIDTH or n < 2 * k or n * k**2 < 1e8:
        return None
    few = sample.take(slice(0, None, max(1, len(sample.X) // max(256, k // 2))))
    with single_threaded_blas():
        A = design.matrix(
            few._replace(weights=np.ones(len(few.X))), np.zeros(design.width), "F"
        )
        if not _squaring_looks_safe(A[:, 1:k]):
            return None
    # Taking a rough mean off first spares the Gram matrix its largest eigenvalue.
    shift = np.concatenate([[0], np.average(A[:, 1:], axis=0, weights=few.weights)])
    parts = _gram_matrices(rows, design, shift)
    whole = sum(parts[1:], parts[0])
    factor = gram.gram_factor(whole, shift, n)
    if factor is None:
        return None
    return Factors(factor, bounded=gram.leverages_below(LEVERAGE_LIMIT, parts, whole))


def _squaring_looks_safe(H: np.ndarray) -> bool:
    """Guess from a few rows and units, to spare a futile pass. The error grows about as m³."""
    probe = Factor.of(H[:, : len(H) // 2 - 1])
    growth = ((1 + H.shape[1]) / probe.n_columns) ** 3
    return growth * gram.squaring_error(probe, probe.h_means) <= gram.TOLERANCE


def _gram_matrices(rows: Rows, design: Design, shift: np.ndarray) -> list[np.ndarray]:
    """Return the Gram matrix of each worker's rows."""
    k = 1 + design.hidden.n_columns

    def step(so_far: list[np.ndarray] | None, block: Block) -> list[np.ndarray]:
        A = design.matrix(block, shift, "C")
        return [gram.add_gram(so_far[0] if so_far else None, A, k)]

    return rows.reduce(step, add, "Gram matrix", k)
