"""Gives the remedies for a call to each Gluon block that needs them.

Those are our layers, and also the user's plain HybridBlocks and imported models whose trace has one
of our operators. Gluon runs such a trace without calling the layers in it, so its own methods are
wrapped. Any other block goes straight through.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import mxnet as mx
from mxdgl._mxnet import no_edges
from mxdgl._mxnet.arrays import leaves
from mxdgl._mxnet.gluon import is_hybridized, parameter_contexts
from mxdgl._mxnet.host_memory import in_plain_memory, is_shared_or_pinned
from mxdgl._mxnet.reentrant import ReentrantBlock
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
    judged, verdict = vars(block).get("_plugin_verdict", (None, False))
    if judged is not symbol:
        verdict = uses_plugin(symbol)
        block._plugin_verdict = symbol, verdict
    return bool(verdict)


def _arrays_to_check(block: HybridBlock, args: Sequence[Any]) -> list[NDArray]:
    """There are none for a plain block, unless it runs a trace of our operators on a graph."""
    is_layer = isinstance(block, ReentrantBlock)
    if not (is_layer or is_hybridized(block)):
        return []
    arrays = [x for x in leaves(args) if isinstance(x, NDArray)]
    is_ours = is_layer or (
        any(isinstance(x, CSRNDArray) for x in arrays) and _traces_plugin(block, args, arrays[0])
    )
    return arrays if is_ours else []


def _wrap_forward(forward: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(forward)
    def wrapped(block: HybridBlock, x: Any, *rest: Any) -> Any:
        args = (x, *rest)
        if arrays := _arrays_to_check(block, args):
            if any(map(is_shared_or_pinned, arrays)) and parameter_contexts(block) <= {mx.cpu()}:
                args = in_plain_memory(args)
            if any(map(no_edges.has_no_edges, arrays)):
                return no_edges.call(forward, block, args)
        try:
            return forward(block, *args)
        except mx.MXNetError as error:
            if any(getattr(x, "num_edges", None) == 0 for x in leaves(args)):  # An mxdgl.Graph.
                no_edges.name_the_cure(error)
            raise

    return wrapped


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
            build_cache(block, *args)
            specialize(block)
        finally:
            block._flags = flags

    return wrapped


HybridBlock._build_cache = _wrap_build_cache(HybridBlock._build_cache)
HybridBlock.forward = _wrap_forward(HybridBlock.forward)
SymbolBlock.forward = _wrap_forward(SymbolBlock.forward)
HybridBlock.infer_shape = _wrap_infer_shape(HybridBlock.infer_shape)
