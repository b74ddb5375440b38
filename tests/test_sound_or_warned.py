"""Ordinary data on which a fit must be sound, or say that it is not."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeCV
from sklearn.metrics import balanced_accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import TimeSeriesSplit
from statsmodels.datasets import elnino

from elmbook import RBM, ELMClassifier, ELMRegressor, ExtrapolationWarning, RankWarning

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def linear(rng, n, noise=0.5, d=3):
    X = rng.normal(size=(n, d))
    return X, X[:, 0] + rng.normal(0, noise, n)


def outcome(train, test, model=None, **extra):
    """Return the test R², and the text of all the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        score = (model or ELMRegressor(random_state=0)).fit(*train, **extra).score(*test)
    return score, " ".join(str(each.message) for each in caught)


@pytest.mark.parametrize(("copies", "d"), [(3, 3), (2, 10), (30, 3)])
def test_replicates_score_as_one_copy_does(rng, copies, d):
    (X, y), test = linear(rng, 100, d=d), linear(rng, 1000, d=d)
    noisy = y.repeat(copies) + rng.normal(0, 0.2, 100 * copies)
    model = ELMRegressor(random_state=0).fit(X.repeat(copies, axis=0), noisy)
    assert model.score(*test) > outcome((X, y), test)[0] - 0.06
    assert model.report_.loo_error is None and model.report_.cv_error > 0.1


def test_replicates_in_a_stream(rng):
    (X, y), model = linear(rng, 100), ELMRegressor(random_state=0)
    for _ in range(3):
        model.partial_fit(X, y + rng.normal(0, 0.2, 100))
    assert model.score(*linear(rng, 1000)) > 0.7


@pytest.mark.parametrize("how", ["jitter", "float32"])
def test_near_copies_are_warned_of_and_sound_with_groups(rng, how):
    (X, y), test = linear(rng, 100), linear(rng, 1000)
    twins = X + rng.normal(0, 0.01, X.shape) if how == "jitter" else X.astype(np.float32)
    train = (
        np.vstack([X, twins, X + rng.normal(0, 0.01, X.shape) * (how == "jitter")]),
        np.tile(y, 3),
    )
    score, said = outcome(train, test)
    assert score > 0.6 or "`groups`" in said
    score, said = outcome(train, test, groups=np.tile(np.arange(100), 3))
    assert score > 0.7 and not said


def test_doubled_rows_of_few_values(rng):
    X = rng.integers(1, 6, (1200, 4))
    y = X[:, 0] + rng.normal(size=1200)
    assert outcome((X[:200].repeat(2, axis=0), y[:200].repeat(2)), (X[200:], y[200:]))[0] > 0.55


@pytest.mark.parametrize("table", ["one-hot", "two factors", "grid", "stores"])
def test_tables_that_repeat_by_nature_keep_their_accuracy(rng, table):
    a, b = rng.integers(6, size=(2, 1200))
    X = {
        "one-hot": np.eye(36)[6 * a + b],
        "two factors": np.c_[np.eye(6)[a], np.eye(6)[b]],
        "grid": np.c_[a, b],
        "stores": np.c_[np.eye(36), rng.normal(size=36)][6 * a + b],
    }[table]
    y = a / 2 + rng.normal(size=(6, 6))[a, b] + rng.normal(0, 0.2, 1200)
    score, said = outcome((X[:600], y[:600]), (X[600:], y[600:]))
    assert score > 0.95 and not said


def test_a_forecast_is_sound_or_warned_of_and_time_splits_tell_its_error():
    sea = pd.Series(elnino.load_pandas().data.iloc[:, 1:].to_numpy().ravel())
    columns = [sea.rolling(k).mean() for k in (6, 12, 24, 36, 48)] + [sea.shift(-6)]
    X, y = np.split(pd.concat(columns, axis=1).dropna().to_numpy(), [5], axis=1)
    train, test = (X[:475], y[:475]), (X[475:], y[475:])
    score, said = outcome(train, test)
    assert score > -0.1 or "TimeSeriesSplit" in said
    model = ELMRegressor(cv=TimeSeriesSplit(5), random_state=0)
    assert outcome(train, test, model)[0] == pytest.approx(1 - model.report_.cv_error, abs=0.1)


