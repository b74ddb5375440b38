"""The parts of a fit's test error: the best error, the misfit and the leverage."""

import numpy as np


def anatomy(
    H: np.ndarray, T: np.ndarray, H_test: np.ndarray, T_test: np.ndarray, alpha: float = 0
) -> dict[str, float]:
    """Measure the terms of: error ≤ best error + misfit × √leverage.

    The best weights γ are fitted to all the rows, the test rows too, with the same ridge.
    Errors are root mean squares over the test rows. They and the misfit are divided by the
    error of the training mean.
    """

    def fit(H: np.ndarray, T: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the ridge solution, and a triangle R with RᵀR = HᵀH + αI."""
        stacked = np.block([[H, T], [alpha**0.5 * np.eye(m, m + t)]])
        R = np.asarray(np.linalg.qr(stacked, mode="r"))
        return np.linalg.solve(R[:m, :m], R[:m, m:]), R[:m, :m]

    def size(errors: np.ndarray) -> float:
        return float(np.linalg.norm(errors) / np.linalg.norm(T_test - T.mean(axis=0)))

    T = T.reshape(len(H), -1)
    T_test = T_test.reshape(len(H_test), -1)
    (n, m) = H.shape
    t = T.shape[1]
    # A ridge at rounding level stands in for the cutoff, and makes the inequality exact.
    alpha = max(alpha, (max(n, m) * np.finfo(float).eps * np.linalg.norm(H)) ** 2)
    beta, R = fit(H, T)
    gamma, _ = fit(np.vstack([H, H_test]), np.vstack([T, T_test]))
    return {
        "error": size(H_test @ beta - T_test),
        "best error": size(H_test @ gamma - T_test),
        "misfit": size(R @ (gamma - beta)) * len(H_test) ** 0.5,
        "leverage": float(np.sum(np.linalg.solve(R.T, H_test.T) ** 2) / len(H_test)),
    }
