"""The report on a hidden matrix."""

import re
from dataclasses import dataclass
from functools import cached_property
from html import escape
from textwrap import fill
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._inputs.validation import check_table
from ._utils.pickling import State, Stored
from ._warnings import causes
from .linalg.qr import EPS, Factor, relative_cutoff
from .method import svd

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Decomposition(NamedTuple):
    sigma: np.ndarray  # the singular values of H
    sum_terms: np.ndarray  # over each σ, they add up to the sum of the entries of H†


@dataclass(frozen=True, eq=False, repr=False)
class Report(Stored):
    """How close a matrix H is to losing rank, and why.

    It prints as a table with notes. The spectrum is worked out on first use. Where a fit had
    sample weights, each row of H is multiplied by the root of its weight.

    Attributes
    ----------
    cutoff : float
        Singular values at most this fraction of the largest count as zero.
    notes : tuple of str
        The likely causes of trouble that were found, with remedies unless the fit validates well.
    alpha : float or None
        The regularisation parameter, or the smallest among the targets'. This and those below are
        None in a report from ``diagnose``.
    loo_error, gcv_error : float or None
        The leave-one-out and GCV errors as multiples of the target's variance, so that 1 is no
        better than the mean. ``loo_error`` is None if no pass over the rows was made, or if
        rounding makes it meaningless. Near 0 is good, and above 1 is bad.
        Several targets are summed in their own units; ``ridge_path_`` weighs them equally.
    trimmed_error : float or None
        The leave-one-out error less its largest terms, if that is what chose α. Where
        ``loo_error`` is far larger, a few rows cannot be predicted from the others.
    loo_accuracy, baseline_accuracy : float or None
        A classifier's leave-one-out accuracy, and that of always naming the commonest class.
        Both count each row by its weight.
    cv_error : float or None
        The error on held-out folds, on the same scale; None without ``cv`` or ``groups``. If
        there is one, it is the error to trust.
    max_leverage : float or None
        The largest leverage of a training row; None if no pass over the rows was made. Near 1
        is bad.
    leverage_bound : float or None
        A proved bound on the training leverages, if that spared the pass over the rows.
    warning : str or None
        The text of the fit's ``RankWarning``, if it gave one.
    """

    _factor: Factor
    cutoff: float
    notes: tuple[str, ...]
    alpha: float | None = None
    loo_error: float | None = None
    gcv_error: float | None = None
    max_leverage: float | None = None
    warning: str | None = None
    cv_error: float | None = None
    leverage_bound: float | None = None
    trimmed_error: float | None = None
    loo_accuracy: float | None = None
    baseline_accuracy: float | None = None
    _validated: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of H."""
        return self._factor.n_rows, self._factor.n_columns

    @property
    def singular_values(self) -> np.ndarray:
        """All min(n, m) of them, largest first. Those below 1e-16 of the first are noise."""
        return self._decomposition.sigma

    @property
    def rank(self) -> int:
        """The number of singular values above the cutoff."""
        return len(self._pinv_sigma)

    @property
    def condition(self) -> float:
        """The largest singular value over the smallest."""
        largest, smallest = map(float, self.singular_values[[0, -1]])
        return largest / smallest if smallest else np.inf

    @property
    def smallest_eigenvalue(self) -> float:
        """The smallest eigenvalue of HᵀH (of HHᵀ if H is wide), taken as σ², not from HᵀH."""
        return float(self.singular_values[-1] ** 2)

    @property
    def pinv_norm(self) -> float:
        """The spectral norm of H†."""
        return float(self._pinv_sigma.max(initial=0))

    @property
    def pinv_frobenius(self) -> float:
        """The Frobenius norm of H†."""
        return float(np.linalg.norm(self._pinv_sigma))

    @property
    def pinv_mean(self) -> float:
        """The mean of the entries of H†."""
        total = self._decomposition.sum_terms[: self.rank] @ self._pinv_sigma
        return float(total) / self.shape[0] / self.shape[1]

    @property
    def pinv_variance(self) -> float:
        """The variance of the entries of H†."""
        mean_square = self.pinv_frobenius**2 / self.shape[0] / self.shape[1]
        return max(mean_square - self.pinv_mean**2, 0.0)

    @property
    def column_means(self) -> np.ndarray:
        """The mean of each column of H."""
        return self._factor.h_means

    @property
    def column_variances(self) -> np.ndarray:
        """The variance of each column of H."""
        return self._factor.h_variances

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the singular values, with the cutoff and √α, and return the axes."""
        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots()[1]
        sigma = self.singular_values
        ax.plot(np.arange(1, len(sigma) + 1), sigma, marker=".", label="singular values")
        ax.axhline(self.cutoff * sigma[0], color="0.4", linestyle=":", label="cutoff × largest")
        if self.alpha:
            ax.axhline(self.alpha**0.5, color="0.4", linestyle="--", label="√α")
        ax.set(xlabel="index", ylabel="singular value", yscale="log" if sigma[0] else "linear")
        ax.legend()
        return ax

    def __repr__(self) -> str:
        lines = [f"{name:<30}{value}" for name, value in self._table().items()]
        notes = [fill(f"* {note}", 76, subsequent_indent="  ") for note in self.notes]
        return "\n".join(lines + notes)

    def __str__(self) -> str:
        """Return the table in characters that any stream can print."""
        plain = repr(self).replace("×", "x").replace("H†     ", "pinv(H)")
        return plain.encode("ascii", "backslashreplace").decode()

    def _repr_html_(self) -> str:
        cells = "".join(
            f"<tr><th>{escape(name)}</th><td>{escape(value)}</td></tr>"
            for name, value in self._table().items()
        )
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        notes = re.sub(r"`(\w+)`", r"<code>\1</code>", notes)
        return f'<table class="dataframe"><tbody>{cells}</tbody></table><ul>{notes}</ul>'

    def _table(self) -> dict[str, str]:
        largest, smallest = self.singular_values[[0, -1]]
        noise = 1000 * EPS * largest  # below this, the third digit is rounding error
        resolved = smallest > noise or largest == 0
        table = {
            "rows × columns": "{:,} × {:,}".format(*self.shape),
            "rank": f"{self.rank} of {min(self.shape)}, at cutoff {self.cutoff:.1e}",
            "largest singular value": f"{largest:.3g}",
            "smallest singular value": f"{smallest:.3g}" if resolved else f"< {noise:.0e}",
            "condition number": f"{self.condition:.3g}" if resolved else "> 4e+12",
        }
        only_gcv = self.loo_error is None and self.cv_error is None
        numbers = {
            # Ridge regression never applies H†, so its size would only alarm.
            "norm of H†": None if self._validated else self.pinv_norm,
            "variance of H†": None if self._validated else self.pinv_variance,
            "median column variance": float(np.median(self.column_variances)),
            "alpha": self.alpha,
            "held-out MSE / variance": self.cv_error,
            "leave-one-out MSE / variance": self.loo_error,
            "trimmed, MSE / variance": self.trimmed_error,
            "GCV MSE / variance": self.gcv_error if only_gcv else None,
            "leave-one-out accuracy": self.loo_accuracy,
            "commonest class's accuracy": self.baseline_accuracy,
            "largest training leverage": self.max_leverage,
        }
        table |= {name: f"{x:.3g}" for name, x in numbers.items() if x is not None}
        if self.leverage_bound and self.max_leverage is None:
            table["largest training leverage"] = f"< {self.leverage_bound}, by a bound"
        return table

    def _pack(self, state: State) -> State:
        state.pop("_decomposition", None)
        factor = self._factor
        values = factor.R.T[_filled(factor.R, factor.n_columns)]
        return state | {"_factor": (values, factor.R.shape, factor.n_rows, factor.n_columns)}

    def _unpack(self, state: State, version: int) -> State:
        state.pop("_decomposition", None)  # format 1 stored this cache
        if version > 1:  # only the upper triangle was kept
            values, shape, n_rows, n_columns = state["_factor"][:4]
            R = np.zeros(shape, order="F")
            R.T[_filled(R, n_columns)] = values
            state["_factor"] = Factor(R, n_rows, n_columns)
        return state

    @cached_property
    def _decomposition(self) -> _Decomposition:
        U, sigma, Vt = svd(self._factor.H)
        # Qᵀ maps the vector of ones to the first column of R, which has one entry.
        return _Decomposition(sigma, Vt.sum(axis=1) * U[0] * self._factor.R[0, 0])

    @property
    def _pinv_sigma(self) -> np.ndarray:
        """The singular values of H†."""
        sigma = self.singular_values
        return 1 / sigma[sigma > self.cutoff * sigma[0]]


