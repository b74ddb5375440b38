"""From rows to their factor, by the trusted route or by the fast one."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import add
from typing import Any, Literal

import numpy as np

from .._support.memory import block_height, piece_height
from .._support.threads import single_threaded_blas
from ..linalg import gram
from ..linalg.qr import Factor, triangle
from .in_memory import Block, Rows, as_slice, cut


@dataclass(frozen=True, eq=False)
class Design:
    """The maps from X to the m columns of H, and from y to the t columns of T."""

    hidden: Callable[[np.ndarray], np.ndarray]
    targets: Callable[[np.ndarray], np.ndarray]
    m: int
    t: int = 1

    def matrix(
        self, block: Block, shift: np.ndarray | None = None, order: Literal["C", "F"] = "F"
    ) -> np.ndarray:
        """Return [1 H T] less ``shift``, with each row multiplied by the root of its weight."""
        X, y, weights, _ = block.weighty()
        T, k = self.targets(y), 1 + self.m
        # LAPACK wants the order "F", but "C" fills faster.
        A = np.empty((len(X), k + T.shape[1]), order=order)
        shift = np.zeros(A.shape[1]) if shift is None else shift
        A[:, 0] = 1
        np.subtract(T, shift[k:], out=A[:, k:])
        for piece in map(as_slice, cut(range(len(X)), piece_height(self.m))):
            np.subtract(self.hidden(X[piece]).T, shift[1:k, None], out=A[piece, 1:k].T)
        if (weights != 1).any():
            A *= np.sqrt(weights)[:, None]
        return A

    def absorb(self, factor: Factor | None, block: Block) -> Factor:
        """Add a block to a factor, by QR."""
        A, squares = self.matrix(block), float(block.weights @ block.weights)
        factor = factor or Factor(np.empty((0, A.shape[1])), 0, self.m)
        R = triangle(factor.R, A, 1 + self.m) if len(A) else factor.R
        return Factor(R, factor.n_rows + len(A), self.m, factor.squared_weight + squares)

    def reduce(self, rows: Rows, step: Callable, merge: Callable, task: str) -> Any:
        return rows.reduce(step, merge, task, self.m, block_height(self.m, self.t))


def factorise(
    rows: Rows, design: Design, leverage_limit: float | None = None
) -> tuple[Factor, bool]:
    """Return the factor, and whether all the leverages were proved to be below the limit."""
    fast = by_gram(rows, design, leverage_limit) if rows.in_memory else None
    return fast or (design.reduce(rows, design.absorb, Factor.merge, "QR"), False)


def by_gram(rows: Rows, design: Design, limit: float | None) -> tuple[Factor, bool] | None:
    """Take the fast route, unless it would lose digits that matter or save no time worth having."""
    n, k = len(rows), 1 + design.m
    if design.m < gram.LEAST_WIDTH or n < 2 * k or n * k**2 < 1e8:
        return None
    few = rows.block(range(0, n, max(1, n // max(256, k // 2))))
    with single_threaded_blas():
        A = design.matrix(few._replace(weights=np.ones(len(few.X))))
        probe = Factor.of(A[:, 1 : min(k, len(A) // 2)])
    # Spare a futile pass, by a guess from a few units: the error grows as about their cube.
    growth = (design.m / probe.n_columns) ** 3
    if not growth * gram.squaring_error(probe, probe.means[0]) <= gram.TOLERANCE:
        return None
    # Taking a rough mean off first spares the Gram matrix its largest eigenvalue.
    shift = np.concatenate([[0], A[:, 1:].mean(axis=0)])

    def step(lane: list | None, block: Block) -> list[tuple[np.ndarray, int, float]]:
        so_far, count, squares = lane[0] if lane else (None, 0, 0)
        A, squares = design.matrix(block, shift, "C"), squares + np.sum(block.weights**2)
        return [(gram.add_gram(so_far, A, k), count + len(A), squares)]

    lanes = design.reduce(rows, step, add, "Gram matrix")
    parts, counts, squares = map(list, zip(*lanes, strict=True))
    whole, n = sum(parts[1:], parts[0]), sum(counts)
    factor = gram.gram_factor(whole, shift, n, float(sum(squares))) if n >= k else None
    if factor is None:
        return None
    return factor, limit is not None and gram.leverages_below(limit, parts, whole)
