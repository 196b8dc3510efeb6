"""The jobs of _mxdgl_layers.py in DGL. Where it has no such layer, its operators are composed."""

from functools import partial
from typing import Any

import torch
from dgl import nn, ops

import edge_layers
from graphs import HEAD_WIDTH, HEADS, HIDDEN, RELATIONS, Case
from libraries import Timed
from libraries._dgl import graph_of
from libraries._torch_layers import layer_job


def gine(case: Case) -> Timed:
    layer = nn.GINEConv()
    return layer_job("gine", case, layer, partial(layer, graph_of(case)))


def rgcn(case: Case) -> Timed:
    layer = nn.RelGraphConv(case.width, HIDDEN, RELATIONS, self_loop=False)
    etypes, graph = torch.tensor(edge_layers.edge_types(case)), graph_of(case)
    return layer_job("rgcn", case, layer, lambda x: layer(graph, x, etypes))


def _composed(job: str, case: Case, num_projections: int, attend: Any) -> Timed:
    """`attend(graph, layer, projected edges or None, *projected nodes)` gives the result."""
    layer, graph = torch.nn.Module(), graph_of(case)
    layer.nodes = torch.nn.ModuleList(
        torch.nn.Linear(case.width, HIDDEN) for _ in range(num_projections)
    )
    if job.endswith("_edges"):
        layer.edges = torch.nn.Linear(edge_layers.EDGE_FEATS, HIDDEN, bias=False)
    if job.startswith("gatv2"):
        layer.attn = torch.nn.Parameter(torch.empty(HEADS, HEAD_WIDTH))

    def call(x: Any, edge_feat: Any = None) -> Any:
        edges = None if edge_feat is None else layer.edges(edge_feat).view(-1, HEADS, HEAD_WIDTH)
        return attend(
            graph, layer, edges, *(fc(x).view(-1, HEADS, HEAD_WIDTH) for fc in layer.nodes)
        )

    return layer_job(job, case, layer, call)


def _gatv2(graph: Any, layer: Any, edges: Any, query: Any, key: Any) -> Any:
    sums = ops.u_add_v(graph, key, query)
    sums = torch.nn.functional.leaky_relu(sums if edges is None else sums + edges, 0.2)
    weights = ops.edge_softmax(graph, (sums * layer.attn).sum(-1, keepdim=True))
    return ops.u_mul_e_sum(graph, key, weights)


def _transformer(graph: Any, _: Any, edges: Any, query: Any, key: Any, value: Any, own: Any) -> Any:
    scores = ops.u_dot_v(graph, key, query)
    scores = scores if edges is None else scores + ops.e_dot_v(graph, edges, query)
    weights = ops.edge_softmax(graph, scores / HEAD_WIDTH**0.5)
    result = own + ops.u_mul_e_sum(graph, value, weights)
    return result if edges is None else result + ops.copy_e_sum(graph, edges * weights)


gatv2 = partial(_composed, "gatv2", num_projections=2, attend=_gatv2)
gatv2_edges = partial(_composed, "gatv2_edges", num_projections=2, attend=_gatv2)
transformer = partial(_composed, "transformer", num_projections=4, attend=_transformer)
transformer_edges = partial(_composed, "transformer_edges", num_projections=4, attend=_transformer)
