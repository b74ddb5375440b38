"""Checks of arguments and data, with errors that name the cause and the way out."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Model = TypeVar("Model")


class RankWarning(UserWarning):
    """The fit may predict new rows far worse than it matches the training rows."""


class ExtrapolationWarning(UserWarning):
    """The rows being predicted are so unlike the training rows that the reported error is off."""


def generator(seed: Seed) -> np.random.Generator:
    """Turn a ``random_state`` into a generator, never touching NumPy's global state."""
    if isinstance(seed, np.random.RandomState):
        seed = int(seed.randint(2**31 - 1))
    if seed is not None and not isinstance(seed, np.random.Generator):
        check_number("random_state", seed, at_least=0, whole=True)
    return np.random.default_rng(seed)


def offspring(rng: np.random.Generator) -> np.random.Generator:
    """Return a new generator that depends only on the state of this one."""
    bits: Any = rng.bit_generator
    # Spawning looks only at the seed, which is right only if the state has not moved from it.
    if bits.seed_seq is not None and repr(type(bits)(bits.seed_seq).state) == repr(bits.state):
        return rng.spawn(1)[0]
    return np.random.default_rng(rng.integers(2**63))


def check_number(
    name: str,
    value: Any,
    *,
    at_least: float | None = None,
    above: float | None = None,
    below: float | None = None,
    whole: bool = False,
) -> None:
    if not (
        isinstance(value, Integral if whole else Real)
        and not isinstance(value, bool)
        and np.isfinite(float(value))
        and (at_least is None or float(value) >= at_least)
        and (above is None or float(value) > above)
        and (below is None or float(value) < below)
    ):
        limits = {"at least": at_least, "above": above, "below": below}
        wanted = "".join(f", {word} {x}" for word, x in limits.items() if x is not None)
        kind = "whole" if whole else "finite"
        raise ValueError(f"{name} must be a {kind} number{wanted}; got {value!r}.")


def check_choice(name: str, value: object, choices: Collection, other: str = "") -> None:
    if not (isinstance(value, str | bool | np.bool_ | None) and value in choices):
        listed = ", ".join(map(repr, choices)) + (f" or {other}" if other else "")
        raise ValueError(f"{name} must be one of {listed}; got {value!r}.")


def single_precision_note(sigma: np.ndarray, smallest: float) -> str | None:
    """Given a float32 matrix's singular values, notice noise above ``smallest`` times the first."""
    count = np.count_nonzero((sigma > smallest * sigma[0]) & (sigma < 1e-6 * sigma[0]))
    note = f"{count} of its singular values are its own rounding, and lie below cutoff=1e-6."
    return f"The matrix is in float32, and {note}" if count else None


def check_cutoff(cutoff: float | None) -> None:
    if cutoff is not None:
        check_number("cutoff", cutoff, at_least=0, below=1)


def check_table(table: Any, name: str, *, vector_ok: bool = False) -> np.ndarray:
    """Return a table as an array of finite floats, or say which column is at fault."""
    _refuse_masked(table, name)
    columns = column_names(table)
    if isinstance(table, pd.Series):
        _refuse_non_numbers(table.to_frame(), name)
    elif isinstance(table, pd.DataFrame):
        _refuse_non_numbers(table, name)
    elif not issparse(table):
        table = np.asarray(table)
        if table.ndim in (1, 2) and table.dtype.kind in "OUSMm":
            _refuse_non_numbers(pd.DataFrame(table, columns=columns), name)
    array = check_array(
        table,
        dtype=[np.float64, np.float32],
        ensure_2d=not vector_ok,
        ensure_all_finite=False,
        input_name=name,
    )
    # The extremes reveal any NaN or infinity, without a mask as large as the table.
    if not np.isfinite([array.min(), array.max()]).all():
        row, column = np.argwhere(~np.isfinite(array.reshape(len(array), -1)))[0].tolist()
        row = row if (index := row_names(table)) is None else index.tolist()[row]
        label = columns[column] if columns else column
        place = f"column {label!r} of {name}" if array.ndim == 2 else name
        raise ValueError(
            f"There is NaN or infinity in {place}, first at row {row!r}. Drop such rows, or "
            "fill them in, for example with sklearn.impute.SimpleImputer."
        )
    return array


