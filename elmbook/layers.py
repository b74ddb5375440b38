"""Drawing hidden layers, and applying them to rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from sklearn.base import clone

from ._inputs.scaling import fit_scaling, winsorise
from ._inputs.validation import Seed, check_choice, check_number, check_table, generator
from .method import Activation, hidden_layer
from .rbm import RBM

Layer: TypeAlias = tuple[np.ndarray, np.ndarray]
Init: TypeAlias = str | RBM | Layer | Callable[[np.ndarray, int, Generator], Layer]

LINK = 0.5  # times √(m/d), the factor on the direct links beside anchored units. It was tuned.

# The values between which each built-in activation stays.
BOUNDS = {"sigmoid": (0.0, 1.0), "tanh": (-1.0, 1.0), "relu": (0.0, np.inf)}
# Each takes a generator and a shape. Student's t has three degrees of freedom.
DISTRIBUTIONS = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "uniform": lambda rng, shape: rng.uniform(-1, 1, shape),
    "student_t": lambda rng, shape: rng.standard_t(3, shape),
}


@dataclass(frozen=True, eq=False)
class HiddenLayers:
    """The fixed part of an ELM: a scaling, then layers (W, b). Calling it maps X to H."""

    centre: np.ndarray
    spread: np.ndarray
    layers: tuple[Layer, ...]
    activation: Activation = "sigmoid"
    direct_link: float = 0  # H ends with the scaled inputs times this, unless it is 0

    def __call__(self, X: np.ndarray) -> np.ndarray:
        H = inputs = (X - self.centre) / self.spread
        for W, b in self.layers:
            H = hidden_layer(H, W, b, self.activation)
        return np.hstack([H, self.direct_link * inputs]) if self.direct_link else H

    @property
    def n_units(self) -> int:
        """The width of the last layer."""
        return len(self.layers[-1][1] if self.layers else self.centre)

    @property
    def n_columns(self) -> int:
        """The width of H."""
        return self.n_units + bool(self.direct_link) * len(self.centre)

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The values between which the units stay, if known."""
        return None if callable(self.activation) or not self.layers else BOUNDS[self.activation]


def dead_units(means: np.ndarray, bounds: tuple[float, float] | None) -> np.ndarray:
    """Mark the units that sit at one end of their range on nearly every row."""
    if bounds is None or np.isinf(bounds[1]):
        return means == 0
    return np.minimum(means - bounds[0], bounds[1] - means) < 0.005 * (bounds[1] - bounds[0])


def draw_layers(
    X: np.ndarray,
    widths: tuple[int, ...],
    rng: Seed,
    *,
    init: Init = "normal",
    scale: float = 1,
    input_scaling: str | None = "minmax",
    activation: Activation = "sigmoid",
    direct_link: bool = False,
    more_to_come: bool = False,
) -> HiddenLayers:
    """Draw layers without an estimator. By default they are those of ``ELMRegressor.paper``."""
    hidden = HiddenLayers(*fit_scaling(X, input_scaling, more_to_come), (), activation)
    rng = generator(rng)
    if input_scaling == "robust" and layer_kind(init) == "rbm":
        X = winsorise(X)  # an RBM standardises again, and an outlier would undo the scaling
    for width in widths:  # each layer is initialised on the output of the last
        layer = _draw_layer(hidden(X), width, init, scale, rng)
        hidden = replace(hidden, layers=(*hidden.layers, layer))
    if not (direct_link and widths):
        return hidden
    anchored = layer_kind(init) == "anchored"
    return replace(hidden, direct_link=_link_factor(X, hidden) if anchored else 1)


def _link_factor(X: np.ndarray, hidden: HiddenLayers) -> float:
    """Return LINK·√(m/d). Links that outweigh the units are the last thing that α removes."""
    varying = np.count_nonzero((np.ptp(X, axis=0) > 0) & np.isfinite(hidden.spread))
    return LINK * (hidden.n_units / (varying or X.shape[1])) ** 0.5


