from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu.host import Device, Operator, Plugin, Sparse
from graphs import Case
from on_gpu import Implementation

OPERATORS: dict[str, tuple[str, dict[str, str]]] = {
    "sum": ("spmm", {"op": "copy_lhs"}),
    "max with gradient": ("spmm", {"op": "copy_lhs", "reduce": "max"}),
    "weighted sum with gradients": ("spmm", {"op": "mul"}),
    "attention with gradients": ("graph_attention", {}),
}


def prepare(
    plugin: Plugin,
    device: Device,
    job: str,
    case: Case,
    inputs: list[NDArray[Any]],
    upstream: NDArray[Any] | None,
) -> Implementation:
    name, attributes = OPERATORS[job]
    graph = Sparse((case.num_nodes,) * 2, np.arange(len(case.src)), case.src, case.indptr)
    operator = Operator(plugin, device, name, **attributes)
    calls = [operator.forward([graph, *inputs])]
    if upstream is not None:
        calls.append(operator.backward(calls[0], upstream))

    def run() -> None:
        for call in calls:
            call()
        device.wait()

    results = [calls[0].outputs[0], *(x for call in calls[1:] for x in call.outputs[1:])]
    return Implementation(run, lambda: [tensor.get() for tensor in results])