def column_names(table: object) -> list | None:
    names = getattr(table, "column_names", None) if not hasattr(table, "iloc") else None
    names = getattr(table, "columns", None) if names is None else names
    return None if names is None else list(names)


def row_names(table: object) -> pd.Index | None:
    return table.index if isinstance(table, pd.DataFrame | pd.Series) else None


def check_order(table: object, known: list | None, name: str) -> None:
    """Refuse a table in which a known column has moved, whatever the type of its name."""
    names = column_names(table) if known else None
    if known and names and names != known:
        for new, old in zip(names, known, strict=False):
            if new != old and new in known:
                raise ValueError(
                    f"The columns of {name} must be in the same order as in fit, but {new!r} "
                    f"stands where {old!r} stood."
                )


def check_inputs(estimator: BaseEstimator, X: Any, *, reset: bool) -> np.ndarray:
    """Check X, and record its columns (``reset``) or compare them with the recorded ones."""
    if reset:
        estimator._columns = column_names(X)
    if not hasattr(X, "columns"):
        return validate_data(estimator, check_table(X, "X"), reset=reset, skip_check_array=True)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    check_order(X, estimator._columns, "X")
    return check_table(X, "X")


def check_weights(weights: Any) -> np.ndarray:
    weights = check_table(weights, "sample_weight", vector_ok=True)
    if weights.ndim != 1 or weights.min() < 0:
        raise ValueError("sample_weight must hold one number for each row, none negative.")
    return weights.astype(float, copy=False)


def as_array(values: Any, name: str) -> Any:
    """Convert targets or weights without losing column names, or turning numbers into text."""
    if issparse(values):
        raise TypeError(f"{name} is sparse, but dense data is required. Use {name}.toarray().")
    _refuse_masked(values, name)
    if isinstance(values, pd.DataFrame):
        return values
    if names := column_names(values):
        return pd.DataFrame(np.asarray(values), columns=names)
    array = np.atleast_1d(np.asarray(values))
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        objects = np.array(values, object)
        return array if all(isinstance(value, str) for value in objects.flat) else objects
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def check_same_length(**arrays: Any) -> None:
    lengths = {name: array.shape[0] for name, array in arrays.items() if array is not None}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ValueError(f"Found inconsistent numbers of samples: {found}. They must match.")


def draft_of(estimator: Model) -> Model:
    """Return a twin to work on. A fit ends by taking its ``__dict__``, all or nothing."""
    twin = object.__new__(type(estimator))
    vars(twin).update(vars(estimator))
    return twin


def _refuse_masked(table: object, name: str) -> None:
    if isinstance(table, np.ma.MaskedArray) and np.ma.is_masked(table):
        raise ValueError(
            f"{name} has masked values, first at row {np.argwhere(table.mask)[0, 0]}. Like NaN, "
            "they cannot be used. Drop such rows, or fill them in."
        )


def _refuse_non_numbers(table: pd.DataFrame, name: str) -> None:
    for label, column in table.items():
        if isinstance(column.dtype, pd.SparseDtype):
            raise TypeError(
                f"Column {label!r} of {name} is sparse. Use its .sparse.to_dense()."
            )
        if column.dtype.kind in "biufc":
            continue
        kind = pd.api.types.infer_dtype(column.astype(object))
        if kind.startswith(("date", "time", "period")):
            problem = "dates or times. Turn them into numbers, such as days since a start"
        elif any(isinstance(value, str | bytes) for value in column):
            problem = "text. Use pandas.to_numeric, or sklearn.preprocessing.OneHotEncoder"
        elif kind == "interval":
            problem = "intervals. Use their codes, or sklearn.preprocessing.OneHotEncoder"
        elif column.isna().any():
            problem = "NaN or None. Drop such rows, or use sklearn.impute.SimpleImputer"
        else:
            continue
        raise ValueError(f"Column {label!r} of {name} holds {problem}.")
