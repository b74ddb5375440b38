"""Ridge regression and its fallback, against the formulas worked out with dense matrices."""

import pickle

import dask.array as da
import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from elmbook import ELMClassifier, ELMRegressor, method

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def by_formula(H, T, weights, points, alphas, intercept):
    """Return the answers and their deviations, for targets that share their ridges."""
    n, m = H.shape
    alphas, weights = alphas / weights.mean(), weights / weights.mean()
    h, t = (intercept * np.average(A, 0, weights) for A in (H, T))
    C, new = np.sqrt(weights)[:, None] * (H - h), points - h
    answers, Q, leverages, dof = [], [], [], []
    for alpha in alphas:
        beta, constant = ridge(H, T, alpha, weights, intercept)
        root = np.linalg.pinv(np.vstack([C, alpha**0.5 * np.eye(m)]), rcond=1e-15)
        Q.append((weights @ (H @ beta + constant - T) ** 2).sum() + alpha * (beta**2).sum())
        leverages.append(intercept / n + ((new @ root) ** 2).sum(axis=1))
        dof.append(intercept + ((C @ root) ** 2).sum())
        answers.append(points @ beta + constant)
    answers.append(np.tile(t, (len(new), 1)))  # α = ∞
    Q = np.array([*Q, (weights @ (T - t) ** 2).sum()])[:, None]
    excess = np.vstack([np.array(leverages) - np.c_[dof] / n, np.zeros(len(new))])
    r = np.linalg.norm(new, axis=1) / np.sqrt((C**2).sum() / n)
    scores = Q * (1 + 4 * np.maximum(0, excess)) + (Q - Q[0]) * np.maximum(0, r - 1)
    odds = (scores.min(axis=0) / scores) ** 20
    odds /= odds.sum(axis=0)
    nu = np.clip((1 + leverages[0]) * (1 - dof[0] / n) - 1.25, 0, 1)
    answer = (1 - nu[:, None]) * answers[0] + np.einsum("ai,ait->it", nu * odds, answers)
    variance = (1 - nu) * Q[0] * (1 + leverages[0]) + nu * (odds * scores).sum(axis=0)
    return answer, np.sqrt(variance / (n - 1))[:, None]


@pytest.mark.parametrize("width", [12, 90])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("choice", [{}, {"cv": 4}], ids=str)
def test_each_target_gets_the_formulas_answer_and_deviation(rng, width, intercept, choice):
    X, weights = rng.normal(size=(40, 3)), rng.uniform(1, 9, 40)
    Y = np.c_[np.sin(X[:, 0]), X[:, 1]] + rng.normal(size=(40, 2)) * [0.03, 1]
    points = rng.normal(size=(30, 3)) * np.geomspace(0.1, 300, 30)[:, None]
    model = ELMRegressor(width, fit_intercept=intercept, random_state=0, **choice)
    found = model.fit(X, Y, weights).predict(points, return_std=True)
    H, new, grid = (
        model.hidden_matrix(X),
        model.hidden_matrix(points),
        model.ridge_path_["alpha"],
    )
    for j, alpha in enumerate(model.alpha_):
        exact = by_formula(
            H, Y[:, [j]], weights, new, grid[grid >= alpha].to_numpy(), intercept
        )
        assert_allclose(np.array(found)[:, :, [j]], exact, rtol=1e-5, atol=1e-7)


def test_a_classifier_pools_its_columns(smooth):
    X, y = smooth[0], np.digitize(smooth[1], [-1, 1])
    model = ELMClassifier(30, random_state=0).fit(X, y)
    H, new, grid = (
        model.hidden_matrix(X),
        model.hidden_matrix(4 * X),
        model.ridge_path_["alpha"],
    )
    alphas = grid[grid >= model.alpha_].to_numpy()
    exact = by_formula(H, np.eye(3)[y], np.ones(240), new, alphas, True)[0]
    assert_allclose(model.decision_function(4 * X), exact, atol=1e-8)


