"""Asking before rows of several models, or of training and test samples, are evaluated as one sample."""

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xlconf.dataset.categorical import CategoricalColumn, encode_column, format_cells
from xlconf.dataset.columns import conventions
from xlconf.dataset.columns.mapping import ColumnMapping
from xlconf.dataset.groupings.samples import REPORTING_KINDS, classify_flag_header, classify_name, classify_samples
from xlconf.dataset.labels import list_distinct_labels, make_label_key
from xlconf.dataset.numbers import parse_head
from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.predictions import Integers, get_grouping_kind
from xlconf.readers import SourceTable
from xlconf.readers.arrays import decode_dictionary
from xlconf.readers.messages import quote_value, quote_values

_SPLIT_HEADER_WORDS = frozenset({"split", "partition"})
_RUN_WORDS = conventions.MODEL_WORDS - {"output", "guess"} | {"epoch", "epoca", "epoche", "checkpoint", "algorithm"}
_MAX_SPLIT_VALUES = 8
_MAX_SEARCHED_COLUMNS = 300
_PROBE_COUNT = 20
_MAX_RUN_COUNT = 200
_MIN_LABEL_CHANGES = 8  # in a sequence whose repetition is no coincidence
_MAX_PATTERN_LENGTH = 50


def check_pooling(table: SourceTable, mapping: ColumnMapping, named_headers: Collection[str]) -> list[str]:
    """Raise a question for rows that should not be pooled, or return warnings.

    `named_headers` are the columns that options name, apart from those in `mapping`.
    """
    if not mapping.id and not _list_unused_headers(table, mapping, named_headers):
        return []
    for header in list_split_candidates(table, mapping, named_headers):
        if column := encode_column(table, header):
            check_split_values(table.name, header, column.count_spellings())
    return check_repeated_runs(table, mapping, named_headers)


def list_split_candidates(table: SourceTable, mapping: ColumnMapping, named_headers: Collection[str]) -> list[str]:
    """The unused columns whose header or first value suggests a train/test split."""

    def is_candidate(header: str) -> bool:
        head = table.get_head(header)
        first_values = [] if pa.types.is_nested(head.type) else format_cells(head.drop_null()[:1])
        return bool(classify_flag_header(header)) or _names_split(header) or any(map(classify_name, first_values))

    return list(filter(is_candidate, _list_unused_headers(table, mapping, named_headers)))


def check_split_values(table_name: str, header: str, values: Iterable[str]) -> None:
    counts = Counter(values)
    labels = list_distinct_labels(counts)
    if not 2 <= len(labels) <= _MAX_SPLIT_VALUES:
        return
    kinds = classify_samples(header, labels)
    test_values = [label for kind in (*REPORTING_KINDS, "validation") for label in kinds if kinds[label] == kind]
    unknown = [label for label in labels if label not in kinds]
    if _names_split(header) and unknown and len(labels) <= 3 and not any(map(str.isdecimal, "".join(unknown))):
        # Samples named in any language, unlike numbered folds. The test sample is usually the smallest.
        test_values += sorted(unknown, key=counts.__getitem__)
    elif "training" not in kinds.values() or len(unknown) * 2 >= len(labels):
        return
    if test_values:
        raise XlconfError(
            f"{table_name} mixes training and test rows: column {quote_value(header)} has {quote_values(labels)}. "
            f"Add {format_option('split', header)} to tune the threshold on one sample and report on another. "
            f"{_describe_pooling_choices(header, test_values[0])}"
        )


def check_repeated_runs(table: SourceTable, mapping: ColumnMapping, named_headers: Collection[str]) -> list[str]:
    """Raise if the same cases occur once per value of a column, such as a model. Warn if no column explains it."""
    unused = _list_unused_headers(table, mapping, named_headers)
    run_headers = [header for header in unused if not _RUN_WORDS.isdisjoint(conventions.split_words(header))]
    actual = encode_column(table, mapping.actual)
    if actual is None:
        return []
    warnings = []
    id_headers = [h for h in unused if conventions.is_id_header(h) or h == table.headers[0]]
    for id_header in dict.fromkeys([*filter(None, [mapping.id]), *id_headers[:3]]):
        if (ids := _encode_repeated_ids(table, id_header)) is None:
            continue
        repeating_kinds = {
            get_grouping_kind(role)
            for role, header in mapping.groupings.items()
            if _repeats_once_per_group(ids, encode_column(table, header))
        }
        if "segment" in repeating_kinds:
            return []
        # Samples and periods explain repeated ids, but the rows may still be those of several models.
        has_same_labels = not repeating_kinds and _is_constant_per_id(
            ids, actual.encode_labels(list_distinct_labels(actual.spellings))
        )
        for header in dict.fromkeys([*run_headers, *unused] if has_same_labels else run_headers):
            if header != id_header and (runs := _encode_runs(table, header)) and _repeats_once_per_group(ids, runs):
                raise _make_run_error(table, f"Each id in {quote_value(id_header)} repeats", header, runs)
        if has_same_labels and conventions.is_id_header(id_header) and len(ids) >= 2 * (id_count := ids.max() + 1):
            warnings = [f"The {len(ids):,} rows have only {id_count:,} different ids, and are all counted as cases."]
    groupings = (encode_column(table, header) for header in mapping.groupings.values())
    is_repeated = (
        unused
        and _has_repeated_labels(actual.indexes)
        and not any(groups and _has_same_label_sequence(groups, actual) for groups in groupings)
    )
    for header in dict.fromkeys([*run_headers, *unused] if is_repeated else run_headers):
        if (runs := _encode_runs(table, header)) and _has_same_label_sequence(runs, actual):
            raise _make_run_error(table, "The same true labels repeat", header, runs)
    return warnings


