"""From a CSV file to a fitted model, and from new rows to predictions."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from ._inputs.schema import Options, Source, convert, find_kinds, open_cells
from ._utils.pickling import Stored
from ._utils.warning import warn
from .estimators import ELMClassifier, ELMRegressor

MOST_LABELS = 150  # of a text column that get a column of their own


@dataclass(eq=False, repr=False)
class FileFit(Stored):
    """What ``fit_file`` returns. It can be pickled, and then holds the table too.

    Attributes
    ----------
    table : DataFrame
        The rows as they were understood, in the file's order of columns, with the target.
    pipeline : Pipeline
        The steps "encode" and "elm", fitted to all the rows.
    score : float
        R², or accuracy, of a fit to three quarters of the rows, on the other quarter.
    held_out : DataFrame
        That quarter's ``true`` targets, and their ``prediction``.
    summary : str
        What was printed.
    """

    table: pd.DataFrame
    pipeline: Pipeline
    score: float
    held_out: pd.DataFrame
    summary: str
    _kinds: dict[str, str]  # of the inputs
    _options: dict
    _forms: dict
    _calibration: LogisticRegression | None

    def __repr__(self) -> str:
        return f"<FileFit of {len(self.table):,} rows, with the score {self.score:.2f}>"


def fit_file(path: Source, target: str, **options: Any) -> FileFit:
    """Fit the default model to a CSV file or a DataFrame, and print what was understood.

    A target of text, or of only two values, gets the classifier. Whatever could be misread raises
    a ``ValueError`` that names the column or the line, and the option that settles it.

    Parameters
    ----------
    encoding : str
        Such as "cp1252" or "utf-16", if the file is not UTF-8.
    decimal, thousands : str
        The marks in its numbers, such as "," and ".".
    dateformat : str
        Such as "%d/%m/%Y", in the codes of ``strptime``.
    text : list of str
        Columns to take as labels, just as they are written: postcodes, or numbered classes.
    keep : list of str
        Columns to use although they seem only to number or name the rows.
    """
    target = str(target)
    given = _options(options, path)
    cells = open_cells(path, [target, *given.text, *given.keep], given)
    kinds = find_kinds(cells, target, given)
    table, forms = convert(cells, kinds, given, {}, target)
    if unlabelled := table[target].isna().sum():
        cells.notes.append(f"Dropped {unlabelled:,} row(s) with no target.")
    table = table.dropna(subset=target)
    classes = _check_target(table[target], kinds.pop(target))
    if not kinds:
        raise ValueError(" ".join(["No column is left to predict from.", *cells.notes]))
    table = table.reset_index(drop=True)
    X, y = table[list(kinds)], table[target]
    y = y.map("{:.15g}".format) if classes and y.dtype.kind == "f" and (y % 1).any() else y
    pipeline = _pipeline(kinds, classes)
    score, held_out, verdict = _trial(pipeline, X, y, classes)
    pipeline.fit(X, y)
    described = [_describe(column, forms, name == target) for name, column in table.items()]
    width = max(map(len, table))
    lines = [f"{name:{width}}  {text}" for name, text in zip(table, described, strict=True)]
    summary = "\n".join([f"{len(table):,} rows", *lines, *cells.notes, verdict])
    print(summary)
    calibration = _calibrate(pipeline, X, y) if classes else None
    settings = given._replace(text=(), keep=())._asdict() | {
        "text": [*{*given.text} & {*kinds}]
    }
    return FileFit(
        table, pipeline, score, held_out, summary, kinds, settings, forms, calibration
    )


def predict_file(fit: FileFit, path: Source, **options: Any) -> pd.DataFrame:
    """Predict the rows of a CSV file or a DataFrame, which needs the fitted columns in any order.

    Return a ``prediction`` for each row, with the ``low`` and ``high`` ends of a 90% interval, or
    with that class's ``probability``, and with the row's ``leverage``. It prints what it skipped
    or filled in, and warns of a label that is new. The options default to those of the fit.
    """
    given = _options(fit._options | options, None)
    cells = open_cells(path, fit._kinds, given)
    X, _ = convert(cells, fit._kinds, given, fit._forms)
    for name, kind in fit._kinds.items():
        if kind == "text":
            X[name] = _known_labels(X[name], fit.table[name], cells.notes)
        if gaps := X[name].isna().sum():
            cells.notes.append(f"{name}: {_gaps(gaps, kind == 'text')}.")
    if cells.notes:
        print(*cells.notes, sep="\n")
    model, encoded = fit.pipeline["elm"], fit.pipeline["encode"].transform(X)
    if fit._calibration is None:
        centre, deviation = model.predict(encoded, return_std=True)
        margin = 1.645 * deviation
        found = {"prediction": centre, "low": centre - margin, "high": centre + margin}
    else:
        scores = model.decision_function(encoded).reshape(len(X), -1)
        best = scores.argmax(axis=1) if scores.shape[1] > 1 else 1 * (scores[:, 0] > 0)
        chances = fit._calibration.predict_proba(scores)[range(len(X)), best]
        found = {"prediction": model.classes_[best], "probability": chances}
    index = path.index if isinstance(path, pd.DataFrame) else None
    return pd.DataFrame(found | {"leverage": model.leverage(encoded)}, index)


def date_features(dates: pd.DataFrame) -> pd.DataFrame:
    """Return each date's day number, and its phase in the year, the week and the day."""
    features = {}
    for name, column in dates.items():
        features[name] = days = (column - pd.Timestamp("2000")) / pd.Timedelta(days=1)
        for period, length in ("year", 365.2425), ("week", 7), ("day", 1):
            angle = 2 * np.pi * (days % length) / length
            features |= {
                f"{name}, sin {period}": np.sin(angle),
                f"{name}, cos {period}": np.cos(angle),
            }
    return pd.DataFrame(features)


