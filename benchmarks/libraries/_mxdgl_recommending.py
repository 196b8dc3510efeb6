"""A layer on a typed graph, a step of LightGCN, and retrieval."""

from typing import Any

import mxdgl
import mxnet as mx
from mxdgl import nn, ops, retrieval

import recommending
from graphs import HEAD_WIDTH, HEADS, HIDDEN, Case
from libraries import Timed
from libraries._mxnet import with_gradients
from recommending import NTYPES, QUERIES, ROUNDS, K


def hgt(case: Case) -> Timed:
    heads, inputs = (recommending.typed_data(case, seed) for seed in (2, 0))
    counts = dict(zip(NTYPES, map(len, inputs), strict=True))
    graph = mxdgl.HeteroGraph(recommending.typed_edges(case), counts)
    layer = nn.HGTConv(case.width, HEAD_WIDTH, HEADS, graph.ntypes, graph, dropout=0)
    layer.initialize()
    for name, parameter in layer.collect_params().items():
        parameter.set_data(mx.nd.array(recommending.first_value(name, parameter.shape)))
    layer.hybridize()
    upstream, arrays = ([*map(mx.nd.array, data)] for data in (heads, inputs))
    for array in arrays:
        array.attach_grad()

    def run() -> list[Any]:
        with mx.autograd.record():
            results = [*layer(graph, dict(zip(NTYPES, arrays, strict=True))).values()]
        mx.autograd.backward(results, upstream)
        mx.nd.waitall()
        return [*results, *(array.grad for array in arrays)]

    return run


class _LightGCN(mx.gluon.HybridBlock):
    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.GraphConv(HIDDEN, HIDDEN, weight=False, bias=False)

    def hybrid_forward(self, F: Any, graph: Any, rows: Any) -> Any:
        rounds = [rows]
        for _ in range(ROUNDS):
            rounds.append(self.layer(graph, rounds[-1]))
        return F.add_n(*rounds) / len(rounds)


def lightgcn(case: Case) -> Timed:
    graph, model = mxdgl.from_edges(case.src, case.dst, case.num_nodes), _LightGCN()
    model.hybridize()
    others = recommending.negatives(case)

    def loss(rows: Any) -> Any:
        hidden, negative = model(graph, rows), mxdgl.from_edges(case.src, others, case.num_nodes)
        margins = ops.u_dot_v(negative, hidden, hidden) - ops.u_dot_v(graph, hidden, hidden)
        return mx.nd.Activation(margins, "softrelu").mean()

    return with_gradients(loss, [1], case.node_data())


def top_k(case: Case) -> Timed:
    queries, rows = (mx.nd.array(case.node_data(seed=seed)) for seed in range(2))
    seen = mxdgl.from_edges(*recommending.seen(case), (QUERIES, case.num_nodes))
    return lambda: [retrieval.top_k(queries[:QUERIES], rows, K, exclude=seen)[1]]