def _list_unused_headers(table: SourceTable, mapping: ColumnMapping, named_headers: Collection[str]) -> list[str]:
    used = {*named_headers, *(table.parse_header(header)[0] for header in mapping.headers)}
    unused = [header for header in table.headers if header not in used]
    half = _MAX_SEARCHED_COLUMNS // 2
    return list(dict.fromkeys(unused[:half] + unused[-half:]))


def _names_split(header: str) -> bool:
    return not _SPLIT_HEADER_WORDS.isdisjoint(conventions.split_words(header)[-1:])


def _is_continuous(table: SourceTable, header: str) -> bool:
    parsed = parse_head(table, header)
    return parsed is not None and bool((np.abs(np.modf(parsed.values)[0]) > 0).any())


def _is_strictly_increasing(table: SourceTable, header: str) -> bool:
    """Such integers cannot repeat. This is ten times faster to test than probing them."""
    if not pa.types.is_integer(table.get_head(header).type):
        return False
    integers = table.get_column(header)
    if not pa.types.is_integer(integers.type) or integers.null_count:
        return False
    values = integers.to_numpy()
    return bool((values[1:] > values[:-1]).all())


def _encode_repeated_ids(table: SourceTable, header: str) -> Integers | None:
    """A code per id if most ids repeat. Probing a few first saves hashing a column of distinct ones."""
    head = decode_dictionary(table.get_head(header))
    if pa.types.is_nested(head.type) or _is_strictly_increasing(table, header) or _is_continuous(table, header):
        return None
    min_id_count = 2 if conventions.is_id_header(header) else 10  # otherwise it may be any category
    if len(head.drop_null().unique()) < min_id_count:
        return None
    ids = decode_dictionary(table.get_column(header))
    probes = ids.drop_null()[:_PROBE_COUNT].unique()
    if pc.sum(pc.is_in(ids, probes)).as_py() < 1.5 * len(probes):
        return None
    return np.asarray(ids.dictionary_encode(null_encoding="encode").indices.to_numpy(), np.int64)


def _encode_runs(table: SourceTable, header: str) -> CategoricalColumn | None:
    head = table.get_head(header)
    if pa.types.is_nested(head.type) or len(head.unique()) * 2 > len(head):
        return None
    return encode_column(table, header)


def _repeats_once_per_group(ids: Integers, groups: CategoricalColumn | None) -> bool:
    """Whether nearly every id has a row in nearly every group, and at most one."""
    if groups is None:
        return False
    group_count, id_count = np.count_nonzero(np.bincount(groups.indexes)), int(ids.max()) + 1
    if group_count < 2 or not 0.75 * id_count * group_count <= len(ids):
        return False
    # Models may be crossed with epochs or seeds, so each pair may occur several times, but equally often.
    pair_counts = np.bincount(ids * len(groups.spellings) + groups.indexes)
    occurring = pair_counts[pair_counts > 0]
    return bool(len(occurring) >= 0.75 * id_count * group_count and np.mean(occurring == occurring[0]) > 0.95)


def _is_constant_per_id(ids: Integers, labels: Integers) -> bool:
    """The same cases again have the same labels. Monthly rows of one customer do not."""
    last_labels = np.empty(int(ids.max()) + 1, labels.dtype)
    last_labels[ids] = labels
    return bool((last_labels[ids] == labels).all())


def _has_repeated_labels(labels: Integers) -> bool:
    """Whether one irregular sequence repeats, in blocks or row by row. This reads no other column.

    Sorted and periodic sequences do not count, since stratified folds and designed experiments repeat those.
    """
    for run_count in (count for count in range(2, _MAX_RUN_COUNT + 1) if len(labels) % count == 0):
        for runs in (labels.reshape(run_count, -1), labels.reshape(-1, run_count).T):
            sequence = runs[0]
            if (runs[:, :_PROBE_COUNT] == sequence[:_PROBE_COUNT]).all() and (runs == sequence).all():
                periods = range(1, min(_MAX_PATTERN_LENGTH, len(sequence) // 2) + 1)
                is_periodic = any((sequence[period:] == sequence[:-period]).all() for period in periods)
                if not is_periodic and np.count_nonzero(np.diff(sequence)) >= _MIN_LABEL_CHANGES:
                    return True
    return False


def _has_same_label_sequence(runs: CategoricalColumn, actual: CategoricalColumn) -> bool:
    sizes = np.bincount(runs.indexes)
    sizes = sizes[sizes > 0]
    if len(sizes) < 2 or sizes.min() != sizes.max():
        return False
    sequences = actual.indexes[np.argsort(runs.indexes, kind="stable")].reshape(len(sizes), -1)
    return bool((sequences == sequences[0]).all())


def _make_run_error(table: SourceTable, problem: str, header: str, runs: CategoricalColumn) -> XlconfError:
    labels = list_distinct_labels(runs.count_spellings())
    example = labels[-1] if make_label_key(labels[-1]).isdecimal() else labels[0]  # the last epoch, or the first model
    problem = f"{table.name}: {problem} for each value of {quote_value(header)} ({quote_values(labels, 5)})"
    return XlconfError(
        f"{problem}. To compare them as models, add {format_option('model', header)}. "
        f"{_describe_pooling_choices(header, example)} "
        f"If they are samples, such as training and test, add {format_option('split', header)}."
    )


def _describe_pooling_choices(header: str, example: str) -> str:
    return (
        f"To evaluate only some rows, add {format_option('where', f'{header}={example}')}; "
        f"to evaluate all as one sample, add {format_option('pool', True)}."
    )
