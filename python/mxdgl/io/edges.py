"""Edge lists: delimited text, and Matrix Market."""

import io
import re
from dataclasses import dataclass, replace

import mxnet as mx
import numpy as np
import scipy.io
import scipy.sparse
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.graph import Graph, build
from mxdgl.io._tables import WEIGHT_HEADINGS, Table, endpoint_headings, find_heading, read_text

_ROLES = {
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
_LIKE_A_WEIGHT, _LIKE_A_TIME = ["w|wt|value|count|strength|score"], [".*(time|date|year).*|ts"]
_MOST_DECLARED_NODES = 10**8


@dataclass(frozen=True)
class EdgeList:
    """Edge i is the file's i-th row, and runs from `src[i]` to `dst[i]`."""

    src: NumpyArray
    dst: NumpyArray
    weights: NumpyArray | None
    """float64, if the file has any."""
    names: NumpyArray
    """The file's label for each node id, as text."""

    def graph(self, *, weighted: bool = False, ctx: mx.Context | None = None) -> Graph:
        """The graph in which edge i has the id i or, if `weighted`, holds its float32 weight."""
        if weighted and self.weights is None:
            raise ValueError("graph: the file has no weights")
        values = np.asarray(self.weights, np.float32) if weighted else None
        return Graph(build(self.src, self.dst, values, (len(self.names),) * 2, ctx, "graph"))


def read_edges(
    path: FilePath,
    *,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: str | int | bool | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    comments: str | None = None,
    skip_lines: int = 0,
    encoding: str | None = None,
) -> EdgeList:
    """Reads an edge list or a Matrix Market file, which may be gzipped.

    No option is needed unless the file is ambiguous, and then the error names the one to give.

    Args:
        path: The file.
        source: A column, by its heading or its number from 0.
        target: Likewise.
        weight: Likewise, or False for none.
        delimiter: One character. A space stands for any run of spaces and tabs.
        header: Whether the first row is one.
        decimal: '.' or ',', in weights.
        comments: The characters that start a comment line.
        skip_lines: How many lines at the top to pass over.
        encoding: Python's name for it.
    """
    text = read_text(path, encoding)
    if re.match(rb"\s*%%?MatrixMarket", text, re.IGNORECASE):
        layout = source, target, delimiter, header, decimal, comments, skip_lines or None
        if any(option is not None for option in layout) or not isinstance(weight, bool | None):
            raise ValueError(
                f"{path} is Matrix Market, whose only options are encoding= and weight=False"
            )
        edges = _read_matrix_market(path, text)
        weights = None if weight is False else edges.weights
        if weight and weights is None:
            raise ValueError(f"{path} has no column of weights")
        return replace(edges, weights=weights)
    table = Table(path, text, _ROLES, [source, target], delimiter, header, comments, skip_lines)
    ids, names = table.encode_names(table.name_columns)
    table.check_first_row(ids)
    if weight is None or isinstance(weight, bool):
        column = None if weight is False else _weight_column(table)
    else:
        column = table.find_column(weight, "weight")
    if weight is True and column is None:
        raise ValueError(f"{path} has no column of weights")
    weights = None if column is None else _read_weights(table, column, decimal)
    src, dst = np.ascontiguousarray(ids.T)
    return EdgeList(src, dst, weights, names)


def _read_weights(table: Table, column: int, decimal: str | None) -> NumpyArray:
    weights = table.read_floats(column, decimal)
    if not np.isfinite(weights).all():
        row = int(np.isfinite(weights).argmin())
        table.fail(
            row,
            f"the weight {table.cells[column][row].decode()!r} is not a finite number. "
            "Give weight=False to read none, or weight= another column",
        )
    return weights


def _weight_column(table: Table) -> int | None:
    headings = ["" if i in table.name_columns else x for i, x in enumerate(table.headings)]
    if (column := find_heading(headings, WEIGHT_HEADINGS)) is not None:
        return column
    column = find_heading(headings, _LIKE_A_WEIGHT)
    if column is None and not table.has_known_headings:
        column = max(table.name_columns) + 1
    if (
        column is None
        or column >= table.width
        or find_heading(headings[column:][:1], _LIKE_A_TIME) == 0
    ):
        return None
    return column if table.has_numbers(column) else None


def _read_matrix_market(path: FilePath, text: bytes) -> EdgeList:
    """Entry (i, j) is an edge from i to j, as a row `i j` of an edge list is."""
    text = (
        re.sub(rb"\A\s*%%?MatrixMarket", b"%%MatrixMarket", text, flags=re.IGNORECASE).rstrip()
        + b"\n"
    )
    try:
        rows, columns, entries, _, field, _ = scipy.io.mminfo(io.BytesIO(text))
        if max(rows, columns) > _MOST_DECLARED_NODES or entries > len(text) or field == "complex":
            raise ValueError(
                f"it must be real, and have at most {_MOST_DECLARED_NODES} rows and columns "
                f"and the entries that it declares, got {field}, {rows} x {columns} and {entries}"
            )
        # SciPy would read 0,5 as 0, and so too 0.5 among integers.
        body = re.sub(rb"(?m)^\s*%.*", b"", text)
        if odd := body.translate(None, b"0123456789+- \t\n" + b".eE" * (field != "integer")):
            raise ValueError(f"its {field} entries must be plain numbers, got {odd.decode()[0]!r}")
        matrix = scipy.sparse.coo_matrix(scipy.io.mmread(io.BytesIO(text)))
    except (ValueError, IndexError, OverflowError) as error:
        raise ValueError(f"{path} cannot be read as Matrix Market: {error}") from error
    names, first_column = [str(i + 1) for i in range(rows)], 0
    if rows != columns:
        names, first_column = (
            [f"row {i}" for i in names] + [f"column {i + 1}" for i in range(columns)],
            rows,
        )
    weights = None if field == "pattern" else matrix.data.astype(float)
    src, dst = matrix.row.astype(np.int64), matrix.col.astype(np.int64) + first_column
    return EdgeList(src, dst, weights, np.array(names, object))
