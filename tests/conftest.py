import gc
from pathlib import Path

import pytest
from assertions import WORKBOOK_CACHE
from engines import ENGINES, SOFFICE, require_program

from xlconf import cli
from xlconf.options import use_flag_syntax


def pytest_configure():
    """A workbook is many small objects, so with the default threshold the collector rescans them and every module."""
    gc.set_threshold(200_000)


@pytest.fixture(autouse=True)
def isolate_patched_builds(request):
    """A patch can change what `build_workbook` writes for the same arguments."""
    is_patched = "monkeypatch" in request.fixturenames
    if is_patched:
        WORKBOOK_CACHE.clear()
    yield
    if is_patched:
        WORKBOOK_CACHE.clear()


@pytest.fixture
def invoke_command(tmp_path, monkeypatch):
    """Run a command in this process, which saves its start-up time. A user's error propagates as XlconfError."""
    monkeypatch.chdir(tmp_path)

    def invoke_cli(*arguments):
        with use_flag_syntax():
            cli.commands.main(list(map(str, arguments)), standalone_mode=False)

    return invoke_cli


@pytest.fixture(params=ENGINES)
def engine(request):
    require_program("LibreOffice", request.param == "ironcalc" or SOFFICE)
    return request.param


@pytest.fixture
def libreoffice():
    require_program("LibreOffice", SOFFICE)
    return "libreoffice"


@pytest.fixture
def churn():
    return Path(__file__).parents[1] / "examples" / "churn.csv"