def _options(options: dict, source: Source | None) -> Options:
    if unknown := options.keys() - Options._fields:
        raise ValueError(f"There is no option {min(unknown)!r}. There are {Options._fields}.")
    given = Options(**options)
    text, keep = (
        [each] if isinstance(each, str) else [*each] for each in (given.text, given.keep)
    )
    if isinstance(source, pd.DataFrame):
        text += map(str, source.select_dtypes("category"))
    return given._replace(text=text, keep=keep)


def _check_target(y: pd.Series, kind: str) -> bool:
    """Refuse a target that cannot be learnt, and say whether it holds classes."""
    if len(y) < 4 or y.nunique() < 2 or kind == "date":
        found = f"{y.nunique()} distinct {kind} value(s) in {len(y)} row(s)"
        raise ValueError(
            f"The target {y.name!r} has {found}. It needs numbers or labels that vary."
        )
    if kind == "text" and y.nunique() > max(len(y) / 2, 10):
        raise ValueError(f"The target {y.name!r} has another label on nearly every row.")
    classes = kind == "text" or y.nunique() == 2
    if (
        not classes
        and len(y) > 10
        and y.iloc[-1]
        and np.isclose(y.iloc[-1], y.iloc[:-1].sum(), 1e-4, 0)
    ):
        place = f"{y.index.name} {y.index[-1]}"
        raise ValueError(
            f"At {place}, {y.name!r} is the total of the other rows. Delete that row."
        )
    return classes


def _pipeline(kinds: dict[str, str], classes: bool) -> Pipeline:
    fill = SimpleImputer(strategy="median", keep_empty_features=True)
    labels = OneHotEncoder(
        min_frequency=2,
        max_categories=MOST_LABELS,
        handle_unknown="infrequent_if_exist",
        sparse_output=False,
    )
    steps = {
        "number": fill,
        "date": make_pipeline(FunctionTransformer(date_features), fill),
        "text": labels,
    }
    parts = [
        (kind, step, sorted(n for n in kinds if kinds[n] == kind))
        for kind, step in steps.items()
    ]
    encode = ColumnTransformer(parts).set_output(transform="pandas")
    return Pipeline(
        [
            ("encode", encode),
            ("elm", (ELMClassifier if classes else ELMRegressor)(random_state=0)),
        ]
    )


