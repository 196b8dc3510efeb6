"""Has pandas parse a table whose layout is known, and finds the line of a row for errors."""

import io
import itertools
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import NoReturn

import numpy as np
from mxdgl import runtime
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.io._cells import distinct_texts, equals, narrowed, width_for
from mxdgl.io._fields import SPACES, split
from mxdgl.io._floats import has_extreme_floats, has_long_numbers
from mxdgl.io._integers import has_padded_numbers
from mxdgl.io._layout import Layout

Columns = dict[int, NumpyArray]

_PIECE_BYTES, _SAMPLE_BYTES = 4 << 20, 1 << 16
_OPEN_QUOTE = "a quote is not closed on its line"
# That takes the GIL for each float, so threads would only slow each other down.
_reading_exactly = threading.Lock()


@dataclass(frozen=True)
class Rows:
    columns: Columns
    """Names are int64s. With `names`, the other columns are cells. Without, they are numbers, and
    left out if they hold anything else."""
    names: NumpyArray | None
    """The texts that those integers index. With none, they are the names themselves."""
    places: NumpyArray | range
    """Where each row stands among those of the file, empty ones included."""


@dataclass(frozen=True)
class Parser:
    path: FilePath
    text: bytes
    layout: Layout

    def parse(self, name_columns: list[int]) -> Rows:
        """Without empty rows and repeats of the header."""
        if columns := self._read_pieces(partial(self._read_numbers, name_columns=name_columns)):
            return Rows(columns, None, range(len(columns[name_columns[0]])))

        columns = self.read_cells()
        codes, names = distinct_texts(np.concatenate([columns[i] for i in name_columns]))
        for i, own in zip(name_columns, np.split(codes, len(name_columns)), strict=True):
            columns[i] = own

        def rows_of(texts: list[str]) -> NumpyArray:
            is_match = np.all([(names == texts[i])[columns[i]] for i in name_columns], axis=0)
            rows = np.flatnonzero(is_match)
            for i in set(columns) - set(name_columns):
                rows = rows[equals(columns[i][rows], texts[i])]
            return rows

        # Files that were joined repeat their header.
        blank = [""] * self.layout.width
        void = np.r_[rows_of(blank), rows_of([*(self.layout.headings or []), *blank])]
        places = np.delete(np.arange(len(columns[0])), void)
        return Rows({i: x[places] if len(void) else x for i, x in columns.items()}, names, places)

    def read_cells(self) -> Columns:
        return self._read_pieces(self._read_cells)

    def read_first_cells(self) -> Columns:
        return self._read_cells(self.text[self._pieces(_SAMPLE_BYTES)[0]])

    def fail(self, place: int, cause: str) -> NoReturn:
        line, _ = next(itertools.islice(self._rows(), place, None))
        raise ValueError(f"{self.path}, line {line}: {cause}")

    def _pieces(self, size: int) -> list[slice]:
        """One or more runs of whole lines, below the header."""
        text = self.text
        start = sum(map(len, itertools.islice(io.BytesIO(text), self.layout.first_line - 1)))
        ends = {
            text.find(b"\n", at) + 1 or len(text) for at in range(start + size, len(text), size)
        }
        return [slice(*x) for x in itertools.pairwise([start, *sorted({*ends, len(text)})])]

    def _read_pieces(self, read: Callable[[bytes], Columns]) -> Columns:
        """The columns that `read` gives for every piece."""
        import pandas as pd  # It takes as long to import as the rest of mxdgl.

        def read_piece(piece: slice) -> Columns:
            return read(self.text[piece])

        # pandas would drop the extra fields of a piece's first row with only a warning.
        with warnings.catch_warnings(), ThreadPoolExecutor(runtime.get_num_threads()) as threads:
            warnings.simplefilter("error", pd.errors.ParserWarning)
            parts = []
            for part in threads.map(read_piece, self._pieces(_PIECE_BYTES)):
                if not part:
                    threads.shutdown(cancel_futures=True)
                    return {}
                parts.append(part)
        common = set.intersection(*map(set, parts))
        columns = {i: np.concatenate([part[i] for part in parts]) for i in common}
        self._check_quotes(len(columns[min(common)]))
        return columns

    def _read_numbers(self, text: bytes, name_columns: list[int]) -> Columns:
        """The columns of numbers, or none unless the names are plain integers."""
        is_long = self.layout.width > len(name_columns) and has_long_numbers(text)
        columns = [] if is_long else self._read(text)
        if not columns or any(map(has_extreme_floats, columns)):
            with _reading_exactly:
                columns = self._read(text, float_precision="round_trip")
        if any(columns[i].dtype != np.int64 for i in name_columns):
            return {}
        # 007 is not 7, but the zero may belong to a date or an exponent in another column.
        if has_padded_numbers(text):
            cells = self._read_cells(text)
            if any(
                cells[i].dtype == object or has_padded_numbers(cells[i].tobytes())
                for i in name_columns
            ):
                return {}
        return {i: x for i, x in enumerate(columns) if x.dtype.kind in "if"}

    def _read_cells(self, text: bytes) -> Columns:
        fixed, uncut = f"S{width_for(text)}", cache(lambda: self._read(text, dtype=object))
        columns = (narrowed(x.astype(fixed)) for x in self._read(text, dtype=fixed))
        return {
            i: np.array([x.encode() for x in uncut()[i]], object) if cells is None else cells
            for i, cells in enumerate(columns)
        }

    def _check_quotes(self, count: int) -> None:
        """Two stray quotes, in any column, would swallow the rows between them."""
        lines = (
            self.text.count(b"\n", 0, -1) + 2 - self.layout.first_line if b'"' in self.text else 0
        )
        if count < lines and count < len(rows := [line for _, line in self._rows()]):
            self.fail(next((i for i, x in enumerate(rows) if x.count('"') % 2), 0), _OPEN_QUOTE)

    def _read(self, text: bytes, **options: object) -> list[NumpyArray]:
        import pandas as pd

        width, delimiter = self.layout.width, self.layout.delimiter
        try:
            frame = pd.read_csv(
                io.BytesIO(text),
                sep=r"\s+" if delimiter == SPACES else delimiter,
                names=list(map(str, range(width))),  # Integers would take a slow path.
                index_col=False,
                skipinitialspace=True,
                na_filter=False,
                low_memory=False,
                **options,
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            for row, (_, line) in enumerate(self._rows()):
                if line.count('"') % 2:
                    self.fail(row, _OPEN_QUOTE)
                if (count := len(split(line, delimiter))) > width:
                    self.fail(row, too_many_fields(count, width))
            raise ValueError(f"{self.path} cannot be read as a table: {error}") from error
        return [frame[name].to_numpy() for name in frame]

    def _rows(self) -> Iterator[tuple[int, str]]:
        """Each row's line number and text. As in pandas, a line of delimiters is a row."""
        blanks = " " if self.layout.delimiter == "\t" else " \t"
        lines = enumerate(self.text.decode().split("\n"), 1)
        return (
            (i, line) for i, line in lines if i >= self.layout.first_line and line.strip(blanks)
        )


def too_many_fields(count: int, width: int) -> str:
    return (
        f"{count} fields, where {width} are expected. "
        "Quote any name or number that holds the delimiter, or give delimiter="
    )
