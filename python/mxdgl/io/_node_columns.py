"""Finds the names, the labels and the features among the columns of a table of nodes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from mxdgl.io._kinds import find_kind
from mxdgl.io._tables import (
    ROW_NUMBER_HEADINGS,
    Table,
    TableSchema,
    find_heading,
    is_number,
    is_numeric,
)
from mxdgl.io._warn import warn

_ID_HEADINGS = ["(node|vertex|entity)( ?(id|name))?|id"]
_LABEL_HEADINGS = ["(node |class )?labels?", "class", "target"]
_INDEX = "(index)"


class NodeSchema(TableSchema):
    def suggests_header(self, row: Sequence[str]) -> bool:
        numbers = list(filter(is_number, row))
        if find_heading(row[:1], [*_ID_HEADINGS, "name"]) == 0:
            return all(map(str.isdecimal, numbers))
        words = find_heading(row, [*_ID_HEADINGS, r"\w+ id|name|label|class"])
        has_words = words is not None or find_kind(row[:1]) == 0
        return has_words and (not numbers or _could_head_columns(numbers))

    def assign(
        self, headings: list[str], width: int, chosen: list[int | None], values: set[int]
    ) -> list[int | None]:
        if not self.is_guessed:
            return chosen
        index = _find_index_column(headings)
        free = [i for i in range(width) if i not in values and i != index]
        first = [headings[i] for i in free[:1] if i < len(headings)]
        is_key = find_kind(first) == 0 or find_heading(first, [r".* id"]) == 0
        candidates = (
            find_heading(headings, _ID_HEADINGS),
            free[0] if is_key else None,
            find_heading(headings, ["name", "user ?name|(user|item) ?id"]),
            index,
            *free[:1],
        )
        return [next((column for column in candidates if column is not None), None)]


def _could_head_columns(cells: list[str]) -> bool:
    """Whether the cells count up from 0, as pandas heads a matrix, or are successive years."""
    if not cells or not re.fullmatch(r"0|(19|20)\d\d", cells[0]):
        return False
    return cells == [str(int(cells[0]) + i) for i in range(len(cells))]


def _find_index_column(headings: list[str]) -> int | None:
    """The column in which pandas or R has written a table's index."""
    if find_heading(headings[:1], ROW_NUMBER_HEADINGS) == 0:
        return 0
    return len(headings) - 1 if headings[-1:] == [_INDEX] else None


def with_index(frame: Any) -> Any:
    """The DataFrame with its unnamed index as a last column, if that may hold the names."""
    return frame.assign(**{_INDEX: frame.index}) if _index_may_hold_names(frame) else frame


def _index_may_hold_names(frame: Any) -> bool:
    """An unnamed index of integers may be what is left of the row numbers after a selection."""
    index = frame.index
    if index.nlevels > 1 or index.name is not None:
        return False
    if index.dtype.kind not in "iu" or not frame.shape[1]:
        return True
    return frame.dtypes.iloc[0].kind in "iuf" and not np.array_equal(index, np.arange(len(index)))


def check_first_row(table: Table) -> None:
    """Fails if the first row may be a header.

    A node's name occurs only once, so only the row's other cells can tell.
    """
    samples = [table.sample(i) for i in range(table.width) if i not in table.name_columns]
    first = [sample[0] for sample in samples]
    comes_back = any(x[0] and not is_number(x[0]) and x[0] in x[1:] for x in samples)
    # Cells that count up suggest a header, unless they are only 0, 1 or the names are numbers.
    counts_up = _could_head_columns(first) and len(first) > 1 and first != ["0", "1"]
    if (counts_up and not table.numbers) or (table.may_have_header and not comes_back):
        cause = "this may be a header or a node. Give header=True or header=False"
        if table.width == 1:
            cause += " if each line is one name, or else delimiter=, such as '::'"
        table.fail(0, cause)


def check_index(table: Table) -> None:
    """Warns if an index of integers is read as the names, though the first column could be."""
    index = _find_index_column(table.headings)
    if not table.schema.is_guessed or table.name_columns != [index] or table.width < 2:
        return
    first = int(index == 0)
    if table.has_integers([*table.name_columns, first]) and table.is_free(first):
        values = table.numbers[first]
        if len(np.unique(values)) == len(values):
            warn(
                f"{table.path}: the index is read as the names, but {table.describe(first)} could "
                f"hold them. Give name={first}, or name={index} for the index"
            )


def find_label_column(table: Table, is_required: bool) -> int | None:
    if (column := table.given_column("label")) is not None:
        return column
    for pattern in _LABEL_HEADINGS:
        column = table.find_free([pattern])
        if column is not None and (is_required or not _holds_captions(table, column)):
            return column
    if is_required:
        raise ValueError(f"{table.path} has no column of labels")
    return None


def _holds_captions(table: Table, column: int) -> bool:
    """Gephi's Label is a node's caption: a text that no other node has."""
    texts = table.read_texts(column)[1]
    return len(texts) == len(table) >= 10 and not is_numeric(table, column)


def find_feature_columns(table: Table, label_column: int | None) -> list[int]:
    taken = {*table.name_columns, label_column, _find_index_column(table.headings)}
    # pandas adds such a column each time that a table is saved with its index and read again.
    taken |= {i for i, heading in enumerate(table.headings) if heading.startswith("Unnamed: 0")}
    others = [i for i in range(table.width) if i not in taken]
    columns = [i for i in others if is_numeric(table, i)]
    left_out = [
        table.describe(i)
        for i in sorted({*others} - {*columns})
        if table.heading(i) or (table.read_texts(i)[1] != "").any()
    ]
    if left_out and len(table):
        warn(
            f"{table.path}: only numbers are features, which leaves out {', '.join(left_out)}. "
            "Give label= for a column of classes, or features= to choose the columns"
        )
    return columns
