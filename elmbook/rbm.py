"""A restricted Boltzmann machine, trained by contrastive divergence."""

from copy import copy, deepcopy
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ._inputs import validation
from ._inputs.scaling import fit_scaling
from ._utils.pickling import State, Stored
from ._utils.threads import progress_bar
from .method import hidden_layer


class Machine(NamedTuple):
    """The weights W, the visible biases a, the hidden biases b, and the kind of visible unit."""

    W: np.ndarray
    a: np.ndarray
    b: np.ndarray
    bernoulli: bool


def contrastive_divergence(
    machine: Machine, data: np.ndarray, k: int, rng: Generator
) -> tuple[tuple[np.ndarray, ...], float]:
    """Return CD-k's gradients for W, a and b, and the rows' squared reconstruction error."""
    data_hidden = hidden_means(machine, data)
    sample = visible_means(machine, coin_flips(data_hidden, rng))
    error = float(((data - sample) ** 2).sum())
    for _ in range(k - 1):
        hidden = hidden_means(machine, draw_visible(machine, sample, rng))
        sample = visible_means(machine, coin_flips(hidden, rng))
    # The last step keeps the means, which is less noisy than drawing from them.
    sample_hidden = hidden_means(machine, sample)
    for_W = (data.T @ data_hidden - sample.T @ sample_hidden) / len(data)
    for_a = data.mean(axis=0) - sample.mean(axis=0)
    for_b = data_hidden.mean(axis=0) - sample_hidden.mean(axis=0)
    return (for_W, for_a, for_b), error


def hidden_means(machine: Machine, V: np.ndarray) -> np.ndarray:
    return hidden_layer(V, machine.W, machine.b, "sigmoid")


def visible_means(machine: Machine, hidden: np.ndarray) -> np.ndarray:
    field = hidden @ machine.W.T + machine.a
    return expit(field) if machine.bernoulli else field


def draw_visible(machine: Machine, means: np.ndarray, rng: Generator) -> np.ndarray:
    if machine.bernoulli:
        return coin_flips(means, rng)
    return means + rng.standard_normal(means.shape)


def coin_flips(probabilities: np.ndarray, rng: Generator) -> np.ndarray:
    draws = rng.random(probabilities.shape)
    return np.less(draws, probabilities, out=draws)


def _offspring(rng: Generator) -> Generator:
    """Return a new generator that depends only on the state of this one."""
    bits: Any = rng.bit_generator
    # Spawning looks only at the seed, which is right only if the state has not moved from it.
    if bits.seed_seq is not None and repr(type(bits)(bits.seed_seq).state) == repr(bits.state):
        return rng.spawn(1)[0]
    return np.random.default_rng(rng.integers(2**63))


