"""Knowledge graphs: a head, a relation and a tail on each line."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io import _formats
from mxdgl.io._formats import Format, Input
from mxdgl.io._sanity_checks import check_relation_column
from mxdgl.io._tables import Column, KnownNames, Table, TableSchema, TextOptions, endpoint_headings
from mxdgl.io._warn import warn

_Encoded = tuple[NumpyArray, NumpyArray]
"""A file's own ids, and the name of each."""

_SPLITS = ("train", "valid", "test")
_SUFFIXES = ("txt", "tsv", "csv", "parquet", "nt")
_ROLES = {
    "head": endpoint_headings("head|subject|source|src", "from", "h|s", "1"),
    "relation": [
        "(relation|relationship|rel|predicate|property) ?(type|id|name)?",
        "(edge ?)?type|label|interaction|r|p",
    ],
    "tail": endpoint_headings("tail|object|target|dst", "to", "t|o", "2"),
}


@dataclass(frozen=True)
class KnowledgeGraph:
    """Each split is an (n, 3) int64 array of head, relation and tail ids, in the file's order."""

    entities: list[str]
    """The name of each id. Ids follow first appearance, or OpenKE's lists of them."""
    relations: list[str]
    train: NumpyArray
    valid: NumpyArray
    test: NumpyArray

    @property
    def triples(self) -> NumpyArray:
        """All three splits, which is what a filtered evaluation takes as known."""
        return np.vstack([self.train, self.valid, self.test])

    @property
    def unseen_entities(self) -> NumpyArray:
        """The ids that are in no training triple, so that a model can learn nothing of them."""
        return np.setdiff1d(np.arange(len(self.entities)), self.train[:, [0, 2]])


def read_triples(
    path: Input,
    *,
    head: Column | None = None,
    relation: Column | None = None,
    tail: Column | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    comments: str | None = None,
    skip_lines: int = 0,
    encoding: str | None = None,
) -> KnowledgeGraph:
    """Reads a folder's train.txt, with valid.txt and test.txt if it has them, or one file as train.

    Names stay text. The files may be any table that `read_edges` takes, with its options, or
    N-Triples, or OpenKE's. `path` may also be a pandas DataFrame.
    """
    schema = TableSchema(_ROLES, [head, relation, tail])
    options = TextOptions(delimiter, header, comments, skip_lines)
    files, id_files = [path, None, None], [None, None]
    if isinstance(path, str | PathLike) and Path(path).is_dir():
        files, id_files = _find_files(Path(path))
    tables = [None if x is None else _open_table(x, encoding, schema, options) for x in files]
    if tables[0]:
        check_relation_column(tables[0])

    lists = [None if x is None else _formats.read_id_names(x, encoding) for x in id_files]
    ends: list[_Encoded] = []
    kinds: list[_Encoded] = []
    for table in filter(None, tables):
        encoded = [table.encode_names(table.name_columns[i]) for i in (np.s_[::2], np.s_[1:2])]
        table.check_first_row(*(ids for ids, _ in encoded))
        for rows, (ids, names), listed in zip((ends, kinds), encoded, lists, strict=True):
            rows.append((table.renumber(ids, names, listed[0]) if listed else ids, names))
    (pairs, entities), (middles, relations) = map(_number, (ends, kinds), lists)
    triples = np.c_[pairs[::2], middles, pairs[1::2]].astype(np.int64)
    sizes = [len(table or ()) for table in tables]
    return KnowledgeGraph(entities, relations, *np.split(triples, np.cumsum(sizes[:-1])))


def _find_files(folder: Path) -> tuple[list[Any], list[Any]]:
    """The file of each split, and OpenKE's lists of entities and of relations. None if absent."""

    def find(stem: str) -> Path | None:
        paths = (folder / f"{stem}.{kind}{packed}" for kind in _SUFFIXES for packed in ("", ".gz"))
        return next(filter(Path.exists, paths), None)

    if find("train"):
        return [find(split) for split in _SPLITS], [None, None]
    if find("train2id"):
        return [find(f"{split}2id") for split in _SPLITS], [find("entity2id"), find("relation2id")]
    raise FileNotFoundError(f"{folder} has no train.txt, and no train2id.txt")


def _open_table(
    path: Input, encoding: str | None, schema: TableSchema, options: TextOptions
) -> Table | None:
    """None if there are no triples."""
    file = _formats.load(path, encoding)
    if file.format is Format.TEXT and schema.is_guessed and _formats.has_count_line(file.text):
        file = replace(file, format=Format.OPENKE)
    is_empty = file.format is Format.TEXT and not file.text
    if is_empty or not (table := _formats.open_table(file, schema, options)):
        warn(f"{file.path} has no triples")
        return None
    return table


def _number(
    splits: list[_Encoded], listed: tuple[KnownNames, KnownNames] | None
) -> tuple[NumpyArray, list[str]]:
    """The ids in all splits, and their names. With OpenKE's list, the ids are final already."""
    import pandas as pd

    if not splits:
        return np.empty(0, np.int64), listed[1].names.tolist() if listed else []
    if listed:
        return np.concatenate([ids.ravel() for ids, _ in splits]), listed[1].names.tolist()
    # Only the distinct names are hashed as text, since that is far slower than hashing integers.
    codes, names = pd.factorize(np.concatenate([own for _, own in splits]))
    tables = np.split(codes, np.cumsum([len(own) for _, own in splits]))
    cells = [table[ids.ravel()] for table, (ids, _) in zip(tables, splits, strict=False)]
    ids, order = pd.factorize(np.concatenate(cells))
    return ids, names[order].tolist()
