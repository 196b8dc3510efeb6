"""A column of numbers, with a decimal point or a decimal comma."""

import re

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io._cells import WORD, distinct_texts, factorize
from mxdgl.io._table import Table

# For each decimal mark, a number whose thousands are grouped by the other.
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"),
}
_SPACER = re.compile(r"(?<=\d)[ '\u202f\u2019](?=\d{3}(?!\d))")


def read_weights(table: Table, column: int, decimal: str | None) -> NumpyArray:
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', got {decimal!r}")
    # Read as a number, 1.200 has lost what tells it from 1.2.
    numbers = None if decimal == "," else table.numbers(column)
    weights = (
        _read_cells(table, column, decimal)
        if numbers is None
        else numbers.astype(float, copy=False)
    )
    if not np.isfinite(weights).all():
        row = int(np.isfinite(weights).argmin())
        table.fail(
            row,
            f"the weight {table.cells(column)[row].decode()!r} is not a finite number. "
            "Give weight=False to read none, or weight= another column",
        )
    return weights


def _read_cells(table: Table, column: int, decimal: str | None) -> NumpyArray:
    if decimal is None and any(map(_has_decimal_comma, map(_tidied, table.first_texts(column)))):
        decimal = ","
    cells = table.cells(column)
    if (weights := _read_plain(cells, decimal)) is not None:
        return weights
    ids, distinct = distinct_texts(cells)
    texts = list(map(_tidied, distinct))
    decimal = decimal or _find_decimal(table, texts, ids)
    return np.array([_to_float(text, decimal) for text in texts], float)[ids]


def _read_plain(cells: NumpyArray, decimal: str | None) -> NumpyArray | None:
    """All at once, if no number has anything that needs a closer look."""
    is_short = (
        cells.dtype == f"S{WORD}"
    )  # Such numbers repeat, and parsing one costs more than finding it.
    ids, cells = factorize(cells) if is_short else (slice(None), cells)
    if decimal == ",":
        if cells.dtype == object or b"." in (joined := cells.tobytes()):
            return None
        cells = np.frombuffer(joined.replace(b",", b"."), cells.dtype)
    try:
        return cells.astype(float)[ids]
    except ValueError:
        return None


def _tidied(text: str) -> str:
    return _SPACER.sub("", text.replace("\u2212", "-"))


def _has_decimal_comma(text: str) -> bool:
    return "," in text and not _GROUPED["."].fullmatch(text)


def _find_decimal(table: Table, texts: list[str], ids: NumpyArray) -> str:
    if any(map(_has_decimal_comma, texts)):
        return ","
    has_comma = np.array(["," in text for text in texts], bool)
    if has_comma.any() and not any(re.search(r",.*[,.]", text) for text in texts):
        row = has_comma[ids].argmax()
        table.fail(
            row,
            f"the comma in {texts[ids[row]]!r} may mark decimals or thousands. "
            "Give decimal=',' or decimal='.'",
        )
    return "."


def _to_float(text: str, decimal: str) -> float:
    if _GROUPED[decimal].fullmatch(text):
        text = text.replace("." if decimal == "," else ",", "")
    try:
        return float(text.replace(decimal, "."))
    except ValueError:
        return np.nan
