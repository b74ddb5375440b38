"""The ridge path of a factor: by SVD for many values of α, or by back-substitution for one."""

from typing import NamedTuple

import numpy as np

from .._utils.threads import single_threaded_blas
from ..method import RidgePath, decompose, ridge_grid, ridge_path
from .gram import gram_spectrum
from .lapack import call
from .qr import Factor, invert_triangle, norm, relative_cutoff, triangular_factor


class Solver(NamedTuple):
    intercept: bool
    cutoff: float | None

    def cutoff_for(self, factor: Factor) -> float:
        return relative_cutoff(self.cutoff, (factor.n_rows, factor.n_columns))

    def drops_nothing(self, factor: Factor) -> bool:
        """Say whether a bound on the condition number proves the cutoff idle."""
        tall = factor.n_rows > factor.n_columns + 1
        return tall and self.cutoff_for(factor) * norm(factor.H) * factor.inverse_norm < 1

    def path(self, factor: Factor, alphas: np.ndarray | None) -> RidgePath:
        """Solve for some given values of α, or for the whole grid."""
        if alphas is not None and len(alphas) == 1 and self.drops_nothing(factor):
            return self.by_substitution(factor, alphas[0])
        return self.by_svd(factor, alphas)

    def by_svd(self, factor: Factor, alphas: np.ndarray | None = None) -> RidgePath:
        top = int(self.intercept)  # the first row of R holds the means
        H = factor.H[top:]
        T = factor.T[top:]
        if self.intercept:
            T = T * factor.varying_targets  # what is left of a constant is only rounding
        quick = self.intercept and self.drops_nothing(factor) and gram_spectrum(factor, T)
        spectrum = quick or decompose(H, T, self.cutoff_for(factor), norm(factor.H[:top]))
        if alphas is None:  # the grid follows the weights, so that their unit cannot matter
            alphas = factor.mean_weight * ridge_grid(spectrum.sigma / factor.mean_weight**0.5)
        return ridge_path(spectrum, alphas, *factor.centring(self.intercept))

    def by_substitution(self, factor: Factor, alpha: float) -> RidgePath:
        """Solve for one α from the R of HᵀH + αI. The path's basis is then R⁻¹."""
        m = factor.n_columns
        top = int(self.intercept)
        with single_threaded_blas():
            R = self._penalised(factor, alpha)
            basis = np.asarray(invert_triangle(R[:m, :m]))
            picard = R[:m, m:].copy()
            residual = (factor.H @ (basis @ picard) - factor.T)[top:]
        alphas = np.array([alpha], float)
        rss = (residual**2).sum(axis=0)[None]
        dof = top + m - alphas * norm(basis) ** 2
        ones = np.ones((1, m))
        centring = factor.centring(self.intercept)
        return RidgePath(
            alphas, basis, picard, ones, ones, rss, dof, *centring, triangular=True
        )

    def _penalised(self, factor: Factor, alpha: float) -> np.ndarray:
        """Return the R of [H T] with m more rows, √α·I, whose targets are zero."""
        m = factor.n_columns
        extra = np.zeros((1 + m if alpha else 1, factor.R.shape[1] - 1), order="F")
        extra[0] = (
            0 if self.intercept else factor.R[0, 1:]
        )  # with no intercept, the means return
        np.fill_diagonal(extra[1:], np.sqrt(alpha))
        return triangular_factor(factor.R[1 : 1 + m, 1:], extra, m, len(extra) - 1)


def coordinates(path: RidgePath, centred: np.ndarray) -> np.ndarray:
    """Return z for each of some centred rows, which may be overwritten."""
    if not path.triangular or not centred.size:
        return centred @ path.basis
    # A triangular product takes half the work.
    n, m = centred.shape
    centred = np.asfortranarray(centred, float)
    call("dtrmm", b"R", b"U", b"N", b"N", n, m, 1.0, path.basis, m, centred, n)
    return centred
