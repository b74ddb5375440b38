"""The scikit-learn face: the regressor and the classifier."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from . import fitting, method
from ._rows import open_rows, targets
from ._rows.folds import declared_folds
from ._rows.in_memory import Rows
from ._rows.repeats import Repeats
from ._rows.table import Table, census
from ._support import checks, formats
from .diagnostics import report_on
from .findings.queries import Queries, Watch, watch_over
from .findings.ranges import Ranges
from .layers import HiddenLayers
from .linalg.qr import Factor

# A fitted model's inner parts, and the names under which a pickle holds their fields, in order.
_PARTS = {
    "hidden_layers_": (HiddenLayers, "centre spread layers activation direct_link"),
    "_path": (
        method.RidgePath,
        "alphas basis loads filters gains rss dof h_mean t_mean base triangular",
    ),
    "_repeats": (Repeats, "watched arrivals remeasured on_a_grid with_targets"),
    "_ranges": (Ranges, "seen reach strays"),
    "_watch": (Watch, "probes offset floor error regrets"),
}


class BaseELM(fitting.Settings, formats.Stored, BaseEstimator):
    """What the regressor and the classifier share."""

    # Under scikit-learn's metadata routing, `groups` comes here unasked, as it does to a splitter.
    __metadata_request__fit = {"groups": True}
    __metadata_request__partial_fit = {"groups": False}

    hidden_layers_: HiddenLayers
    _ranges: Ranges
    _repeats: Repeats
    _columns: list | None = None
    _watch: Watch | None = None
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
        return self._learn(X, y, sample_weight, groups, streaming=False)

    @property
    def ridge_path_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return pd.DataFrame(self._scored, columns=["alpha", "dof", "error"], copy=True)

    def hidden_matrix(self, X: ArrayLike) -> np.ndarray:
        """Return H, with a row for each row of X and a column for each unit or direct link."""
        return self._map_hidden(X, lambda _, H: H)

    def leverage(self, X: ArrayLike) -> np.ndarray:
        """Return h(HᵀH + αI)†hᵀ for each row, where H is the training rows' hidden matrix.

        It needs no labels. At α = 0 it is the variance of the row's prediction, in units of the
        noise variance. With an intercept, h and H are centred and 1/n is added.

        Rows that were fitted score at most 1 over their weight. With sample weights, multiply by a
        typical weight: a row that then scores well above 1 is extrapolated. At α = 0, the part
        of h that no training row spans counts for nothing here, though ``predict`` warns of it.
        """
        return self._map_hidden(X, lambda model, H: method.leverage(model._path, H))

    def _learn(
        self,
        X: ArrayLike,
        y: ArrayLike,
        weights: Any,
        groups: Any,
        streaming: bool,
        classes: Any = None,
    ) -> Self:
        self._check()
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        model = checks.draft_of(self)
        model._add(model._read(X, y, weights, groups, streaming, classes))
        # The warning comes first, since one that was made an error must change nothing.
        if model.report_.warning:
            warnings.warn(model.report_.warning, checks.RankWarning, stacklevel=3)
        self.__dict__ = model.__dict__
        return self

    def _read(
        self,
        X: ArrayLike,
        y: ArrayLike,
        weights: Any,
        groups: Any,
        streaming: bool,
        classes: Any,
    ) -> Table:
        """Open the rows, take a sample of them, and refuse what cannot be fitted."""
        folded = self.cv is not None or groups is not None
        if streaming and (folded or (self._folded and isinstance(self.alpha, str))):
            raise ValueError(
                "partial_fit keeps no rows, so it cannot hold out folds or groups. Choose the "
                "ridge with fit, call set_params(cv=None, alpha=model.alpha_), and go on "
                "without groups."
            )
        self._folded = folded
        earlier = self.report_._factor if streaming and hasattr(self, "report_") else None
        rows = open_rows(self, X, y, weights, reset=earlier is None)
        table, folds = self._table(rows, earlier, streaming, classes), None
        if earlier is None and len(table.sample.X) == 0:
            raise ValueError("Every sample weight is zero: give some row a positive weight.")
        if folded:
            given = X if rows.in_memory else rows.X
            folds = declared_folds(
                self.cv, groups, given, table.codes(table.rows.y), table.pooled
            )
        names = {"row_names": checks.row_names(X), "column_names": self._column_names}
        return replace(table, folds=folds, streaming=streaming, **names)

    def _add(self, table: Table) -> None:
        known = None
        if table.earlier:
            known = fitting.Inputs(self.hidden_layers_, self._ranges, self._repeats)
        inputs, review = fitting.fit(self, table, known)
        self.hidden_layers_, self._ranges, self._repeats = inputs
        self._path, self._scored = review.solution.path, review.solution.scored
        self.alpha_ = float(self._path.alphas[0])
        self._set_coefficients(*method.coefficients(self._path))
        self.report_, self._watch = report_on(review), watch_over(review)

    @property
    def _column_names(self) -> Sequence:
        return self._columns or range(self.n_features_in_)

    def _map_hidden(
        self,
        X: ArrayLike,
        finish: Callable[[Self, np.ndarray], np.ndarray],
        watched: bool = False,
    ) -> np.ndarray:
        model = checks.draft_of(self)  # another thread may refit this one meanwhile
        check_is_fitted(model)
        hidden, rows = model.hidden_layers_, open_rows(model, X, reset=False)
        watch, blocks = model._watch if watched and rows.in_memory else None, []

        def answer(X: np.ndarray) -> np.ndarray:
            H = hidden(X)
            if watch:
                blocks.append((X, watch.inflation(H)))
            return finish(model, H)

        result = rows.map(answer, hidden.n_columns)
        if watch and (text := model._extrapolation(watch, rows.X, blocks)):
            warnings.warn(text, checks.ExtrapolationWarning, stacklevel=3)
        return result

    def _extrapolation(self, watch: Watch, X: np.ndarray, blocks: Queries) -> str | None:
        """Judge queries by their repeats, by their leverage, and then by their range."""
        text, hidden, names = None, self.hidden_layers_, self._column_names
        if any(watch.regrets):
            text = watch.by_repeats(self._repeats.share_seen(X, self.report_.shape[0]))
        text = text or watch.by_leverage(blocks, self._ranges.seen, names)
        if text or not hidden.layers:
            return text
        return self._ranges.far_queries(X, np.isinf(hidden.spread), names)

    def _pack(self, state: formats.State) -> formats.State:
        for name, (kind, keys) in _PARTS.items():
            if state.get(name):
                values = (getattr(state[name], each.name) for each in fields(kind))
                state[name] = dict(zip(keys.split(), values, strict=True))
        return state

    def _unpack(self, state: formats.State, version: int) -> formats.State:
        state = formats.estimator_from_format_1(state) if version < 2 else state
        state = formats.estimator_from_format_2(state) if version < 3 else state
        for name, (kind, keys) in _PARTS.items():
            if state.get(name):
                state[name] = kind(*(state[name][key] for key in keys.split()))
        return state


class ELMRegressor(MultiOutputMixin, RegressorMixin, BaseELM):
    """An Extreme Learning Machine for one or many numeric targets.

    A fixed hidden layer gives H = g(XW + b), and the output weights β minimise
    ‖Hβ − T‖² + alpha‖β‖². A fit that looks unsafe gives a :class:`RankWarning`, and a
    prediction that looks unsafe an :class:`ExtrapolationWarning`.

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
    alpha : "loo", "gcv" or float
        The ridge: chosen by exact leave-one-out, chosen by generalised cross-validation, or
        given. At 0 the readout is the pseudoinverse.
    cv : int, splitter, list of folds or None
        Held-out folds, as in scikit-learn, which then choose the ridge in place of "loo" or
        "gcv", or score a given one. Use ``TimeSeriesSplit`` for a forecast. With ``groups``, an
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
    direct_link : bool
        Append the scaled inputs to H, which makes an RVFL network.
    progress : bool
        Show a progress bar for each pass over the rows.
    random_state : int, Generator, RandomState or None
        Fixes the hidden layers.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        βᵀ, with a row for each target (a vector if y is one) and a column for each column of
        H, not of X; and the constant terms.
    alpha_ : float
        The ridge that was used.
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

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return Hβ plus the intercept. A Dask array gives a lazy Dask array."""
        return self._map_hidden(X, _scores, watched=True)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return R², averaged over the targets: 1 is perfect, and 0 no better than their mean."""
        checks.check_order(y, getattr(self, "_target_columns", None), "y")
        return super().score(X, checks.as_array(y, "y"), sample_weight)

    def _table(self, rows: Rows, earlier: Factor | None, *_: object) -> Table:
        if earlier is None:
            self._target_columns = checks.column_names(rows.y)
        checks.check_order(rows.y, getattr(self, "_target_columns", None), "y")
        rows = rows.with_labels(targets.numbers)
        n_targets = targets.as_columns(rows.y).shape[1]
        if earlier is None:
            self._vector_target = rows.y.ndim == 1
        elif n_targets != earlier.T.shape[1]:
            raise ValueError(
                f"y has {n_targets} columns, but earlier batches had {earlier.T.shape[1]}."
            )
        return Table(rows, census(rows, lambda _: {})[0], targets.as_columns, earlier)

    def _set_coefficients(self, beta: np.ndarray, intercept: np.ndarray) -> None:
        chosen = 0 if self._vector_target else slice(None)
        self.coef_, self.intercept_ = beta.T[chosen], intercept[chosen]


