"""The trusted route: the R of a QR factorisation, built a block of rows at a time."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dtrtri
from sklearn.utils import gen_batches

from .._inputs.row_blocks import BLOCK_ROWS
from .._inputs.validation import check_number
from .._utils.threads import single_threaded_blas
from .lapack import call

EPS = float(np.finfo(float).eps)


def relative_cutoff(cutoff: float | None, shape: tuple[int, ...]) -> float:
    """Singular values at most this fraction of the largest count as zero."""
    if cutoff is None:
        return max(shape) * EPS
    check_number("cutoff", cutoff, min_val=0, max_val=1)
    return cutoff


def triangular_factor(
    top: np.ndarray | None, bottom: np.ndarray, k: int, triangular_rows: int = 0
) -> np.ndarray:
    """Return the R of an earlier R on top of more rows, which are overwritten.

    Only the first k columns are made triangular. The others are targets, and one last row holds
    the length of what is left of each. The last ``triangular_rows`` are triangular already.
    """
    top = bottom[:0] if top is None else top
    if len(top) + len(bottom) < k:
        return np.asarray(np.linalg.qr(np.vstack([top, bottom]), mode="r"))
    A = np.asfortranarray(bottom, float)
    R = np.zeros((k + 1, top.shape[1]), order="F")
    R[: min(len(top), k)] = top[:k]
    # On a small job, SciPy's BLAS threads would only wait for NumPy's to stop spinning.
    with single_threaded_blas() if A.size * k < 2e9 else nullcontext():
        _reflect(R, A, k, triangular_rows)
    R[k, k:] = np.hypot(column_lengths(top[k:, k:]), column_lengths(A[:, k:]))
    return R


def _reflect(R: np.ndarray, A: np.ndarray, k: int, triangular_rows: int) -> None:
    """Move A into R by Householder reflections, a panel of columns at a time.

    LAPACK's dtpqrt does the same, but takes each panel by single columns, out of the cache.
    """
    n, width = A.shape
    step = 128 if k > 400 else 32
    for start in range(0, k if n else 0, step):
        stop = min(start + step, k)
        panel = slice(start, stop)
        b = stop - start
        rows = min(n, n - triangular_rows + stop)  # the rest are zero in this panel
        # Factorise the panel. Its reflections are I − VTVᵀ.
        V = np.empty((b + rows, b), order="F")
        T = np.empty((b, b), order="F")
        V[:b] = R[panel, panel]
        V[b:] = A[:rows, panel]
        call("dgeqrt3", b + rows, b, V, b + rows, T, b, 0)
        R[panel, panel] = np.triu(V[:b])
        # Apply them to the columns after the panel.
        reflections = (b"L", b"T", b"F", b"C", rows, width - stop, b, 0, V[b:], b + rows, T, b)
        columns = (R[panel, stop:], k + 1, A[:, stop:], n)
        call("dtprfb", *reflections, *columns, np.empty(b * width), b)


def triangle_of(*columns: np.ndarray, k: int) -> np.ndarray:
    """Return the R of arrays set side by side, copying a block of their rows at a time.

    Only the first k columns are made triangular. A last row has the length left of each other.
    """
    R = None
    for rows in gen_batches(len(columns[0]), BLOCK_ROWS):
        block = np.column_stack([part[rows] for part in columns])
        R = triangular_factor(R, block.astype(float, copy=False), k)
    return np.asarray(R)


def invert_triangle(R: np.ndarray) -> np.ndarray | None:
    """Return the inverse of a square upper triangular matrix, or None if it is singular."""
    with single_threaded_blas():
        inverse, singular = dtrtri(R)
    return None if singular else inverse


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
    def of(cls, H: np.ndarray) -> "Factor":
        """Factorise a matrix that is already in memory, with no targets."""
        return cls(triangle_of(np.ones(len(H)), H, k=1 + H.shape[1]), *H.shape)

    def merge(self, other: "Factor") -> "Factor":
        if not self.n_rows or not other.n_rows:
            return self if self.n_rows else other
        k = 1 + self.n_columns
        rows = np.vstack([other.R[k:], other.R[:k]])
        R = triangular_factor(self.R, rows, k, triangular_rows=min(len(other.R), k))
        return Factor(R, self.n_rows + other.n_rows, self.n_columns)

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
    def mean_weight(self) -> float:
        """The mean weight of a row, less the rounding that would keep it from being just 1."""
        return float(f"{self.weight / self.n_rows:.10g}")

    @property
    def h_means(self) -> np.ndarray:
        return self.H[0] / self.R[0, 0]

    @property
    def t_means(self) -> np.ndarray:
        return self.T[0] / self.R[0, 0]

    @property
    def h_variances(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self.H[1:], self.H[1:]) / self.weight

    @property
    def t_variances(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self.T[1:], self.T[1:]) / self.weight

    @property
    def varying_targets(self) -> np.ndarray:
        """Which targets vary by more than rounding."""
        return self.t_variances > 1e-28 * self.t_means**2

    def error_scales(self, pooled: bool) -> np.ndarray:
        """Return each target's variance, or their mean. A constant is measured by its size."""
        variances = self.t_variances
        if pooled and self.varying_targets.any():
            return np.full_like(variances, variances.mean())
        sizes = self.t_means**2
        return np.where(self.varying_targets, variances, np.where(sizes > 0, sizes, 1))

    def worst_error(self, errors: np.ndarray, pooled: bool) -> float:
        """Return the worst target's MSE over its variance, or that of all the targets together."""
        relative = errors / self.error_scales(pooled)
        return float(relative.mean() if pooled else relative.max())

    def centring(self, intercept: bool) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the means that an intercept takes from H and T, and the leverage that it adds."""
        return intercept * self.h_means, intercept * self.t_means, intercept / self.weight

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


def column_lengths(A: np.ndarray) -> np.ndarray:
    """Return the length of each column, even where its square would overflow."""
    size = np.maximum(A.max(axis=0, initial=0), -A.min(axis=0, initial=0)) + 1e-300
    return size * np.linalg.norm(A / size, axis=0)
