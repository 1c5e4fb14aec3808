"""The parts that every Summary has."""

from collections.abc import Mapping, Sequence
from string.templatelib import Template
from typing import NamedTuple

import pyarrow as pa

from xlconf.metrics.bin_edges import to_serial_numbers
from xlconf.metrics.definitions import Metric, include_bounds
from xlconf.metrics.evaluation import Evaluation
from xlconf.sheets import inputs
from xlconf.sheets.checks import add_status_line
from xlconf.sheets.components.intervals import BOUND_TITLES, CONFIDENCE_PERCENT
from xlconf.sheets.components.metric_rows import Bindings, build_explanation, build_metric_formula
from xlconf.sheets.components.verdict import add_verdict_line
from xlconf.sheets.context import ReportContext
from xlconf.sheets.history import add_change_line
from xlconf.sheets.losses import add_losses_line
from xlconf.sheets.names import (
    ABSTAINED_ROWS,
    CASES,
    NEGATIVE_NAME,
    POSITIVE_NAME,
    REPORTING_NAME,
    ROWS,
    SKIPPED_ROWS,
    TUNING_NAME,
    name_result,
)
from xlconf.workbook import Block, Content, Sheet, Style, build_text_formula, concatenate_text, guard_errors

REPORT_TITLE = "Classifier report"
NO_RESULT = "No result until the checks pass."
TILE_COUNT = 5
_TILE_WIDTH, _EXTRA_COLUMN_WIDTH = 18, 11
_SIDE_PANEL_WIDTHS = (3, 24, 17)  # a gutter, labels and inputs
_SKIPPED_STATEMENT = t" Rows left out: {SKIPPED_ROWS:count}. Data marks each with the reason."
_ROW_STATEMENT = build_text_formula(
    t"{ROWS:count} rows are counted." + _SKIPPED_STATEMENT,
    (t"{SKIPPED_ROWS}=0", t"{ROWS:count} rows are counted and none is left out."),
)


class Tile(NamedTuple):
    """One large figure."""

    title: Content
    value: object
    style: Style
    caption: Content


def create_summary_sheet(context: ReportContext[Evaluation], column_count: int = TILE_COUNT) -> Sheet:
    """The page's heading. Results take the first `column_count` columns, and a side panel takes the last two."""
    extra_widths = [_EXTRA_COLUMN_WIDTH] * (column_count - TILE_COUNT)
    widths = [_TILE_WIDTH + 6, *[_TILE_WIDTH] * (TILE_COUNT - 1), *extra_widths, *_SIDE_PANEL_WIDTHS]
    sheet = Sheet("Summary", list(widths), fit_to_page=True)
    sheet.heights[1] = 30
    title = sheet.add_merged_line(context.heading.title, inputs.TITLE.style | Style.INPUT, TILE_COUNT)
    sheet.define_name(inputs.TITLE, title)
    if built := context.heading.date:
        sheet.set_cell(
            1, len(widths), int(to_serial_numbers(pa.array([built]))[0]), Style.DATE | Style.HINT | Style.MIDDLE
        )
    sheet.add_notes(*context.heading.introduction)
    statement = _ROW_STATEMENT
    if context.predictions.can_abstain:
        abstentions = t"{ROWS:count} rows are counted. Rows with no answer: {ABSTAINED_ROWS:count}."
        statement = build_text_formula(
            abstentions + _SKIPPED_STATEMENT,
            (t"{ABSTAINED_ROWS}=0", t"{statement}"),
            (t"{SKIPPED_ROWS}=0", abstentions),
        )
    if context.predictions.weights is not None:
        weighted = build_text_formula(t" With their weights they stand for {CASES:quantity} cases.")
        statement = t"{statement}&{weighted}"
    sheet.add_notes(statement)
    if context.predictions.samples:
        tuning = t' Thresholds are searched on "{TUNING_NAME}".' if context.predictions.scores else t""
        sample = t'These results are for "{REPORTING_NAME}" only.' + tuning + t" Splits compares every sample."
        sheet.add_line(build_text_formula(sample), Style.BOLD)
    if context.predictions.row_counts is not None:
        sheet.add_line("Data holds counts: each of its lines stands for all the rows that are alike.", Style.HINT)
    if context.evaluation.history:
        add_change_line(sheet, context.evaluation)
    if context.heading.losses:
        add_losses_line(sheet, len(context.heading.losses))
    add_status_line(sheet)
    if context.options.require:
        add_verdict_line(sheet)
    return sheet


