"""A warning comes when it should, names its cause, and stays away from a sound fit."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from linear_truths import a_rare_class_among_500_columns, three_rows_a_class
from oracles import linear
from sklearn import datasets
from sklearn.model_selection import train_test_split

from elmbook import ELMClassifier, ELMRegressor, ExtrapolationWarning, RankWarning

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def outcome(train, test, model=None, **extra):
    """Return the test R², and the text of all the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        score = (model or ELMRegressor(random_state=0)).fit(*train, **extra).score(*test)
    return score, " ".join(str(each.message) for each in caught)


def test_the_warning_looks_at_the_worst_target(rng):
    X = rng.normal(size=(100, 3))
    with pytest.warns(RankWarning, match="variance of target 1"):
        ELMRegressor(70, alpha=0, random_state=0).fit(
            X, np.c_[1000 * X[:, 0], rng.normal(size=100)]
        )


def test_a_row_number_is_named_at_the_callers_line(rng):
    X = pd.DataFrame(rng.normal(size=(2000, 3)), columns=[*"abc"]).assign(row=range(2000))
    y = X["a"] + X["b"] ** 2 + rng.normal(0, 0.3, 2000)
    model = ELMRegressor(random_state=0).fit(X[:1000], y[:1000])
    pattern = r"[\d,]+ of 1,000\..*may be [\d.e+]+ times.*Column 'row' leaves.* 0 to 999"
    with pytest.warns(ExtrapolationWarning, match=pattern) as caught:
        model.predict(X[1000:])
    assert caught[0].filename == __file__ and not issubclass(ExtrapolationWarning, RankWarning)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_check_ignores_the_units_of_the_weights(unit):
    X, y = linear(np.random.default_rng(0), 600, noise=0.1)
    model = ELMRegressor(random_state=0).fit(X[:300], y[:300], np.full(300, unit))
    model.predict(X[300:])
    with pytest.warns(ExtrapolationWarning):
        model.predict(X[300:] + [0, 30, 0])


def test_the_check_sees_a_direction_that_no_row_took(rng):
    X, y = linear(rng, 200, d=2)
    model = ELMRegressor.readout(alpha=0).fit(X[:, [0, 1, 0]], y)
    assert model.leverage([[100, 0, -100]]) < 0.01
    model.predict(X[:, [0, 1, 0]])
    with pytest.warns(ExtrapolationWarning, match="1 of 1"):
        model.predict([[100, 0, -100]])


@pytest.mark.parametrize("alpha", ["gcv", 1.0])
def test_a_code_in_y_alone_is_warned_of(rng, alpha):
    X, y = linear(rng, 500)
    y[123] = 9999
    with pytest.warns(RankWarning, match="y is far out in row 123,"):
        ELMRegressor(alpha=alpha, random_state=0).fit(X, y)


@pytest.mark.parametrize("fault", ["kelvins", "a code in some rows", "a code in a lone row"])
def test_queries_far_out_of_range_are_named(rng, fault):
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
    said = outcome((X, y), linear(rng, 1000))[1]
    assert "y is far out in row" in said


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


@pytest.mark.parametrize("key", ["an input", "the target"])
def test_a_sorted_table_is_not_warned_of(rng, key):
    X, y = linear(rng, 600, noise=1)
    order = (y if key == "the target" else X[:, 0]).argsort()
    assert not outcome((X[order], y[order]), linear(rng, 200))[1]


def test_a_fit_no_better_than_the_mean_says_so_and_the_advice_works(rng):
    x = rng.uniform(-1, 1, (2000, 1))
    y = np.sin(60 * np.pi * x[:, 0])
    (note,) = ELMRegressor(random_state=0).fit(x, y).report_.notes
    assert re.search("no better than the mean.*Raise `scale`", note)
    assert ELMRegressor(scale=50, random_state=0).fit(x, y).report_.loo_error < 0.05


def test_score_refuses_what_fit_refuses(rng):
    X, y = linear(rng, 100)
    Y = pd.DataFrame({"a": y, "b": -y})
    with pytest.raises(ValueError, match="'b' stands where 'a' stood"):
        ELMRegressor(20, random_state=0).fit(X, Y).score(X, Y[["b", "a"]])
    for kind, target in (ELMRegressor, y), (ELMClassifier, y > 0):
        model = kind(20, random_state=0).fit(X, target)
        with pytest.raises(ValueError, match="masked values"):
            model.score(X, np.ma.array(target, mask=y > 1))


TOYS = {
    "iris": datasets.load_iris(return_X_y=True),
    "wine": datasets.load_wine(return_X_y=True),
    "moons": datasets.make_moons(300, noise=0.1, random_state=0),
    "circles": datasets.make_circles(300, noise=0.05, factor=0.5, random_state=0),
}


@pytest.mark.parametrize("name", TOYS)
def test_a_good_classifier_of_a_toy_set_is_not_warned_of(name):
    for seed in range(20):
        X, X_test, y, y_test = train_test_split(*TOYS[name], random_state=seed)
        assert not outcome((X, y), (X_test, y_test), ELMClassifier(random_state=seed))[1]


def test_amounts_taken_for_classes_are_questioned(rng):
    with pytest.warns(UserWarning, match="unique classes.*495 in 500 rows.*ELMRegressor"):
        ELMClassifier(5, alpha=1).fit(rng.normal(size=(500, 2)), np.arange(500) % 495)
    with pytest.raises(ValueError, match="100,000 in 100,000 rows"):
        ELMClassifier().fit(np.zeros((100_000, 1)), np.arange(100_000))


def test_copies_are_counted_unless_they_are_held_out_together(rng):
    X, y = (A.repeat(3, axis=0) for A in linear(rng, 100))
    model = ELMRegressor(30, random_state=0)
    assert re.search(
        "100 distinct rows among 300.*already seen", model.fit(X, y).report_.notes[0]
    )
    assert not model.fit(X, y, groups=np.arange(300) // 3).report_.notes


@pytest.mark.parametrize("make", [three_rows_a_class, a_rare_class_among_500_columns])
def test_a_wide_table_gets_no_advice_that_cannot_help(rng, make):
    X, y, _ = make(rng)
    assert not ELMClassifier(random_state=0).fit(X[:-1000], y[:-1000]).report_.notes
