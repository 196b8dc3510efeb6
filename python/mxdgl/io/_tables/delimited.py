"""The rows of a delimited file, without its title, header, comments and empty rows."""

import csv
import re
from dataclasses import dataclass
from functools import cached_property

from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.io._tables.attributes import quote_attributes
from mxdgl.io._tables.delimiter import with_one_byte_delimiter
from mxdgl.io._tables.layout import could_be_row, find_layout, remove_comments
from mxdgl.io._tables.parser import ArraysByColumn, Parser, too_many_fields
from mxdgl.io._tables.schema import TableSchema
from mxdgl.io._tables.table import SAMPLE_ROWS, TOTALS, Table


@dataclass(frozen=True)
class TextOptions:
    """The options of `read_edges` that describe delimited text."""

    delimiter: str | None = None
    header: bool | None = None
    comments: str | None = None
    skip_lines: int = 0

    def __post_init__(self) -> None:
        is_text = isinstance(self.delimiter, str | None) and self.delimiter != ""
        if not is_text or self.skip_lines < 0:
            raise ValueError(
                f"delimiter must be one or more characters and skip_lines not negative, "
                f"got {self.delimiter!r} and {self.skip_lines}"
            )


class DelimitedTable(Table):
    def __init__(
        self, path: FilePath, text: bytes, schema: TableSchema, options: TextOptions
    ) -> None:
        markers = "#%" if options.comments is None else options.comments
        try:
            text, delimiter = with_one_byte_delimiter(quote_attributes(text), options.delimiter)
            text, comments = remove_comments(text, markers)
            layout = find_layout(
                text, comments, schema, delimiter, options.header, options.skip_lines
            )
        except ValueError as error:
            raise ValueError(f"{path}, {error}") from None
        except csv.Error as error:
            raise ValueError(f"{path} does not start like a table: {error}") from error
        super().__init__(path, layout.headings, layout.width, schema)
        self.may_have_header = layout.may_have_header
        self._delimiter = options.delimiter or layout.delimiter
        self._parser = Parser(path, text, layout)
        # Most large files name their nodes by integers, which are far faster to read than text.
        self.numbers = self._parser.read_numbers(self.name_columns)
        if not self.numbers:
            self._parser.remove_empty_rows_and_headers()

        for column in range(len(self.headings) or self.width, self.width):
            codes, texts = self.read_texts(column)
            if (texts != "").any():
                self.fail((texts != "")[codes].argmax(), too_many_fields(column + 1, column))
        names = self.sample(self.name_columns[0])
        for line, comment in comments.items() if options.comments is None else ():
            if could_be_row(comment, line, layout, names):
                raise ValueError(
                    f"{path}, line {line}: {comment!r} may be a comment or a row. "
                    f"Give comments={comment[0]!r} for a comment, or comments='' for a row"
                )

    def cells(self, column: int) -> NumpyArray:
        return self._all_cells[column]

    def sample(self, column: int) -> list[str]:
        return [cell.decode().strip() for cell in self._first_cells[column][:SAMPLE_ROWS]]

    def locate(self, row: int) -> str:
        return self._parser.locate(row)

    @cached_property
    def _all_cells(self) -> ArraysByColumn:
        return self._parser.read_cells()

    @cached_property
    def _first_cells(self) -> ArraysByColumn:
        return self._parser.read_first_cells() if self.numbers else self._all_cells

    def _explain_missing_name(self, row: int, column: int) -> str:
        """Advises an option only where it can be the cure."""
        fields = [x for i in range(self.width) if (x := self.cell(row, i))]
        is_lone = len(fields) == 1 and not TOTALS.fullmatch(fields[0])
        if is_lone and not any(self.sample(column)) and re.search(r"[^\w.]", fields[0]):
            return (
                "each line is a single field. Give delimiter= if the file has an unusual one, "
                "such as '::'"
            )
        if column == 1 and fields[1:] and not any(self.sample(column)) and not self.heading(1):
            doubled = 2 * self._delimiter
            return f"column 1 is empty. Give delimiter={doubled!r} if that separates the fields"
        if row == 0 and not self.headings and any(self.sample(column)):
            if is_lone and fields[0].isdecimal():
                return (
                    "this line may count the rows, as in OpenKE's files, which read_triples takes. "
                    "For another file, give skip_lines= and the columns"
                )
            if is_lone:
                return "this line may be a title. Give skip_lines= to pass over it"
            if column == 0:
                return "this line may be a header. If so, give header=True"
        return super()._explain_missing_name(row, column)
