"""The rows of a pandas DataFrame."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.io._tables.adjacency import refuse_adjacency
from mxdgl.io._tables.headings import has_all_roles
from mxdgl.io._tables.names import as_text
from mxdgl.io._tables.schema import TableSchema
from mxdgl.io._tables.table import SAMPLE_ROWS, Table

_CORNER = 100


class FrameTable(Table):
    """A named index counts as the first columns, as after `reset_index`."""

    def __init__(
        self,
        path: FilePath,
        frame: Any,
        schema: TableSchema,
        locate: Callable[[int], str] | None = None,
    ) -> None:
        if schema.guesses_ends and len(frame) == frame.shape[1]:
            _refuse_matrix(path, frame, schema)
        if any(name is not None for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        has_headings = list(frame.columns) != list(range(frame.shape[1]))
        headings = list(map(as_text, frame.columns)) if has_headings else []
        super().__init__(path, headings, frame.shape[1], schema)
        self._columns = [series for _, series in frame.items()]
        self._cells: dict[int, NumpyArray] = {}
        self._locate = locate or (lambda row: f"{path}, row {row} (counted from 0)")
        self.numbers = {
            i: numbers
            for i, series in enumerate(self._columns)
            if (numbers := _as_numbers(series)) is not None
        }
        for column in self.name_columns:
            for row, value in enumerate(self._columns[column].iloc[:SAMPLE_ROWS]):
                if isinstance(value, list | set | np.ndarray):
                    cause = f"{self.describe(column)} holds a list, where one name is needed"
                    self.fail(row, f"{cause}. DataFrame.explode gives each its own row")

    def cells(self, column: int) -> NumpyArray:
        if column not in self._cells:
            self._cells[column] = np.array([x.encode() for x in self._texts(column)], object)
        return self._cells[column]

    def sample(self, column: int) -> list[str]:
        return self._texts(column, SAMPLE_ROWS)

    def native_dates(self, column: int) -> NumpyArray | None:
        import pandas as pd

        series = self._columns[column]
        if series.dtype.kind != "M" or series.hasnans:
            return None
        # Unlike NumPy's cast, as_unit fails on a year that nanoseconds cannot hold.
        dates = pd.DatetimeIndex(pd.to_datetime(series, utc=True)).as_unit("ns")
        return dates.tz_localize(None).to_numpy(copy=True)

    def locate(self, row: int) -> str:
        return self._locate(row)

    def read_floats(self, column: int, decimal: str | None) -> NumpyArray:
        if column in self.numbers:  # A decimal mark is a matter of text only.
            return self.numbers[column].astype(float)
        return super().read_floats(column, decimal)

    def _texts(self, column: int, count: int | None = None) -> list[str]:
        series = self._columns[column].iloc[:count]
        cells = zip(series.tolist(), series.isna().tolist(), strict=True)
        return ["" if is_missing else as_text(value) for value, is_missing in cells]


def _refuse_matrix(path: FilePath, frame: Any, schema: TableSchema) -> None:
    if not has_all_roles(list(map(as_text, frame.columns)), schema.roles):
        corner = frame.iloc[:_CORNER, :_CORNER].to_numpy().tolist()
        refuse_adjacency(str(path), [list(map(as_text, row)) for row in corner], is_whole=True)


def _as_numbers(series: Any) -> NumpyArray | None:
    if series.dtype.kind == "f":
        return series.to_numpy(float, na_value=np.nan)
    if series.dtype.kind in "iu" and not series.hasnans and not (series > 2**63 - 1).any():
        return series.to_numpy(np.int64)
    return None
