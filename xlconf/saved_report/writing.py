"""From an evaluation to a compiled report that holds what a later refresh needs."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from typing import Any

from xlconf.dataset.groupings.bands import Bands
from xlconf.metrics.evaluation import Evaluation
from xlconf.options import OPTIONS, Options
from xlconf.options.overrides import FILE_OPTIONS
from xlconf.options.requirement import Requirement
from xlconf.predictions import Predictions
from xlconf.renderers.xlsx.cached_values import calculate_cached_values
from xlconf.saved_report.fingerprints import fingerprint_tabs, hash_text
from xlconf.saved_report.input_options import list_options_with_cells
from xlconf.saved_report.stored_format import RowSchema, StoredReport, add_stored_sheet, get_data_table
from xlconf.sheets.assembly import build_report, choose_title
from xlconf.sheets.inputs import TITLE
from xlconf.sheets.losses import Loss
from xlconf.sheets.size_limits import check_report_size
from xlconf.workbook.compiler import CompiledWorkbook, compile_workbook
lazy from xlconf.worksheet_functions.lambdas import add_lambdas

_UNSTORED_OPTIONS = ("force", "reference_group")  # the latter's cells have names of their own


def compile_report(evaluation: Evaluation, source_name: str | None, losses: Sequence[Loss] = ()) -> CompiledWorkbook:
    check_report_size(evaluation.predictions)
    options, spec = evaluation.options, build_report(evaluation, source_name, losses)
    workbook = calculate_cached_values(compile_workbook(add_lambdas(spec) if options.functions else spec))
    has_cell = list_options_with_cells(workbook.names)
    stored = StoredReport(
        date=date.today().isoformat(),
        options=_list_keywords(options, [*FILE_OPTIONS, *has_cell, *evaluation.predictions.column_options]),
        columns=evaluation.predictions.column_options,
        file_options=[name for name in FILE_OPTIONS if getattr(options, name) is not None and name not in has_cell],
        schema=_describe_rows(evaluation.predictions, workbook),
        tabs=fingerprint_tabs(workbook),
        names={name: cells.sheet.name for name, cells in workbook.names.items()}
        | dict.fromkeys(workbook.spec.named_formulas),
        default_title=None
        if options.title or TITLE.name in options.saved_inputs
        else hash_text(choose_title(options, source_name)),
        history=evaluation.history,
    )
    return add_stored_sheet(workbook, stored)


def _list_keywords(options: Options, excluded: Sequence[str]) -> dict[str, Any]:
    def format_value(value: object) -> object:
        if isinstance(value, Requirement):
            return f"{value.key}{value.operator}{value.bound!r}"
        return list(map(format_value, value)) if isinstance(value, tuple) else value

    defaults = Options()
    return {
        name: format_value(value)
        for name in OPTIONS
        if name not in (*excluded, *_UNSTORED_OPTIONS) and (value := getattr(options, name)) != getattr(defaults, name)
    }


def _describe_rows(predictions: Predictions, workbook: CompiledWorkbook) -> RowSchema:
    table = get_data_table(workbook)
    # Data starts with the row's number, the id and the kept columns.
    kept_titles = [str(column.title) for column in table.columns[1 + (predictions.ids is not None) :]]
    aggregation = {
        "score_grid": predictions.score_grid and asdict(predictions.score_grid),
        "fractional_weights": predictions.aggregated_fractional_weights,
    }
    id_column = table.columns[bool(table.excel_name)]
    return RowSchema(
        labels=predictions.labels,
        headers=predictions.headers,
        positive=None if predictions.positive_index is None else predictions.classes[0],
        score_sign=predictions.score_sign,
        case_sensitive=predictions.case_sensitive_labels,
        abstain_labels=predictions.abstain_labels,
        models=[*predictions.scores, *predictions.compared_labels],
        groups={role: grouping.names for role, grouping in predictions.groupings.items()},
        band_edges={
            predictions.headers[role]: grouping.edges
            for role, grouping in predictions.groupings.items()
            if isinstance(grouping, Bands)
        },
        id_title=None if predictions.ids is None else str(id_column.title),
        kept_columns=[
            (header, title, str(column.type))
            for (header, column), title in zip(predictions.kept_columns.items(), kept_titles, strict=False)
        ],
        aggregation=None if predictions.row_counts is None else aggregation,
    )
