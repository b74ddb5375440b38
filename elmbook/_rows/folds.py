"""Rows that are held out together, and the factors of each fold's two sides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from .._support.checks import as_array, check_number
from ..linalg.qr import Factor
from .in_memory import Block, Rows
from .repeats import fingerprints
from .routes import Design

USUAL_FOLDS = 5
UNUSED, TRAIN, TEST = range(3)


@dataclass(frozen=True, eq=False)
class Folds:
    roles: Callable[[Block], np.ndarray]  # of a block's rows: folds × rows
    count: int
    partition: bool  # whether each row is tested in one fold, and trains in all the others

    def factorise(
        self, rows: Rows, design: Design
    ) -> tuple[Factor, Iterator[tuple[Factor, Factor]]]:
        """Return the factor of all the rows, and those of each fold's training and test rows."""

        def step(factors: list | None, block: Block) -> list[Factor]:
            roles = self.roles(block)
            sets = [*(roles == TEST)]
            if not self.partition:
                sets += [*(roles == TRAIN), slice(None)]
            pairs = zip(factors or [None] * len(sets), sets, strict=True)
            return [design.absorb(factor, block.take(chosen)) for factor, chosen in pairs]

        def merge(left: list[Factor], right: list[Factor]) -> list[Factor]:
            return list(map(Factor.merge, left, right))

        factors = design.reduce(rows, step, merge, "QR by folds")
        tests = factors[: self.count]
        if not self.partition:
            return factors[-1], zip(factors[self.count : -1], tests, strict=True)
        # A fold trains on the test rows of those before it, and of those after it.
        nothing = Factor(tests[0].R[:0], 0, design.m)
        before = accumulate(tests, Factor.merge, initial=nothing)
        *after, whole = accumulate(tests[::-1], Factor.merge, initial=nothing)
        return whole, zip(map(Factor.merge, before, after[::-1]), tests, strict=True)


def by_equal_inputs() -> Folds:
    def roles(block: Block) -> np.ndarray:
        folds = np.arange(USUAL_FOLDS, dtype=np.uint64)[:, None]
        return np.where(fingerprints(block.X) % USUAL_FOLDS == folds, TEST, TRAIN)

    return Folds(roles, USUAL_FOLDS, partition=True)


def declared_folds(cv: Any, groups: Any, X: Any, y: np.ndarray, classifier: bool) -> Folds:
    groups = None if groups is None else _group_numbers(groups, len(y))
    splits = enumerate(_splitter(cv, groups, y, classifier).split(X, y, groups))
    roles = np.array([_roles(split, len(y), groups, f"Fold {i} of cv") for i, split in splits])
    if not roles.size:
        raise ValueError("cv gave no folds. If it is a generator, make it a list.")
    partition = roles.all() and (np.count_nonzero(roles == TEST, axis=0) == 1).all()
    return Folds(lambda block: roles[:, block.numbers], len(roles), bool(partition))


def _splitter(cv: Any, groups: np.ndarray | None, y: np.ndarray, classifier: bool) -> Any:
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv) or cv is None):
        name = "cv, if it is not a splitter or a list of folds,"
        check_number(name, cv, at_least=2, whole=True)
    if isinstance(cv, list | tuple) and any(not np.iterable(f) or len([*f]) != 2 for f in cv):
        raise ValueError("Each fold of cv must be a pair: the training rows and the test rows.")
    if groups is None or not isinstance(cv, Integral | None):
        return check_cv(cv, y, classifier=classifier)
    count = cv or min(USUAL_FOLDS, groups.max() + 1)
    return StratifiedGroupKFold(count) if classifier else GroupKFold(count)


def _group_numbers(groups: Any, n: int) -> np.ndarray:
    groups = np.asarray(as_array(groups, "groups"))
    if groups.shape not in ((n,), (n, 1)):
        shape = groups.shape
        raise ValueError(f"groups needs one label for each of {n} rows; its shape is {shape}.")
    numbers = pd.factorize(groups.ravel(), sort=True)[0]
    if numbers.min() < 0:
        raise ValueError(
            f"groups has NaN or None, first at row {numbers.argmin()}, counting from 0."
        )
    if numbers.max() < 1:
        raise ValueError(
            "groups has one group only, so none can be held out. Leave it out, or under "
            "metadata routing call set_fit_request(groups=False)."
        )
    return numbers


def _roles(split: tuple, n: int, groups: np.ndarray | None, fold: str) -> np.ndarray:
    """Check one fold, and return each row's role in it."""
    role = np.full(n, UNUSED, np.int8)
    for name, mark, side in zip(("training", "test"), (TRAIN, TEST), split, strict=True):
        side = np.asarray(side)
        side = np.flatnonzero(side) if side.dtype == bool and side.shape == (n,) else side
        if side.size == 0:
            raise ValueError(f"{fold} has no {name} rows.")
        if side.dtype.kind not in "iu" or side.min() < 0 or side.max() >= n:
            raise ValueError(f"{fold} must give its {name} rows as numbers from 0 to {n - 1}.")
        if len(taken := side[role[side] > 0]):
            raise ValueError(f"{fold} tests on row {taken[0]}, but trains on it too.")
        role[side] = mark
        if np.count_nonzero(role == mark) < side.size:
            raise ValueError(f"{fold} lists one of its {name} rows twice.")
    if groups is not None and np.isin(groups[role == TEST], groups[role == TRAIN]).any():
        raise ValueError(f"{fold} has one of the groups on both sides. Use GroupKFold.")
    return role
