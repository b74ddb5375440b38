import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from oracles import known_svd
from sklearn.datasets import load_diabetes

from elmbook import ELMClassifier, ELMRegressor, RankWarning, diagnose
from elmbook.datasets import make_outlier_data


@pytest.mark.parametrize("shape", [(30, 8), (8, 8), (8, 30), (1, 4), (4, 1)])
def test_statistics_against_the_explicit_pseudoinverse(rng, shape):
    H = rng.random(shape)
    report, inverse = diagnose(H), np.linalg.pinv(H)
    assert (report.shape, report.rank) == (shape, min(shape))
    assert_allclose(report.singular_values, np.linalg.svdvals(H))
    assert_allclose(report.column_variances, H.var(axis=0), atol=1e-15)
    assert_allclose(report.column_means, H.mean(axis=0))
    assert_allclose(
        [report.condition, report.pinv_norm, report.pinv_frobenius],
        [np.linalg.cond(H), np.linalg.norm(inverse, 2), np.linalg.norm(inverse)],
    )
    assert_allclose([report.pinv_mean, report.pinv_variance], [inverse.mean(), inverse.var()])


def test_small_singular_values_are_resolved(rng):
    H, _, sigma, _ = known_svd(rng, 200, 13, 1e12)
    assert_allclose(diagnose(H).singular_values, sigma, rtol=1e-3)
    assert diagnose(H).smallest_eigenvalue == pytest.approx(1e-24, rel=2e-3, abs=0)
    assert diagnose(H, cutoff=3e-5).rank == 5


def test_noise_is_not_printed_as_digits(rng):
    text = repr(diagnose(rng.normal(size=(50, 2))[:, [0, 1, 1]]))
    assert "2 of 3" in text
    assert "> 4e+12" in text


def test_a_zero_matrix():
    report = diagnose(np.zeros((5, 2)))
    assert (report.rank, report.pinv_norm, report.condition) == (0, 0, np.inf)
    assert "0 of 2" in repr(report)


def test_a_fit_reports_on_its_own_hidden_matrix(smooth):
    model = ELMRegressor(20, random_state=0).fit(*smooth)
    assert_allclose(
        model.report_.singular_values, np.linalg.svdvals(model.hidden_matrix(smooth[0]))
    )
    ax = Figure().subplots()
    assert model.report_.plot(ax) is ax
    assert_allclose(ax.lines[0].get_ydata(), model.report_.singular_values)


CAUSES = {
    "saturated": {"scale": 30},
    "near-constant": {"scale": 0.01},
    "too many": {"n_hidden": 200},
}


@pytest.mark.filterwarnings("ignore::elmbook.RankWarning")
@pytest.mark.parametrize("cause", [*CAUSES, "outlier", None])
def test_each_cause_gets_its_own_note(smooth, cause):
    X, y = smooth
    if cause == "outlier":
        X[-1] = 1000
    model = ELMRegressor.paper(20, scale=2, random_state=0).set_params(**CAUSES.get(cause, {}))
    for report in (model.fit(X, y).report_, diagnose(model.hidden_matrix(X))):
        found = [word for word in [*CAUSES, "outlier"] if word in " ".join(report.notes)]
        assert found == ([cause] if cause else [])


def test_column_names_stay_text_in_html():
    X = pd.DataFrame(make_outlier_data(random_state=0), columns=["<script>x</script>", "b"])
    with warnings.catch_warnings(action="ignore", category=RankWarning):
        html = ELMRegressor.paper(5).fit(X, X["b"]).report_._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


@pytest.mark.parametrize("intercept", [True, False])
def test_as_many_units_as_rows_warns_at_the_callers_line(intercept):
    X, y = load_diabetes(return_X_y=True)
    model = ELMRegressor(len(X), alpha=0, fit_intercept=intercept, random_state=0)
    with pytest.warns(RankWarning, match="leverage.*too many units.*alpha='loo'") as caught:
        model.fit(X, y)
    assert caught[0].filename == __file__


def test_a_dead_unit_with_a_huge_weight_warns(rng):
    X = rng.random((500, 1))
    model = ELMRegressor.paper(2, init=([[1.0, 5.0]], [0.0, -25.0]))
    with pytest.warns(RankWarning, match="saturated unit's weight"):
        model.fit(X, X[:, 0] ** 4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("target", ["noise", "exact", "constant", "zero"])
@pytest.mark.parametrize("n", [1, 2, 10, 200])
def test_the_defaults_raise_no_false_alarm(rng, target, n):
    X = rng.normal(size=(n, 3))
    y = {"noise": rng.normal(size=n), "exact": X[:, 0], "constant": np.full(n, 7.1)}
    y = y.get(target, np.zeros(n))
    assert np.isfinite(ELMRegressor(random_state=0).fit(X, y).predict(X)).all()
    assert set(ELMClassifier(random_state=0).fit(X, y > 0).predict(X)) <= set(y > 0)


@pytest.mark.parametrize("rows", [200, 200_000])
def test_the_rank_of_a_float32_matrix_ignores_its_rounding_and_nothing_more(rng, rows):
    left, right = (rng.normal(size=shape).astype(np.float32) for shape in [(rows, 7), (7, 30)])
    assert diagnose(left @ right).rank == 7
    assert diagnose(left * np.logspace(0, -5, 7, dtype=np.float32)).rank == 7
