"""Puts the parts of a workbook into its zip container, with a checksum of them."""

import hashlib
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from isal import isal_zlib
from openpyxl.utils import get_column_letter

from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.renderers.xlsx.cached_values import calculate_cached_values
from xlconf.renderers.xlsx.long_rows import Chunk
from xlconf.renderers.xlsx.macros import add_macros
from xlconf.renderers.xlsx.rows import generate_row_chunks
from xlconf.renderers.xlsx.skeleton import CHECKSUM_PLACEHOLDER, build_skeleton
from xlconf.renderers.xlsx.value_texts import ValueFormatter
from xlconf.workbook import WorkbookSpec
from xlconf.workbook.compiler import CompiledSheet, CompiledWorkbook, compile_workbook

type Progress = Callable[[float], None]  # called with the share of the work done
type Parts = dict[str, list[Chunk]]  # by name
type Deflated = tuple[bytes, int, int]  # the compressed data, and the CRC and size of the original

_CHECKSUM_PART = "docProps/custom.xml"
_THREAD_COUNT = min(4, os.cpu_count() or 1)
_LAST_BLOCK = isal_zlib.compress(b"", wbits=-15)


def write_package(spec: WorkbookSpec, file: IO[bytes], progress: Progress) -> None:
    write_parts(render_parts(calculate_cached_values(compile_workbook(spec))), file, progress)


def render_parts(workbook: CompiledWorkbook, is_replaceable: bool = True) -> Parts:
    """A workbook that is not replaceable gets no checksum, so it always counts as holding someone's work."""
    skeleton, macro_source = build_skeleton(workbook), workbook.spec.macro_source
    texts, binaries = add_macros(skeleton.parts, macro_source) if macro_source else (skeleton.parts, {})
    if not is_replaceable:
        texts[_CHECKSUM_PART] = texts[_CHECKSUM_PART].replace(CHECKSUM_PLACEHOLDER, "none")
    parts: Parts = {name: [xml.encode] for name, xml in texts.items()}
    parts |= {name: [partial(bytes, content)] for name, content in binaries.items()}
    last_rows = (table.cells.bottom for sheet in workbook.sheets.values() for table in sheet.long_tables)
    formatter = ValueFormatter(max(last_rows, default=0))
    for number, sheet in enumerate(workbook.sheets.values(), 1):
        name = f"xl/worksheets/sheet{number}.xml"
        parts[name] = _insert_rows(texts[name], sheet, generate_row_chunks(sheet, skeleton.style_ids, formatter))
    return parts


def write_parts(parts: Parts, file: IO[bytes], progress: Progress) -> None:
    chunks = {name: part for name, part in parts.items() if name != _CHECKSUM_PART}
    chunk_count, done_count = sum(map(len, chunks.values())), 0

    def report_progress(results: Iterable[Deflated]) -> Iterator[Deflated]:
        nonlocal done_count
        for result in results:
            done_count += 1
            progress(done_count / chunk_count)
            yield result

    with ZipFile(file, "w") as archive, ThreadPoolExecutor(_THREAD_COUNT) as pool:
        for name, part in chunks.items():
            results = _deflate_in_parallel(pool, part) if len(part) > 8 else map(_deflate_chunk, part)
            _add_deflated(archive, file, name, report_progress(results))
        properties = (
            bytes(parts[_CHECKSUM_PART][0]()).decode().replace(CHECKSUM_PLACEHOLDER, _compute_checksum(archive))
        )
        add_part(archive, file, _CHECKSUM_PART, properties.encode())


def add_part(archive: ZipFile, file: IO[bytes], name: str, content: bytes) -> None:
    """`file` is the one that `archive` writes to."""
    _add_deflated(archive, file, name, [_deflate_chunk(lambda: content)])


def is_unmodified(path: Path | IO[bytes]) -> bool:
    """Whether every part is as xlconf wrote it. The checksum survives an analyst's save, and then no longer matches."""
    try:
        with ZipFile(path) as archive, archive.open(_CHECKSUM_PART) as properties:
            return _compute_checksum(archive).encode() in properties.read(10_000)
    except BadZipFile, KeyError, OSError:
        return False


def _compute_checksum(archive: ZipFile) -> str:
    parts = [
        (part.filename, part.CRC, part.file_size) for part in archive.infolist() if part.filename != _CHECKSUM_PART
    ]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _insert_rows(xml: str, sheet: CompiledSheet, rows: Iterable[Chunk]) -> list[Chunk]:
    before, after = re.split(r"<sheetData ?/>|<sheetData></sheetData>", xml)
    # Readers that stream, such as pandas, go by the stated size.
    corners = [(1, 1), *sheet.cells, *((table.cells.bottom, table.cells.right) for table in sheet.long_tables)]
    bottom, right = map(max, zip(*corners, strict=True))
    before = before.replace('<dimension ref="A1:A1"', f'<dimension ref="A1:{get_column_letter(right)}{bottom}"')
    return [f"{before}<sheetData>".encode, *rows, f"</sheetData>{after}".encode]


def _deflate_chunk(chunk: Chunk) -> Deflated:
    """Compressed so that the results of consecutive chunks can simply be joined."""
    data = memoryview(chunk())
    compressor = isal_zlib.compressobj(1, wbits=-15)
    return compressor.compress(data) + compressor.flush(isal_zlib.Z_SYNC_FLUSH), isal_zlib.crc32(data), len(data)


def _deflate_in_parallel(pool: ThreadPoolExecutor, chunks: list[Chunk]) -> Iterator[Deflated]:
    """In order, and only a few ahead, so that memory stays flat and an interrupt is quick."""
    pending: deque[Future[Deflated]] = deque()
    for chunk in chunks:
        pending.append(pool.submit(_deflate_chunk, chunk))
        if len(pending) > 2 * _THREAD_COUNT:
            yield pending.popleft().result()
    yield from (future.result() for future in pending)


def _add_deflated(archive: ZipFile, file: IO[bytes], name: str, pieces: Iterable[Deflated]) -> None:
    """zipfile takes no data that is compressed already: write it after an empty entry's header, then correct that."""
    entry, checksum, size, deflated_size = ZipInfo(name), 0, 0, 0
    entry.create_system = 0
    with archive.open(entry, "w"):
        for deflated, piece_checksum, piece_size in pieces:
            deflated_size += file.write(deflated)
            checksum, size = isal_zlib.crc32_combine(checksum, piece_checksum, piece_size), size + piece_size
            if size > ZIP64_LIMIT:
                raise XlconfError(
                    f"A sheet would hold over 2 GB, too much to open. "
                    f"Add {format_option('group', True)}, or use fewer thresholds."
                )
        deflated_size += file.write(_LAST_BLOCK)
    entry.compress_type, entry.CRC, entry.file_size, entry.compress_size = ZIP_DEFLATED, checksum, size, deflated_size
    end = file.tell()
    file.seek(entry.header_offset)
    file.write(entry.FileHeader())
    file.seek(end)
