"""Everything in a workbook but its rows, written by openpyxl: sheets, styles, names, validation, tables and charts."""

import io
import re
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.formatting.rule import ColorScale, FormatObject
from openpyxl.formatting.rule import Rule as ConditionalRule
from openpyxl.packaging.custom import StringProperty
from openpyxl.styles import Alignment, Border, Color, Font, PatternFill, Side
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.styles.numbers import NumberFormat
from openpyxl.utils import get_column_letter
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.filters import AutoFilter
from openpyxl.worksheet.pagebreak import Break
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.table import Table, TableColumn, TableFormula, TableStyleInfo
from openpyxl.writer.excel import ExcelWriter

from xlconf.options import MAX_MAGNITUDE
from xlconf.renderers.xlsx.cell_xml import encode_xstring
from xlconf.renderers.xlsx.charts import ChartWriter
from xlconf.renderers.xlsx.dynamic_arrays import add_array_metadata
from xlconf.workbook import ListRule, Name, Style
from xlconf.workbook.compiler import CompiledSheet, CompiledTable, CompiledWorkbook, format_full_address
from xlconf.workbook.inputs import Rule
from xlconf.workbook.styles import BORDER_COLOR, HEAT_MAP_COLOR, resolve_attributes

CHECKSUM_PLACEHOLDER = "checksum-pending"
_FIRST_CONDITIONAL_FORMAT_ID = 300  # past those that the cells' own number formats take
_FONT_ELEMENT_ORDER = ("b", "i", "u", "sz", "color", "name", "family", "scheme")


@dataclass(frozen=True)
class Skeleton:
    """The file's parts by name, each sheet's without rows, and the id that openpyxl gave each style."""

    parts: dict[str, str]
    style_ids: dict[Style, int]


def build_skeleton(compiled: CompiledWorkbook) -> Skeleton:
    workbook: Any = Workbook()
    workbook.remove(workbook.active)
    workbook.properties.title, workbook.properties.creator = encode_xstring(compiled.spec.title), "xlconf"
    workbook.custom_doc_props.append(StringProperty("xlconf", CHECKSUM_PLACEHOLDER))
    workbook.calculation.fullCalcOnLoad = True
    chart_writer, sheets = ChartWriter(compiled), compiled.sheets.values()
    for name, sheet in compiled.sheets.items():
        worksheet = workbook.create_sheet(name)
        _set_page_layout(worksheet, sheet)
        _add_sheet_objects(worksheet, sheet, chart_writer)
    for name, cells in compiled.names.items():
        workbook.defined_names.add(DefinedName(name, attr_text=format_full_address(cells)))
    for name, formula in compiled.spec.named_formulas.items():
        workbook.defined_names.add(DefinedName(name, comment=formula.comment, attr_text=formula.text))
    styles = {cell.style for sheet in sheets for cell in sheet.cells.values()}
    styles |= {column.style for sheet in sheets for table in sheet.long_tables for column in table.columns}
    style_ids = {
        style: _register_style(workbook.worksheets[0], style, compiled.spec.currency)
        for style in sorted(styles, key=lambda s: s.value)
    }

    buffer = io.BytesIO()
    ExcelWriter(workbook, ZipFile(buffer, "w")).save()
    with ZipFile(buffer) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts |= {name: chart_writer.add_cached_values(xml) for name, xml in parts.items() if name.startswith("xl/charts/")}
    parts["xl/styles.xml"] = re.sub(r"<font>(.*?)</font>", _sort_font_elements, parts["xl/styles.xml"])
    if any(cell.spills for sheet in sheets for cell in sheet.cells.values()):
        parts = add_array_metadata(parts)
    return Skeleton(parts, style_ids)


def _set_page_layout(worksheet: Any, sheet: CompiledSheet) -> None:
    settings = sheet.settings
    for column, width in enumerate(settings.widths, 1):
        worksheet.column_dimensions[get_column_letter(column)].width = width
    worksheet.sheet_state = "hidden" if settings.is_hidden else "visible"
    worksheet.sheet_view.showGridLines = settings.gridlines
    worksheet.sheet_properties.tabColor = BORDER_COLOR if settings.is_calculation else None
    frozen_rows, frozen_columns = settings.frozen_panes
    worksheet.freeze_panes = f"{get_column_letter(frozen_columns + 1)}{frozen_rows + 1}"
    worksheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    worksheet.page_setup.fitToHeight = int(settings.fit_to_page)
    worksheet.page_setup.orientation = "landscape" if settings.landscape else "portrait"
    worksheet.page_margins.left = worksheet.page_margins.right = worksheet.page_margins.top = 0.5
    worksheet.oddFooter.center.text = "&A, page &P"
    if settings.print_area:
        worksheet.print_area = settings.print_area.format_address()
    for row in sheet.page_breaks:
        worksheet.row_breaks.append(Break(row))


