"""Adds parts to a workbook that is rendered but not yet written."""

import posixpath
import re
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from lxml import etree

from xlconf.readers.relationships import Relationship, get_relationships_part
from xlconf.renderers.xlsx.long_rows import Chunk
from xlconf.renderers.xlsx.package import Parts
from xlconf.saved_report.package import Element, Package, parse_xml

CONTENT_TYPES_PART = "[Content_Types].xml"
_RELATIONSHIPS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'


def append_child(parent: Element, tag: str, **attributes: str) -> Element:
    """A new last child, in the parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


@dataclass(frozen=True)
class PackageEditor:
    parts: Parts
    _trees: dict[str, Element] = field(default_factory=dict)

    def get_tree(self, part: str) -> Element:
        """The part's root. Changes to it are saved."""
        if part not in self._trees:
            self.set_tree(part, parse_xml(b"".join(chunk() for chunk in self.parts[part])))
        return self._trees[part]

    def set_tree(self, part: str, root: Element) -> None:
        self._trees[part] = root
        self.parts[part] = [lambda: etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)]

    def add_part(self, model: str, content_type: str, content: bytes = b"") -> str:
        """Returns the part's name, which differs from `model` in its number at most."""
        stem, extension = posixpath.splitext(model)
        stem, used = re.sub(r"[^\w/]|\d+$", "", stem, flags=re.ASCII), set(map(str.lower, self.parts))
        name = next(each for number in count(1) if (each := f"{stem}{number}{extension}").lower() not in used)
        self.parts[name] = [partial(bytes, content)]
        append_child(self.get_tree(CONTENT_TYPES_PART), "Override", PartName=f"/{name}", ContentType=content_type)
        return name

    def add_relationship(self, part: str, relationship: Relationship) -> None:
        if (relationships_part := get_relationships_part(part)) not in self.parts:
            self.set_tree(relationships_part, parse_xml(_RELATIONSHIPS))
        target = relationship.target
        if not relationship.is_link:
            target = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(part)}")
        mode = {"TargetMode": "External"} if relationship.is_external else {}
        root = self.get_tree(relationships_part)
        append_child(root, "Relationship", Id=relationship.id, Type=relationship.type, Target=target, **mode)

    def open_package(self) -> Package:
        """A view of the parts as they are now."""

        def render_chunks(chunks: list[Chunk]) -> list[bytes]:
            return [bytes(chunk()) for chunk in chunks]

        return Package({name: partial(render_chunks, chunks) for name, chunks in self.parts.items()})
