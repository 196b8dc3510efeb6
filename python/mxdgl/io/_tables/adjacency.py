"""Tells adjacency lists and matrices from tables, whose first two columns they would pass for."""

from mxdgl.io._tables.numbers import is_number, to_float


def find_adjacency_format(rows: list[list[str]], is_whole: bool) -> str | None:
    """The name of the format of a file that starts with `rows`, or is them if `is_whole`."""
    if _is_labelled_matrix(rows) or _is_matrix(rows, is_whole):
        return "an adjacency matrix"
    if _is_adjacency_list(rows):
        return "an adjacency list, such as METIS or NetworkX's adjlist"
    return None


def _is_labelled_matrix(rows: list[list[str]]) -> bool:
    """Whether the first row lists the names that start the other rows, which hold numbers."""
    if len(rows) < 4 or len(rows[-1]) < 4 or not all(map(is_number, rows[-1][1:])):
        return False
    names = rows[0][1 - len(rows[-1]) :]
    return len(set(names)) == len(names) > 2 and all(
        name == row[0] for name, row in zip(names, rows[1:], strict=False)
    )


def _is_matrix(rows: list[list[str]], is_whole: bool) -> bool:
    """Whether the rows are a square of numbers, with a zero diagonal or only zeros and ones."""
    size = len(rows[0]) if rows else 0
    is_square = size == len(rows) if is_whole else size >= len(rows)
    if size < 3 or not is_square or any(len(row) != size for row in rows):
        return False
    is_binary = all(to_float(cell, ".") in (0, 1) for row in rows for cell in row)
    return is_binary or (size > 3 and all(to_float(x[i], ".") == 0 for i, x in enumerate(rows)))


def _is_adjacency_list(rows: list[list[str]]) -> bool:
    """Whether rows of many lengths go on with integers, or mostly with names of nodes."""
    if len({len(row) for row in rows}) < 3:
        return False
    rest = [field for row in rows for field in row[2:] if field]
    if all(field.isdecimal() for row in rows for field in row):
        return True
    names = {field for row in rows for field in row[:2] if not is_number(field)}
    return 2 * sum(field in names for field in rest) > len(rest)
