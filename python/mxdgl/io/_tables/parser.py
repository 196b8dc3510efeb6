"""Calls `pandas.read_csv` on a table's rows, one chunk of lines in each thread."""

import io
import itertools
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import NoReturn

import numpy as np
from mxdgl import runtime
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.io._tables.delimiter import SPACES, split
from mxdgl.io._tables.layout import Layout

ArraysByColumn = dict[int, NumpyArray]

_CHUNK_BYTES, _SAMPLE_BYTES, _MAX_CELL_BYTES = 2 << 20, 1 << 16, 128
_OPEN_QUOTE = (
    "a quote is not closed on its line. "
    "If a cell has several lines, read the file with pandas and pass the DataFrame"
)
# The exact float parser takes the GIL for each number, so threads would slow each other down.
_exact_parser_lock = threading.Lock()


class Parser:
    def __init__(self, path: FilePath, text: bytes, layout: Layout) -> None:
        self._path, self._text, self._layout = path, text, layout
        self._start = sum(map(len, itertools.islice(io.BytesIO(text), layout.first_line - 1)))

    def read_numbers(self, name_columns: list[int]) -> ArraysByColumn:
        """The columns of numbers, or no column unless all names are plain integers."""
        return self._read_chunks(partial(self._parse_numbers, name_columns=name_columns))

    def read_cells(self) -> ArraysByColumn:
        """All columns, as bytes."""
        return self._read_chunks(self._parse_cells)

    def read_first_cells(self) -> ArraysByColumn:
        """The columns of the first rows, as bytes."""
        end = self._text.find(b"\n", self._start + _SAMPLE_BYTES) + 1 or None
        return self._parse_cells(self._text[self._start : end])

    def remove_empty_rows_and_headers(self) -> None:
        """Empties the lines of only delimiters, and the header's repeats in joined files."""
        delimiter, headings = self._layout.delimiter, self._layout.headings

        def replace(line: re.Match[bytes]) -> bytes:
            fields = split(line[0][1:].decode(), delimiter)
            pairs = itertools.zip_longest(fields, headings, fillvalue="")
            is_empty = not any(fields) and line[0].count(b'"') % 2 == 0
            return b"\n" if is_empty or (headings and all(a == b for a, b in pairs)) else line[0]

        # A pattern finds the few candidates, because splitting every line in Python is slow.
        words = " ".join(headings).encode()
        gap = rb'(?:[ \t"]|%s)' % re.escape(delimiter.encode())
        header = (gap + b"+").join(map(re.escape, re.findall(rb'[^\s"]+', words)))
        candidate = rb"\n%s*(?:%s%s*)?(?![^\n])" % (gap, header or b"(?!)", gap)
        rows = re.sub(candidate, replace, b"\n" + self._text[self._start :])
        self._text = self._text[: self._start] + rows[1:]

    def locate(self, row: int) -> str:
        line, _ = next(itertools.islice(self._lines(), row, None))
        return f"{self._path}, line {line}"

    def _fail(self, row: int, cause: str) -> NoReturn:
        raise ValueError(f"{self.locate(row)}: {cause}")

    def _lines(self) -> Iterator[tuple[int, str]]:
        """Each row's line number and text. As in pandas, a line of delimiters is a row."""
        blanks = " " if self._layout.delimiter == "\t" else " \t"
        lines = enumerate(self._text[self._start :].decode().split("\n"), self._layout.first_line)
        return ((i, line) for i, line in lines if line.strip(blanks))

    def _read_chunks(self, parse: Callable[[bytes], ArraysByColumn]) -> ArraysByColumn:
        """The columns that `parse` returns for every chunk."""
        import pandas as pd  # Importing pandas takes as long as importing the rest of mxdgl.

        text, parts = self._text, []
        offsets = range(self._start + _CHUNK_BYTES, len(text), _CHUNK_BYTES)
        ends = sorted({len(text), *(text.find(b"\n", at) + 1 or len(text) for at in offsets)})
        with warnings.catch_warnings(), ThreadPoolExecutor(runtime.get_num_threads()) as pool:
            # pandas would drop the extra fields of a chunk's first row with only a warning.
            warnings.simplefilter("error", pd.errors.ParserWarning)
            for part in pool.map(lambda a, b: parse(text[a:b]), [self._start, *ends], ends):
                if not part:
                    pool.shutdown(cancel_futures=True)
                    return {}
                parts.append(part)
        common = set.intersection(*map(set, parts))
        columns = {i: np.concatenate([part[i] for part in parts]) for i in common}
        # Two stray quotes would make one cell of all the rows between them.
        num_rows = len(columns[min(common)])
        if b'"' in text and num_rows <= text.count(b"\n", self._start, -1):
            is_open = [line.count('"') % 2 for _, line in self._lines()]
            if num_rows < len(is_open):
                self._fail(int(np.argmax(is_open)), _OPEN_QUOTE)
        return columns

    def _parse_numbers(self, chunk: bytes, name_columns: list[int]) -> ArraysByColumn:
        # The fast float parser is exact only up to 15 digits and for moderate exponents.
        is_long = self._layout.width > len(name_columns) and _has_long_numbers(chunk)
        columns = [] if is_long else self._read_csv(chunk)
        sizes = (np.abs(x[x != 0]) for x in columns if x.dtype == float)
        if is_long or any(((x < 1e-7) | (x > 1e22)).any() for x in sizes):
            with _exact_parser_lock:
                columns = self._read_csv(chunk, float_precision="round_trip")
        if any(columns[i].dtype != np.int64 for i in name_columns):
            return {}
        # The name 007 is not 7, but a leading zero may also belong to a date in another column.
        if _has_padded_numbers(chunk):
            cells = self._parse_cells(chunk)
            names = np.concatenate([cells[i] for i in name_columns])
            if names.dtype == object or _has_padded_numbers(names.tobytes()):
                return {}
        return {i: x for i, x in enumerate(columns) if x.dtype.kind in "if"}

    def _parse_cells(self, chunk: bytes) -> ArraysByColumn:
        """Fixed-width bytes in whole 64-bit words, or objects for a column that has a long cell."""
        breaks = np.flatnonzero(np.frombuffer(b"\n%s\n" % chunk, np.uint8) == ord("\n"))
        width = min(np.diff(breaks).max() // 8 * 8 + 8, _MAX_CELL_BYTES)
        read_strings, columns = cache(lambda: self._read_csv(chunk, dtype=object)), {}
        for i, cells in enumerate(self._read_csv(chunk, dtype=f"S{width}")):
            letters = cells.astype(f"S{width}", copy=False)[:, None].view(np.uint8)
            size = next((n for n in range(8, width + 1, 8) if not letters[:, n - 1].any()), None)
            if size:
                columns[i] = cells.astype(f"S{size}")
            else:
                columns[i] = np.array([x.encode() for x in read_strings()[i]], object)
        return columns

    def _read_csv(self, chunk: bytes, **options: object) -> list[NumpyArray]:
        import pandas as pd

        width, delimiter = self._layout.width, self._layout.delimiter
        try:
            frame = pd.read_csv(
                io.BytesIO(chunk),
                sep=r"\s+" if delimiter == SPACES else delimiter,
                names=list(map(str, range(width))),  # Integer names would take a slow path.
                index_col=False,
                skipinitialspace=True,
                na_filter=False,
                low_memory=False,
                **options,
            )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            for row, (_, line) in enumerate(self._lines()):
                if line.count('"') % 2:
                    self._fail(row, _OPEN_QUOTE)
                if (count := len(split(line, delimiter))) > width:
                    self._fail(row, too_many_fields(count, width))
            raise ValueError(f"{self._path} cannot be read as a table: {error}") from error
        return [frame[name].to_numpy() for name in frame]


def too_many_fields(count: int, width: int) -> str:
    return (
        f"{count} fields, where {width} are expected. "
        "Quote any name or number that holds the delimiter, or give delimiter="
    )


def _has_long_numbers(text: bytes) -> bool:
    """Whether 16 digits and points follow each other anywhere."""
    is_run = (np.frombuffer(text, np.uint8) - ord(".")) <= ord("9") - ord(".")
    for length in (1, 2, 4, 8):
        is_run = is_run[:-length] & is_run[length:]
    return bool(is_run.any())


def _has_padded_numbers(text: bytes) -> bool:
    """Whether any number is written like 07, +7 or -0, apart from exponents and parts of dates."""
    chars = np.frombuffer(b"\n" + text, np.uint8)
    is_outside = (chars[:-2] - ord("-")) > ord("9") - ord("-")  # Not one of -./0123456789
    return bool(
        (is_outside & (chars[1:-1] == ord("0")) & (chars[2:] - ord("0") <= 9)).any()
        or (b"+" in text and re.search(rb"\+(?<![\deE].)", text))
        or (b"-" in text and re.search(rb"-0(?<![\deE]..)", text))
    )
