"""The terms of a fit's test error: approximation error, estimation error and leverage."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from .._inputs.validation import as_array, check_number, check_same_length, check_table
from .._warnings.categories import RankWarning
from ..estimators import ELMRegressor


def anatomy(
    X: ArrayLike,
    y: ArrayLike,
    X_test: ArrayLike,
    y_test: ArrayLike,
    alpha: float = 0,
    *,
    model: Any = None,
    more: tuple[ArrayLike, ArrayLike] | None = None,
) -> dict[str, float]:
    """Measure the terms of: error ≤ approximation error + estimation error × √leverage.

    The best approximation γ is fitted to rows that the fit did not see: the test rows, and any
    ``more``. It has the fit's α, or that of leave-one-out if it would otherwise overfit them.

    The ``error`` and the ``approximation error`` are root mean squares over the test rows, and
    ``leverage`` is their mean. The ``estimation error`` is ‖H(β − γ)‖, with a term α‖β − γ‖² under
    the root. All three errors are divided by the test error of the training mean.

    Parameters
    ----------
    X, y, X_test, y_test : arrays or tables
        The training rows and the test rows. Without a ``model``, X is the hidden matrix itself.
    alpha : float
        The regularisation parameter, if there is no ``model``.
    model : a fitted estimator
        It supplies the hidden layer, α and any intercept. Its fallback plays no part.
    more : (X, y)
        Further rows from the same source, for γ alone.
    """
    alpha = alpha if model is None else model.report_.alpha
    check_number("alpha", alpha, min_val=0)
    H, T = _matrices(X, y, model)
    H_test, T_test = _matrices(X_test, y_test, model)
    unseen = [(H_test, T_test), *([_matrices(*more, model)] if more else [])]
    n, m = H.shape
    # An α at rounding level stands in for the cutoff, and makes the inequality exact.
    penalties = np.full(
        m, max(alpha, (max(n, m) * np.finfo(float).eps * np.linalg.norm(H)) ** 2)
    )
    if model is not None and model.fit_intercept:
        penalties[-1] = 0
    beta, R = _ridge(H, T, penalties)
    H_unseen, T_unseen = map(np.vstack, zip(*unseen, strict=True))
    with warnings.catch_warnings(action="ignore", category=RankWarning):
        validated = ELMRegressor.readout(fit_intercept=False).fit(H_unseen, T_unseen).alpha_
    gamma, _ = _ridge(
        H_unseen, T_unseen, np.maximum(penalties, np.median(validated) * (penalties > 0))
    )

    def size(errors: np.ndarray) -> float:
        return float(np.linalg.norm(errors) / np.linalg.norm(T_test - T.mean(axis=0)))

    return {
        "error": size(H_test @ beta - T_test),
        "approximation error": size(H_test @ gamma - T_test),
        "estimation error": size(R @ (gamma - beta)) * len(H_test) ** 0.5,
        "leverage": float(np.sum(np.linalg.solve(R.T, H_test.T) ** 2) / len(H_test)),
    }


def _matrices(X: ArrayLike, y: ArrayLike, model: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return H, with a last column of ones for an intercept, and T."""
    H = check_table(X, "X") if model is None else np.asarray(model.hidden_matrix(X))
    if model is not None and model.fit_intercept:
        H = np.column_stack([H, np.ones(len(H))])
    if model is not None and is_classifier(model):
        y = np.reshape(as_array(y, "y"), (-1, 1)) == model.classes_
    T = check_table(y, "y", vector_ok=True)
    check_same_length(X=H, y=T)
    return H.astype(float), T.astype(float).reshape(len(H), -1)


def _ridge(
    H: np.ndarray, T: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ridge solution, and a triangular R with RᵀR = HᵀH + diag(penalties)."""
    m = len(penalties)
    extra = np.sqrt(penalties)[:, None] * np.eye(m, m + T.shape[1])
    R = np.asarray(np.linalg.qr(np.block([[H, T], [extra]]), mode="r"))
    return np.linalg.solve(R[:m, :m], R[:m, m:]), R[:m, :m]
