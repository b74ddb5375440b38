"""Other kinds of table, other threads, and the machine's limits."""

import ctypes
import pickle
import signal
import subprocess
import sys
import threading
import warnings

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import ThreadpoolController

from elmbook import RBM, ELMClassifier, ELMRegressor, RankWarning, diagnose
from elmbook._utils import threads
from elmbook.linalg import lapack, least_squares


def dask_frame(X, names):
    import dask.dataframe as dd

    return dd.from_pandas(pd.DataFrame(X, columns=names), npartitions=2)


@pytest.mark.parametrize(
    ("make", "names"),
    [
        (lambda X, names: pd.DataFrame(X, columns=names), [0, 1, 2, 3]),
        (lambda X, names: pl.DataFrame(X, schema=names), [*"abcd"]),
        (dask_frame, [*"abcd"]),
    ],
)
def test_moved_columns_are_refused_in_any_table(smooth, make, names):
    X, y = smooth
    same, moved = make(X, names), make(X[:, ::-1], names[::-1])
    model = ELMRegressor(10, random_state=0).fit(same, y)
    assert model.predict(same).shape == (240,)
    for call in (model.predict, model.leverage, RBM(2).fit(same).transform):
        with pytest.raises(ValueError, match="same order"):
            call(moved)
    stream = ELMRegressor(10).partial_fit(X, same).partial_fit(X, same)
    with pytest.raises(ValueError, match="columns of y must be in the same order"):
        stream.partial_fit(X, moved)


def test_masked_values_are_refused_at_every_door(smooth):
    X, y = smooth
    hidden, labels = np.ma.masked_array(X, X[5, 1] == X), np.ma.masked_array(y > 0, y == y[5])
    calls = [
        lambda: ELMRegressor(5).fit(hidden, y),
        lambda: ELMRegressor(5).partial_fit(X, hidden[:, 1]),
        lambda: ELMRegressor(5).fit(X, y, abs(hidden[:, 1])),
        lambda: ELMRegressor(5).fit(X, y, groups=labels),
        lambda: ELMRegressor(5).fit(X, y).predict(hidden),
        lambda: ELMRegressor(5).fit(da.from_array(X), da.from_array(hidden[:, 1])),
        lambda: ELMClassifier(5).fit(X, labels),
        lambda: RBM(2).fit(hidden),
        lambda: diagnose(hidden),
        lambda: least_squares(X, hidden),
    ]
    for call in calls:
        with pytest.raises(ValueError, match="masked values, first at row 5"):
            call()


def test_a_prediction_during_a_refit_is_the_old_models_or_the_new(smooth):
    def peek(G):  # runs in the midst of both fitting and predicting
        if waiting:
            seen.append(waiting.pop()())
        return np.tanh(G)

    (X, y), waiting, seen = smooth, [], []
    model = ELMRegressor(20, activation=peek, random_state=0).fit(X, y)
    old = model.predict(X)
    waiting.append(lambda: model.predict(X))
    new = model.fit(X + 0.1, -y).predict(X)
    assert_array_equal(seen[0], old)
    waiting.append(lambda: model.fit(X, y))
    assert_array_equal(model.predict(X), new)


def test_a_warning_made_an_error_changes_nothing(smooth):
    X, y = smooth
    model = ELMRegressor(20, random_state=0).fit(X, y)
    before = pickle.dumps(model)
    with warnings.catch_warnings(action="error"), pytest.raises(RankWarning):
        model.partial_fit(X, np.r_[1e6, y[1:]])
    assert pickle.dumps(model) == before


def test_memory_is_linear_in_the_classes(rng):
    model = ELMClassifier(10, alpha=1).fit(rng.normal(size=(9000, 2)), np.arange(9000) % 3000)
    assert len(pickle.dumps(model)) < 8 * 3000 * 50


@pytest.mark.parametrize("sized", [True, False])
def test_a_dask_input_is_computed_a_few_times(rng, sized, capsys):
    def counted(chunk):
        computed.append(len(chunk))
        return chunk

    computed = []
    table = da.from_array(rng.normal(size=(900, 4)), chunks=(300, 4)).map_blocks(
        counted, meta=np.empty((0, 0))
    )
    table = table if sized else table[table[:, 0] > -9]
    model = ELMClassifier(50, class_weight="balanced", progress=True)
    model.fit(table[:, :2], table[:, 2] > 0, abs(table[:, 3]))
    assert sum(computed) == 900 * (3 if sized else 6)
    assert "QR: 100%" in capsys.readouterr().err