def test_a_reservoirs_readout_by_time_splits(rng):
    signal = np.sin(np.arange(1300) / 4) + rng.normal(0, 0.5, 1300)
    W, states = rng.normal(0, 0.07, (200, 200)), [np.zeros(200)]
    inputs = rng.normal(size=200)
    for value in signal:
        states.append(0.95 * states[-1] + 0.05 * np.tanh(W @ states[-1] + inputs * value))
    H, y = np.array(states[101:-6]), pd.Series(signal).rolling(6).mean().to_numpy()[106:]
    train, test = (H[:600], y[:600]), (H[600:], y[600:])
    score, said = outcome(train, test, ELMRegressor.readout(cv=TimeSeriesSplit(5)))
    peer = RidgeCV(
        np.logspace(-8, 3, 12), cv=TimeSeriesSplit(5), scoring="neg_mean_squared_error"
    )
    assert score > max(peer.fit(*train).score(*test) - 0.03, 0.4) and not said


def test_neither_of_two_targets_is_ruined_and_units_change_nothing(rng):
    X = rng.normal(size=(1300, 3))
    Y = np.c_[X[:, 0] + X[:, 1] ** 2, X[:, 2] + rng.normal(0, 0.5, 1300)]
    plain, scaled = (
        ELMRegressor(random_state=0).fit(X[:300], (Y * units)[:300]) for units in (1, [1000, 1])
    )
    assert_allclose(scaled.predict(X) / [1000, 1], plain.predict(X), atol=1e-8)
    assert r2_score(Y[300:], plain.predict(X[300:]), multioutput="raw_values").min() > 0.7


def test_the_warning_looks_at_the_worst_target(rng):
    X = rng.normal(size=(100, 3))
    with pytest.warns(RankWarning, match="variance of target 1"):
        ELMRegressor(70, alpha=0, random_state=0).fit(
            X, np.c_[1000 * X[:, 0], rng.normal(size=100)]
        )


def test_a_log_normal_column_is_sound_or_warned_of(rng):
    for _ in range(10):
        Z = rng.normal(size=(3000, 1))
        X, y = np.exp(2 * Z), Z[:, 0] + rng.normal(0, 0.3, 3000)
        score, said = outcome(
            (X[:1000], y[:1000]), (X[1000:], y[1000:]), ELMRegressor(150, random_state=0)
        )
        assert score > 0 or said


def test_a_row_number_is_named_at_the_callers_line(rng):
    X = pd.DataFrame(rng.normal(size=(2000, 3)), columns=[*"abc"]).assign(row=range(2000))
    y = X["a"] + X["b"] ** 2 + rng.normal(0, 0.3, 2000)
    model = ELMRegressor(random_state=0).fit(X[:1000], y[:1000])
    pattern = r"[\d,]+ of 1,000\..*about [\d.e+]+ times.*Column 'row' leaves.* 0 to 999"
    with pytest.warns(ExtrapolationWarning, match=pattern) as caught:
        model.predict(X[1000:])
    assert caught[0].filename == __file__ and not issubclass(ExtrapolationWarning, RankWarning)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_check_ignores_the_units_of_the_weights(unit):
    X, y = linear(np.random.default_rng(0), 600, noise=0.1)
    model = ELMRegressor(random_state=0).fit(X[:300], y[:300], np.full(300, unit))
    model.predict(X[300:])
    with pytest.warns(ExtrapolationWarning):
        model.predict(X[300:] + [0, 9, 0])


def test_the_check_sees_a_direction_that_no_row_took(rng):
    X, y = linear(rng, 200, d=2)
    model = ELMRegressor.readout(alpha=0).fit(X[:, [0, 1, 0]], y)
    assert model.leverage([[100, 0, -100]]) < 0.01
    model.predict(X[:, [0, 1, 0]])
    with pytest.warns(ExtrapolationWarning, match="1 of 1"):
        model.predict([[100, 0, -100]])


def test_a_stream_that_forgets(rng):
    (X, y), model = linear(rng, 500), ELMRegressor(random_state=0)
    for rows in np.split(np.arange(500), 5):
        model.partial_fit(X[rows], y[rows], 0.98 ** (499 - rows))
    assert model.score(*linear(rng, 1000)) > 0.7


def test_a_stream_with_a_heavy_class(rng):
    X, y = linear(rng, 12_000, noise=0.6)
    model, y = ELMClassifier(200, class_weight={0: 1, 1: 99}, random_state=0), (y > 2.7) * 1
    for rows in np.split(np.arange(2000), 4):
        model.partial_fit(X[rows], y[rows])
    assert roc_auc_score(y[2000:], model.decision_function(X[2000:])) > 0.93


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_code_in_x_and_y_is_left_out_and_named(rng, method):
    X, y = linear(rng, 100, noise=0.3)
    X[17], y[17] = -999, -999
    with pytest.warns(RankWarning, match="left out rows.* in row 17,.*set `cv`"):
        model = getattr(ELMRegressor(random_state=0), method)(X, y)
    assert model.score(*linear(rng, 1000, noise=0.3)) > 0.85
    assert model.report_.shape[0] == 99


