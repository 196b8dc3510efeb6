"""A table's columns as ids, floats and text, whether they come from a file or a DataFrame."""

import contextlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NoReturn

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.io._tables.headings import find_heading
from mxdgl.io._tables.names import KnownNames, as_text
from mxdgl.io._tables.node_ids import as_integers, factorize, find_respelled, rank_integers
from mxdgl.io._tables.numbers import has_decimal_comma, is_number, normalize, to_float
from mxdgl.io._tables.parser import ArraysByColumn
from mxdgl.io._tables.schema import Column, TableSchema
from mxdgl.io._warn import warn

SAMPLE_ROWS = 1000
TOTALS = re.compile(r"(grand |sub)?totals?:?|sum(me)?:?|average|mean|gesamt|合计", re.IGNORECASE)


class Table(ABC):
    numbers: ArraysByColumn
    """The columns that are at hand as int64 or float64, without a detour through text."""
    may_have_header = False
    """Whether the first row could be a header that was not recognized."""

    def __init__(
        self, path: FilePath, headings: list[str], width: int, schema: TableSchema
    ) -> None:
        self.path, self.headings, self.width, self.schema = path, headings, width, schema
        self.value_columns = {
            option: [self._find_column(column, option) for column in columns]
            for option, columns in schema.values.items()
        }
        given = {column for columns in self.value_columns.values() for column in columns}
        self.name_columns = self._find_name_columns(given)
        self._taken = given.union(self.name_columns)

    @abstractmethod
    def cells(self, column: int) -> NumpyArray:
        """The column's cells, as bytes."""

    @abstractmethod
    def sample(self, column: int) -> list[str]:
        """The column's first cells."""

    @abstractmethod
    def locate(self, row: int) -> str:
        """The file and the row's place in it, for messages."""

    def __len__(self) -> int:
        return len(next(iter(self.numbers.values())) if self.numbers else self.cells(0))

    def fail(self, row: int, cause: str) -> NoReturn:
        raise ValueError(f"{self.locate(row)}: {cause}")

    def heading(self, column: int) -> str:
        """It is empty if the column has none."""
        return self.headings[column] if column < len(self.headings) else ""

    def describe(self, column: int) -> str:
        return f"column {self.heading(column) or int(column)!r}"

    def given_column(self, option: str) -> int | None:
        """The user's column, for an option that takes only one."""
        columns = self.value_columns[option]
        if len(columns) > 1:
            raise TypeError(
                f"{option} must be one column, got {len(columns)}. Read several as features"
            )
        return columns[0] if columns else None

    def is_free(self, column: int) -> bool:
        """Whether the column exists, and neither holds names nor was given for an option."""
        return column < self.width and column not in self._taken

    def find_free(self, patterns: Sequence[str]) -> int | None:
        """`find_heading` among the free columns."""
        headings = [x if self.is_free(i) else "" for i, x in enumerate(self.headings)]
        return find_heading(headings, patterns)

    def cell(self, row: int, column: int) -> str:
        return self.cells(column)[row].decode().strip()

    def read_texts(self, column: int) -> tuple[NumpyArray, NumpyArray]:
        """Each row's code, and each code's text."""
        return factorize(self.cells(column))

    def native_dates(self, column: int) -> NumpyArray | None:
        """The column as datetime64[ns] in UTC, if it holds dates that need no parsing."""
        return None

    def has_integers(self, columns: Iterable[int]) -> bool:
        return all(i in self.numbers and self.numbers[i].dtype == np.int64 for i in columns)

    def has_numbers(self, column: int) -> bool:
        return column in self.numbers or any(map(is_number, self.sample(column)))

    def encode_names(self, columns: list[int]) -> tuple[NumpyArray, NumpyArray]:
        """A (rows, columns) array of ids for some of the `name_columns`, and each id's name.

        Integers are numbered in ascending order, and other names as they first appear.
        """
        if self.has_integers(columns):
            ids, names = rank_integers(np.concatenate([self.numbers[i] for i in columns]))
            return ids.reshape(len(columns), -1).T, names
        ids, names = factorize(np.stack([self.cells(i) for i in columns], axis=1).ravel())
        ids = ids.reshape(-1, len(columns))
        if (is_missing := names == "").any():
            row, i = np.argwhere(is_missing[ids])[0]
            self.fail(row, f"a name is missing: {self._explain_missing_name(row, columns[i])}")
        if (integers := as_integers(names, ids)) is not None:
            ranks, names = rank_integers(integers)
            return ranks[ids], names
        if pair := find_respelled(names):
            warn(f"{self.path} has both {pair[0]!r} and {pair[1]!r}, which are read as two names")
        return ids, names

    def renumber(self, ids: NumpyArray, names: NumpyArray, known: KnownNames) -> NumpyArray:
        """The result of `encode_names`, as positions in `known`."""
        positions = known.find(names)[ids]
        if (positions < 0).any():
            row, i = np.argwhere(positions < 0)[0]
            self.fail(row, known.explain_unknown(names[ids[row, i]]))
        return positions

    def check_first_row(self, *ids: NumpyArray) -> None:
        """Fails if the first row's names never come back while nearly all other rows' do."""
        if self.may_have_header and len(ids[0]) >= 4:
            is_alone = np.all([(np.bincount(x.ravel())[x] == 1).all(axis=1) for x in ids], axis=0)
            if is_alone[0] and is_alone[1:].mean() < 0.1:
                cause = "this may be a header, since its names are nowhere else"
                self.fail(0, f"{cause}. Give header=True or header=False")

    def shows_decimal_comma(self, column: int) -> bool:
        sample = () if column in self.numbers else self.sample(column)
        return any("," in x and has_decimal_comma(normalize(x)) for x in sample)

    def read_floats(self, column: int, decimal: str | None) -> NumpyArray:
        """The column as float64, with NaN for each cell that is no number."""
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', got {decimal!r}")
        if column in self.numbers and decimal != ",":
            return self.numbers[column].astype(float, copy=False)
        if decimal is None and self.shows_decimal_comma(column):
            decimal = ","
        cells = self.cells(column)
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

    def _explain_missing_name(self, row: int, column: int) -> str:
        role = list(self.schema.roles)[self.name_columns.index(column)]
        if any(TOTALS.fullmatch(self.cell(row, i)) for i in range(self.width)):
            return "this looks like a row of totals. Remove it"
        if len(self) > 1 and (self.read_texts(column)[1] == "").all():
            return f"no row has a {role}, as {self.describe(column)} is empty or absent"
        return f"this row has no {role} in {self.describe(column)}. Fill it in, or remove the row"

    def _find_column(self, column: Column, option: str) -> int:
        if isinstance(column, str):
            headings = [as_text(heading).casefold() for heading in self.headings]
            if column in self.headings:
                return self.headings.index(column)
            if as_text(column).casefold() in headings:
                return headings.index(as_text(column).casefold())
        elif np.issubdtype(type(column), np.integer) and 0 <= column < self.width:
            return int(column)
        raise ValueError(
            f"{self.path}: {option} must be one of the headings {self.headings}, "
            f"or a column from 0 to {self.width - 1}, got {column!r}"
        )

    def _find_name_columns(self, values: set[int]) -> list[int]:
        roles = self.schema.roles
        options = zip(roles, self.schema.chosen, strict=True)
        chosen = [None if x is None else self._find_column(x, role) for role, x in options]
        columns = self.schema.assign(self.headings, self.width, chosen, values)
        if missing := [role for role, x in zip(roles, columns, strict=True) if x is None]:
            among = f"headings {self.headings}" if self.headings else f"{self.width} columns"
            raise ValueError(
                f"{self.path} has no {missing[0]} among its {among}. "
                f"Give {' and '.join(f'{role}=' for role in missing)}"
            )
        return [column for column in columns if column is not None]
