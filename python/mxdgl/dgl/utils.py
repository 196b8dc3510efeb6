"""Helpers for writing layers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from mxdgl._mxnet.arrays import NumpyArray, from_numpy
from mxdgl.dgl._graph.core import GraphCore
from mxdgl.dgl._ids import read_ids
from mxdgl.dgl._rows import first_rows
from mxdgl.dgl.base import DGLError
from mxdgl.runtime import get_num_threads as get_num_threads
from mxdgl.runtime import set_num_threads as set_num_threads
from mxnet.ndarray import NDArray


def expand_as_pair(input_: Any, g: GraphCore | None = None) -> tuple[Any, Any]:
    """The sources' and the destinations' features or sizes, from a pair or from one for both.

    In a block, the destinations are the first sources.
    """
    if isinstance(input_, tuple):
        sources, destinations = input_
        return sources, destinations
    if not (isinstance(g, GraphCore) and g.is_block):
        return input_, input_
    if not isinstance(input_, Mapping):
        return input_, first_rows(input_, g.num_dst_nodes())
    counts = {ntype: g.num_dst_nodes(ntype) for ntype in g.dsttypes}
    return input_, {key: first_rows(x, counts.get(key, 0)) for key, x in input_.items()}


def check_eq_shape(input_: Any) -> None:
    """Refuses a pair of features whose rows differ in shape."""
    sources, destinations = (x.shape[1:] for x in expand_as_pair(input_))
    if sources != destinations:
        raise DGLError(
            f"sources and destinations must have rows alike, got {sources} and {destinations}"
        )


def apply_each(data: Any, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`fn` of each value of a dict or item of a list, or else of `data` itself."""
    if isinstance(data, Mapping):
        return {key: fn(value, *args, **kwargs) for key, value in data.items()}
    if isinstance(data, Sequence) and not isinstance(data, str):
        return [fn(item, *args, **kwargs) for item in data]
    return fn(data, *args, **kwargs)


def recursive_apply(data: Any, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`apply_each` through dicts and lists of any depth."""
    if isinstance(data, Mapping | Sequence) and not isinstance(data, str):
        return apply_each(data, recursive_apply, fn, *args, **kwargs)
    return fn(data, *args, **kwargs)


class Index:
    """A vector of ids."""

    def __init__(self, data: Any, dtype: str = "int64") -> None:
        self._ids = read_ids(data, "an index", None).astype(dtype)

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[int]:
        return iter(self._ids.tolist())

    def tonumpy(self) -> NumpyArray:
        return self._ids

    def tousertensor(self, ctx: Any = None) -> NDArray:
        return from_numpy(self._ids, ctx)


def toindex(data: Any, dtype: str = "int64") -> Index:
    """An `Index` of ids in any form."""
    return data if isinstance(data, Index) else Index(data, dtype)
