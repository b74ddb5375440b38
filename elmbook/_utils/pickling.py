"""What a pickle holds, and how those of earlier formats are brought up to date.

It holds a version, plain values and arrays, and none of our inner classes.
"""

from dataclasses import fields
from pickle import UnpicklingError
from typing import Any, Self, TypeAlias

import numpy as np

from . import format_1  # noqa: F401 (importing it lets pickle find its classes)

FORMAT = 5  # the first had no number
State: TypeAlias = dict[str, Any]


class Stored:
    """Pickles an object's attributes. A class with inner parts packs and unpacks them."""

    def _pack(self, state: State) -> State:
        return state

    def _unpack(self, state: State, version: int) -> State:
        return state

    def __copy__(self) -> Self:
        """Copy the attributes as they are. The usual way would pack and unpack them."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> State:
        return self._pack(dict(vars(self))) | {"_format": FORMAT}

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        version = state.pop("_format", 1)
        if version > FORMAT:
            raise UnpicklingError(
                f"This {type(self).__name__} was stored in format {version}, by a later release "
                f"of elmbook. This release reads formats up to {FORMAT}: upgrade it."
            )
        vars(self).update(self._unpack(state, version))


def plain(instance: Any) -> State:
    """Return the fields of a dataclass, without anything that it has cached."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def migrate_estimator(state: State, version: int) -> State:
    """Bring the state of a regressor or a classifier up to today's format."""
    if version < 2:
        state["cv"] = None
    if "report_" not in state:  # it was never fitted
        return state
    if version < 2:
        state = _from_format_1(state)
    if version < 4:
        state = _from_format_3(state)
    return _from_format_4(state) if version < 5 else state


def _from_format_1(state: State) -> State:
    """Take the inner objects apart. Format 1 has nothing by which to check test points."""
    hidden = state["hidden_layers_"]
    report = state["report_"]
    path = state.pop("_readout").path
    error = report.gcv_error if report.loo_error is None else report.loo_error
    # The path has only the sum of the targets' residuals, but R has each one's.
    factor = report._factor
    beta = path.basis @ (path.filters[0][:, None] * path.loads)
    residuals = (factor.H @ beta - factor.T)[int(path.base > 0) :]
    rss = (residuals**2).sum(axis=0, keepdims=True)
    return state | {
        "hidden_layers_": vars(hidden),
        "_path": {"triangular": False} | vars(path) | {"rss": rss},
        "_ranges": {"seen": np.full((2, len(hidden.centre)), [[-np.inf], [np.inf]])},
        "_scored": np.array([[report.alpha, path.dof[0], error]]),
        "_columns": list(state.get("feature_names_in_", [])) or None,
    }


def _from_format_3(state: State) -> State:
    """Give every target and every test point the one stored α, as formats 1 to 3 mean."""
    path = state.pop("_path")
    factor = state["report_"]._factor
    state["_readout"] = {
        "path": path,
        "chosen": np.zeros(path["loads"].shape[1], int),
        "n_rows": factor.n_rows,
        "mean_weight": factor.mean_weight,
        "validated": False,
        "pooled": "classes_" in state,
    }
    state["_seen"] = state.pop("_ranges")["seen"]
    names = state.get("_columns")
    if names and all(isinstance(name, str) for name in names):  # a Dask table's were not shown
        state["feature_names_in_"] = np.array(names, object)
    state.get("_watch", {}).pop("regrets", None)
    return {
        name: value for name, value in state.items() if name not in ("_repeats", "_squeezed")
    }


def _from_format_4(state: State) -> State:
    """Format 4 gives every test point the mixture, with a variance factor of 3 and no bias term."""
    readout = state["_readout"]
    readout["path"]["picard"] = readout["path"].pop("loads")
    readout["fallback"] = (-np.inf, 3, 20, 0) if readout.pop("validated") else None
    readout["typical_length"] = 1  # only the bias term reads it
    state["_check"] = state.pop("_watch", None)
    state["_ranges"] = state.pop("_seen")
    for name in ("coef_", "intercept_", "alpha_"):  # they follow from the readout
        del state[name]
    return state
