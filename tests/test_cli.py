"""The command, run as users run it."""

import json
import os
import signal
import subprocess
import sys

import pytest
from engines import read_cached_values

import xlconf

TIMEOUT_SECONDS = 120
HEAVY_LIBRARIES = {"numpy", "pandas", "pyarrow", "openpyxl", "ironcalc", "prettytable", "rich"}
# Stops the command where the temporary file is complete but has not yet replaced the target.
SIGNAL_DURING_SAVE = """
import os, signal, sys
from xlconf.cli import main
number = signal.Signals[sys.argv.pop(1)]
signal.signal(number, signal.Handlers[sys.argv.pop(1)])
os.fsync = lambda descriptor: signal.raise_signal(number)
main()
"""


def run_command(directory, *arguments, entry_point=("-m", "xlconf"), **options):
    command = [sys.executable, *entry_point, *map(str, arguments)]
    return subprocess.run(
        command, cwd=directory, capture_output=True, text=True, check=False, timeout=TIMEOUT_SECONDS, **options
    )


def list_imported_packages(directory, *arguments):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); import xlconf.__main__"
    process = run_command(directory, *arguments, entry_point=("-c", script))
    assert process.returncode == 0, process.stderr
    return set(process.stderr.split())


def test_build_needs_no_option_and_prints_the_columns_used(tmp_path, churn):
    process = run_command(tmp_path, "build", churn)
    assert (process.returncode, process.stderr) == (0, "")
    assert "Columns: score 'Churn score', actual 'Churned?', id 'Customer'" in process.stdout
    assert process.stdout.endswith("Wrote churn-report.xlsx\n")
    assert read_cached_values(tmp_path / "churn-report.xlsx")["out_tp"] == [3, 4, 2]


def test_metrics_prints_the_api_result_and_writes_no_file(tmp_path, churn):
    options = ["--threshold", "0.3", "--threshold", "27%", "--cost-tp", "-20", "--lower-is-positive"]
    process = run_command(tmp_path, "metrics", "-", "--json", *options, input=churn.read_text())
    expected = xlconf.evaluate(churn, thresholds=[0.3, 0.27], cost_tp=-20, lower_is_positive=True)
    assert json.loads(process.stdout) == expected.to_dict()
    assert list(tmp_path.iterdir()) == []


def test_a_label_outside_the_output_encoding_is_escaped(tmp_path):
    (tmp_path / "pets.csv").write_text("actual,predicted\n猫,猫\ndog,猫\neel,eel\n", encoding="utf-8")
    process = run_command(tmp_path, "metrics", "pets.csv", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "\\u732b" in process.stdout


@pytest.mark.parametrize("arguments", [("metrics",), ("metrics", "--json"), ("build",)])
def test_warnings_go_to_standard_error(tmp_path, invoke_command, capsys, arguments):
    path = tmp_path / "rows.csv"
    path.write_text("id,actual,score\na,1,0.9\nb,0,0.2\nc,1,0.6\nTotal,,1.7\n")
    warnings = xlconf.evaluate(path)["warnings"]
    invoke_command(*arguments, path)
    output = capsys.readouterr()
    assert warnings
    assert output.err.splitlines() == [f"Warning: {warning}" for warning in warnings]
    if "--json" in arguments:
        assert json.loads(output.out)["warnings"] == warnings
    else:
        assert warnings[0] not in output.out


def test_an_error_is_one_line_with_status_2_and_names_the_flag(tmp_path, churn):
    process = run_command(tmp_path, "build", churn, "--min-recall", "2")
    assert (process.returncode, process.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert process.stderr == "Error: --min-recall: 2 is out of range. It must be at least 0 and at most 1.\n"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, (), "There is no file"),
        ("actual,score\n", (), "no rows"),
        ("actual,score\n1,0.5\n0,0.2\n1,high\n", (), "row 4, column 'score': 'high'"),
        ("actual,score\nYes,0.5\nNo,0.2\nMaybe,0.1\n", (), "'Maybe'"),
        ("actual,score\ncat,0.5\ndog,0.2\n", (), "--positive cat"),
        ("actual,score\n1,0.5\n", ("--score", "p"), "'p'"),
    ],
)
def test_invalid_input_writes_no_file(tmp_path, invoke_command, content, options, message):
    if content:
        (tmp_path / "rows.csv").write_text(content)
    with pytest.raises(xlconf.XlconfError, match=message):
        invoke_command("build", "rows.csv", *options)
    assert {path.name for path in tmp_path.iterdir()} <= {"rows.csv"}


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("build rows.csv", "-o"),
        ("build rows.csv", "--spare-rows"),
        ("metrics rows.csv", "--weight"),
        ("metrics rows.csv", "--join"),
        ("template binary", "-o"),
        ("template binary", "--rows"),
        ("lesson spam", "-o"),
        ("lesson spam", "--seed"),
        ("addin", "-o"),
    ],
)
def test_a_single_value_option_is_refused_when_repeated(invoke_command, command, flag):
    with pytest.raises(xlconf.XlconfError, match=f"^{flag} takes one value, but 2 were given"):
        invoke_command(*command.split(), flag, 1, flag, 2)


