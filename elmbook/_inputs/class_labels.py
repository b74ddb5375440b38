"""A classifier's labels: checking them, and weighting their classes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import column_or_1d

from .._utils.warning import warn
from .row_blocks import Block, Rows
from .validation import as_array, check_number

MOST_LONE_CLASSES = 5000  # Beyond this, a fit to such labels would run for minutes in vain.


def one_column(y: Any) -> np.ndarray:
    y = as_array(y, "y")
    if y.ndim == 2 and y.shape[1] > 1:
        raise ValueError(
            f"y should be a 1d array of labels, but has {y.shape[1]} columns. If it is one-hot, "
            "pass y.argmax(axis=1). For several labels to a row, use MultiOutputClassifier."
        )
    y = column_or_1d(y, warn=True)
    return y.astype(y.dtype.newbyteorder("="), copy=False)


def distinct(labels: np.ndarray) -> np.ndarray:
    found = pd.unique(labels).astype(labels.dtype)
    kind = pd.api.types.infer_dtype(found)
    if pd.isna(found).any() or (found.dtype.kind == "f" and np.isinf(found).any()):
        raise ValueError("There is NaN, None or infinity among the labels in y.")
    if len({isinstance(label, str) for label in found}) > 1:
        raise ValueError("The labels in y mix text and numbers. Make them all of one kind.")
    if kind.startswith(("date", "time", "period", "interval")):
        raise ValueError("The labels in y are dates, times or intervals. Use y.astype(str).")
    check_classification_targets(natural_dtype(found[:20]))
    return found


def check_count(n_classes: int, n_rows: int) -> None:
    """Question labels that are mostly distinct, by scikit-learn's rule: they may be amounts."""
    if n_rows <= 20 or n_classes <= round(n_rows / 2):
        return
    message = (
        f"The number of unique classes is greater than 50% of the number of samples: y has "
        f"{n_classes:,} in {n_rows:,} rows. If y is an amount, use ELMRegressor."
    )
    if n_classes > MOST_LONE_CLASSES:
        raise ValueError(message)
    warn(message)


def natural_dtype(labels: np.ndarray) -> np.ndarray:
    """Give labels that are Python objects their natural dtype, as scikit-learn requires."""
    return np.array(labels.tolist()) if labels.dtype == object else labels


def union(*labels: np.ndarray) -> np.ndarray:
    unique_labels(*map(natural_dtype, labels))  # refuses text among numbers
    return np.unique(np.concatenate(labels))


def total_weights(rows: Rows) -> dict:
    """Return the total weight of each label's rows."""

    def in_block(block: Block) -> dict:
        labels = distinct(block.y)
        totals = np.bincount(pd.Index(labels).get_indexer(block.y), block.weights)
        return dict(zip(labels.tolist(), totals, strict=True))

    def add(left: dict, right: dict) -> dict:
        return {label: left.get(label, 0) + right.get(label, 0) for label in left | right}

    without_inputs = replace(rows, X=rows.y)  # so that Dask does not compute X
    return without_inputs.gather(in_block, add, "Classes")


def class_weights(given: Any, totals: dict, more_to_come: bool) -> np.ndarray:
    """Return the multiplier of each class, given the total weight of its rows."""
    if isinstance(given, str) and given == "balanced":
        sums = np.array([*totals.values()])
        return sums.sum() / np.count_nonzero(sums) / np.where(sums > 0, sums, np.inf)
    if not isinstance(given, Mapping):
        raise ValueError(f"class_weight must be a dict, 'balanced' or None; got {given!r}.")
    unknown = [label for label in given if label not in totals]
    # As in scikit-learn, a split may lack a class if all the others are named.
    if unknown and not set(totals) <= set(given):
        message = f"class_weight names {unknown}, but y has {list(totals)}"
        if not more_to_come:
            raise ValueError(f"{message}.")
        warn(f"{message} so far. Give `classes` if they are to come.")
    for weight in given.values():
        check_number("each class_weight", weight, min_val=0)
    return np.array([given.get(label, 1) for label in totals], float)
