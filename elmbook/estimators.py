"""The scikit-learn face: the regressor and the classifier."""

import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from . import method
from ._fit.choose_alpha import Solution, Table, choose, factorise
from ._fit.cv_folds import roles_in_folds
from ._fit.factorise import Design
from ._fit.readout import Readout
from ._inputs import class_labels, validation
from ._inputs.row_blocks import Rows
from ._inputs.scaling import SCALINGS
from ._utils import pickling
from ._warnings.at_fit import Review
from ._warnings.at_predict import Watch, watch_over
from .layers import BOUNDS, HiddenLayers, Init, draw_layers, layer_kind, layer_widths
from .linalg.qr import Factor
from .linalg.ridge import Solver


@dataclass(eq=False, repr=False)
class BaseELM(pickling.Stored, BaseEstimator):
    """What the regressor and the classifier share."""

    n_hidden: int | tuple[int, ...] | None = 500
    _: KW_ONLY
    init: Init = "anchored"
    scale: float = 1.0
    activation: method.Activation = "sigmoid"
    alpha: str | float | Sequence[float] | np.ndarray = "gcv"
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
    _watch = None
    _folded = False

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
        row: rows that share one are held out together when the ridge is chosen.
        """
        return self._learn(X, y, sample_weight, groups)

    @property
    def ridge_path_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return pd.DataFrame(self._scored, columns=["alpha", "dof", "error"], copy=True)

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
        return self._map_hidden(X, lambda model, H: method.leverage(model._readout.path, H))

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
        table = model._validate(X, y, weights, groups, streaming, classes)
        design = model._draw(table)
        factors = factorise(table, design)
        solver = Solver(bool(model.fit_intercept), model.cutoff)
        solution = choose(table, design, factors, solver, model._ridges(design))
        model._report(table, design, solution, row_names=getattr(X, "index", None))
        if model.report_.warning:
            warnings.warn(model.report_.warning, validation.RankWarning, stacklevel=3)
        self.__dict__ = model.__dict__
        return self

    def _validate(
        self, X: Any, y: Any, weights: Any, groups: Any, streaming: bool, classes: Any
    ) -> Table:
        """Open the rows, take a sample of them, and refuse what cannot be fitted."""
        self._check_parameters()
        if y is None:
            raise ValueError("An ELM requires y to be passed, but the target y is None.")
        folded = self.cv is not None or groups is not None
        if streaming and (folded or (self._folded and isinstance(self.alpha, str))):
            raise ValueError(
                "partial_fit keeps no rows, so it cannot hold out folds or groups. Choose the "
                "ridge with fit, call set_params(cv=None, alpha=model.alpha_), and go on "
                "without groups."
            )
        self._folded = folded
        earlier = self.report_._factor if streaming and hasattr(self, "report_") else None
        rows = self._open(X, y, 1.0 if weights is None else weights, reset=earlier is None)
        rows, earlier = self._read_targets(rows, earlier, streaming, classes)
        sample, roles = rows.sample(), None
        if earlier is None and len(sample.X) == 0:
            raise ValueError("Every sample weight is zero: give some row a positive weight.")
        if folded:
            given = X if rows.in_memory else rows.X
            roles = roles_in_folds(self.cv, groups, given, np.asarray(rows.y), self._pooled)
        return Table(rows, sample, earlier, streaming, roles)

    def _check_parameters(self) -> None:
        validation.check_number("scale", self.scale, min_val=0, include_boundaries="neither")
        if not callable(self.activation):
            validation.check_choice("activation", self.activation, BOUNDS, "a function")
        validation.check_choice("input_scaling", self.input_scaling, SCALINGS)
        validation.check_choice("direct_link", self.direct_link, ("auto", True, False))
        for flag in ("fit_intercept", "progress"):
            validation.check_choice(flag, getattr(self, flag), (True, False))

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
        weights = np.broadcast_to(weights, len(X)) if np.isscalar(weights) else weights
        y, weights = validation.as_array(y, "y"), validation.check_weights(weights)
        validation.check_same_length(X=X, y=y, sample_weight=weights)
        return Rows(X, y, weights, self.progress)

    def _draw(self, table: Table) -> Design:
        """Draw the hidden layers on the sample, unless an earlier batch has."""
        if not table.earlier:
            widths = layer_widths(self.n_hidden, self.init)
            validation.check_memory(len(table.rows.X), max(widths, default=self.n_features_in_))
            automatic = layer_kind(self.init) == "anchored" and not self._pooled
            self.hidden_layers_ = draw_layers(
                np.asfortranarray(table.sample.X, float),  # so that all sums round alike
                widths,
                self.random_state,
                init=self.init,
                scale=self.scale,
                input_scaling=self.input_scaling,
                activation=self.activation,
                direct_link=automatic if self.direct_link == "auto" else bool(self.direct_link),
                more_to_come=table.streaming,
            )
        t = len(self.classes_) if self._pooled else int(np.prod(table.rows.y.shape[1:]))
        return Design(self.hidden_layers_, t, self._pooled)

    def _ridges(self, design: Design) -> str | np.ndarray:
        """Return how the ridges are to be chosen, or the given ridge of each target."""
        if isinstance(self.alpha, str):
            validation.check_choice("alpha", self.alpha, ("gcv", "loo"), "a number")
            return self.alpha
        several = not design.pooled and np.shape(self.alpha) == (design.t,)
        for alpha in np.ravel(self.alpha) if several else [self.alpha]:
            validation.check_number(
                "alpha, unless it has one for each target,", alpha, min_val=0
            )
        return np.full(design.t, self.alpha, float)

    def _report(self, table: Table, design: Design, solution: Solution, row_names: Any) -> None:
        """Keep the solution, look it over, and set the attributes."""
        readout, (X, _, _, numbers) = solution.readout, table.sample
        kind = layer_kind(self.init) if design.hidden.layers else "none"
        rows = (row_names[numbers] if isinstance(row_names, pd.Index) else numbers).tolist()
        columns = self._columns or range(self.n_features_in_)
        review = Review(table, design, solution, kind, self.input_scaling, rows, columns)
        self.report_, self._watch = review.report(), watch_over(review)
        self._readout, self._scored = readout, solution.scored
        alphas = readout.path.alphas[readout.chosen]
        self.alpha_ = float(alphas[0]) if design.pooled or design.t == 1 else alphas
        self._set_coefficients(*readout.coefficients())
        X = np.vstack([X, self._seen]) if table.earlier else X
        self._seen: np.ndarray = np.array([X.min(axis=0), X.max(axis=0)])

    @property
    def _pooled(self) -> bool:
        return isinstance(self, ClassifierMixin)

    def _map_hidden(self, X: ArrayLike, finish: Callable, watched: bool = False) -> np.ndarray:
        """Return ``finish(model, H)`` for blocks of H, and warn if the rows are ``watched``."""
        model = copy(self)  # another thread may refit this one meanwhile
        check_is_fitted(model)
        hidden, rows, blocks = model.hidden_layers_, model._open(X, reset=False), []
        watch = model._watch if watched and rows.in_memory else None

        def answer(X: np.ndarray) -> np.ndarray:
            H = hidden(X)
            if watch:
                blocks.append((X, watch.inflation(H)))
            return finish(model, H)

        result = rows.map(answer, hidden.n_columns)
        names = model._columns or range(model.n_features_in_)
        if watch and (text := watch.warning(blocks, model._seen, names)):
            warnings.warn(text, validation.ExtrapolationWarning, stacklevel=3)
        return result

    def _pack(self, state: pickling.State) -> pickling.State:
        for name in {"hidden_layers_", "_watch", "_readout"} & state.keys():
            state[name] = dict(vars(state[name]))
        if "_readout" in state:
            state["_readout"]["path"] = vars(state["_readout"]["path"])
        return state

    def _unpack(self, state: pickling.State, version: int) -> pickling.State:
        state = pickling.migrate_estimator(state, version)
        if "_readout" in state:
            path = method.RidgePath(**state["_readout"]["path"])
            state["_readout"] = Readout(**state["_readout"] | {"path": path})
            state["hidden_layers_"] = HiddenLayers(**state["hidden_layers_"])
        if "_watch" in state:
            state["_watch"] = Watch(**state["_watch"])
        return state


class ELMRegressor(MultiOutputMixin, RegressorMixin, BaseELM):
    """An Extreme Learning Machine for one or many numeric targets.

    A fixed hidden layer gives H = g(XW + b), and the output weights β minimise
    ‖Hβ − T‖² + α‖β‖². By default ``fit`` validates the ridge α, and ``predict`` raises it for
    each query that is unlike the training rows. A fit that looks unsafe gives a
    :class:`RankWarning`, and a prediction that looks unsafe an :class:`ExtrapolationWarning`.

    Parameters
    ----------
    n_hidden : int, tuple of int or None
        The number of units. A tuple stacks layers, each initialised on the output of the last.
        None means no hidden layer.
    init : "anchored", "normal", "uniform", "student_t", "rbm", an RBM, or (W, b)
        "anchored" makes each unit turn at a random training row. The next three draw every
        weight and bias independently; Student's t has three degrees of freedom. An RBM is
        cloned and trained on the scaled inputs, and "rbm" is one with its defaults and a rate
        that suits the width. A given W is d × m, applies to the scaled
        inputs and sets the width.
    scale : float
        The spread of the draws: the standard deviation for "normal", the half-width for
        "uniform", and a multiplier for "student_t" and "anchored". An RBM or a given W ignores it.
    activation : "sigmoid", "tanh", "relu" or a function
        The function g, applied to each entry.
    alpha : "gcv", "loo", float, or a float for each target
        The ridge. "gcv" chooses it by generalised cross-validation, and "loo" by exact
        leave-one-out; a query may then get a larger one. A given ridge serves every query, so
        that a prediction is just Hβ plus the intercept. At 0 the readout is the pseudoinverse.
    cv : int, splitter, list of folds or None
        Held-out folds, as in scikit-learn, which then choose the ridge in place of "gcv" or
        "loo", or score a given one. Use ``TimeSeriesSplit`` for a forecast. With ``groups``, an
        integer deals them into that many folds, and None into five.
    cutoff : float or None
        Singular values at most ``cutoff`` times the largest count as zero. None means
        max(n, m) times the machine epsilon.
    input_scaling : "robust", "minmax", "standard" or None
        "robust" standardises by the mean and deviation of each column with its outer 1% at
        each end pulled in, so that a gross value cannot squeeze the rest. "minmax" maps each
        column to [0, 1], and "standard" gives it mean 0 and deviation 1.
    fit_intercept : bool
        Add a constant term, which is never penalised.
    direct_link : "auto" or bool
        Append the scaled inputs to H, which makes an RVFL network. "auto" does so for a regression
        on anchored units. Beside anchored units the links are multiplied by 0.5·√(m/d), for m
        units and d inputs that vary, so that a rising ridge removes the straight line last.
    progress : bool
        Show a progress bar for each pass over the rows.
    random_state : int, Generator, RandomState or None
        Fixes the hidden layers.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        βᵀ at ``alpha_``, with a row for each target (a vector if y is one) and a column for each
        unit and then each direct link; and the constant terms.
    alpha_ : float or ndarray
        The ridge that was validated or given. Several targets have one each.
    ridge_path_ : DataFrame
        The ridges that were scored: ``alpha``, its degrees of freedom ``dof``, and the ``error``
        by which it was judged, as a multiple of the variance, averaged over the targets.
    report_ : Report
        The conditioning of the training rows' hidden matrix.
    hidden_layers_ : callable
        The map from X to H. Its ``layers`` are the pairs (W, b), and its ``centre`` and
        ``spread`` are the input scaling.
    """

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: None = None,
    ) -> Self:
        """Add rows, and solve as if all the rows so far had come at once.

        The first batch fixes the scaling, the anchors and any RBM, so make it a fair sample.
        Later changes to the layer's parameters have no effect. Pass each row once: there are
        no epochs. Rows are not kept, so ``alpha="loo"`` becomes GCV, and ``cv`` and ``groups``
        are refused. A batch that fails changes nothing.
        """
        return self._learn(X, y, sample_weight, groups, streaming=True)

    def predict(
        self, X: ArrayLike, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Return the prediction for each row, which depends on that row alone.

        With ``return_std``, also return the standard deviation of a new target about it, noise
        included. A Dask array gives lazy Dask arrays.
        """
        if not return_std:
            return self._map_hidden(X, _predictions, watched=True)
        both = self._map_hidden(X, _with_deviations, watched=True)
        t = both.shape[1] // 2
        return (both[:, 0], both[:, 1]) if self._vector_target else (both[:, :t], both[:, t:])

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return R², averaged over the targets: 1 is perfect, and 0 no better than their mean."""
        y = validation.as_array(y, "y")
        validation.check_order(y, self._target_columns, "y")
        return super().score(X, y, sample_weight)

    def _read_targets(self, rows: Rows, earlier: Factor | None, *_: object) -> tuple:
        if earlier is None:
            self._target_columns: Any = validation.column_names(rows.y)
            self._vector_target = rows.y.ndim == 1
        elif np.prod(rows.y.shape[1:]) != earlier.T.shape[1]:
            raise ValueError(
                f"y must have {earlier.T.shape[1]} columns, as in earlier batches."
            )
        validation.check_order(rows.y, self._target_columns, "y")
        like = np.empty((0,) * rows.y.ndim)
        y = rows.of_y(lambda y: validation.check_table(y, "y", vector_ok=True), like)
        return replace(rows, y=y), earlier

    def _set_coefficients(self, beta: np.ndarray, intercept: np.ndarray) -> None:
        chosen = 0 if self._vector_target else slice(None)
        self.coef_, self.intercept_ = beta.T[chosen], intercept[chosen]


@dataclass(eq=False, repr=False)
class ELMClassifier(ClassifierMixin, BaseELM):
    """An Extreme Learning Machine for labels of any kind.

    It regresses on one indicator column for each class, and predicts the class that scores
    highest. All the columns share their ridges. It has the parameters and attributes of
    :class:`ELMRegressor`, and these.

    Parameters
    ----------
    class_weight : dict, "balanced" or None
        Multiplies the weight of each row by that of its class. "balanced" gives every class
        the same total weight; it needs all the rows at once, so ``partial_fit`` refuses it.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted. ``coef_`` has a row for each; for two classes it has one row, the
        second class's less the first's.
    """

    class_weight: Mapping | str | None = field(default=None, kw_only=True)

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: None = None,
    ) -> Self:
        """Add rows, as :meth:`ELMRegressor.partial_fit` does.

        A new class may appear in any batch. ``classes`` is optional, and reserves their columns.
        """
        return self._learn(X, y, sample_weight, groups, streaming=True, classes=classes)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return a score for each class; for two classes, one that is positive for the second."""
        return self._map_hidden(X, _decisions, watched=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the label that scores highest. A Dask array gives a lazy Dask array."""
        return self._map_hidden(X, _labels, watched=True)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the share of the rows whose label is predicted."""
        both = (
            class_labels.plain(class_labels.one_column(y)),
            class_labels.plain(np.asarray(self.predict(X))),
        )
        return accuracy_score(*both, sample_weight=sample_weight)

    def _read_targets(
        self, rows: Rows, earlier: Factor | None, streaming: bool, classes: Any
    ) -> tuple:
        """Number the classes, and weigh them."""
        like = np.empty(0, getattr(rows.y, "dtype", object))
        rows = replace(rows, y=rows.of_y(class_labels.one_column, like))
        totals = replace(rows, X=rows.y).gather(
            class_labels.weight_by_label, class_labels.added, "Classes"
        )
        known = [] if earlier is None else [self.classes_]
        promised = [] if classes is None else [class_labels.distinct(np.array([*classes]))]
        found = np.array([*totals], rows.y.dtype)
        self.classes_: np.ndarray = class_labels.united(found, *known, *promised)
        number = pd.Index(self.classes_).get_indexer
        if earlier is not None:
            earlier = earlier.with_targets_at(number(known[0]), len(self.classes_))
        rows = replace(rows, y=rows.of_y(number, np.empty(0, int)))
        if self.class_weight is not None:
            if streaming and str(self.class_weight) == "balanced":
                raise ValueError("partial_fit cannot balance unseen rows: give a dict.")
            totals = {label: totals.get(label, 0) for label in self.classes_.tolist()}
            each = class_labels.class_weights(
                self.class_weight, totals, streaming and not promised
            )
            rows = replace(rows, weights=rows.weights * rows.of_y(each.take, np.empty(0)))
        return rows, earlier

    def _set_coefficients(self, beta: np.ndarray, intercept: np.ndarray) -> None:
        self.coef_, self.intercept_ = beta.T, intercept
        if len(self.classes_) == 2:
            self.coef_, self.intercept_ = np.diff(beta.T, axis=0), np.diff(intercept)


def _at_alpha(model: BaseELM, H: np.ndarray) -> np.ndarray:
    return H @ model.coef_.T + model.intercept_


def _predictions(model: BaseELM, H: np.ndarray) -> np.ndarray:
    if not model._readout.validated:
        return _at_alpha(model, H)
    answers = model._readout.predict(H)
    return answers[:, 0] if model._vector_target else answers


def _with_deviations(model: BaseELM, H: np.ndarray) -> np.ndarray:
    shape = len(H), len(model._readout.chosen)
    answers = _predictions(model, H).reshape(shape)
    gaps = answers - _at_alpha(model, H).reshape(shape)
    return np.hstack([answers, model._readout.deviations(H, gaps)])


def _decisions(model: BaseELM, H: np.ndarray) -> np.ndarray:
    two = len(model.classes_) == 2
    if not model._readout.validated:
        return _at_alpha(model, H)[:, 0] if two else _at_alpha(model, H)
    scores = model._readout.predict(H)
    return scores[:, 1] - scores[:, 0] if two else scores


def _labels(model: BaseELM, H: np.ndarray) -> np.ndarray:
    scores = _decisions(model, H)
    winners = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
    return model.classes_[winners]