def _filled(R: np.ndarray, m: int) -> np.ndarray:
    """Mark the entries of Rᵀ that need not be zero."""
    mask = np.tri(R.shape[1], len(R), dtype=np.bool_)
    mask[1 + m :] = True
    return mask


def diagnose(H: ArrayLike, cutoff: float | None = None) -> Report:
    """Report on any matrix whose rows are samples and whose columns are features.

    Values that all lie in [0, 1] or [−1, 1] are read as the outputs of sigmoid or tanh units.
    ``cutoff`` is as in :func:`elmbook.linalg.least_squares`. If H is in float32, the default
    drops the singular values that rounding to float32 could have made.
    """
    H = check_table(H, "H")
    report = Report(Factor.of(H), relative_cutoff(cutoff, H.shape), ())
    sigma = report.singular_values
    if cutoff is None and H.dtype == np.float32 and sigma[0]:
        # Rounding the entries moves a singular value by at most ε‖H‖_F.
        vars(report)["cutoff"] = float(np.finfo(H.dtype).eps * np.linalg.norm(sigma / sigma[0]))
    found = [
        *causes.foreign_matrix(H, range(len(H))),
        *causes.crowding(report.rank, len(H), "none"),
    ]
    vars(report)["notes"] = tuple(map(str, found))  # in place, to keep the spectrum
    return report
