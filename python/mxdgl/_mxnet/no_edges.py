"""Runs a block on a graph without edges.

Many built-ins mishandle an array of no rows: Dense, Activation and LayerNorm fail, BatchNorm learns
NaN, and reshape may divide by zero. But there is nothing in such an array to compute. So the block
runs as a copy of its trace in which each empty array is a constant, and its makers are left out.
"""

import functools
import weakref
from collections.abc import Hashable, Sequence
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import leaves, shape_of
from mxdgl._mxnet.dlpack import count_entries
from mxdgl._mxnet.gluon import is_deferred, is_hybridized
from mxdgl._mxnet.numpy_mode import in_current_mode
from mxdgl._mxnet.reentrant import tracing
from mxdgl._mxnet.shapes import TracedCall
from mxdgl._mxnet.skipped_calls import trace_for_export
from mxdgl._mxnet.traces import Entry, Trace
from mxnet.base import _LIB
from mxnet.gluon.block import _regroup

_CURE = (
    "\nThe graph has no edges, and many of MXNet's own operators refuse an array of no rows. They "
    "are skipped in a hybridized block, and in a subclass of mxdgl.nn.GraphLayer that could be "
    "hybridized. Compute on edges in one of those."
)
_MAX_KEPT = 32


def has_no_edges(array: object) -> bool:
    return isinstance(array, mx.nd.sparse.CSRNDArray) and not count_entries(array)


def name_the_cure(error: mx.MXNetError, args: Sequence[Any]) -> None:
    """Adds it to the error of a call that ran as usual on an `mxdgl.Graph` without edges."""
    if _CURE not in str(error) and any(getattr(x, "num_edges", None) == 0 for x in leaves(args)):
        error.args = (str(error).rstrip() + _CURE,)


class Pruned:
    """Runs a pruned trace on the arguments of its block."""

    def __init__(self, symbol: mx.sym.Symbol, call: TracedCall, out_format: Any) -> None:
        # Without inlining, a backward pass through any output reaches every input.
        self._op = mx.nd.CachedOp(symbol, [("inline_limit", 0)])
        self._names, self._out_format = symbol.list_inputs(), out_format
        self._data_names, self._parameters = list(call.data), call.parameters

    def __call__(self, args: Sequence[Any]) -> Any:
        data = dict(zip(self._data_names, arrays := leaves(args), strict=True))
        ctx = arrays[0].ctx
        inputs = [data[x] if x in data else self._parameters[x].data(ctx) for x in self._names]
        if mx.autograd.is_recording():
            _allow_empty_gradients()
        with tracing, mx.np_shape(True):
            outputs = leaves(self._op(*inputs))
        return in_current_mode(_regroup(outputs, self._out_format))


_kept = weakref.WeakKeyDictionary[mx.gluon.HybridBlock, dict[Hashable, Pruned | None]]()


def pruned(block: mx.gluon.HybridBlock, args: Sequence[Any]) -> Pruned | None:
    """None if the block makes no empty array or cannot be traced, and so runs as usual."""
    with tracing:
        trace_for_export(block, *args)
        kind = block._cached_op, getattr(block, "_options", None), _describe(args)
        kept = _kept.setdefault(block, {})
        if kind in kept:
            return kept[kind]
        if len(kept) == _MAX_KEPT:
            kept.clear()
        if is_hybridized(block):
            return kept.setdefault(kind, _try_pruning(block, args))
        # Such a block may compute something else at each call, so its trace is not kept.
        block._clear_cached_op()
        result = _try_pruning(block, args)
        block._clear_cached_op()
        return result or kept.setdefault(kind, None)


def _describe(value: Any) -> Hashable:
    """All that a pruned trace depends on, which leaves out how many nodes there are."""
    if isinstance(value, list | tuple):
        return tuple(map(_describe, value))
    if not isinstance(value, mx.nd.NDArray):
        return type(value).__name__
    shape = shape_of(value)
    return value.dtype, 0 in shape, has_no_edges(value) if value.stype == "csr" else shape[1:]


def _try_pruning(block: mx.gluon.HybridBlock, args: Sequence[Any]) -> Pruned | None:
    try:
        call = TracedCall(block, args)
        if any(map(is_deferred, call.parameters.values())):
            block.infer_shape(*args)
            for parameter in call.parameters.values():
                parameter._finish_deferred_init()
        symbol = _prune(call)
    except Exception:
        return None  # If the call itself is wrong, the usual way says so.
    return None if symbol is None else Pruned(symbol, call, block._out_format)


def _prune(call: TracedCall) -> mx.sym.Symbol | None:
    trace, arrays = Trace(call.symbol), call.arrays()
    uses = [entry for node in trace.nodes for entry in node["inputs"]] + trace.outputs
    if not (empty := _empty_shapes(call, uses)):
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


def _empty_shapes(call: TracedCall, entries: list[Entry]) -> dict[int, tuple[int, ...]]:
    """The shapes of the empty ones of `entries`, extrapolated from those for 2 and 4 edges."""
    at_2, at_4 = (call.infer(stand_in, entries)[1] for stand_in in (2, 4))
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
