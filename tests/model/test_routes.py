"""The fast route must give the trusted route's answer wherever it is taken."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import known_svd, relative_error, ridge
from threadpoolctl import threadpool_info, threadpool_limits

from elmbook import ELMRegressor, RankWarning
from elmbook._fit.design import Design
from elmbook._fit.factorise import by_gram, by_qr
from elmbook._inputs.row_blocks import Rows
from elmbook.layers import HiddenLayers
from elmbook.linalg.gram import gram_spectrum
from elmbook.linalg.ridge import Solver
from elmbook.method import coefficients, leverage


def both_routes(H, T, weights=None):
    rows = Rows(H, T, np.ones(len(H)) if weights is None else weights)
    design = Design(HiddenLayers(np.zeros(H.shape[1]), 1, ()), T.shape[1], classifier=False)
    return by_gram(rows, design, rows.sample()), by_qr(rows, design)


def problem(exponent, decay):
    rng = np.random.default_rng(int(2 * exponent))
    H, U, sigma, V = known_svd(rng, 7000, 130, 10**exponent)
    if decay != "gradual":
        H = U * np.r_[np.ones(129), sigma[-1]] @ V.T
    H += rng.normal(size=130)
    T = H @ rng.normal(size=(130, 2)) + 1e-3 * rng.normal(size=(7000, 2))
    return H, T, rng.uniform(0.5, 2, 7000)


@pytest.mark.parametrize("exponent", np.arange(0, 15.5, 0.5))
@pytest.mark.parametrize("decay", ["gradual", "one small value"])
def test_the_route_that_is_taken_gives_numpys_answer(exponent, decay):
    H, T, weights = problem(exponent, decay)
    fast, trusted = both_routes(H, T, weights)
    if exponent <= 4 or exponent >= 7:
        assert (fast is not None) == (exponent <= 4)
    taken = fast[0] if fast else trusted
    for intercept in (True, False):
        for alpha in (0, 1e-6) if exponent < 7 else (1e-6,):
            ours, exact = (Solver(intercept, 0).path(f, [alpha]) for f in (taken, trusted))
            beta = ridge(H, T, alpha, weights, intercept)[0]
            assert relative_error(coefficients(ours)[0], beta) < 1e-6 * (1 if fast else 100)
            assert_allclose(leverage(ours, H[:50]), leverage(exact, H[:50]), rtol=1e-5)
    assert_allclose(*(np.linalg.svdvals(f.H) for f in (taken, trusted)), rtol=1e-5)


@pytest.mark.parametrize("exponent", [0, 2, 3, 7, 10])
def test_eigenvalues_stand_in_for_the_svd_exactly_where_they_are_safe(exponent):
    factor = both_routes(*problem(exponent, "gradual"))[1]
    spectrum = gram_spectrum(factor, factor.T[1:])
    assert (spectrum is not None) == (exponent < 7)
    if exponent < 7:
        assert_allclose(spectrum.sigma, np.linalg.svdvals(factor.H[1:]), rtol=1e-5)


@pytest.mark.parametrize("size", [1, 10, 100, 1000, 1e4])
def test_the_screen_never_clears_a_row_above_the_limit(rng, size):
    H = rng.normal(size=(8000, 120))
    H[17, 3] = size
    largest = (np.linalg.qr(np.c_[np.ones(8000), H])[0] ** 2).sum(axis=1).max()
    cleared = both_routes(H, H[:, :1])[0][1]
    assert cleared == (largest < 0.998)


@pytest.mark.parametrize("alpha", [1e-3, "loo", "gcv"])
def test_a_large_fit_equals_numpy(rng, alpha):
    X, weights = rng.normal(size=(9000, 12)), rng.uniform(0.5, 2, 9000)
    Y = np.sin(X[:, :1]) + rng.normal(size=(9000, 1))
    model = ELMRegressor(120, init="normal", alpha=alpha, random_state=0).fit(X, Y, weights)
    assert (model.report_.loo_error is None) == (alpha != "loo")  # only the screen skips it
    beta, intercept = ridge(model.hidden_matrix(X), Y, model.alpha_, weights, True)
    assert relative_error(model.coef_.T, beta) < 1e-8
    assert_allclose(model.intercept_, intercept, atol=1e-7)


def test_a_large_fit_still_warns_of_a_lone_row(rng):
    X = rng.normal(size=(9000, 120))
    X[5, 0] = 1e4
    model = ELMRegressor(init=(np.eye(120), np.zeros(120)), activation=lambda G: G, alpha=0)
    with pytest.warns(RankWarning, match="leverage"):
        model.fit(X, X[:, 1])


def test_a_large_hidden_matrix_is_never_held(rng):
    X = rng.normal(size=(250_000, 8))
    tracemalloc.start()
    model = ELMRegressor(200, random_state=0)
    # Eight lanes would hold more than two, so the test fixes how many run at once.
    with threadpool_limits(1):
        model.fit(X, X[:, 0]).predict(X)
        model.leverage(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 250_000 * 200 * 8 / 5


def test_a_wide_layer_needs_no_square_matrix(smooth):
    X, y = (array[:30] for array in smooth)
    tracemalloc.start()
    model = ELMRegressor(20_000, random_state=0).fit(X, y)
    model.leverage(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 * 8 / 50
    assert model.report_.rank == 30


def test_concurrent_fits_agree_and_restore_the_blas(rng):
    def fit(_):
        return ELMRegressor(100, random_state=0).fit(X, X[:, 0] ** 2).predict(X[:20])

    X, before = rng.normal(size=(12_000, 6)), threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(fit, range(3))
    assert_allclose(others, [first, first], atol=1e-6)
    assert threadpool_info() == before


@pytest.mark.parametrize("weight", [0, 1e-30])
def test_a_row_of_no_weight_does_nothing_on_the_fast_route(rng, weight):
    X, weights = rng.normal(size=(7000, 5)), np.r_[weight, np.ones(5999)]
    y = np.sin(X[:, 0]) + X[:, 1] + rng.normal(0, 0.1, 7000)
    model = ELMRegressor(200, random_state=0)
    clean = model.fit(X[:6000], y[:6000], weights).predict(X[6000:])
    assert model.report_.leverage_bound  # only the fast route has one
    model.fit(X[:6000], np.r_[1e12, y[1:6000]], weights)
    assert_allclose(model.predict(X[6000:]), clean, atol=1e-6)
