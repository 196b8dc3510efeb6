"""One spelling for each name, so that names match between files."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray
from mxdgl.io._tables.node_ids import clean, without_fraction

Names = Iterable[Any]
"""Text or whole numbers, one for each node."""


def as_text(value: Any) -> str:
    """The value as it is read from a cell of a file."""
    if isinstance(value, float | np.floating) and value.is_integer() and -(2**53) < value < 2**53:
        return str(int(value))
    return clean((value.decode() if isinstance(value, bytes) else str(value)).replace("\xa0", " "))


class KnownNames:
    """Names whose positions are the node ids. `origin` is what messages call them."""

    def __init__(self, names: Names, origin: str = "names=") -> None:
        import pandas as pd

        if isinstance(names, str | Set | Mapping) or not isinstance(names, Iterable):
            raise TypeError(f"{origin} must be a sequence of names, got {type(names).__name__}")
        values = list(names)
        if getattr(names, "ndim", 1) != 1 or not all(map(pd.api.types.is_scalar, values)):
            raise TypeError(
                f"{origin} must hold text or numbers. A pair of sequences needs bipartite=True"
            )
        if (is_missing := pd.isna(np.array(values, object))).any():
            raise ValueError(f"{origin} lacks a name at index {is_missing.argmax()}")
        self.names, self._origin = np.array(list(map(as_text, values)), object), origin
        self._index = pd.Index(self.names)
        if self._index.has_duplicates:
            twice = self.names[self._index.duplicated().argmax()]
            raise ValueError(f"{origin} must not repeat a name, but has {twice!r} twice")

    def find(self, names: NumpyArray) -> NumpyArray:
        """Each name's position, or -1. The name 7.0 stands for 7 where it is not there itself."""
        positions = self._index.get_indexer(names).astype(np.int64)
        if len(absent := np.flatnonzero(positions < 0)):
            plain = {without_fraction(name): i for i, name in enumerate(self.names)}
            positions[absent] = [plain.get(without_fraction(name), -1) for name in names[absent]]
        return positions

    def explain_unknown(self, name: str) -> str:
        """Points out a name that differs only in what spreadsheets change: zeros and case."""
        alike = (x for x in self.names if x.casefold().lstrip("0") == name.casefold().lstrip("0"))
        hint = next((f", which has {x!r}" for x in alike), "")
        return f"the name {name!r} is not in {self._origin}{hint}"
