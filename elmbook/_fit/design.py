"""From a block of rows to the rows of the least-squares problem."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .._inputs.row_blocks import Block, pieces
from ..layers import HiddenLayers
from ..linalg.qr import Factor, triangular_factor


@dataclass(frozen=True, eq=False)
class Design:
    """The maps from X to the columns of H, and from y to the columns of T."""

    hidden: HiddenLayers
    n_targets: int
    classifier: bool  # whether y holds the numbers of classes, whose errors count together

    @property
    def width(self) -> int:
        """The number of columns of [1 H T]."""
        return 1 + self.hidden.n_columns + self.n_targets

    def targets(self, y: np.ndarray) -> np.ndarray:
        if self.classifier:
            return y[:, None] == np.arange(self.n_targets)
        return y.reshape(len(y), self.n_targets)

    def matrix(self, block: Block, shift: np.ndarray, order: Literal["C", "F"]) -> np.ndarray:
        """Return [1 H T] less ``shift``, with each row multiplied by the root of its weight.

        LAPACK wants the order "F", but "C" fills faster.
        """
        X, y, weights, _ = block.without_zero_weights()
        k = 1 + self.hidden.n_columns
        A = np.empty((len(X), self.width), order=order)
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
        A = self.matrix(block, np.zeros(self.width), "F")
        factor = factor or Factor(np.empty((0, self.width)), 0, m)
        R = triangular_factor(factor.R, A, 1 + m) if len(A) else factor.R
        return Factor(R, factor.n_rows + len(A), m)
