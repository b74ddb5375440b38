"""The trusted route: the R of a QR factorisation, built a block of rows at a time."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dtrtri
from sklearn.utils import gen_batches

from .._inputs.validation import check_number
from .._utils.threads import single_threaded_blas
from .lapack import call

EPS = float(np.finfo(float).eps)
BLOCK_ROWS = 4096  # enough to keep the BLAS busy


def relative_cutoff(cutoff: float | None, shape: tuple[int, ...]) -> float:
    """Singular values at most this share of the largest count as zero."""
    if cutoff is None:
        return max(shape) * EPS
    check_number("cutoff", cutoff, min_val=0, max_val=1)
    return cutoff


def triangle(
    top: np.ndarray | None, bottom: np.ndarray, k: int, tapering: int = 0
) -> np.ndarray:
    """Return the R of an earlier R on top of more rows, which are overwritten.

    Only the first k columns are made triangular. The others are targets, and one last row holds
    the length of what is left of each. The last ``tapering`` rows are triangular already.
    """
    top = bottom[:0] if top is None else top
    if len(top) + len(bottom) < k:
        return np.asarray(np.linalg.qr(np.vstack([top, bottom]), mode="r"))
    R, A = np.zeros((k + 1, top.shape[1]), order="F"), np.asfortranarray(bottom, float)
    R[: min(len(top), k)] = top[:k]
    # On a small job, SciPy's BLAS threads would only wait for NumPy's to stop spinning.
    with single_threaded_blas() if A.size * k < 2e9 else nullcontext():
        _reflect(R, A, k, tapering)
    R[k, k:] = np.hypot(_lengths(top[k:, k:]), _lengths(A[:, k:]))
    return R


def _reflect(R: np.ndarray, A: np.ndarray, k: int, tapering: int) -> None:
    """Move A into the triangle R by Householder reflections, a panel of columns at a time."""
    (n, width), step = A.shape, 128 if k > 400 else 32
    # LAPACK's dtpqrt does the same, but takes each panel by single columns, out of the cache.
    for i in range(0, k if n else 0, step):
        j = min(i + step, k)
        panel, b, rows = slice(i, j), j - i, min(n, n - tapering + j)
        V, T = np.empty((b + rows, b), order="F"), np.empty((b, b), order="F")
        V[:b], V[b:] = R[panel, panel], A[:rows, panel]
        call("dgeqrt3", b + rows, b, V, b + rows, T, b, 0)  # the panel's reflections,
        R[panel, panel] = np.triu(V[:b])
        reflect = (b"L", b"T", b"F", b"C", rows, width - j, b, 0, V[b:], b + rows, T, b)
        rest = (R[panel, j:], k + 1, A[:, j:], n, np.empty(b * width), b)
        call("dtprfb", *reflect, *rest)  # and what they do to the columns after it


def triangle_of(*columns: np.ndarray, k: int) -> np.ndarray:
    """Return the R of arrays set side by side, copying a block of their rows at a time.

    Only the first k columns are made triangular. A last row has the length left of each other.
    """
    R, n = None, len(columns[0])
    for rows in gen_batches(n, BLOCK_ROWS):
        R = triangle(R, np.column_stack([part[rows] for part in columns]), k)
    return np.asarray(R)


def invert_triangle(R: np.ndarray) -> np.ndarray | None:
    """Return the inverse of a square upper triangle, or None if it is singular."""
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
        rows, tapering = np.vstack([other.R[k:], other.R[:k]]), min(len(other.R), k)
        R = triangle(self.R, rows, k, tapering)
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
    def means(self) -> tuple[np.ndarray, np.ndarray]:
        """The column means of H and of T."""
        return self.H[0] / self.R[0, 0], self.T[0] / self.R[0, 0]

    @property
    def variances(self) -> tuple[np.ndarray, np.ndarray]:
        """The column variances of H and of T."""
        variances = np.einsum("ij,ij->j", self.R[1:, 1:], self.R[1:, 1:]) / self.weight
        return variances[: self.n_columns], variances[self.n_columns :]

    @property
    def varying_targets(self) -> np.ndarray:
        """Which targets vary by more than rounding."""
        return self.variances[1] > 1e-28 * self.means[1] ** 2

    def error_scales(self, pooled: bool) -> np.ndarray:
        """Return each target's variance, or their mean. A constant is measured by its size."""
        variances, sizes = self.variances[1], self.means[1] ** 2
        if pooled and self.varying_targets.any():
            return np.full_like(variances, variances.mean())
        return np.where(self.varying_targets, variances, np.where(sizes > 0, sizes, 1))

    def centring(self, intercept: bool) -> tuple[np.ndarray, np.ndarray, float]:
        """Return the means that an intercept takes from H and T, and the leverage that it adds."""
        h_mean, t_mean = self.means
        return intercept * h_mean, intercept * t_mean, intercept / self.weight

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


def _lengths(A: np.ndarray) -> np.ndarray:
    """Return the length of each column, even where its square would overflow."""
    size = np.maximum(A.max(axis=0, initial=0), -A.min(axis=0, initial=0)) + 1e-300
    return size * np.linalg.norm(A / size, axis=0)
