from collections.abc import Callable, Mapping
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import Ids, as_ids
from mxdgl.ops import _structure


def _under_name(own_name: str) -> Callable[..., Any]:
    """`graph_compact` as `own_name`, after which its symbols and their variables are named."""
    operator = Operator("_contrib_graph_compact", own_name)

    def graph_compact(
        *graphs_and_ids: Tensor,
        graph_sizes: Ids,
        return_mapping: bool = False,
        num_args: int | None = None,
        name: str | None = None,
        attr: Mapping[str, str] | None = None,
        out: Any = None,
        **named: Any,
    ) -> Any:
        """Turns each sampled (M, N) matrix into an n x n graph with local ids.

        Pass all the matrices, then an id array for each, whose first n elements are the vertices
        that the rows belong to. `graph_sizes` gives each n. Columns become positions among those
        vertices, in unchanged storage order, and values become 0, 1, 2... With `return_mapping`, as
        many graphs follow that hold the input's values. One output comes back bare, and several as
        a list.

        The inputs can also be passed as `graph0`, `graph1`... and `varray0`, `varray1`...
        """
        if not isinstance(graph_sizes, str):
            sizes = graph_sizes.asnumpy() if isinstance(graph_sizes, mx.nd.NDArray) else graph_sizes
            graph_sizes = str(as_ids(np.ravel(sizes), "graph_compact: graph_sizes").tolist())
        given = len(graphs_and_ids) + _structure.count_arrays(named)
        count = _structure.count_inputs(operator, num_args, given, least=2)
        names = [f"{kind}{i}" for kind in ("graph", "varray") for i in range((count + 1) // 2)]
        attributes = {
            "num_args": count,
            "graph_sizes": graph_sizes,
            "return_mapping": return_mapping,
        }
        return _structure.call(operator, names, graphs_and_ids, named, attributes, name, attr, out)

    graph_compact.__name__ = graph_compact.__qualname__ = own_name
    return graph_compact


graph_compact = _under_name("graph_compact")
dgl_graph_compact = _under_name("dgl_graph_compact")