@pytest.mark.parametrize("alpha", [0, 0.5, [0.01, 30]])
def test_a_given_ridge_is_obeyed_to_the_letter(smooth, alpha):
    X, Y = smooth[0], np.c_[smooth[1], smooth[0][:, 0] ** 2]
    model = ELMRegressor(20, alpha=alpha, random_state=0).fit(X, Y)
    H, new = model.hidden_matrix(X), model.hidden_matrix(9 * X)
    answers, deviations = model.predict(9 * X, return_std=True)
    assert_array_equal(model.alpha_, np.broadcast_to(alpha, 2))
    for j, each in enumerate(model.alpha_):
        beta, constant = ridge(H, np.eye(240), each, np.ones(240), True)
        hat, C, c = H @ beta + constant, H - H.mean(axis=0), new - H.mean(axis=0)
        noise = np.sum((Y[:, j] - hat @ Y[:, j]) ** 2) / (240 - np.trace(hat))
        leverage = 1 / 240 + (c @ np.linalg.inv(C.T @ C + each * np.eye(24)) * c).sum(axis=1)
        assert_allclose(answers[:, j], (new @ beta + constant) @ Y[:, j], atol=1e-7)
        assert_allclose(deviations[:, j], np.sqrt(noise * (1 + leverage)), rtol=1e-6)


def test_a_fit_with_no_spare_row_claims_no_deviation(smooth):
    X, y = (part[:10] for part in smooth)
    model = ELMRegressor(50, alpha=0, random_state=0).fit(X, y)
    assert np.isinf(model.predict(X, return_std=True)[1]).all()


def test_an_answer_depends_on_its_own_row_alone(smooth, rng):
    model = ELMRegressor(random_state=0).fit(*smooth)
    points = rng.standard_cauchy((3000, 4))
    together = model.predict(points, return_std=True)
    alone = [model.predict(row[None], return_std=True) for row in points[::100]]
    assert_allclose(np.squeeze(alone).T, np.array(together)[:, ::100], rtol=1e-8)
    lazy = model.predict(da.from_array(points, chunks=700), return_std=True)
    assert_allclose(da.compute(*lazy), together, rtol=1e-8)


def test_an_answer_is_continuous_in_its_row(smooth):
    model = ELMRegressor(100, random_state=0).fit(*smooth)
    lines = (np.linspace(0, 40, count)[:, None] * [1, 1, -1, 0] for count in (4000, 40_000))
    coarse, fine = (np.abs(np.diff(model.predict(line))).max() for line in lines)
    assert fine < coarse / 8  # a jump would stay as large


@pytest.mark.parametrize("far", [1e4, 1e9, 1e140])
def test_a_very_far_test_point_gets_the_mean_and_a_deviation_that_says_so(smooth, far):
    X, y = smooth
    model = ELMRegressor(random_state=0).fit(X, y)
    answer, deviation = model.predict([[far, 0, 0, 0]], return_std=True)
    assert answer == pytest.approx(y.mean(), abs=1e-3) and deviation > 10 * y.std()


def test_a_clean_signal_is_extrapolated(rng):
    X = rng.normal(size=(12, 10))
    model = ELMRegressor.readout().fit(X, X @ np.arange(10))
    assert model.predict(np.full((1, 10), 100)) == pytest.approx(4500, rel=1e-6)


@pytest.mark.parametrize("constant", [0, 7.1, 1e9])
def test_a_constant_target_changes_no_other(smooth, constant):
    X, y = smooth
    alone = ELMRegressor(random_state=0).fit(X, y)
    both = ELMRegressor(random_state=0).fit(X, np.c_[y, np.full(240, constant)])
    answers, deviations = both.predict(3 * X, return_std=True)
    assert_allclose(answers, np.c_[alone.predict(3 * X), np.full(240, constant)], rtol=1e-7)
    assert_allclose(both.leverage(3 * X), alone.leverage(3 * X))
    assert deviations[:, 1].max() <= 1e-12 * constant


