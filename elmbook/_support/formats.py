"""What a pickle holds: a version, plain values and arrays, and none of our inner classes."""

from pickle import UnpicklingError
from typing import Any, TypeAlias

import numpy as np

FORMAT = 3  # the first had no number
State: TypeAlias = dict[str, Any]


class Stored:
    """Pickles an object's attributes. A class with inner parts packs and unpacks them."""

    def _pack(self, state: State) -> State:
        return state

    def _unpack(self, state: State, version: int) -> State:
        return state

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


class Readout:
    """Format 1 names this class, whose instances only hold a path."""


def estimator_from_format_1(state: State) -> State:
    """It held the inner parts themselves, and nothing to judge new rows by."""
    state["cv"] = None
    if "_readout" not in state:
        return state
    hidden, report, path = state["hidden_layers_"], state["report_"], state.pop("_readout").path
    error = report.gcv_error if report.loo_error is None else report.loo_error
    # The inputs' ranges were not kept. Only those of the constant columns are known.
    margin = np.where(np.isinf(hidden.spread), 1e-6 * np.abs(hidden.centre), np.inf)
    reach = np.array([hidden.centre - margin, hidden.centre + margin])
    return state | {
        "hidden_layers_": vars(hidden),
        "_path": {"triangular": False} | vars(path),
        "_repeats": vars(state["_repeats"]) | {"with_targets": True},
        "_ranges": {"seen": reach, "reach": reach, "strays": np.zeros(len(margin), int)},
        "_scored": np.array([[report.alpha, path.dof[0], error]]),
        "_columns": list(state.get("feature_names_in_", [])) or None,
    }


def estimator_from_format_2(state: State) -> State:
    """It counted equal inputs only where some column had many values, and had no regrets."""
    if "_repeats" in state:
        state.pop("_squeezed", None)
        old = state["_repeats"]
        state["_repeats"] = old | {"remeasured": False, "on_a_grid": not old["continuous"]}
    if "_watch" in state:
        state["_watch"] |= {"regrets": (0, 0)}
    return state
