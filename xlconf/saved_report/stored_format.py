"""What a report stores about itself, as JSON on a hidden sheet. docs/stored-format.md specifies it."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from xlconf.errors import XlconfError
from xlconf.metrics.history import History
from xlconf.saved_report.fingerprints import FORMAT_VERSION, ColumnFingerprint, TabFingerprint, TableFingerprint
from xlconf.saved_report.formulas import Bounds
from xlconf.saved_report.package import Package
from xlconf.saved_report.recognition import STORED_SHEET
from xlconf.workbook import Sheet, Style, Value
from xlconf.workbook.compiler import CompiledCell, CompiledSheet, CompiledTable, CompiledWorkbook

_NOTE = "xlconf reads this sheet to refresh the report. Do not change it."
_VERSION_LABEL = "xlconf format version"
_CHARACTERS_PER_CELL = 30_000


@dataclass(frozen=True)
class RowSchema:
    """What Data's columns mean."""

    labels: Sequence[str]
    headers: Mapping[str, str]  # by role
    positive: str | None = None
    score_sign: int = 1
    case_sensitive: bool = False
    abstain_labels: Sequence[str] = ()
    models: Sequence[str] = ()  # the names of the scores, or of the predicted labels after the first
    groups: Mapping[str, Sequence[str]] = frozendict()  # by role, the names in their order
    band_edges: Mapping[str, Sequence[float]] = frozendict()  # by the header of each segment column of numbers
    id_title: str | None = None
    kept_columns: Sequence[Sequence[str]] = ()  # the header, the title and the Arrow type of each
    aggregation: Mapping[str, Any] | None = None  # if Data holds counts


@dataclass(frozen=True)
class StoredReport:
    date: str
    options: Mapping[str, Any]  # by keyword; none that a yellow cell holds
    columns: Mapping[str, Any]  # the keywords that name the columns that were read
    file_options: Sequence[str]  # those that named a further file, whose path is not stored
    schema: RowSchema
    tabs: Mapping[str, TabFingerprint]
    names: Mapping[str, str | None]  # the tab of each defined name; None for a function
    default_title: int | None = None  # the hash of the title, if the input's name supplied it
    history: History | None = None
    version: int = FORMAT_VERSION


def find_label_name(names: Collection[str]) -> str:
    """The defined name of Data's true labels; for multi-label data, of the first label's."""
    return "data_actual_1" if "data_actual_1" in names else "data_actual"


def get_data_table(workbook: CompiledWorkbook) -> CompiledTable:
    return workbook.sheets[workbook.names[find_label_name(workbook.names)].sheet.name].long_tables[0]


def add_stored_sheet(workbook: CompiledWorkbook, stored: StoredReport) -> CompiledWorkbook:
    fields = {key: value for key, value in asdict(stored).items() if key != "version"}
    text = json.dumps(fields, separators=(",", ":"), allow_nan=False, default=dict)
    rows: list[Sequence[Value]] = [
        [_VERSION_LABEL, FORMAT_VERSION, _NOTE],
        *([text[start : start + _CHARACTERS_PER_CELL]] for start in range(0, len(text), _CHARACTERS_PER_CELL)),
    ]
    cells = {
        (row, column): CompiledCell(value, Style.NONE)
        for row, values in enumerate(rows, 1)
        for column, value in enumerate(values, 1)
    }
    sheet = CompiledSheet(Sheet(STORED_SHEET, [24], is_hidden=True), cells)
    return replace(workbook, sheets={**workbook.sheets, STORED_SHEET: sheet})


def read_stored_report(package: Package, file_name: str) -> StoredReport:
    values = {position: cell.value for position, cell in package.read_cells(STORED_SHEET).decode_cells().items()}
    version = values.get((1, 2))
    if isinstance(version, float) and version > FORMAT_VERSION:
        raise XlconfError(
            f"{file_name} has format version {version:g}, and this xlconf reads versions up to {FORMAT_VERSION}. "
            "Upgrade xlconf."
        )
    try:
        fields = json.loads("".join(str(value) for (row, column), value in values.items() if row > 1 and column == 1))
        history = fields["history"] and History.from_json(fields["history"])
        tabs = {name: _parse_tab(**tab) for name, tab in fields["tabs"].items()}
        parsed = {"schema": RowSchema(**fields["schema"]), "tabs": tabs, "history": history}
        return StoredReport(**fields | parsed, version=1 if version == 1 else FORMAT_VERSION)
    except ValueError, KeyError, TypeError, AttributeError, RecursionError:
        raise XlconfError(
            f"The hidden sheet {STORED_SHEET!r} of {file_name} was changed and cannot be read. Use an earlier copy."
        ) from None


def _parse_tab(tables: list[dict[str, Any]], cells: str, chart_count: int, **_unused: Any) -> TabFingerprint:
    parsed = [
        TableFingerprint(Bounds(*each["bounds"]), [ColumnFingerprint(**one) for one in each["columns"]], each["rows"])
        for each in tables
    ]
    return TabFingerprint(parsed, cells, chart_count)
