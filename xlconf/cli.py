"""The command line. Its imports are lazy, so that `--help` loads no heavy library."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Any, NoReturn
lazy import json

import click

from xlconf.errors import XlconfError
from xlconf.options import use_flag_syntax
from xlconf.options.converters import Choice, Flag, Integer, Interval
from xlconf.options.declarations import EVALUATE_OPTIONS, OPTION_GROUPS, OPTIONS, Option
from xlconf.options.syntax import format_flag
from xlconf.options.validation import get_single_value
lazy from xlconf import api
lazy from xlconf.lessons import build_lesson
lazy from xlconf.lessons.classroom import copies, grade_output, gradebook, roster
lazy from xlconf.predictions import MAX_DATA_ROWS
lazy from xlconf.renderers.progress import show_progress
lazy from xlconf.renderers.sentences import describe_verdict
lazy from xlconf.renderers.terminal import escape_control_characters, render_summary
lazy from xlconf.renderers.xlsx import check_target, save_workbook
lazy from xlconf.result import Result
lazy from xlconf.templates import build_template
lazy from xlconf.workbook import WorkbookSpec
lazy from xlconf.worksheet_functions.addin import create_addin
lazy from xlconf.worksheet_functions.installation import install_functions

UNMET_REQUIREMENT_STATUS = 1
USER_ERROR_STATUS = 2
_TEMPLATES_WITH_ROWS = ("binary", "multiclass")
_TERMINATION_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


class _SingleValueOption(click.Option):
    """An option that is refused when repeated, where click would keep the last value."""

    def __init__(self, declarations: list[str], **attributes: Any) -> None:
        def unwrap_value(_context: click.Context, _parameter: click.Parameter, values: tuple[object, ...]) -> object:
            return get_single_value(self.opts[0], values) if values else None

        super().__init__(declarations, multiple=True, callback=unwrap_value, **attributes)


class _GroupedCommand(click.Command):
    """A command whose help lists the declared options under the titles of their groups."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = (parameter for parameter in self.get_params(ctx) if isinstance(parameter, click.Option))
        records = {option.name: record for option in options if (record := option.get_help_record(ctx))}
        sections = {"Options": [record for name, record in records.items() if name not in OPTIONS]}
        for title, names in OPTION_GROUPS.items():
            sections[title] = [records[name] for name in names if name in records]
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _create_click_option(name: str, option: Option) -> click.Option:
    """Values pass through as text, so that the API's validation and messages are the only ones."""
    declarations = [format_flag(name), name]
    if isinstance(option.converter, Flag):
        return click.Option(declarations, is_flag=True, help=option.help)
    metavar = "|".join(option.converter.choices) if isinstance(option.converter, Choice) else option.metavar
    if option.is_repeatable:
        return click.Option(declarations, multiple=True, metavar=metavar, help=f"{option.help} Repeatable.")
    value_count = 2 if isinstance(option.converter, Interval) else 1
    return _SingleValueOption(declarations, nargs=value_count, metavar=metavar, help=option.help)


def _add_options(options: Mapping[str, Option]) -> Callable[[click.Command], click.Command]:
    def decorate_command(command: click.Command) -> click.Command:
        command.params += [_create_click_option(name, option) for name, option in options.items()]
        return command

    return decorate_command


_OUTPUT = click.option("-o", "--output", cls=_SingleValueOption, metavar="OUT.xlsx", help="The workbook to write.")
_HTML = click.option("--html", cls=_SingleValueOption, metavar="FILE", help="Also write the summary as one HTML page.")
_FORCE = click.option("--force", is_flag=True, help=OPTIONS["force"].help)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="xlconf")
def commands() -> None:
    """Evaluate a classifier in a spreadsheet that recalculates.

    \b
    Examples:
      xlconf build predictions.csv
      xlconf metrics predictions.csv --json
      xlconf refresh predictions-report.xlsx next-month.csv
      xlconf template binary
      xlconf lesson churn --answers
    """


@_add_options(OPTIONS)
@commands.command("build", cls=_GroupedCommand)
@click.argument("file")
@_OUTPUT
@_HTML
def write_report(file: str, output: str | None, **options: Any) -> None:
    """Write a workbook for a file of predictions.

    Conventionally named columns are detected without options. FILE may be - for standard input.
    Without -o, churn.csv gives churn-report.xlsx in the current directory.

    \b
    Examples:
      xlconf build churn.csv
      xlconf build churn.csv --threshold 0.5 --threshold 0.3 --layout classic
      xlconf build scores.parquet --actual fraud --score p --cost-fp 5 --cost-fn 200
      xlconf build test.xlsx --score old --score new --segment region
    """
    output = output or f"{api.get_source_name(file) or 'predictions'}-report.xlsx"
    with show_progress() as report_progress:
        result = api.build(file, output, progress=report_progress, **options)
    _print_outcome(result, output, options["html"])


