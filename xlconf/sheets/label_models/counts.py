"""Counts each model's cases in Data: overall, and for each class."""

from string.templatelib import Template
from typing import Any, NamedTuple

from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.data_table import Criterion, DataColumns, guard_stale_count, sum_rows
from xlconf.sheets.components.model_columns import ABSTAINED, RIGHT, WRONG, ComparisonColumns, ModelColumns
from xlconf.sheets.label_models.sorted_counts import SortedClassCounts, needs_sorted_counts
from xlconf.sheets.names import name_result
from xlconf.workbook import POSITION, Column, RangeFormula, Sheet, join_formulas

NOT_EMPTY = "?*"
MODELS = name_result("models")
_MAX_CLASSES_COUNTED_SINGLY = 4  # past this, FREQUENCY's one pass is much faster than a COUNTIFS per class


class ClassCounts(NamedTuple):
    """One model's columns on Workings, with a row per class."""

    tp: Column
    fp: Column
    fn: Column


def sum_sample_cases(data: DataColumns[Any], *criteria: Criterion) -> Template:
    """In the sample that `data` counts, whether or not the first model answers."""
    return sum_rows(data.weight, [*criteria, *data.sample_criteria])


def select_rows(data: DataColumns[Any], *criteria: Criterion) -> Template:
    """An array formula that is 1 in the rows of the reporting sample where each column equals its criterion."""
    pairs = (*criteria, *data.sample_criteria)
    return join_formulas("*", (t"({column.all}={value})" for column, value in pairs))


def build_totals(data: DataColumns[Any], model: ModelColumns, *criteria: Criterion) -> dict[str, Template]:
    """The variables of the metrics that need no class, in the rows that meet `criteria`."""
    right, wrong, abstained = (
        sum_sample_cases(data, (model.result, word), *criteria) for word in (RIGHT, WRONG, ABSTAINED)
    )
    return {"cases": t"{right}+{wrong}", "correct": right, "abstentions": abstained}


def build_class_counts(columns: ComparisonColumns) -> tuple[list[Sheet], list[ClassCounts]]:
    """Returns the calculation sheets, and each model's counts."""
    class_count = len(columns.data.context.predictions.classes)
    section, class_number = create_section("Each model's cases by class").sheet, Column("Class", t"{POSITION}")
    numbers = range(1, len(columns.models) + 1) if needs_sorted_counts(columns) else ()
    sorted_counts = {number: SortedClassCounts(columns, number) for number in numbers}

    def make_column(key: str, number: int, model: ModelColumns, word: str, classes: Column) -> Column:
        title, values = f"{key.upper()} of model {number}", model.model.class_counts[key]
        if class_count > _MAX_CLASSES_COUNTED_SINGLY and not columns.data.weight:
            is_included = t"{select_rows(columns.data, (model.result, word))}*({classes.all}<>0)"
            frequencies = t"FREQUENCY(IF({is_included},{classes.all},{class_count + 1}),{class_number.all})"
            return Column(title, RangeFormula(frequencies), values)
        cases = sum_sample_cases(columns.data, (classes, class_number), (model.result, word))
        if number in sorted_counts:
            cases = sorted_counts[number].build_count(key, class_number, cases)
        return Column(title, guard_stale_count(cases, name_result("model_cases").get_item(number)), values)

    counts = []
    for number, model in enumerate(columns.models, 1):
        tp, fn = (
            make_column(key, number, model, word, columns.actual_number) for key, word in (("tp", RIGHT), ("fn", WRONG))
        )
        if formula := columns.derive_false_positives(fn):
            fp = Column(f"FP of model {number}", formula)
        else:
            fp = make_column("fp", number, model, WRONG, model.number)
        counts.append(ClassCounts(tp, fp, fn))
    section.add_table([class_number, *[*each for each in counts]], class_count)
    return [section, *[*each.build_sheets() for each in sorted_counts.values()]], counts
