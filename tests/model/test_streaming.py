import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import ridge
from sklearn.datasets import load_iris

from elmbook import ELMClassifier, ELMRegressor, RankWarning, _result

pytestmark = pytest.mark.filterwarnings("ignore::elmbook.RankWarning")


def batch_prediction(model, X, T, weights=None):
    H, weights = model.hidden_matrix(X), np.ones(len(X)) if weights is None else weights
    beta, intercept = ridge(H, T.reshape(len(X), -1), model.alpha_, weights, True)
    return (H @ beta + intercept).squeeze()


@pytest.mark.parametrize("size", [1, 7, 100])
@pytest.mark.parametrize("alpha", [0, 0.01, "gcv"])
def test_any_order_and_batch_size_gives_the_batch_solution(smooth, rng, size, alpha):
    (X, y), weights = smooth, rng.uniform(0.5, 2, 240)
    model = ELMRegressor(25, init="normal", alpha=alpha, random_state=0)
    for rows in np.split(rng.permutation(240), range(size, 240, size)):
        model.partial_fit(X[rows], y[rows], weights[rows])
    assert model.report_.shape == (240, 25)
    at_its_ridge = model.hidden_matrix(X) @ model.coef_ + model.intercept_
    assert_allclose(at_its_ridge, batch_prediction(model, X, y, weights), atol=1e-7)
    whole = ELMRegressor.readout(alpha=alpha)
    H = model.hidden_matrix(X)
    assert_allclose(model.predict(X), whole.fit(H, y, weights).predict(H), atol=1e-7)
    assert model.score(X, y) > 0.2


def test_tiny_inputs_in_four_chunks(smooth):
    X, y = 0.01 * smooth[0], smooth[1]
    whole, stream = (ELMRegressor.paper(100, input_scaling=None, random_state=0) for _ in "ab")
    for rows in np.split(np.arange(240), 4):
        stream.partial_fit(X[rows], y[rows])
    assert_allclose(stream.predict(X), whole.fit(X, y).predict(X), atol=1e-3)
    assert stream.score(X, y) > 0.95


def test_leave_one_out_becomes_gcv(smooth):
    X, y = smooth
    settings = {"init": "normal", "input_scaling": None, "random_state": 0}
    stream = (
        ELMRegressor(60, alpha="loo", **settings)
        .partial_fit(X[:9], y[:9])
        .partial_fit(X[9:], y[9:])
    )
    assert stream.alpha_ == ELMRegressor(60, alpha="gcv", **settings).fit(X, y).alpha_
    assert stream.report_.loo_error is None


@pytest.mark.parametrize("first", ["fit", "partial_fit"])
def test_classes_may_arrive_late_and_a_pickled_stream_carries_on(first):
    X, codes = load_iris(return_X_y=True)
    y = np.array(["m", "zebra", "a"])[codes]
    model = getattr(ELMClassifier(80, alpha=0.01, random_state=0), first)(X[:30], y[:30])
    model = pickle.loads(pickle.dumps(model.partial_fit(X[30:90], y[30:90])))
    model.partial_fit(X[90:], y[90:])
    assert list(model.classes_) == ["a", "m", "zebra"]
    exact = batch_prediction(model, X, 1.0 * (y[:, None] == model.classes_))
    assert_allclose(model.decision_function(X), exact, atol=1e-9)


def test_classes_can_be_reserved(smooth):
    model = ELMClassifier(5).partial_fit(smooth[0][:2], [1, 1], classes=[0, 1, 2])
    assert model.decision_function(smooth[0]).shape == (240, 3)


def test_a_failed_batch_changes_nothing(smooth, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    X, y = smooth[0], (smooth[1] > 0).astype(int)
    model = ELMClassifier(20, random_state=0).partial_fit(X, y)
    before = pickle.dumps(model)
    for batch in [(X * np.nan, y), (X[:, :2], y), (X, y[:5]), (X, y.astype(str)), (X, y + 0.5)]:
        with pytest.raises(ValueError):
            model.partial_fit(*batch)
    monkeypatch.setattr("elmbook._base.inspect_rows", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.partial_fit(X, y + 1)
    assert pickle.dumps(model) == before


def test_fit_starts_afresh(smooth):
    X, y = smooth
    used = ELMRegressor(20, random_state=0).partial_fit(2 * X, -y).fit(X, y)
    assert_array_equal(used.predict(X), ELMRegressor(20, random_state=0).fit(X, y).predict(X))


def test_progress_bar(smooth, capsys):
    ELMRegressor(5, progress=True).fit(*smooth)
    assert "240/240" in capsys.readouterr().err


def test_a_batch_of_no_weight_adds_nothing(smooth):
    X, y = smooth
    model = ELMRegressor(20, random_state=0).partial_fit(X, y)
    before = model.predict(X)
    assert_array_equal(model.partial_fit(X[:3], y[:3], np.zeros(3)).predict(X), before)


def test_a_stream_solves_once_and_with_the_parameters_of_its_last_batch(smooth, monkeypatch):
    solve, solved = _result.solve, []
    monkeypatch.setattr(_result, "solve", lambda problem: solved.append(1) or solve(problem))
    X, y = smooth
    model = ELMRegressor(20, alpha=0.5, random_state=0)
    for rows in np.split(np.arange(240), 8):
        model.partial_fit(X[rows], y[rows])
    assert not solved
    model.set_params(alpha=9).predict(X)
    assert model.alpha_ == model.report_.alpha == 0.5 and solved == [1]


@pytest.mark.parametrize(
    "ask", [lambda model: model.coef_, pickle.dumps, lambda model: model.leverage(np.eye(4))]
)
def test_a_streams_warning_comes_once_when_it_is_asked_for_a_result(smooth, ask):
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = ELMRegressor.paper(40, random_state=0).partial_fit(*(A[:40] for A in smooth))
        assert not caught
        ask(model), ask(model)
    assert [(each.category, each.filename) for each in caught] == [(RankWarning, __file__)]


@pytest.mark.parametrize(
    "change",
    [{"init": "norml"}, {"n_hidden": 0}, {"cutoff": 2}, {"random_state": "a"}],
    ids=str,
)
def test_a_later_batch_checks_every_parameter(smooth, change):
    model = ELMRegressor(10).partial_fit(*smooth)
    with pytest.raises(ValueError, match=next(iter(change))):
        model.set_params(**change).partial_fit(*smooth)
    assert model.report_.shape[0] == 240
