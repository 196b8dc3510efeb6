"""Reads a file's text."""

import contextlib
import gzip
import zlib
from pathlib import Path

import charset_normalizer
from mxdgl._storage import FilePath

_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be", "cp1252"]


def read_bytes(path: FilePath) -> bytes:
    """The file's content, decompressed if it is gzipped."""
    data = Path(path).read_bytes()
    try:
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (EOFError, OSError, zlib.error) as error:
        raise ValueError(f"{path} is a gzip file that is cut short or damaged: {error}") from error


def to_text(path: FilePath, data: bytes, encoding: str | None) -> bytes:
    """The file's content `data` as UTF-8 with line feeds."""
    if encoding or not data.isascii() or b"\0" in data:
        data = _decode(path, data, encoding).replace("\ufeff", "").replace("\xa0", " ").encode()
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(0)) + 1
        raise ValueError(f"{path}, line {line}: a zero byte. If this is text, give its encoding=")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _decode(path: FilePath, data: bytes, encoding: str | None) -> str:
    match = None
    if not encoding:
        # Valid UTF-8 is not guessed at, because charset_normalizer takes some for Windows-1252.
        with contextlib.suppress(UnicodeDecodeError):
            if b"\0" not in data:
                return data.decode()
        match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS).best()
    try:
        return data.decode(match.encoding if match else encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"is not {encoding}" if encoding else "is neither UTF-8 nor Western European"
        raise ValueError(
            f"{path}, line {line}: the text {cause}. Give its encoding=, such as 'cp1251'"
        ) from None
