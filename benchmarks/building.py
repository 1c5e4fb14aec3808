"""`xlconf build` and `xlconf metrics` as whole processes, and the long-table writer."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import jetxl
import pyarrow as pa
import pyarrow.parquet as pq
from many_classes import generate_probabilities
from synthetic_data import generate_binary_frame, generate_multiclass_frame, generate_validation_frame
from timing import Comparison, ProcessUsage, time_call, time_process

from xlconf.renderers.xlsx import save_workbook
from xlconf.workbook import CategoricalValues, Column, Sheet, Style, WorkbookSpec

IMPORT_BASELINE = "`import pandas, openpyxl`"
READ_BASELINE = "pandas, only reading"
FEATURE_FLAGS = {
    "classic layout": ("--layout", "classic"),
    "weights and amounts": ("--weight", "weight", "--amount", "amount"),
    "12 segments": ("--segment", "region"),
    "three models": ("--score", "score", "--score", "second", "--score", "third"),
    "grouped": ("--group",),
}
FORMATS = {  # by suffix: pandas' write method, its keywords, and the call that reads the file
    "csv": ("to_csv", {}, "read_csv(path)"),
    "semicolons.csv": ("to_csv", {"sep": ";", "decimal": ","}, "read_csv(path, sep=';', decimal=',')"),
    "csv.gz": ("to_csv", {}, "read_csv(path)"),
    "parquet": ("to_parquet", {}, "read_parquet(path)"),
    "jsonl": ("to_json", {"orient": "records", "lines": True}, "read_json(path, lines=True)"),
    "xlsx": ("to_excel", {}, "read_excel(path, engine='openpyxl')"),
}


def time_build(source: Path, *flags: str, run_count: int = 3) -> ProcessUsage:
    target = source.with_name("report.xlsx")
    return time_process("-m", "xlconf", "build", source, "-o", target, "--force", *flags, run_count=run_count)


@cache
def write_csv(directory: Path, row_count: int, extra_columns: bool = False) -> Path:
    path = directory / f"{row_count}-{extra_columns}.csv"
    generate_binary_frame(row_count, extra_columns=extra_columns).to_csv(path, index=False)
    return path


@cache
def time_xlsxwriter(directory: Path, row_count: int) -> float:
    script, run_count = Path(__file__).with_name("xlsxwriter_rows.py"), 1 if row_count > 10_000 else 3
    return time_process(
        script, write_csv(directory, row_count), directory / "baseline.xlsx", run_count=run_count
    ).seconds


@cache
def time_imports() -> float:
    return time_process("-c", "import pandas, openpyxl", run_count=10).seconds


def benchmark_build(directory: Path) -> Iterator[Comparison]:
    seconds, peak_mib = time_build(write_csv(directory, 20), run_count=10)
    yield Comparison("`build`, 20 rows", IMPORT_BASELINE, seconds, time_imports(), 1 / 1.5, peak_mib)
    yield Comparison("`--help`", IMPORT_BASELINE, time_process("-m", "xlconf", "--help").seconds, time_imports())
    for row_count, target_speedup in ((200_000, 5), (1_000_000, 20)):
        seconds, peak_mib = time_build(write_csv(directory, row_count))
        baseline_seconds = time_xlsxwriter(directory, row_count)
        yield Comparison(
            f"`build`, {row_count:,} rows", "XlsxWriter", seconds, baseline_seconds, target_speedup, peak_mib
        )
    linear_seconds = 10 * time_build(write_csv(directory, 100_000)).seconds
    yield Comparison("`build`, 1,000,000 rows", "10 builds of 100,000", seconds, linear_seconds, 10 / 12)


def benchmark_validation(directory: Path) -> Iterator[Comparison]:
    frame, source = generate_validation_frame(100_000), directory / "validation.csv"
    frame.to_csv(source, index=False)
    plain_seconds = time_build(write_csv(directory, len(frame))).seconds
    kept = [f"--keep={header}" for header in frame if header.startswith(("number_", "text_"))]
    for feature, flags in (
        ("20 kept columns", ["--pool", *kept]),
        (
            "3 splits, 24 periods, 2 segment columns",
            ["--split=sample", "--period=month", "--segment=region", "--segment=age"],
        ),
    ):
        seconds, peak_mib = time_build(source, "--score=score", "--actual=actual", *flags)
        yield Comparison(
            f"`build`, 100,000 rows, {feature}", "the plain report", seconds, plain_seconds, 1 / 3, peak_mib
        )


def benchmark_features(directory: Path) -> Iterator[Comparison]:
    for row_count, baseline, baseline_seconds in (
        (200, IMPORT_BASELINE, time_imports()),
        (200_000, "XlsxWriter", time_xlsxwriter(directory, 200_000)),
    ):
        binary_path = write_csv(directory, row_count, extra_columns=True)
        arguments = {name: (binary_path, *flags) for name, flags in FEATURE_FLAGS.items()}
        for class_count in (5, 100):
            path = directory / f"{class_count}-classes.csv"
            generate_multiclass_frame(row_count, class_count).to_csv(path, index=False)
            arguments[f"{class_count} classes"] = (path,)
        for name, (path, *flags) in arguments.items():
            seconds, peak_mib = time_build(path, *flags)
            workload = f"`build`, {row_count:,} rows, {name}"
            yield Comparison(workload, baseline, seconds, baseline_seconds, peak_mib=peak_mib)

    yield _compare_widths(directory)


def _compare_widths(directory: Path) -> Comparison:
    """Ten times the columns should take at most ten times as long."""
    path, usages = directory / "probabilities.csv", []
    for class_count in (100, 1_000):
        generate_probabilities(5_000, class_count).to_csv(path, index=False)
        usages.append(time_build(path, run_count=1))
    narrow, wide = usages
    workload = "`build`, 5,000 rows, 1,000 probabilities"
    return Comparison(workload, "10 builds with 100", wide.seconds, 10 * narrow.seconds, 1, wide.peak_mib)


def benchmark_formats(directory: Path) -> Iterator[Comparison]:
    for row_count in (200, 200_000):
        for suffix, (write_method, keywords, read_call) in FORMATS.items():
            path = directory / f"rows.{suffix}"
            getattr(generate_binary_frame(row_count), write_method)(path, index=False, **keywords)
            seconds, peak_mib = time_process("-m", "xlconf", "metrics", path)
            baseline = time_process("-c", f"import pandas; path = {str(path)!r}; pandas.{read_call}", run_count=2)
            workload = f"`metrics`, {row_count:,} rows of {suffix}"
            yield Comparison(workload, READ_BASELINE, seconds, baseline.seconds, peak_mib=peak_mib)


def benchmark_long_table_writer(directory: Path) -> Iterator[Comparison]:
    for row_count in (200_000, 1_000_000):
        frame, labels = generate_binary_frame(row_count), ("No", "Yes")
        identifier, score = (
            Column(title, values=frame[title].to_numpy(), style=Style.NONE) for title in ("id", "score")
        )
        label_columns = {"actual": (None, frame.actual == "Yes")} | {
            f"at_{threshold}": (t'IF({score}>={threshold},"Yes","No")', frame.score >= threshold)
            for threshold in (0.5, 0.3, 0.7)
        }
        columns, arrays = [identifier, score], {"id": frame.id, "score": frame.score}
        for title, (formula, is_yes) in label_columns.items():
            codes = is_yes.to_numpy() * 1
            columns.append(Column(title, formula, CategoricalValues(codes, labels), style=Style.NONE))
            arrays[title] = pa.array(labels).take(codes)
        sheet = Sheet("Rows")
        sheet.add_long_table(columns, len(frame))
        seconds = time_call(
            partial(save_workbook, WorkbookSpec("Rows", [sheet]), directory / "long-table.xlsx", force=True)
        )
        baseline_seconds = time_call(
            partial(jetxl.write_sheet_arrow, pa.table(arrays), str(directory / "baseline.xlsx"))
        )
        workload = f"long-table writer, {row_count:,} rows with formulas"
        yield Comparison(workload, "jetxl, values only", seconds, baseline_seconds, 2)


def benchmark_aggregation(directory: Path) -> Iterator[Comparison]:
    """More rows than a sheet holds."""
    path, tables = directory / "huge.parquet", (pa.table(generate_binary_frame(1_000_000, seed)) for seed in range(50))
    first_table = next(tables)
    with pq.ParquetWriter(path, first_table.schema) as writer:
        writer.write_table(first_table)
        for table in tables:
            writer.write_table(table)
    seconds, peak_mib = time_build(path, run_count=1)
    baseline = time_process("-c", f"import pandas; pandas.read_parquet({str(path)!r})", run_count=1)
    yield Comparison("`build`, 50,000,000 rows of Parquet", READ_BASELINE, seconds, baseline.seconds, peak_mib=peak_mib)