def _add_sheet_objects(worksheet: Any, sheet: CompiledSheet, chart_writer: ChartWriter) -> None:
    for table in sheet.long_tables:
        if table.excel_name:
            worksheet.add_table(_build_table(table))
            worksheet.print_title_rows = f"{table.cells.top - 1}:{table.cells.top - 1}"
    for cells in sheet.merged_ranges:
        worksheet.merged_cells.add(cells.relative.format_address())
    for cells, rule in sheet.rules:
        worksheet.add_data_validation(_build_validation(rule, cells.relative.format_address()))
    for cells, condition, style in sheet.highlights:
        highlight = ConditionalRule("expression", formula=[condition], dxf=_build_differential_style(style))
        worksheet.conditional_formatting.add(cells.relative.format_address(), highlight)
    for cells in sheet.heat_maps:
        scale = ColorScale([FormatObject("num", 0), FormatObject("max")], [Color("FFFFFF"), Color(HEAT_MAP_COLOR)])
        worksheet.conditional_formatting.add(
            cells.relative.format_address(), ConditionalRule("colorScale", colorScale=scale)
        )
    for chart in sheet.charts:
        worksheet.add_chart(chart_writer.build_chart(chart, sheet.settings.widths))


def _build_table(table: CompiledTable) -> Table:
    """Excel fills an inserted row from each column's calculated formula."""
    address = table.cells.get_row(-1).extend_to(table.cells).relative.format_address()
    columns = [
        TableColumn(
            id=number,
            name=encode_xstring(str(column.title)),
            calculatedColumnFormula=TableFormula(attr_text=encode_xstring(formula)) if formula else None,
        )
        for number, (column, formula) in enumerate(zip(table.columns, table.formulas, strict=True), 1)
    ]
    return Table(
        displayName=table.excel_name,
        ref=address,
        totalsRowShown=False,
        autoFilter=AutoFilter(address),
        tableColumns=columns,
        tableStyleInfo=TableStyleInfo(showRowStripes=False),
    )


def _build_validation(rule: Rule, address: str) -> DataValidation:
    common: dict[str, Any] = {"sqref": address, "allow_blank": True, "showErrorMessage": True}
    if isinstance(rule, ListRule):
        source = rule.choices.name if isinstance(rule.choices, Name) else f'"{",".join(rule.choices)}"'
        error_style: Any = "stop" if rule.is_strict else "warning"
        return DataValidation("list", source, errorStyle=error_style, error="Select a value from the list.", **common)
    limits = {"at least": rule.minimum, "at most": rule.maximum}
    message = ", ".join(
        ["Type a number", *(f"{words} {limit:g}" for words, limit in limits.items() if limit is not None)]
    )
    minimum = -MAX_MAGNITUDE if rule.minimum is None else rule.minimum
    maximum = MAX_MAGNITUDE if rule.maximum is None else rule.maximum
    return DataValidation("decimal", f"{minimum:G}", f"{maximum:G}", operator="between", error=f"{message}.", **common)


def _build_differential_style(style: Style) -> DifferentialStyle:
    attributes, format_id = resolve_attributes(style), _FIRST_CONDITIONAL_FORMAT_ID + style.value.bit_length()
    return DifferentialStyle(
        Font(color=attributes["color"]) if "color" in attributes else None,
        NumberFormat(format_id, attributes["format"]) if "format" in attributes else None,
        PatternFill(bgColor=attributes["fill"]) if "fill" in attributes else None,
    )


def _register_style(worksheet: Any, style: Style, currency: str) -> int:
    if not style:
        return 0
    get = resolve_attributes(style, currency).get
    cell: Any = WriteOnlyCell(worksheet)
    cell.font = Font(get("font", "Calibri"), get("size", 11), get("bold"), color=get("color"))
    cell.alignment = Alignment(get("align"), get("vertical"), 0, get("wrap"), get("shrink"), get("indent", 0))
    cell.number_format = get("format", "General")
    if fill := get("fill"):
        cell.fill = PatternFill("solid", fill)
    if get("border"):
        side = Side("thin", BORDER_COLOR)
        cell.border = Border(side, side, side, side)
    elif get("gutter"):
        cell.border = Border(right=Side("thick", "FFFFFF"))
    return int(cell.style_id)


def _sort_font_elements(font: re.Match[str]) -> str:
    """openpyxl writes them in an order that Microsoft's validator rejects."""
    elements = {match[1]: match[0] for match in re.finditer(r"<(\w+)[^>]*>", font[1])}
    return f"<font>{''.join(elements[name] for name in sorted(elements, key=_FONT_ELEMENT_ORDER.index))}</font>"