def add_lead_sentence(sheet: Sheet, sentence: Template) -> None:
    sheet.heights[sheet.next_row] = 38  # two lines
    sheet.add_merged_line(sentence, Style.BANNER | Style.WRAP | Style.MIDDLE, len(sheet.widths))


def create_side_panel(sheet: Sheet) -> Block:
    return Block(sheet, left=len(sheet.widths), label_column=len(sheet.widths) - 1)


def add_tiles(sheet: Sheet, tiles: Sequence[Tile]) -> None:
    """A row of large figures, and beside it the block for notes."""
    top = sheet.next_row
    sheet.heights |= {top: 20, top + 1: 34, top + 2: 20}
    for column, tile in enumerate(tiles, 1):
        sheet.set_cell(top, column, tile.title, Style.TILE | Style.BOLD)
        sheet.set_cell(top + 1, column, t"{tile.value}", tile.style | Style.TILE | Style.FIGURE)
        sheet.set_cell(top + 2, column, tile.caption, Style.TILE | Style.NOTE)
    left = create_side_panel(sheet).label_column
    sheet.set_cell(top, left, inputs.NOTES.label, Style.SUBHEADING | Style.WORKBOOK_ONLY)
    notes = sheet.get_range(top + 1, left, 2, 2)
    notes_style = inputs.NOTES.style | Style.INPUT | Style.WORKBOOK_ONLY
    sheet.define_name(inputs.NOTES, sheet.set_merged_cell(notes, None, notes_style))
    sheet.skip_rows(3)
    sheet.add_spacer()


def make_interval_tile(title: str, *key_parts: str, style: Style = Style.PERCENT) -> Tile:
    """The result with that key, over its bounds."""
    value, low, high = (name_result(*key_parts, *suffix) for suffix in ((), ("low",), ("high",)))
    bounds = t"{low:percent} to {high:percent}" if style is Style.PERCENT else t"{low:ratio} to {high:ratio}"
    return Tile(title, value, style, build_text_formula(bounds, (t"ISTEXT({low})", "no interval")))


def describe_intervals() -> Template:
    return concatenate_text(t"Ranges are {CONFIDENCE_PERCENT}% confidence intervals.")


def build_baseline_warning(accuracy: object) -> Template:
    warning = "Accuracy does not beat always predicting the commonest class. Judge this model by other metrics."
    return build_text_formula("", (t"{accuracy}-{name_result('baseline')}<1E-12", warning))


def add_baseline_row(block: Block, majority_cases: Template) -> None:
    formula, note = guard_errors(t"{majority_cases}/{CASES}"), "The accuracy of always predicting the commonest class."
    block.add_named_row(name_result("baseline"), "Majority baseline", [formula], Style.PERCENT, note=note)


def add_interval_header(block: Block) -> None:
    block.add_header("", ["Value", *BOUND_TITLES.values()])


def add_interval_row(block: Block, metric: Metric, bindings: Bindings) -> None:
    """The header, and then `metric` with its bounds and its explanation."""
    add_interval_header(block)
    metrics = include_bounds([metric])
    row = block.add_row(metric.title, [build_metric_formula(each, bindings) for each in metrics], Style.PERCENT)
    block.add_note(row, build_explanation(metric, row.first))
    for each, cell in zip(metrics, row.all.list_cells(), strict=True):
        block.sheet.define_name(name_result(each.key), cell)


def add_confusion_matrix(sheet: Sheet, counts: Mapping[str, object], style: Style) -> None:
    """Two classes with totals, in columns A to D."""
    block = Block(sheet, 3)
    header = block.add_header(
        "Confusion matrix", [t'"Predicted "&{POSITIVE_NAME}', t'"Predicted "&{NEGATIVE_NAME}', "Total"]
    )
    rows = []
    for side, keys, note in (
        (POSITIVE_NAME, ("tp", "fn"), "FN: misses"),
        (NEGATIVE_NAME, ("fp", "tn"), "FP: false alarms"),
    ):
        total = t"SUM({sheet.get_range(sheet.next_row, 2, column_count=2).relative})"
        formulas = [*(t"{counts[key]}" for key in keys), total]
        rows.append(block.add_row(t'"Actual "&{side}', formulas, style | Style.BORDER, note=note))
        sheet.add_style(sheet.get_range(rows[-1].all.top, 1), Style.SHRINK)
        for offset, key in enumerate(keys):
            fill = Style.GOOD if key in ("tp", "tn") else Style.NONE
            sheet.add_style(rows[-1].all.get_column(offset), Style.BOLD | Style[key.upper()] | fill)
    sheet.add_style(header.all, Style.SHRINK)
    block.add_row("Total", t"SUM({rows[0]},{rows[1]})", style | Style.BORDER)
