"""What the regressor and the classifier share: the path from a table to a fitted readout."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from . import checks, distributed, readout
from .activations import BOUNDS, Activation
from .alarm import RankWarning
from .batches import checked_batch, checked_inputs, weighted_rows
from .layers import HiddenLayers, Init, draw_layers, layer_widths
from .linalg.qr import Factor
from .linalg.rows import Rows, block_slices, piece_height
from .linalg.threads import parallel_map
from .memory import check_memory
from .repeats import Repeats
from .scaling import SCALINGS, ordinary_rows, squeezed_columns

# The scaling, the anchors and an RBM are fitted on at most this many rows, drawn at random.
SAMPLE_ROWS = 50_000


@dataclass(frozen=True)
class Targets:
    """The labels of one batch, the map from a block of them to T, and the rows' weights."""

    y: Any
    encode: Callable[[np.ndarray], np.ndarray]
    weights: Any
    earlier: Factor | None  # the rows seen before, with T laid out as ``encode`` does it


class BaseELM(BaseEstimator):
    _readout: readout.Readout
    _repeats: Repeats

    def __init__(
        self,
        n_hidden: int | tuple[int, ...] = 500,
        *,
        init: Init = "anchored",
        scale: float = 1.0,
        activation: Activation = "sigmoid",
        alpha: float | str = "loo",
        cutoff: float | None = None,
        input_scaling: str | None = "robust",
        fit_intercept: bool = True,
        direct_link: bool = False,
        progress: bool = False,
        random_state: checks.Seed = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.init = init
        self.scale = scale
        self.activation = activation
        self.alpha = alpha
        self.cutoff = cutoff
        self.input_scaling = input_scaling
        self.fit_intercept = fit_intercept
        self.direct_link = direct_link
        self.progress = progress
        self.random_state = random_state

    @classmethod
    def paper(cls, n_hidden: int | tuple[int, ...], **changes: Any) -> Self:
        """Return the model of Huang and Wang (2018), with any parameters changed.

        It has ``init="normal", alpha=0, input_scaling="minmax", fit_intercept=False``.
        """
        model = cls(
            n_hidden, init="normal", alpha=0, input_scaling="minmax", fit_intercept=False
        )
        return model.set_params(**changes)

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Draw the hidden layers and solve for the output weights. X may be a Dask array."""
        return self._learn(X, y, sample_weight, streaming=False)

    def hidden_matrix(self, X: ArrayLike) -> np.ndarray:
        """Return H, with a row for each row of X and a column for each unit or direct link."""
        return self._map_hidden(X, np.asarray)

    def leverage(self, X: ArrayLike) -> np.ndarray:
        """Return h(HᵀH + αI)†hᵀ for each row, where H is the training rows' hidden matrix.

        It needs no labels. At α = 0 it is the variance of the row's prediction, in units of the
        noise variance. Training rows score at most 1 over their weight; a row far above that is
        extrapolated. With an intercept, h and H are centred and 1/n is added.
        """
        check_is_fitted(self)
        return self._map_hidden(X, self._readout.path.leverage)

    def _targets(
        self, y: Any, weights: Any, earlier: Factor | None, streaming: bool, classes: Any
    ) -> Targets:
        raise NotImplementedError

    def _publish(self, beta: np.ndarray, intercept: np.ndarray) -> None:
        """Set ``coef_`` and ``intercept_`` in scikit-learn's shapes."""
        raise NotImplementedError

    def _learn(
        self, X: Any, y: Any, weights: Any, streaming: bool, classes: Any = None
    ) -> Self:
        """Check a batch, draw the layers unless a stream has them already, and solve."""
        widths = self._check_parameters()
        resuming = streaming and hasattr(self, "_readout")
        with checks.all_or_nothing(self):
            X, y, weights = checked_batch(self, X, y, weights, reset=not resuming)
            earlier = self._readout.factor if resuming else None
            targets = self._targets(y, weights, earlier, streaming, classes)
            X, y, weights = weighted_rows(X, targets.y, targets.weights)
            if earlier is not None:
                check_memory(earlier.n_rows + len(X), X.shape[1], (earlier.n_columns,))
                self._warn_of_lost_columns(X)
            elif len(X) == 0:
                raise ValueError(
                    "Every sample weight is zero: give some row a positive weight."
                )
            else:
                check_memory(len(X), X.shape[1], widths)
                self._draw(X, widths, streaming)
            hidden = self.hidden_layers_
            kind = distributed.DaskRows if distributed.is_dask(X) else Rows
            rows = kind(X, y, weights, hidden, targets.encode, hidden.n_columns, self.progress)
            self._solve(rows, targets.earlier, streaming)
        if self.report_.warning:
            warnings.warn(self.report_.warning, RankWarning, stacklevel=3)
        return self

    def _solve(self, rows: Rows, earlier: Factor | None, streaming: bool) -> None:
        """Factorise the rows, merge them with any earlier ones, and solve from the factor."""
        hidden, cleared = self.hidden_layers_, False
        factors = [] if earlier is None else [earlier]
        if len(rows):
            # The warning needs a second pass unless a screen clears the fit; "loo" always does.
            factor, cleared = readout.factorise(rows, not streaming and self.alpha != "loo")
            factors.append(factor)
        # With many rows to a unit, nothing can be memorised, copies or not.
        if isinstance(self.alpha, str) and 0 < len(rows) <= 20 * rows.m:
            self._repeats = self._repeats.after(np.asarray(rows.X), np.asarray(rows.y))
        if self.alpha == "loo" and self.input_scaling == "robust" and not streaming:
            rows = _without_gross_rows(rows, hidden)
        self._readout = readout.solve(
            reduce(Factor.merge, factors),
            None if streaming or cleared else rows,
            hidden,
            self._squeezed,
            copies=self._repeats.copies,
            alpha=self.alpha,
            cutoff=self.cutoff,
            intercept=bool(self.fit_intercept),
        )
        self.report_ = self._readout.report
        self.alpha_ = self.report_.alpha
        self._publish(*self._readout.path.coefficients())

    def _warn_of_lost_columns(self, X: Any) -> None:
        hidden = self.hidden_layers_
        for j in np.flatnonzero(np.isinf(hidden.spread)):
            if not np.allclose(np.asarray(X[:, j]), hidden.centre[j], rtol=1e-12, atol=0):
                warnings.warn(
                    f"Column {self._column_name(j)!r} now varies, but it was constant during fit "
                    "and is ignored. Call fit again, or start the stream with partial_fit.",
                    RankWarning,
                    stacklevel=4,
                )

    def _column_name(self, j: int | np.integer) -> Any:
        return self.feature_names_in_[j] if hasattr(self, "feature_names_in_") else int(j)

    def _draw(self, X: Any, widths: tuple[int, ...], streaming: bool) -> None:
        rng = checks.generator(self.random_state)
        if len(X) > SAMPLE_ROWS:
            X = X[np.sort(rng.spawn(1)[0].choice(len(X), SAMPLE_ROWS, replace=False))]
        # One layout for every kind of input, so that sums round alike.
        X = np.asfortranarray(X, dtype=float)
        self.hidden_layers_: HiddenLayers = draw_layers(
            X,
            widths,
            rng,
            init=self.init,
            scale=self.scale,
            input_scaling=self.input_scaling,
            activation=self.activation,
            direct_link=self.direct_link,
            more_to_come=streaming,
        )
        fragile = self.input_scaling in ("minmax", "standard")
        squeezed = squeezed_columns(X, self.hidden_layers_.spread) if fragile else []
        self._squeezed = [self._column_name(j) for j in squeezed]
        self._repeats = Repeats()

    def _map_hidden(self, X: Any, finish: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        check_is_fitted(self)
        X = checked_inputs(self, X, reset=False)
        hidden = self.hidden_layers_
        by_blocks = partial(_by_blocks, hidden, finish)
        if distributed.is_dask(X):
            return distributed.map_chunks(by_blocks, X, like=by_blocks(hidden.centre[None]))
        return by_blocks(X)

    def _check_parameters(self) -> tuple[int, ...]:
        checks.check_number("scale", self.scale, above=0)
        if not callable(self.activation):
            checks.check_choice("activation", self.activation, BOUNDS, "a function")
        if isinstance(self.alpha, str | None):
            checks.check_choice("alpha", self.alpha, ("loo", "gcv"), "a number")
        else:
            checks.check_number("alpha", self.alpha, at_least=0)
        checks.check_cutoff(self.cutoff)
        checks.check_choice("input_scaling", self.input_scaling, SCALINGS)
        for flag in ("fit_intercept", "direct_link", "progress"):
            checks.check_choice(flag, getattr(self, flag), (True, False))
        return layer_widths(self.n_hidden, self.init)


def _without_gross_rows(rows: Rows, hidden: HiddenLayers) -> Rows:
    """A gross row is fitted, but no ridge could predict it, so it has no vote on the ridge."""
    votes = ordinary_rows(rows.X, hidden.centre, hidden.spread).astype(float)
    if votes.all():
        return rows
    return replace(rows, weights=votes if rows.weights is None else votes * rows.weights)


def _by_blocks(hidden: HiddenLayers, finish: Callable, X: np.ndarray) -> np.ndarray:
    like = finish(hidden(X[:1]))
    result = np.empty((len(X), *like.shape[1:]), like.dtype)

    def fill(rows: slice) -> None:
        result[rows] = finish(hidden(X[rows]))

    list(parallel_map(fill, block_slices(len(X), 4 * piece_height(hidden.n_columns))))
    return result
