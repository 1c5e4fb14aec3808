"""Calling the estimators."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from xlconf.dataset.labels import format_label
from xlconf.errors import XlconfError
from xlconf.options import MAX_MODELS
from xlconf.readers.messages import quote_value, quote_values


@dataclass(frozen=True)
class ModelOutput:
    name: str
    classes: tuple[str, ...]  # in the order of `classes_`; empty for multi-label data, or if it has none
    probabilities: NDArray[Any] | None = None  # a column per class, or per label
    margins: NDArray[Any] | None = None  # of the second of two classes, or a column per label
    labels: NDArray[Any] | None = None

    @property
    def has_scores(self) -> bool:
        return self.probabilities is not None or self.margins is not None

    def find_predicted_rows(self, class_index: int) -> NDArray[np.bool_] | None:
        """Where `predict` gives that one of two classes. Of more classes, no threshold decides that."""
        if self.labels is None or len(self.classes) != 2:
            return None
        codes, labels = pd.factorize(self.labels, use_na_sentinel=False)
        return np.array([format_label(label) == self.classes[class_index] for label in labels])[codes]


@dataclass(frozen=True, eq=False, repr=False)
class EstimatorOutputs:
    """What `from_estimator` returns, for `evaluate` and `build`."""

    models: Sequence[ModelOutput]
    actual: NDArray[Any]  # with a column per label if it is multi-label
    actual_names: Sequence[str]  # one per column of `actual`
    features: Any  # X, as a frame or a mapping of header to array

    @property
    def columns(self) -> list[str]:
        """The columns of X, which options such as `keep` and `segment` can name."""
        return list(map(str, self.features if isinstance(self.features, Mapping) else _get_headers(self.features)))

    def __repr__(self) -> str:
        return f"<xlconf predictions of {quote_values([each.name for each in self.models])}: {len(self.actual):,} rows>"


def from_estimator(estimator: Any, X: Any, y: Any) -> EstimatorOutputs:
    """Apply a fitted classifier to `X`, and return data that `evaluate` and `build` take with no further option.

    It uses `predict_proba`, else `decision_function`, else `predict`, and follows `classes_`.

    Example:
        evaluate(from_estimator(model, X_test, y_test), segment="region")

    Args:
        estimator: A fitted classifier or pipeline, or a mapping of name to one, for a comparison.
        X: What the estimator takes. A column of it reaches a report only if an option names it.
        y: The true labels, in the order of `X`; for multi-label data, a column of 0 and 1 per label.

    Raises:
        XlconfError: `estimator` is not a classifier, or its outputs do not match `y`.
    """
    estimators = estimator if isinstance(estimator, Mapping) else {_get_name(estimator): estimator}
    if not 1 <= len(estimators) <= MAX_MODELS:
        raise XlconfError(f"estimator: give 1 to {MAX_MODELS} estimators, not {len(estimators):,}.")
    actual, actual_names = _read_actual(X, y)
    if actual.ndim == 2 and len(estimators) > 1:
        raise XlconfError("estimator: multi-label models cannot be compared. Give one estimator.")
    models = [_compute_scores(str(name), each, X, actual) for name, each in estimators.items()]
    if len({frozenset(each.classes) for each in models if each.classes}) > 1:
        classes = "; ".join(f"{quote_value(each.name)} has {quote_values(each.classes)}" for each in models)
        raise XlconfError(f"The estimators differ in classes_: {classes}. Fit them on the same classes.")
    models = [_add_labels(model, each, X, actual) for model, each in zip(models, estimators.values(), strict=True)]
    return EstimatorOutputs(models, actual, actual_names, _get_features(X))


def _get_name(estimator: Any) -> str:
    """The class of the estimator, or of the one that a pipeline ends in or a search has chosen."""
    if steps := getattr(estimator, "steps", None):
        return _get_name(steps[-1][1])
    best = getattr(estimator, "best_estimator_", None)
    return type(estimator).__name__ if best is None else _get_name(best)


def _get_headers(frame: Any) -> list[Any]:
    return list(frame.column_names if hasattr(frame, "column_names") else frame.columns)


def _get_features(X: Any) -> Any:
    """The columns of an array are x0, x1 and so on. Lists, images and sparse matrices have none."""
    X = X.to_frame() if hasattr(X, "to_frame") else X  # a series, as of texts
    if hasattr(X, "columns"):
        return copy(X)  # shallow, so that sorting the caller's frame in place cannot misalign the rows
    is_matrix = isinstance(X, np.ndarray) and X.ndim == 2
    return {f"x{index}": column for index, column in enumerate(np.asarray(X).T)} if is_matrix else {}


def _convert_to_array(values: Any) -> NDArray[Any]:
    if isinstance(values, list | tuple):  # numpy would turn NaN among text into "nan"
        values = pd.DataFrame(values) if values and np.ndim(values[0]) else pd.Series(values)
    return np.array(values.toarray() if hasattr(values, "toarray") else values)


def _read_actual(X: Any, y: Any) -> tuple[NDArray[Any], list[str]]:
    have_indexes = isinstance(X, pd.DataFrame | pd.Series) and isinstance(y, pd.DataFrame | pd.Series)
    if have_indexes and len(X) == len(y) and not X.index.equals(y.index) and y.index.isin(X.index).all():
        raise XlconfError(
            "X and y have the same index in different orders. "
            "Pass y.loc[X.index] to pair rows by index, or y.to_numpy() to pair them by position."
        )
    actual = _convert_to_array(y)
    if actual.ndim not in (1, 2) or not actual.size:
        raise XlconfError("y must hold the true labels, with one entry per row of X.")
    names = _get_headers(y) if hasattr(y, "columns") else None
    if actual.ndim == 2 and actual.shape[1] > 1:
        return actual, list(map(str, names or range(actual.shape[1])))
    name = names[0] if names else getattr(y, "name", None)
    return actual.ravel(), [name if isinstance(name, str) and name.strip() else "actual"]


def _compute_scores(name: str, estimator: Any, X: Any, actual: NDArray[Any]) -> ModelOutput:
    if actual.ndim == 2:
        if hasattr(estimator, "predict_proba"):
            return ModelOutput(name, (), _compute_label_probabilities(name, estimator, X, actual))
        if hasattr(estimator, "decision_function"):
            margins = _check_shape(name, "decision_function", estimator.decision_function(X), actual.shape)
            return ModelOutput(name, (), margins=margins)
        return ModelOutput(name, ())
    raw_classes = getattr(estimator, "classes_", ())
    if any(np.ndim(each) for each in raw_classes):
        raise XlconfError(f"{quote_value(name)} has several outputs. Give y a column for each.")
    classes = tuple(map(format_label, raw_classes))
    if len(classes) > 1 and hasattr(estimator, "predict_proba"):
        probabilities = _check_shape(name, "predict_proba", estimator.predict_proba(X), (len(actual), len(classes)))
        return ModelOutput(name, classes, probabilities)
    # For more classes it is no probability, and may have a column per pair of them.
    if len(classes) == 2 and hasattr(estimator, "decision_function"):
        margins = _check_shape(name, "decision_function", estimator.decision_function(X), actual.shape)
        return ModelOutput(name, classes, margins=margins)
    return ModelOutput(name, classes)


def _compute_label_probabilities(name: str, estimator: Any, X: Any, actual: NDArray[Any]) -> NDArray[Any]:
    probabilities = estimator.predict_proba(X)
    if isinstance(probabilities, list):  # an array per label, with a column for each value that the label had
        if not np.isin(np.concatenate(estimator.classes_), (0, 1)).all():
            raise XlconfError(f"{quote_value(name)} has outputs other than 0 and 1, so it is not multi-label.")
        pairs = zip(probabilities, estimator.classes_, strict=True)
        probabilities = np.column_stack([each[:, np.asarray(classes) == 1].sum(axis=1) for each, classes in pairs])
    return _check_shape(name, "predict_proba", probabilities, actual.shape)


def _add_labels(model: ModelOutput, estimator: Any, X: Any, actual: NDArray[Any]) -> ModelOutput:
    if hasattr(estimator, "predict"):
        labels = _check_shape(model.name, "predict", estimator.predict(X), actual.shape)
        if not model.classes and labels.dtype.kind == "f" and np.nanmax(labels % 1, initial=0):
            raise XlconfError(
                f"{quote_value(model.name)} is not a classifier: predict gives fractions, not labels. If they are "
                'scores, evaluate {"actual": y, "score": estimator.predict(X)}.'
            )
        return replace(model, labels=labels)
    if not model.has_scores:
        raise XlconfError(
            f"{quote_value(model.name)} is not a fitted classifier: it has neither predict, nor classes_ with "
            "predict_proba or decision_function."
        )
    return model


def _check_shape(name: str, method: str, values: Any, expected: tuple[int, ...]) -> NDArray[Any]:
    array = _convert_to_array(values)
    if array.shape not in (expected, (*expected, 1)):
        has_all_rows = array.shape[:1] == expected[:1]
        advice = (
            "Give y in the form that the estimator was fitted on." if has_all_rows else "Give X and y the same rows."
        )
        raise XlconfError(
            f"{method} of {quote_value(name)} gave an array of shape {array.shape}, but y and classes_ call for "
            f"{expected}. {advice}"
        )
    return array.reshape(expected)
