"""The regressor and the classifier. They differ only in their targets and their answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import accuracy_score

from ._base import BaseELM
from ._inputs import class_labels, validation
from ._inputs.row_blocks import Rows
from .linalg.qr import Factor


class ELMRegressor(MultiOutputMixin, RegressorMixin, BaseELM):
    """An Extreme Learning Machine for one or many numeric targets.

    A fixed hidden layer gives H = g(XW + b), and the output weights β minimise
    ‖Hβ − T‖² + α‖β‖². By default ``fit`` chooses the regularisation parameter α by leave-one-out.
    An ordinary test point is predicted by exactly hβ, and one of unusually high leverage falls
    back on a mixture of larger α. A fit that looks unsafe gives a :class:`RankWarning`, and a
    prediction that looks unsafe an :class:`ExtrapolationWarning`.

    Parameters
    ----------
    n_hidden : int, tuple of int or None
        The number of units. A tuple stacks layers, each initialised on the output of the last.
        None means no hidden layer.
    init : "anchored", "normal", "uniform", "student_t", "rbm", an RBM, a function, or (W, b)
        "anchored" makes each unit turn at a random training row. The next three draw every
        weight and bias independently; Student's t has three degrees of freedom. An RBM is
        cloned and trained on the scaled inputs, and "rbm" is one with its defaults and a rate
        that suits the width. A given W is d × m, applies to the scaled
        inputs and sets the width. A function is called as ``init(X, m, rng)``, with the scaled
        inputs, the width and a NumPy generator, and returns (W, b).
    scale : float
        The spread of the draws: the standard deviation for "normal", the half-width for
        "uniform", and a multiplier for "student_t", "anchored" and a function. An RBM or a
        given W ignores it.
    activation : "sigmoid", "tanh", "relu" or a function
        The function g, applied to each entry.
    alpha : "loo", "gcv", float, or a float for each target
        The regularisation parameter. "loo" chooses it by trimmed leave-one-out, and "gcv" by
        generalised cross-validation. A given α serves every test point, with no fallback. At 0
        the readout is the pseudoinverse.
    cv : int, splitter, list of folds or None
        Held-out folds, as in scikit-learn, which then choose α in place of "loo" or "gcv", or
        score a given α. Use ``TimeSeriesSplit`` for a forecast. With ``groups``, an integer
        deals them into that many folds, and None into five.
    cutoff : float or None
        Singular values at most ``cutoff`` times the largest count as zero. None means
        max(n, m) times the machine epsilon.
    input_scaling : "robust", "minmax", "standard" or None
        "robust" standardises each column after its outer 1% at each end has been pulled in, so
        that an outlier cannot squeeze the rest. "minmax" maps each column to [0, 1], and
        "standard" gives it mean 0 and standard deviation 1.
    fit_intercept : bool
        Add a constant term, which is never penalised.
    direct_link : "auto" or bool
        Append the scaled inputs to H, which makes an RVFL network. "auto" does so beside anchored
        units: always in a regression, and in a classifier that validates α and has fewer than five
        units for each input. Beside anchored units the links are multiplied by 0.5·√(m/d),
        for m units and d inputs that vary, so that a rising α removes the straight line last.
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
        The α that was validated or given. Several targets have one each.
    ridge_path_ : DataFrame
        Each α that was scored: ``alpha``, its degrees of freedom ``dof``, and the ``error``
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

        The model solves when it is next asked for a result, or pickled, and gives any
        ``RankWarning`` then. A batch with an outlying target is solved, and warned of, at once.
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
            return self._map_hidden(X, _predictions, checked=True)
        both = self._map_hidden(X, _with_standard_deviations, checked=True)
        t = both.shape[1] // 2
        return (both[:, 0], both[:, 1]) if self._vector_target else (both[:, :t], both[:, t:])

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return R², averaged over the targets: 1 is perfect, and 0 no better than their mean."""
        y = validation.as_array(y, "y")
        validation.check_order(y, self._target_columns, "y")
        return super().score(X, y, sample_weight)

    def _read_targets(
        self, rows: Rows, earlier: Factor | None, streaming: bool, classes: None
    ) -> tuple[Rows, Factor | None]:
        """Check that y is numeric, and that it has the columns of any earlier batch."""
        if earlier is None:
            self._target_columns: Any = validation.column_names(rows.y)
            self._vector_target = rows.y.ndim == 1
        elif np.prod(rows.y.shape[1:]) != earlier.T.shape[1]:
            raise ValueError(
                f"y must have {earlier.T.shape[1]} columns, as in earlier batches."
            )
        validation.check_order(rows.y, self._target_columns, "y")
        like = np.empty((0,) * rows.y.ndim)
        y = rows.map_targets(lambda y: validation.check_table(y, "y", vector_ok=True), like)
        return replace(rows, y=y), earlier

    def _by_output(self, values: np.ndarray) -> np.ndarray:
        """Given a row for each column of T, return one for each output."""
        return values[0] if self._vector_target else values


@dataclass(eq=False, repr=False)
class ELMClassifier(ClassifierMixin, BaseELM):
    """An Extreme Learning Machine for labels of any kind.

    It regresses on one indicator column for each class, and predicts the class that scores
    highest. All the columns share one α. It has the parameters and attributes of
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
        return self._map_hidden(X, _decisions, checked=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the label that scores highest. A Dask array gives a lazy Dask array."""
        return self._map_hidden(X, _labels, checked=True)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the fraction of the rows whose label is predicted."""
        true = class_labels.natural_dtype(class_labels.one_column(y))
        predicted = class_labels.natural_dtype(np.asarray(self.predict(X)))
        return accuracy_score(true, predicted, sample_weight=sample_weight)

    def _read_targets(
        self, rows: Rows, earlier: Factor | None, streaming: bool, classes: Any
    ) -> tuple[Rows, Factor | None]:
        """Replace each label by the number of its class, and weight the classes."""
        like = np.empty(0, getattr(rows.y, "dtype", object))
        rows = replace(rows, y=rows.map_targets(class_labels.one_column, like))
        totals = class_labels.total_weights(rows)
        known = [] if earlier is None else [self.classes_]
        promised = [] if classes is None else [class_labels.distinct(np.array([*classes]))]
        found = np.array([*totals], rows.y.dtype)
        self.classes_: np.ndarray = class_labels.union(found, *known, *promised)
        if not streaming:  # a small batch may well have a class for each row
            class_labels.check_count(len(self.classes_), len(rows.X))
        number = pd.Index(self.classes_).get_indexer
        if earlier is not None:
            earlier = earlier.with_targets_at(number(known[0]), len(self.classes_))
        rows = replace(rows, y=rows.map_targets(number, np.empty(0, int)))
        if self.class_weight is None:
            return rows, earlier
        if streaming and str(self.class_weight) == "balanced":
            raise ValueError("partial_fit cannot balance unseen rows: give a dict.")
        totals = {label: totals.get(label, 0) for label in self.classes_.tolist()}
        by_class = class_labels.class_weights(
            self.class_weight, totals, streaming and not promised
        )
        by_row = rows.map_targets(by_class.take, np.empty(0))
        return replace(rows, weights=rows.weights * by_row), earlier

    def _by_output(self, values: np.ndarray) -> np.ndarray:
        """Given a row for each class, return one for each output."""
        return np.diff(values, axis=0) if len(self.classes_) == 2 else values


def _predictions(model: ELMRegressor, H: np.ndarray) -> np.ndarray:
    return model._by_output(model._solved().readout.predict(H).T).T


def _with_standard_deviations(model: ELMRegressor, H: np.ndarray) -> np.ndarray:
    readout = model._solved().readout
    return np.hstack([readout.predict(H), readout.standard_deviations(H)])


def _decisions(model: ELMClassifier, H: np.ndarray) -> np.ndarray:
    scores = model._solved().readout.predict(H)
    return scores[:, 1] - scores[:, 0] if len(model.classes_) == 2 else scores


def _labels(model: ELMClassifier, H: np.ndarray) -> np.ndarray:
    return model.classes_[model._solved().readout.predict(H).argmax(axis=1)]
