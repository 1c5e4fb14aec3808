"""Copies an analyst's sheets into the new workbook, with their formats, charts, images, comments and tables."""

import posixpath
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from lxml import etree

from xlconf.readers.relationships import Relationship
from xlconf.renderers.xlsx.cell_xml import encode_xstring
from xlconf.saved_report.calculator import CellKey
from xlconf.saved_report.cells import Position, SavedCell
from xlconf.saved_report.damage import reject_malformed_content
from xlconf.saved_report.formulas import Address, Bounds, format_position, list_references, parse_range
from xlconf.saved_report.package import RELATIONSHIP_ID, RELATIONSHIP_NAMESPACE, WORKBOOK_PART, Element, Package
from xlconf.saved_report.package_editor import CONTENT_TYPES_PART, PackageEditor, append_child
from xlconf.saved_report.reference_map import ReferenceMap
from xlconf.saved_report.style_merger import STYLES_PART, StyleMerger
from xlconf.sheets.losses import Loss
from xlconf.workbook import Value
from xlconf.workbook.cells import ErrorValue

# Parts that mean the same without the rest of the old workbook. A PivotTable or a query needs its cache.
_CARRIED_KINDS = frozenset(
    {
        *("drawing", "chart", "chartEx", "chartStyle", "chartColorStyle", "chartUserShapes", "themeOverride"),
        *("image", "hdphoto", "hyperlink", "comments", "threadedComment", "vmlDrawing", "table", "printerSettings"),
        *("diagramData", "diagramLayout", "diagramColors", "diagramQuickStyle", "diagramDrawing"),
        *("ctrlProp", "oleObject", "package", "externalLinkPath", "xlPathMissing", "externalLinkLongPath"),
    }
)
_KINDS_WITH_FORMULAS = ("drawing", "chart", "chartEx", "table", "ctrlProp")
_FORMULA_TAGS = (
    "{*}f",
    "{*}formula",
    "{*}formula1",
    "{*}formula2",
    "{*}calculatedColumnFormula",
    "{*}totalsRowFormula",
)
_FORMULA_ATTRIBUTES = ("textlink", "fmlaLink", "fmlaRange")
_KIND_TITLES = frozendict(
    pivotTable="A PivotTable", slicer="A slicer", queryTable="A query", control="An ActiveX control"
)


def describe_broken_references(broken: list[str]) -> str:
    return (
        f"The new report has no cells for {', '.join(dict.fromkeys(broken))}, so it shows #REF!. Use a documented name."
    )


@reject_malformed_content()
def _locate_pivot_table(package: Package, relationship: Relationship) -> Bounds:
    return Bounds.from_address(package.parse_part(relationship.target).findall("{*}location")[0].attrib["ref"])


def describe_dropped_part(package: Package, sheet: str, relationship: Relationship) -> Loss:
    cells = _locate_pivot_table(package, relationship).format_address() if relationship.kind == "pivotTable" else ""
    title = _KIND_TITLES.get(relationship.kind, f"A part of the type {relationship.kind}")
    return Loss(sheet, cells, f"{title} is not carried. Create it again.")