@pytest.mark.parametrize("cores", [1, 3])
def test_an_unseen_blas_gets_the_usable_cores(monkeypatch, cores):
    def job(_):
        meeting.wait()
        return threading.get_ident()

    meeting = threading.Barrier(cores, timeout=20)
    monkeypatch.setattr(
        threads, "_blas", lambda: ThreadpoolController().select(user_api="none")
    )
    monkeypatch.setattr(threads, "usable_cores", lambda: cores)
    with threads.shared_map(6) as run:
        assert len(set(run(job, range(6)))) == cores


def test_a_fit_leaves_the_process_alone():
    program = """
import multiprocessing, sys
import numpy as np
from elmbook import ELMRegressor
X = np.random.default_rng(0).normal(size=(9000, 3))
model = ELMRegressor(100, init="rbm").fit(X, X[:, 0])
multiprocessing.set_start_method("spawn")
print(len(model.predict(X)), "tqdm" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "9000 False\n", run.stderr


def test_equal_generators_give_equal_rbms(smooth):
    def seed():
        return np.random.Generator(np.random.PCG64(0).jumped())

    assert_array_equal(*(RBM(3, random_state=seed()).fit(smooth[0]).weights_ for _ in "ab"))
    assert_array_equal(
        *(ELMRegressor(3, init="rbm", random_state=seed()).fit(*smooth).coef_ for _ in "ab")
    )


def test_gibbs_keeps_a_constant_column_and_the_inputs_names(smooth):
    X = pd.DataFrame(smooth[0], columns=[*"abcd"]).assign(e=1000.0)
    drawn = RBM(2, random_state=0).set_output(transform="pandas").fit(X).gibbs(X)
    assert list(drawn) == list(X) and (drawn["e"] == 1000).all() and drawn["a"].std() > 0.5


def test_gibbs_gives_an_array_under_polars(smooth):
    rbm = RBM(2, random_state=0).set_output(transform="polars").fit(smooth[0])
    assert type(rbm.gibbs(smooth[0])) is np.ndarray


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_while_waiting_for_threads_restores_the_blas():
    program = """
import signal, threading, time
from threadpoolctl import threadpool_info, threadpool_limits
from elmbook._utils import threads
def job(number):
    meeting.wait()
    if number:
        time.sleep(0.3)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.3)
signal.signal(signal.SIGINT, signal.default_int_handler)
threads.usable_cores, meeting = lambda: 2, threading.Barrier(2, timeout=20)
threadpool_limits(2)
before = threadpool_info()
try:
    with threads.shared_map(2) as run:
        list(run(job, range(2)))
except KeyboardInterrupt:
    print(threading.active_count(), threadpool_info() == before)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "1 True\n", run.stderr


def test_lapack_gets_integers_of_its_own_width_and_no_stray_array(monkeypatch):
    wide = {"Build Dependencies": {"blas": {"cython blas ilp64": True}}}
    monkeypatch.setattr("scipy.show_config", lambda mode: wide)
    assert ctypes.sizeof(lapack._integer.__wrapped__()) == 8
    for array in np.ones((3, 3)), np.ones((3, 3), np.float32, "F"):
        with pytest.raises(TypeError, match="columns are contiguous"):
            lapack.call("dtrmm", array)


@pytest.mark.parametrize("dtype", [object, ">i4"])
def test_labels_of_odd_dtypes_are_fitted_and_scored(smooth, dtype):
    X, y = smooth[0], (smooth[0][:, 0] > 0).astype(dtype)
    assert (
        ELMClassifier(50, random_state=0).fit(X, y, groups=np.arange(240) % 5).score(X, y) > 0.9
    )


def test_a_streams_misspelt_class_weight_is_not_ignored(smooth):
    X, y = smooth[0], np.where(smooth[1] > 0, "sick", "well")
    model = ELMClassifier(20, class_weight={"Sick": 10})
    with pytest.raises(ValueError, match=r"class_weight names \['Sick'\]"):
        model.partial_fit(X, y, classes=["sick", "well"])
    with pytest.warns(UserWarning, match=r"names \['Sick'\].*so far") as caught:
        model.partial_fit(X, y)
    assert caught[0].filename == __file__


def test_one_seed_gives_one_layer_however_the_rows_are_cut(rng, monkeypatch):
    def layer(X):
        return ELMRegressor(4, alpha=1, random_state=0).fit(X, y).hidden_layers_.layers[0][1]

    X = np.c_[rng.normal(size=800_000), rng.integers(3, size=800_000)]
    y = X[:, 0].round()
    expected = layer(X)
    assert_array_equal(layer(da.from_array(X, chunks=(130_000, 2))), expected)
    monkeypatch.setattr("elmbook._inputs.row_blocks.usable_cores", lambda: 3)
    assert_array_equal(layer(X), expected)
