"""What every experiment needs: seeds, splits, a loop over trials, and a store for results."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, wraps
from operator import add
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._support.checks import (
    ExtrapolationWarning,
    RankWarning,
    check_number,
    check_same_length,
    check_table,
)
from .._support.threads import reduce, single_threaded_blas


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def split(X: Any, y: Any, seed: int, n_train: int | None = None) -> Split:
    """Hold out 30% of the rows, and train on ``n_train`` of the rest, or on all of them.

    The target is scaled to [0, 1] on the training rows.
    """
    X, y = check_table(X, "X").astype(float), check_table(y, "y", vector_ok=True).astype(float)
    check_same_length(X=X, y=y)
    if len(X) < 30 or y.size != len(y):
        raise ValueError(
            f"This needs 30 rows or more and one target, but y's shape is {y.shape}."
        )
    test, train = np.split(
        np.random.default_rng([seed, 1]).permutation(len(X)), [len(X) * 3 // 10]
    )
    train = train[:n_train]
    if np.ptp(y[train]) == 0 or np.ptp(y[test]) == 0 or not np.ptp(X[train], axis=0).any():
        raise ValueError(
            "X or y is constant on one side of the split, so there is nothing to learn."
        )
    y = (y.ravel() - y[train].min()) / np.ptp(y[train])
    return Split(X[train], y[train], X[test], y[test])


def trial_seeds(seed: int, count: int) -> range:
    """Return seeds for the trials of one run, shared with no other run."""
    return range(1000 * seed, 1000 * seed + count)


@contextmanager
def many_fits() -> Iterator[None]:
    """Prepare for small fits that are meant to fail: no warnings, and one BLAS thread."""
    with _unwarned(), single_threaded_blas():
        yield


@contextmanager
def _unwarned() -> Iterator[None]:
    with warnings.catch_warnings(action="ignore", category=RankWarning):
        warnings.simplefilter("ignore", ExtrapolationWarning)
        yield


def run_trials(
    trial: Callable[..., Iterator[dict]], cases: Sequence, name: str, progress: bool
) -> pd.DataFrame:
    """Run a trial for each case, sharing out the cores, and collect the rows that they yield."""
    with _unwarned():
        lanes = [[range(i, i + 1)] for i in range(len(cases))]
        rows = reduce(
            lanes, lambda _, at: list(trial(cases[at[0]])), add, name if progress else None
        )
    return pd.DataFrame(rows)


def stored(load: Callable[[], tuple] | None = None) -> Callable:
    """Let an experiment take anyone's X and y, and share its results on the book's own data.

    A build or a test run names an empty folder in ELMBOOK_RESULTS. Otherwise nothing is stored.
    """

    def decorate(experiment: Callable) -> Callable:
        @wraps(experiment)
        def run(seed: int = 0, progress: bool = False, *, X: Any = None, y: Any = None) -> Any:
            check_number("seed", seed, at_least=0, whole=True)
            if (X is None) != (y is None):
                raise ValueError("Give both X and y, or neither.")
            usual, folder = load() if load else (None, None), os.environ.get("ELMBOOK_RESULTS")
            if X is not None and not all(map(np.array_equal, (X, y), usual)):
                return experiment(seed, progress, X=X, y=y)
            compute = partial(experiment, seed, progress, X=usual[0], y=usual[1])
            if not folder:
                return compute()
            path = Path(folder, f"{experiment.__name__}-{seed}.pickle")
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(path, partial(pd.to_pickle, compute()))
            return pd.read_pickle(path)

        return run

    return decorate


def write_whole(path: Path, write: Callable[[Path], object]) -> None:
    """Write a file under another name first, so that nobody ever finds half of it."""
    with TemporaryDirectory(dir=path.parent) as folder:
        write(Path(folder, path.name))
        Path(folder, path.name).replace(path)
