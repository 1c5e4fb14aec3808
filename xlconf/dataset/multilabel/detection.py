"""Deciding whether a table is multi-label, and assigning its columns' roles."""

from dataclasses import replace

from xlconf.dataset.columns import conventions
from xlconf.dataset.columns.detection import assign_groupings
from xlconf.dataset.columns.identifier import detect_id
from xlconf.dataset.columns.profiler import ColumnProfiler
from xlconf.dataset.kept_columns import refuse_options
from xlconf.dataset.labels import make_label_keys
from xlconf.dataset.multilabel.list_columns import detect_list_column, expand_vectors, match_tag_outputs
from xlconf.dataset.multilabel.mapping import LabelColumns, MultilabelMapping
from xlconf.dataset.multilabel.pairs import OutputRole, detect_pairs, pair_named_columns
from xlconf.dataset.multilabel.separators import NO_SEPARATOR
from xlconf.dataset.multilabel.tags import holds_indicator_vectors, holds_tag_lists
from xlconf.errors import XlconfError
from xlconf.options import OPTIONS, Options, format_option
from xlconf.options.declarations import MAX_LABELS, OPTION_GROUPS
from xlconf.readers import SourceTable
from xlconf.readers.arrays import is_number
from xlconf.readers.messages import quote_value, quote_values

# Listed rather than excluded, so that a new option is refused until it is known to apply.
_SUPPORTED_OPTIONS = frozenset(
    {
        *("actual", "score", "predicted", "probability", "id", "no_id", "weight", "keep", "keep_all"),
        *("where", "join", "pool", "split", "tune_on", "report_on", "period", "period_unit", "date_order", "segment"),
        *("positive", "classes", "tag_separator", "labels", "thresholds", "confidence", "require"),
        *OPTION_GROUPS["File format"],
        *OPTION_GROUPS["Workbook"],
    }
    - {"layout"}
)
_MIN_PAIRED_COLUMNS = 4  # the true values and the output of two labels
_OUTPUT_ROLES: tuple[OutputRole, ...] = ("score", "predicted")


def detect_multilabel_columns(table: SourceTable, options: Options) -> MultilabelMapping | None:
    """None if each row has one class."""
    if options.tag_separator == "":
        raise XlconfError(f"{format_option('tag_separator')} is empty. Give the text between two tags, such as ','.")
    if options.tag_separator == NO_SEPARATOR and len(options.actual) < 2:
        return None
    if not table.headers or not len(table.get_head(table.headers[0])):
        return None
    profiler = ColumnProfiler(table, options)
    actual = [profiler.assign_named_column("actual", name) for name in options.actual]
    outputs = [(profiler.assign_named_column(r, name), r) for r in _OUTPUT_ROLES for name in getattr(options, r)]
    given = {
        role: profiler.assign_named_column(role, name) for role in ("id", "weight") if (name := getattr(options, role))
    }
    groupings = assign_groupings(profiler)
    used = [*actual, *(header for header, _ in outputs)]
    if repeated := [header for header in used if used.count(header) > 1]:
        raise XlconfError(f"Column {quote_value(repeated[0])} is named twice. Give each option a column of its own.")
    if (columns := _detect_label_columns(profiler, actual, dict(outputs))) is None:
        return None
    _check_labels(table, columns, options)
    _refuse_unsupported_options(columns, options)
    for header in (*columns.actual, *columns.outputs):
        profiler.assign_column(header)
    return MultilabelMapping(
        actual=columns.actual[0],
        columns=columns,
        scores=columns.outputs if columns.output_role == "score" else (),
        id=given.get("id") or detect_id(profiler),
        weight=given.get("weight"),
        groupings=groupings,
        warnings=tuple(profiler.warnings),
    )


def resolve_known_columns(table: SourceTable, columns: LabelColumns, options: Options) -> LabelColumns:
    """Apply and check the options, for `columns` that need no detection."""
    columns = _rename_pairs(columns, options)
    _check_labels(table, columns, options)
    _refuse_unsupported_options(columns, options)
    return columns


def _detect_label_columns(
    profiler: ColumnProfiler, actual: list[str], named: dict[str, OutputRole]
) -> LabelColumns | None:
    table, options = profiler.table, profiler.options
    if len(actual) > 1:
        return _rename_pairs(pair_named_columns(profiler, actual, named), options)
    is_narrow = len(table.headers) < _MIN_PAIRED_COLUMNS
    if is_narrow and not options.tag_separator and all(is_number(table.get_head(each)) for each in table.headers):
        return None  # neither lists nor a pair of columns per label
    header = actual[0] if actual else detect_list_column(profiler, bool(named))
    if header is None:
        has_single_truth = profiler.find_by_name(conventions.ACTUAL | conventions.LIKELY_ACTUAL)
        pairs = None if has_single_truth or len(named) == 1 or options.probability else detect_pairs(profiler, named)
        return pairs and _rename_pairs(pairs, options)
    if holds_indicator_vectors(table, header):
        refuse_options(options, ("tag_separator", "probability"), "indicator arrays")
        return expand_vectors(profiler, header, named)
    if options.tag_separator or holds_tag_lists(table, header):
        return match_tag_outputs(profiler, header, named)
    return None


def _rename_pairs(columns: LabelColumns, options: Options) -> LabelColumns:
    refuse_options(options, ("tag_separator", "probability"), "a column of true values per label")
    if not options.classes:
        return columns
    if len(options.classes) != len(columns.labels):
        raise XlconfError(
            f"{format_option('classes')} has {len(options.classes)} values, but there are {len(columns.labels)} "
            f"labels: {quote_values(columns.labels)}. Give one name per label, or omit it."
        )
    keys, own_keys = make_label_keys(options.classes), make_label_keys(columns.labels)
    # A name that is one of the labels keeps that label's columns; the other names take the rest in order.
    remaining = iter([index for index, key in enumerate(own_keys) if key not in keys])
    order = [own_keys.index(key) if key in own_keys else next(remaining) for key in keys]
    actual, outputs = (tuple(headers[index] for index in order) for headers in (columns.actual, columns.outputs))
    return replace(columns, labels=options.classes, actual=actual, outputs=outputs)


def _check_labels(table: SourceTable, columns: LabelColumns, options: Options) -> None:
    labels = columns.labels
    if not 2 <= len(labels) <= MAX_LABELS:
        advice = "Merge or remove the rare ones." if len(labels) > 1 else "Evaluate one label as two classes."
        raise XlconfError(
            f"A multi-label report takes 2 to {MAX_LABELS} labels, but {table.name} has {len(labels):,}: "
            f"{quote_values(labels, 5)}. {advice}"
        )
    keys = make_label_keys(labels, options.labels == "exact")
    if invalid := [label for label, key in zip(labels, keys, strict=True) if not key or keys.count(key) > 1]:
        raise XlconfError(f"The label {quote_value(invalid[0])} is empty or repeated. Give each label its own name.")


def _refuse_unsupported_options(columns: LabelColumns, options: Options) -> None:
    defaults = Options()

    def is_changed(name: str) -> bool:
        value, default = getattr(options, name), getattr(defaults, name)
        return value is not None if default is None else bool(value != default)

    unsupported = [name for name in OPTIONS if name not in _SUPPORTED_OPTIONS and is_changed(name)]
    refuse_options(options, unsupported, "multi-label data")
    if len(columns.actual) == 1:
        refuse_options(options, ["positive"], "tag lists")
