"""Data: the columns that do not depend on the number of classes, and the Excel Table that holds them.

A row's formulas use structured references, which read their own row whatever is cut or pasted.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from string.templatelib import Template
from typing import TYPE_CHECKING, Self

import numpy as np

from xlconf.metrics.evaluation import Evaluation
from xlconf.predictions import GRADE_ROLE, Floats, Integers, Mask, get_grouping_kind
from xlconf.sheets import inputs
from xlconf.sheets.components.answer_columns import InvalidAnswerColumns
from xlconf.sheets.components.kept_columns import fit_width as fit_width
from xlconf.sheets.components.kept_columns import make_id_column, make_kept_column
from xlconf.sheets.components.labels import LabelLookup
from xlconf.sheets.context import ReportContext
from xlconf.sheets.names import REPORTING_NUMBER
from xlconf.workbook import (
    THIS_CELL,
    CategoricalValues,
    Column,
    DecimalRule,
    ListRule,
    Name,
    Sheet,
    Style,
    join_formulas,
    select_first,
)
from xlconf.workbook.tables import ColumnSpan, ColumnTitles

if TYPE_CHECKING:
    from xlconf.sheets.components.model_columns import ComparisonColumns

DATA = "Data"  # the sheet and the table
FIRST_DATA_ROW = 2
INCOMPLETE, UNKNOWN_LABEL, NOT_A_NUMBER, NEGATIVE_WEIGHT = (
    "Incomplete",
    "Unknown label",
    "Not a number",
    "Weight below 0",
)
ABSTAINED, OTHER_SAMPLE = "Abstained", "Other sample"
SPARE_GROUP_COUNT = 5  # new names that can be typed into a grouping's column

type Criterion = tuple[Column, object]


def make_number_column(
    title: str, values: Floats, name: Name | None, minimum: float | None = None, maximum: float | None = None
) -> Column:
    style, width = Style.NUMBER | Style.INPUT, fit_width(title, maximum=24)
    return Column(title, values=values, style=style, name=name, width=width, rule=DecimalRule(minimum, maximum))


def make_label_column(title: str, codes: Integers, name: Name, lookup: LabelLookup) -> Column:
    return Column(
        title,
        values=CategoricalValues(
            codes, [lookup.to_cell_value(label) for label in (*lookup.labels, *lookup.other_answers)]
        ),
        style=lookup.style | Style.INDENT | Style.INPUT,
        name=name,
        width=fit_width(title, *lookup.labels),
        rule=None if lookup.is_editable else ListRule(lookup.choices, is_strict=False),
    )


class GroupColumns:
    """One grouping in Data. Its groups are numbered: those of the input, then new ones, then the empty one if new."""

    def __init__(self, context: ReportContext[Evaluation], role: str, titles: ColumnTitles) -> None:
        self.role, self.header = role, context.predictions.headers[role]
        self.kind, self.title = get_grouping_kind(role), role.replace("_", " ").capitalize()
        self.grouping = grouping = context.predictions.groupings[role]
        self.lookup = LabelLookup(role, tuple(dict.fromkeys((*grouping.names, ""))))
        self.capacity = len(self.lookup.labels) + SPARE_GROUP_COUNT
        self.empty_number = grouping.names.index("") + 1 if "" in grouping.names else self.capacity
        self.new_keys, self.new_numbers = Name(f"new_{role}_keys"), Name(f"new_{role}_numbers")
        self.input = make_label_column(
            titles.reserve_title(self.header), grouping.codes, Name(f"data_{role}"), self.lookup
        )
        # These read no other cell of the row, so that editing a score or a label does not regroup the rows.
        self.known_number = self._make_column(titles, "number, 0 if new", self.lookup.build_lookup(self.input))
        new_number = self.lookup.build_lookup(self.input, self.new_numbers, self.new_keys)
        self.number = self._make_column(titles, "number", t"IF({self.known_number}>0,{self.known_number},{new_number})")

    def _make_column(self, titles: ColumnTitles, title: str, formula: Template) -> Column:
        title = titles.reserve_title(f"{self.title} {title}")
        return Column(title, formula, self.grouping.codes + 1, width=16, blank_result=self.empty_number)


class DataColumns[E: Evaluation](ABC):
    """Every column of Data. Other tabs refer to these objects, whether or not the sheet has been built."""

    counted_statuses: tuple[str, ...]  # what the status column says of a row that counts
    error_outcomes: tuple[str, ...]  # what the outcome column says of a misclassified row
    # Where rows can abstain: the correct cases as an operand, and an array with 1 in a correct row at any confidence.
    correct_cases: Template
    correct_rows: Template
    status: Column  # counts the reporting sample only
    pooled_status: Column  # counts every sample
    answered_status: Column  # counts every sample, at any confidence
    outcome: Column  # for every sample
    invalid: InvalidAnswerColumns | None = None  # if there are predicted labels
    models: ComparisonColumns | None = None  # if several models give labels
    ranked_confidence: Column | None = None  # of the answered rows of the reporting sample
    formulas: list[Column]

    def __init__(self, context: ReportContext[E]) -> None:
        self.context, self.titles = context, ColumnTitles()
        predictions, headers = context.predictions, context.predictions.headers
        self.scores = [
            make_number_column(
                self.titles.reserve_title(header), scores, Name("data_score" + f"_{number}" * (number > 1))
            )
            for number, (header, scores) in enumerate(predictions.scores.items(), 1)
        ]
        self.actual = self._make_class_column("actual", predictions.actual)
        self.predicted = (
            None if predictions.predicted is None else self._make_class_column("predicted", predictions.predicted)
        )
        self.compared = [
            make_label_column(self.titles.reserve_title(name), codes, Name(f"data_predicted_{number}"), context.classes)
            for number, (name, codes) in enumerate(predictions.compared_labels.items(), 2)
        ]
        # After aggregation without weights, the row counts are the weights.
        row_count_key = "weight" if predictions.weights is None else "row_count"
        amount_title = headers.get("amount", "") + ", mean" * (predictions.row_counts is not None)
        weight = self._make_optional_column(headers.get("weight", ""), predictions.weights, "weight", 0)
        self.row_count = self._make_optional_column("Rows", predictions.row_counts, row_count_key, 0)
        self.amount = self._make_optional_column(amount_title, predictions.amounts, "amount")
        self.weight = weight or self.row_count
        self.quantities = [column for column in (weight, self.row_count, self.amount) if column]
        self.confidence = self._make_optional_column(
            headers.get("confidence_column", ""), predictions.confidences, "confidence"
        )
        self.probabilities = [
            make_number_column(self.titles.reserve_title(f"P({label})"), column, None, 0, 1)
            for label, column in zip(
                predictions.labels,
                () if predictions.probabilities is None else predictions.probabilities.T,
                strict=False,
            )
        ]
        self.groups = [GroupColumns(context, role, self.titles) for role in predictions.groupings]
        self.tab_groups = [group for group in self.groups if group.role != GRADE_ROLE]  # each has its own tab
        self.rows = predictions  # whose counted rows are those that `status` counts
        self.split = next((group for group in self.groups if group.role == "split"), None)
        self.sample_criteria: list[Criterion] = [(self.split.number, REPORTING_NUMBER)] if self.split else []
        self.identifiers = self._make_identifier_columns()
        self.kept = {
            header: make_kept_column(self.titles.reserve_title(header), values)
            for header, values in predictions.kept_columns.items()
        }

    def _make_class_column(self, role: str, codes: Integers) -> Column:
        title = self.titles.reserve_title(self.context.predictions.headers.get(role) or role.capitalize())
        return make_label_column(title, codes, Name(f"data_{role}"), self.context.classes)

    def _make_optional_column(
        self, title: str, values: Floats | None, key: str, minimum: float | None = None
    ) -> Column | None:
        if values is None:
            return None
        return make_number_column(self.titles.reserve_title(title), values, Name(f"data_{key}"), minimum)

    def _make_identifier_columns(self) -> list[Column]:
        predictions, columns = self.context.predictions, []
        if predictions.ids is not None:
            columns.append(make_id_column(self.titles, predictions, predictions.ids))
        # A numbered row is one of the input's, and is reported as left out even if it is otherwise empty.
        title, count = ("Your id", 0) if self.context.classes.is_editable else ("Row", len(predictions))
        numbers = np.arange(1, count + 1)
        return [Column(self.titles.reserve_title(title), values=numbers, style=Style.LEFT, width=9), *columns]

    @cached_property
    def score_style(self) -> Style:
        """For a list that only shows scores. Six decimals would hide those on a very small scale."""
        scores = self.scores[0].values
        return Style.SCORE if (scores >= 0.1).any() or (scores <= -0.1).any() else Style.NUMBER

    @cached_property
    def labels(self) -> list[Column]:
        return [column for column in (self.actual, self.predicted, *self.compared) if column]

    @cached_property
    def probability_span(self) -> ColumnSpan:
        return ColumnSpan(self.probabilities[0], self.probabilities[-1])

    @cached_property
    def numbers(self) -> list[Column | ColumnSpan]:
        probabilities = [self.probability_span] if self.probabilities else []
        return [*self.scores, *probabilities, *filter(None, [self.confidence]), *self.quantities]

    @cached_property
    def inputs(self) -> list[Column]:
        return [
            *self.scores,
            *self.probabilities,
            *self.labels,
            *filter(None, [self.confidence]),
            *self.quantities,
            *(each.input for each in self.groups),
        ]

    @abstractmethod
    def locate_unknown_labels(self) -> Sequence[tuple[Template, Column | ColumnSpan]]:
        """For each column of labels, an array formula that is 1 in the rows where it has an unknown one."""

    def _build_status(self, when_labelled: Template) -> Template:
        """Why a row is left out, or else `when_labelled`, which has to examine the model's label and probabilities."""
        optional = [self.confidence, *([self.probability_span] if self.probabilities else [])]
        numbers, labels = [each for each in self.numbers if each not in optional], self.labels[:1]
        other_count = len(self.labels) + len(self.groups) + len(self.probabilities) + bool(self.confidence)
        number_count = len(self.inputs) - other_count
        required, filled = (join_formulas(",", each) for each in ([*numbers, *labels], [*self.numbers, *self.labels]))
        unfilled = t'IF(COUNTA({self.identifiers[0]},{filled})=0,"",{INCOMPLETE})'  # a spare row stays blank
        cases: list[tuple[object, object]] = [(t"COUNTA({required})<{number_count + len(labels)}", unfilled)]
        if numbers:
            cases.append((t"COUNT({join_formulas(',', numbers)})<{number_count}", NOT_A_NUMBER))
        if self.weight:
            cases.append((t"{self.weight}<0", NEGATIVE_WEIGHT))
        return select_first(cases, when_labelled)

    def set_status(self, title: str, when_labelled: Template, is_second: Mask | None = None) -> list[Column]:
        """Returns the status columns. `is_second` has the rows that count as the second of `counted_statuses`."""
        rows, title = self.rows, self.titles.reserve_title(title)
        words = (*self.counted_statuses, INCOMPLETE, ABSTAINED, OTHER_SAMPLE)
        uncounted = np.int8(words.index(INCOMPLETE)) + rows.is_abstained
        codes = np.where(rows.is_answered, 0 if is_second is None else is_second, uncounted)
        formula, values = self._build_status(when_labelled), CategoricalValues(codes, words)
        columns = [Column(title, formula, values, style=Style.INDENT, width=17, blank_result="")]
        if rows.row_confidences is not None:
            answered = replace(columns[0], title=self.titles.reserve_title(f"{title} at any confidence"))
            columns = [answered, *self._apply_min_confidence(title, answered)]
        self.answered_status = columns[0]
        self.status = self.pooled_status = pooled = columns[-1]
        if self.split is None:
            return columns
        is_other = t"AND({self.split.number}<>{REPORTING_NUMBER},{self.build_is_counted(pooled)})"
        codes = np.where(rows.is_complete & ~rows.is_counted, words.index(OTHER_SAMPLE), pooled.values.codes)
        self.status = replace(
            pooled,
            title=self.titles.reserve_title("In the report"),
            formula=t"IF({is_other},{OTHER_SAMPLE},{pooled})",
            values=CategoricalValues(codes, words),
        )
        return [*columns, self.status]

    def _apply_min_confidence(self, title: str, answered: Column) -> list[Column]:
        """The column of confidences, and the status at the minimum confidence."""
        rows, minimum = self.rows, inputs.MIN_CONFIDENCE
        assert rows.row_confidences is not None
        confidence = self.confidence or self._build_largest_probability()
        is_answered = self.build_is_counted(answered)
        in_sample = (t"{column}={value}" for column, value in self.sample_criteria)
        is_ranked = join_formulas(",", [is_answered, t"ISNUMBER({confidence})", *in_sample])
        self.ranked_confidence = Column(
            self.titles.reserve_title("Confidence, if answered"),
            t'IF(AND({is_ranked}),{confidence},"")',
            np.where(rows.is_answered & rows.is_in_sample, rows.row_confidences, np.nan),
            width=15,
            blank_result="",
        )
        is_low = t"IF(ISNUMBER({confidence}),{confidence}<{minimum},TRUE)"
        formula = t"IF(AND(ISNUMBER({minimum}),{is_answered}),IF({is_low},{ABSTAINED},{answered}),{answered})"
        words = answered.values.categories
        values = CategoricalValues(np.where(rows.is_abstained, words.index(ABSTAINED), answered.values.codes), words)
        return [self.ranked_confidence, replace(answered, title=title, formula=formula, values=values)]

    def _build_largest_probability(self) -> Template:
        span = self.probability_span
        return t'IF(COUNT({span})={len(self.probabilities)},MAX({span}),"")' if self.predicted else t"MAX({span})"

    def build_is_counted(self, status: Column) -> Template:
        return t"OR({join_formulas(',', (t'{status}={word}' for word in self.counted_statuses))})"

    def add_invalid_answers(self, is_class: Template) -> list[Column]:
        """Call it after `set_status`. `is_class` is true if the row's predicted label is a class."""
        assert self.predicted is not None
        self.invalid = InvalidAnswerColumns(
            self, self.predicted, self.context.evaluation.invalid_answers, is_class, FIRST_DATA_ROW
        )
        return self.invalid.columns

    def sum_abstentions(self, weight: Column | None, *criteria: Criterion) -> Template:
        return sum_rows(weight, [(self.pooled_status, ABSTAINED), *self.sample_criteria, *criteria])

    def pool_samples(self) -> Self:
        """A view in which every sample counts."""
        view = copy(self)
        view.status, view.sample_criteria, view.rows = self.pooled_status, [], self.rows.select_sample(None)
        return view

    def get_population(self, group: GroupColumns) -> Self:
        """The view whose counted rows `group` divides."""
        return self.pool_samples() if group is self.split else self

    def select_counted_rows(self) -> Template:
        """The terms of an array formula whose sum is 1 in the counted rows."""
        return join_formulas("+", (t"({self.status.all}={word})" for word in self.counted_statuses))

    def select_outcomes(self, *words: str) -> Template:
        """An array formula that is 1 in the counted rows whose outcome is one of `words`."""
        is_selected = join_formulas("+", (t"({self.outcome.all}={word})" for word in words))
        filters = (t"({column.all}={value})" for column, value in self.sample_criteria)
        return join_formulas("*", [t"({is_selected})", *filters])

    def sum_cases(self, *criteria: Criterion) -> Template:
        """The cases in the rows where each column equals its criterion, which must not be a user's label."""
        return sum_rows(self.weight, criteria)

    def sum_counted(self, weight: Column | None, *criteria: Criterion) -> Template:
        """The sum of `weight`, or the number of rows, over the counted rows that meet `criteria`."""
        return join_formulas(
            "+", (sum_rows(weight, [(self.status, status), *criteria]) for status in self.counted_statuses)
        )

    def build_sheet(self) -> Sheet:
        columns = [*self.identifiers, *self.kept.values(), *self.inputs, *self.formulas]
        sheet = Sheet(DATA, landscape=len(columns) > 9, gridlines=True, frozen_panes=(1, len(self.identifiers)))
        sheet.heights[1] = 48  # two lines, clear of the filter button
        table = sheet.add_long_table(columns, self.context.row_capacity, excel_name=DATA)
        sheet.add_style(table.cells.get_row(-1), Style.TOP)
        if self.probabilities:
            sheet.define_name(
                Name("data_probabilities"), table[self.probabilities[0]].extend_to(table[self.probabilities[-1]])
            )
        reasons = (t"{THIS_CELL}={reason}" for reason in (INCOMPLETE, UNKNOWN_LABEL, NOT_A_NUMBER, NEGATIVE_WEIGHT))
        sheet.add_highlight(table[self.status], t"OR({join_formulas(',', reasons)})", Style.BAD)
        is_error = join_formulas(",", (t"{THIS_CELL}={word}" for word in self.error_outcomes))
        sheet.add_highlight(table[self.outcome], t"OR({is_error})", Style.WARNING)
        if not self.context.classes.is_editable:
            sheet.print_area = sheet.get_range(1, 1, 1 + len(self.context.predictions), table[self.status].left)
        return sheet


def guard_stale_count(count: Template, total: object) -> Template:
    """Makes `count` read `total`, since LibreOffice leaves a filled-down COUNTIFS stale when a row is deleted."""
    return t"IF({total}=0,0,{count})"


def sum_rows(weight: Column | None, criteria: Sequence[Criterion]) -> Template:
    arguments = join_formulas(",", (t"{column.all},{criterion}" for column, criterion in criteria))
    return t"SUMIFS({weight.all},{arguments})" if weight else t"COUNTIFS({arguments})"