@pytest.mark.parametrize("alpha", ["loo", 1.0])
def test_a_code_in_y_alone_is_warned_of(rng, alpha):
    X, y = linear(rng, 500)
    y[123] = 9999
    with pytest.warns(RankWarning, match="y is far out in row 123,"):
        ELMRegressor(alpha=alpha, random_state=0).fit(X, y)


def test_a_rare_class_far_out_is_not_discounted(rng):
    X, y = rng.normal(size=(4000, 3)), np.arange(4000) % 200 == 0
    X[y, 0] += 300
    model = ELMClassifier(100, random_state=0).fit(X[:2000], y[:2000])
    assert balanced_accuracy_score(y[2000:], model.predict(X[2000:])) > 0.99
    assert not model.report_.notes


def test_a_sorted_stream_is_warned_of(rng):
    X = rng.uniform(0, 10, (2000, 3))
    X = X[X[:, 0].argsort()]
    y = np.sin(X[:, 0]) + rng.normal(0, 0.1, 2000)
    model = ELMRegressor(random_state=0).partial_fit(X[:100], y[:100])
    with pytest.warns(RankWarning, match="range that fixed the layer, in column 0\\."):
        model.partial_fit(X[100:], y[100:])


def test_a_stream_may_start_with_one_row(rng):
    (X, y), model = linear(rng, 200), ELMRegressor(50, random_state=0)
    model.partial_fit(X[:1], y[:1]).partial_fit(X[1:], y[1:])
    assert model.score(*linear(rng, 500)) > 0.7


def test_the_sample_never_makes_a_column_constant(rng):
    X, y = linear(rng, 300_000)
    X[:, 2] = np.isin(np.arange(len(X)), rng.choice(len(X), 2))
    model = ELMRegressor(30, random_state=0).fit(X, y + 1000 * X[:, 2])
    assert np.isfinite(model.hidden_layers_.spread).all()
    with warnings.catch_warnings(action="ignore"):
        assert model.predict(X[X[:, 2] == 1]).min() > 500


def test_float32_rounding_is_constant(rng):
    (X, y), a = linear(rng, 600), rng.uniform(1, 9, 300).astype(np.float32)
    model = ELMRegressor(random_state=0).fit(np.c_[X[:300], a * (1 / a)], y[:300])
    assert model.score(np.c_[X[300:], np.full(300, 1.0001)], y[300:]) > 0.7


def test_a_ridge_at_its_floor_says_what_to_change(rng):
    x = np.linspace(-1, 1, 1000)[:, None]
    y = np.sin(10 * np.pi * x[:, 0]) + rng.normal(0, 0.05, 1000)
    with pytest.warns(RankWarning, match="floor of the ridge's grid.*Raise `scale`"):
        ELMRegressor(random_state=0).fit(x, y)
    assert ELMRegressor(scale=4, random_state=0).fit(x, y).report_.loo_error < 0.02


def test_a_class_that_is_never_predicted_is_named(rng):
    X, score = linear(rng, 2000, noise=2)
    y = np.where(score > 3.9, "rare", "common")
    (note,) = ELMClassifier(100, random_state=0).fit(X, y).report_.notes
    assert re.search("label 'rare'.*class_weight='balanced'", note)
    assert (
        not ELMClassifier(100, class_weight="balanced", random_state=0).fit(X, y).report_.notes
    )


def test_an_rbm_whose_units_all_saturate_warns_and_its_advice_works():
    X = np.random.default_rng(0).random((300, 8000)) < 0.002
    settings = {"n_hidden": 50, "batch_size": 10, "n_epochs": 2, "random_state": 0}
    with pytest.warns(RankWarning, match="always on or always off.*Lower learning_rate"):
        RBM(learning_rate=0.05, **settings).fit(X)
    assert RBM(learning_rate=1e-4, momentum=0, **settings).fit_transform(X).min() < 0.6


@pytest.mark.parametrize("fault", ["kelvins", "a code in some rows", "a code in a lone row"])
def test_queries_far_out_of_range_are_named_although_the_units_saturate(rng, fault):
    (X, y), (queries, _) = linear(rng, 500), linear(rng, 200)
    model = ELMRegressor(random_state=0).fit(X, y)
    queries = queries[:1] if "lone" in fault else queries
    model.predict(queries)
    if fault == "kelvins":
        queries[:, 0] += 273
    else:
        queries[::50, 0] = -999
    with pytest.warns(ExtrapolationWarning, match="Column 0 leaves its training range"):
        model.predict(queries)


