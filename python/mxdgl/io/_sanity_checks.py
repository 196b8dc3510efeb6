"""Warnings about files that can be read, but probably not as their authors meant them."""

import re

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io._kinds import are_two_kinds
from mxdgl.io._tables import Table, find_heading, has_all_roles
from mxdgl.io._warn import warn

_KONECT_BIPARTITE = re.compile(rb"%\s*bip\b")


def check_one_kind(table: Table, text: bytes, ids: NumpyArray, names: NumpyArray) -> None:
    """Warns if the two ends are different kinds of node, and some of them have the same name."""
    headings = list(map(table.heading, table.name_columns))
    if not (are_two_kinds(headings) or _KONECT_BIPARTITE.match(text)):
        return
    if len(shared := np.intersect1d(*ids.T)):
        warn(
            f"{table.path} seems to join two kinds of node, but a source and a target with the "
            f"same name, such as {names[shared[0]]!r}, are read as one node. Give bipartite=True "
            "to number each side by itself, or bipartite=False if they are one kind"
        )


def check_size_line(table: Table) -> None:
    """Warns if the first row is `nodes edges` or `rows columns entries`."""
    if table.headings or len(table) < 5 or not table.has_integers(table.name_columns):
        return
    sizes = [x for i in range(min(table.width, 3)) if (x := table.sample(i)[0])]
    if sizes[-1] != str(len(table) - 1) or not sizes[0].isdecimal():
        return
    if 0 <= int(sizes[0]) - max(table.numbers[i][1:].max() for i in table.name_columns) <= 1:
        warn(
            f"{table.locate(0)}: this is read as an edge, but it may count the nodes and edges. "
            "Give skip_lines= to pass over it, or header=False if it is an edge"
        )


def check_target_column(table: Table) -> None:
    """Warns if the rows are triples, whose relation would be read as the target."""
    is_by_position = table.schema.is_guessed and not has_all_roles(
        table.headings, table.schema.roles
    )
    if not is_by_position or table.width < 3 or table.has_integers(table.name_columns):
        return
    if table.name_columns == [0, 1] and _find_column_apart(table, [0, 1, 2]) == 1:
        warn(
            f"{table.path}: columns 0 and 2 share names, so column 1 may hold relations, but it is "
            "read as the target. Give target=2 or target=1, or use read_triples"
        )


def check_relation_column(table: Table) -> None:
    """Warns if another column than the one that is read as the relation looks more like it."""
    columns, patterns = table.name_columns, table.schema.roles["relation"]
    headed = find_heading(table.headings, patterns)
    if table.schema.chosen[1] is not None or headed == columns[1]:
        return
    counts = {i: len(set(table.sample(i))) for i in columns}
    fewest = min(counts, key=counts.__getitem__)
    is_far_fewer = counts[columns[1]] >= max(3 * counts[fewest], 8)
    signs = headed, _find_column_apart(table, columns), fewest if is_far_fewer else None
    likely = next((column for column in signs if column is not None), columns[1])
    if likely != columns[1]:
        warn(
            f"{table.path}: {table.describe(columns[1])} is read as the relation, but "
            f"{table.describe(likely)} looks more like it. Give relation={likely}, "
            f"or relation={columns[1]} to keep this order"
        )


def _find_column_apart(table: Table, columns: list[int]) -> int | None:
    """Of three columns, the one that shares no name with the others, while those two share some."""
    # Small integers are shared by chance.
    names = {i: {x for x in table.sample(i) if not re.fullmatch(r"\d{0,7}", x)} for i in columns}
    for column, own in names.items():
        others = [x for i, x in names.items() if i != column]
        if (
            len(others) == 2
            and len(others[0] & others[1]) > 1
            and own.isdisjoint(set.union(*others))
        ):
            return column
    return None
