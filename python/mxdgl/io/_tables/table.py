"""A delimited file's columns, as ids for names and as floats."""

import contextlib
import csv
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NoReturn

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.io._tables.headings import Roles, assign_roles, has_all_roles
from mxdgl.io._tables.layout import could_be_row, find_layout, remove_comments
from mxdgl.io._tables.node_ids import as_integers, factorize, rank_integers
from mxdgl.io._tables.numbers import has_decimal_comma, is_number, normalize, to_float
from mxdgl.io._tables.parser import Columns, Parser, too_many_fields

_SAMPLE_ROWS = 1000
_NO_NAME = "a name is missing. Give delimiter= if it is another, or skip_lines= for a title"


class Table:
    """The rows of `text`, without its title, header, comments and empty rows.

    `roles` describes the columns of names that the table must have, and `chosen` holds the user's
    column or None for each. The other options are those of `read_edges`.
    """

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
        text, comment_lines = remove_comments(text, "#%" if comments is None else comments)
        try:
            layout = find_layout(text, comment_lines, roles, delimiter, header, skip_lines)
        except ValueError as error:
            raise ValueError(f"{path}, {error}") from None
        except csv.Error as error:
            raise ValueError(f"{path} does not start like a table: {error}") from error
        self.path, self.headings, self.width = path, layout.headings, layout.width
        self.has_known_headings = has_all_roles(self.headings, roles)
        self.name_columns = self._find_name_columns(roles, chosen)
        self._may_have_header = layout.may_have_header
        self._parser = Parser(path, text, layout)
        # Most large files name their nodes by integers, which are far faster to read than text.
        self._numbers = self._parser.read_numbers(self.name_columns)
        if not self._numbers:
            self._parser.remove_empty_rows_and_headers()

        names = self._sample(self.name_columns[0])
        for column in range(len(self.headings) or self.width, self.width):
            codes, texts = factorize(self.cells[column])
            if (texts != "").any():
                self.fail((texts != "")[codes].argmax(), too_many_fields(column + 1, column))
        for line, comment in comment_lines.items() if comments is None else ():
            if could_be_row(comment, line, layout, names):
                raise ValueError(
                    f"{path}, line {line}: {comment!r} may be a comment or a row. "
                    f"Give comments={comment[0]!r} for a comment, or comments='' for a row"
                )

    @cached_property
    def cells(self) -> Columns:
        """Each column's cells, as bytes."""
        return self._parser.read_cells()

    def fail(self, row: int, cause: str) -> NoReturn:
        """Raises a ValueError that names the file and the row's line."""
        self._parser.fail(row, cause)

    def find_column(self, column: str | int, option: str) -> int:
        """The number of the column that the user's `option` gives by heading or by number."""
        headings = [heading.casefold() for heading in self.headings]
        if isinstance(column, str) and column.strip().casefold() in headings:
            return headings.index(column.strip().casefold())
        if isinstance(column, int) and 0 <= column < self.width:
            return column
        raise ValueError(
            f"{self.path}: {option} must be one of the headings {self.headings}, "
            f"or a column from 0 to {self.width - 1}, got {column!r}"
        )

    def encode_names(self, columns: list[int]) -> tuple[NumpyArray, NumpyArray]:
        """A (rows, columns) array of ids for some of the `name_columns`, and each id's name.

        Integers are numbered in ascending order, and other names as they first appear.
        """
        if self._numbers:
            ids, names = rank_integers(np.concatenate([self._numbers[i] for i in columns]))
            return ids.reshape(len(columns), -1).T, names
        ids, names = factorize(np.stack([self.cells[i] for i in columns], axis=1).ravel())
        if (is_missing := names == "").any():
            self.fail(is_missing[ids].argmax() // len(columns), _NO_NAME)
        if (integers := as_integers(names)) is not None:
            ranks, names = rank_integers(integers)
            ids = ranks[ids]
        return ids.reshape(-1, len(columns)), names

    def check_first_row(self, *ids: NumpyArray) -> None:
        """Fails if the first row's names never come back while nearly all other rows' do."""
        if self._may_have_header and len(ids[0]) >= 4:
            is_alone = np.all([(np.bincount(x.ravel())[x] == 1).all(axis=1) for x in ids], axis=0)
            if is_alone[0] and is_alone[1:].mean() < 0.1:
                cause = "this may be a header, since its names are nowhere else"
                self.fail(0, f"{cause}. Give header=True or header=False")

    def has_numbers(self, column: int) -> bool:
        return any(map(is_number, self._sample(column)))

    def read_floats(self, column: int, decimal: str | None) -> NumpyArray:
        """The column as float64, with NaN for each cell that is no number."""
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', got {decimal!r}")
        if column in self._numbers and decimal != ",":
            return self._numbers[column].astype(float, copy=False)
        if decimal is None and any(has_decimal_comma(normalize(x)) for x in self._sample(column)):
            decimal = ","
        cells = self.cells[column]
        with contextlib.suppress(ValueError):  # NumPy converts a column of plain numbers at once.
            if decimal != ",":
                return cells.astype(float)
            if cells.dtype != object and b"." not in (joined := cells.tobytes()):
                return np.frombuffer(joined.replace(b",", b"."), cells.dtype).astype(float)
        codes, texts = factorize(cells)
        numbers = list(map(normalize, texts))
        if decimal is None and any(map(has_decimal_comma, numbers)):
            decimal = ","
        # A comma marks thousands if any number has a second comma or a point after it.
        elif decimal is None and not any(re.search(",.*[,.]", x) for x in numbers):
            for code in (i for i, x in enumerate(numbers) if "," in x):
                cause = f"the comma in {numbers[code]!r} may mark decimals or thousands"
                self.fail((codes == code).argmax(), f"{cause}. Give decimal=',' or decimal='.'")
        return np.array([to_float(x, decimal or ".") for x in numbers], float)[codes]

    def _sample(self, column: int) -> list[str]:
        columns = self._parser.read_first_cells() if self._numbers else self.cells
        return [cell.decode().strip() for cell in columns[column][:_SAMPLE_ROWS]]

    def _find_name_columns(self, roles: Roles, chosen: Sequence[str | int | None]) -> list[int]:
        options = zip(roles, chosen, strict=True)
        given = [None if x is None else self.find_column(x, role) for role, x in options]
        columns = assign_roles(self.headings, self.width, roles, given)
        if missing := [role for role, x in zip(roles, columns, strict=True) if x is None]:
            raise ValueError(
                f"{self.path} has no {missing[0]} among its headings {self.headings}. "
                f"Give {' and '.join(f'{role}=' for role in missing)}"
            )
        return [column for column in columns if column is not None]
