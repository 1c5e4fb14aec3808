"""Tables that stay in a query engine: DuckDB for a large file, or the caller's own for a lazy frame."""

import glob
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pyarrow as pa
lazy import duckdb
lazy import narwhals as nw
lazy import pyarrow.parquet as pq
lazy from pyspark.ml.functions import vector_to_array

from xlconf.errors import XlconfError
from xlconf.readers.frame import read_frame
from xlconf.readers.header_row import ReaderOptions
from xlconf.readers.source_table import SourceTable
from xlconf.readers.sources import read_content

type Frame = Any  # a Narwhals frame, lazy or not

LARGE_TEXT_BYTES = 200 * 2**20
LARGE_PARQUET_ROWS = 3_000_000
SAMPLE_ROW_COUNT = 100_000

_SAMPLE_BYTES = 8 * 2**20
_TAIL_BYTES = 2**14
_DUCKDB_MEMORY_LIMIT = "384MB"  # past this it spills to temporary files


class UnsupportedByEngineError(XlconfError):
    """The data needs more parsing than an engine does. A file then goes to the in-memory reader."""


@dataclass(frozen=True)
class EngineTable:
    frame: Frame
    sample: SourceTable  # some of its rows, with the same column indexes

    def get_column_name(self, header: str) -> str:
        """The engine's name for the column that `header` addresses."""
        index = self.sample.column_indexes[self.sample.parse_header(header)[0]][0]
        return str(self.frame.collect_schema().names()[index])


def collect_frame(frame: Frame) -> pa.Table:
    return (frame.collect(backend="pyarrow") if isinstance(frame, nw.LazyFrame) else frame).to_arrow()


def count_rows(frame: Frame, max_count: int) -> int:
    """Counting stops at `max_count`."""
    return int(collect_frame(frame.head(max_count).select(nw.len()))[0][0].as_py())


def is_lazy_frame(data: object) -> bool:
    package, type_name = type(data).__module__.partition(".")[0].lstrip("_"), type(data).__name__
    return package in ("pyspark", "duckdb") or (package, type_name) == ("polars", "LazyFrame")


def is_large_file(data: object) -> bool:
    """Whether starting DuckDB is worthwhile, if it is installed."""
    if not isinstance(data, str | os.PathLike) or not Path(data).is_file() or not find_spec("duckdb"):
        return False
    path = Path(data)
    if path.suffix.lower() == ".parquet":
        with suppress(ValueError, OSError):  # the in-memory reader reports what is wrong with the file
            return bool(pq.read_metadata(path).num_rows > LARGE_PARQUET_ROWS)
    return path.suffix.lower() in (".csv", ".tsv", ".txt") and path.stat().st_size > LARGE_TEXT_BYTES


def open_lazy_frame(data: Any) -> EngineTable:
    if type(data).__module__.startswith("pyspark"):  # Spark's models put their probabilities in a type of its own
        vector_names = [name for name, data_type in data.dtypes if data_type == "vector"]
        data = data.withColumns({name: vector_to_array(data[f"`{name}`"]) for name in vector_names})
    frame = nw.from_native(data)
    return EngineTable(frame, read_frame(collect_frame(frame.head(SAMPLE_ROW_COUNT))))


@contextmanager
def open_large_file(path: Path, options: ReaderOptions) -> Iterator[EngineTable]:
    """The file as a DuckDB relation. Errors of the queries in the `with` block are translated too."""
    with tempfile.TemporaryDirectory() as spill_directory:
        config: Any = {
            "memory_limit": _DUCKDB_MEMORY_LIMIT,
            "temp_directory": spill_directory,
            "autoinstall_known_extensions": False,
            "preserve_insertion_order": False,
        }
        with duckdb.connect(config=config) as connection:
            try:
                connection.execute("SET enable_progress_bar = false")
                yield _open_relation(connection, path, options)
            except (duckdb.ConversionException, duckdb.InvalidInputException) as error:
                raise UnsupportedByEngineError(str(error)) from error
            except duckdb.Error as error:
                raise XlconfError(f"DuckDB could not count {path}: {str(error).splitlines()[0]}") from error
            except RuntimeError as error:
                if "interrupted" in str(error):  # how DuckDB reports Ctrl+C
                    raise KeyboardInterrupt from None
                raise


def _open_relation(connection: Any, path: Path, options: ReaderOptions) -> EngineTable:
    pattern = glob.escape(str(path.resolve()))
    if path.suffix.lower() == ".parquet":
        relation = _convert_to_wall_times(connection.read_parquet(pattern), pq.read_schema(path))
        return EngineTable(nw.from_native(relation), read_frame(pa.table(relation.limit(SAMPLE_ROW_COUNT)), str(path)))
    try:
        sample = read_content(_read_text_sample(path), str(path), options)
        sample.check_columns(sample.headers)
    except XlconfError as error:  # its row numbers are the sample's
        raise UnsupportedByEngineError(str(error)) from error
    if sample.header_row_number != 1 or sample.warnings or options.encoding:
        raise UnsupportedByEngineError(f"{path} is not plain UTF-8 text with the header in its first row.")
    width = sum(map(len, sample.column_indexes.values()))
    relation = connection.read_csv(
        pattern,
        header=True,
        auto_detect=False,
        columns={f"column{index}": "VARCHAR" for index in range(width)},
        delimiter=sample.delimiter,
        quotechar='"',
        escapechar='"',
    )
    return EngineTable(nw.from_native(relation), sample)


def _convert_to_wall_times(relation: Any, schema: pa.Schema) -> Any:
    """Each zoned timestamp in the zone that `schema` gives it, which DuckDB drops. DuckDB knows no fixed offset."""
    columns = [
        duckdb.FunctionExpression("timezone", duckdb.ConstantExpression(zone), column).alias(name)
        if (zone := getattr(field.type, "tz", None)) and not zone.startswith(("+", "-"))
        else column
        for index, (name, field) in enumerate(zip(relation.columns, schema, strict=True), 1)
        for column in [duckdb.SQLExpression(f"#{index}")]
    ]
    return relation.select(*columns)


def _read_text_sample(path: Path) -> bytes:
    """The first lines, and the last ones, where a total or a footer would be."""
    with path.open("rb") as file:
        head = file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)
        file.seek(max(file.tell(), path.stat().st_size - _TAIL_BYTES))
        tail_lines = file.readlines()[1:]
    has_multiline_cell = any(line.count(b'"') % 2 for line in tail_lines)
    return head if has_multiline_cell else head + b"".join(tail_lines)
