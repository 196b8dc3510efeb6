"""Infers the shapes in a block's trace, where Gluon's own `infer_shape` fails.

That asks a large plain CSRNDArray for its shape. And it knows no shape after a result for each
edge, whose length MXNet learns only by running.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import mxnet as mx
from mxdgl._mxnet.arrays import shape_of
from mxdgl._mxnet.dlpack import count_entries
from mxdgl._mxnet.gluon import is_deferred, is_hybridized, is_initialized
from mxdgl._mxnet.nested import leaves
from mxdgl._mxnet.traces import Entry, Trace


class TracedCall:
    """A block's trace for some arguments, with the arrays that its inputs stand for."""

    def __init__(self, block: mx.gluon.HybridBlock, args: Sequence[Any]) -> None:
        variables, self.symbol = block._get_graph(*args)
        self.data = {x.name: array for x, array in zip(variables, leaves(args), strict=True)}
        used = set(self.symbol.list_inputs())
        self.parameters = {name: x for name, x in block.collect_params().items() if name in used}

    def arrays(self) -> dict[str, mx.nd.NDArray]:
        """The data, and the parameters that have values."""
        parameters = self.parameters.items()
        return self.data | {name: x.list_data()[0] for name, x in parameters if is_initialized(x)}

    def infer(
        self, stand_in: int, outputs: Sequence[Entry] | None = None
    ) -> tuple[Mapping[str, Any], list[Any]]:
        """The shapes of the inputs by name, and those of `outputs`. Unknown ones are false.

        Inference mishandles empty axes, so they are given the length `stand_in`.
        """
        trace, arrays = Trace(self.symbol), self.arrays()
        graphs = {name: x for name, x in arrays.items() if x.stype == "csr"}
        trace.fix_edge_counts({name: count_entries(x) or stand_in for name, x in graphs.items()})
        symbol = trace.to_symbol(outputs)
        given = {
            name: tuple(length or stand_in for length in shape_of(arrays[name]))
            for name in arrays.keys() & symbol.list_inputs()
        }
        arguments, results, states = symbol.infer_shape_partial(**given)
        names = symbol.list_arguments() + symbol.list_auxiliary_states()
        return dict(zip(names, arguments + states, strict=True)), results


def infer_parameter_shapes(block: mx.gluon.HybridBlock, args: Sequence[Any]) -> None:
    call = TracedCall(block, args)
    shapes, _ = call.infer(stand_in=2)
    for name, parameter in call.parameters.items():
        if shapes[name] and min(shapes[name]) > 0:
            parameter.shape = shapes[name]
        # The children of a block that is not hybridized infer their own when they are called.
        elif is_deferred(parameter) and (is_hybridized(block) or name in block.params):
            raise ValueError(
                f"MXNet cannot tell the shape of {name} before it runs the operators that feed it. "
                "Give its layer the input width, such as in_units, in_channels or in_feats"
            )
