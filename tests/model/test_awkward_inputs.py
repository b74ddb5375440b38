import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_diabetes, load_wine, make_friedman1
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import r2_score

from elmbook import ELMClassifier, ELMRegressor


def spoil(X, kind, rng):
    n, d = X.shape
    gross = X.copy()
    gross[0] = 1e9
    return {
        "constant columns": np.c_[X, np.zeros((n, 10)), np.full((n, 10), 0.1)],
        "rounding noise": np.c_[X, rng.choice([0.3, 0.1 + 0.2], (n, 10))],
        "rare indicators": np.c_[X, rng.random((n, 5)) < 0.004],
        "huge offsets": X + 1e9,
        "mixed units": X * np.logspace(-9, 9, d),
        "one gross row": gross,
    }[kind]


@pytest.mark.parametrize("n", [60, 600])
@pytest.mark.parametrize(
    "kind",
    ["constant columns", "rounding noise", "rare indicators"]
    + ["huge offsets", "mixed units", "one gross row"],
)
def test_defaults_score_as_on_the_tidy_table(rng, kind, n):
    def score(X):
        models = (ELMRegressor(random_state=seed).fit(X[:n], y[:n]) for seed in range(3))
        return np.mean([model.score(X[n:], y[n:]) for model in models])

    X, y = make_friedman1(n + 500, n_features=6, noise=0.5, random_state=0)
    assert score(spoil(X, kind, rng)) > score(X) - (0.01 if n == 600 else 0.05)


def test_a_rare_indicator_is_still_learnt(smooth):
    X, y = smooth
    X = np.c_[X, np.arange(len(X)) < 2]
    model = ELMRegressor(random_state=0).fit(X, y + 10 * X[:, -1])
    switched = [model.predict(np.c_[X[:, :-1], np.full(len(X), on)]) for on in (0, 1)]
    assert np.mean(switched[1] - switched[0]) > 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_hidden", [299, 300, 301, 3000])
def test_defaults_are_sound_with_as_many_units_as_rows(n_hidden):
    X, y = load_diabetes(return_X_y=True)
    assert (
        ELMRegressor(n_hidden, random_state=0).fit(X[:300], y[:300]).score(X[300:], y[300:])
        > 0.4
    )


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@pytest.mark.parametrize("scaling", ["robust", None])
@pytest.mark.parametrize(
    "convert",
    [
        np.float32,
        np.int8,
        np.bool_,
        np.asfortranarray,
        read_only,
        np.ndarray.tolist,
        pd.DataFrame,
    ]
    + [lambda X: pd.DataFrame(X).convert_dtypes(), lambda X: X.astype(object)],
)
def test_every_container_gives_the_same_result(rng, convert, scaling):
    X, y = rng.integers(2, size=(80, 6)).astype(float), rng.normal(size=80)
    given = convert(X)
    model = ELMRegressor(20, alpha=0.1, input_scaling=scaling, random_state=0)
    assert_allclose(model.fit(given, y).predict(given), model.fit(X, y).predict(X), atol=1e-12)
    assert_array_equal(np.asarray(given, float), X)


@pytest.mark.parametrize(
    "labels",
    [[1, 2, 2], [-5, 0, 7], ["b", "a", "c"], [True, False, True], [1.0, 2.0, 4.0]]
    + [
        pd.Categorical(["z", "x", "y"]),
        pd.array([3, 1, 2], "Int64"),
        np.array([3, 1, 2], object),
    ],
)
def test_the_same_labels_come_back(labels):
    X, codes = load_wine(return_X_y=True)
    y = pd.Series(labels).iloc[codes]
    predicted = ELMClassifier(random_state=0).fit(X, y).predict(X)
    assert np.mean(predicted == y.to_numpy()) > 0.98
    assert predicted.dtype == np.asarray(y).dtype


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([1, np.nan, 3], "NaN or infinity in column 'bad'.*row 1.*SimpleImputer"),
        ([1, 2, np.inf], "NaN or infinity in column 'bad'.*row 2"),
        (pd.array([1, None, 3], "Int64"), "NaN.*column 'bad'"),
        (np.array([1, pd.NA, 3], object), "'bad' of X holds NaN"),
        (["1", "2", "x"], "'bad' of X holds text.*OneHotEncoder"),
        (pd.Categorical(["a", "b", "a"]), "'bad' of X holds text"),
        (pd.date_range("2020", periods=3), "'bad' of X holds dates"),
        (pd.date_range("2020", periods=3).date, "'bad' of X holds dates"),
    ],
)
def test_a_bad_column_is_named(column, message):
    good = pd.DataFrame({"good": [1, 2, 3], "bad": [1, 2, 3]})
    model = ELMRegressor(3).fit(good, [1, 2, 3])
    before = model.predict(good)
    for call in (model.predict, lambda X: model.fit(X, [1, 2, 3])):
        with pytest.raises(ValueError, match=message):
            call(good.assign(bad=column))
    assert_array_equal(model.predict(good), before)


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (ELMRegressor(), (np.empty((0, 2)), []), "0 sample"),
        (ELMRegressor(), ([[1], [2]], [1]), "X has 2, y has 1"),
        (ELMRegressor(), ([[1], [2]], ["a", "b"]), "of y holds text"),
        (ELMRegressor(), ([[1], [2]], [1, np.nan]), "NaN or infinity in y"),
        (ELMRegressor(), ([[1], [2]], [1, 2], [1, -1]), "sample_weight"),
        (ELMRegressor(), ([[1], [2]], [1, 2], [0, 0]), "weight is zero"),
        (ELMClassifier(), ([[1], [2]], ["a", None]), "among the labels"),
        (ELMClassifier(), ([[1], [2]], [0.5, 1.5]), "continuous"),
        (ELMClassifier(), ([[1], [2]], ["a", np.nan]), "among the labels"),
        (ELMClassifier(), ([[1], [2]], ["a", 1]), "mix text and numbers"),
        (ELMRegressor(), ([[1], [2]], pd.DataFrame({"q": [1, np.nan]})), "column .q. of y"),
        (ELMClassifier(class_weight={"x": 2}), ([[1], [2]], ["a", "b"]), "class_weight names"),
    ],
)
def test_bad_data_is_named(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*arguments)
    assert not hasattr(model, "n_features_in_")


