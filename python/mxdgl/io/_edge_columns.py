"""Finds the ends and the weights among the columns of an edge list."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io._kinds import find_user_and_item
from mxdgl.io._tables import (
    WEIGHT_HEADINGS,
    Table,
    TableSchema,
    endpoint_headings,
    find_heading,
    has_all_roles,
)

ENDS = {
    "source": endpoint_headings(
        "source|src", "from", "start|origin|sender|head|subject|row", "1|a"
    ),
    "target": endpoint_headings(
        "target|tgt|dst|dest|destination",
        "to",
        "end|receiver|recipient|tail|object|col|column",
        "2|b",
    ),
}
_LIKE_A_WEIGHT = ["w|wt|value|count|strength|score", "ratings?( float)?"]
_LIKE_A_TIME = [".*(time|date|year).*|ts"]
_LIKE_AN_EDGE_ID = ["(review|rating|order|transaction|event|interaction) ?id"]


@dataclass(frozen=True)
class EdgeSchema(TableSchema):
    is_bipartite: bool = False

    def suggests_header(self, row: Sequence[str]) -> bool:
        return find_user_and_item(row) is not None

    def assign(
        self, headings: list[str], width: int, chosen: list[int | None], values: set[int]
    ) -> list[int | None]:
        """Users are sources and items are targets, unless the first columns may be the ends."""
        columns = super().assign(headings, width, chosen, values)
        sides = find_user_and_item(headings)
        if not sides or not self.is_guessed or values & {*sides} or has_all_roles(headings, ENDS):
            return columns
        first = [headings[i] for i in columns if i is not None and i < len(headings)]
        are_values = find_heading(first, _LIKE_A_WEIGHT + _LIKE_A_TIME + _LIKE_AN_EDGE_ID)
        return (
            [*sides] if self.is_bipartite or None in columns or are_values is not None else columns
        )


def read_weights(table: Table, is_required: bool, decimal: str | None) -> NumpyArray | None:
    column = table.given_column("weight")
    if column is None and (column := _guess_weight_column(table)) is None:
        if is_required:
            raise ValueError(f"{table.path} has no column of weights")
        return None
    weights = table.read_floats(column, decimal)
    if not np.isfinite(weights).all():
        row = int(np.isfinite(weights).argmin())
        cell = table.cell(row, column)
        advice = "Give weight=False to read none, or weight= another column"
        if not (cell or table.headings):  # With weight=False, any line would be read as an edge.
            advice = (
                "If this line counts the nodes and edges, give skip_lines= to pass over it"
                if row == 0 and table.has_integers(table.name_columns)
                else "Fill it in or, if each line is one edge, give weight=False to read none"
            )
        table.fail(row, f"the weight {cell!r} is not a finite number. {advice}")
    return weights


def _guess_weight_column(table: Table) -> int | None:
    if (column := table.find_free(WEIGHT_HEADINGS)) is not None:
        return column
    column = table.find_free(_LIKE_A_WEIGHT)
    if column is None and not has_all_roles(table.headings, ENDS):
        column = max(table.name_columns) + 1
    if column is None or not table.is_free(column):
        return None
    is_time = find_heading([table.heading(column)], _LIKE_A_TIME) == 0
    return column if not is_time and table.has_numbers(column) else None
