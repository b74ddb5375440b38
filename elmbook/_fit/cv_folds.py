"""Rows that are held out together, and the factors of each fold's two sides."""

from collections.abc import Iterable
from itertools import accumulate
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from .._inputs.row_blocks import Block, Rows
from .._inputs.validation import as_array, check_number
from ..linalg.qr import Factor
from .design import Design

UNUSED, TRAIN, TEST = range(3)


def fold_labels(cv: Any, groups: Any, X: Any, y: np.ndarray, classifier: bool) -> np.ndarray:
    """Label each row in each fold (folds × rows) as UNUSED, TRAIN or TEST."""
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv) or cv is None):
        check_number("cv, if not a splitter or a list of folds,", cv, whole=True, min_val=2)
    if groups is not None:
        groups = _group_numbers(groups, len(y))
        if isinstance(cv, Integral | None):
            count = cv or min(5, groups.max() + 1)
            cv = StratifiedGroupKFold(count) if classifier else GroupKFold(count)
    try:
        splits = check_cv(cv, y, classifier=classifier).split(X, y, groups)
        return np.stack([_label(train, test, len(y), groups) for train, test in splits])
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"cv must give pairs of training and test rows: {error}") from error


def _group_numbers(groups: Any, n: int) -> np.ndarray:
    numbers, _ = pd.factorize(np.ravel(as_array(groups, "groups")), sort=True)
    if len(numbers) != n or numbers.min() < 0 or numbers.max() < 1:
        raise ValueError(
            f"groups needs a label for each of {n} rows, no NaN, and two groups or more. "
            "To keep it from metadata routing, call set_fit_request(groups=False)."
        )
    return numbers


def _label(train: Any, test: Any, n: int, groups: np.ndarray | None) -> np.ndarray:
    labels = np.full(n, UNUSED, np.int8)
    labels[train] = TRAIN
    labels[test] = TEST
    sizes = [len(labels[train]), len(labels[test])]
    if min(sizes) == 0 or np.count_nonzero(labels) < sum(sizes):
        raise ValueError("a fold has an empty side, or has one row twice.")
    if groups is not None and np.isin(groups[test], groups[train]).any():
        raise ValueError("a fold has one of the groups on both sides. Use GroupKFold.")
    return labels


def by_folds(
    rows: Rows, design: Design, labels: np.ndarray
) -> tuple[Factor, Iterable[tuple[Factor, Factor]]]:
    """Return the factor of all the rows, and those of each fold's training and test rows."""
    tested_once = (np.count_nonzero(labels == TEST, axis=0) == 1).all()
    if labels.all() and tested_once:
        return _from_test_sets(_factors_of(rows, design, [(each, TEST) for each in labels]))
    subsets = [(each, side) for each in labels for side in (TRAIN, TEST)]
    every_row = np.full(labels.shape[1], TRAIN, np.int8), TRAIN
    *sides, whole = _factors_of(rows, design, [*subsets, every_row])
    return whole, zip(sides[::2], sides[1::2], strict=True)


def _factors_of(rows: Rows, design: Design, subsets: list[tuple]) -> list[Factor]:
    """Factorise several subsets in one pass. Each is a fold's labels, and the label to take."""

    def step(factors: list | None, block: Block) -> list[Factor]:
        parts = (block.take(labels[block.numbers] == wanted) for labels, wanted in subsets)
        return list(map(design.absorb, factors or [None] * len(subsets), parts))

    def merge(left: list[Factor], right: list[Factor]) -> list[Factor]:
        return list(map(Factor.merge, left, right))

    return rows.reduce(step, merge, "QR by folds", design.hidden.n_columns)


def _from_test_sets(tests: list[Factor]) -> tuple[Factor, Iterable[tuple[Factor, Factor]]]:
    """Where the test sets partition the rows, a fold trains on those before it and after it."""
    nothing = Factor(tests[0].R[:0], 0, tests[0].n_columns)
    before = accumulate(tests, Factor.merge, initial=nothing)
    *after, whole = accumulate(tests[::-1], Factor.merge, initial=nothing)
    return whole, zip(map(Factor.merge, before, after[::-1]), tests, strict=True)