@pytest.mark.parametrize(
    ("name", "value"),
    [("n_hidden", value) for value in (0, 2.5, (), (3, -1), True, "3")]
    + [("init", value) for value in ("gauss", None, (np.ones((3, 2)), np.ones(2)), np.ones(3))]
    + [("alpha", value) for value in (-1, "cv", None, np.nan, [1, 2])]
    + [("scale", 0), ("activation", "sigm"), ("activation", np.sum), ("cutoff", 1)]
    + [
        ("input_scaling", "z"),
        ("fit_intercept", "no"),
        ("direct_link", "yes"),
        ("random_state", "a"),
    ]
    + [("class_weight", "auto")],
)
def test_a_bad_parameter_is_named(smooth, name, value):
    with pytest.raises(ValueError, match=name):
        ELMClassifier(**{name: value}).fit(smooth[0], smooth[1] > 0)


def test_a_width_that_cannot_fit_is_refused():
    X = np.zeros((1_000_000, 1))
    with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GiB.*Lower n_hidden"):
        ELMRegressor(1_000_000).fit(X, X[:, 0])


@pytest.mark.parametrize("how", ["twice", "bootstrap", "epochs"])
def test_copied_rows_leave_a_useful_fit(rng, how):
    X, y = load_diabetes(return_X_y=True)
    model = ELMRegressor(random_state=0)
    if how == "epochs":
        for rows in np.split(np.r_[:300, rng.permutation(300), rng.permutation(300)], 9):
            model.partial_fit(X[rows], y[rows])
    else:
        rows = np.r_[:300, :300] if how == "twice" else rng.integers(300, size=300)
        model.fit(X[rows], y[rows])
    assert model.score(X[300:], y[300:]) > 0.35


def test_rows_that_repeat_by_nature_are_learnt():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    assert (
        ELMRegressor(random_state=0).fit(X, X[:, 0] ^ X[:, 1]).score(X, X[:, 0] ^ X[:, 1])
        > 0.99
    )


@pytest.mark.parametrize("rows", [1, 5])
@pytest.mark.parametrize(
    "settings", [{}, {"activation": "relu"}, {"direct_link": True}, {"init": "rbm"}], ids=str
)
def test_gross_rows_spoil_no_kind_of_layer(smooth, settings, rows):
    X, y = smooth
    model = ELMRegressor(200, random_state=0, **settings)
    tidy = model.fit(X[:160], y[:160]).score(X[160:], y[160:])
    X[:rows] = 99999
    model.fit(X[:160], y[:160])
    plain = model.hidden_matrix(X[160:]) @ model.coef_ + model.intercept_
    found = model.score(X[160:], y[160:])
    assert found > ExtraTreesRegressor(random_state=0).fit(X[:160], y[:160]).score(
        X[160:], y[160:]
    )
    # An RBM's units nearly interpolate, so the fallback takes many test points, at a price.
    assert (r2_score(y[160:], plain) if "init" in settings else found) > tidy - 0.03


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("alpha", ["loo", "gcv"])
def test_twenty_noisy_rows_seldom_get_a_wild_fit(alpha):
    def scores(seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, 300))
        X, y = x[:, None], x + noise
        models = (
            ELMRegressor(alpha=alpha, random_state=seed),
            ExtraTreesRegressor(10, random_state=0),
        )
        return [model.fit(X[:20], y[:20]).score(X[20:], y[20:]) for model in models]

    ours, trees = np.transpose([*map(scores, range(100))])
    assert np.median(ours) > max(np.median(trees), 0.3) and np.sum(ours < -1) <= 3
