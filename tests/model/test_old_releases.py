"""What users stored with a release opens whole, and gives the answers that it gave."""

import io
import pickle
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pickles.store import answers, samples
from sklearn.datasets import load_iris

import elmbook

HERE = Path(__file__).parent
STORED = sorted(HERE.glob("pickles/format-*/*.pickle"))

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_same(found, stored):
    for name, value in stored.items():
        if np.asarray(value).dtype.kind == "f" and np.size(value):
            assert_allclose(found[name], value, rtol=1e-5, atol=1e-8, err_msg=name)
        else:
            assert_array_equal(found[name], value, err_msg=name)


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_object_opens_whole(path):
    entry = pickle.loads(path.read_bytes())
    X, y = entry["X"], entry["y"]
    X = pd.DataFrame(X, columns=entry["columns"]) if entry["columns"] else X
    opened = pickle.loads(entry["pickle"])
    assert type(opened).__name__ in repr(opened) or "rank" in repr(opened)
    # Whatever was opened must survive being stored again, in today's format.
    for thing in (opened, pickle.loads(pickle.dumps(opened))):
        if path.stem != "unfitted":
            assert_same(answers(thing, X), entry["as stored"])
    if path.stem == "unfitted":  # what it learns is today's business
        stored = {"n_hidden": 12, "alpha": "gcv", "scale": 2, "random_state": 0}
        assert stored.items() <= opened.get_params().items()
        assert opened.fit(X, y).score(X, y) > 0.7
    elif "resumed" in entry:
        resumed = deepcopy(opened).partial_fit(X, y)
        if isinstance(getattr(opened, "alpha", 0), str):
            assert resumed.report_.shape == entry["resumed"]["shape"]
            # A validated ridge may now be another one, but the old one must give the old answers.
            resumed = opened.set_params(alpha=entry["resumed"]["alpha_"]).partial_fit(X, y)
        free = ("notes", "warning", "gcv_error")  # they tell a validated ridge from a given one
        if path.parent.name > "format-3":
            free += ("predict", "decision_function")
        fixed = {k: v for k, v in entry["resumed"].items() if not k.startswith(free)}
        assert_same(answers(resumed, X), fixed)


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_a_stored_stream_carries_on_under_the_new_rule(version):
    entry = pickle.loads((HERE / f"pickles/format-{version}/copied-stream.pickle").read_bytes())
    X, y, stream = entry["X"], entry["y"], pickle.loads(entry["pickle"])
    H, far = stream.hidden_matrix(X), stream.hidden_matrix(5 * X)
    given = elmbook.ELMRegressor.readout(alpha=stream.alpha_).fit(H, y)
    if version < 4:
        assert_allclose(stream.predict(5 * X, True), given.predict(far, True), rtol=1e-6)
    whole = elmbook.ELMRegressor.readout(alpha="gcv").fit(
        np.vstack([H, H[:30]]), np.r_[y, -y[:30]]
    )
    assert_allclose(stream.partial_fit(X[:30], -y[:30]).predict(5 * X), whole.predict(far))


def named_in(stored):
    """Return the classes of ours that a pickle names."""

    class Spy(pickle.Unpickler):
        def find_class(self, module, name):
            named.update({(module, name)} if module.startswith("elmbook") else ())
            return super().find_class(module, name)

    named = set()
    Spy(io.BytesIO(stored)).load()
    return named


def test_the_inner_classes_that_format_1_names_stay_where_they_were():
    entry = pickle.loads((HERE / "pickles/format-1/stream.pickle").read_bytes())
    assert {each for each in named_in(entry["pickle"]) if each[1] not in elmbook.__all__} == {
        ("elmbook.layers", "HiddenLayers"),
        ("elmbook.linalg.qr", "Factor"),
        ("elmbook.linalg.ridge", "RidgePath"),
        ("elmbook.readout", "Readout"),
        ("elmbook.repeats", "Repeats"),
    }


def test_the_sample_of_the_first_release_opens_whole():
    stored = pickle.loads((HERE / "pickles/iris-format-1.pickle").read_bytes())
    X, y = load_iris(return_X_y=True)
    regressor, classifier, rbm = stored["models"]
    assert_allclose(regressor.predict(X), stored["predict"], atol=1e-9)
    assert_allclose(regressor.leverage(X), stored["leverage"], atol=1e-9)
    assert repr(regressor.report_) == stored["report"].replace("\nridge ", "\nalpha ")
    assert_array_equal(classifier.predict(X), stored["labels"])
    assert_allclose(rbm.transform(X), stored["transform"])
    assert_allclose(regressor.partial_fit(X, y).predict(X), stored["continued"], atol=0.1)
    assert classifier.partial_fit(X, y).report_.shape[0] == 300
    assert np.isfinite(rbm.partial_fit(X).weights_).all()


def test_a_pickle_names_only_public_classes():
    for thing, _, _ in samples().values():
        named = {name for _, name in named_in(pickle.dumps(thing))}
        assert named and named <= set(elmbook.__all__)


def test_loading_factorises_nothing(smooth, monkeypatch):
    model = elmbook.ELMRegressor(30).fit(*smooth)
    stored, expected = pickle.dumps(model), model.leverage(smooth[0])
    for name in ("svd", "qr", "eigh"):
        monkeypatch.setattr(np.linalg, name, None)
    monkeypatch.setattr("elmbook.linalg.qr.call", None)
    assert_array_equal(pickle.loads(stored).leverage(smooth[0]), expected)


@pytest.mark.parametrize("name", ["frame", "report", "rbm", "unfitted"])
def test_a_later_format_is_refused(name, monkeypatch):
    thing = samples()[name][0]
    with monkeypatch.context() as patch:
        patch.setattr("elmbook._utils.pickling.FORMAT", 99)
        stored = pickle.dumps(thing)
    with pytest.raises(pickle.UnpicklingError, match="format 99, by a later release.*upgrade"):
        pickle.loads(stored)
