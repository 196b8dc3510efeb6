"""One hybridized layer that reads edges, with all its gradients."""

from functools import partial
from typing import Any

import mxdgl
import mxnet as mx
from mxdgl import nn

import edge_layers
from graphs import HEAD_WIDTH, HEADS, HIDDEN, RELATIONS, Case
from libraries import Timed
from libraries._mxnet import with_gradients


def _job(job: str, case: Case, layer: Any, *constants: Any) -> Timed:
    layer.initialize()
    for parameter in layer.collect_params().values():
        parameter.set_data(mx.nd.array(edge_layers.first_value(parameter.shape)))
    layer.hybridize()
    graph = mxdgl.from_edges(case.src, case.dst, case.num_nodes)
    return with_gradients(lambda *x: layer(graph, *x, *constants), *edge_layers.inputs(case, job))


def _attention(kind: Any, job: str, case: Case) -> Timed:
    edge_feats = edge_layers.EDGE_FEATS if job.endswith("_edges") else None
    return _job(job, case, kind(case.width, HEAD_WIDTH, HEADS, edge_feats=edge_feats))


def gine(case: Case) -> Timed:
    return _job("gine", case, nn.GINEConv())


def rgcn(case: Case) -> Timed:
    etypes = mx.nd.array(edge_layers.edge_types(case), dtype="int64")
    return _job(
        "rgcn", case, nn.RelGraphConv(case.width, HIDDEN, RELATIONS, self_loop=False), etypes
    )


gat_edges = partial(_attention, nn.GATConv, "gat_edges")
gatv2 = partial(_attention, nn.GATv2Conv, "gatv2")
gatv2_edges = partial(_attention, nn.GATv2Conv, "gatv2_edges")
transformer = partial(_attention, nn.TransformerConv, "transformer")
transformer_edges = partial(_attention, nn.TransformerConv, "transformer_edges")
