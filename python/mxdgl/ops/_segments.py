from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import Graph
from mxdgl.ops._degrees import in_degrees
from mxnet.symbol import Symbol

_SEGMENT_BROADCAST = Operator("_contrib_segment_broadcast")
_SEGMENT_TOPK = Operator("_contrib_segment_topk")
_SEGMENT_REDUCE = Operator("_contrib_segment_reduce")
_SEGMENT_SOFTMAX = Operator("_contrib_segment_softmax")


def segment_reduce(
    seglen: Tensor,
    value: Tensor,
    reducer: str = "sum",
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """The sum, mean, max or min of the first `seglen[0]` rows, of the next `seglen[1]`, and so on.

    The lengths must sum to the number of rows. An empty segment gives 0.
    """
    return _SEGMENT_REDUCE(
        {"seglen": seglen, "value": value}, {"reducer": reducer}, name, attr, out
    )


def segment_softmax(
    seglen: Tensor,
    value: Tensor,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """The softmax over the first `seglen[0]` rows, over the next `seglen[1]`, and so on.

    The lengths must sum to the number of rows. A softmax over nothing but -inf gives 0.
    """
    return _SEGMENT_SOFTMAX({"seglen": seglen, "value": value}, {}, name, attr, out)


def segment_broadcast(
    seglen: Tensor,
    value: Tensor,
    like: Tensor,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """`value[0]` repeated `seglen[0]` times, then `value[1]` repeated `seglen[1]` times, and so on.

    `like` is any array with as many rows as the result, which a symbol must know in advance.
    """
    inputs = {"seglen": seglen, "value": value, "like": like}
    return _SEGMENT_BROADCAST(inputs, {}, name, attr, out)


def broadcast_nodes(
    graph: Tensor, graph_feat: Tensor, batch_num_nodes: Tensor | None = None
) -> Tensor:
    """Gives each node of a batch its graph's row of `graph_feat`.

    A symbol does not know where its graphs end, so it needs `graph.batch_num_nodes()` as an input.
    """
    sizes = batch_sizes(graph, batch_num_nodes, "broadcast_nodes")
    return segment_broadcast(sizes, graph_feat, in_degrees(graph))


def batch_sizes(graph: Tensor, given: Tensor | None, caller: str) -> Tensor:
    """The argument `batch_num_nodes`, which defaults to the graph's own."""
    if given is not None:
        return given
    if isinstance(graph, Symbol):
        raise ValueError(
            f"{caller}: inside a hybridized block, batch_num_nodes is required; give the block "
            "graph.batch_num_nodes() as one more input"
        )
    return Graph(graph).batch_num_nodes()


def segment_topk(
    seglen: Tensor,
    value: Tensor,
    k: int,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """The `k` rows of each segment that have the largest last column, from the largest down.

    `value` is (rows, width), and the result is (segments, k, width). Ties go to the earlier row,
    and NaN counts as largest. A shorter segment is padded with zeros.
    """
    return _SEGMENT_TOPK({"seglen": seglen, "value": value}, {"k": k}, name, attr, out)