@pytest.mark.parametrize(
    ("arguments", "file_name"),
    [
        (("template", "counts"), "counts-template.xlsx"),
        (("lesson", "spam", "--seed", 7, "--answers"), "spam-lesson-7-answers.xlsx"),
    ],
)
def test_templates_and_lessons_have_a_default_name(tmp_path, invoke_command, capsys, arguments, file_name):
    invoke_command(*arguments)
    assert capsys.readouterr().out == f"Wrote {file_name}\n"
    assert (tmp_path / file_name).is_file()


@pytest.mark.parametrize("kind", ["binary", "multiclass"])
def test_rows_sets_the_capacity_of_a_template(tmp_path, invoke_command, kind):
    invoke_command("template", kind, "--rows", 30)
    assert len(read_cached_values(tmp_path / f"{kind}-template.xlsx")["data_actual"]) == 30


@pytest.mark.parametrize(
    ("kind", "row_count", "message"),
    [
        ("binary", 0, "from 1 to 1,048,000"),
        ("binary", 1_048_001, "from 1 to 1,048,000"),
        ("multiclass", "many", "from 1 to 1,048,000"),
        ("counts", 10, "only to the binary and multiclass templates"),
    ],
)
def test_an_invalid_row_count_is_refused(invoke_command, kind, row_count, message):
    with pytest.raises(xlconf.XlconfError, match=message):
        invoke_command("template", kind, "--rows", row_count)


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("signal_name", "inherited_handler", "expected_status", "expected_files"),
    [
        ("SIGHUP", "SIG_DFL", 1, []),
        ("SIGTERM", "SIG_DFL", 1, []),
        ("SIGHUP", "SIG_IGN", 0, ["counts-template.xlsx"]),  # as under nohup
    ],
)
def test_a_signal_leaves_no_temporary_file(tmp_path, signal_name, inherited_handler, expected_status, expected_files):
    entry_point = ("-c", SIGNAL_DURING_SAVE, signal_name, inherited_handler)
    process = run_command(tmp_path, "template", "counts", entry_point=entry_point)
    assert (process.returncode, [path.name for path in tmp_path.iterdir()]) == (expected_status, expected_files)
    assert "Traceback" not in process.stderr


def test_help_has_examples_and_option_groups(invoke_command, capsys):
    invoke_command("metrics", "--help")
    output = capsys.readouterr().out
    assert "xlconf metrics churn.csv" in output
    assert "Threshold finder:\n  --objective" in output
    assert "--layout" not in output


def test_help_imports_no_heavy_library(tmp_path):
    assert list_imported_packages(tmp_path, "build", "--help") & {"click", *HEAVY_LIBRARIES} == {"click"}


def test_metrics_in_a_pipe_imports_no_workbook_or_progress_library(tmp_path, churn):
    assert list_imported_packages(tmp_path, "metrics", churn) & {"numpy", "openpyxl", "ironcalc", "rich"} == {"numpy"}