@dataclass(eq=False, repr=False)
class RBM(Stored, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A restricted Boltzmann machine with binary hidden units, trained by CD-k.

    With visible values v and hidden states h, the energy is −vWhᵀ − a·v − b·h for Bernoulli
    units. Gaussian units have ½‖v − a‖² in place of −a·v, and v is the standardised input.

    Parameters
    ----------
    n_hidden : int
        The number of hidden units. As the ``init`` of an ELM, it takes that ELM's width.
    visible : "auto", "bernoulli" or "gaussian"
        Bernoulli units need inputs in [0, 1]. "auto" takes them when it can.
    n_epochs, batch_size : int
        Passes over the shuffled rows, and rows for each update.
    cd_steps : int
        The k of CD-k: Gibbs steps from the data to the model's own sample.
    learning_rate, momentum, weight_decay : float
        Each step is ``momentum·last_step + learning_rate·(gradient − weight_decay·W)``.
    scale : float
        The standard deviation of the first weights.
    progress : bool
        Show a progress bar.
    random_state : int, Generator, RandomState or None
        Fixes the first weights, the shuffling and every draw.

    Attributes
    ----------
    weights_, visible_bias_, hidden_bias_ : ndarray
        W (d × m), a and b.
    reconstruction_errors_ : list of float
        For each epoch, the mean squared gap between a row and its one-step reconstruction.
    """

    n_hidden: int = 100
    _: KW_ONLY
    visible: str = "auto"
    n_epochs: int = 10
    batch_size: int = 100
    cd_steps: int = 1
    learning_rate: float = 0.01
    momentum: float = 0.5
    weight_decay: float = 1e-4
    scale: float = 0.01
    progress: bool = False
    random_state: validation.Seed = None

    _columns = None

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train from new weights for ``n_epochs``."""
        return self._learn(X, self.n_epochs, restart=True)

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train for one more epoch."""
        return self._learn(X, 1, restart=not hasattr(self, "weights_"))

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return the probability that each hidden unit is on."""
        V = self._visible_values(X)
        return hidden_means(self._machine, V)

    def gibbs(self, X: ArrayLike) -> np.ndarray:
        """Take one step of the Gibbs chain from each row. Each call draws anew.

        It returns an array, or a pandas table if ``transform`` is set to return one.
        """
        hidden = self.transform(X)
        means = visible_means(self._machine, coin_flips(np.asarray(hidden), self._rng))
        drawn = draw_visible(self._machine, means, self._rng)
        drawn = drawn * np.where(self._constant, 0, self._spread) + self._centre
        if isinstance(hidden, pd.DataFrame):
            return pd.DataFrame(drawn, hidden.index, self._columns)
        return drawn

    def free_energy(self, X: ArrayLike) -> np.ndarray:
        """Return F(v) for each row, where the model's probability of v is exp(−F(v)) / Z."""
        V = self._visible_values(X)
        a = self.visible_bias_
        own = -V @ a if self.visible_ == "bernoulli" else ((V - a) ** 2).sum(axis=1) / 2
        return own - np.logaddexp(0, V @ self.weights_ + self.hidden_bias_).sum(axis=1)

    def as_layer(self) -> tuple[np.ndarray, np.ndarray]:
        """Return (W, b) such that ``transform(X)`` is the sigmoid of XW + b."""
        check_is_fitted(self)
        W = self.weights_ / self._spread[:, None]
        return W, self.hidden_bias_ - self._centre @ W

    @property
    def _machine(self) -> Machine:
        bernoulli = self.visible_ == "bernoulli"
        return Machine(self.weights_, self.visible_bias_, self.hidden_bias_, bernoulli)

    def _learn(self, X: ArrayLike, n_epochs: int, restart: bool) -> Self:
        model = copy(self)  # so that a run that fails changes nothing
        model._check_parameters()
        X = validation.check_inputs(model, X, reset=restart).astype(float, copy=False)
        in_unit_range = X.min() >= -1e-6 and X.max() <= 1 + 1e-6
        if restart:
            model._start(X, in_unit_range)
        if model.visible_ == "bernoulli" and not in_unit_range:
            raise ValueError(
                "Bernoulli units need X in [0, 1]. Scale it, or set visible='gaussian'."
            )
        with np.errstate(over="ignore", invalid="ignore"):
            model._train((X - model._centre) / model._spread, n_epochs)
        self.__dict__ = model.__dict__
        return self

    def _unpack(self, state: State, version: int) -> State:
        if version == 1 and "_spread" in state:  # a constant column was scaled by its own size
            state["_constant"] = state["_spread"] == np.abs(state["_centre"])
        return state

    def _train(self, V: np.ndarray, n_epochs: int) -> None:
        self._constant: np.ndarray = self._constant & (np.abs(V).max(axis=0) < 1e-6)
        self._rng: Generator = deepcopy(self._rng)
        cuts = range(self.batch_size, len(V), self.batch_size)
        with progress_bar("RBM" if self.progress else None, n_epochs) as advance:
            for _ in range(n_epochs):
                batches = np.split(self._rng.permutation(V), cuts)
                error = sum(self._update(batch) for batch in batches) / V.size
                if not error < 1e6:
                    raise ValueError("The RBM diverged. Lower learning_rate or momentum.")
                self.reconstruction_errors_: list[float] = [*self.reconstruction_errors_, error]
                advance(1)

    def _start(self, X: np.ndarray, in_unit_range: bool) -> None:
        self.visible_ = self.visible
        if self.visible == "auto":
            self.visible_ = "bernoulli" if in_unit_range else "gaussian"
        scaling = "standard" if self.visible_ == "gaussian" else None
        self._centre, self._spread = fit_scaling(X, scaling, more_to_come=True)
        self._rng = _offspring(validation.generator(self.random_state))
        self.weights_ = self.scale * self._rng.standard_normal((X.shape[1], self.n_hidden))
        self.visible_bias_ = np.zeros(X.shape[1])
        self.hidden_bias_ = np.zeros(self.n_hidden)
        self._constant = np.full(X.shape[1], self.visible_ == "gaussian")
        self._steps = [np.zeros(1)] * 3
        self._n_features_out = self.n_hidden
        self.reconstruction_errors_ = []

    def _update(self, data: np.ndarray) -> float:
        """Take one CD-k step, and return the batch's squared reconstruction error."""
        machine = self._machine
        (for_W, for_a, for_b), error = contrastive_divergence(
            machine, data, self.cd_steps, self._rng
        )
        gradients = for_W - self.weight_decay * machine.W, for_a, for_b
        self._steps = [
            self.momentum * step + self.learning_rate * gradient
            for step, gradient in zip(self._steps, gradients, strict=True)
        ]
        step_W, step_a, step_b = self._steps
        self.weights_ = machine.W + step_W
        self.visible_bias_ = machine.a + step_a
        self.hidden_bias_ = machine.b + step_b
        return error

    def _visible_values(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return (validation.check_inputs(self, X, reset=False) - self._centre) / self._spread

    def _check_parameters(self) -> None:
        validation.check_choice("visible", self.visible, ("auto", "bernoulli", "gaussian"))
        for name in ("n_hidden", "batch_size", "cd_steps"):
            validation.check_number(name, getattr(self, name), min_val=1, whole=True)
        validation.check_number("n_epochs", self.n_epochs, min_val=0, whole=True)
        rate = self.learning_rate
        validation.check_number("learning_rate", rate, min_val=0, include_boundaries="neither")
        validation.check_number("momentum", self.momentum, min_val=0, max_val=1)
        validation.check_number("weight_decay", self.weight_decay, min_val=0)
        validation.check_number("scale", self.scale, min_val=0)
