"""Checks of arguments and data, with errors that name the cause and the way out."""

import os
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_scalar, validate_data

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def generator(seed: Seed) -> np.random.Generator:
    """Turn a ``random_state`` into a generator, never touching NumPy's global state."""
    if isinstance(seed, np.random.RandomState):
        seed = int(seed.randint(2**31 - 1))
    check_seed(seed)
    return np.random.default_rng(seed)


def check_seed(seed: Any) -> None:
    if not isinstance(seed, np.random.Generator | np.random.RandomState | None):
        check_number("random_state", seed, whole=True, min_val=0)


def check_number(name: str, value: Any, whole: bool = False, **limits: Any) -> None:
    """Call ``check_scalar``, which would let NaN and True pass. ``max_val`` itself is refused."""
    kind, word = (Integral, "whole") if whole else (Real, "finite")
    if isinstance(value, bool) or not isinstance(value, kind) or not np.isfinite(float(value)):
        raise ValueError(f"{name} must be a {word} number; got {value!r}.")
    if limits:
        check_scalar(value, name, kind, **{"include_boundaries": "left"} | limits)


def check_choice(name: str, value: object, choices: Collection, other: str = "") -> None:
    if not (isinstance(value, str | bool | np.bool_ | None) and value in choices):
        listed = ", ".join(map(repr, choices)) + (f" or {other}" if other else "")
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def as_array(values: Any, name: str) -> Any:
    """Return a pandas table if the columns have names, and else an array."""
    if issparse(values):
        raise TypeError(f"{name} is sparse, but dense data is required. Use {name}.toarray().")
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        row = np.argwhere(values.mask)[0, 0]
        raise ValueError(f"{name} has masked values, first at row {row}. Drop or fill them.")
    if isinstance(values, pd.DataFrame):
        return values
    array = np.atleast_1d(np.asarray(values))
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        objects = np.array(values, object)  # NumPy would turn the numbers among them into text
        return array if all(isinstance(value, str) for value in objects.flat) else objects
    names = getattr(values, "column_names", getattr(values, "columns", None))
    return array if names is None or array.ndim < 2 else pd.DataFrame(array, columns=[*names])


def check_table(table: Any, name: str, *, vector_ok: bool = False) -> np.ndarray:
    """Return a table as an array of finite floats, or say which column is at fault."""
    table = as_array(table, name)
    if isinstance(table, pd.DataFrame) or (table.dtype.kind in "OUSMm" and table.ndim < 3):
        for label, column in pd.DataFrame(table).items():
            if problem := _problem_with(column):
                raise ValueError(f"Column {label!r} of {name} holds {problem}.")
    array = check_array(
        table, dtype=[np.float64, np.float32], ensure_2d=not vector_ok, ensure_all_finite=False
    )
    # The extremes reveal any NaN or infinity, without a mask as large as the table.
    if not np.isfinite([array.min(), array.max()]).all():
        raise ValueError(
            f"There is NaN or infinity in {_first_gap(table, array, name)}. Drop such rows, or "
            "fill them in, for example with sklearn.impute.SimpleImputer."
        )
    return array


def _first_gap(table: Any, array: np.ndarray, name: str) -> str:
    """Say where the first value that is not finite lies, by the table's own labels."""
    i, j = np.argwhere(~np.isfinite(array.reshape(len(array), -1)))[0]
    frame = pd.DataFrame(table)
    place = f"column {frame.columns.tolist()[j]!r} of {name}" if array.ndim == 2 else name
    return f"{place}, first at row {frame.index.tolist()[i]!r}"


def _problem_with(column: pd.Series) -> str | None:
    if column.dtype.kind in "biufc":
        return None
    kind = pd.api.types.infer_dtype(column.astype(object))
    if kind.startswith(("date", "time", "period", "interval")):
        return "dates, times or intervals. Turn them into numbers, such as days since a start"
    if any(isinstance(value, str | bytes) for value in column):
        return "text. Use pandas.to_numeric, or sklearn.preprocessing.OneHotEncoder"
    return "NaN or None. Drop such rows, or fill them in" if column.isna().any() else None


def column_names(table: object) -> list | None:
    return list(table.columns) if isinstance(table, pd.DataFrame) else None


def check_order(table: object, known: list | None, name: str) -> None:
    """Refuse a table in which a known column has moved, whatever the type of its name."""
    for new, old in zip(column_names(table) or [], known or [], strict=False):
        if new != old and new in (known or []):
            raise ValueError(
                f"The columns of {name} must be in the same order as in fit, but {new!r} "
                f"stands where {old!r} stood."
            )


def check_inputs(estimator: BaseEstimator, X: Any, *, reset: bool) -> np.ndarray:
    """Check X, and record its columns (``reset``) or compare them with the recorded ones."""
    X = as_array(X, "X")
    if reset:
        estimator._columns = column_names(X)
    if not isinstance(X, pd.DataFrame):
        return validate_data(estimator, check_table(X, "X"), reset=reset, skip_check_array=True)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    check_order(X, estimator._columns, "X")
    return check_table(X, "X")


def check_weights(weights: Any) -> np.ndarray:
    weights = check_table(weights, "sample_weight", vector_ok=True)
    if weights.ndim != 1 or weights.min() < 0:
        raise ValueError("sample_weight must hold one number for each row, none negative.")
    return weights.astype(float, copy=False)


def check_same_length(**arrays: Any) -> None:
    lengths = {name: array.shape[0] for name, array in arrays.items()}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ValueError(f"Found inconsistent numbers of samples: {found}. They must match.")


def check_memory(n_rows: int, m: int) -> None:
    """Refuse a fit whose factor R, with the copies that its SVD makes, would fill the machine."""
    needed = 7 * 8 * min(n_rows, m) * m
    if os.name == "posix" and needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        raise MemoryError(
            f"A fit with {m:,} units on {n_rows:,} rows needs about {needed / 2**30:,.0f} GiB, "
            "which is more than this machine has. Lower n_hidden."
        )
