"""A HybridBlock that any number of threads may call, each with other arguments.

Gluon keeps one traced graph for a block, refuses arguments of another structure, and passes nothing
but arrays to `hybrid_forward`.
"""

import contextvars
import os
import threading
from collections.abc import Hashable
from typing import Any

import mxnet as mx
from mxdgl._mxnet.shapes import infer_parameter_shapes
from mxnet.gluon.block import _flatten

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
    _trace_key: Hashable = None
    _other_traces: dict[Hashable, list[Any]]

    def __init__(self, prefix: str | None = None, params: Any = None) -> None:
        super().__init__(prefix, params)
        self._other_traces = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"_other_traces": {}} | state)  # Pickles of release 0.1.0 lack them.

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
        first = x
        while isinstance(first, list | tuple) and first:
            first = first[0]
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

    def _clear_cached_op(self) -> None:
        super()._clear_cached_op()
        self._trace_key, self._other_traces = None, {}

    def _select_trace(self, args: tuple[Any, ...]) -> None:
        """Puts the trace for this kind of call, or an empty one, where Gluon looks for it."""
        key = self._options, str(_flatten(args, "input")[1])
        if key == self._trace_key:
            return
        traces = self._other_traces
        traces[self._trace_key] = [getattr(self, name) for name in _TRACE_FIELDS]
        trace = traces.pop(key, [(), None, [], None, None])
        self.__dict__.update(zip(_TRACE_FIELDS, trace, strict=True), _trace_key=key)
        if len(traces) > _MAX_TRACES:
            del traces[next(iter(traces))]
