"""Tables of nodes: features and labels, keyed by name."""

import re
from dataclasses import dataclass, replace

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io import _formats, _node_columns, _tables
from mxdgl.io._formats import Format, Input
from mxdgl.io._tables import (
    TOTALS,
    Column,
    Columns,
    KnownNames,
    Names,
    Table,
    TableSchema,
    TextOptions,
    as_columns,
    is_number,
)
from mxdgl.io._warn import warn


@dataclass(frozen=True)
class NodeTable:
    """Row i of each array belongs to the node `names[i]`."""

    names: NumpyArray
    """As text. Given to `read_edges`, they number the nodes of the edges in the same way."""
    features: NumpyArray | None
    """float32, with a column for each of `feature_names`."""
    feature_names: list[str]
    labels: NumpyArray | None
    """int64 indices into `classes`, with -1 for none. For regression, float32 with NaN."""
    classes: NumpyArray
    """The distinct labels, ascending. It is empty for regression, and without labels."""


def read_nodes(
    path: Input,
    *,
    name: Column | None = None,
    features: Columns | None = None,
    label: Column | bool | None = None,
    names: Names | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    comments: str | None = None,
    skip_lines: int = 0,
    encoding: str | None = None,
) -> NodeTable:
    """Reads a table with a row for each node, or the nodes of a GraphML, GML or Pajek file.

    The options from `delimiter` on are those of `read_edges`.

    Args:
        path: The file, which may be Parquet or gzipped, or a pandas DataFrame.
        name: The column of names, by its heading or its number from 0. The default is one headed
            such as Id or Name, or else the first.
        features: A column, or a list of them. The default is every other column of numbers.
        label: A column, or False for none. The default is one headed Label, Class or Target.
        names: Every node's name, in the order to give the rows. The default is the file's order.
    """
    known = None if names is None else KnownNames(names)
    values = {
        "features": as_columns(features),
        "label": as_columns(None if isinstance(label, bool) else label),
    }
    options = TextOptions(delimiter, header, comments, skip_lines)
    table = _open_table(
        path, encoding, _node_columns.NodeSchema({"name": []}, [name], values), options
    )
    ids, own_names = _read_names(table)
    _node_columns.check_index(table)

    label_column = None if label is False else _node_columns.find_label_column(table, label is True)
    columns = table.value_columns["features"]
    if features is None:
        columns = _node_columns.find_feature_columns(table, label_column)
    labels, classes = None, np.empty(0, np.int64)
    if label_column is not None:
        labels, classes = _tables.read_labels(table, label_column, decimal)
    nodes = NodeTable(
        own_names[ids[:, 0]],
        _tables.read_features(table, columns, decimal) if columns else None,
        [table.headings[i] if i < len(table.headings) else str(i) for i in columns],
        labels,
        classes,
    )
    return _reorder(nodes, table, ids, own_names, known) if known else nodes


def _open_table(
    path: Input, encoding: str | None, schema: TableSchema, options: TextOptions
) -> Table:
    file = _formats.load(path, encoding)
    if file.format in _formats.NETWORK_FORMATS:
        file = replace(file, frame=_formats.read_network(file).nodes)
    elif file.format in (Format.N_TRIPLES, Format.OPENKE):
        raise ValueError(f"{file.path} is {file.format.value}, which read_triples takes")
    elif file.frame is not None:
        file = replace(file, frame=_node_columns.with_index(file.frame))
    table = _formats.open_table(file, schema, options)
    if not len(table):
        warn(f"{file.path} has no nodes")
    elif options.header is None and file.format is Format.TEXT and not table.headings:
        _node_columns.check_first_row(table)
    return table


def _read_names(table: Table) -> tuple[NumpyArray, NumpyArray]:
    ids, names = table.encode_names(table.name_columns)
    place, is_guessed = table.describe(table.name_columns[0]), table.schema.is_guessed
    advice = ". Give name= if the names are in another column" * is_guessed
    if len(names) < len(ids):
        first_rows = np.unique(ids, return_index=True)[1][ids[:, 0]]
        row = int((first_rows != np.arange(len(ids))).argmax())
        earlier = table.locate(first_rows[row]).removeprefix(f"{table.path}, ")
        table.fail(row, f"the name {names[ids[row, 0]]!r} in {place} repeats {earlier}{advice}")
    if is_guessed and len(names) and all(map(is_number, names)):
        for name in filter(re.compile(r"[.,]\d*[1-9]").search, names):
            row = (names == name)[ids[:, 0]].argmax()
            table.fail(row, f"{name!r} in {place} looks like no name. Give name= the names' column")
    if len(ids) > 2 and TOTALS.fullmatch(last := names[ids[-1, 0]]):
        warn(
            f"{table.locate(len(ids) - 1)}: {last!r} is read as a node, but may be a row of totals"
        )
    return ids, names


def _reorder(
    nodes: NodeTable, table: Table, ids: NumpyArray, names: NumpyArray, known: KnownNames
) -> NodeTable:
    positions = table.renumber(ids, names, known)[:, 0]
    rows = np.full(len(known.names), -1)
    rows[positions] = np.arange(len(positions))
    if (is_hidden := rows[positions] != np.arange(len(positions))).any():  # As 7 is by 7.0.
        table.fail(is_hidden.argmax(), f"a later row repeats {nodes.names[is_hidden.argmax()]!r}")
    # Labels are often known for only some nodes, but features cannot be made up.
    if (rows < 0).any() and (nodes.features is not None or nodes.labels is None):
        raise ValueError(
            f"{table.path} has no row for {(rows < 0).sum()} of the nodes in names=, "
            f"such as {known.names[rows.argmin()]!r}"
        )
    labels = nodes.labels
    if labels is not None:
        no_label = np.array([np.nan if labels.dtype.kind == "f" else -1], labels.dtype)
        labels = np.concatenate([labels, no_label])[rows]
    features = None if nodes.features is None else nodes.features[rows]
    return replace(nodes, names=known.names, features=features, labels=labels)
