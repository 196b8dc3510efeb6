"""The features of one type of node or edge."""

from collections.abc import Callable, Collection, Iterator, Mapping, MutableMapping, Sequence
from typing import Any, NamedTuple

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, shape_of
from mxdgl.dgl import _rows
from mxdgl.dgl.base import DGLError
from mxdgl.dgl.init import zero_initializer
from mxdgl.graph import host
from mxnet.ndarray import NDArray

Features = Mapping[str, NDArray]
Initializer = Callable[[tuple[int, ...], Any, mx.Context, slice], NDArray]


class Scheme(NamedTuple):
    """The shape of one row of a feature, and its type."""

    shape: tuple[int, ...]
    dtype: type


class _Selection(NamedTuple):
    """Rows that are gathered when they are first read. A subgraph seldom reads all features."""

    array: NDArray
    ids: NumpyArray


class Frame(MutableMapping[str, NDArray]):
    """Arrays by name, each with `size` rows. No method writes into an array."""

    def __init__(self, size: int, ctx: mx.Context, batch_sizes: NumpyArray | None = None) -> None:
        self.size, self.ctx = int(size), ctx
        self.batch_sizes = np.array([size]) if batch_sizes is None else batch_sizes
        """The number of rows in each graph of a batch."""
        self.initializers: dict[str | None, Initializer] = {None: zero_initializer}
        self._columns: dict[str, NDArray | _Selection] = {}

    def __getitem__(self, name: str) -> NDArray:
        if name not in self._columns:
            raise no_feature(name, self)
        if isinstance(column := self._columns[name], _Selection):
            column = self._columns[name] = _rows.gather(*column)
        return column

    def __setitem__(self, name: str, array: NDArray) -> None:
        self._columns[name] = self._checked(name, array, self.size)

    def __delitem__(self, name: str) -> None:
        del self._columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return repr(dict(self))

    def schemes(self) -> dict[str, Scheme]:
        arrays = {k: x.array if isinstance(x, _Selection) else x for k, x in self._columns.items()}
        return {name: Scheme(shape_of(x)[1:], x.dtype) for name, x in arrays.items()}

    def copy(self, *, with_features: bool = True) -> "Frame":
        """Another frame of the same arrays."""
        frame = self._blank(self.size, self.batch_sizes)
        frame._columns = dict(self._columns) if with_features else {}
        return frame

    def to(self, ctx: mx.Context) -> "Frame":
        frame = self.copy()
        frame.ctx, frame._columns = ctx, {name: host.move(x, ctx) for name, x in self.items()}
        return frame

    def take(self, ids: NumpyArray) -> "Frame":
        frame = self._blank(len(ids))
        for name, x in self._columns.items():
            is_selection = isinstance(x, _Selection)
            frame._columns[name] = _Selection(
                *((x.array, x.ids[ids]) if is_selection else (x, ids))
            )
        return frame

    def extended(self, count: int, features: Features | None) -> "Frame":
        """The frame with `count` more rows. The initializers fill in what either part lacks."""
        new = self.checked(features or {}, count)
        frame = self._blank(self.size + count)
        for name in [*self, *(name for name in new if name not in self)]:
            old = self[name] if name in self else self.initial(name, new[name], 0, self.size)
            added = new[name] if name in new else self.initial(name, old, self.size, frame.size)
            frame[name] = _rows.concat([old, self._fitting(name, added, old)])
        return frame

    def set_rows(self, ids: NumpyArray | None, features: Features) -> None:
        """Replaces the rows `ids`, or all, so that gradients reach old and new rows alike."""
        if ids is None:
            return self.update(self.checked(features))
        order = np.arange(self.size)
        order[ids] = np.arange(self.size, self.size + len(ids))
        results = {}
        for name, array in self.checked(features, len(ids)).items():
            old = self[name] if name in self else self.initial(name, array, 0, self.size)
            results[name] = _rows.gather(
                _rows.concat([old, self._fitting(name, array, old)]), order
            )
        self.update(results)

    def initial(self, name: str, like: NDArray, start: int, stop: int) -> NDArray:
        """The initializer's values for the rows from `start` to `stop` of a feature."""
        if start == stop:
            return _rows.full(0, like)
        initializer = self.initializers.get(name, self.initializers[None])
        return initializer(
            (stop - start, *like.shape[1:]), like.dtype, like.ctx, slice(start, stop)
        )

    def checked(self, features: Features, rows: int | None = None) -> dict[str, NDArray]:
        """`features`, which must be arrays on this device with `rows` rows, by default `size`."""
        rows = self.size if rows is None else rows
        return {name: self._checked(name, array, rows) for name, array in features.items()}

    def _blank(self, size: int, batch_sizes: NumpyArray | None = None) -> "Frame":
        frame = Frame(size, self.ctx, batch_sizes)
        frame.initializers = dict(self.initializers)
        return frame

    def _checked(self, name: str, array: NDArray, rows: int) -> NDArray:
        if not isinstance(array, NDArray):
            raise DGLError(f"the feature {name!r} must be an NDArray, got {type(array).__name__}")
        if (shape := shape_of(array))[:1] != (rows,):
            raise DGLError(f"the feature {name!r} must have {rows} rows, got shape {shape}")
        if (ctx := array.ctx) != self.ctx and "gpu" in (ctx.device_type, self.ctx.device_type):
            raise DGLError(f"the feature {name!r} is on {ctx}, but the graph is on {self.ctx}")
        return array

    @staticmethod
    def _fitting(name: str, new: NDArray, old: NDArray) -> NDArray:
        schemes = [Scheme(x.shape[1:], x.dtype) for x in (old, new)]
        if schemes[0] != schemes[1]:
            raise DGLError(f"the feature {name!r} has rows of {schemes[0]}, got {schemes[1]}")
        return new


def no_feature(name: str, names: Collection[str]) -> KeyError:
    return KeyError(f"there is no feature {name!r}, only {list(names)}")


def join_frames(
    frames: Sequence[Frame], names: Collection[str] | None, subject: str = "all parts"
) -> Frame:
    """The rows of all frames, with the features `names`, or else with all features.

    A frame without rows need not have them.
    """
    sizes = np.concatenate([frame.batch_sizes for frame in frames])
    joined, filled = frames[0]._blank(sizes.sum(), sizes), [x for x in frames if x.size] or frames
    schemes = [frame.schemes() for frame in filled]
    for name in {name: None for x in schemes for name in x} if names is None else names:
        if len(kinds := {x.get(name) for x in schemes}) > 1 or None in kinds:
            raise DGLError(f"{subject} must have the feature {name!r} alike, got {kinds}")
        joined[name] = _rows.concat([frame[name] for frame in filled])
    return joined
