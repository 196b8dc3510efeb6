"""OpenKE's files, whose first line counts the others. A triple is a head, a tail and a relation."""

import re

from mxdgl._storage import FilePath
from mxdgl.io._tables import (
    DelimitedTable,
    KnownNames,
    Table,
    TableSchema,
    TextOptions,
    read_bytes,
    to_text,
)

_COUNT_LINE = re.compile(rb"\s*?(\d+)[ \t]*(?=\s*\Z|\n\s*\d+[ \t]+\d+[ \t]+\d+[ \t]*(?:\n|\Z))")


def has_count_line(text: bytes) -> bool:
    """Whether the text starts with one integer, above a line of three."""
    return bool(_COUNT_LINE.match(text))


def open_id_triples(path: FilePath, text: bytes, schema: TableSchema) -> Table:
    count = _COUNT_LINE.match(text)
    assert count
    headed = text[: count.start(1)] + b"head tail relation" + text[count.end() :]
    table = DelimitedTable(path, headed, schema, TextOptions(delimiter=" "))
    _check_count(path, int(count[1]), len(table))
    return table


def read_id_names(path: FilePath, encoding: str | None) -> tuple[KnownNames, KnownNames]:
    """The ids that entity2id.txt or relation2id.txt lists, ascending, and their names."""
    lines = enumerate(to_text(path, read_bytes(path), encoding).decode().split("\n"), 1)
    rows = [(number, line.rsplit(maxsplit=1)) for number, line in lines if line.strip()]
    if rows and len(rows[0][1]) == 1 and rows[0][1][0].isdecimal():
        _check_count(path, int(rows.pop(0)[1][0]), len(rows))
    for number, fields in rows:
        if len(fields) != 2 or not fields[1].isdecimal():
            raise ValueError(f"{path}, line {number}: a name and its id are expected")
    pairs = sorted((int(id_), name) for _, (name, id_) in rows)
    ids, names = ([pair[i] for pair in pairs] for i in (0, 1))
    return KnownNames(ids, str(path)), KnownNames(names, str(path))


def _check_count(path: FilePath, declared: int, count: int) -> None:
    if declared != count:
        raise ValueError(
            f"{path} starts with the count {declared}, as OpenKE's files do, but has {count} rows"
        )
