"""The steps in order: trim rows, join, filter, detect columns, parse numbers, resolve classes, keep, aggregate.

Columns are detected after the join and the filter, since the true labels may be in the second table, and the rows
that a filter removes must not decide what a column holds.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from xlconf.dataset.assembly import assemble_predictions
from xlconf.dataset.column_options import list_column_options
from xlconf.dataset.columns.conventions import list_expected_headers
from xlconf.dataset.columns.detection import detect_columns
from xlconf.dataset.columns.mapping import ColumnMapping
from xlconf.dataset.estimators.outputs import EstimatorOutputs
from xlconf.dataset.groupings.categories import read_category_orders
from xlconf.dataset.kept_columns import list_requested_headers, read_kept_columns, refuse_kept_columns, refuse_options
from xlconf.dataset.multilabel.assembly import assemble_multilabel, check_workbook_size
from xlconf.dataset.multilabel.detection import detect_multilabel_columns
from xlconf.dataset.multilabel.mapping import MultilabelMapping
from xlconf.dataset.pooling import check_pooling
from xlconf.dataset.reference_groups import resolve_reference_groups
from xlconf.dataset.row_filter import filter_rows, parse_conditions
from xlconf.dataset.trim import trim_rows
from xlconf.dataset.weka import normalize_weka_output
from xlconf.options import Options, format_option
from xlconf.predictions import MAX_DATA_ROWS, MultilabelPredictions, Predictions
from xlconf.readers import ReaderOptions, SourceTable, engine, read_table
from xlconf.readers.frame import read_frame
lazy from xlconf.dataset.aggregation import aggregate_predictions
lazy from xlconf.dataset.engine_pipeline import collect_predictions, count_predictions, prepare_engine_table
lazy from xlconf.dataset.estimators.table import EstimatorTable
lazy from xlconf.dataset.join import join_tables, validate_join
lazy from xlconf.dataset.stacked_models import ModelStack, match_stacked_models
lazy from xlconf.dataset.unlabeled import read_unlabeled_rows

_REPORT_ONLY_OPTIONS = (
    "split",
    "period",
    "segment",
    "grade",
    "keep",
    "keep_all",
    "unlabeled",
    "model",
    "abstain_between",
)
_TOO_MANY_ROWS = f"more than the {MAX_DATA_ROWS:,} rows that a sheet holds"


def load_predictions(data: object, options: Options) -> Predictions:
    """Read every row, unless `options.group` asks for counts of a large file or a lazy frame.

    Args:
        data: A path ("-" is standard input), a frame, or a mapping of header to array.
        options: The validated options.
    """
    if options.group:
        refuse_kept_columns(options, format_option("group"))
    if engine.is_lazy_frame(data):
        return _load_from_engine(engine.open_lazy_frame(data), options)
    return (_count_large_file(data, options) if options.group else None) or _load_into_memory(data, options)


def load_predictions_for_workbook(data: object, options: Options) -> Predictions:
    """As `load_predictions`, but aggregated on request, for a lazy frame, or if the rows would not fit a sheet."""
    if options.layout == "classic":
        refuse_options(options, _REPORT_ONLY_OPTIONS, format_option("layout", "classic"))
        if len(options.predicted) > 1:
            refuse_options(options, ["layout"], f"several {format_option('predicted')} columns")
    if options.group:
        refuse_kept_columns(options, format_option("group"))
    if engine.is_lazy_frame(data):
        refuse_kept_columns(options, "a lazy frame")
        return load_predictions(data, replace(options, group=True))
    if counts := _count_large_file(data, options):
        return counts
    predictions = _load_into_memory(data, options)
    pa.default_memory_pool().release_unused()  # numpy, which ranks the rows, cannot reuse what Arrow's reader freed
    if isinstance(predictions, MultilabelPredictions):
        check_workbook_size(predictions, options)
    if options.group or len(predictions) > MAX_DATA_ROWS:
        refuse_kept_columns(options, _TOO_MANY_ROWS)
        return aggregate_predictions(predictions, options)
    return predictions


def _load_into_memory(data: object, options: Options) -> Predictions:
    known = EstimatorTable(data, options) if isinstance(data, EstimatorOutputs) else None
    options = known.options if known else options
    table = known.table if known else _read_cases(data, _make_reader_options(options), options)
    category_orders = read_category_orders(table, options)
    join = None if options.join is None else join_tables(table, _read_secondary_table("join", options), options)
    if join:
        table, options = join.table, join.options
        category_orders = read_category_orders(join.right, options) | category_orders
    conditions = parse_conditions(table, options)
    table = filter_rows(table, conditions)
    mapping = known.map_columns(table, options) if known else detect_multilabel_columns(table, options)
    stack = None if options.model is None else match_stacked_models(table, options.model, options)
    table = stack.first_table if stack else table
    mapping = mapping or detect_columns(table, options)
    mapping = replace(mapping, category_orders=category_orders) if category_orders else mapping
    if not options.pool and (warnings := check_pooling(table, mapping, [each.header for each in conditions])):
        mapping = replace(mapping, warnings=(*mapping.warnings, *warnings))
    table.preload_columns([*mapping.headers, *list_requested_headers(table, mapping, options)])
    if stack:
        stack.check_shared_columns(mapping)
        table, mapping = stack.add_label_columns(mapping)
    rows = validate_join(join, table) if join else table
    if isinstance(mapping, MultilabelMapping):
        predictions = assemble_multilabel(rows, mapping, options)
    else:
        predictions = assemble_predictions(rows, mapping, options)
    predictions = known.add_thresholds(predictions, mapping) if known else predictions
    if kept_columns := read_kept_columns(stack.table if stack else table, mapping, predictions, options, join):
        predictions = replace(predictions, kept_columns=kept_columns)
    predictions = resolve_reference_groups(predictions, options)
    predictions = _add_unlabeled_rows(predictions, table, mapping, options, stack)
    return stack.pivot_predictions(predictions, mapping) if stack else predictions


def _load_from_engine(source: engine.EngineTable, options: Options) -> Predictions:
    source, mapping = prepare_engine_table(source, options)
    predictions = (count_predictions if options.group else collect_predictions)(source, mapping, options)
    predictions = replace(predictions, column_options=list_column_options(mapping, options))
    return _add_unlabeled_rows(resolve_reference_groups(predictions, options), source.sample, mapping, options)


def _add_unlabeled_rows(
    predictions: Predictions,
    main_table: SourceTable,
    mapping: ColumnMapping,
    options: Options,
    stack: ModelStack | None = None,
) -> Predictions:
    if options.unlabeled is None:
        return predictions
    table = _read_secondary_table("unlabeled", options)
    table = stack.select_first_model(table) if stack else table
    warnings = (f"In the unlabeled table: {warning[0].lower()}{warning[1:]}" for warning in table.warnings)
    unlabeled = read_unlabeled_rows(table, main_table, mapping, predictions, options)
    return replace(predictions, unlabeled=unlabeled, warnings=(*predictions.warnings, *warnings))


def _read_cases(
    data: object, reader_options: ReaderOptions, options: Options, frame_name: str = "`data`"
) -> SourceTable:
    return normalize_weka_output(trim_rows(read_table(data, reader_options, frame_name), options))


def _read_secondary_table(option_name: str, options: Options) -> SourceTable:
    data, name = getattr(options, option_name), f"`{option_name}`"
    if engine.is_lazy_frame(data):
        return read_frame(engine.collect_frame(engine.open_lazy_frame(data).frame), name)
    # The sheet and the encoding describe the first table.
    return _read_cases(data, ReaderOptions(expected_headers=list_expected_headers(options)), options, name)


def _count_large_file(data: object, options: Options) -> Predictions | None:
    """None if the file is small, if its rows fit a sheet, or if only the in-memory reader can parse it."""
    if options.model is None and engine.is_large_file(data):
        with (
            suppress(engine.UnsupportedByEngineError),
            engine.open_large_file(Path(str(data)), _make_reader_options(options)) as source,
        ):
            if options.group or engine.count_rows(source.frame, MAX_DATA_ROWS + 1) > MAX_DATA_ROWS:
                refuse_kept_columns(options, _TOO_MANY_ROWS)
                return _load_from_engine(source, replace(options, group=True))
    return None


def _make_reader_options(options: Options) -> ReaderOptions:
    return ReaderOptions(options.sheet, options.encoding, list_expected_headers(options))
