"""From y to the targets T: numbers as they are, and labels as indicators, with their weights."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import column_or_1d

from .._support.checks import as_array, check_number, check_table
from .in_memory import Block


def numbers(y: Any) -> np.ndarray:
    return check_table(y, "y", vector_ok=True).astype(float, copy=False)


def one_column(y: Any) -> np.ndarray:
    y = as_array(y, "y")
    if y.ndim == 2 and y.shape[1] > 1:
        raise ValueError(
            f"y should be a 1d array of labels, but has {y.shape[1]} columns. If it is one-hot, "
            "pass y.argmax(axis=1). For several labels to a row, use MultiOutputClassifier."
        )
    return column_or_1d(y, warn=True)


def distinct(labels: np.ndarray) -> np.ndarray:
    found = pd.unique(column_or_1d(labels)).astype(labels.dtype)
    if pd.isna(found).any() or (found.dtype.kind == "f" and np.isinf(found).any()):
        raise ValueError(
            "There is NaN, None or infinity among the labels in y. Drop those rows."
        )
    if len({isinstance(label, str) for label in found}) > 1:
        raise ValueError("The labels in y mix text and numbers. Make them all of one kind.")
    if pd.api.types.infer_dtype(found).startswith(("date", "time", "period", "interval")):
        raise ValueError("The labels in y are dates, times or intervals. Use y.astype(str).")
    check_classification_targets(plain(found[:20]))
    return found


def plain(labels: np.ndarray) -> np.ndarray:
    """Give labels that are Python objects their natural dtype, as scikit-learn requires."""
    return np.array(np.asarray(labels).tolist()) if labels.dtype == object else labels


def united(labels: list[np.ndarray]) -> np.ndarray:
    unique_labels(*map(plain, labels))  # refuses text among numbers
    return np.unique(np.concatenate(labels))


def as_columns(y: np.ndarray) -> np.ndarray:
    return y[:, None] if y.ndim == 1 else y


def weight_by_label(block: Block) -> dict:
    labels = distinct(block.y)
    totals = np.bincount(pd.Index(labels).get_indexer(block.y), block.weights)
    return dict(zip(labels.tolist(), totals, strict=True))


def indicators(classes: np.ndarray, y: np.ndarray) -> np.ndarray:
    return pd.Index(classes).get_indexer(y)[:, None] == np.arange(len(classes))


def class_weights(
    given: Any, labels: list, totals: Mapping, streaming: bool, complete: bool
) -> np.ndarray:
    if isinstance(given, Mapping):
        unknown = [label for label in given if label not in labels]
        # As in scikit-learn, a split may lack a class if all the others are named.
        if unknown and not set(labels) <= set(given):
            message = f"class_weight names {unknown}, but y has {labels}"
            if complete:
                raise ValueError(f"{message}.")
            warnings.warn(
                f"{message} so far. Give `classes` if they are to come.", stacklevel=6
            )
        for weight in given.values():
            check_number("each class_weight", weight, at_least=0)
        return np.array([given.get(label, 1) for label in labels], float)
    if not isinstance(given, str) or given != "balanced":
        raise ValueError(f"class_weight must be a dict, 'balanced' or None; got {given!r}.")
    if streaming:
        raise ValueError("partial_fit cannot balance unseen rows: give class_weight a dict.")
    weights = np.array([totals[label] for label in labels])
    seen = np.flatnonzero(weights)
    weights[seen] = compute_class_weight(
        given, classes=seen, y=seen, sample_weight=weights[seen]
    )
    return weights
