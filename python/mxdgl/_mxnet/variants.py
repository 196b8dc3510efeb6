"""Runs a hybridized block on a copy of its trace that leaves out what a call does not need.

A trace must be ready for any gradient, since its export may be trained under any settings. But its
identity guards are about half of its nodes, and a step on small graphs costs what its nodes cost.
And the gradient of constant edge features would be as large as they are.
"""

from typing import Any

import mxnet as mx
from mxdgl._mxnet import declarations, in_place_sums
from mxdgl._mxnet.gluon import is_dense
from mxdgl._mxnet.gradients import IDENTITY_GUARD_MARK, is_constant
from mxdgl._mxnet.traces import Trace, uses_plugin


def specialize(block: mx.gluon.HybridBlock) -> None:
    """Replaces the CachedOp that Gluon has just built, if the trace has our operators."""
    if not block._backend and in_place_sums.ARE_OFF and uses_plugin(block._cached_graph[1]):
        block._cached_op = _Variants(block)


class _Variants:
    """Stands in for Gluon's CachedOp, and builds one for each set of constant inputs."""

    def __init__(self, block: mx.gluon.HybridBlock) -> None:
        self._general, self._symbol = block._cached_op, block._cached_graph[1]
        inputs, self._names = block._cached_op_args, self._symbol.list_inputs()
        self._parameters = [x for is_data, x in inputs if not is_data and is_dense(x)]
        self._flags = block._flags + [
            (name, [i for i, (is_data, _) in enumerate(inputs) if is_data == wanted])
            for name, wanted in (("data_indices", True), ("param_indices", False))
        ]
        guarded = {name for _, _, name in _guarded_variables(Trace(self._symbol))}
        self._guarded = [i for i, name in enumerate(self._names) if name in guarded]
        self._ops: dict[tuple[int, ...], mx.nd.CachedOp] = {}
        self._requests: list[str] = []
        self._has_hook = False

    def __call__(self, *args: mx.nd.NDArray) -> Any:
        if self._has_hook:
            return self._general(*args)
        if (requests := [x._grad_req for x in self._parameters]) != self._requests:
            # Under static_shape, a CachedOp would go on writing to the gradients' old arrays.
            self._ops, self._requests = {}, requests
        is_recording = mx.autograd.is_recording()
        constants = tuple(i for i in self._guarded if not is_recording or is_constant(args[i]))
        if constants not in self._ops:
            self._ops[constants] = self._build({self._names[i] for i in constants})
        return self._ops[constants](*args)

    def _register_op_hook(self, *args: Any) -> None:
        self._general._register_op_hook(*args)
        self._has_hook = True

    def _build(self, constants: set[str]) -> mx.nd.CachedOp:
        trace = Trace(self._symbol)
        for attributes, argument, name in _guarded_variables(trace):
            if name in constants:
                attributes["no_grad"] = ",".join(
                    filter(None, [attributes.get("no_grad"), argument])
                )
        never_added_to = constants | {x.name for x in self._parameters if x._grad_req != "add"}

        def is_needless(node: dict[str, Any]) -> bool:
            if IDENTITY_GUARD_MARK not in node.get("attrs", ()):
                return False
            source = trace.nodes[node["inputs"][0][0]]
            if source["op"] == "null":
                return source["name"] in never_added_to
            # A built-in such as elemwise_add may hand its gradient straight on to a variable.
            return declarations.is_declared(source["op"])

        trace.bypass(is_needless)
        symbol = trace.to_symbol()
        return mx.nd.CachedOp(
            symbol.as_np_ndarray() if self._general.is_np_sym else symbol, self._flags
        )


def _guarded_variables(trace: Trace) -> list[tuple[dict[str, str], str, str]]:
    """Each use of a data variable as features: its reader's attributes, argument and own name."""
    return [
        (attributes, x.name, trace.nodes[node["inputs"][x.position][0]]["name"])
        for node in trace.nodes
        if "guards" in (attributes := node.get("attrs", {}))
        and declarations.is_declared(node["op"])
        for x in declarations.inputs_of(node["op"], *attributes.items())
        if x.name in attributes["guards"].split(",")
    ]