@pytest.mark.parametrize("unit", [1e-7, 0.3, 5e6])
def test_weights_are_relative_and_a_row_of_none_is_absent(smooth, rng, unit):
    (X, y), weights = smooth, rng.integers(4, size=240)
    kept = weights > 0
    one = ELMRegressor(60, random_state=0).fit(X[kept], y[kept], weights[kept])
    other = ELMRegressor(60, random_state=0).fit(X, y, unit * weights)
    assert other.alpha_ == pytest.approx(unit * one.alpha_)
    assert_allclose(*(each.predict(3 * X, return_std=True) for each in (one, other)), rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "factor"),
    [
        (ELMRegressor(100), 2.5),
        (ELMRegressor((7, 100), direct_link=True), 2.5),
        (ELMClassifier(100, direct_link=True), 2.5),
        (ELMRegressor(100, init="normal", direct_link=True), 1),
        (ELMRegressor(100, direct_link=False), 0),
        (ELMRegressor.paper(100), 0),
        (ELMClassifier(100), 0),
    ],
)
def test_the_links_factor_counts_the_columns_that_vary(smooth, model, factor):
    X = np.c_[smooth[0], np.ones(240)]
    H, hidden = model.fit(X, smooth[1] > 0).hidden_matrix(X), model.hidden_layers_
    assert H.shape[1] == model.coef_.shape[-1] == (105 if factor else 100)
    assert not factor or np.allclose(H[:, 100:], factor * (X - hidden.centre) / hidden.spread)


def test_deviations_come_through_a_pickled_pipeline_and_cover(rng):
    X = rng.normal(size=(5000, 3))
    y = np.sin(X[:, 0]) + rng.normal(0, 0.3, 5000)
    pipeline = make_pipeline(StandardScaler(), ELMRegressor(random_state=0)).fit(
        X[:500], y[:500]
    )
    answers, deviations = pickle.loads(pickle.dumps(pipeline)).predict(X[500:], return_std=True)
    assert 0.87 < np.mean(np.abs(answers - y[500:]) < 1.645 * deviations) < 0.94


def test_leverages_at_the_foot_of_the_grid_are_not_rounding(rng):
    x = rng.uniform(-1, 1, (20, 1))
    H = np.tanh(x * rng.normal(size=25) + rng.normal(size=25))
    spectrum = method.decompose(H[:15], x[:15], cutoff=25 * np.finfo(float).eps)
    path = method.ridge_path(spectrum, method.ridge_grid(spectrum.sigma), 0, 0, 0)
    with mpmath.workdps(60):
        A, new = mpmath.matrix(H[:15].tolist()), mpmath.matrix(H[15:].tolist())
        exact = new * (A.T * A + mpmath.eye(25) * float(path.alphas[0])) ** -1 * new.T
    assert path.alphas[0] < 2e-26 * spectrum.sigma[0] ** 2
    assert_allclose(method.leverage(path, H[15:]), [float(exact[i, i]) for i in range(5)], 1e-2)


@pytest.mark.parametrize("noise", [1e-6, 0.01, 1])
@pytest.mark.parametrize("width", [30, 400])
def test_exactly_the_ordinary_points_get_h_beta(rng, noise, width):
    X, points = rng.normal(size=(600, 3)), 1.5 * rng.normal(size=(3000, 3))
    model = ELMRegressor(width, random_state=0).fit(
        X, np.sin(X[:, 0]) + rng.normal(0, noise, 600)
    )
    dof = model.ridge_path_.set_index("alpha")["dof"][model.alpha_]
    unusualness = (1 + model.leverage(points)) * (1 - dof / 600)
    plain = model.hidden_matrix(points) @ model.coef_ + model.intercept_
    moved = np.abs(model.predict(points) - plain)
    assert moved[unusualness <= 1.25].max() < 1e-9
    assert (moved[unusualness > 1.251] > 0).all()


def test_a_refit_at_the_chosen_alpha_is_the_model_of_ordinary_points(smooth):
    X, y = smooth
    model = ELMRegressor(random_state=0).fit(X[:160], y[:160])
    refitted = ELMRegressor(alpha=model.alpha_, random_state=0).fit(X[:160], y[:160])
    assert np.isclose(refitted.predict(X[160:]), model.predict(X[160:])).mean() > 0.6
    assert_allclose(refitted.coef_, model.coef_, atol=1e-8)


def test_predicting_packs_nothing(smooth, monkeypatch):
    model = ELMRegressor(20).fit(*smooth)
    monkeypatch.setattr(ELMRegressor, "_pack", None)
    assert model.predict(smooth[0]).shape == (240,)