@dataclass(eq=False, repr=False)
class ELMClassifier(ClassifierMixin, BaseELM):
    """An Extreme Learning Machine for labels of any kind.

    It regresses on one indicator column for each class, and predicts the class that scores
    highest. It has the parameters and attributes of :class:`ELMRegressor`, and these.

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
        labels = targets.plain(targets.one_column(y)), targets.plain(self.predict(X))
        return accuracy_score(*labels, sample_weight=sample_weight)

    def _table(
        self, rows: Rows, earlier: Factor | None, streaming: bool, classes: Any
    ) -> Table:
        rows = rows.with_labels(targets.one_column)
        sample, totals = census(rows, targets.weight_by_label)
        known = [] if earlier is None else [self.classes_]
        promised = [] if classes is None else [targets.distinct(np.array([*classes]))]
        self.classes_: np.ndarray = targets.united(
            [np.array([*totals], sample.y.dtype), *known, *promised]
        )
        codes = pd.Index(self.classes_).get_indexer
        if earlier is not None:
            earlier = earlier.with_targets_at(codes(known[0]), len(self.classes_))
        if self.class_weight is not None:
            labels, complete = self.classes_.tolist(), bool(promised) or not streaming
            weights = targets.class_weights(
                self.class_weight, labels, totals, streaming, complete
            )
            rows = rows.reweighted(lambda block: weights[codes(block.y)])
        to_targets = partial(targets.indicators, self.classes_)
        return Table(rows, rows.weigh(sample).weighty(), to_targets, earlier, self.classes_)

    def _set_coefficients(self, beta: np.ndarray, intercept: np.ndarray) -> None:
        self.coef_, self.intercept_ = beta.T, intercept
        if len(self.classes_) == 2:
            self.coef_, self.intercept_ = np.diff(beta.T, axis=0), np.diff(intercept)


def _scores(model: BaseELM, H: np.ndarray) -> np.ndarray:
    return H @ model.coef_.T + model.intercept_


def _decisions(model: BaseELM, H: np.ndarray) -> np.ndarray:
    return _scores(model, H)[:, 0 if len(model.classes_) == 2 else slice(None)]


def _labels(model: BaseELM, H: np.ndarray) -> np.ndarray:
    scores = _decisions(model, H)
    winners = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
    return model.classes_[winners]
