"""Wraps Gluon's methods so that a call handles dicts, shared memory and graphs without edges.

This applies to our layers, and also to the user's plain HybridBlocks and imported models whose
trace has one of our operators. Gluon runs such a trace without calling the layers in it, so its own
methods are wrapped. Any other block goes straight through.
"""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import mxnet as mx
from mxdgl._mxnet import error_hints, no_edges
from mxdgl._mxnet.dict_arguments import has_dicts
from mxdgl._mxnet.gluon import is_hybridized, parameter_contexts
from mxdgl._mxnet.host_memory import in_plain_memory, is_shared_or_pinned
from mxdgl._mxnet.nested import leaves
from mxdgl._mxnet.reentrant import ReentrantBlock, forget_traces, select_trace, tracing
from mxdgl._mxnet.shapes import infer_parameter_shapes
from mxdgl._mxnet.traces import has_shape_proxy, uses_plugin
from mxdgl._mxnet.variants import specialize
from mxnet.gluon import HybridBlock, SymbolBlock
from mxnet.ndarray import NDArray
from mxnet.ndarray.sparse import CSRNDArray


def _traces_plugin(block: HybridBlock, args: Sequence[Any], first: NDArray) -> bool:
    if not block._cached_graph:
        with first.ctx:  # As Gluon would trace it.
            block._get_graph(*args)
    symbol = block._cached_graph[1]
    checked, has_plugin = vars(block).get("_uses_plugin_cache", (None, False))
    if checked is not symbol:
        has_plugin = uses_plugin(symbol)
        block._uses_plugin_cache = symbol, has_plugin
    return bool(has_plugin)


def _arrays_to_check(block: HybridBlock, args: Sequence[Any]) -> list[NDArray]:
    """The call's arrays, if the block is our layer or runs our operators on a graph, or else []."""
    is_layer = isinstance(block, ReentrantBlock)
    if not (is_layer or is_hybridized(block)):
        return []
    arrays = [x for x in leaves(args) if isinstance(x, NDArray)]
    is_ours = is_layer or (
        any(isinstance(x, CSRNDArray) for x in arrays) and _traces_plugin(block, args, arrays[0])
    )
    return arrays if is_ours else []


def _call(forward: Callable[..., Any], block: HybridBlock, args: Sequence[Any]) -> Any:
    if arrays := _arrays_to_check(block, args):
        if any(map(is_shared_or_pinned, arrays)) and parameter_contexts(block) <= {mx.cpu()}:
            args = in_plain_memory(args)
        if any(map(no_edges.has_no_edges, arrays)):
            return no_edges.call(forward, block, args)
    return forward(block, *args)


def _call_with_dicts(forward: Callable[..., Any], block: HybridBlock, args: Sequence[Any]) -> Any:
    """Sampled blocks need not have the same relations each time, so each set gets its own trace."""
    if not isinstance(block, SymbolBlock):
        with tracing:
            select_trace(block, args)
            return _call(forward, block, args)
    arrays, count = leaves(args), len(block._cached_graph[0])
    if len(arrays) != count:
        raise ValueError(
            f"the imported model takes {count} arrays, got {len(arrays)}. Its dicts must have the "
            "keys that they had at its export: sample blocks with all_relations=True"
        )
    return _call(forward, block, arrays)


def _wrap_forward(forward: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(forward)
    def wrapped(block: HybridBlock, x: Any, *rest: Any) -> Any:
        args, is_layer = (x, *rest), isinstance(block, ReentrantBlock)
        try:
            is_typed = not is_layer and is_hybridized(block) and has_dicts(args)
            return (_call_with_dicts if is_typed else _call)(forward, block, args)
        except Exception as error:
            graphs = [x for x in leaves(args) if isinstance(x, CSRNDArray)]
            if is_layer or graphs:
                error_hints.explain(error, block, args)
            is_mxnets = isinstance(error, mx.MXNetError)
            if is_mxnets and any(getattr(x, "num_edges", None) == 0 for x in graphs):
                error_hints.add_no_edges_hint(error)
            raise

    return wrapped


def _wrap_clear_cached_op(clear: Callable[[HybridBlock], None]) -> Callable[[HybridBlock], None]:
    @functools.wraps(clear)
    def wrapped(block: HybridBlock) -> None:
        clear(block)
        forget_traces(block)

    return wrapped


@contextlib.contextmanager
def _unused_inputs_allowed(block: HybridBlock, args: Sequence[Any]) -> Iterator[None]:
    """A typed model seldom reads every relation and type. Its export then has those inputs too."""
    is_imported = isinstance(block, SymbolBlock) and uses_plugin(block._cached_graph[1])
    if not (is_imported or has_dicts(args)):
        yield
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is not used by any computation")
        yield


def _wrap_infer_shape(infer_shape: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(infer_shape)
    def wrapped(block: HybridBlock, *args: Any) -> None:
        if uses_plugin(block._get_graph(*args)[1]):
            infer_parameter_shapes(block, args)
        else:
            infer_shape(block, *args)

    return wrapped


def _wrap_build_cache(build_cache: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(build_cache)
    def wrapped(block: HybridBlock, *args: Any) -> None:
        flags = block._flags
        # With static_shape, MXNet plans memory for shapes that it does not know yet, and fails.
        if dict(flags).get("static_shape") and has_shape_proxy(block._get_graph(*args)[1]):
            block._flags = list((dict(flags) | {"static_shape": False}).items())
        try:
            with _unused_inputs_allowed(block, args):
                build_cache(block, *args)
            specialize(block)
        finally:
            block._flags = flags

    return wrapped


HybridBlock._build_cache = _wrap_build_cache(HybridBlock._build_cache)
HybridBlock._clear_cached_op = _wrap_clear_cached_op(HybridBlock._clear_cached_op)
HybridBlock.forward = _wrap_forward(HybridBlock.forward)
SymbolBlock.forward = _wrap_forward(SymbolBlock.forward)
HybridBlock.infer_shape = _wrap_infer_shape(HybridBlock.infer_shape)
