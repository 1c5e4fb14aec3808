"""The functions that Python users call."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Unpack, cast

from xlconf.dataset import load_predictions, load_predictions_for_workbook
from xlconf.errors import XlconfError
from xlconf.metrics.dispatch import create_evaluation
from xlconf.options import Options, format_option
from xlconf.options.aliases import Data, Source
from xlconf.options.declarations import BUILD_ONLY_OPTIONS, EVALUATE_OPTIONS, OPTIONS
from xlconf.options.keywords import BuildKeywords, EvaluateKeywords
from xlconf.options.overrides import FILE_OPTIONS, READING_OPTIONS, resolve_option_names
from xlconf.options.signatures import document_options
from xlconf.options.validation import name_keywords
from xlconf.result import Result
lazy from xlconf.renderers import xlsx  # `evaluate` needs neither openpyxl nor the sheets
lazy from xlconf.renderers.html.files import check_page_target, save_page
lazy from xlconf.saved_report.damage import explain_damage
lazy from xlconf.saved_report.loading import load_report
lazy from xlconf.saved_report.recognition import is_report
lazy from xlconf.saved_report.refreshing import refresh_report
lazy from xlconf.saved_report.report import open_report
lazy from xlconf.saved_report.writing import compile_report
lazy from xlconf.sheets.losses import describe_losses

type Target = xlsx.Target  # an alias is evaluated lazily, so reading the signature does not trigger the import
type PagePath = str | os.PathLike[str]


@document_options(EVALUATE_OPTIONS)
def evaluate(
    data: Data,
    *,
    html: PagePath | None = None,
    title: str | None = None,
    force: bool = False,
    **options: Unpack[EvaluateKeywords],
) -> Result:
    """Compute the metrics of a table of predictions.

    Example:
        evaluate("churn.csv", actual="churned", score="p", positive="Yes", thresholds=[0.5, 0.3])

    Args:
        data: A path ("-" is standard input), a frame, or a mapping of header to array. The path of a report is
            passed to `load`, unless an option names a column or a sheet.
        html: A path that ends in .html, to write the summary to as one page.
        title: The title of that page, and of the result's display. Default: the input file's name.
        force: Replace an existing file at `html`.

    Returns:
        A mapping of metric name to value.

    Raises:
        XlconfError: The data or an option is invalid.
    """
    for keyword in options:
        if keyword in BUILD_ONLY_OPTIONS or keyword == "progress":
            raise XlconfError(f"{keyword} applies only to build(), since evaluate() writes no workbook. Omit it.")
    if html is None and force:
        raise XlconfError(f"{format_option('force')} applies only to build, or with {format_option('html')}. Omit it.")
    keywords: Any = {**options, "title": title, "force": None if force is False else force}  # None needs no conversion
    if READING_OPTIONS.isdisjoint(name_keywords(options)) and is_report(data):
        _check_page_target(html, _convert_force(force), _identify_input_files(data))
        result = load(cast("Source", data), **keywords)
    else:
        validated = Options.from_keywords(keywords)
        _check_page_target(html, validated.force, _list_sources(data, validated))
        result = Result(create_evaluation(load_predictions(data, validated), validated), get_source_name(data))
    _write_page(html, result)
    return result


@document_options(OPTIONS)
def build(
    data: Data,
    target: Target,
    *,
    html: PagePath | None = None,
    progress: Callable[[float], None] | None = None,
    **options: Unpack[BuildKeywords],
) -> Result:
    """Write the workbook for a table of predictions.

    Example:
        build("churn.csv", "report.xlsx", cost_fp=20, cost_fn=300)

    Args:
        data: A path ("-" is standard input), a frame, or a mapping of header to array.
        target: A path that ends in .xlsx, or a binary file object.
        html: A path that ends in .html, to write the summary to as one page.
        progress: Called with the fraction written so far, from 0 to 1.

    Returns:
        The same result as `evaluate`.

    Raises:
        XlconfError: The data or an option is invalid, or `target` cannot be written.
    """
    validated = Options.from_keywords(options)
    xlsx.check_target(target, validated.force, sources=_list_sources(data, validated))
    _check_page_target(html, validated.force, _list_sources(data, validated))
    evaluation = create_evaluation(load_predictions_for_workbook(data, validated), validated)
    parts = xlsx.render_parts(compile_report(evaluation, get_source_name(data)))
    xlsx.save_parts(parts, target, validated.force, progress or (lambda _: None))
    result = Result(evaluation, get_source_name(data))
    _write_page(html, result)
    return result


@document_options(OPTIONS)
def refresh(
    report: Source,
    data: Data,
    target: Target,
    *,
    omit: str | Iterable[str] = (),
    html: PagePath | None = None,
    progress: Callable[[float], None] | None = None,
    **options: Unpack[BuildKeywords],
) -> Result:
    """Write a report again on new rows, with its options, its yellow cells and the analyst's sheets and columns.

    Example:
        refresh("february-report.xlsx", "march.csv", "march-report.xlsx")

    Args:
        report: A workbook that `build` or `refresh` wrote, as a path or a binary file object. It is not changed.
        data: A path ("-" is standard input), a frame, or a mapping of header to array.
        target: A path that ends in .xlsx, or a binary file object.
        omit: Options of the report to drop, such as "segment". An option that is given replaces the report's.
        html: A path that ends in .html, to write the summary to as one page.
        progress: Called with the fraction written so far, from 0 to 1.

    Returns:
        The same result as `build`, with the history. Its warnings list what could not be carried over.

    Raises:
        XlconfError: `report` is not a report, the data does not fit it, or `target` cannot be written.
    """
    given, omitted = name_keywords(options), resolve_option_names(omit)
    force = _convert_force(given.get("force"))
    sources = _identify_input_files(report, data, *map(given.get, FILE_OPTIONS))
    xlsx.check_target(target, force, sources)
    _check_page_target(html, force, sources)
    with explain_damage(report):
        evaluation, losses, parts = refresh_report(open_report(report), data, given, omitted, get_source_name(data))
    result = Result(evaluation, get_source_name(data), describe_losses(losses))
    xlsx.save_parts(parts, target, force, progress or (lambda _: None))
    _write_page(html, result)
    return result


def load(report: Source, **options: Unpack[EvaluateKeywords]) -> Result:
    """Evaluate a report's rows and yellow cells as the analyst left them. No saved result is trusted.

    Example:
        load("churn-report.xlsx")["operating_threshold"]

    Args:
        report: A workbook that `build` or `refresh` wrote, as a path or a binary file object.
        options: Options of `evaluate` that replace the yellow cells', such as `thresholds`, or add a `require`.

    Returns:
        The same result as `evaluate`. Its `inputs` are the yellow cells.

    Raises:
        XlconfError: `report` is not a report, or one of its inputs is invalid.
    """
    given = name_keywords(options)
    if names := [name for name in given if name in READING_OPTIONS]:
        raise XlconfError(
            f"{format_option(names[0])} is about reading a table, and a report's is read already. Omit it."
        )
    with explain_damage(report):
        loaded = load_report(open_report(report), given)
    loaded.check_formulas()
    return Result(loaded.evaluation)


def _convert_force(value: object) -> bool:
    """The other options of a saved report are validated only once it is read."""
    return Options.from_keywords({"force": value}).force


def _check_page_target(html: PagePath | None, force: bool, sources: list[object]) -> None:
    if html is not None:
        check_page_target(html, force, sources)


def _write_page(html: PagePath | None, result: Result) -> None:
    if html is not None:
        save_page(result.to_html(), html, result.evaluation.options.force)


def get_source_name(data: Data) -> str | None:
    """The stem of the file that `data` names, if it names one."""
    if not isinstance(data, str | os.PathLike) or data == "-":
        return None
    return Path(Path(os.fsdecode(data)).name.removesuffix(".gz")).stem


def _list_sources(data: Data, options: Options) -> list[object]:
    return _identify_input_files(data, *(getattr(options, name) for name in FILE_OPTIONS))


def _identify_input_files(*sources: object) -> list[object]:
    """The paths among `sources`. For "-", the status of the file that standard input may be redirected from."""
    files: list[object] = []
    for source in sources:
        if isinstance(source, str) and source == "-":
            with suppress(AttributeError, OSError, ValueError):  # closed, or replaced by an in-memory stream
                files.append(os.fstat(sys.stdin.fileno()))
        elif isinstance(source, str | os.PathLike):
            files.append(source)
    return files
