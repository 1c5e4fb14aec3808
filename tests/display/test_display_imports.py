"""The libraries that a result's first display loads."""

import subprocess
import sys

SCRIPT = """
import sys, xlconf
sys.modules["matplotlib"] = None  # the charts are not under test
xlconf.evaluate({"actual": [1, 0, 1], "score": [0.2, 0.1, 0.6]})._repr_html_()
print(*sys.modules)
"""


def test_a_display_does_not_import_openpyxl():
    modules = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split()
    assert {"ironcalc", "openpyxl"}.intersection(modules) == {"ironcalc"}
