"""The trusted route: the R of a QR factorisation, built a block of rows at a time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dtrtri

from .threads import single_threaded_blas

EPS = float(np.finfo(float).eps)


def triangle(*blocks: np.ndarray) -> np.ndarray:
    """Return the R of the stacked blocks. Any block may stand in for rows by being their R."""
    return np.linalg.qr(np.vstack(blocks) if len(blocks) > 1 else blocks[0], mode="r")


def augment(H: np.ndarray, T: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return [1 H T], with each row multiplied by the root of its weight."""
    A = np.hstack([np.ones((len(H), 1)), H, T])
    if weights is not None:
        A *= np.sqrt(weights)[:, None]
    return A


@dataclass(frozen=True, eq=False)
class Factor:
    """All that least squares needs to know about some rows: the R of [1 H T].

    Because the ones come first, the first row of R holds the column means, and the other rows
    are the R of the centred columns.
    """

    R: np.ndarray
    n_rows: int
    n_columns: int  # of H

    @classmethod
    def of(cls, H: np.ndarray, T: np.ndarray, weights: np.ndarray | None = None) -> "Factor":
        return cls(triangle(augment(H, T, weights)), *H.shape)

    def with_rows(self, H: np.ndarray, T: np.ndarray, weights: np.ndarray | None) -> "Factor":
        R = triangle(self.R, augment(H, T, weights))
        return Factor(R, self.n_rows + len(H), self.n_columns)

    def merge(self, other: "Factor") -> "Factor":
        return Factor(triangle(self.R, other.R), self.n_rows + other.n_rows, self.n_columns)

    def with_targets_at(self, places: np.ndarray, n_targets: int) -> "Factor":
        """Move the targets to new places, among further targets that were zero so far."""
        T = np.zeros((len(self.R), n_targets))
        T[:, places] = self.T
        return replace(self, R=np.hstack([self.R[:, : 1 + self.n_columns], T]))

    @property
    def H(self) -> np.ndarray:
        """QᵀH: few rows, but the same singular values and right singular vectors as H."""
        return self.R[:, 1 : 1 + self.n_columns]

    @property
    def T(self) -> np.ndarray:
        """QᵀT."""
        return self.R[:, 1 + self.n_columns :]

    @property
    def weight(self) -> float:
        """The total weight of the rows."""
        return float(self.R[0, 0] ** 2)

    @property
    def means(self) -> tuple[np.ndarray, np.ndarray]:
        """The column means of H and of T."""
        return self.H[0] / self.R[0, 0], self.T[0] / self.R[0, 0]

    @property
    def variances(self) -> tuple[np.ndarray, np.ndarray]:
        """The column variances of H and of T."""
        variances = np.einsum("ij,ij->j", self.R[1:, 1:], self.R[1:, 1:]) / self.weight
        return variances[: self.n_columns], variances[self.n_columns :]

    @cached_property
    def inverse_norm(self) -> float:
        """‖R⁻¹‖ (Frobenius) for the centred H: at least 1/σ_min, whether centred or not."""
        m = self.n_columns
        if self.n_rows <= m:
            return np.inf
        with single_threaded_blas(), np.errstate(over="ignore"):
            inverse, singular = dtrtri(self.H[1 : 1 + m])
            return np.inf if singular else float(np.linalg.norm(inverse))