def layer_widths(n_hidden: Any, init: Init) -> tuple[int, ...]:
    """Check ``n_hidden`` and ``init`` together, and return the width of each layer."""
    if n_hidden is None:
        return ()
    widths = tuple(n_hidden) if isinstance(n_hidden, tuple | list) and n_hidden else (n_hidden,)
    for width in widths:
        check_number("n_hidden", width, min_val=1, whole=True)
    if isinstance(init, tuple | list) and len(init) == 2:
        if len(widths) > 1:
            raise ValueError("init=(W, b) gives one layer, so n_hidden cannot ask for more.")
        return (np.size(init[1]),)
    if not isinstance(init, RBM) and not callable(init):
        choices = ["anchored", *DISTRIBUTIONS, "rbm"]
        check_choice("init", init, choices, "an RBM, a function or (W, b)")
    return tuple(map(int, widths))


def layer_kind(init: Init) -> str:
    if isinstance(init, str):
        return "drawn" if init in DISTRIBUTIONS else init
    if callable(init):
        return "drawn"
    return "rbm" if isinstance(init, RBM) else "given"


def _draw_layer(X: np.ndarray, m: int, init: Init, scale: float, rng: Generator) -> Layer:
    if isinstance(init, tuple | list):
        return _given(init[0], init[1], X.shape[1])
    if isinstance(init, RBM) or init == "rbm":
        # Gaussian units diverge unless the rate falls as the width grows.
        rbm = clone(init) if isinstance(init, RBM) else RBM(learning_rate=min(0.01, 4 / m))
        seed = rng if rbm.random_state is None else rbm.random_state
        rbm.set_params(n_hidden=m, random_state=seed)
        return rbm.fit(X).as_layer()
    if callable(init):
        return _from_function(init, X, m, scale, rng)
    if init == "anchored":
        return _anchored(X, m, scale, rng)
    # One unit to a row, so that a wider layer with the same seed extends a narrower one.
    units = scale * DISTRIBUTIONS[init](rng, (m, X.shape[1] + 1))
    return units[:, :-1].T.copy(), units[:, -1].copy()


def _anchored(X: np.ndarray, m: int, scale: float, rng: Generator) -> Layer:
    """Draw units centred at training rows, so that hardly any is saturated on every row.

    Some units lean on one input and some on all. The first kind fit the effects of single
    columns, which are most of the signal in many tables. The second kind fit interactions.
    """
    anchors = X[rng.integers(len(X), size=m)]
    bulk = winsorise(X[:: 1 + len(X) // 2000])
    variances = (bulk - bulk[0]).var(axis=0)
    # Columns that hardly vary still get weights, but must not dilute those of the others.
    varying = np.flatnonzero(variances) if variances.any() else np.arange(X.shape[1])
    chosen = _choose_inputs(X.shape[1], varying, m, rng)
    # A tenth of each unit's variance is spread over all inputs. Without it, the units that read
    # one column of few values would be exactly dependent.
    fractions = 0.9 * chosen / chosen[varying].sum(axis=0) + 0.1 / len(varying)
    spreads = 1.5 * scale * np.sqrt(fractions / (variances[varying].mean() or 1))
    W = spreads * rng.standard_normal(chosen.shape)
    return W, -(anchors * W.T).sum(axis=1)


def _choose_inputs(d: int, varying: np.ndarray, m: int, rng: Generator) -> np.ndarray:
    """Mark the inputs (d × m) that each unit leans on. Their number is about log-uniform."""
    draws = rng.random((d, m))
    chances = float(len(varying)) ** -rng.random(m)
    chosen = draws < chances
    with_none = np.flatnonzero(~chosen[varying].any(axis=0))
    chosen[rng.choice(varying, size=len(with_none)), with_none] = True
    return chosen


def _from_function(
    init: Callable, X: np.ndarray, m: int, scale: float, rng: Generator
) -> Layer:
    drawn = init(X, m, rng)
    if not isinstance(drawn, tuple | list) or len(drawn) != 2 or np.size(drawn[1]) != m:
        raise ValueError(f"init must return a pair (W, b) of {m} units, as it was asked to.")
    W, b = _given(drawn[0], drawn[1], X.shape[1])
    return scale * W, scale * b


def _given(W: np.ndarray, b: np.ndarray, n_inputs: int) -> Layer:
    W = check_table(W, "init's W")
    b = check_table(b, "init's b", vector_ok=True)
    if b.ndim != 1 or W.shape != (n_inputs, len(b)):
        raise ValueError(
            f"init=(W, b) needs W of shape ({n_inputs}, m) and b of shape (m,); "
            f"got {W.shape} and {b.shape}."
        )
    return W.astype(float), b.astype(float)
