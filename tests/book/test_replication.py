"""The command line, and the rules behind the scorecard."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import Ridge

from elmbook import ELMRegressor, experiments
from elmbook.__main__ import main, write_whole
from elmbook.display.traces import traces
from elmbook.experiments.claims import verdict
from elmbook.experiments.monitoring import training_monitors
from elmbook.experiments.ranges import range_figure
from elmbook.experiments.running import experiment, split, trial_seeds
from elmbook.experiments.scorecard import EXPERIMENTS, scorecard


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = os.environ.get("ELMBOOK_RESULTS") or str(tmp_path_factory.mktemp("results"))
        patch.setenv("ELMBOOK_RESULTS", folder)
        yield {name: getattr(experiments, name)() for name in EXPERIMENTS}


def test_the_command_writes_figures_and_tables(results, tmp_path):
    command = [sys.executable, "-m", "elmbook", "--out", "new/folder"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    out, card = tmp_path / "new/folder", scorecard(results)
    pd.testing.assert_frame_equal(pd.read_csv(out / "scorecard.csv"), card)
    assert all(f"{claim}: " in run.stdout for claim in card["claim"])
    assert len(pd.read_csv(out / "outlier.csv")) == len(results["outlier"])
    assert [Image.open(path).width > 900 for path in out.glob("*.png")] == [True] * 5
    for path in (path.with_suffix(".pdf") for path in out.glob("*.png")):
        assert b"/FontFile2" in path.read_bytes() and b"/Type3" not in path.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--out"),
        (["--out", "x", "--seed", "one"], "--seed"),
        (["--out", "x", "--seed", "-1"], "--seed must be 0 or more"),
        (["--out", "x", "--fast"], "--fast"),
        (["--out", "x", "--data", "file"], "both --data and --target"),
        (["--out", "x", "--data", "file", "--target", "y"], "cannot use file: No line names"),
        (["--out", ""], "--out is empty"),
        (["--out", "y" * 300], "name too long"),
        (["--out", "file"], "it is a file"),
        (["--out", "file/below"], "cannot write to"),
    ],
)
def test_a_bad_argument_gets_one_line(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "x").exists()


def test_verdicts_follow_the_results(results):
    """Where no cause has any effect, no claim about an effect may hold."""

    def level(table, *columns):
        return table.assign(**dict.fromkeys(columns, 0.25))

    letters = results["pretraining"]
    columns = [
        "accuracy",
        "column_variance",
        "pinv_variance",
        "pinv_norm",
        "singular_value",
        "fullest_tenth",
        "pinv_mean",
    ]
    survey = results["survey"]
    flat = {
        "initial_range": level(results["initial_range"], "saturated", "eigenvalue", "mse"),
        "width": level(results["width"], "eigenvalue", "mse"),
        "outlier": level(
            results["outlier"],
            "eigenvalue",
            "singular_value",
            "relative_mse",
            "column_variance",
        ),
        "pretraining": letters._replace(
            folds=level(letters.folds, *columns),
            cutoffs=level(letters.cutoffs, "accuracy_at_cutoff"),
        ),
        "survey": survey.assign(
            failed=survey["failed"].sample(frac=1, random_state=0).to_numpy(),
            fails_with_ridge=1.0,
            fails_truncated=1.0,
            fails_shrunk_in_training=0.0,
        ),
    }
    untestable = "not testable as stated: on our target, not replicated"
    assert set(scorecard(flat)["verdict"]) == {"not replicated", untestable}


def test_verdict_names_the_conditions():
    assert verdict({"a": True, "b": True}) == "holds"
    assert verdict({"a": False, "b": True}) == "conditional: b"


def test_an_experiment_runs_once_where_results_are_shared(tmp_path, monkeypatch):
    @experiment()
    def run(seed, progress, X, y, model):
        runs.append(seed)
        return pd.DataFrame([seed + 1])

    runs = []
    monkeypatch.setenv("ELMBOOK_RESULTS", str(tmp_path))
    assert [each[0][0] for each in (run(), run(progress=True), run(5))] == [1, 1, 6]
    monkeypatch.delenv("ELMBOOK_RESULTS")
    run()
    assert runs == [0, 5, 0]
    assert not set(trial_seeds(0, 300)) & set(trial_seeds(1, 300))


@pytest.mark.parametrize("name", ["initial_range", "width", "outlier", "pretraining"])
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.eye(40), None, "both X and y"),
        (np.eye(40), np.arange(39), "X has 40, y has 39"),
        (np.eye(9), np.arange(9), "30 rows or more|each on ten rows"),
        (np.eye(40), np.ones(40), "constant|two or more class"),
        (pd.DataFrame({"town": ["a", "b"] * 20}), np.arange(40) % 2, "'town' of X holds text"),
    ],
)
def test_an_unsuitable_table_is_refused(name, X, y, message):
    with pytest.raises(ValueError, match=message):
        getattr(experiments, name)(X=X, y=y)


def test_an_outlier_ruins_the_matrix_of_another_table(smooth, monkeypatch):
    monkeypatch.delenv("ELMBOOK_RESULTS", raising=False)
    monkeypatch.setattr("elmbook.experiments.outliers.trial_seeds", lambda *_: range(9))
    fits = experiments.outlier(X=smooth[0], y=smooth[1]).query("units == 20")
    medians = fits.groupby("case")["singular_value"].median()
    assert medians["outlier"] < medians["no outlier"] / 100


def test_a_full_disk_leaves_no_half_written_file(tmp_path):
    def fill_the_disk(path):
        path.write_text("half")
        raise OSError("No space left on device")

    (tmp_path / "table.csv").write_text("whole")
    with pytest.raises(OSError):
        write_whole(tmp_path / "table.csv", fill_the_disk)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("elmbook.__main__.replicate", lambda *_: None)
    main(["--out=~/x"])
    assert (tmp_path / "x").is_dir()


def test_the_survey_measures_a_fit_that_made_no_pass_over_its_rows():
    rng = np.random.default_rng(0)
    X, y = rng.random((6000, 30)), rng.random(6000)
    model = ELMRegressor.paper(150, random_state=0).fit(X, y)
    assert model.report_.max_leverage is None
    Q = np.linalg.qr(model.hidden_matrix(X))[0]
    leverage = (Q**2).sum(axis=1)
    left_out = (y - Q @ (Q.T @ y)) / (1 - leverage)
    expected = {"loo_error": np.mean(left_out**2) / y.var(), "max_leverage": leverage.max()}
    assert training_monitors(model, X, y) == pytest.approx(expected)


def test_a_scorecard_judges_what_it_can(results):
    card = scorecard({"width": results["width"]})
    assert card["claim"].tolist() == ["Fig. 3, left", "Fig. 3, right"]


@pytest.fixture
def few_seeds(monkeypatch):
    monkeypatch.delenv("ELMBOOK_RESULTS", raising=False)
    for name, count in {
        "ranges": 3,
        "widths": 3,
        "outliers": 3,
        "crossing": 3,
        "monitoring": 9,
    }.items():
        monkeypatch.setattr(
            f"elmbook.experiments.{name}.trial_seeds", lambda *_, n=count: range(n)
        )


def test_the_range_figure_shows_the_table_that_was_given_or_refuses(smooth, few_seeds):
    X, y = smooth
    fits = experiments.initial_range(X=X, y=y)
    saved = pd.DataFrame(fits.to_dict())  # as after a trip through a file
    assert [*traces(range_figure(fits))] == [*traces(range_figure(saved, X=X, y=y))]
    with pytest.raises(ValueError, match="Give the X and y"):
        range_figure(saved)


def test_the_command_takes_a_file_and_its_verdicts_quote_that_file(smooth, few_seeds, tmp_path):
    pd.DataFrame(smooth[0], columns=[*"abcd"]).assign(y=smooth[1]).to_csv(tmp_path / "mine.csv")
    main(["--out", str(tmp_path), "--data", str(tmp_path / "mine.csv"), "--target", "y"])
    card = (tmp_path / "scorecard.csv").read_text(encoding="utf-8")
    assert "4 columns and 168 rows" in card and "2,051" not in card and "Ames" not in card


def on_the_sphere(X, m, rng):
    W = rng.normal(size=(X.shape[1], m))
    return W / np.linalg.norm(W, axis=0), rng.normal(size=m)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "changes", [{"activation": "tanh"}, {"init": on_the_sphere}, {"alpha": "loo"}], ids=list
)
def test_an_experiment_fits_the_model_that_it_is_given(smooth, few_seeds, changes):
    X, y = smooth
    data = split(X, y, 0)
    model = ELMRegressor.paper(20, random_state=0, **changes)
    expected = np.mean((model.fit(data.X, data.y).predict(data.X_test) - data.y_test) ** 2)
    ranges = experiments.initial_range(X=X, y=y, n_hidden=20, **changes)
    widths = experiments.width(X=X, y=y, model=model)
    outliers = experiments.outlier(X=X, y=y, model=model)
    assert ranges.query("scale == 1")["mse"].iloc[0] == pytest.approx(expected)
    assert widths.query("units == 20")["mse"].iloc[0] == pytest.approx(expected)
    assert outliers["relative_mse"].iloc[0] == pytest.approx(expected / data.y_test.var())
    with pytest.raises(ValueError, match="the paper's model"):
        scorecard({"width": widths})


def test_pretraining_takes_a_layer_and_refuses_a_readout(smooth, few_seeds):
    X, y = smooth[0], smooth[1] > 0
    folds = experiments.pretraining(X=X, y=y, n_hidden=7, activation="tanh").folds
    assert folds["rank"].max() == 7 and folds.query("layer == 'random'")["mean_value"].min() < 0
    with pytest.raises(ValueError, match="alpha=0"):
        experiments.pretraining(X=X, y=y, alpha=1)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_anatomy_takes_a_fit_apart_with_gamma_from_unseen_rows(smooth):
    X, y = pd.DataFrame(smooth[0]), pd.Series(smooth[1])
    model = ELMRegressor(10, alpha=99, random_state=0).fit(X[:60], y[:60])
    terms = experiments.anatomy(
        X[:60], y[:60], X[60:99], y[60:99], model=model, more=(X[99:], y[99:])
    )
    H = model.hidden_matrix(X)
    best = Ridge(99).fit(H[60:], y[60:])
    unit = np.sqrt(np.mean((y[60:99] - y[:60].mean()) ** 2))
    gap = np.r_[
        model.predict(X[:60]) - best.predict(H[:60]), 99**0.5 * (model.coef_ - best.coef_)
    ]
    assert terms == pytest.approx(
        {
            "error": np.sqrt(np.mean((model.predict(X[60:99]) - y[60:99]) ** 2)) / unit,
            "approximation error": np.sqrt(np.mean((best.predict(H[60:99]) - y[60:99]) ** 2))
            / unit,
            "estimation error": np.linalg.norm(gap) / unit,
            "leverage": model.leverage(X[60:99]).mean(),
        }
    )


@pytest.mark.parametrize(("own_table", "met"), [(True, True), (False, False)])
def test_only_the_house_prices_are_held_to_the_papers_best_width(results, own_table, met):
    fits = results["width"].assign(mse=lambda fits: 1 + abs(fits["units"] - 20))
    fits.attrs = {"own table": own_table}
    card = scorecard({"width": fits}).set_index("claim")
    assert (card["verdict"]["Fig. 3, right"] == "holds") == met
