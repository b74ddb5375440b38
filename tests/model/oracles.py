"""Independent answers, which use nothing from elmbook."""

import mpmath
import numpy as np


def known_svd(rng, n, m, condition):
    """Return a matrix and the U, σ and V that it was built from."""
    k = min(n, m)
    U, V = (np.linalg.qr(rng.normal(size=(size, k)))[0] for size in (n, m))
    sigma = np.geomspace(1, 1 / condition, k)
    return U * sigma @ V.T, U, sigma, V


def exact_least_squares(H, t, alpha=0):
    """Solve the normal equations in 80 digits, for H of full rank."""
    with mpmath.workdps(80):
        A, b = mpmath.matrix(H.tolist()), mpmath.matrix(t.tolist())
        if A.rows >= A.cols:
            x = mpmath.lu_solve(A.T * A + alpha * mpmath.eye(A.cols), A.T * b)
        else:
            x = A.T * mpmath.lu_solve(A * A.T + alpha * mpmath.eye(A.rows), b)
        return np.array([float(entry) for entry in x])


def ridge(H, T, alpha, weights, intercept):
    """Return β and the intercept, by NumPy's lstsq on the rows with √α·I beneath them."""
    h, t = (intercept * np.average(A, axis=0, weights=weights) for A in (H, T))
    root, m = np.sqrt(weights)[:, None], H.shape[1]
    A = np.vstack([root * (H - h), np.sqrt(alpha) * np.eye(m)])
    B = np.vstack([root * (T - t), np.zeros((m, T.shape[1]))])
    beta = np.linalg.lstsq(A, B, rcond=1e-12)[0]
    return beta, t - h @ beta


def left_out_squares(H, T, alpha, weights, intercept):
    """Refit without each row in turn, and return its weighted squared error."""
    errors = []
    for i in range(len(H)):
        rest = np.arange(len(H)) != i
        beta, constant = ridge(H[rest], T[rest], alpha, weights[rest], intercept)
        errors.append(((H[i] @ beta + constant - T[i]) ** 2).sum())
    return weights * errors


def leave_one_out(H, T, alpha, weights, intercept):
    """Return the leave-one-out error over the variance of T."""
    deviations = ((T - np.average(T, axis=0, weights=weights)) ** 2).sum(axis=1)
    return left_out_squares(H, T, alpha, weights, intercept).sum() / (weights @ deviations)


def relative_error(ours, exact):
    return np.linalg.norm(ours - exact) / np.linalg.norm(exact)


def linear(rng, n, noise=0.5, d=3):
    """At the usual noise, the best possible R² is 0.8."""
    X = rng.normal(size=(n, d))
    return X, X[:, 0] + rng.normal(0, noise, n)
