"""Runs a hybridized block without the identity guards that it has no need of.

They are about half of a model's nodes, and a step on small graphs costs what its nodes cost. The
trace itself keeps them, since its export may be trained under any settings.
"""

from typing import Any

import mxnet as mx
from mxdgl._mxnet import in_place_sums
from mxdgl._mxnet.gluon import is_dense
from mxdgl._mxnet.gradients import IDENTITY_GUARD_MARK
from mxdgl._mxnet.traces import Trace


class _EitherOp:
    """Stands in for Gluon's CachedOp, which it runs only while a parameter has grad_req='add'."""

    def __init__(self, guarded: Any, unguarded: Any, parameters: list[mx.gluon.Parameter]) -> None:
        self._ops, self._parameters = (unguarded, guarded), parameters

    def __call__(self, *args: Any) -> Any:
        return self._ops[any(x._grad_req == "add" for x in self._parameters)](*args)

    def _register_op_hook(self, *args: Any) -> None:
        for op in self._ops:
            op._register_op_hook(*args)


def drop_guards(block: mx.gluon.HybridBlock) -> None:
    """Call it once Gluon has built the block's CachedOp."""
    if block._backend or not in_place_sums.ARE_OFF:
        return
    symbol, inputs = block._cached_graph[1], block._cached_op_args
    parameters = [x for is_data, x in inputs if not is_data and is_dense(x)]
    trace, names = Trace(symbol), {x.name for x in parameters}

    def is_needless(node: dict[str, Any]) -> bool:
        if IDENTITY_GUARD_MARK not in node.get("attrs", ()):
            return False
        source = trace.nodes[node["inputs"][0][0]]
        return source["op"] != "null" or source["name"] in names

    if not trace.bypass(is_needless):
        return
    bare = trace.to_symbol()
    flags = [
        (name, [i for i, (is_data, _) in enumerate(inputs) if is_data == wanted])
        for name, wanted in (("data_indices", True), ("param_indices", False))
    ]
    bare = bare.as_np_ndarray() if block._cached_op.is_np_sym else bare
    block._cached_op = _EitherOp(
        block._cached_op, mx.nd.CachedOp(bare, flags + block._flags), parameters
    )
