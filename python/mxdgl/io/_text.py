"""A file's text, as UTF-8 with line feeds."""

import codecs
import gzip
import re
import zlib
from pathlib import Path

from mxdgl._storage import FilePath

# UTF-32's little-endian mark starts with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
# What other alphabets turn into when they are read as Windows-1252.
_NOT_WESTERN = re.compile(
    r"[^\x00-\x7f]{3}|(?<!\w)[^\x00-\x7f]{2}(?!\w)|[£¥³¹¼¾±¯¶\ufffd][^\W\d]|[^\W\d][£¥³¹¼¾¯¶]|\ufffd"
)


def read_text(path: FilePath, encoding: str | None) -> bytes:
    data = Path(path).read_bytes()
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.decompress(data)
        except (EOFError, OSError, zlib.error) as error:
            raise ValueError(
                f"{path} is a gzip file that is cut short or damaged: {error}"
            ) from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")):
        raise ValueError(f"{path} is a spreadsheet, an archive or a Parquet file: save it as CSV")
    if encoding or not data.isascii() or b"\0" in data:
        text = _decode(path, data, encoding).replace("\ufeff", "").replace("\xa0", " ")
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise ValueError(
                f"{path}, line {line}: a zero byte. If this is text, give its encoding="
            )
        data = text.encode()
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _decode(path: FilePath, data: bytes, encoding: str | None) -> str:
    encoding = encoding or next(
        (name for mark, name in _MARKS.items() if data.startswith(mark)), None
    )
    if not encoding and data.count(0) > len(data) / 20:
        encoding = "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line, cause = data.count(b"\n", 0, error.start) + 1, f"is not {encoding or 'UTF-8'}"
    # Where some of it is UTF-8, the rest is damage and not another encoding.
    if not encoding and data.decode("utf-8", "ignore").isascii():
        text = data.decode("cp1252", "replace")
        if not (odd := _NOT_WESTERN.search(text)):
            return text
        line, cause = text.count("\n", 0, odd.start()) + 1, "is neither UTF-8 nor Western European"
    raise ValueError(f"{path}, line {line}: the text {cause}. Give its encoding=, such as 'cp1251'")
