"""A delimited text file as people write them. pandas parses it, once its layout is known."""

import csv
import io
import itertools
import re
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from mxdgl._archive import FilePath
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io._layout import SPACES, Roles, find_heading, find_layout, is_number, split

_SAMPLE_LINES = 200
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

        cells = self._frame[columns].to_numpy().ravel()
        if cells.dtype.kind == "i":
            ids, distinct = _number_integers(cells)
            return ids.reshape(-1, len(columns)), np.array(
                list(map(str, distinct.tolist())), object
            )
        ids, padded = pd.factorize(cells)
        names = pd.Series(padded, dtype=object).str.strip()
        for is_bad, cause in (
            (
                names == "",
                "a name is missing. Give delimiter= if it is another, or skip_lines= for a title",
            ),
            (names.str.contains("\n", regex=False), "a quote is not closed on its line"),
        ):
            if is_bad.any():
                self.fail(is_bad.to_numpy(bool)[ids].argmax() // len(columns), cause)
        whole = _whole_numbers(names)
        renumbered, distinct = pd.factorize(names) if whole is None else _number_integers(whole)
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

        stream = io.BytesIO(self._text)
        body = self._text[sum(map(len, itertools.islice(stream, self._layout.first_line - 1))) :]
        options = {
            "sep": r"\s+" if self._layout.delimiter == SPACES else self._layout.delimiter,
            "names": range(self.width),
            "header": None,
            "index_col": False,
            "skipinitialspace": True,
            "na_filter": False,
            "low_memory": False,
            "float_precision": "round_trip",
        }
        try:
            # Numbers are far faster than text, where reading a name as one changes nothing.
            first = pd.read_csv(io.BytesIO(body), nrows=_SAMPLE_LINES, **options)
            if self._has_integer_names(first) and not _has_padded_numbers(body):
                frame = pd.read_csv(
                    io.BytesIO(body),
                    **options
                    | {
                        "low_memory": True,
                        "dtype": dict.fromkeys(first.columns[first.dtypes == "O"], str),
                    },
                )
                if self._has_integer_names(frame):
                    return frame
            frame = pd.read_csv(io.BytesIO(body), dtype=str, **options).fillna("")
        except pd.errors.ParserError as error:
            self._fail_to_parse(error)
        unsure = frame[frame[self.columns[0]].str.strip().isin(["", *(self.headings or [])])]
        rows = {i: [cell.strip() for cell in row] for i, *row in unsure.itertuples()}
        # Files that were joined repeat their header.
        return frame.drop([i for i, row in rows.items() if not any(row) or row == self.headings])

    def _has_integer_names(self, frame: Any) -> bool:
        return all(frame[column].dtype == np.int64 for column in self.columns)

    def _check_widths(self) -> None:
        for column in range(len(self.headings), self.width) if self.headings else []:
            is_used = (self._frame[column].astype(str).str.strip() != "").to_numpy()
            if is_used.any():
                self.fail(is_used.argmax(), _too_many(column + 1, column))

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


def _too_many(count: int, width: int) -> str:
    return (
        f"{count} fields, where {width} are expected. "
        "Quote any name or number that holds the delimiter, or give delimiter="
    )


def _has_padded_numbers(text: bytes) -> bool:
    """Whether any number starts with a plus, or with a 0 that is not its only digit."""
    step = 1 << 18  # Pieces that stay in the cache.
    for start in range(0, len(text), step):
        piece = np.frombuffer(
            (text[start - 1 : start] or b"\n") + text[start : start + step + 1], np.uint8
        )
        # The point lies just below the digits, and the minus below that.
        in_number = (piece - ord(".")) <= ord("9") - ord(".")
        if ((piece[1:-1] == ord("0")) & ~in_number[:-2] & (piece[2:] - ord("0") <= 9)).any():
            return True
    return b"+" in text


def _whole_numbers(names: Any) -> NumpyArray | None:
    """If all names are such, written plainly or all as floats."""
    if all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name, re.ASCII) for name in names):
        return names.to_numpy().astype(np.int64)
    if all(
        re.fullmatch(r"(0|[1-9]\d{0,14})\.0+|\d(\.\d+)?[eE]\+\d\d", name, re.ASCII)
        for name in names
    ):
        values = names.to_numpy().astype(float)
        return values.astype(np.int64) if ((values % 1 == 0) & (values < 2**53)).all() else None
    return None


def _number_integers(values: NumpyArray) -> tuple[NumpyArray, NumpyArray]:
    import pandas as pd

    if not len(values) or values.min() < 0 or values.max() > 4 * len(values):
        return pd.factorize(values, sort=True)
    is_used = np.zeros(values.max() + 1, bool)
    is_used[values] = True
    return (values if is_used.all() else (np.cumsum(is_used) - 1)[values]), np.flatnonzero(is_used)
