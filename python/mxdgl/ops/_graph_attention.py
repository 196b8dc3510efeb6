from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dropout_seed import dropout_seed_input
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import check_edge_data
from mxdgl.ops._typed import Data, attend_across, schema_of

_GRAPH_ATTENTION = Operator("_contrib_graph_attention")


def graph_attention(
    g: Data,
    feat: Data,
    src_score: Data,
    dst_score: Data,
    negative_slope: float = 0.2,
    dropout: float = 0.0,
    *,
    edge_score: Data | None = None,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Data:
    """GAT's score, softmax and aggregation in one operator, which stores no attention weights.

    For each head, a destination sums `feat[source]` over its edges, weighted by the softmax of
    `leaky_relu(src_score[source] + dst_score[destination])`. `feat` is (sources, heads, width), the
    scores are (sources, heads, 1) and (destinations, heads, 1), and the result is (destinations,
    heads, width). In training mode, `dropout` applies to the weights. `edge_score`, of (edge ids,
    heads, 1), is added to the other two. A typed graph works as in `dot_attention`.
    """
    scores = src_score, dst_score, edge_score
    return attend(g, feat, *scores, negative_slope, dropout, False, name, attr, out)


def attend(
    graph: Tensor,
    feat: Tensor,
    src_score: Tensor,
    dst_score: Tensor,
    edge_score: Tensor | None,
    slope: float,
    rate: float,
    is_flat: bool,
    *options: Any,
) -> Tensor:
    """With `is_flat`, the inputs are matrices, and `dst_score` may have a row for each source."""
    check_edge_data(graph, "graph_attention", edge_score=edge_score)
    inputs = {"graph": graph, "feat": feat, "src_score": src_score, "dst_score": dst_score}
    inputs |= {} if edge_score is None else {"edge_score": edge_score}
    flags = {"flat": is_flat or None, "edge_score": edge_score is not None or None}
    attributes = {"negative_slope": slope, "dropout": rate} | flags
    if isinstance(graph, Mapping):
        named = dict(zip(("name", "attr", "out"), options, strict=False))
        return attend_across(schema_of(graph, "graph_attention", **named), inputs, attributes)
    inputs |= dropout_seed_input(graph, rate)
    # The second output holds what the backward pass needs of each softmax.
    return _GRAPH_ATTENTION(inputs, attributes, *options, first_only=True)
