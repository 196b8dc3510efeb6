"""Has pandas parse a table whose layout is known, and finds the line of a row for errors."""

import io
import itertools
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from mxdgl import runtime
from mxdgl._archive import FilePath
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io._fields import SPACES, split
from mxdgl.io._integers import has_padded_numbers
from mxdgl.io._layout import SAMPLE_LINES, Layout

_PIECE_BYTES = 4 << 20
_OPEN_QUOTE = "a quote is not closed on its line"


@dataclass(frozen=True)
class Parser:
    path: FilePath
    text: bytes
    layout: Layout

    def parse(self, name_columns: list[int]) -> Any:
        """A DataFrame without empty rows. Its names are int64, or all columns are categorical."""
        import pandas as pd  # It takes as long to import as the rest of mxdgl.

        skipped = itertools.islice(io.BytesIO(self.text), self.layout.first_line - 1)
        body = self.text[sum(map(len, skipped)) :]

        def read_numbers(text: bytes, **options: Any) -> Any:
            frame = self._read(text, float_precision="round_trip", **options)
            return frame if all(frame[i].dtype == np.int64 for i in name_columns) else None

        def read_piece(text: bytes) -> Any:
            return None if has_padded_numbers(text) else read_numbers(text)

        # pandas would drop the extra fields of a piece's first row with only a warning.
        with warnings.catch_warnings(), ThreadPoolExecutor(runtime.get_num_threads()) as threads:
            warnings.simplefilter("error", pd.errors.ParserWarning)
            if read_numbers(body, nrows=SAMPLE_LINES) is not None:
                frames = list(threads.map(read_piece, _cut_at_lines(body)))
                if all(frame is not None for frame in frames):
                    return self._checked(pd.concat(frames, ignore_index=True), body)

        frame = self._checked(self._read(body, dtype="category"), body)
        blank = [""] * self.layout.width
        is_void = np.zeros(len(frame), bool)
        # Files that were joined repeat their header.
        for void in (blank, [*(self.layout.headings or []), *blank]):
            is_void |= np.all([equals(frame[i], void[i]) for i in frame], axis=0)
        return frame[~is_void] if is_void.any() else frame

    def fail(self, row: int, cause: str) -> NoReturn:
        """`row` is from the frame's index."""
        line, _ = next(itertools.islice(self._rows(), row, None))
        raise ValueError(f"{self.path}, line {line}: {cause}")

    def _checked(self, frame: Any, body: bytes) -> Any:
        """Two stray quotes, in any column, would swallow the rows between them."""
        if b'"' in body and len(frame) < body.rstrip().count(b"\n") + 1:
            rows = [line for _, line in self._rows()]
            if len(frame) < len(rows):
                self.fail(next((i for i, x in enumerate(rows) if x.count('"') % 2), 0), _OPEN_QUOTE)
        return frame

    def _read(self, text: bytes, **options: Any) -> Any:
        import pandas as pd

        width, delimiter = self.layout.width, self.layout.delimiter
        options |= {"index_col": False, "skipinitialspace": True, "na_filter": False}
        try:
            frame = pd.read_csv(
                io.BytesIO(text),
                sep=r"\s+" if delimiter == SPACES else delimiter,
                names=list(map(str, range(width))),  # Integers would take a slow path.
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
        frame.columns = range(width)
        return frame

    def _rows(self) -> Iterator[tuple[int, str]]:
        """Each row's line number and text. As in pandas, a line of delimiters is a row."""
        blanks = " " if self.layout.delimiter == "\t" else " \t"
        lines = enumerate(self.text.decode().split("\n"), 1)
        return (
            (i, line) for i, line in lines if i >= self.layout.first_line and line.strip(blanks)
        )


def texts_of(column: Any) -> tuple[NumpyArray, NumpyArray]:
    """A categorical column's texts without their padding, and each row's index into them."""
    texts = ["", *(str(text).strip() for text in column.cat.categories.tolist())]
    return np.array(texts, object), column.cat.codes.to_numpy(np.int64) + 1


def equals(column: Any, text: str) -> NumpyArray:
    texts, codes = texts_of(column.astype("category"))
    return (texts == text)[codes]


def too_many_fields(count: int, width: int) -> str:
    return (
        f"{count} fields, where {width} are expected. "
        "Quote any name or number that holds the delimiter, or give delimiter="
    )


def _cut_at_lines(text: bytes) -> list[bytes]:
    """Pieces that threads can parse on their own. A quote might span two."""
    if b'"' in text:
        return [text]
    places = range(_PIECE_BYTES, len(text), _PIECE_BYTES)
    ends = [0, *(text.find(b"\n", at) + 1 or len(text) for at in places), len(text)]
    return [text[start:end] for start, end in itertools.pairwise(ends) if start < end]
