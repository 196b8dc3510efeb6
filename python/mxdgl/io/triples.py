"""Knowledge graphs: a head, a relation and a tail on each line."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl._storage import FilePath
from mxdgl.io._tables import Table, endpoint_headings, read_text

_SPLITS = ("train", "valid", "test")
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
    """The name of each id. They are numbered as they first appear, in train, valid and test."""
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
    path: FilePath,
    *,
    head: str | int | None = None,
    relation: str | int | None = None,
    tail: str | int | None = None,
    delimiter: str | None = None,
    header: bool | None = None,
    comments: str | None = None,
    skip_lines: int = 0,
    encoding: str | None = None,
) -> KnowledgeGraph:
    """Reads a folder's train.txt, with valid.txt and test.txt if it has them, or one file as train.

    Names stay text. The files may be any delimited text that `read_edges` takes, with its options.
    """
    import pandas as pd

    files = (
        [_find(Path(path), split) for split in _SPLITS]
        if Path(path).is_dir()
        else [path, None, None]
    )
    if files[0] is None:
        raise FileNotFoundError(f"{path} has no train.txt")
    ends, kinds = [], []
    for file in files:
        text = b"" if file is None else read_text(file, encoding)
        options = [head, relation, tail] if text else [None] * 3
        table = Table(file or path, text, _ROLES, options, delimiter, header, comments, skip_lines)
        entity_ids, entity_names = table.encode_names(table.name_columns[::2])
        relation_ids, relation_names = table.encode_names(table.name_columns[1:2])
        table.check_first_row(entity_ids, relation_ids)
        ends.append(entity_names[entity_ids])
        kinds.append(relation_names[relation_ids])
    (pairs, entities), (middles, relations) = (
        pd.factorize(np.vstack(x).ravel()) for x in (ends, kinds)
    )
    triples = np.c_[pairs[::2], middles, pairs[1::2]].astype(np.int64)
    return KnowledgeGraph(
        entities.tolist(),
        relations.tolist(),
        *np.split(triples, np.cumsum([len(x) for x in ends[:-1]])),
    )


def _find(folder: Path, split: str) -> FilePath | None:
    names = (f"{split}.{kind}{packed}" for kind in ("txt", "tsv", "csv") for packed in ("", ".gz"))
    return next((folder / name for name in names if (folder / name).exists()), None)
