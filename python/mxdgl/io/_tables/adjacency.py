"""Tells adjacency lists and matrices from tables, whose first two columns they would pass for."""

from mxdgl.io._tables.numbers import is_number, to_float


def refuse_adjacency(place: str, rows: list[list[str]], is_whole: bool) -> None:
    """`rows` are the first rows of a file, or all of them if `is_whole`."""
    if _is_labelled_matrix(rows, is_whole) or _is_matrix(rows, is_whole):
        name = "an adjacency matrix"
    elif _is_adjacency_list(rows):
        name = "an adjacency list, such as METIS or NetworkX's adjlist"
    else:
        return
    raise ValueError(
        f"{place}: this looks like {name}, which is not read. Save it with one edge in each row. "
        "A table that has that already is read if its columns are given"
    )


def _is_labelled_matrix(rows: list[list[str]], is_whole: bool) -> bool:
    """Whether the first row lists the names that start the other rows, which hold numbers."""
    if len(rows) < 4 or len(rows[-1]) < 4 or not all(map(is_number, rows[-1][1:])):
        return False
    across, down = rows[0][1 - len(rows[-1]) :], [row[0] for row in rows[1:]]
    return len(set(down)) == len(down) and down == (across if is_whole else across[: len(down)])


def _is_matrix(rows: list[list[str]], is_whole: bool) -> bool:
    """Whether the rows are a square of numbers, with a zero diagonal or only zeros and ones."""
    size = len(rows[0]) if rows else 0
    is_square = size == len(rows) if is_whole else size >= len(rows)
    if size < 3 or not is_square or any(len(row) != size for row in rows):
        return False
    is_binary = all(to_float(cell, ".") in (0, 1) for row in rows for cell in row)
    has_no_loops = all(to_float(row[i], ".") == 0 for i, row in enumerate(rows))
    # Three weighted edges are a square too, so they need both signs.
    return is_binary or has_no_loops if size > 3 else is_binary and has_no_loops


def _is_adjacency_list(rows: list[list[str]]) -> bool:
    """Whether rows of many lengths go on with integers, or mostly with names of nodes."""
    lengths = {len(row) for row in rows}
    if len(lengths) < 3 or max(lengths) < 4:
        return False
    rest = [field for row in rows for field in row[2:] if field]
    if all(field.isdecimal() for row in rows for field in row):
        return True
    names = {field for row in rows for field in row[:2] if not is_number(field)}
    return 2 * sum(field in names for field in rest) > len(rest)
