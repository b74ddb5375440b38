"""What a report or a warning says must be true, and its remedy must work."""

import io
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_wine, make_friedman1

from elmbook import RBM, ELMClassifier, ELMRegressor, RankWarning, diagnose
from elmbook.datasets import load_house_prices

pytestmark = pytest.mark.filterwarnings("error")


def test_no_warning_where_many_rows_are_fitted_to_rounding(rng):
    x = np.linspace(-1, 1, 1000)[:, None]
    model = ELMRegressor(scale=4, alpha=0, cutoff=1e-16, random_state=0).fit(
        x, np.sin(np.pi * x)
    )
    assert np.abs(model.predict(x) - np.sin(np.pi * x)).max() < 1e-10

    x, (w, b) = np.linspace(-1, 1, 200)[:, None], rng.uniform(-3, 3, (2, 200))
    U = np.tanh(x * w + b)
    A = np.vstack([-2 * w**2 * U * (1 - U**2), U[[0, -1]]])  # u″ inside, and u at the ends
    f = np.r_[-(np.pi**2) * np.sin(np.pi * x[:, 0]), 0, 0]
    beta = ELMRegressor.readout(alpha=0, fit_intercept=False).fit(A, f).coef_
    assert np.abs(U @ beta - np.sin(np.pi * x[:, 0])).max() < 1e-9


def test_the_advice_for_an_rbm_works(smooth):
    model = ELMRegressor(30, init="rbm", input_scaling="minmax", alpha=1, random_state=0)
    model.fit(*smooth)
    assert "init=RBM(scale=1)" in model.report_.notes[0]
    assert not model.set_params(init=RBM(scale=1)).fit(*smooth).report_.notes


def test_free_parameters_are_the_rank(rng):
    assert not diagnose(np.outer(rng.normal(size=100), rng.normal(size=50))).notes
    assert "50 free parameters" in diagnose(rng.normal(size=(100, 50))).notes[0]


@pytest.mark.parametrize("levels", [20, 300])
def test_one_hot_columns_are_healthy(levels):
    assert not diagnose(np.eye(levels).repeat(10, axis=0)).notes


@pytest.mark.parametrize(
    "kind", ["saturated", "near-constant", "too many", "scales", "outlier"]
)
def test_advice_on_a_matrix_from_elsewhere_names_no_argument_of_the_layer(rng, kind):
    G = rng.normal(size=(90, 40 if kind == "too many" else 6))
    H = {
        "saturated": np.tanh(30 * G),
        "near-constant": 5 + G / 100,
        "scales": G * np.logspace(0, 14, G.shape[1]),
        "outlier": G * np.r_[1000, np.ones(89)][:, None],
    }.get(kind, G)
    with warnings.catch_warnings(action="ignore"):
        reports = diagnose(H), ELMRegressor.readout(alpha=0).fit(H, G[:, 0]).report_
    for report in reports:
        text = " ".join([*report.notes, report.warning or ""])
        assert kind in text and not re.search("`scale`|n_hidden|init", text)


def test_unlike_scales_are_noted(rng):
    report = diagnose(np.c_[np.ones(100), 1e14 * rng.uniform(1, 2, 100)])
    assert report.rank == 1 and "scales differ" in report.notes[0]


def test_a_proved_bound_is_printed(rng):
    X = rng.normal(size=(9000, 6))
    report = ELMRegressor(200, alpha=1, random_state=0).fit(X, X[:, 0]).report_
    assert report.max_leverage is None
    assert re.search(r"largest training leverage +< 0.998", repr(report))


@pytest.mark.parametrize("encoding", ["ascii", "gbk"])
def test_a_report_prints_to_any_stream(smooth, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    print(ELMRegressor(200, scale=0.01, alpha=1).fit(*smooth).report_, file=stream, flush=True)
    assert b"norm of pinv(H)" in stream.buffer.getvalue()


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.eye(2), r"one-hot.*argmax"),
        (np.array(["2020", "2021"], "M8[ns]"), r"dates.*astype\(str\)"),
    ],
)
def test_unusable_labels_get_a_way_out(y, message):
    with pytest.raises(ValueError, match=message):
        ELMClassifier().fit([[1], [2]], y)


def test_complex_units_are_refused(smooth):
    with pytest.raises(ValueError, match=r"finite, real values"):
        ELMRegressor(activation=lambda G: np.exp(1j * G)).fit(*smooth)


ADVICE = re.compile(r"Lower|Raise|Use |Try |Give |Set|Drop|Standardise|too many")


def test_a_fit_that_validates_well_is_told_to_change_nothing():
    x = np.linspace(-1, 1, 500)[:, None]
    houses, prices = load_house_prices()
    for model in (
        ELMRegressor(scale=10, random_state=0).fit(x, np.sin(40 * x)),
        ELMRegressor(random_state=0).fit(*make_friedman1(300, noise=0.1, random_state=0)),
        ELMRegressor(random_state=0).fit(houses[:500], prices[:500]),
        ELMRegressor(random_state=0).fit(*load_diabetes(return_X_y=True)),
        ELMClassifier(random_state=0).fit(*load_wine(return_X_y=True)),
    ):
        assert not ADVICE.search(" ".join(model.report_.notes))


