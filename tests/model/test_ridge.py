"""The ridge, its choice and the leverages, against brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import leave_one_out, left_out_squares, relative_error, ridge
from scipy.linalg import null_space

from elmbook import ELMClassifier, ELMRegressor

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
        model = ELMRegressor(
            width, alpha=alpha, fit_intercept=intercept, direct_link=False, random_state=0
        )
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


def test_loo_takes_each_targets_alpha_of_least_trimmed_error(fit, intercept):
    def trimmed(alpha, j):
        return np.sort(left_out_squares(H, Y[:, [j]], alpha, weights, intercept))[:-1].mean()

    model, H, Y, weights = fit("loo")
    least = [trimmed(alpha, j) for j, alpha in enumerate(model.alpha_)]
    for j, alpha in enumerate(model.alpha_):
        assert least[j] <= min(trimmed(alpha * k, j) for k in (0.01, 0.1, 10, 100)) * (1 + 1e-6)
    variances = weights @ (Y - np.average(Y, 0, weights)) ** 2
    assert model.report_.trimmed_error == pytest.approx(40 * sum(least) / variances.sum(), 1e-6)
    whole = [leave_one_out(H, Y[:, [j]], model.alpha_[j], weights, intercept) for j in (0, 1)]
    assert model.report_.loo_error == pytest.approx(whole @ variances / variances.sum(), 1e-6)
    assert model.report_.alpha == model.alpha_.min()


def test_gcv_takes_each_targets_ridge_of_least_criterion(fit, intercept):
    def errors(alpha):
        # I less the hat matrix is α(CCᵀ + αI)⁻¹, away from the intercept's direction.
        root = np.sqrt(weights)[:, None]
        basis = (null_space(root.T) if intercept else np.eye(40)).T
        C, T = basis @ (root * H), basis @ (root * Y)
        inverse = np.linalg.inv(C @ C.T + alpha * np.eye(len(C)))
        return ((inverse @ T) ** 2).sum(axis=0) / (np.trace(inverse) / 40) ** 2

    model, H, Y, weights = fit("gcv")
    variances, path = weights @ (Y - np.average(Y, 0, weights)) ** 2, model.ridge_path_[-30:]
    assert_allclose(
        path["error"], [np.mean(errors(a) / variances) for a in path["alpha"]], 1e-6
    )
    for j, alpha in enumerate(model.alpha_):
        assert errors(alpha)[j] <= min(errors(each)[j] for each in path["alpha"]) * (1 + 1e-9)
    usual = sum(errors(alpha)[j] for j, alpha in enumerate(model.alpha_))
    assert model.report_.gcv_error == pytest.approx(usual / variances.sum(), rel=1e-5)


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


def test_truncation_keeps_the_leading_directions(smooth):
    X, y = smooth
    model = ELMRegressor.paper(40, cutoff=1e-3, random_state=0).fit(X, y)
    H = model.hidden_matrix(X)
    assert model.report_.rank == np.linalg.matrix_rank(H, rtol=1e-3) < 40
    assert_allclose(model.coef_, np.linalg.pinv(H, rcond=1e-3) @ y)


def test_a_classifiers_trimmed_error_and_accuracy_equal_refitting(rng):
    X = rng.normal(size=(230, 4))
    y = np.digitize(X[:, 0] + rng.normal(0, 0.7, 230), [-0.3, 1])
    model, T, ones = ELMClassifier.readout().fit(X, y), np.eye(3)[y], np.ones(230)
    for row in model.ridge_path_[90::6].itertuples():
        kept = np.sort(left_out_squares(X, T, row.alpha, ones, True))[:-3]
        assert row.error == pytest.approx(kept.mean() / T.var(axis=0).sum())
    right = 0
    for i in range(230):
        beta, constant = ridge(X, T, model.alpha_, 1.0 * (np.arange(230) != i), True)
        right += np.argmax(X[i] @ beta + constant) == y[i]
    assert model.report_.loo_accuracy == pytest.approx(right / 230)
    assert model.report_.baseline_accuracy == pytest.approx(np.bincount(y).max() / 230)
    assert f"leave-one-out accuracy        {right / 230:.3g}" in repr(model.report_)


@pytest.mark.parametrize("spread", [0, 2])
def test_a_sample_estimates_the_leave_one_out_error_of_all_the_rows(rng, spread):
    X, weights = rng.normal(size=(12_000, 6)), rng.lognormal(0, spread, 12_000)
    y = np.sin(X[:, 0]) + rng.normal(size=len(X))
    model = ELMRegressor(300, random_state=0).fit(X, y, weights)
    residuals = y - model.hidden_matrix(X) @ model.coef_ - model.intercept_
    left_out = residuals / (1 - weights * model.leverage(X))
    variance = weights @ (y - np.average(y, weights=weights)) ** 2
    seen, unseen = (weights @ e**2 / variance for e in (residuals, left_out))
    assert model.report_.loo_error - seen == pytest.approx(unseen - seen, rel=0.15)
