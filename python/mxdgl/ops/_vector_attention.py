from collections.abc import Mapping
from typing import Any

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.dropout_seed import dropout_seed_input
from mxdgl._mxnet.invoke import Operator
from mxdgl.graph import check_edge_data
from mxdgl.ops._sddmm import edge_count_proxy
from mxdgl.ops._typed import Data, attend_across, schema_of
from mxnet.symbol import Symbol

_ADDITIVE_ATTENTION = Operator("_contrib_additive_attention")
_DOT_ATTENTION = Operator("_contrib_dot_attention")


def dot_attention(
    g: Data,
    query: Data,
    key: Data,
    value: Data,
    scale: float | None = None,
    dropout: float = 0.0,
    *,
    edge_feat: Data | None = None,
    edge_weight: Data | None = None,
    num_heads: int | None = None,
    get_attention: bool = False,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Any:
    """The Transformer's attention over edges, in one operator that stores nothing for an edge.

    For each head, a destination sums `value[source] + p` over its edges, weighted by the softmax of
    `scale * dot(query[destination], key[source] + p)`. The result is (destinations, heads, width).

    On a typed graph, one softmax takes in a node's edges of all relations, and the result is a dict
    by destination type. Node data is a dict by type, in which a whole relation may have an entry of
    its own. `edge_feat` is a dict by relation, and `edge_weight` may be one.

    Args:
        query: (destinations, heads, width)
        key: (sources, heads, width), like `value`.
        scale: Defaults to `1 / sqrt(width)`.
        dropout: The dropout rate of the weights, in training mode.
        edge_feat: (edge ids, features). With `edge_weight`, of (heads * width, features), it gives
            each edge `p = edge_weight @ edge_feat[edge id]`. Without them, p is 0.
        num_heads: If given, `query`, `key` and `value` are (nodes, heads * width), and rows of
            `query` beyond the destinations are left out.
        get_attention: Whether to also return the weights before dropout, as (edges, heads, 1).
    """
    inputs = {"graph": g, "query": query, "key": key, "value": value}
    attributes = {"scale": scale, "dropout": dropout or None, "num_heads": num_heads}
    inputs |= _edge_inputs("dot_attention", g, edge_feat, edge_weight)
    return _attend(_DOT_ATTENTION, inputs, attributes, get_attention, name, attr, out)


def additive_attention(
    g: Data,
    query: Data,
    key: Data,
    attn: Data,
    negative_slope: float = 0.2,
    dropout: float = 0.0,
    *,
    edge_feat: Data | None = None,
    edge_weight: Data | None = None,
    num_heads: int | None = None,
    get_attention: bool = False,
    name: str | None = None,
    attr: Mapping[str, str] | None = None,
    out: Any = None,
) -> Any:
    """GATv2's attention, in one operator that stores nothing for an edge.

    For each head, a destination sums `key[source]` over its edges, weighted by the softmax of
    `dot(attn, leaky_relu(query[destination] + key[source] + p))`. `attn` is (1, heads, width). The
    other arguments, p and the result are as in `dot_attention`.
    """
    inputs = {"graph": g, "query": query, "key": key, "attn": attn}
    attributes = {
        "negative_slope": negative_slope,
        "dropout": dropout or None,
        "num_heads": num_heads,
    }
    inputs |= _edge_inputs("additive_attention", g, edge_feat, edge_weight)
    return _attend(_ADDITIVE_ATTENTION, inputs, attributes, get_attention, name, attr, out)


def _edge_inputs(
    caller: str, graph: Tensor, edge_feat: Tensor | None, edge_weight: Tensor | None
) -> dict[str, Tensor]:
    if (edge_feat is None) != (edge_weight is None):
        raise ValueError(f"{caller}: edge_feat and edge_weight must be given together")
    check_edge_data(graph, caller, edge_feat=edge_feat)
    return {} if edge_feat is None else {"edge_feat": edge_feat, "edge_weight": edge_weight}


def _attend(
    operator: Operator,
    inputs: dict[str, Tensor],
    attributes: dict[str, Any],
    get_attention: bool,
    name: str | None,
    attr: Mapping[str, str] | None,
    out: Any,
) -> Any:
    graph, has_edges = inputs["graph"], "edge_feat" in inputs
    attributes["edge_feat"] = has_edges or None
    if isinstance(graph, Mapping):
        options = {"get_attention": get_attention, "name": name, "attr": attr, "out": out}
        return attend_across(schema_of(graph, operator.name, **options), inputs, attributes)
    seed = dropout_seed_input(graph, attributes["dropout"])

    def attend() -> Tensor:
        # The second output holds what the backward pass needs of each softmax.
        return operator(inputs | seed, attributes, name, attr, out, first_only=True)

    if not get_attention:
        return attend()
    if out is not None:
        raise ValueError(f"{operator.name}: out must be None with get_attention")
    proxy = {} if has_edges else {"shape_proxy": edge_count_proxy(graph)}
    # A proxy hides the shapes of all results, so a symbol's main result has a node of its own.
    is_split = bool(proxy) and isinstance(graph, Symbol)
    weights_name = f"{name}_weights" if name and is_split else name
    hidden, _, weights = operator(
        inputs | proxy | seed, attributes | {"get_attention": True}, weights_name, attr
    )
    return attend() if is_split else hidden, weights
