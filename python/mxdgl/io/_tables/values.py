"""Columns of features, times and labels."""

import contextlib
import re
import unicodedata
from typing import NoReturn

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io._tables.numbers import has_decimal_point, is_missing, is_value
from mxdgl.io._tables.table import Table
from mxdgl.io._warn import warn

_OFFSET = re.compile(r"[T ]\d.*(Z|[-+]\d\d(:?\d\d)?)$")


def is_numeric(table: Table, column: int) -> bool:
    """Whether at least half of a column's values are numbers, so that the rest are mistakes."""
    if column in table.numbers:
        return True
    if (sample := table.sample(column)) and all(map(is_value, set(sample))):
        return True
    codes, texts = table.read_texts(column)
    counts = np.bincount(codes, minlength=len(texts))
    numbers, missing = (counts[list(map(test, texts))].sum() for test in (is_value, is_missing))
    return bool(numbers and 2 * numbers >= len(codes) - missing)


def read_features(table: Table, columns: list[int], decimal: str | None) -> NumpyArray:
    """A (rows, columns) matrix of float32."""
    has_commas = decimal is None and any(map(table.shows_decimal_comma, columns))
    features = np.empty((len(table), len(columns)), np.float32)
    with np.errstate(over="ignore"):
        for i, column in enumerate(columns):
            # One column's 0,5 shows that another's 1.234 has thousands, unless that has 0.5 too.
            follows = has_commas and not any(map(has_decimal_point, table.sample(column)))
            features[:, i] = table.read_floats(column, "," if follows else decimal)
    if not np.isfinite(features).all():
        row, i = np.argwhere(~np.isfinite(features))[0]
        _fail(table, row, columns[i], "a finite float32", "give features= without this column")
    return features


def read_times(table: Table, column: int, decimal: str | None) -> NumpyArray:
    """int64 or float64 for numbers, and datetime64[ns] for dates."""
    if table.has_integers([column]):
        return table.numbers[column].copy()
    if (dates := table.native_dates(column)) is not None:
        return dates
    if len(table) and not is_numeric(table, column):
        return _read_dates(table, column)
    if column not in table.numbers:
        codes, texts = table.read_texts(column)
        with contextlib.suppress(ValueError, OverflowError):  # float64 would round nanoseconds.
            return texts.astype(np.int64)[codes]
    times = table.read_floats(column, decimal)
    if not np.isfinite(times).all():
        _fail(table, int(np.isfinite(times).argmin()), column, "a number or an ISO 8601 date")
    return times


def read_labels(table: Table, column: int, decimal: str | None) -> tuple[NumpyArray, NumpyArray]:
    """Indices into the sorted classes, with -1 for no label; or floats, and no classes."""
    codes, texts = table.read_texts(column)
    if is_numeric(table, column):
        values = table.read_floats(column, decimal)
        is_given = ~np.array(list(map(is_missing, texts)), bool)[codes]
        is_wrong = is_given & ~np.isfinite(values)
        if (values[np.isfinite(values)] % 1).any():
            if is_wrong.any():
                _fail(table, int(is_wrong.argmax()), column, "a number")
            return np.where(is_given, values, np.nan).astype(np.float32), np.empty(0, np.int64)
        if not is_wrong.any() and (np.abs(values[is_given]) < 2**53).all():
            return _index_classes(values[is_given].astype(np.int64), is_given)
    _check_classes(table, texts[texts != ""])
    is_given = (texts != "")[codes]
    return _index_classes(texts[codes][is_given], is_given)


def _check_classes(table: Table, classes: NumpyArray) -> None:
    """Warns of a class that may stand for no label, or be a slip of the hand for another class."""
    spellings: dict[str, str] = {}
    for text in classes:
        plain = unicodedata.normalize("NFKC", text).casefold().rstrip(".")
        if is_missing(text) and plain != "none":
            warn(
                f"{table.path}: the label {text!r} is read as a class. "
                "Leave the cell empty for a node without a label"
            )
        if (first := spellings.setdefault(plain, text)) != text:
            warn(f"{table.path}: the labels {first!r} and {text!r} are read as two classes")


def _index_classes(given: NumpyArray, is_given: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
    labels = np.full(len(is_given), -1, np.int64)
    classes, labels[is_given] = np.unique(given, return_inverse=True)
    return labels, classes


def _read_dates(table: Table, column: int) -> NumpyArray:
    import pandas as pd

    codes, texts = table.read_texts(column)
    dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    # pandas also takes words such as "now".
    is_wrong = dates.isna() | np.array([not text[:4].isdecimal() for text in texts])
    if is_wrong.any():
        expected = "a number, or an ISO 8601 date such as 2024-01-31 in the years 1678 to 2261"
        remedy = "convert the column with pandas.to_datetime and pass the DataFrame"
        _fail(table, is_wrong[codes].argmax(), column, expected, remedy)
    has_offset = np.array([bool(_OFFSET.search(text)) for text in texts])[codes]
    if (differs := has_offset != has_offset[0]).any():
        cause = "times with and without a time zone cannot be ordered"
        table.fail(differs.argmax(), f"{cause}, and {table.describe(column)} has both")
    return dates.tz_localize(None).to_numpy("datetime64[ns]")[codes]


def _fail(table: Table, row: int, column: int, expected: str, remedy: str = "") -> NoReturn:
    cell, place = table.cell(row, column), table.describe(column)
    cause = f"{cell!r} in {place} is not {expected}" if cell else f"a value is missing in {place}"
    table.fail(row, f"{cause}. Correct it, or {remedy}" if remedy else cause)
