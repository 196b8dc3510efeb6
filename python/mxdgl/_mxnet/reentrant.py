"""A HybridBlock that any number of threads may call, each with other arguments.

Gluon keeps one traced graph for a block, refuses arguments of another structure, and passes nothing
but arrays to `hybrid_forward`.
"""

import contextvars
import os
import threading
from collections.abc import Hashable, Sequence
from typing import Any

import mxnet as mx
from mxdgl._mxnet.dict_arguments import flatten
from mxdgl._mxnet.gluon import is_hybridized
from mxdgl._mxnet.nested import leaves
from mxdgl._mxnet.shapes import infer_parameter_shapes

_TRACE_FIELDS = ("_cached_graph", "_cached_op", "_cached_op_args", "_in_format", "_out_format")
_MAX_TRACES = 32

_current_call = contextvars.ContextVar[tuple[object, Hashable]]("call", default=(None, None))

# Neither Gluon's name scopes nor a CachedOp are safe to share. A call holds this only while it
# queues its work, and a lock for each block would keep blocks from being copied.
tracing = threading.RLock()
os.register_at_fork(after_in_child=tracing._at_fork_reinit)  # type: ignore[attr-defined]


class ReentrantBlock(mx.gluon.HybridBlock):
    """Once hybridized, it keeps a trace for each kind of call. `export` writes the latest."""

    _is_building = False

    def _call_with(self, options: Hashable, *args: Any) -> Any:
        """Calls the block so that `hybrid_forward` finds `options`, which are not arrays."""
        token = _current_call.set((self, options))
        try:
            return super().__call__(*args)
        finally:
            _current_call.reset(token)

    @property
    def _options(self) -> Any:
        """What this thread's call gave to `_call_with`, or None."""
        block, options = _current_call.get()
        return options if block is self else None

    def forward(self, x: Any, *args: Any) -> Any:
        first = x if isinstance(x, mx.nd.NDArray) else next(iter(leaves((x, args))), None)
        if not (self._active or isinstance(first, mx.sym.Symbol)):
            return super().forward(x, *args)
        with tracing:
            return super().forward(x, *args)

    def infer_shape(self, *args: Any) -> None:
        infer_parameter_shapes(self, args)

    def _get_graph(self, *args: Any) -> Any:
        with tracing:
            if not self._is_building:
                self._select_trace(args)
            return super()._get_graph(*args)

    def _build_cache(self, *args: Any) -> None:
        self._select_trace(args)
        self._is_building = True  # Gluon asks for the graph again, with the arguments flattened.
        try:
            super()._build_cache(*args)
        finally:
            self._is_building = False

    def _call_cached_op(self, *args: Any) -> Any:
        self._select_trace(args)
        return super()._call_cached_op(*args)

    def _select_trace(self, args: tuple[Any, ...]) -> None:
        select_trace(self, args, self._options)


def select_trace(
    block: mx.gluon.HybridBlock, args: Sequence[Any], options: Hashable = None
) -> None:
    """Puts the trace for this kind of call, or an empty one, where Gluon looks for it."""
    key, state = (options, str(flatten(args, "input")[1])), vars(block)
    if key == state.get("_trace_key"):
        return
    traces = state.setdefault("_other_traces", {})
    traces[state.get("_trace_key")] = [getattr(block, name) for name in _TRACE_FIELDS]
    trace = traces.pop(key, [(), None, [], None, None])
    state.update(zip(_TRACE_FIELDS, trace, strict=True), _trace_key=key)
    if len(traces) > _MAX_TRACES:
        del traces[next(iter(traces))]


def forget_traces(block: mx.gluon.HybridBlock) -> None:
    for name in "_trace_key", "_other_traces":
        vars(block).pop(name, None)


def trace_for_export(block: mx.gluon.HybridBlock, *args: Any) -> None:
    """Leaves a hybridized block with the trace that a call with `args` would have left."""
    if is_hybridized(block):
        with tracing:
            block._get_graph(*args)
            if block._cached_op is None:
                block._build_cache(*args)  # `export` takes its list of parameters from this.
