"""Edge lists, from tables and from the graph formats."""

from dataclasses import dataclass, replace
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.graph import Graph, build
from mxdgl.io import _formats, _sanity_checks, _tables
from mxdgl.io._edge_columns import ENDS, EdgeSchema, read_weights
from mxdgl.io._formats import Format, Input, Source
from mxdgl.io._tables import Column, Columns, KnownNames, Names, Table, TextOptions, as_columns
from mxdgl.io._warn import warn

_Sides = list[KnownNames | None]
"""The given names of all nodes, or those of the sources and those of the destinations."""


@dataclass(frozen=True)
class EdgeList:
    """Edge i is the table's i-th row, and runs from `src[i]` to `dst[i]`."""

    src: NumpyArray
    dst: NumpyArray
    weights: NumpyArray | None
    """float64, if the file has any."""
    names: Any
    """An array of each node id's name, as text. If bipartite, the pair of both sides' arrays."""
    features: NumpyArray | None = None
    """float32, with a row for each edge."""
    times: NumpyArray | None = None
    """int64, float64 or datetime64[ns]."""

    @property
    def src_names(self) -> NumpyArray:
        """The name of each id in `src`."""
        return self.names[0] if self._is_bipartite else self.names

    @property
    def dst_names(self) -> NumpyArray:
        """The name of each id in `dst`."""
        return self.names[1] if self._is_bipartite else self.names

    @property
    def _is_bipartite(self) -> bool:
        return isinstance(self.names, tuple) and not all(map(np.isscalar, self.names))

    def graph(self, *, weighted: bool = False, ctx: mx.Context | None = None) -> Graph:
        """The graph in which edge i has the id i or, if `weighted`, holds its float32 weight."""
        if weighted and self.weights is None:
            raise ValueError("graph: the file has no weights")
        has_rows = self.times is not None or self.features is not None
        if weighted and has_rows and (np.diff(self.dst) < 0).any():
            warn(
                "graph: a weighted graph numbers its edges by destination, so its edge ids do not "
                "index times and features. Use graph(), and pass the weights as edge data"
            )
        values = np.asarray(self.weights, np.float32) if weighted else None
        shape = len(self.dst_names), len(self.src_names)
        return Graph(build(self.src, self.dst, values, shape, ctx, "graph"))


def read_edges(
    path: Input,
    *,
    source: Column | None = None,
    target: Column | None = None,
    weight: Column | bool | None = None,
    bipartite: bool | None = None,
    names: Names | None = None,
    features: Columns | None = None,
    time: Column | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    comments: str | None = None,
    skip_lines: int = 0,
    encoding: str | None = None,
) -> EdgeList:
    """Reads a table of edges, or a Matrix Market, GraphML, GML, Pajek or N-Triples file.

    No option is needed unless the file is ambiguous, and then the error names the one to give.

    Args:
        path: The file, which may be Parquet or gzipped, or a pandas DataFrame.
        source: A column, by its heading or its number from 0.
        target: Likewise.
        weight: Likewise, or False for none.
        bipartite: Whether sources and targets are different kinds of node, each with its own ids.
            By default they are not, with a warning if the file suggests that they are.
        names: Every node's name, in the order of the ids to give them. If `bipartite`, a pair for
            the sources and the targets, either of which may be None.
        features: A column of numbers, or several, to read as `features`.
        time: A column of numbers or ISO 8601 dates, to read as `times`.
        delimiter: Such as ';' or '::'. A space stands for any run of spaces and tabs.
        header: Whether the first row is one.
        decimal: '.' or ',', in numbers.
        comments: The characters that start a comment line.
        skip_lines: How many lines at the top to pass over.
        encoding: Python's name for it.
    """
    options, sides = TextOptions(delimiter, header, comments, skip_lines), _sides(names, bipartite)
    values = {
        "weight": as_columns(None if isinstance(weight, bool) else weight),
        "features": as_columns(features),
        "time": as_columns(time),
    }
    schema = EdgeSchema(ENDS, [source, target], values, bool(bipartite))
    file = _formats.load(path, encoding)

    if file.format is Format.MATRIX_MARKET:
        if options != TextOptions() or decimal or not schema.is_guessed or any(values.values()):
            raise ValueError(
                f"{file.path} is Matrix Market, whose only options are bipartite=, names=, "
                "encoding= and weight=False"
            )
        edges = _read_matrix(file, sides, weight)
    else:
        if file.format in _formats.NETWORK_FORMATS:
            file, sides = _unpack_network(file, sides)
        table = _open_table(file, schema, options, reads_values=weight is not False)
        ids, node_names = _number_nodes(table, sides)
        if bipartite is None:
            _sanity_checks.check_one_kind(table, file.text, ids, node_names)
        src, dst = np.ascontiguousarray(ids.T)
        weights = None if weight is False else read_weights(table, weight is True, decimal)
        edges = _with_values(EdgeList(src, dst, weights, node_names), table, decimal)
    if not len(edges.src):
        warn(f"{file.path} has no edges")
    return edges


