"""A delimited text file as people write them."""

import csv
import io
import itertools
from collections.abc import Sequence
from typing import NoReturn

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.io._cells import equals
from mxdgl.io._comments import find_possible_row, take_comments
from mxdgl.io._fields import LayoutError, Roles, find_heading, names_all
from mxdgl.io._integers import number_integers, whole_numbers
from mxdgl.io._layout import SAMPLE_LINES, find_layout
from mxdgl.io._parser import Parser, too_many_fields

_NO_NAME = "a name is missing. Give delimiter= if it is another, or skip_lines= for a title"
WEIGHT_HEADINGS = ("(edge ?)?weights?",)
_ROW_NUMBERS = ("|index|unnamed 0|edge ?id",)
_SAMPLE_ROWS = 1000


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
        text, notes = take_comments(text, "#%" if comments is None else comments)
        numbered = itertools.islice(enumerate(io.BytesIO(text), 1), skip_lines, None)
        lines = ((i, line.decode().rstrip("\n")) for i, line in numbered if line.strip())
        sample = dict(itertools.islice(lines, SAMPLE_LINES))
        above = notes.get(min(sample, default=0) - 1, "").lstrip("#% \t")
        try:
            self._layout = find_layout(sample, above, roles, delimiter, header)
        except LayoutError as error:
            raise ValueError(f"{path}, {error}") from None
        except csv.Error as error:
            raise ValueError(f"{path} does not start like a table: {error}") from error
        self.headings = self._layout.headings
        self.knows_headings = names_all(self.headings or [], roles)
        self.columns = self._find_columns(roles, chosen)
        self._parser = Parser(path, text, self._layout)
        self._rows = self._parser.parse(self.columns)

        for column in range(len(self.headings), self.width) if self.headings else []:
            if (is_used := ~equals(self.cells(column), "")).any():
                self.fail(int(is_used.argmax()), too_many_fields(column + 1, column))
        names = self.first_texts(self.columns[0])
        if comments is None and (line := find_possible_row(notes, self._layout, names)):
            raise ValueError(
                f"{path}, line {line}: {notes[line]!r} may be a comment or a row. "
                f"Give comments={notes[line][0]!r} for a comment, or comments='' for a row"
            )

    def __len__(self) -> int:
        return len(self._rows.places)

    @property
    def width(self) -> int:
        return self._layout.width

    def fail(self, row: int, cause: str) -> NoReturn:
        self._parser.fail(self._rows.places[row], cause)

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

    def numbers(self, column: int) -> NumpyArray | None:
        """If the column has been read as such already."""
        return self._rows.columns.get(column) if self._rows.names is None else None

    def cells(self, column: int, *, first_only: bool = False) -> NumpyArray:
        """As bytes, from all rows or from a sample at the top."""
        if self._rows.names is None:
            read = self._parser.read_first_cells if first_only else self._parser.read_cells
            return read()[column]
        cells = self._rows.columns[column][: _SAMPLE_ROWS if first_only else None]
        if column not in self.columns:
            return cells
        return np.array([name.encode() for name in self._rows.names[cells]], object)

    def first_texts(self, column: int) -> list[str]:
        return [x.decode().strip() for x in self.cells(column, first_only=True)[:_SAMPLE_ROWS]]

    def number_names(self, columns: list[int]) -> tuple[NumpyArray, NumpyArray]:
        """Ids for the names in some columns, and the name of each id.

        Whole numbers are numbered in their order, and other names as they first appear.
        """
        import pandas as pd

        cells = [self._rows.columns[column] for column in columns]
        if self._rows.names is None:
            ids, distinct = number_integers(np.concatenate(cells))
            return ids.reshape(len(columns), -1).T, _as_text(distinct)
        ids, used = pd.factorize(np.stack(cells, axis=1).ravel())
        ids, names = ids.reshape(-1, len(columns)), self._rows.names[used]
        if (is_missing := names == "").any():
            self.fail(is_missing[ids].argmax() // len(columns), _NO_NAME)
        if (whole := whole_numbers(names)) is None:
            return ids, names
        renumbered, distinct = number_integers(whole)
        return renumbered[ids], _as_text(distinct)

    def check_first_row(self, *ids: NumpyArray) -> None:
        """A first row whose names never come back, where nearly all others' do, may be a header."""
        if self._layout.is_sure or len(self) < 4:
            return
        is_alone = np.all([(np.bincount(x.ravel())[x] == 1).all(axis=1) for x in ids], axis=0)
        if is_alone[0] and is_alone[1:].mean() < 0.1:
            self.fail(
                0,
                "this may be a header, since its names are nowhere else. "
                "Give header=True or header=False",
            )

    def _find_columns(self, roles: Roles, chosen: Sequence[str | int | None]) -> list[int]:
        headings = self.headings or []
        found = [
            find_heading(headings, pattern) if column is None else self.find(column, role)
            for (role, pattern), column in zip(roles.items(), chosen, strict=True)
        ]
        # One word in several unknown ones may be there by chance.
        if found.count(None) > 1:
            found = [None if x is None else place for place, x in zip(found, chosen, strict=True)]
        taken = {*found, find_heading(headings, WEIGHT_HEADINGS)}
        if len(headings) > len(roles):
            taken.add(find_heading(headings[:1], _ROW_NUMBERS))
        free = [i for i in range(self.width) if i not in taken]
        missing = [role for role, column in zip(roles, found, strict=True) if column is None]
        # A first column of ids may number the rows, or be one end of the edges.
        is_unsure = (
            len(free) > len(missing) and 0 in free and find_heading(headings[:1], ["id|no|nr"]) == 0
        )
        if missing and (is_unsure or len(free) < len(missing)):
            options = " and ".join(f"{role}=" for role in missing)
            raise ValueError(
                f"{self.path} has no {missing[0]} among its headings {headings}. Give {options}"
            )
        return [free.pop(0) if column is None else column for column in found]


def _as_text(names: NumpyArray) -> NumpyArray:
    return np.array(list(map(str, names.tolist())), object)