paper, STEEP = (
    ELMRegressor.paper,
    (100 * np.random.default_rng(0).normal(size=(4, 60)), np.zeros(60)),
)


@pytest.mark.parametrize(
    ("model", "words", "changes"),
    [
        (paper(60, scale=100), "Lower `scale`, or use init='anchored'", {"scale": 1}),
        (paper(60, scale=100), "use init='anchored'", {"scale": 1, "init": "anchored"}),
        (ELMRegressor(40, scale=100), "Lower `scale`", {"scale": 1}),
        (paper(60, scale=0.01, alpha=0.01), "Raise `scale`", {"scale": 2}),
        (paper(60, init=STEEP), "Give smaller weights", {"init": (STEEP[0] / 50, STEEP[1])}),
        (
            paper(60, init=(STEEP[0] / 1e4, STEEP[1]), alpha=0.01),
            "Give larger weights",
            {"init": (STEEP[0] / 50, STEEP[1])},
        ),
        (paper(150, init="anchored"), "Lower `n_hidden`", {"n_hidden": 40}),
        (paper(150, init="anchored"), "raise `alpha`", {"alpha": 0.01}),
        (paper(150, init="anchored"), "alpha='loo'", {"alpha": "loo"}),
        (paper(40, init=RBM(scale=100)), "init='anchored' in its place", {"init": "anchored"}),
        (ELMRegressor(60, init="rbm", alpha=1), "RBM(scale=1)", {"init": RBM(scale=1)}),
    ],
)
def test_following_advice_on_the_layer_helps(smooth, model, words, changes):
    warnings.simplefilter("ignore", UserWarning)
    (X, X_test), (y, y_test) = (np.split(array, [160]) for array in smooth)
    model = clone(model).set_params(random_state=0).fit(X, y)
    assert words in " ".join([*model.report_.notes, model.report_.warning or ""])
    before = max(model.score(X_test, y_test), -1)
    assert model.set_params(**changes).fit(X, y).score(X_test, y_test) > before + 0.1


@pytest.mark.parametrize("fault", ["outlier", "no intercept", "a code in y"])
def test_following_advice_on_the_data_helps(smooth, fault):
    warnings.simplefilter("ignore", UserWarning)
    (X, X_test), (y, y_test) = (np.split(array, [160]) for array in smooth)
    model, weights = ELMRegressor(60, random_state=0), np.ones(160)
    mended = clone(model), weights.copy()
    if fault == "outlier":
        X[0], words = 1000, "Use input_scaling='robust'"
        model.set_params(input_scaling="minmax", alpha=0.1, init="normal")
        y[0] = 0
    elif fault == "no intercept":
        y, y_test, words = X[:, 0] + 100, X_test[:, 0] + 100, "Set fit_intercept=True"
        model, mended = (
            ELMRegressor.readout(fit_intercept=False),
            (ELMRegressor.readout(), None),
        )
    else:
        y[0], mended[1][0], words = 999, 0, "Mend or drop"
    report = model.partial_fit(X, y, weights).report_
    assert words in " ".join([*report.notes, report.warning or ""])
    after = mended[0].partial_fit(X, y, mended[1]).score(X_test, y_test)
    assert after > max(model.score(X_test, y_test), 0) + 0.1


def test_a_row_is_named_by_its_label(smooth):
    X = pd.DataFrame(smooth[0]).sample(frac=1, random_state=0)
    with pytest.warns(RankWarning, match="in row 11,"):
        ELMRegressor(50).fit(X, np.where(X.index == 11, 99999, smooth[1][X.index]))
    X.loc[11, 0] = np.nan
    with pytest.raises(ValueError, match=r"first at row 11\."):
        ELMRegressor(50).fit(X, smooth[1])


def test_only_a_given_ridge_has_its_pseudoinverse_printed(smooth):
    validated, given = (
        ELMRegressor(50, alpha=alpha).fit(*smooth).report_ for alpha in ("gcv", 1)
    )
    assert "H†" not in repr(validated) and validated.pinv_norm > 0
    assert "norm of H†" in repr(given) and "norm of H†" in repr(diagnose(smooth[0]))


def test_a_classifier_of_an_exact_rule_is_right_and_fits_in_silence(rng):
    X = rng.random((280, 16)) < 0.3
    y = X[:, 0] & ~X[:, 1]
    model = ELMClassifier(random_state=0).fit(X[:140], y[:140])  # a warning is an error here
    with warnings.catch_warnings(action="ignore"):
        assert model.score(X[140:], y[140:]) > 0.95
