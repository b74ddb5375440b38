"""Leave-one-out from one fit: on a sample for every α, or on all the rows for the chosen α."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from .. import method
from .._inputs.row_blocks import Block, Rows
from ..linalg.qr import Factor
from ..linalg.ridge import coordinates
from .design import Design


class Projected(NamedTuple):
    """Training rows, centred and weighted, in the basis of a ridge path."""

    Z: np.ndarray
    T: np.ndarray
    block: Block

    @classmethod
    def of(cls, block: Block, design: Design, path: method.RidgePath) -> "Projected":
        block = block.without_zero_weights()
        shift = np.concatenate([[0], path.h_mean, path.t_mean])
        A = design.matrix(block, shift, "F" if path.triangular else "C")
        k = 1 + design.hidden.n_columns
        return cls(coordinates(path, A[:, 1:k]), A[:, k:].copy(), block)

    def leverages(self, path: method.RidgePath) -> np.ndarray:
        """Return the diagonal of the hat matrix (rows × α)."""
        return path.base * self.block.weights[:, None] + self.Z**2 @ path.gains.T

    def left_out(
        self, path: method.RidgePath, leverages: np.ndarray, targets: slice | np.ndarray, n: int
    ) -> np.ndarray:
        path = replace(path, picard=path.picard[:, targets])
        return method.left_out_residuals(path, self.Z, self.T[:, targets], leverages, n)


class LeftOut(NamedTuple):
    """How a fit does on its training rows, each left out in turn. These add up over blocks."""

    errors: np.ndarray  # each target's MSE; NaN where rounding hides it
    accuracy: float  # of a classifier
    max_leverage: float

    def merge(self, other: "LeftOut") -> "LeftOut":
        largest = max(self.max_leverage, other.max_leverage)
        return LeftOut(self.errors + other.errors, self.accuracy + other.accuracy, largest)


def on_all_rows(
    rows: Rows, design: Design, factor: Factor, path: method.RidgePath, chosen: np.ndarray
) -> LeftOut:
    """Pass over the rows once more, with each target at its chosen α."""

    def summary(block: Block) -> LeftOut:
        projected = Projected.of(block, design, path)
        residuals, leverages = _at_chosen(projected, path, chosen, factor.n_rows)
        right = _is_right(projected, residuals, path) if design.classifier else False
        return LeftOut(
            errors=(residuals**2).sum(axis=0) / factor.weight,
            accuracy=float(np.sum(right * projected.block.weights) / factor.weight),
            max_leverage=float(leverages.max(initial=0)),
        )

    return rows.gather(summary, LeftOut.merge, "Leave-one-out", factor.n_columns)


class ValidationSample:
    """The rows on which every α is scored: all of them if they are few, and else a sample.

    A row's left-out square exceeds its squared residual by ℓ(2 − ℓ) times itself. The squared
    residuals of all the rows are known, so a sample need estimate only that excess.
    """

    def __init__(self, sample: Block, design: Design, factor: Factor, path: method.RidgePath):
        block, mass = _priority_sample(sample, size=max(1000, 8000 // (1 + design.n_targets)))
        self.rows = Projected.of(block, design, path)
        self.mass = mass / mass.mean()  # how much of the table each row stands for
        self.complete = len(mass) == factor.n_rows
        self.classifier = design.classifier
        self.factor = factor
        self.path = path

    def trimmed_errors(self) -> np.ndarray:
        """Return the trimmed leave-one-out MSE (α × targets). A classifier's are all alike."""
        # Far below the smallest σ², no filter factor moves, and nor does the excess.
        alphas = self.path.alphas
        settled = alphas * self.path.gains[0].max(initial=0) < 1e-3
        skipped = 0 if self.complete else min(int(settled.sum()), len(alphas) - 1)
        sampled = self._trimmed_means(self.path.only(np.arange(skipped, len(alphas))))
        sampled = np.pad(sampled, [(skipped, 0), (0, 0)], mode="edge")
        known = self._known(self.path.rss)
        if self.classifier:
            return (sampled + known.mean(axis=1, keepdims=True)).repeat(known.shape[1], axis=1)
        return sampled + known

    def _trimmed_means(self, path: method.RidgePath) -> np.ndarray:
        """Return a column for each target, or one for all the classes."""
        n_targets = path.picard.shape[1]
        leverages = self.rows.leverages(path)
        scale = self._scale(leverages)[:, :, None]
        # Uneven weights leave fewer rows that count, and so fewer that can be spared.
        n_effective = round(self.mass.sum() ** 2 / (self.mass**2).sum())
        batches = (
            self.rows.left_out(path, leverages, targets, self.factor.n_rows)
            for targets in gen_batches(n_targets, 8)  # to bound the memory
        )
        if self.classifier:
            squares = sum(np.einsum("iat,iat->ia", e, e) for e in batches) / n_targets
            return method.trimmed_mean(scale * np.atleast_3d(squares), n_effective)
        return np.hstack([method.trimmed_mean(scale * e**2, n_effective) for e in batches])

    def at(self, chosen: np.ndarray) -> LeftOut:
        """Estimate what ``on_all_rows`` would return."""
        residuals, leverages = _at_chosen(self.rows, self.path, chosen, self.factor.n_rows)
        right = _is_right(self.rows, residuals, self.path) if self.classifier else False
        rss = self.path.rss[chosen, range(len(chosen))]
        return LeftOut(
            errors=(self._scale(leverages) * residuals**2).mean(axis=0) + self._known(rss),
            accuracy=float(np.mean(right * self.mass)),
            max_leverage=float(leverages.max()),
        )

    def _scale(self, leverages: np.ndarray) -> np.ndarray:
        """Return what each weighted left-out square is multiplied by, before their mean."""
        scale = (self.mass / self.rows.block.weights)[:, None]
        return scale if self.complete else scale * leverages * (2 - leverages)

    def _known(self, rss: np.ndarray) -> np.ndarray:
        """Return the part of the MSE that the sample does not estimate."""
        return np.zeros_like(rss) if self.complete else rss / self.factor.weight


def _priority_sample(block: Block, size: int) -> tuple[Block, np.ndarray]:
    """Draw fixed rows with chances in proportion to their weights. Return what each stands for."""
    if len(block.X) <= size:
        return block, block.weights
    uniform = (pd.util.hash_array(np.arange(len(block.X))) + 1.0) / 2**64
    priorities = block.weights / uniform
    order = np.argsort(-priorities)
    chosen = block.take(np.sort(order[:size]))
    return chosen, np.maximum(chosen.weights, priorities[order[size]])


def _at_chosen(
    rows: Projected, path: method.RidgePath, chosen: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the left-out residuals and the leverages (rows × targets), each at its target's α."""
    used, places = np.unique(chosen, return_inverse=True)
    leverages = rows.leverages(path.only(used))
    residuals = np.empty(rows.T.shape)
    for place, number in enumerate(used):
        targets = chosen == number
        found = rows.left_out(path.only([number]), leverages[:, [place]], targets, n)
        residuals[:, targets] = found[:, 0]
    return residuals, leverages[:, places]


def _is_right(rows: Projected, residuals: np.ndarray, path: method.RidgePath) -> np.ndarray:
    """Say whether each row, when it is left out, gets its own class."""
    scores = path.t_mean + (rows.T - residuals) / np.sqrt(rows.block.weights)[:, None]
    return scores.argmax(axis=1) == rows.block.y