@pytest.mark.parametrize(("rows", "code"), [(1, 200), (5, 60), (100, -999)])
def test_few_or_many_codes_in_y_are_warned_of(rng, rows, code):
    X, y = linear(rng, 500)
    y[rng.choice(500, rows, replace=False)] = code
    score, said = outcome((X, y), linear(rng, 1000))
    assert score > -0.5 or "y is far out in row" in said


@pytest.mark.parametrize("batch", [1, 4, 50])
def test_a_code_in_a_small_batch_is_warned_of(rng, batch):
    model = ELMRegressor(50, random_state=0).partial_fit(*linear(rng, 200))
    X, y = linear(rng, batch)
    model.partial_fit(X, y)
    y[0] = 9999
    with pytest.warns(RankWarning, match="y is far out in row 0,"):
        model.partial_fit(X, y)


def test_far_targets_that_the_inputs_explain_are_not_warned_of(rng):
    X, y = linear(rng, 2000, noise=0.1)
    X[:, 2] = np.arange(2000) % 20 == 0
    y += 50 * X[:, 2]
    score, said = outcome((X[:1000], y[:1000]), (X[1000:], y[1000:]))
    assert score > 0.99 and not said


def test_a_stream_with_a_few_copies_does_not_interpolate(rng):
    for _ in range(5):
        X, y = linear(rng, 100)
        rows = np.r_[np.arange(100), np.arange(9)]
        model = ELMRegressor(random_state=0).partial_fit(X[rows], y[rows])
        assert model.score(*linear(rng, 1000)) > 0.6


def test_one_row_that_outweighs_the_rest_is_warned_of(rng):
    X, y = linear(rng, 300)
    with pytest.warns(RankWarning, match="300 rows count as 1"):
        ELMRegressor(random_state=0).partial_fit(X, y, np.r_[1e4, np.ones(299)])


def test_errors_shared_by_neighbours_are_warned_of_unless_folds_hold_them_out(rng):
    noise = pd.Series(rng.normal(size=700))
    smooth = noise.rolling(30).mean()
    columns = [smooth.rolling(k).mean() for k in (5, 20)] + [smooth.shift(-40)]
    X, y = np.split(pd.concat(columns, axis=1).dropna().to_numpy(), [2], axis=1)
    with pytest.warns(RankWarning, match="neighbouring rows share.*TimeSeriesSplit"):
        ELMRegressor(random_state=0).fit(X, y)
    with warnings.catch_warnings(action="ignore"):
        report = ELMRegressor(cv=TimeSeriesSplit(), random_state=0).fit(X, y).report_
    assert report.cv_error > 0.9 and "neighbouring" not in (report.warning or "")


@pytest.mark.parametrize("key", ["an input", "the target"])
def test_a_sorted_table_is_not_taken_for_a_time_series(rng, key):
    X, y = linear(rng, 600, noise=1)
    order = (y if key == "the target" else X[:, 0]).argsort()
    assert not outcome((X[order], y[order]), linear(rng, 200))[1]


def test_a_timestamp_that_hides_the_other_columns_is_warned_of_and_the_advice_works(rng):
    X, y = linear(rng, 500)
    X[:, 2] = 1.7e9 * rng.uniform(1, 2, 500)
    with pytest.warns(RankWarning, match="below the floor.*Standardise the columns"):
        ELMRegressor.readout().fit(X, y)
    assert ELMRegressor.readout().fit(X / X.std(axis=0), y).report_.loo_error < 0.3


def test_a_fit_no_better_than_the_mean_says_so_and_the_advice_works(rng):
    x = rng.uniform(-1, 1, (2000, 1))
    y = np.sin(40 * np.pi * x[:, 0])
    (note,) = ELMRegressor(random_state=0).fit(x, y).report_.notes
    assert re.search("no better than the mean.*Raise `scale`", note)
    assert ELMRegressor(scale=30, random_state=0).fit(x, y).report_.loo_error < 0.05


def test_score_refuses_what_fit_refuses(rng):
    X, y = linear(rng, 100)
    Y = pd.DataFrame({"a": y, "b": -y})
    with pytest.raises(ValueError, match="'b' stands where 'a' stood"):
        ELMRegressor(20, random_state=0).fit(X, Y).score(X, Y[["b", "a"]])
    for kind, target in (ELMRegressor, y), (ELMClassifier, y > 0):
        model = kind(20, random_state=0).fit(X, target)
        with pytest.raises(ValueError, match="masked values"):
            model.score(X, np.ma.array(target, mask=y > 1))