@dataclass(frozen=True)
class SheetCopier:
    references: ReferenceMap
    editor: PackageEditor
    losses: list[Loss] = field(default_factory=list)
    formula_cells: dict[CellKey, Element] = field(default_factory=dict)  # with the results of arrays
    _copies: dict[str, str] = field(default_factory=dict)

    @property
    def package(self) -> Package:
        return self.references.report.package

    @cached_property
    def styles(self) -> StyleMerger:
        merger = StyleMerger(self.package.parse_part(STYLES_PART), self.editor.get_tree(STYLES_PART))
        merger.copy_palette()
        return merger

    @cached_property
    def _shared_strings(self) -> list[Element]:
        part = self.package.find_workbook_part("sharedStrings")
        return self.package.parse_part(part).findall("{*}si") if part else []

    @cached_property
    def _content_types(self) -> dict[str, str]:
        """By part name or extension."""
        types = self.package.parse_part(CONTENT_TYPES_PART).iterfind("*")
        return {
            (each.get("PartName") or f".{each.get('Extension')}").lower(): each.attrib["ContentType"] for each in types
        }

    @cached_property
    def _table_ids(self) -> count[int]:
        return count(1 + sum(name.startswith("xl/tables/") for name in self.editor.parts))

    def copy_part(self, relationship: Relationship, sheet: str) -> Relationship:
        """Copies the target and all that it leads to. `sheet` is the one that they belong to."""
        source = relationship.target
        if relationship.is_link or source in self._copies:
            return relationship._replace(target=self._copies.get(source, source))
        with reject_malformed_content():
            types = self._content_types
            content_type = types.get(f"/{source.lower()}") or types[posixpath.splitext(source)[1].lower()]
        is_sheet = source == (self.package.sheets[sheet].part if sheet else None)
        is_edited = is_sheet or relationship.kind in _KINDS_WITH_FORMULAS
        name = self._copies[source] = self.editor.add_part(
            source, content_type, b"" if is_edited else self.package.read_part(source)
        )
        dropped = []
        for child in self.package.list_relationships(source):
            if child.kind in _CARRIED_KINDS and (child.is_link or child.target in self.package.parts):
                self.editor.add_relationship(name, self.copy_part(child, sheet))
            else:
                dropped.append(child)
        self.losses.extend(describe_dropped_part(self.package, sheet, each) for each in dropped)
        if is_edited:
            root = self.package.parse_part(source)
            _remove_references(root, {each.id for each in dropped})
            self._translate_objects(root, sheet, relationship.kind)
            if is_sheet:
                self._translate_cells(root, sheet)
            self.editor.set_tree(name, root)
        return relationship._replace(target=name)

    def translate_formula(self, formula: str, sheet: str | None, cells: str, subject: str = "") -> str:
        translated, broken = self.references.translate_formula(formula, sheet)
        if broken:
            self.losses.append(Loss(sheet or "", cells, subject + describe_broken_references(broken), f"={formula}"))
        elif self._reads_pivot_table(formula, sheet):
            reason = f"{subject}This reads the cells of a PivotTable, which are empty until it is created again."
            self.losses.append(Loss(sheet or "", cells, reason, f"={formula}"))
        return translated

    @cached_property
    def _pivot_tables(self) -> list[tuple[str, Bounds]]:
        return [
            (sheet.name, _locate_pivot_table(self.package, relationship))
            for sheet in self.package.sheets.values()
            for relationship in self.package.list_relationships(sheet.part, "pivotTable")
        ]

    def _reads_pivot_table(self, formula: str, home: str | None) -> bool:
        return any(
            isinstance(reference, Address)
            and (reference.sheet or home) == sheet
            and reference.bounds.overlaps_bounds(bounds)
            for sheet, bounds in self._pivot_tables
            for reference in list_references(formula)
        )

    def _translate_link(self, location: str, sheet: str, cells: str) -> str:
        """A link to a cell that is not found, such as an empty one, leads to the top of its tab."""
        located = parse_range(location)
        tab = located and self.references.report.tabs.get(located[0])
        if tab in self.references.workbook.sheets and self.references.translate_formula(location, sheet).broken:
            return str(Address.from_text(tab, "A1"))
        return self.translate_formula(location, sheet, cells, "In a link: ")

    def _translate_objects(self, root: Element, sheet: str, kind: str) -> None:
        """All formulas and style ids but those of cells."""
        subject = "In a chart: " if kind.startswith("chart") else "In a rule or a shape: "
        for element in root.iter(*_FORMULA_TAGS):
            parent = element.getparent()
            if element.text and parent is not None and etree.QName(parent).localname != "c":
                cells = next((ranges for each in element.iterancestors() if (ranges := each.get("sqref"))), "")
                element.text = self.translate_formula(element.text, sheet, cells, subject)
        for element in root.xpath(". | *[local-name() != 'sheetData']/descendant-or-self::*"):
            for attribute, value in element.items():
                if attribute == "location" and value and RELATIONSHIP_ID not in element.attrib:
                    element.set(attribute, self._translate_link(value, sheet, element.get("ref", "")))
                elif attribute in _FORMULA_ATTRIBUTES and value:
                    element.set(attribute, self.translate_formula(value, sheet, element.get("ref", ""), subject))
                elif attribute.endswith(("dxfId", "DxfId")):
                    element.set(attribute, self.styles.copy_conditional_format(value))
                elif attribute == "style" and etree.QName(element).localname == "col":
                    element.set(attribute, self.styles.copy_cell_format(value))
                elif attribute in (
                    "tabSelected",
                    "tableType",
                    "connectionId",
                    "queryTableFieldId",
                ) or attribute.endswith("CellStyle"):
                    del element.attrib[attribute]
        if kind == "table":
            root.set("id", str(next(self._table_ids)))
        # A chart's saved points would be the old report's. A slicer's or a PivotChart's source is gone.
        etree.strip_elements(
            root, "{*}numCache", "{*}strCache", "{*}multiLvlStrCache", "{*}pivotSource", "{*}pivotFmts"
        )

    def _translate_cells(self, root: Element, sheet: str) -> None:
        pivot_tables = [bounds for name, bounds in self._pivot_tables if name == sheet]
        saved = self.package.read_cells(sheet)
        formulas = saved.select_cells(saved.has_formula).decode_cells()
        positions = saved.list_positions()
        arrays = [bounds for bounds in saved.array_formulas if bounds.shape != (1, 1)]
        for element in root.iterfind("{*}sheetData/{*}row[@s]"):
            element.set("s", self.styles.copy_cell_format(element.attrib["s"]))
        for position, cell in zip(positions, root.findall("{*}sheetData/{*}row/{*}c"), strict=True):
            if "s" in cell.attrib:
                cell.set("s", self.styles.copy_cell_format(cell.attrib["s"]))
            if cell.attrib.pop("vm", None) and position not in formulas:
                self.losses.append(
                    Loss(sheet, format_position(position), "A picture or a data type inside a cell is not carried.")
                )
                cell[:] = []
            if any(bounds.contains_position(*position) for bounds in pivot_tables):
                cell[:] = []  # its numbers are those of the old rows
            elif position in formulas or any(bounds.contains_position(*position) for bounds in arrays):
                self._translate_cell(cell, sheet, position, formulas.get(position))
            elif cell.get("t") == "s" and (index := cell.findtext("{*}v")):
                cell.set("t", "inlineStr")
                cell[:] = []
                with reject_malformed_content():
                    item = self._shared_strings[int(index)]
                append_child(cell, "is").extend(deepcopy(item).findall("{*}*"))
                etree.strip_elements(cell, "{*}rPh", "{*}phoneticPr")
            if not len(cell):
                cell.attrib.pop("t", None)

    def _translate_cell(self, cell: Element, sheet: str, position: Position, saved: SavedCell | None) -> None:
        """Removes the cached value, which is the old report's."""
        self.formula_cells[self.references.sheet_names[sheet], *position] = cell
        etree.strip_elements(cell, "{*}v", "{*}is")
        cell.attrib.pop("t", None)
        if "cm" in cell.attrib:
            cell.set("cm", "1")
        if saved and saved.formula and (element := cell.find("{*}f")) is not None:
            element.text = encode_xstring(self.translate_formula(saved.formula, sheet, format_position(position)))
            if element.get("t") == "shared":  # its cells can now differ by more than an offset
                element.attrib.clear()

    def set_cached_values(self, values: Mapping[CellKey, Value]) -> None:
        for key, cell in self.formula_cells.items():
            if key in values:
                value = values[key]
                if isinstance(value, str | bool):
                    cell.set("t", "b" if isinstance(value, bool) else "e" if isinstance(value, ErrorValue) else "str")
                text = encode_xstring(value) if isinstance(value, str) else repr(float(value or 0)).removesuffix(".0")
                append_child(cell, "v").text = text

    def copy_workbook_part(self, relationship: Relationship, sheet: str = "") -> str:
        """Returns the id of the new workbook's relationship to it."""
        copied = self.copy_part(relationship, sheet)
        relationship_id = "own" + posixpath.splitext(posixpath.basename(copied.target))[0]
        self.editor.add_relationship(WORKBOOK_PART, copied._replace(id=relationship_id))
        return relationship_id


def _remove_references(root: Element, relationship_ids: set[str]) -> None:
    """Removes what points to parts that are not copied, with the sheet's containers that this leaves empty."""
    is_sheet = etree.QName(root).localname in ("worksheet", "chartsheet")
    for element in root.xpath("//*[@r:id]", namespaces={"r": RELATIONSHIP_NAMESPACE}) if relationship_ids else ():
        if element.get(RELATIONSHIP_ID) in relationship_ids:
            while (parent := element.getparent()) is not root and len(parent) == 1 and is_sheet:
                element = parent
            parent.remove(element)
