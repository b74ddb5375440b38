"""The trusted route: the R of a QR factorisation, built a block of rows at a time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dtrtri

from .threads import single_threaded_blas

EPS = float(np.finfo(float).eps)


def triangle(top: np.ndarray | None, bottom: np.ndarray) -> np.ndarray:
    """Return the R of one block on top of another. A block's own R can stand in for it."""
    blocks = [bottom] if top is None else [top, bottom]
    stacked = np.empty((sum(map(len, blocks)), bottom.shape[1]), order="F")  # LAPACK's layout
    return np.asarray(np.linalg.qr(np.concatenate(blocks, out=stacked), mode="r"))


def invert_triangle(R: np.ndarray) -> np.ndarray | None:
    """Return the inverse of a square upper triangle, or None if it is singular."""
    with single_threaded_blas():
        inverse, singular = dtrtri(R.T, lower=True)
    return None if singular else inverse.T


@dataclass(frozen=True, eq=False)
class Factor:
    """All that least squares needs to know about some rows: the R of [1 H T].

    Because the ones come first, the first row of R holds the column means, and the other rows
    are the R of the centred columns.
    """

    R: np.ndarray
    n_rows: int
    n_columns: int  # of H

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

    def full_rank_at(self, cutoff: float) -> bool:
        """Say whether a bound on the condition number shows that the cutoff drops nothing."""
        return cutoff * norm(self.H) * self.inverse_norm < 1

    @cached_property
    def inverse_norm(self) -> float:
        """‖R⁻¹‖ (Frobenius) for the centred H: at least 1/σ_min, whether centred or not."""
        m = self.n_columns
        inverse = invert_triangle(self.H[1 : 1 + m]) if self.n_rows > m else None
        with np.errstate(over="ignore", invalid="ignore"):
            return np.inf if inverse is None else norm(inverse)


def norm(A: np.ndarray) -> float:
    """Return the Frobenius norm, without copying A."""
    return float(np.sqrt(np.einsum("ij,ij->", A, A)))
