"""What every experiment needs: seeds, splits, a loop over trials, and a store for results."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from inspect import signature
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from joblib import Memory

from .._inputs.validation import (
    check_number,
    check_same_length,
    check_table,
)
from .._utils.threads import progress_bar, shared_map, single_threaded_blas
from .._warnings.categories import ExtrapolationWarning, RankWarning


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def split(X: Any, y: Any, seed: int, n_train: int | None = None) -> Split:
    """Hold out 30% of the rows, and train on ``n_train`` of the rest, or on all of them.

    The target is scaled to [0, 1] on the training rows.
    """
    X = check_table(X, "X").astype(float)
    y = check_table(y, "y", vector_ok=True).astype(float)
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
def _unwarned(extrapolation: Literal["ignore", "error"] = "ignore") -> Iterator[None]:
    with warnings.catch_warnings(action="ignore", category=RankWarning):
        warnings.simplefilter(extrapolation, ExtrapolationWarning)
        yield


def run_trials(
    trial: Callable[..., Iterator[dict]],
    cases: Sequence,
    name: str,
    progress: bool,
    extrapolation: Literal["ignore", "error"] = "ignore",
) -> pd.DataFrame:
    """Run a trial for each case, sharing out the cores, and collect the rows that they yield.

    Threads cannot each record their warnings, but each can catch one that was made an "error".
    """
    rows = []
    bar = progress_bar(name if progress else None, len(cases))
    with _unwarned(extrapolation), shared_map(len(cases)) as run, bar as advance:
        for found in run(lambda case: list(trial(case)), cases):
            rows += found
            advance(1)
    return pd.DataFrame(rows)


def stored(run: Callable) -> Callable:
    """Let a build or a test run share results, through the folder named in ELMBOOK_RESULTS."""

    @wraps(run)
    def shared(*arguments: Any, **options: Any) -> Any:
        store = Memory(os.environ.get("ELMBOOK_RESULTS") or None, verbose=0)
        ignored = {"progress"} & signature(run).parameters.keys()
        return store.cache(run, ignore=list(ignored))(*arguments, **options)

    return shared


def experiment(load: Callable[[], tuple] | None = None) -> Callable:
    """Check an experiment's arguments, and ``load`` the book's own X and y if none are given."""

    def decorate(run: Callable) -> Callable:
        @wraps(run)
        def checked(
            seed: int = 0, progress: bool = False, *, X: Any = None, y: Any = None
        ) -> Any:
            check_number("seed", seed, min_val=0, whole=True)
            if (X is None) != (y is None):
                raise ValueError("Give both X and y, or neither.")
            if X is None and load:
                X, y = load()
            return stored(run)(seed, progress, X=X, y=y)

        return checked

    return decorate