@_add_options(OPTIONS)
@commands.command("refresh", cls=_GroupedCommand)
@click.argument("report", metavar="REPORT.xlsx")
@click.argument("file")
@_OUTPUT
@_HTML
@click.option("--omit", multiple=True, metavar="OPTION", help="Drop one of the report's options. Repeatable.")
def refresh_report(report: str, file: str, output: str | None, **options: Any) -> None:
    """Write a report again on new rows, keeping the analyst's work.

    The options, the yellow cells, the analyst's sheets and the columns added to Data are carried over, and
    REPORT.xlsx is not changed. Without -o, march.csv gives march-report.xlsx, with the date if that name is taken.

    \b
    Examples:
      xlconf refresh february-report.xlsx march.csv
      xlconf refresh report.xlsx new.csv -o new.xlsx --score p_v2 --omit segment
    """
    stem = f"{api.get_source_name(file) or 'predictions'}-report"
    output = output or f"{stem}{f'-{date.today()}' * Path(f'{stem}.xlsx').exists()}.xlsx"
    with show_progress() as report_progress:
        result = api.refresh(report, file, output, progress=report_progress, **_select_given(options))
    _print_outcome(result, output, options["html"])


def _select_given(options: Mapping[str, Any]) -> dict[str, Any]:
    """click passes a value for an option that is absent too."""
    return {name: value for name, value in options.items() if value not in (None, (), False)}


def _print_outcome(result: Result, *paths: str | None) -> None:
    _print_warnings(result["warnings"])
    click.echo(f"{render_summary(result.evaluation)}\n\nWrote {' and '.join(filter(None, paths))}")
    _exit_on_unmet_requirement(result)


@_add_options({**EVALUATE_OPTIONS, "title": OPTIONS["title"], "force": OPTIONS["force"]})
@commands.command("metrics", cls=_GroupedCommand)
@click.argument("file")
@click.option("--json", "as_json", is_flag=True, help="Print every metric, as JSON.")
@_HTML
def print_metrics(file: str, as_json: bool, **options: Any) -> None:
    """Print the metrics without writing a workbook.

    FILE may be a report: its rows and yellow cells are then evaluated as the analyst left them.

    \b
    Examples:
      xlconf metrics churn.csv --threshold 0.27
      xlconf metrics churn-report.xlsx --json
      xlconf metrics churn.csv --objective precision --min-recall 0.9 --json
      xlconf metrics scores.csv --join labels.csv --id customer --where split=test
    """
    if options["title"] is not None and options["html"] is None:
        raise XlconfError("--title applies only to build, or with --html. Omit it.")
    with show_progress():
        result = api.evaluate(file, **_select_given(options))
    _print_warnings(result["warnings"])
    click.echo(json.dumps(result.to_dict(), indent=2) if as_json else render_summary(result.evaluation))
    if as_json and "requirements_ok" in result:
        click.echo(describe_verdict(result.evaluation), err=True)
    _exit_on_unmet_requirement(result)


@commands.command("template")
@click.argument("kind", type=click.Choice([*_TEMPLATES_WITH_ROWS, "counts", "functions"]))
@_OUTPUT
@click.option("--rows", cls=_SingleValueOption, metavar="N", help="Data rows of binary or multiclass. Default: 10,000.")
@_FORCE
def write_template(kind: str, output: str | None, rows: str | None, force: bool) -> None:
    """Write a workbook to paste into, which needs no Python.

    \b
    binary      scores and outcomes: the full report
    multiclass  actual and predicted labels, of up to 20 classes
    counts      four typed counts: every metric, interval and cost
    functions   PRECISION_SCORE and the rest as LAMBDA functions, with examples
    """
    if rows is not None and kind not in _TEMPLATES_WITH_ROWS:
        raise XlconfError(f"--rows applies only to the {' and '.join(_TEMPLATES_WITH_ROWS)} templates. Omit it.")
    try:
        row_count = None if rows is None else Integer(1, MAX_DATA_ROWS).convert_value(rows)
    except ValueError as error:
        raise XlconfError(f"--rows: {error}.") from None
    _write_workbook(lambda: build_template(kind, row_count), output or f"{kind}-template.xlsx", force)


