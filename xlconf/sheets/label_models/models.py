"""Models: each model's metrics side by side, and whether it differs from the first by more than chance."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from string.templatelib import Template

from xlconf.metrics.binary import BinaryEvaluation
from xlconf.metrics.definitions import F1, RECALL
from xlconf.metrics.label_comparison import CHANGES, MACRO_TITLES, MODEL_METRICS, POSITIVE_CLASS_METRICS
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.components import metric_rows
from xlconf.sheets.components.data_table import fit_width
from xlconf.sheets.components.model_columns import RIGHT, WRONG, ComparisonColumns
from xlconf.sheets.components.model_comparison import add_mcnemar_test, add_model_header, add_paired_row
from xlconf.sheets.label_models import by_class
from xlconf.sheets.label_models.changes import build_change_sheets
from xlconf.sheets.label_models.counts import (
    NOT_EMPTY,
    ClassCounts,
    build_class_counts,
    build_totals,
    select_rows,
    sum_sample_cases,
)
from xlconf.sheets.label_models.verdicts import add_verdicts
from xlconf.sheets.multiclass.data import MulticlassReport
from xlconf.sheets.names import POSITIVE_NAME, name_result
from xlconf.workbook import POSITION, ArrayFormula, Block, Sheet, Style, build_text_formula, guard_errors, join_formulas

_NOTE_COLUMN_COUNT = 5
_TOTAL_LABELS = frozendict(
    cases="Answered", correct="Right", abstentions="No answer", invalid_cases="Invalid answers, among the answered"
)
_OTHER_CHANGES = frozendict(
    other_errors="Wrong like the first, with another class",
    newly_answered="Answers where the first does not",
    newly_abstained="No answer where the first has one",
)


def build_label_model_sheets(report: BinaryReport | MulticlassReport) -> list[Sheet]:
    columns = report.data.models
    assert columns is not None
    context, names = columns.data.context, columns.data.context.values["models"]
    width, column_count = (
        fit_width(*names, minimum=12, maximum=17),
        max(len(names) + _NOTE_COLUMN_COUNT, 3 * len(names)),
    )
    is_short = len(context.predictions.classes) <= by_class.MAX_CHARTED_CLASSES
    sheet = Sheet("Models", [38, *[width] * column_count], fit_to_page=is_short, landscape=not is_short)
    subtitle = "Accuracy and F1 are over the cases that each model answers. Overall accuracy is over all cases."
    sheet.add_title("Is another model better than the first?", subtitle)
    if context.predictions.row_confidences is not None:
        sheet.add_notes("The minimum confidence does not apply here, since only the first model has confidences.")
    sheet.skip_rows()
    add_verdicts(sheet, len(names))
    sheet.skip_rows()
    block = Block(sheet, len(names))
    add_model_header(block, names)

    count_sheets, counts = build_class_counts(columns)
    class_metrics = by_class.make_class_metrics(columns, counts)
    _add_accuracies(block)
    _add_averages(columns, block, counts, class_metrics)
    sheet.add_line(metric_rows.NO_INTERVAL_WARNING, Style.WARNING)
    _add_changes(columns, block)
    _add_totals(columns, block)
    if isinstance(context.evaluation, BinaryEvaluation):
        _add_positive_class(columns, block, counts, context.evaluation)
    points = by_class.add_class_table(sheet, columns, class_metrics)
    return [sheet, *build_change_sheets(columns), *count_sheets, *points]


def _add_accuracies(block: Block) -> None:
    totals = {key: name_result("model", key).get_item(POSITION) for key in _TOTAL_LABELS}
    accuracy, *others = MODEL_METRICS
    metric_rows.add_metrics_with_bounds(
        block, [replace(accuracy, question="Of the answered cases, how many were right?")], totals, "model"
    )
    metric_rows.add_explained_metrics(block, others, totals, "model")


def _add_averages(
    columns: ComparisonColumns, block: Block, counts: Sequence[ClassCounts], metrics: Sequence[by_class.ClassMetrics]
) -> None:
    """A class whose F1 is n/a counts as 0, as in scikit-learn."""
    label_count: object = len(columns.data.context.predictions.classes)
    cases = name_result("model_cases").get_item(POSITION)

    def add_average(key: str, label: str, formulas: Iterable[Template], note: str) -> None:
        guarded = [guard_errors(t'IF({cases}=0,"n/a",{formula})') for formula in formulas]
        block.add_named_row(name_result("model", key), label, guarded, Style.PERCENT, note=note)

    scores, recalls = ([each[metric.key].all for each in metrics] for metric in (F1, RECALL))
    note = "The mean F1 of the classes."
    if columns.has_distinct_counts:
        formulas = (t"SUM({f1})/COUNT({recall})" for f1, recall in zip(scores, recalls, strict=True))
        add_average(
            "supported_macro_f1", MACRO_TITLES["supported_macro_f1"], formulas, "The mean F1 of the classes that occur."
        )
        label_count = t"({label_count}+{name_result('model_invalid_answer_count').get_item(POSITION)})"
        note = "As in scikit-learn: each distinct invalid answer is a class with F1 0."
    add_average("macro_f1", MACRO_TITLES["macro_f1"], (t"SUM({f1})/{label_count}" for f1 in scores), note)
    formulas = (
        t"(SUMPRODUCT({f1},{each.tp.all})+SUMPRODUCT({f1},{each.fn.all}))/{cases}"
        for f1, each in zip(scores, counts, strict=True)
    )
    add_average("weighted_f1", "Weighted F1", formulas, "The mean F1, weighted by the size of each class.")
    formulas = (t"AVERAGE({recall})" for recall in recalls)
    add_average("balanced_accuracy", "Balanced accuracy", formulas, "The mean recall of the classes that occur.")


def _add_changes(columns: ComparisonColumns, block: Block) -> None:
    context = columns.data.context
    changed = {
        key: [sum_sample_cases(columns.data, (each, word)) for each in columns.changes] for key, word in CHANGES.items()
    }
    add_mcnemar_test(context, block, changed["gained"], changed["lost"])
    first_cases, lost_answers = name_result("model_cases").get_item(1), name_result("model_newly_abstained")
    paired = [t"{first_cases}-{lost_answers.get_item(POSITION)}"] * len(columns.changes)
    note = "The test uses only these, so compare the coverage too."
    add_paired_row(block, "paired_cases", "Answered by both", paired, context.count_style, note=note)
    block.sheet.add_heading("Other changes")
    for key, label in _OTHER_CHANGES.items():
        add_paired_row(
            block, key, label, changed[key], context.count_style, cached_values=context.values[f"model_{key}"]
        )


def _add_totals(columns: ComparisonColumns, block: Block) -> None:
    context = columns.data.context
    block.sheet.add_heading("Cases")
    by_model = [
        build_totals(columns.data, model)
        | {"invalid_cases": sum_sample_cases(columns.data, (model.result, NOT_EMPTY), (model.invalid.key, NOT_EMPTY))}
        for model in columns.models
    ]
    for key, label in _TOTAL_LABELS.items():
        formulas, cached_values = [totals[key] for totals in by_model], context.values[f"model_{key}"]
        block.add_named_row(
            name_result("model", key), label, formulas, context.count_style, cached_values=cached_values
        )
    if columns.has_distinct_counts:
        distinct_counts = [
            ArrayFormula(
                guard_errors(model.invalid.build_distinct_count(select_rows(columns.data, (model.result, WRONG))))
            )
            for model in columns.models
        ]
        key = "model_invalid_answer_count"
        block.add_named_row(
            name_result(key),
            "Distinct invalid answers",
            distinct_counts,
            Style.COUNT,
            cached_values=context.values[key],
        )


def _add_positive_class(
    columns: ComparisonColumns, block: Block, counts: Sequence[ClassCounts], evaluation: BinaryEvaluation
) -> None:
    data, count_style = columns.data, columns.data.context.count_style
    block.sheet.add_heading(build_text_formula(t'Finding "{POSITIVE_NAME}"'))
    formulas = {
        key: [t"INDEX({getattr(each, column_key).all},{class_number})" for each in counts]
        for key, column_key, class_number in (("tp", "tp", 1), ("fp", "fp", 1), ("fn", "fn", 1), ("tn", "tp", 2))
    }
    cached_values = {}
    if data.amount:
        factors = join_formulas(",", (column.all for column in (data.amount, data.weight) if column))
        for key, word in (("amount_caught", RIGHT), ("amount_missed", WRONG)):
            masks = (
                select_rows(columns.data, (model.result, word), (columns.actual_number, 1)) for model in columns.models
            )
            formulas[key] = [guard_errors(t"SUMPRODUCT({mask},{factors})") for mask in masks]
            cached_values[key] = evaluation.values[f"model_{key}"]
    rows = metric_rows.add_explained_counts(block, formulas, count_style, cached_values, "model")
    metric_rows.add_explained_metrics(block, POSITIVE_CLASS_METRICS, rows, "model")
    metric_rows.add_money_metrics(block, evaluation.money_metrics, rows, count_style, "model")
