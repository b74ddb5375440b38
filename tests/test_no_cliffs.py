"""Sweeps across each constant that changes coefficients.

Every fit comes within 0.2 in R² of the best ridge on its own hidden matrix, or is warned of.
"""

import warnings

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold

from elmbook import ELMClassifier, ELMRegressor, RankWarning, method


def linear(rng, n, noise=0.3, d=3):
    X = rng.normal(size=(n, d))
    return X, X[:, 0] + rng.normal(0, noise, n)


def judged(train, test, model=None, cuts=None, **extra):
    """Return the test R² and the warnings, having checked that the fit is sound or warned of."""
    model = model or ELMRegressor(150, random_state=0)
    with warnings.catch_warnings(record=True, action="always") as caught:
        if cuts is None:
            model.fit(*train, **extra)
        else:
            for rows in np.split(np.arange(len(train[0])), cuts):
                model.partial_fit(train[0][rows], train[1][rows])
        score = model.score(*test)
    said = " ".join(str(each.message) for each in caught)
    H, H_test = model.hidden_matrix(train[0]), model.hidden_matrix(test[0])
    ridges = (Ridge(alpha, solver="svd").fit(H, train[1]) for alpha in np.logspace(-8, 4, 13))
    best = max(r2_score(test[1], ridge.predict(H_test)) for ridge in ridges)
    assert score > best - 0.2 or said, f"{score:.2f} in silence, where {best:.2f} is possible"
    return score, said


@pytest.mark.parametrize("floor", [0.03, 0.1, 1 / 3, 1])
@pytest.mark.parametrize("n", [25, 60, 400])
def test_the_floor(rng, monkeypatch, floor, n):
    monkeypatch.setattr(method, "FLOOR", floor)
    assert judged(linear(rng, n), linear(rng, 1000))[0] > 0.7


@pytest.mark.parametrize("exponent", np.arange(0, 10.5, 0.5))
def test_the_least_ridge_by_a_columns_units(rng, exponent):
    X = rng.normal(size=(2100, 4))
    y = X[:, 1] + X[:, 2] + rng.normal(0, 1.4, 2100)
    X[:, 0] *= 10**exponent
    score, said = judged((X[:100], y[:100]), (X[100:], y[100:]), ELMRegressor.readout())
    assert exponent > 6 or (score > 0.45 and not said)


@pytest.mark.parametrize("cv", [None, 5])
@pytest.mark.parametrize("n", [200, 20_000])
def test_many_rows_of_a_plain_matrix_are_not_shrunk(rng, n, cv):
    X = rng.normal(size=(n, 5))
    y = X @ [1, 2, 3, 4, 5] + rng.normal(0, 0.1, n)
    assert ELMRegressor.readout(cv=cv).fit(X, y).coef_[-1] == pytest.approx(5, abs=0.4 / n**0.5)


@pytest.mark.parametrize("every", [50, 11, 9])  # either side of a tenth of the rows
@pytest.mark.parametrize("size", [3, 8, 15, 20, 30, 50, 100, 1000])
def test_the_spreads_of_large_customers(rng, size, every):
    X = rng.uniform(1, 2, (2000, 3))
    X[::every, 0] *= size
    y = X[:, 0] * X[:, 1] + rng.normal(0, 0.1, 2000)
    model = ELMRegressor(random_state=0) if every == 50 else None
    score, said = judged((X[:1000], y[:1000]), (X[1000:], y[1000:]), model)
    if every == 50 and 8 <= size <= 100:
        assert score > (0.99 if size <= 30 else 0.9) and "left out" not in said


def test_rows_that_were_left_out_can_be_put_back(rng):
    X = rng.uniform(1, 2, (2000, 3))
    X[::50, 0] *= 1000
    y = X[:, 0] * X[:, 1] + rng.normal(0, 0.1, 2000)
    train, test = (X[:1000], y[:1000]), (X[1000:], y[1000:])
    assert "set `cv`, or give `alpha` a number" in judged(train, test)[1]
    for way_out in {"cv": 5}, {"alpha": 0.01}:
        model = ELMRegressor(150, random_state=0, **way_out)
        assert judged(train, test, model)[0] > 0.9 and model.report_.shape[0] == 1000


@pytest.mark.parametrize("honest", [1, 2, 3, 6])
def test_codes_do_not_shelter_among_other_far_rows(rng, honest):
    X, y = linear(rng, 300)
    X[:3, 0] = y[:3] = -999
    X[3 : 3 + honest, -1] = 100
    score, said = judged((X, y), linear(rng, 1000))
    assert score > 0.85 and "left out" in said


