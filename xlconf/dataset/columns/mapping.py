"""The result of column detection."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class ColumnMapping:
    """Headers by role. "p[1]" is the second element of the vectors in the column p."""

    actual: str
    scores: tuple[str, ...] = ()
    predicted: str | None = None
    compared_labels: tuple[str, ...] = ()  # the predicted labels of the models after the first
    probabilities: Mapping[str, str] = frozendict()  # by class
    confidence: str | None = None  # the score, if it is the probability of the predicted label, whichever that is
    confidence_column: str | None = None  # the confidence in predicted labels that are evaluated as they are
    model_labels: str | None = None  # predicted labels beside a score, which reveal the model's own threshold
    numbered_models: frozenset[str] = frozenset()  # scores whose header ends in a model's number, not a class
    id: str | None = None
    weight: str | None = None
    amount: str | None = None
    groupings: Mapping[str, str] = frozendict()  # by role
    category_orders: Mapping[str, tuple[str, ...]] = frozendict()  # by header, where the column's type declares one
    warnings: tuple[str, ...] = ()

    @property
    def label_headers(self) -> list[str]:
        outputs = (self.predicted, *self.compared_labels, self.model_labels)
        return list(filter(None, (self.actual, *outputs, *self.groupings.values())))

    @property
    def number_headers(self) -> list[str]:
        optional = (self.confidence_column, self.weight, self.amount)
        return [*self.scores, *self.probabilities.values(), *filter(None, optional)]

    @cached_property
    def headers(self) -> list[str]:
        """Every column that the later steps read."""
        return list(dict.fromkeys([*filter(None, [self.id]), *self.label_headers, *self.number_headers]))
