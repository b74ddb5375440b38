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
from .factorise import Design

UNUSED, TRAIN, TEST = range(3)


def roles_in_folds(cv: Any, groups: Any, X: Any, y: np.ndarray, classifier: bool) -> np.ndarray:
    """Return the role of each row in each fold (folds × rows)."""
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv) or cv is None):
        check_number("cv, if not a splitter or a list of folds,", cv, whole=True, min_val=2)
    if groups is not None:
        groups = pd.factorize(np.ravel(as_array(groups, "groups")), sort=True)[0]
        if len(groups) != len(y) or groups.min() < 0 or groups.max() < 1:
            raise ValueError(
                f"groups needs a label for each of {len(y)} rows, no NaN, and two groups or more. "
                "To keep it from metadata routing, call set_fit_request(groups=False)."
            )
        if isinstance(cv, Integral | None):
            count = cv or min(5, groups.max() + 1)
            cv = StratifiedGroupKFold(count) if classifier else GroupKFold(count)
    try:
        splits = check_cv(cv, y, classifier=classifier).split(X, y, groups)
        return np.stack([_roles(train, test, len(y), groups) for train, test in splits])
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"cv must give pairs of training and test rows: {error}") from error


def _roles(train: Any, test: Any, n: int, groups: np.ndarray | None) -> np.ndarray:
    role = np.full(n, UNUSED, np.int8)
    role[train], role[test] = TRAIN, TEST
    sizes = [len(role[train]), len(role[test])]
    if min(sizes) == 0 or np.count_nonzero(role) < sum(sizes):
        raise ValueError("a fold has an empty side, or has one row twice.")
    if groups is not None and np.isin(groups[test], groups[train]).any():
        raise ValueError("a fold has one of the groups on both sides. Use GroupKFold.")
    return role


def by_folds(
    rows: Rows, design: Design, roles: np.ndarray
) -> tuple[Factor, Iterable[tuple[Factor, Factor]]]:
    """Return the factor of all the rows, and those of each fold's training and test rows."""
    count, m = len(roles), design.hidden.n_columns
    partition = roles.all() and (np.count_nonzero(roles == TEST, axis=0) == 1).all()

    def step(factors: list | None, block: Block) -> list[Factor]:
        own = roles[:, block.numbers]
        sets = [*(own == TEST)] if partition else [*(own == TEST), *(own == TRAIN), slice(None)]
        pairs = zip(factors or [None] * len(sets), sets, strict=True)
        return [design.absorb(factor, block.take(chosen)) for factor, chosen in pairs]

    factors = rows.reduce(step, lambda *lanes: [*map(Factor.merge, *lanes)], "QR by folds", m)
    if not partition:
        return factors[-1], zip(factors[count:-1], factors[:count], strict=True)
    # Each fold trains on the test rows of those before it, and of those after it.
    nothing = Factor(factors[0].R[:0], 0, m)
    before = accumulate(factors, Factor.merge, initial=nothing)
    *after, whole = accumulate(factors[::-1], Factor.merge, initial=nothing)
    return whole, zip(map(Factor.merge, before, after[::-1]), factors, strict=True)
