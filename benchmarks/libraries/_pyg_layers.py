"""The jobs of _mxdgl_layers.py in PyTorch Geometric."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch_geometric import nn

import edge_layers
from graphs import HEAD_WIDTH, HEADS, HIDDEN, RELATIONS, Case
from libraries import Timed
from libraries._torch_layers import layer_job


def _job(job: str, case: Case, layer: Any, *constants: Any) -> Timed:
    edges = torch.tensor(np.stack([case.src, case.dst]))
    return layer_job(job, case, layer, lambda x, *rest: layer(x, edges, *rest, *constants))


def _attention(kind: Any, job: str, case: Case, **options: Any) -> Timed:
    edge_dim = edge_layers.EDGE_FEATS if job.endswith("_edges") else None
    layer = kind(case.width, HEAD_WIDTH, HEADS, edge_dim=edge_dim, **options)
    if kind is nn.GATv2Conv:
        layer.bias = None  # As in DGL, only the projections have one.
    return _job(job, case, layer)


def gine(case: Case) -> Timed:
    return _job("gine", case, nn.GINEConv(torch.nn.Identity()))


def rgcn(case: Case) -> Timed:
    layer = nn.RGCNConv(case.width, HIDDEN, RELATIONS, aggr="add", root_weight=False)
    return _job("rgcn", case, layer, torch.tensor(edge_layers.edge_types(case)))


gat_edges = partial(_attention, nn.GATConv, "gat_edges", add_self_loops=False)
gatv2 = partial(_attention, nn.GATv2Conv, "gatv2", add_self_loops=False)
gatv2_edges = partial(_attention, nn.GATv2Conv, "gatv2_edges", add_self_loops=False)
transformer = partial(_attention, nn.TransformerConv, "transformer")
transformer_edges = partial(_attention, nn.TransformerConv, "transformer_edges")
