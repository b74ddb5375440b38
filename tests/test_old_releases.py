"""What users stored with a release, or copied from its chapters, keeps working."""

import io
import pickle
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pickles.store import NAMES, answers, samples
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.ensemble import BaggingClassifier

import elmbook

HERE = Path(__file__).parent
FORMATS = (1, 2, 3)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_same(found, stored):
    for name, value in stored.items():
        if np.asarray(value).dtype.kind == "f" and np.size(value):
            assert_allclose(found[name], value, rtol=1e-5, atol=1e-8, err_msg=name)
        else:
            assert_array_equal(found[name], value, err_msg=name)


def assert_same_at_its_ridge(thing, method, X, y, stored):
    """A validated ridge may now be another one, but that ridge must give the old answers."""
    free = {"notes", "warning"}
    found = answers(getattr(deepcopy(thing), method)(X, y), X)
    if isinstance(thing, BaggingClassifier):  # its members' ridges were not recorded
        assert np.mean(found["predict"] == y) > np.mean(stored["predict"] == y) - 0.1
        return
    if found.get("alpha_") != stored.get("alpha_"):
        assert isinstance(thing.alpha, str)
        free |= {"gcv_error"}  # which counts copies only for a validated ridge
        found = answers(getattr(thing.set_params(alpha=stored["alpha_"]), method)(X, y), X)
    assert_same(found, {name: value for name, value in stored.items() if name not in free})


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_object_opens_whole(version, name):
    entry = pickle.loads((HERE / f"pickles/format-{version}/{name}.pickle").read_bytes())
    X, y = entry["X"], entry["y"]
    X = pd.DataFrame(X, columns=entry["columns"]) if entry["columns"] else X
    opened = pickle.loads(entry["pickle"])
    assert type(opened).__name__ in repr(opened) or "rank" in repr(opened)
    # Whatever was opened must survive being stored again, in today's format.
    for thing in (opened, pickle.loads(pickle.dumps(opened))):
        if name != "unfitted":
            assert_same(answers(thing, X), entry["as stored"])
        if "refitted" in entry:
            assert_same_at_its_ridge(clone(thing), "fit", X, y, entry["refitted"])
    if "resumed" in entry:
        assert_same_at_its_ridge(opened, "partial_fit", X, y, entry["resumed"])


def test_the_sample_of_the_first_release_opens_whole():
    stored = pickle.loads((HERE / "pickles/iris-format-1.pickle").read_bytes())
    X, y = load_iris(return_X_y=True)
    regressor, classifier, rbm = stored["models"]
    assert_allclose(regressor.predict(X), stored["predict"], atol=1e-9)
    assert_allclose(regressor.leverage(X), stored["leverage"], atol=1e-9)
    assert repr(regressor.report_) == stored["report"]
    assert_array_equal(classifier.predict(X), stored["labels"])
    assert_allclose(rbm.transform(X), stored["transform"])
    assert_allclose(regressor.partial_fit(X, y).predict(X), stored["continued"], atol=1e-9)
    assert classifier.partial_fit(X, y).report_.shape[0] == 300
    assert np.isfinite(rbm.partial_fit(X).weights_).all()


def test_the_imports_of_earlier_releases_chapters_run():
    subprocess.run([sys.executable, HERE / "released_imports.txt"], check=True)


def test_a_pickle_names_only_public_classes():
    for thing, _, _ in samples().values():
        named = set()

        class Spy(pickle.Unpickler):
            def find_class(self, module, name, named=named):
                named |= {name} if module.startswith("elmbook") else set()
                return super().find_class(module, name)

        Spy(io.BytesIO(pickle.dumps(thing))).load()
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
        patch.setattr("elmbook._support.formats.FORMAT", 99)
        stored = pickle.dumps(thing)
    with pytest.raises(pickle.UnpicklingError, match="format 99, by a later release.*upgrade"):
        pickle.loads(stored)
