"""The XML of one cell."""

import html
import re
from collections.abc import Mapping

from xlconf.workbook import Style, Value
from xlconf.workbook.cells import ErrorValue

type StyleIds = Mapping[Style, int]

_FORBIDDEN_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def encode_xstring(text: str) -> str:
    """Characters that XML forbids take Excel's _xHHHH_ form, and so does the underscore of text that looks like it."""
    if text.isprintable() and "_x" not in text:  # a tenth of the time that the search takes
        return text
    return _FORBIDDEN_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def escape_text(text: str) -> str:
    return html.escape(encode_xstring(text), quote=False).replace("\r", "&#13;")


def format_cell_tail(value: Value, style_id: int, formula_xml: str | None) -> str:
    """All of a cell after its address. `formula_xml` is None for a constant."""
    start, formula = f' s="{style_id}"' if style_id else "", formula_xml or ""
    if value is None:
        return f"{start}>{formula}</c>" if formula else f"{start}/>"
    if isinstance(value, bool):
        return f'{start} t="b">{formula}<v>{value:d}</v></c>'
    if not isinstance(value, str):
        return f"{start}>{formula}<v>{repr(value).removesuffix('.0')}</v></c>"
    if formula_xml is not None:
        return f'{start} t="{"e" if isinstance(value, ErrorValue) else "str"}">{formula}<v>{escape_text(value)}</v></c>'
    preserve = ' xml:space="preserve"' if value != value.strip() else ""
    return f'{start} t="inlineStr"><is><t{preserve}>{escape_text(value)}</t></is></c>'