@pytest.mark.parametrize("k", [1, 5, 9, 10, 11, 12, 20, 35, 49, 50, 51, 80])
def test_the_count_of_codes(rng, k):
    X, y = linear(rng, 100)
    X[:k, 0] = y[:k] = -999
    score, said = judged((X, y), linear(rng, 1000), ELMRegressor(random_state=0))
    assert said and (k > 10 or score > 0.85)


@pytest.mark.parametrize("code", [5, 8, 10, 12, 15, 20, 30, 100, 1e4])
@pytest.mark.parametrize("where", ["X", "y", "both"])
def test_the_size_of_a_code(rng, code, where):
    X, y = linear(rng, 300)
    X[:3, 0] += code * (where != "y")
    y[:3] += code * (where != "X")
    judged((X, y), linear(rng, 1000))


@pytest.mark.parametrize("batch", [1, 2, 9, 10, 11, 100, 500])
def test_a_code_in_a_batch_of_any_size(rng, batch):
    X, y = linear(rng, 400 + batch)
    X[400, 0] = y[400] = -999
    score, said = judged((X, y), linear(rng, 1000), cuts=[400])
    assert score > 0.85 and "left out" in said


@pytest.mark.parametrize("share", [0.1, 0.4, 0.5, 0.6, 1])
def test_the_share_of_a_class_that_lives_far_out(rng, share):
    X, y = rng.normal(size=(4000, 3)), np.arange(4000) % 50 == 0
    X[y & (rng.random(4000) < share), 0] += 300
    model, far = ELMClassifier(100, random_state=0).fit(X[:2000], y[:2000]), X[:, 0] > 100
    with warnings.catch_warnings(action="ignore"):
        assert model.predict(X[far]).all() and model.report_.warning is None


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("extra", [1, 5, 9, 10, 11, 20, 50, 100])
def test_the_share_of_copies(rng, extra, stream):
    (X, y), rows = linear(rng, 100, noise=0.7), np.r_[:100, :extra]
    model = ELMRegressor(random_state=0)
    judged((X[rows], y[rows]), linear(rng, 1000, noise=0.7), model, [100] if stream else None)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("slope", [0, 0.3, 0.6, 1, 2, 4])  # how far the attributes explain
@pytest.mark.parametrize("visits", [2, 10, 11, 30])
def test_a_panel_of_shops(rng, visits, slope, stream):
    shops, effects = linear(rng, 1040, noise=1)
    effects += (slope - 1) * shops[:, 0]

    def visited(rows):
        return shops[rows], effects[rows] + rng.normal(0, 0.3, len(rows))

    train, cuts = (
        visited(np.tile(np.arange(40), visits)),
        [80] if stream and visits > 2 else None,
    )
    score, said = judged(train, visited(np.arange(400) % 40), cuts=cuts)
    assert score > 0.8 or "cv=KFold(shuffle=True)" in said
    judged(train, visited(np.arange(40, 1040)), cuts=cuts)


def test_either_reading_of_equal_inputs_can_be_declared(rng):
    shops, effects = linear(rng, 1100, noise=1)
    rows = np.tile(np.arange(100), 5)
    train = shops[rows], effects[rows] + rng.normal(0, 0.1, 500)
    same, new = (shops[:100], effects[:100]), (shops[100:], effects[100:])
    with pytest.warns(RankWarning, match="may be a panel.*KFold.*`groups`"):
        ELMRegressor(random_state=0).fit(*train)
    panel = ELMRegressor(cv=KFold(shuffle=True, random_state=0), random_state=0)
    for (score, said), least in zip(
        (judged(train, same, panel), judged(train, new, groups=rows)), (0.95, 0.4), strict=True
    ):
        assert score > least and not said


@pytest.mark.parametrize("cells", [10, 17, 18, 19, 25, 36])
def test_the_share_of_a_grid_that_is_filled(rng, cells):
    chosen = rng.permutation(36)[:cells][rng.integers(cells, size=800)]
    X = np.c_[chosen // 6, chosen % 6]
    y = X[:, 0] / 2 + rng.normal(size=36)[chosen] + rng.normal(0, 0.2, 800)
    judged((X[:400], y[:400]), (X[400:], y[400:]))


@pytest.mark.parametrize("noise", [0.3, 1])
@pytest.mark.parametrize("values", [10, 25, 26, 60])
def test_a_stream_of_a_few_values_learns_as_fit_does(rng, values, noise):
    X = rng.integers(values, size=(4000, 1))
    y = np.sin(4 * np.pi * X[:, 0] / values) + rng.normal(0, noise, 4000)
    train, test = (X[:3000], y[:3000]), (X[3000:], y[3000:])
    whole = judged(train, test)[0]
    score, said = judged(train, test, cuts=[500, 1000, 2990])
    assert whole > 0.25 and (score > whole - 0.05 or (values == 10 and said))
