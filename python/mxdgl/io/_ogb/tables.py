"""Reads OGB's two kinds of file: CSV without a header, and NumPy's npz."""

import contextlib
import gzip
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray

_CHUNK_ROWS = 1 << 14
_DAMAGE = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error)


def read_numbers(path: Path, *, allow_missing: bool = False) -> NumpyArray:
    """A matrix of int64 if the file has only integers, and otherwise of float32.

    With `allow_missing`, an empty cell is NaN, and a blank line is a row of them.
    """
    return _read_matrix(path, np.float32, allow_missing)


def read_integers(path: Path, columns: int) -> NumpyArray:
    """A matrix of ids or counts. If they are written as floats, they keep all their digits."""
    table = _read_matrix(path, np.float64, allow_missing=False)
    if len(table) and table.shape[1] != columns:
        raise ValueError(f"{path} must have {columns} numbers a line, got {table.shape[1]}")
    return table.reshape(-1, columns)


def read_strings(path: Path) -> list[str]:
    """The first column, in which words such as "nan" and "null" stay as they are."""
    import pandas as pd

    with _explained(path):
        options = {"names": [0], "usecols": [0], "na_filter": False, "skip_blank_lines": False}
        return list(pd.read_csv(path, dtype=str, **options)[0])


def read_npz(path: Path, *required: str) -> dict[str, NumpyArray]:
    with _explained(path), path.open("rb") as file:
        if not zipfile.is_zipfile(file):  # np.load would call it a pickle.
            raise zipfile.BadZipFile("it is not a whole npz archive")
        file.seek(0)
        arrays = dict(np.load(file))
    for name in required:
        if name not in arrays:
            raise ValueError(f"{path} must have an array {name!r}, but has {sorted(arrays)}")
    return arrays


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise ValueError(f"{path} is cut short or damaged: {error}") from error
    except ValueError as error:
        raise ValueError(f"{path} cannot be read: {str(error).strip()}") from error


def _read_matrix(path: Path, float_type: type, allow_missing: bool) -> NumpyArray:
    import pandas as pd

    with _explained(path):
        try:
            # pandas would take the width from the first line, even if that is blank.
            width = pd.read_csv(path, header=None, nrows=1).shape[1]
        except pd.errors.EmptyDataError:
            width = 1
        options = {"names": range(width), "skip_blank_lines": not allow_missing}
        with pd.read_csv(path, chunksize=_CHUNK_ROWS, low_memory=False, **options) as frames:
            chunks = [_to_numbers(frame, float_type, allow_missing) for frame in frames]
        dtype = float_type if any(chunk.dtype.kind == "f" for chunk in chunks) else np.int64
        table: NumpyArray = np.empty((sum(map(len, chunks)), width), dtype)
        if chunks:
            np.concatenate(chunks, out=table, casting="unsafe")
        if allow_missing and width > 1 and np.isnan(table[:, -1]).any():
            _check_widths(path, width)
    return table


def _to_numbers(frame: Any, float_type: type, allow_missing: bool) -> NumpyArray:
    import pandas as pd

    cells: NumpyArray = frame.to_numpy()
    if cells.dtype.kind in "bi" or not len(cells):
        return cells
    parsed = frame if cells.dtype.kind == "f" else frame.apply(pd.to_numeric, errors="coerce")
    numbers: NumpyArray = parsed.to_numpy(float_type)
    is_wrong = np.isnan(numbers) & (frame.notna().to_numpy() if allow_missing else True)
    if is_wrong.any():
        row, column = np.argwhere(is_wrong)[0]
        place, cell = f"row {frame.index[row] + 1}", cells[row, column]
        if pd.isna(cell):
            raise ValueError(f"{place} has no number in column {column + 1}")
        raise ValueError(
            f"{place} has {cell!r}, but it must hold numbers between commas, with no header"
        )
    return numbers


def _check_widths(path: Path, width: int) -> None:
    """pandas pads a short line with NaN, which would pass for missing labels."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        for row, line in enumerate(file, 1):
            if line.strip() and (count := line.count(",") + 1) != width:
                raise ValueError(f"row {row} must have {width} cells, got {count}")
