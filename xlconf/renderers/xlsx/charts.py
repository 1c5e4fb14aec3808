"""Native charts, with the values that previews draw them from."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from openpyxl.chart import BarChart, LineChart, ScatterChart
from openpyxl.chart.axis import ChartLines
from openpyxl.chart.data_source import AxDataSource, NumDataSource, NumFmt, NumRef, StrRef
from openpyxl.chart.label import DataLabelList
from openpyxl.chart.legend import LegendEntry
from openpyxl.chart.marker import Marker
from openpyxl.chart.series import Series as CategorySeries
from openpyxl.chart.series import SeriesLabel, XYSeries
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.drawing.line import LineProperties
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.drawing.text import (
    CharacterProperties,
    Paragraph,
    ParagraphProperties,
    RegularTextRun,
    RichTextProperties,
)

from xlconf.renderers.xlsx.cell_xml import escape_text
from xlconf.workbook import Axis, Chart, Range, Reference, Series
from xlconf.workbook.cells import ErrorValue
from xlconf.workbook.charts import AnchoredChart
from xlconf.workbook.compiler import CompiledWorkbook, format_full_address
from xlconf.workbook.styles import BORDER_COLOR, GRAY

_POINT, _CHARACTER, _DEGREE = 12_700, 66_675, 60_000  # in the drawing's units
_TITLE_SIZE, _TEXT_SIZE = 12, 9  # in points
_LABEL_POSITIONS = frozendict(above="t", below="b", left="l", right="r")
_REFERENCE = re.compile(r"<(num|str)Ref><f>(.*?)</f>")


class ChartWriter:
    """Builds openpyxl's charts, and afterwards adds their cached values, which is ten times faster than openpyxl."""

    def __init__(self, workbook: CompiledWorkbook) -> None:
        self._workbook = workbook
        self._ranges: dict[str, Range] = {}

    def build_chart(self, anchored: AnchoredChart, widths: Sequence[float]) -> Any:
        chart = anchored.chart
        native = self._build_category_chart(chart) if chart.has_categories else self._build_scatter_chart(chart)
        native.varyColors = native.roundedCorners = False
        native.title = self._build_chart_title(chart.title)
        native.legend.position, native.legend.overlay = "b", False
        native.legend.txPr = _build_text_properties(_TEXT_SIZE)
        if len(chart.series) == 1:
            native.legend = None
        _set_axis(native.x_axis, chart.x, "b", gridlines=not chart.has_categories)
        _set_axis(native.y_axis, chart.y, "l", gridlines=True)
        native.anchor = TwoCellAnchor(
            _from=_build_anchor(widths, anchored.top, anchored.left),
            to=_build_anchor(widths, anchored.bottom, anchored.right),
        )
        return native

    def add_cached_values(self, xml: str) -> str:
        def add_cache(match: re.Match[str]) -> str:
            kind, cells = match[1], self._ranges[match[2]]
            sheet_cells = self._workbook.sheets[cells.sheet.name].cells
            values = [sheet_cells[position].value if position in sheet_cells else None for position in cells]
            points = "".join(
                f'<pt idx="{index}"><v>{escape_text(str(value))}</v></pt>'
                for index, value in enumerate(values)
                if value is not None and not isinstance(value, ErrorValue if kind == "str" else str)
            )
            return f'{match[0]}<{kind}Cache><ptCount val="{len(values)}"/>{points}</{kind}Cache>'

        return _REFERENCE.sub(add_cache, xml)

    def _register_range(self, reference: Reference) -> str:
        cells = _get_range(reference)
        address = format_full_address(cells)
        self._ranges[address] = cells
        return address

    def _build_chart_title(self, title: str | Reference) -> Title:
        if isinstance(title, str):
            return _build_title(title, _TITLE_SIZE, is_bold=True)
        text = Text(strRef=StrRef(self._register_range(title)))
        return Title(text, overlay=False, txPr=_build_text_properties(_TITLE_SIZE, is_bold=True))

    def _build_category_chart(self, chart: Chart) -> Any:
        """Series of another kind than "bars" are drawn over the bars, as a line chart on the same axes."""
        bars: Any = BarChart(gapWidth=40)
        overlay: Any = LineChart(varyColors=False, marker=True)
        for index, (series, color) in enumerate(chart.assign_colors()):
            native = CategorySeries(
                idx=index,
                order=index,
                tx=self._build_series_title(series.title),
                cat=AxDataSource(strRef=StrRef(self._register_range(series.x))),
                val=NumDataSource(NumRef(self._register_range(series.y))),
            )
            if series.kind == "bars":
                native.spPr, native.invertIfNegative = GraphicalProperties(solidFill=color), False
                bars.series.append(native)
            else:
                _set_line_and_marker(native, series, color)
                overlay.series.append(native)
        if not bars.series:
            overlay.y_axis.crossBetween = "between"
            return overlay
        if overlay.series:
            bars += overlay
        bars.y_axis.crossBetween, bars.x_axis.tickLblSkip = "between", 1  # every category keeps its label
        return bars

    def _build_scatter_chart(self, chart: Chart) -> Any:
        native: Any = ScatterChart(scatterStyle="lineMarker")
        label_series: list[Any] = []
        for series, color in chart.assign_colors():
            native.series.append(self._build_scatter_series(series.title, series.x, series.y))
            _set_line_and_marker(native.series[-1], series, color)
            label_series += self._build_label_series(series, color)
        for each in label_series:
            native.legend.legendEntry.append(LegendEntry(len(native.series), delete=True))
            native.series.append(each)
        return native

    def _build_series_title(self, title: str | Reference) -> SeriesLabel:
        return SeriesLabel(v=title) if isinstance(title, str) else SeriesLabel(StrRef(self._register_range(title)))

    def _build_scatter_series(self, title: str | Reference, x: Reference, y: Reference) -> Any:
        return XYSeries(
            tx=self._build_series_title(title),
            xVal=AxDataSource(NumRef(self._register_range(x))),
            yVal=NumDataSource(NumRef(self._register_range(y))),
            smooth=False,
        )

    def _build_label_series(self, series: Series, color: str) -> Iterator[Any]:
        """One invisible series per point, labeled with its own name: a name follows its cell in every engine."""
        if series.labels is None:
            return
        columns = (_get_range(each).list_cells() for each in (series.labels.cells, series.x, series.y))
        for label, x, y in zip(*columns, strict=True):
            native = self._build_scatter_series(label, x, y)
            native.spPr = GraphicalProperties(ln=LineProperties(noFill=True))
            # The transparent marker offsets the label from the visible one.
            transparent = GraphicalProperties(noFill=True, ln=LineProperties(noFill=True))
            native.marker = Marker("circle", _get_marker_size(series) + 2, transparent)
            native.dLbls = DataLabelList(
                txPr=_build_text_properties(_TEXT_SIZE, is_bold=True, color=color),
                dLblPos=_LABEL_POSITIONS[series.labels.position],
                showSerName=True,
                # Explicit, since applications differ on the default of an omitted flag.
                showLegendKey=False,
                showVal=False,
                showCatName=False,
                showPercent=False,
                showBubbleSize=False,
            )
            yield native