def _trial(
    pipeline: Pipeline, X: pd.DataFrame, y: pd.Series, classes: bool
) -> tuple[float, pd.DataFrame, str]:
    """Score a copy of the pipeline on a quarter of the rows, beside two simpler models."""
    size = max(len(y) // 4, 2)
    strata = y if classes and y.value_counts().min() > 1 and y.nunique() <= size else None
    X, X_test, y, y_test = train_test_split(
        X, y, test_size=size, stratify=strata, random_state=0
    )
    encode = clone(pipeline["encode"])
    X, X_test = encode.fit_transform(X), encode.transform(X_test)
    model = clone(pipeline["elm"])
    line = make_pipeline(StandardScaler(), RidgeClassifier() if classes else Ridge())
    constant = DummyClassifier() if classes else DummyRegressor()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the last fit warns
        score, linear, baseline = (
            each.fit(X, y).score(X_test, y_test) for each in (model, line, constant)
        )
        held_out = pd.DataFrame({"true": y_test, "prediction": model.predict(X_test)})
        auc = f"; AUC {_auc(model, X_test, y_test):.2f}" if classes else ""
    measure, rule = ("accuracy", "the commonest class") if classes else ("R2", "the mean")
    return (
        score,
        held_out,
        (
            f"On {size:,} held-out rows: {measure} {score:z.2f}{auc}\n"
            f"The baseline, {rule}, gets {baseline:z.2f}. A linear model gets {linear:z.2f}."
        ),
    )


def _auc(model: ELMClassifier, X: pd.DataFrame, y: pd.Series) -> float:
    """Return the mean area under the ROC curve, of each class against the rest."""
    scores = model.decision_function(X)
    columns = zip(
        model.classes_, [-scores, scores] if scores.ndim == 1 else scores.T, strict=True
    )
    areas = [
        roc_auc_score(y == label, each)
        for label, each in columns
        if 0 < (y == label).mean() < 1
    ]
    return float(np.mean(areas)) if areas else np.nan


def _calibrate(pipeline: Pipeline, X: pd.DataFrame, y: pd.Series) -> LogisticRegression:
    """Learn the map from scores to probabilities, on the rows' leave-one-out scores."""
    model = pipeline["elm"]
    rows = y.sample(frac=min(1, 20_000 / len(y)), random_state=0).index.union(
        y.drop_duplicates().index
    )
    encoded = pipeline["encode"].transform(X.loc[rows])
    T = 1.0 * (y[rows].to_numpy()[:, None] == model.classes_)
    T = np.diff(T) if T.shape[1] == 2 else T
    residuals = T - model.hidden_matrix(encoded) @ model.coef_.T - model.intercept_
    slack = np.maximum(1 - model.leverage(encoded), 1e-10)
    left_out = np.clip(T - residuals / slack[:, None], -2, 2)
    return LogisticRegression(C=10, max_iter=1000).fit(left_out, y[rows])


def _known_labels(new: pd.Series, old: pd.Series, notes: list[str]) -> pd.Series:
    """Match new labels to the fitted ones in any letter case, and warn of the rest."""
    known = old.dropna().unique()
    unseen = set(new.dropna()) - set(known)
    spelling = {label.casefold(): label for label in known}
    respelt = {
        label: spelling[label.casefold()] for label in unseen if label.casefold() in spelling
    }
    if len(spelling) < len(known):  # the case tells some labels apart
        respelt = {}
    notes += [f"{new.name}: read {label!r} as {respelt[label]!r}." for label in sorted(respelt)]
    if strangers := sorted(unseen - set(respelt)):
        warn(f"Column {new.name!r} has labels that the fit never saw: {strangers[:5]}.")
    return new.map(lambda label: respelt.get(label, label)).astype(object)


def _describe(column: pd.Series, forms: dict, is_target: bool) -> str:
    if column.dtype.kind == "f":
        text = f"number, {column.min():.15g} to {column.max():.15g}"
    elif column.dtype.kind == "M":
        form = forms["dates"][column.name].replace("ISO8601", "ISO, any zone as UTC")
        text = f"date ({form}), {column.min()} to {column.max()}".replace(" 00:00:00", "")
    else:
        counts = column.value_counts()
        text = f"text, {len(counts):,} labels: {', '.join(map(repr, counts.index[:3]))}"
        text += ", ..." * (len(counts) > 3)
        rare = len(counts) - min((counts > 1).sum(), MOST_LABELS - 1)
        text += f"; the rarest {rare:,} share a column" * bool(rare > 1 and not is_target)
    gaps = column.isna().sum()
    return f"{text}; {_gaps(gaps, column.dtype.kind == 'O')}" if gaps else text


def _gaps(count: int, text: bool) -> str:
    return (
        f"{count:,} missing, {'as a label of their own' if text else 'filled with the median'}"
    )
