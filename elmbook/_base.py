"""What the regressor and the classifier share. ``_learn`` is the whole of a fit."""

import sys
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from . import method
from ._fit.choose_alpha import Problem
from ._fit.cv_folds import fold_labels
from ._fit.design import Design
from ._fit.factorise import factorise
from ._fit.readout import Readout
from ._fit.training_data import TrainingData
from ._inputs import validation
from ._inputs.row_blocks import Rows
from ._inputs.scaling import SCALINGS
from ._inputs.validation import check_choice, check_number
from ._result import LazyResult, Result, Unsolved
from ._utils import pickling
from ._utils.warning import warn
from ._warnings.at_predict import HARMLESS_VARIANCE, Checked, ExtrapolationCheck
from ._warnings.categories import ExtrapolationWarning
from ._warnings.in_rows import inspect_rows
from .diagnostics import Report
from .layers import BOUNDS, HiddenLayers, Init, draw_layers, layer_kind, layer_widths
from .linalg.qr import relative_cutoff
from .linalg.ridge import Solver


@dataclass(eq=False, repr=False)
class BaseELM(pickling.Stored, BaseEstimator):
    """What the regressor and the classifier share."""

    n_hidden: int | tuple[int, ...] | None = 500
    _: KW_ONLY
    init: Init = "anchored"
    scale: float = 1.0
    activation: method.Activation = "sigmoid"
    alpha: str | float | Sequence[float] | np.ndarray = "loo"
    cv: Any = None
    cutoff: float | None = None
    input_scaling: str | None = "robust"
    fit_intercept: bool = True
    direct_link: bool | str = "auto"
    progress: bool = False
    random_state: validation.Seed = None

    # Under scikit-learn's metadata routing, `groups` comes here unasked, as it does to a splitter.
    __metadata_request__fit = {"groups": True}
    __metadata_request__partial_fit = {"groups": False}

    _columns = None
    _target_columns = None
    _folded = False
    _result: LazyResult = field(init=False)

    @classmethod
    def paper(cls, n_hidden: int | tuple[int, ...], **changes: object) -> Self:
        """Return the model of Huang and Wang (2018), with any parameters changed.

        It has ``init="normal", alpha=0, input_scaling="minmax", fit_intercept=False``.
        """
        model = cls(
            n_hidden, init="normal", alpha=0, input_scaling="minmax", fit_intercept=False
        )
        return model.set_params(**changes)

    @classmethod
    def readout(cls, **changes: object) -> Self:
        """Return a model for a matrix from elsewhere, with any parameters changed.

        It has ``n_hidden=None, input_scaling=None``: no hidden layer and no scaling, so X is H.
        """
        return cls(None, input_scaling=None).set_params(**changes)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Draw the hidden layers and solve for the output weights. X may be a Dask array.

        ``sample_weight`` multiplies each row's squared error. ``groups`` has a label for each
        row: rows that share one are held out together when α is chosen.
        """
        return self._learn(X, y, sample_weight, groups)

    @property
    def coef_(self) -> np.ndarray:
        beta, _ = self._solved().readout.coefficients
        return self._by_output(beta.T)

    @property
    def intercept_(self) -> np.ndarray:
        _, intercept = self._solved().readout.coefficients
        return self._by_output(intercept)

    @property
    def alpha_(self) -> float | np.ndarray:
        readout = self._solved().readout
        alphas = readout.path.alphas[readout.chosen]
        return float(alphas[0]) if self._classifier or len(alphas) == 1 else alphas

    @property
    def ridge_path_(self) -> pd.DataFrame:
        return pd.DataFrame(self._solved().scored, columns=["alpha", "dof", "error"], copy=True)

    @property
    def report_(self) -> Report:
        return self._solved().report

    def hidden_matrix(self, X: ArrayLike) -> np.ndarray:
        """Return H, with a row for each row of X and a column for each unit or direct link."""
        return self._map_hidden(X, lambda _, H: H)

    def leverage(self, X: ArrayLike) -> np.ndarray:
        """Return h(HᵀH + αI)†hᵀ for each row, where H is the training rows' hidden matrix.

        It needs no labels. Here α is ``alpha_``, or the smallest of several. At α = 0 the
        leverage is the variance of the row's prediction, in units of the noise variance. With an
        intercept, h and H are centred and 1/n is added.

        Rows that were fitted score at most 1 over their weight. With sample weights, multiply by a
        typical weight: a row that then scores well above 1 is extrapolated. At α = 0, the part
        of h that no training row spans counts for nothing here, though ``predict`` warns of it.
        """
        return self._map_hidden(
            X, lambda model, H: method.leverage(model._solved().readout.path, H)
        )

    def _learn(
        self,
        X: Any,
        y: Any,
        weights: Any,
        groups: Any,
        streaming: bool = False,
        classes: Any = None,
    ) -> Self:
        model = copy(self)  # it is kept only at the end, so a fit that fails changes nothing
        model._check_parameters()
        data = model._training_data(X, y, weights, groups, streaming, classes)
        if not data.earlier:
            model._draw_layers(data)
        design = model._design(data)
        alpha = model._alphas(design)
        factors = factorise(data, design)
        solver = Solver(bool(model.fit_intercept), model.cutoff)
        problem = Problem(factors, design, solver, alpha, None if streaming else data)
        index = getattr(X, "index", None)
        findings = inspect_rows(data, design, model.input_scaling, index, model._column_names)
        kind = layer_kind(model.init) if design.hidden.layers else "none"
        model._result = LazyResult(Unsolved(problem, findings, kind))
        # A stream waits, unless this batch has an outlier to warn of while its rows have names.
        if not streaming or findings.outlier_names:
            model._result.get()
        model._record_ranges(data)
        self.__dict__ = model.__dict__
        return self

    def _solved(self) -> Result:
        if "_result" not in vars(self):
            check_is_fitted(self, "_result")
        return self._result.get()

    def _check_parameters(self) -> None:
        layer_widths(self.n_hidden, self.init)
        relative_cutoff(self.cutoff, (1, 1))
        validation.check_seed(self.random_state)
        check_number("scale", self.scale, min_val=0, include_boundaries="neither")
        if not callable(self.activation):
            check_choice("activation", self.activation, BOUNDS, "a function")
        check_choice("input_scaling", self.input_scaling, SCALINGS)
        check_choice("direct_link", self.direct_link, ("auto", True, False))
        for flag in ("fit_intercept", "progress"):
            check_choice(flag, getattr(self, flag), (True, False))

    def _training_data(
        self, X: Any, y: Any, weights: Any, groups: Any, streaming: bool, classes: Any
    ) -> TrainingData:
        """Open the rows, take a sample of them, and refuse what cannot be fitted."""
        if y is None:
            raise ValueError("An ELM requires y to be passed, but the target y is None.")
        folded = self.cv is not None or groups is not None
        if streaming and (folded or (self._folded and isinstance(self.alpha, str))):
            raise ValueError(
                "partial_fit keeps no rows, so it cannot hold out folds or groups. Choose "
                "alpha with fit, call set_params(cv=None, alpha=model.alpha_), and go on "
                "without groups."
            )
        self._folded = folded
        earlier = self._result.factor if streaming and hasattr(self, "_result") else None
        rows = self._open(X, y, 1.0 if weights is None else weights, reset=earlier is None)
        rows, earlier = self._read_targets(rows, earlier, streaming, classes)
        sample = rows.sample()
        if earlier is None and len(sample.X) == 0:
            raise ValueError("Every sample weight is zero: give some row a positive weight.")
        labels = None
        if folded:
            given = X if rows.in_memory else rows.X
            labels = fold_labels(self.cv, groups, given, np.asarray(rows.y), self._classifier)
        return TrainingData(rows, sample, earlier, streaming, labels)

    def _open(self, X: Any, y: Any = None, weights: Any = None, *, reset: bool) -> Rows:
        """Check the arrays together. Memory or Dask is decided here, and nowhere else."""
        if "dask.array" in sys.modules and isinstance(X, sys.modules["dask.array"].Array):
            from ._inputs.dask_blocks import DaskRows

            rows = DaskRows.of(X, y, weights, self.progress)
            validation.check_inputs(self, np.zeros((1, X.shape[1])), reset=reset)
            return rows
        X = validation.check_inputs(self, X, reset=reset)
        if y is None:
            return Rows(X)
        y = validation.as_array(y, "y")
        weights = np.broadcast_to(weights, len(X)) if np.isscalar(weights) else weights
        weights = validation.check_weights(weights)
        validation.check_same_length(X=X, y=y, sample_weight=weights)
        return Rows(X, y, weights, self.progress)

    def _draw_layers(self, data: TrainingData) -> None:
        widths = layer_widths(self.n_hidden, self.init)
        validation.check_memory(len(data.rows.X), max(widths, default=self.n_features_in_))
        self.hidden_layers_ = draw_layers(
            np.asfortranarray(data.sample.X, float),  # so that all sums round alike
            widths,
            self.random_state,
            init=self.init,
            scale=self.scale,
            input_scaling=self.input_scaling,
            activation=self.activation,
            direct_link=self._has_links(widths),
            more_to_come=data.streaming,
        )

    def _has_links(self, widths: tuple[int, ...]) -> bool:
        if self.direct_link != "auto":
            return bool(self.direct_link)
        if layer_kind(self.init) != "anchored":
            return False
        # It takes several units for each input to imitate even a linear rule.
        too_few_units = min(widths, default=0) < 5 * self.n_features_in_
        return not self._classifier or (too_few_units and isinstance(self.alpha, str))

    def _design(self, data: TrainingData) -> Design:
        n_targets = len(self.classes_) if self._classifier else np.prod(data.rows.y.shape[1:])
        return Design(self.hidden_layers_, int(n_targets), self._classifier)

    def _alphas(self, design: Design) -> str | np.ndarray:
        """Return how α is to be chosen, or the given α of each target."""
        if isinstance(self.alpha, str):
            check_choice("alpha", self.alpha, ("gcv", "loo"), "a number")
            return self.alpha
        several = not design.classifier and np.shape(self.alpha) == (design.n_targets,)
        for alpha in np.ravel(self.alpha) if several else [self.alpha]:
            check_number("alpha, unless it has one for each target,", alpha, min_val=0)
        return np.full(design.n_targets, self.alpha, float)

    def _record_ranges(self, data: TrainingData) -> None:
        """Keep each column's least and greatest value, so that a warning can name a column."""
        X = np.vstack([data.sample.X, self._ranges]) if data.earlier else data.sample.X
        self._ranges: np.ndarray = np.array([X.min(axis=0), X.max(axis=0)])

    @property
    def _classifier(self) -> bool:
        return isinstance(self, ClassifierMixin)

    @property
    def _column_names(self) -> Sequence:
        return self._columns or range(self.n_features_in_)

    def _map_hidden(self, X: ArrayLike, finish: Callable, checked: bool = False) -> np.ndarray:
        """Return ``finish(model, H)`` for blocks of H. If ``checked``, warn of unusual rows."""
        model = copy(self)  # another thread may refit this one meanwhile
        check = model._solved().check
        rows = model._open(X, reset=False)
        check = check if checked and rows.in_memory else None
        blocks = []

        def answer(X: np.ndarray) -> np.ndarray:
            H = model.hidden_layers_(X)
            if check:
                blocks.append(Checked(X, check.inflation(H)))
            return finish(model, H)

        result = rows.map(answer, model.hidden_layers_.n_columns)
        text = check and check.warning(blocks, model._ranges, model._column_names)
        if text and not model._fallback_copes(rows):
            warn(text, ExtrapolationWarning)
        return result

    def _fallback_copes(self, rows: Rows) -> bool:
        """Say whether the predictive variance of unusual rows is still that of a good fit."""
        readout = self._solved().readout
        if not readout.validated:
            return False
        hidden = self.hidden_layers_
        deviations = rows.map(
            lambda X: readout.standard_deviations(hidden(X)), hidden.n_columns
        )
        variances = (deviations**2).mean(axis=0)
        return self._result.factor.worst_error(variances, self._classifier) < HARMLESS_VARIANCE

    def _pack(self, state: pickling.State) -> pickling.State:
        if state.pop("_result", None):
            readout, state["_scored"], state["report_"], check = self._solved()
            state["hidden_layers_"] = pickling.plain(self.hidden_layers_)
            state["_readout"] = pickling.plain(readout) | {
                "path": pickling.plain(readout.path),
                "fallback": readout.fallback and tuple(readout.fallback),
            }
            state["_check"] = check and pickling.plain(check)
        return state

    def _unpack(self, state: pickling.State, version: int) -> pickling.State:
        state = pickling.migrate_estimator(state, version)
        if stored := state.pop("_readout", None):
            stored["path"] = method.RidgePath(**stored["path"])
            stored["fallback"] = stored["fallback"] and method.Fallback(*stored["fallback"])
            check = state.pop("_check")
            check = check and ExtrapolationCheck(**check)
            result = Result(
                Readout(**stored), state.pop("_scored"), state.pop("report_"), check
            )
            state["_result"] = LazyResult(result)
            state["hidden_layers_"] = HiddenLayers(**state["hidden_layers_"])
        return state
