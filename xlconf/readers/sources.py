"""Choosing the reader for an input, by its content rather than its file name."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from pathlib import Path

import pyarrow as pa
lazy import chardet

from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.readers.arrays import copy_to_arrow_buffer
from xlconf.readers.delimited import read_delimited, split_single_column
from xlconf.readers.frame import read_frame
from xlconf.readers.header_row import ReaderOptions
from xlconf.readers.limits import check_uncompressed_size
from xlconf.readers.source_table import SourceTable
lazy from xlconf.readers.json_records import read_json
lazy from xlconf.readers.parquet import read_parquet
lazy from xlconf.readers.spreadsheet import read_spreadsheet

_GZIP_SIGNATURE = b"\x1f\x8b"
_PARQUET_SIGNATURE = b"PAR1"
SPREADSHEET_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FORMAT_ADVICE = "Save the table as CSV, xlsx, Parquet or JSON Lines."
_UNSUPPORTED_SIGNATURES = frozendict(
    {
        b"%PDF": "a PDF document",
        b"\x89PNG": "an image",
        b"\xff\xd8\xff": "an image",
        b"\x93NUMPY": "a numpy array",
        b"\x80\x04\x95": "a pickle",
        b"\x80\x05\x95": "a pickle",
        b"ARROW1": "a Feather file",
        b"SQLite format": "a database",
        b"BZh9": "compressed with bzip2",
        b"\xfd7zXZ": "compressed with xz",
        b"\x28\xb5\x2f\xfd": "compressed with zstd",
        b"version https://git-lfs": "a Git LFS pointer, not the file it points to",
    }
)


def read_table(data: object, options: ReaderOptions, frame_name: str = "`data`") -> SourceTable:
    """Open a path ("-" is standard input), a DataFrame, an Arrow table or a mapping of header to array."""
    if not isinstance(data, str | os.PathLike):
        return read_frame(data, frame_name)
    name = "standard input" if data == "-" else str(data)
    try:
        if data == "-":
            return read_content(sys.stdin.buffer.read(), name, options)
        with Path(data).open("rb") as file:
            if file.seekable() and file.peek(4).startswith(_PARQUET_SIGNATURE):
                return read_parquet(file.name, name)
            return read_content(file.read(), name, options)
    except FileNotFoundError:
        raise XlconfError(f"There is no file {name}. Check its name and directory.") from None
    except IsADirectoryError:
        raise XlconfError(f"{name} is a directory. Name the file in it that holds the table.") from None
    except OSError as error:
        raise XlconfError(f"{name} cannot be read: {error.strerror}. Name a file that you can open.") from None


def read_content(content: bytes, name: str, options: ReaderOptions) -> SourceTable:
    if content.startswith(_GZIP_SIGNATURE):
        content = _decompress_gzip(content, name)
    if content.startswith(SPREADSHEET_SIGNATURES):
        return split_single_column(read_spreadsheet(content, name, options), options)
    if options.sheet is not None:
        raise XlconfError(f"{name} is not a spreadsheet, so it has no sheets. Leave out {format_option('sheet')}.")
    if content.startswith(_PARQUET_SIGNATURE):
        return read_parquet(pa.BufferReader(copy_to_arrow_buffer(content)), name)
    for signature, description in _UNSUPPORTED_SIGNATURES.items():
        if content.startswith(signature):
            raise XlconfError(f"{name} is {description}. {_FORMAT_ADVICE}")
    content, warnings = _convert_to_utf8(content, name, options.encoding)
    if re.match(rb"(?i)\s*<(!doctype|html|table|\?xml)", content):
        raise XlconfError(f"{name} is a web page or XML. {_FORMAT_ADVICE}")
    if re.match(rb'\s*(\[\s*)?\{\s*"', content):
        return read_json(content.decode(), name).add_warnings(*warnings)
    return split_single_column(read_delimited(content, name, options), options).add_warnings(*warnings)


def _convert_to_utf8(content: bytes, name: str, given_encoding: str | None) -> tuple[bytes, list[str]]:
    """The text, and a warning if its code page is a guess."""
    encoding = (
        given_encoding
        or chardet.detect(
            content,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            max_bytes=len(content) + 1,
            exclude_encodings=["big5"],  # an accented letter of cp1252 and the letter after it are a Big5 character
        )["encoding"]
    )
    if encoding is None:
        raise XlconfError(f"{name} is not text. {_FORMAT_ADVICE}")
    option = format_option("encoding")
    try:
        content = content.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except UnicodeError, LookupError:
        raise XlconfError(f"{name} cannot be read as {encoding}. Save it as UTF-8, or set {option}.") from None
    is_guess = not (given_encoding or encoding.lower().startswith(("utf", "ascii")))
    return content, [f"The file is read as {encoding}. If letters look wrong, set {option}."] * is_guess


def _decompress_gzip(content: bytes, name: str) -> bytes:
    output = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(content)) as file:
            while output.write(file.read(2**22)):
                check_uncompressed_size(name, len(content), output.tell())
    except EOFError, gzip.BadGzipFile, zlib.error:
        raise XlconfError(f"{name} is a gzip file that is cut off or damaged. Copy or export it again.") from None
    return output.getvalue()