def _get_range(reference: Reference) -> Range:
    assert isinstance(reference, Range)  # the compiler has resolved it
    return reference


def _get_marker_size(series: Series) -> int:
    return 12 if series.kind == "main point" else 7


def _set_line_and_marker(native: Any, series: Series, color: str) -> None:
    line = LineProperties(solidFill=color, w=2 * _POINT)
    if series.kind == "baseline":
        line = LineProperties(solidFill=color, w=_POINT, prstDash="dash")
    elif series.kind in ("points", "main point"):
        line = LineProperties(noFill=True)
    marker = Marker("none")
    if "point" in series.kind:
        shape = GraphicalProperties(solidFill=color, ln=LineProperties(solidFill=color))
        marker = Marker("diamond" if series.kind == "main point" else "circle", _get_marker_size(series), shape)
    native.spPr, native.marker, native.smooth = GraphicalProperties(ln=line), marker, False


def _build_text_properties(size: int, is_bold: bool = False, color: str = "000000") -> RichText:
    font = CharacterProperties(sz=size * 100, b=is_bold, solidFill=color)
    return RichText(p=[Paragraph(ParagraphProperties(defRPr=font), CharacterProperties(lang="en-US"), r=[])])


def _build_title(text: str, size: int, is_bold: bool = False) -> Title:
    run = RegularTextRun(CharacterProperties(sz=size * 100, b=is_bold), text)
    return Title(Text(rich=RichText(p=[Paragraph(r=[run])])), overlay=False)


def _set_axis(native: Any, axis: Axis, side: str, gridlines: bool) -> None:
    native.title = _build_title(axis.title, _TEXT_SIZE)
    native.txPr = _build_text_properties(_TEXT_SIZE, color=GRAY)
    if axis.label_angle is not None:
        native.txPr.bodyPr = RichTextProperties(rot=axis.label_angle * _DEGREE, vert="horz")
    native.delete, native.axPos, native.tickLblPos, native.crosses = False, side, "low", "autoZero"
    native.numFmt = NumFmt(axis.number_format, sourceLinked=False)
    native.scaling.min, native.scaling.max, native.majorUnit = axis.minimum, axis.maximum, axis.step
    native.spPr = GraphicalProperties(ln=LineProperties(solidFill=BORDER_COLOR))
    native.majorGridlines = (
        ChartLines(GraphicalProperties(ln=LineProperties(solidFill="ECECEC"))) if gridlines else None
    )


def _build_anchor(widths: Sequence[float], row: int, characters: float) -> AnchorMarker:
    edges = [0, *accumulate(widths)]
    column = bisect_right(edges, characters) - 1
    return AnchorMarker(col=column, colOff=round((characters - edges[column]) * _CHARACTER), row=row - 1)