def _sides(names: Names | None, bipartite: bool | None) -> _Sides:
    given = [names]
    if bipartite:
        given = [None, None] if names is None else list(names)
        if len(given) != 2 or any(map(np.isscalar, given)):
            raise TypeError(
                "with bipartite=True, names= must be a pair: (source names, target names)"
            )
    return [None if side is None else KnownNames(side) for side in given]


def _open_table(
    file: Source, schema: EdgeSchema, options: TextOptions, reads_values: bool
) -> Table:
    if _tables.has_attributes(file.text):
        # The options may name attributes, which are no columns yet.
        ends = _formats.open_table(file, replace(schema, values={}), options)
        if (reads_values or any(schema.values.values())) and _tables.ends_in_attributes(ends):
            return _tables.expand_attributes(ends, schema)
    table = _formats.open_table(file, schema, options)
    _sanity_checks.check_target_column(table)
    if options.header is None and file.format is Format.TEXT:
        _sanity_checks.check_size_line(table)
    return table


def _number_nodes(table: Table, sides: _Sides) -> tuple[NumpyArray, Any]:
    """An (edges, 2) array of node ids, and the `names` of an `EdgeList`."""
    groups = [table.name_columns] if len(sides) == 1 else [[i] for i in table.name_columns]
    ids, names = map(list, zip(*map(table.encode_names, groups), strict=True))
    table.check_first_row(*ids)
    for i, known in enumerate(sides):
        if known:
            ids[i], names[i] = table.renumber(ids[i], names[i], known), known.names
    return (ids[0], names[0]) if len(sides) == 1 else (np.hstack(ids), tuple(names))


def _with_values(edges: EdgeList, table: Table, decimal: str | None) -> EdgeList:
    features, time = table.value_columns["features"], table.given_column("time")
    return replace(
        edges,
        features=_tables.read_features(table, features, decimal) if features else None,
        times=None if time is None else _tables.read_times(table, time, decimal),
    )


def _unpack_network(file: Source, sides: _Sides) -> tuple[Source, _Sides]:
    """The file's table of edges, and the names to number by: the given ones, or else its own."""
    network = _formats.read_network(file)
    if len(sides) == 2 and not network.is_directed:
        raise ValueError(
            f"{file.path} is undirected, so it does not say which side is the sources. Leave out "
            "bipartite=True: the file's nodes are distinct already"
        )
    if sides == [None]:
        sides = [KnownNames(network.nodes.iloc[:, 0], f"the nodes of {file.path}")]
    return replace(file, text=b"", frame=network.edges), sides


def _read_matrix(file: Source, sides: _Sides, weight: Column | bool | None) -> EdgeList:
    """Entry (i, j) is an edge from i to j, as a row `i j` of an edge list is."""
    matrix, has_values = _formats.read_matrix_market(file.path, file.text)
    if weight and not has_values:
        raise ValueError(f"{file.path} has no column of weights")
    weights = matrix.data.astype(float) if has_values and weight is not False else None
    src, dst = matrix.row.astype(np.int64), matrix.col.astype(np.int64)
    rows, columns = (np.array([str(i + 1) for i in range(n)], object) for n in matrix.shape)
    if len(sides) == 1 and len(rows) != len(columns):
        dst += len(rows)
        rows = columns = np.concatenate(["row " + rows, "column " + columns])

    def renumber(ids: NumpyArray, own: NumpyArray, known: KnownNames | None) -> Any:
        if not known:
            return ids, own
        positions = known.find(own)[ids]
        if (positions < 0).any():
            raise ValueError(f"{file.path}: {known.explain_unknown(own[ids[positions.argmin()]])}")
        return positions, known.names

    (src, rows), (dst, columns) = renumber(src, rows, sides[0]), renumber(dst, columns, sides[-1])
    return EdgeList(src, dst, weights, rows if len(sides) == 1 else (rows, columns))