@commands.command("lesson")
@click.argument("name", type=click.Choice(["churn", "spam", "fraud", "multiclass", "roc"]))
@click.option("-o", "--output", cls=_SingleValueOption, metavar="PATH", help="The workbook, or --roster's directory.")
@click.option("--answers", is_flag=True, help="Fill in the exercises, for the teacher.")
@click.option("--seed", cls=_SingleValueOption, type=int, metavar="N", help="Vary the numbers, reproducibly.")
@click.option("--roster", "roster_path", cls=_SingleValueOption, metavar="FILE", help="The students of a class.")
@click.option("--name-column", multiple=True, metavar="COL", help="The roster's names. Default: detected. Repeatable.")
@click.option("--sheet", cls=_SingleValueOption, metavar="NAME", help=OPTIONS["sheet"].help)
@click.option("--encoding", cls=_SingleValueOption, metavar="NAME", help=OPTIONS["encoding"].help)
@_FORCE
def write_lesson(
    name: str,
    output: str | None,
    answers: bool,
    seed: int | None,
    roster_path: str | None,
    force: bool,
    **roster_options: Any,
) -> None:
    """Write a lesson with editable inputs and exercises that grade themselves.

    With --roster, write a copy without a key for each student, and their keys in a separate directory.

    \b
    Examples:
      xlconf lesson churn
      xlconf lesson spam --seed 17 --answers
      xlconf lesson fraud --roster class.csv -o homework
    """
    default_stem = f"{name}-lesson{'' if seed is None else f'-{seed}'}{'-answers' if answers else ''}"
    if roster_path is None:
        if any(roster_options.values()):
            raise XlconfError("--name-column, --sheet and --encoding apply only to --roster. Add it, or omit them.")
        _write_workbook(lambda: build_lesson(name, answers, seed), output or f"{default_stem}.xlsx", force)
        return
    if answers:
        raise XlconfError("--roster always writes the answer keys. Omit --answers.")
    students, warnings = roster.read_roster(roster_path, **roster_options)
    _print_warnings(warnings)
    with show_progress() as report_progress:
        message = copies.write_copies(name, students, Path(output or default_stem), seed, force, report_progress)
    click.echo(message)


@commands.command("grade")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(readable=False, path_type=Path))
@click.option("-o", "--output", cls=_SingleValueOption, metavar="GRADES", help="A .csv or .xlsx file to write.")
@_FORCE
def write_grades(files: tuple[Path, ...], output: str | None, force: bool) -> None:
    """Grade returned lessons from their typed answers and seeds, and list the commonest mistakes.

    A FILE may be a directory. Without -o, the CSV goes to standard output and the summary to standard error.

    \b
    Examples:
      xlconf grade returned/*.xlsx -o grades.csv
      xlconf grade returned -o grades.xlsx
    """
    output_path = Path(output).expanduser() if output else None
    paths = gradebook.list_files(files, output_path)
    if output_path:
        grade_output.check_output(output_path, force, paths)
    result = gradebook.grade_files(paths)
    _print_warnings(result.problems)
    if not result.grades:
        raise XlconfError("No file could be graded. Name the returned lessons, or their directory.")
    if output_path:
        grade_output.save_grades(result, output_path, force)
        click.echo(f"{grade_output.format_summary(result)}\n\nWrote {output}")
    else:
        click.echo(grade_output.format_csv(result), nl=False)
        click.echo(grade_output.format_summary(result), err=True)


@commands.command("addin")
@click.option("--into", cls=_SingleValueOption, metavar="BOOK.xlsx", help="An xlsx or xlsm workbook to copy.")
@click.option("-o", "--output", cls=_SingleValueOption, metavar="PATH", help="The copy, or the starter's directory.")
@_FORCE
def write_addin(into: str | None, output: str | None, force: bool) -> None:
    """Set up the worksheet functions, such as RECALL and ROC_AUC_SCORE.

    With --into, write a copy of the workbook that defines them as LAMBDAs, for Excel 365 and 2024, or that updates
    them. Without -o, book.xlsx gives book-functions.xlsx in the current directory.

    Without --into, write a starter workbook that runs them in Python through xlwings, for Excel on Windows.
    Without -o, its directory is xlconf-addin.
    """
    if into is None:
        click.echo(create_addin(Path("xlconf-addin" if output is None else output), force))
    else:
        click.echo(install_functions(Path(into), Path(output) if output else None, force))


def _write_workbook(build_spec: Callable[[], WorkbookSpec], output: str, force: bool) -> None:
    check_target(output, force)  # first, since a large template is slow to build
    with show_progress() as report_progress:
        report_progress(0)  # there is no input to read
        save_workbook(build_spec(), output, force, report_progress)
    click.echo(f"Wrote {output}")


def _print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {escape_control_characters(warning)}", err=True)


def _exit_on_unmet_requirement(result: Result) -> None:
    if not result.get("requirements_ok", True):
        sys.exit(UNMET_REQUIREMENT_STATUS)


def _raise_interrupt(_number: int, _frame: object) -> NoReturn:
    """Unwind as for Ctrl+C, so that a temporary file is removed."""
    for number in _TERMINATION_SIGNALS:  # a closed terminal can send SIGHUP twice, which would abort the cleanup
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def main() -> None:
    """Run the command in `sys.argv`, and exit."""
    gc.disable()  # a short run with few cycles: collecting only slows the imports and the exit
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each further thread spins for 0.1 s, and gets no work
    for number in _TERMINATION_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _raise_interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label need not fit the terminal's encoding
    try:
        with use_flag_syntax():
            commands()
    except XlconfError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(USER_ERROR_STATUS)
    finally:
        gc.freeze()
