"""Each model's F1, precision and recall for each class."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xlconf.metrics.definitions import F1, PRECISION, RECALL
from xlconf.predictions import MAX_NAME_LENGTH
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.charts import build_chart_point, make_share_axis
from xlconf.sheets.components.metric_rows import make_metric_column
from xlconf.sheets.components.model_columns import ComparisonColumns
from xlconf.sheets.label_models.counts import ClassCounts
from xlconf.sheets.label_models.verdicts import build_model_name
from xlconf.sheets.names import name_result
from xlconf.workbook import POSITION, Axis, Block, Chart, Column, Series, Sheet, Style

MAX_CHARTED_CLASSES = 20
_METRICS = (F1, PRECISION, RECALL)

type ClassMetrics = Mapping[str, Column]  # one model's, by metric key


def make_class_metrics(columns: ComparisonColumns, counts: Sequence[ClassCounts]) -> list[ClassMetrics]:
    return [
        {metric.key: replace(make_metric_column(metric, each._asdict()), title=model.short_name) for metric in _METRICS}
        for model, each in zip(columns.models, counts, strict=True)
    ]


def add_class_table(sheet: Sheet, columns: ComparisonColumns, metrics: Sequence[ClassMetrics]) -> list[Sheet]:
    """Returns the section with the chart's points, if the classes are few enough for a chart."""
    class_count = len(columns.data.context.predictions.classes)
    names = Column("Class", t'{columns.build_class_name()}&""', style=Style.LEFT | Style.SHRINK)
    by_metric = {metric.key: [each[metric.key] for each in metrics] for metric in _METRICS}
    sheet.add_heading("Each class against the rest")
    for index, metric in enumerate(_METRICS):
        sheet.set_cell(sheet.next_row, 2 + index * len(metrics), metric.short_title, Style.BOLD | Style.RIGHT)
    sheet.skip_rows()
    table = sheet.add_table([names, *[*each for each in by_metric.values()]], class_count)
    for key, (first, *_, last) in by_metric.items():
        sheet.define_name(name_result("model_class", key), table[first].extend_to(table[last]))
    if class_count > MAX_CHARTED_CLASSES:
        return []
    section = create_section("Chart points by class and model").sheet
    labels = Column("Class", t"LEFT({names},{MAX_NAME_LENGTH})", style=Style.LEFT)
    points = [Column(each.title, build_chart_point(each), style=Style.PERCENT) for each in by_metric[F1.key]]
    section.add_table([labels, *points], class_count)
    section.skip_rows()
    titles = Block(section, len(points)).add_row("Series titles", build_model_name(POSITION), Style.RIGHT).all
    series = [
        Series(title, labels.all, each.all, "bars") for title, each in zip(titles.list_cells(), points, strict=True)
    ]
    sheet.skip_rows()
    sheet.add_charts(Chart("F1 score by class and model", Axis("Class"), make_share_axis(F1.title), series, "models"))
    return [section]
