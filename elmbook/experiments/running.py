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
from ..estimators import ELMClassifier, ELMRegressor


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray


def split(
    X: Any, y: Any, seed: int, n_train: int | None = None, *, several_targets: bool = False
) -> Split:
    """Hold out 30% of the rows, and train on ``n_train`` of the rest, or on all of them.

    The target is scaled to [0, 1] on the training rows.
    """
    X = check_table(X, "X").astype(float)
    y = check_table(y, "y", vector_ok=True).astype(float)
    check_same_length(X=X, y=y)
    y = y.ravel() if y.size == len(y) else y
    if len(X) < 30 or (y.ndim > 1 and not several_targets):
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
    y = (y - y[train].min()) / np.ptp(y[train])
    return Split(X[train], y[train], X[test], y[test])


def unused_rows(X: Any, y: Any, seed: int, n_train: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that ``split`` gives to neither side, with the target on the same scale."""
    whole = split(X, y, seed)
    used = whole.y[:n_train]
    return whole.X[n_train:], (whole.y[n_train:] - used.min()) / np.ptp(used)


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


def experiment(load: Callable[[], tuple] | None = None, n_hidden: int = 50) -> Callable:
    """Give an experiment its public arguments. By default it has the book's data and model.

    The result's ``attrs`` say if it had others, so that no verdict mistakes it for the book's.
    """

    def decorate(run: Callable) -> Callable:
        @wraps(run, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def checked(
            seed: int = 0,
            progress: bool = False,
            *,
            X: Any = None,
            y: Any = None,
            model: Any = None,
            **parameters: Any,
        ) -> Any:
            check_number("seed", seed, min_val=0, whole=True)
            if (X is None) != (y is None):
                raise ValueError("Give both X and y, or neither.")
            own = {
                "own table": X is not None,
                "own model": model is not None or bool(parameters),
            }
            if X is None and load:
                X, y = load()
            base = ELMRegressor.paper(n_hidden)
            base.set_params(**_parameters_of(model) | parameters)
            # A store could not tell that a function among the parameters had been edited.
            result = (run if own["own model"] else stored(run))(seed, progress, X, y, base)
            for table in result if isinstance(result, tuple) else [result]:
                table.attrs |= own
            return result

        checked.__signature__ = signature(checked, follow_wrapped=False)  # type: ignore[attr-defined]
        return checked

    return decorate


def _parameters_of(model: Any) -> dict:
    """An experiment fits its own kind of target, so a classifier lends only its parameters."""
    if model is not None and not isinstance(model, ELMRegressor | ELMClassifier):
        raise ValueError(f"model must be an ELMRegressor or an ELMClassifier; got {model!r}.")
    found = {} if model is None else model.get_params(deep=False)
    return {name: value for name, value in found.items() if name != "class_weight"}


def layer_settings(model: ELMRegressor) -> dict:
    """Return the arguments with which ``draw_layers`` draws this model's units."""
    return {
        name: getattr(model, name) for name in ("init", "scale", "input_scaling", "activation")
    }


def is_plain(model: ELMRegressor) -> bool:
    """Say whether a model is one layer and a bare pseudoinverse, which allows short cuts."""
    links = model.direct_link is True or (
        model.direct_link == "auto" and model.init == "anchored"
    )
    one_layer = isinstance(model.n_hidden, int) and not isinstance(model.init, tuple | list)
    bare = np.array_equal(model.alpha, 0) and not model.fit_intercept and model.cutoff is None
    return one_layer and bare and not links
