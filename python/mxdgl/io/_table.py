"""A delimited text file as people write them. pandas parses it, once its layout is known."""

import csv
import io
import itertools
import re
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

import numpy as np
from mxdgl import runtime
from mxdgl._archive import FilePath
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io._integers import has_padded_numbers, number_integers, whole_numbers
from mxdgl.io._layout import SPACES, Roles, find_heading, find_layout, is_number, split

_SAMPLE_LINES, _PIECE_BYTES = 200, 4 << 20
_INDEX_HEADING = re.compile("|id|index|no|nr|row|edge|edgeid|unnamed0")


class Table:
    """Its `columns` are those of the roles. Empty rows and comments are gone."""

    def __init__(
        self,
        path: FilePath,
        text: bytes,
        roles: Roles,
        chosen: Sequence[str | int | None],
        delimiter: str | None,
        header: bool | None,
        comments: str | None,
        skip_lines: int,
    ) -> None:
        if (delimiter is not None and len(delimiter.encode()) != 1) or skip_lines < 0:
            raise ValueError(
                f"delimiter must be one character and skip_lines not negative, "
                f"got {delimiter!r} and {skip_lines}"
            )
        self.path = path
        self._comments: dict[int, str] = {}
        self._text = self._without_comments(text, "#%" if comments is None else comments)
        numbered = itertools.islice(enumerate(io.BytesIO(self._text), 1), skip_lines, None)
        sample = dict(
            itertools.islice(
                ((i, x.decode().rstrip("\n")) for i, x in numbered if x.strip()), _SAMPLE_LINES
            )
        )
        above = self._comments.get(min(sample, default=0) - 1, "").lstrip("#% \t")
        try:
            self._layout = find_layout(sample, above, roles, delimiter, header)
        except csv.Error as error:
            raise ValueError(f"{path} does not start like a table: {error}") from error
        self.headings = self._layout.headings
        self.knows_headings = all(
            find_heading(self.headings or [], x) is not None for x in roles.values()
        )
        self.columns = self._find_columns(roles, chosen)
        self._frame = self._parse()
        self._check_widths()
        if comments is None:
            self._check_comments()

    def __len__(self) -> int:
        return len(self._frame)

    @property
    def width(self) -> int:
        return self._layout.width

    def fail(self, row: int, cause: str) -> NoReturn:
        raise ValueError(f"{self.path}, line {self._line_of(self._frame.index[row])}: {cause}")

    def find(self, column: str | int, option: str) -> int:
        """A column's number, from that or from its heading."""
        headings = [heading.casefold() for heading in self.headings or []]
        if isinstance(column, str) and column.strip().casefold() in headings:
            return headings.index(column.strip().casefold())
        if isinstance(column, int) and 0 <= column < self.width:
            return column
        raise ValueError(
            f"{self.path}: {option} must be one of the headings {self.headings or []}, "
            f"or a column from 0 to {self.width - 1}, got {column!r}"
        )

    def cells(self, column: int) -> Any:
        """A pandas Series, of numbers if pandas found them, and otherwise of text."""
        return self._frame[column]

    def number_names(self, columns: list[int]) -> tuple[NumpyArray, NumpyArray]:
        """Ids for the names in some columns, and the name of each id.

        Whole numbers are numbered in their order, and other names as they first appear.
        """
        import pandas as pd

        cells = [self._frame[column] for column in columns]
        if cells[0].dtype == np.int64:
            ids, distinct = number_integers(np.concatenate(cells))
            return ids.reshape(len(columns), -1).T, np.array(
                list(map(str, distinct.tolist())), object
            )
        texts = [_stripped(column) for column in cells]
        starts = np.cumsum([0, *map(len, texts)])
        codes = [
            column.cat.codes.to_numpy(np.int64) + 1 + starts[i] for i, column in enumerate(cells)
        ]
        ids, used = pd.factorize(np.stack(codes, axis=1).ravel())
        names = pd.Series(np.concatenate(texts)[used], dtype=object)
        for is_bad, cause in (
            (
                names == "",
                "a name is missing. Give delimiter= if it is another, or skip_lines= for a title",
            ),
            (names.str.contains("\n", regex=False), "a quote is not closed on its line"),
        ):
            if is_bad.any():
                self.fail(is_bad.to_numpy(bool)[ids].argmax() // len(columns), cause)
        whole = whole_numbers(names)
        renumbered, distinct = pd.factorize(names) if whole is None else number_integers(whole)
        return renumbered[ids].reshape(-1, len(columns)), np.array(
            list(map(str, distinct.tolist())), object
        )

    def check_first_row(self, *ids: NumpyArray) -> None:
        """A first row whose names never come back, where nearly all others' do, may be a header."""
        if self._layout.is_sure or len(self) < 5:
            return
        is_alone = np.all([(np.bincount(x.ravel())[x] == 1).all(axis=1) for x in ids], axis=0)
        if is_alone[0] and is_alone[1:].mean() < 0.1:
            self.fail(
                0,
                "this may be a header, since its names are nowhere else. "
                "Give header=True or header=False",
            )

    def _without_comments(self, text: bytes, markers: str) -> bytes:
        """Their lines stay, empty, so that line numbers do."""
        if not any(marker.encode() in text for marker in markers):
            return text
        pattern = b"\n[ \t]*(?:%s)[^\n]*" % b"|".join(
            re.escape(marker.encode()) for marker in markers
        )
        text, line, last = b"\n" + text, 0, 0

        def note(found: re.Match[bytes]) -> bytes:
            nonlocal line, last
            line, last = line + text.count(b"\n", last, found.end()), found.end()
            self._comments[line] = found[0].decode().strip()
            return b"\n"

        return re.sub(pattern, note, text)[1:]

    def _check_comments(self) -> None:
        """A name may be a hashtag, and a spreadsheet's errors start with # too."""
        sample = self._frame[self.columns[0]][:_SAMPLE_LINES]
        has_numbers = len(self) > 0 and all(is_number(str(cell).strip()) for cell in sample)
        for line, text in self._comments.items():
            fields = split(text[1:], self._layout.delimiter)
            if not re.match(r".\w", text) or fields == self.headings:
                continue
            is_row = len(fields) == self.width and (
                line >= self._layout.first_line or not self.headings
            )
            if has_numbers:
                is_row = is_row and not is_number(fields[0]) and is_number(fields[self.columns[-1]])
            if is_row or not (len(self) or self.headings):
                raise ValueError(
                    f"{self.path}, line {line}: {text!r} may be a comment or a row. "
                    f"Give comments={text[0]!r} for a comment, or comments='' for a row"
                )

    def _find_columns(self, roles: Roles, chosen: Sequence[str | int | None]) -> list[int]:
        headings = self.headings or []
        found = [
            find_heading(headings, pattern) if column is None else self.find(column, role)
            for (role, pattern), column in zip(roles.items(), chosen, strict=True)
        ]
        has_index = len(headings) > len(roles) and find_heading(headings[:1], _INDEX_HEADING) == 0
        # One word in several unknown ones may be there by chance.
        if found.count(None) > 1:
            found = [
                None if column is None else place
                for place, column in zip(found, chosen, strict=True)
            ]
        free = (i for i in itertools.count(has_index) if i not in found)
        return [next(free) if column is None else column for column in found]

    def _parse(self) -> Any:
        import pandas as pd  # It takes as long to import as the rest of mxdgl.

        skipped = itertools.islice(io.BytesIO(self._text), self._layout.first_line - 1)
        body, delimiter = self._text[sum(map(len, skipped)) :], self._layout.delimiter

        def read(text: bytes, **options: Any) -> Any:
            try:
                frame = pd.read_csv(
                    io.BytesIO(text),
                    sep=r"\s+" if delimiter == SPACES else delimiter,
                    names=list(map(str, range(self.width))),
                    index_col=False,
                    skipinitialspace=True,
                    na_filter=False,
                    **options,
                )
            except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
                self._fail_to_parse(error)
            frame.columns = range(self.width)
            return frame

        def read_as_numbers(text: bytes) -> Any:
            """Or None, where that would change a name."""
            frame = read(text, float_precision="round_trip", low_memory=False)
            return (
                frame if self._has_integer_names(frame) and not has_padded_numbers(text) else None
            )

        # pandas would drop the extra fields of a first row with only a warning.
        with warnings.catch_warnings(), ThreadPoolExecutor(runtime.get_num_threads()) as threads:
            warnings.simplefilter("error", pd.errors.ParserWarning)
            if self._has_integer_names(read(body, nrows=_SAMPLE_LINES)):
                frames = list(threads.map(read_as_numbers, _cut_at_lines(body)))
                if all(frame is not None for frame in frames):
                    return pd.concat(frames, ignore_index=True)
        frame = read(body, dtype="category", low_memory=False)
        # Files that were joined repeat their header.
        headings = [*(self.headings or []), *[""] * self.width]
        is_void = np.zeros(len(frame), bool)
        for void in ([""] * self.width, headings):
            is_void |= np.all([_equals(frame[i], void[i]) for i in range(self.width)], axis=0)
        return frame[~is_void] if is_void.any() else frame

    def _has_integer_names(self, frame: Any) -> bool:
        return all(frame[column].dtype == np.int64 for column in self.columns)

    def _check_widths(self) -> None:
        for column in range(len(self.headings), self.width) if self.headings else []:
            is_used = ~_equals(self._frame[column].astype("category"), "")
            if is_used.any():
                self.fail(int(is_used.argmax()), _too_many(column + 1, column))

    def _rows(self) -> Any:
        """Each row's line number and text, as pandas counts rows. It is slow, so for errors."""
        lines = self._text.decode().split("\n")[self._layout.first_line - 1 :]
        for number, line in enumerate(lines, self._layout.first_line):
            if line.strip(" \t".replace(self._layout.delimiter.strip(" ") or "-", "")):
                yield number, line

    def _line_of(self, row: int) -> int:
        return next(itertools.islice(self._rows(), row, None))[0]

    def _fail_to_parse(self, error: Exception) -> NoReturn:
        for number, line in self._rows():
            if line.count('"') % 2:
                raise ValueError(
                    f"{self.path}, line {number}: a quote is not closed on its line"
                ) from error
            if (count := len(split(line, self._layout.delimiter))) > self.width:
                raise ValueError(
                    f"{self.path}, line {number}: {_too_many(count, self.width)}"
                ) from error
        raise ValueError(f"{self.path} cannot be read as a table: {error}") from error


def _cut_at_lines(text: bytes) -> list[bytes]:
    """Pieces that threads can parse on their own. A quote might span two."""
    if b'"' in text:
        return [text]
    ends = [
        text.find(b"\n", at) + 1 or len(text) for at in range(_PIECE_BYTES, len(text), _PIECE_BYTES)
    ]
    return [
        text[start:end] for start, end in itertools.pairwise([0, *ends, len(text)]) if start < end
    ]


def _stripped(column: Any) -> NumpyArray:
    """The text for each code of a categorical column, from -1, which is a missing field."""
    return np.array(["", *(str(text).strip() for text in column.cat.categories.tolist())], object)


def _equals(column: Any, text: str) -> NumpyArray:
    return (_stripped(column) == text)[column.cat.codes.to_numpy(np.int64) + 1]


def _too_many(count: int, width: int) -> str:
    return (
        f"{count} fields, where {width} are expected. "
        "Quote any name or number that holds the delimiter, or give delimiter="
    )
