"""Knowledge graphs: a head, a relation and a tail on each line."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray

_SPLITS = ("train", "valid", "test")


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


def read_triples(path: str | os.PathLike[str]) -> KnowledgeGraph:
    """Reads a folder's train.txt, with valid.txt and test.txt if it has them, or one file as train.

    Fields are separated by tabs or, in a file without any, by spaces. Names stay text.
    """
    path = Path(path)
    files = [path / f"{split}.txt" for split in _SPLITS] if path.is_dir() else [path]
    entities: dict[str, int] = {}
    relations: dict[str, int] = {}
    splits = [np.empty((0, 3), np.int64)] * len(_SPLITS)
    for i, file in enumerate(files):
        if i == 0 or file.exists():
            ids = [
                names.setdefault(name, len(names))
                for row in _read_rows(file)
                for names, name in zip((entities, relations, entities), row, strict=True)
            ]
            splits[i] = np.array(ids, np.int64).reshape(-1, 3)
    return KnowledgeGraph(list(entities), list(relations), *splits)


def _read_rows(file: Path) -> list[list[str]]:
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{file} must be UTF-8: {error}") from error
    separator, rows = "\t" if "\t" in text else None, []
    for number, line in enumerate(text.split("\n"), 1):
        fields = [field.strip() for field in line.strip().split(separator)]
        if len(fields) == 3 and all(fields):
            rows.append(fields)
        elif any(fields):
            raise ValueError(
                f"{file}, line {number}: expected a head, a relation and a tail, got {line!r}"
            )
    return rows
