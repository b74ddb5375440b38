"""From rows to their factor, by the trusted route or by the fast one."""

from dataclasses import dataclass
from operator import add
from typing import Literal

import numpy as np

from .._inputs.row_blocks import Block, Rows, pieces
from .._utils.threads import single_threaded_blas
from ..layers import HiddenLayers
from ..linalg import gram
from ..linalg.qr import Factor, triangle

LEVERAGE_LIMIT = 0.998  # A row with more leverage has a direction to itself.


@dataclass(frozen=True, eq=False)
class Design:
    """The maps from X to the columns of H, and from y to the t columns of T."""

    hidden: HiddenLayers
    t: int
    pooled: bool  # whether y holds the numbers of classes, whose errors count together

    def targets(self, y: np.ndarray) -> np.ndarray:
        return y[:, None] == np.arange(self.t) if self.pooled else y.reshape(len(y), self.t)

    def matrix(self, block: Block, shift: np.ndarray, order: Literal["C", "F"]) -> np.ndarray:
        """Return [1 H T] less ``shift``, with each row multiplied by the root of its weight."""
        (X, y, weights, _), k = block.weighty(), 1 + self.hidden.n_columns
        A = np.empty(
            (len(X), k + self.t), order=order
        )  # LAPACK wants "F", but "C" fills faster
        A[:, 0] = 1
        np.subtract(self.targets(y), shift[k:], out=A[:, k:])
        for piece in pieces(len(X), k):
            np.subtract(self.hidden(X[piece]).T, shift[1:k, None], out=A[piece, 1:k].T)
        if (weights != 1).any():
            A *= np.sqrt(weights)[:, None]
        return A

    def absorb(self, factor: Factor | None, block: Block) -> Factor:
        """Add a block to a factor, by QR."""
        m = self.hidden.n_columns
        A = self.matrix(block, np.zeros(1 + m + self.t), "F")
        factor = factor or Factor(np.empty((0, A.shape[1])), 0, m)
        R = triangle(factor.R, A, 1 + m) if len(A) else factor.R
        return Factor(R, factor.n_rows + len(A), m)


def by_qr(rows: Rows, design: Design) -> Factor:
    return rows.reduce(design.absorb, Factor.merge, "QR", design.hidden.n_columns)


def by_gram(rows: Rows, design: Design) -> tuple[Factor, bool] | None:
    """Take the fast route, unless it would lose digits that matter or save no time worth having.

    Return the factor, and whether every leverage was proved to be below the limit.
    """
    n, k = len(rows.X), 1 + design.hidden.n_columns
    if not rows.in_memory or k <= gram.LEAST_WIDTH or n < 2 * k or n * k**2 < 1e8:
        return None
    few = rows.block(slice(0, n, max(1, n // max(256, k // 2))))
    with single_threaded_blas():
        A = design.matrix(
            few._replace(weights=np.ones(len(few.X))), np.zeros(k + design.t), "F"
        )
        probe = Factor.of(A[:, 1 : min(k, len(A) // 2)])
    # Spare a futile pass, by a guess from a few units: the error grows as about their cube.
    growth = (k / probe.n_columns) ** 3
    if not growth * gram.squaring_error(probe, probe.means[0]) <= gram.TOLERANCE:
        return None
    # Taking a rough mean off first spares the Gram matrix its largest eigenvalue.
    shift = np.concatenate([[0], A[:, 1:].mean(axis=0)])

    def step(lane: list | None, block: Block) -> list[np.ndarray]:
        return [gram.add_gram(lane[0] if lane else None, design.matrix(block, shift, "C"), k)]

    parts, n = rows.reduce(step, add, "Gram matrix", k), int(np.count_nonzero(rows.weights))
    whole = sum(parts[1:], parts[0])
    factor = gram.gram_factor(whole, shift, n) if n >= k else None
    return (factor, gram.leverages_below(LEVERAGE_LIMIT, parts, whole)) if factor else None
