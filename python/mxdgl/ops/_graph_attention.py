from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dropout_seed import dropout_seed_input
from mxdgl._mxnet.invoke import Operator

_GRAPH_ATTENTION = Operator("_contrib_graph_attention")


def graph_attention(
    g: Tensor,
    feat: Tensor,
    src_score: Tensor,
    dst_score: Tensor,
    negative_slope: float = 0.2,
    dropout: float = 0.0,
    *,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Tensor:
    """GAT's score, softmax and aggregation in one operator, which stores no attention weights.

    For each head, a destination sums `feat[source]` over its edges, weighted by the softmax of
    `leaky_relu(src_score[source] + dst_score[destination])`. `feat` is (sources, heads, width), the
    scores are (sources, heads, 1) and (destinations, heads, 1), and the result is (destinations,
    heads, width). In training mode, `dropout` applies to the weights.
    """
    inputs = {"graph": g, "feat": feat, "src_score": src_score, "dst_score": dst_score}
    inputs |= dropout_seed_input(g, dropout)
    attributes = {"negative_slope": negative_slope, "dropout": dropout}
    # The second output holds what the backward pass needs of each softmax.
    return _GRAPH_ATTENTION(inputs, attributes, name, attr, out, first_only=True)
