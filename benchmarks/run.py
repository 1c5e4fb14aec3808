"""Times xlconf against its baselines, and prints the rows behind docs/speed.md.

python benchmarks/run.py                   every section: about an hour
python benchmarks/run.py build evaluate    the named sections
"""

import compileall
import sys
import tempfile
from pathlib import Path

import building
import display
import evaluation
import many_classes
import model_comparison
import multilabel
import recalculation
import refreshing
import scaling
import teaching
import udf_calls
import worksheet_lambdas
from timing import COLUMN_TITLES, format_table_row

import xlconf

SECTIONS = {
    "build": building.benchmark_build,
    "features": building.benchmark_features,
    "validation": building.benchmark_validation,
    "formats": building.benchmark_formats,
    "writer": building.benchmark_long_table_writer,
    "huge": building.benchmark_aggregation,
    "evaluate": evaluation.benchmark_evaluate,
    "functions": udf_calls.benchmark_udfs,
    "lambdas": worksheet_lambdas.benchmark_lambdas,
    "lessons": teaching.benchmark_lessons,
    "multilabel": multilabel.benchmark_multilabel,
    "models": model_comparison.benchmark_model_comparison,
    "refresh": refreshing.benchmark_refresh,
    "classes": many_classes.benchmark_many_classes,
    "display": display.benchmark_display,
    "edits": recalculation.benchmark_edits,
    "scaling": scaling.benchmark_scaling,
}


def main(section_names: list[str]) -> None:
    if unknown_names := [name for name in section_names if name not in SECTIONS]:
        sys.exit(f"Unknown sections {unknown_names}. Choose from: {', '.join(SECTIONS)}.")
    compileall.compile_dir(Path(xlconf.__file__).parent, quiet=1)  # as pip does on installation
    print(format_table_row(*COLUMN_TITLES), format_table_row(*["---"] * len(COLUMN_TITLES)), sep="\n")
    with tempfile.TemporaryDirectory() as directory:
        for name in section_names or SECTIONS:
            for comparison in SECTIONS[name](Path(directory)):
                print(comparison, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
