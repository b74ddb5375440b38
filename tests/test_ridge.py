"""The ridge, its choice and the leverages, against brute force."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import leave_one_out, relative_error, ridge
from scipy.linalg import null_space
from scipy.stats import multivariate_normal
from sklearn.linear_model import RidgeCV

from elmbook import ELMClassifier, ELMRegressor, method
from elmbook.linalg.ridge import Solver

pytestmark = pytest.mark.filterwarnings("ignore::elmbook.RankWarning")


@pytest.fixture(params=[12, 39, 90], ids=["tall", "square", "wide"])
def width(request):
    return request.param


@pytest.fixture(params=[True, False], ids=["intercept", "none"])
def intercept(request):
    return request.param


@pytest.fixture(params=[True, False], ids=["weighted", "equal"])
def fit(request, rng, width, intercept):
    X = rng.normal(size=(40, 5))
    Y = 3 + np.sin(X[:, :2]) + 0.3 * rng.normal(size=(40, 2))
    weights = rng.uniform(0.2, 3, 40) if request.param else np.ones(40)

    def fit(alpha):
        model = ELMRegressor(width, alpha=alpha, fit_intercept=intercept, random_state=0)
        model.fit(X, Y, weights if request.param else None)
        return model, model.hidden_matrix(X), Y, weights

    return fit


@pytest.mark.parametrize("alpha", [0, 1e-12, 1e-3, 10])
def test_coefficients_and_leave_one_out_error(fit, intercept, alpha):
    model, H, Y, weights = fit(alpha)
    beta, constant = ridge(H, Y, alpha, weights, intercept)
    assert relative_error(model.coef_.T, beta) < 1e-8
    assert_allclose(model.intercept_, constant, atol=1e-7)
    exact = leave_one_out(H, Y, alpha, weights, intercept)
    # With one row to spare, some 1 − leverage is near 1e-9, and has few digits left.
    one_spare = H.shape[1] + intercept == 39 and alpha < 1e-6
    assert model.report_.loo_error == pytest.approx(exact, rel=1e-3 if one_spare else 1e-6)


def test_loo_takes_the_ridge_with_the_least_mean_relative_error(fit, intercept):
    def criterion(alpha):
        return np.mean([leave_one_out(H, Y[:, [j]], alpha, weights, intercept) for j in (0, 1)])

    model, H, Y, weights = fit("loo")
    assert criterion(model.alpha_) <= min(map(criterion, np.logspace(-4, 2, 7))) * (1 + 1e-9)
    assert model.ridge_path_["error"].min() == pytest.approx(criterion(model.alpha_), rel=1e-6)
    pooled = leave_one_out(H, Y, model.alpha_, weights, intercept)
    assert model.report_.loo_error == pytest.approx(pooled, rel=1e-6)


def test_gcv_takes_the_ridge_with_the_least_criterion(fit, intercept):
    def errors(alpha, n):
        beta, constant = ridge(H, np.eye(40), alpha, weights, intercept)
        hat = H @ beta + constant
        return weights @ (Y - hat @ Y) ** 2 / (1 - np.trace(hat) / n) ** 2

    def criterion(alpha):
        return np.mean(errors(alpha, weights.sum() ** 2 / (weights**2).sum()) / variances)

    model, H, Y, weights = fit("gcv")
    variances = weights @ (Y - np.average(Y, 0, weights)) ** 2
    assert criterion(model.alpha_) <= min(map(criterion, np.logspace(-2, 2, 9))) * (1 + 1e-9)
    assert model.report_.gcv_error == pytest.approx(
        errors(model.alpha_, 40).sum() / variances.sum()
    )


@pytest.mark.parametrize("alpha", [0, 0.1])
def test_leverage_of_new_rows(fit, intercept, alpha, rng):
    model, H, _, weights = fit(alpha)
    queries = 2 * rng.normal(size=(7, 5))
    mean = intercept * np.average(H, 0, weights)
    stacked = np.vstack(
        [np.sqrt(weights)[:, None] * (H - mean), alpha**0.5 * np.eye(H.shape[1])]
    )
    root = (model.hidden_matrix(queries) - mean) @ np.linalg.pinv(stacked, rcond=1e-12)
    exact = intercept / weights.sum() + (root**2).sum(axis=1)
    assert_allclose(model.leverage(queries), exact, rtol=1e-7)


def test_a_large_fit_skips_only_ridges_that_cannot_win(rng):
    X = rng.normal(size=(6000, 10))
    y = np.digitize(X[:, 0] * X[:, 1], np.linspace(-2, 2, 39))
    model = ELMClassifier(300, random_state=0).fit(X, y)
    error = model.report_.loo_error
    H, T = model.hidden_matrix(X), np.eye(40)[y]
    best = RidgeCV(np.logspace(-5, 3, 17)).fit(H, T).best_score_
    assert len(model.ridge_path_) < 25
    assert error < 1.002 * -best * 40 / T.var(axis=0).sum()


@pytest.mark.parametrize("pooled", [False, True])
def test_the_evidence_is_a_dense_gaussian_likelihood(fit, intercept, pooled):
    def likelihood(alpha):
        # With an intercept, only the part of T that is orthogonal to the ones is scored.
        root = np.sqrt(weights)[:, None]
        Q = null_space(root.T) if intercept else np.eye(40)
        A, B = Q.T @ (root * H), Q.T @ (root * Y)
        K = np.eye(len(A)) + A @ A.T / alpha
        noise = (B * np.linalg.solve(K, B)).mean(axis=0)
        noise = np.full(2, noise.mean()) if pooled else noise
        pairs = zip(noise, B.T, strict=True)
        return np.mean([multivariate_normal(cov=s2 * K).logpdf(b) for s2, b in pairs])

    model, H, Y, weights = fit("loo")
    alphas = np.logspace(-4, 2, 7)
    path = Solver(intercept, None).by_svd(model.report_._factor, alphas)
    ours, exact = method.log_evidence(path, 40, pooled), [*map(likelihood, alphas)]
    assert_allclose(ours - ours[0], exact - exact[0], atol=1e-6)


@pytest.mark.parametrize("how", ["fit", "partial_fit", "Dask"])
def test_the_grid_starts_at_a_third_of_the_evidences_ridge(smooth, how):
    (X, y), model = smooth, ELMRegressor(100, random_state=0)
    learn = model.partial_fit if how == "partial_fit" else model.fit
    learn(da.from_array(X, chunks=70) if how == "Dask" else X, y)
    H, Q = model.hidden_matrix(X), null_space(np.ones((1, 240)))
    gram, b, alphas = Q.T @ H @ H.T @ Q, Q.T @ y, np.logspace(-5, 1, 25)
    kernels = (np.eye(239) + gram / alpha for alpha in alphas)
    costs = [239 * np.log(b @ np.linalg.solve(K, b)) + np.linalg.slogdet(K)[1] for K in kernels]
    first = model.ridge_path_["alpha"].min() / alphas[np.argmin(costs)]
    assert 1 / 3 <= first < 10**0.25 / 3


def test_a_large_fit_looks_again_if_a_skipped_ridge_could_win(rng):
    X = rng.normal(size=(6000, 100))
    Y = X @ rng.normal(size=(100, 200)) + rng.normal(size=(6000, 200))
    X[1:, 0], X[0, 0], Y[0] = X[1:, 0] / 1e4, 30, 0  # one row has a direction to itself
    model = ELMRegressor.readout().fit(X, Y / Y.std(axis=0))
    best = RidgeCV(model.alpha_ * np.logspace(0, 4, 17)).fit(X, Y / Y.std(axis=0))
    assert model.alpha_ == pytest.approx(best.alpha_)


def test_truncation_keeps_the_leading_directions(smooth):
    X, y = smooth
    model = ELMRegressor.paper(40, cutoff=1e-3, random_state=0).fit(X, y)
    H = model.hidden_matrix(X)
    assert model.report_.rank == np.linalg.matrix_rank(H, rtol=1e-3) < 40
    assert_allclose(model.coef_, np.linalg.pinv(H, rcond=1e-3) @ y)
