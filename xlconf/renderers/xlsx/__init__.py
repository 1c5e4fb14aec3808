"""Writes a WorkbookSpec as an xlsx file."""

# Lazy, since a result's display needs `cached_values` and not openpyxl.
lazy from xlconf.renderers.xlsx.files import Target, check_target, save_parts, save_workbook
lazy from xlconf.renderers.xlsx.package import render_parts

__all__ = ["Target", "check_target", "render_parts", "save_parts", "save_workbook"]
