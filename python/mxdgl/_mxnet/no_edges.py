"""Runs a block on a graph without edges.

Many built-ins mishandle an array of no rows: Dense, Activation and LayerNorm fail, BatchNorm learns
NaN, and reshape may divide by zero. But there is nothing in such an array to compute. So the block
runs as a copy of its trace in which each empty array is a constant, and its producers are dropped.
"""

import contextlib
import functools
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import shape_of
from mxdgl._mxnet.dict_arguments import regroup
from mxdgl._mxnet.dlpack import count_entries
from mxdgl._mxnet.error_hints import add_no_edges_hint
from mxdgl._mxnet.gluon import is_deferred, is_hybridized
from mxdgl._mxnet.nested import leaves, map_arrays, sorted_keys
from mxdgl._mxnet.numpy_mode import in_current_mode
from mxdgl._mxnet.reentrant import trace_for_export, tracing
from mxdgl._mxnet.shapes import TracedCall
from mxdgl._mxnet.traces import Entry, Trace
from mxnet.base import _LIB

_MAX_KEPT = 32


def has_no_edges(array: object) -> bool:
    return isinstance(array, mx.nd.sparse.CSRNDArray) and not count_entries(array)


def call(forward: Callable[..., Any], block: mx.gluon.HybridBlock, args: Sequence[Any]) -> Any:
    """`forward(block, *args)`, where one of `args` has no edges."""
    with tracing:
        pruned = _pruned(block, args)
    if pruned:
        return pruned(args)
    try:
        result = forward(block, *args)
        map_arrays(mx.nd.NDArray.wait_to_read, result)  # Some of the errors come late.
    except mx.MXNetError as error:
        add_no_edges_hint(error)
        raise
    return result


class _Pruned:
    """Runs a pruned trace on the arguments of its block."""

    def __init__(self, symbol: mx.sym.Symbol, traced: TracedCall, out_format: Any) -> None:
        # Without inlining, a backward pass through any output reaches every input.
        self._op = mx.nd.CachedOp(symbol, [("inline_limit", 0)])
        self._names, self._out_format = symbol.list_inputs(), out_format
        self._data_names, self._parameters = list(traced.data), traced.parameters

    def __call__(self, args: Sequence[Any]) -> Any:
        data = dict(zip(self._data_names, arrays := leaves(args), strict=True))
        ctx = arrays[0].ctx
        inputs = [data[x] if x in data else self._parameters[x].data(ctx) for x in self._names]
        if mx.autograd.is_recording():
            _allow_empty_gradients()
        with tracing, mx.np_shape(True):
            outputs = leaves(self._op(*inputs))
        return in_current_mode(regroup(outputs, self._out_format))


_kept = weakref.WeakKeyDictionary[mx.gluon.HybridBlock, dict[Hashable, _Pruned | None]]()


def _pruned(block: mx.gluon.HybridBlock, args: Sequence[Any]) -> _Pruned | None:
    """None if the block makes no empty array or cannot be traced, and so runs as usual."""
    trace_for_export(block, *args)
    kind = block._cached_op, getattr(block, "_options", None), _describe(args, [0])
    kept = _kept.setdefault(block, {})
    if kind in kept:
        return kept[kind]
    if len(kept) == _MAX_KEPT:
        kept.clear()
    try:
        with _trace_of(block, args) as traced:
            symbol = _prune(traced)
            result = None if symbol is None else _Pruned(symbol, traced, block._out_format)
    except Exception:
        return None  # If the call itself is wrong, the usual way says so.
    if is_hybridized(block) or result is None:  # Any other block may compute something new next.
        kept[kind] = result
    return result


def _describe(value: Any, lengths: list[int]) -> Hashable:
    """The cache key of a pruned trace.

    It holds the arguments' structure, types and widths, which graphs are empty, and which numbers
    of nodes are equal.
    """
    if isinstance(value, list | tuple):
        return tuple(_describe(item, lengths) for item in value)
    if isinstance(value, Mapping):
        return tuple((key, _describe(value[key], lengths)) for key in sorted_keys(value))
    if not isinstance(value, mx.nd.NDArray):
        return type(value).__name__
    shape, node_axes = shape_of(value), 2 if value.stype == "csr" else 1
    lengths += shape[:node_axes]
    equals = tuple(map(lengths.index, shape[:node_axes]))
    return value.dtype, has_no_edges(value), equals, shape[node_axes:]


@contextlib.contextmanager
def _trace_of(block: mx.gluon.HybridBlock, args: Sequence[Any]) -> Iterator[TracedCall]:
    """A block that is not hybridized is traced anew, and is left without the trace."""
    if is_hybridized(block):
        yield TracedCall(block, args)
        return
    block._clear_cached_op()
    try:
        traced = TracedCall(block, args)
        if any(map(is_deferred, traced.parameters.values())):
            block.infer_shape(*args)
            for parameter in traced.parameters.values():
                parameter._finish_deferred_init()
        if leaves(args)[0].ctx.device_type != "gpu":  # Only there does AMP narrow an NDArray.
            traced.symbol = mx.sym.load_json(traced.symbol.tojson(remove_amp_cast=True))
        yield traced
    finally:
        block._clear_cached_op()


def _prune(traced: TracedCall) -> mx.sym.Symbol | None:
    trace, arrays = Trace(traced.symbol), traced.arrays()
    uses = [entry for node in trace.nodes for entry in node["inputs"]] + trace.outputs
    # A graph without sources is empty too, but its operators still make rows for its destinations.
    graphs = {x[0] for name, x in trace.variables().items() if has_no_edges(arrays.get(name))}
    uses = [entry for entry in uses if entry[0] not in graphs]
    if not (empty := _empty_shapes(traced, uses)):
        return None
    whole = trace.to_symbol(uses)
    types = whole.infer_type_partial(**{x: arrays[x].dtype for x in whole.list_arguments()})[1]
    for i, shape in empty.items():
        uses[i][:] = trace.add("_zeros", shape=shape, dtype=np.dtype(types[i]).name)

    # An input that is no longer used would keep an old gradient. An extra output gives it zeros.
    needed = set(trace.to_symbol().list_inputs())
    extras = [
        trace.add("zeros_like", entry)
        for name, entry in trace.variables().items()
        if name not in needed and arrays[name].stype == "default"
    ]
    return trace.to_symbol(trace.outputs + extras)


def _empty_shapes(traced: TracedCall, entries: list[Entry]) -> dict[int, tuple[int, ...]]:
    """The shapes of the empty ones of `entries`, extrapolated from those for 2 and 4 edges."""
    at_2, at_4 = (traced.infer(stand_in, entries)[1] for stand_in in (2, 4))
    shapes = {
        i: tuple(max(2 * a - b, 0) for a, b in zip(small, large, strict=True))
        for i, (small, large) in enumerate(zip(at_2, at_4, strict=True))
        if small and min(small) > 0
    }
    return {i: shape for i, shape in shapes.items() if 0 in shape}


@functools.cache
def _allow_empty_gradients() -> None:
    """From now on, backward passes run in np_shape mode. That changes none without empty arrays."""
    backward = _LIB.MXAutogradBackwardEx  # Every way to start a pass ends in this function.

    def wrapped(*args: Any) -> int:
        with mx.np_shape(True):
            return backward(*args)

    _LIB.MXAutogradBackwardEx = wrapped
