"""The models of _dgl_models.py in PyTorch Geometric, on CSR adjacency matrices.

Its own sampler needs pyg-lib, which pip cannot install, so DGL samples the blocks.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch_geometric import nn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

from graphs import CLASSES, HEAD_WIDTH, HEADS, HIDDEN, Case, initial_value
from libraries import Training, Unsupported, with_torch
from libraries._dgl import sampled_batches
from libraries._pyg_layers import *  # noqa: F403
from libraries._pyg_recommending import hgt, lightgcn  # noqa: F401
from libraries._torch_gin import gin_training
from libraries._torch_training import training
from structure import DATA_SET, GRAPHS_PER_BATCH, small_graph_data, small_graphs

to_numpy = with_torch.to_numpy

MAX_ATTENTION_EDGES = 3_000_000  # GATConv keeps several arrays of edges x features.
DGL_NAMES = {"att_dst": "attn_r", "lin_r.weight": "fc_self.weight"}


def _training(
    case: Case,
    layers: list[Any],
    activation: Callable[[Any], Any],
    matrix: Any,
    *,
    is_sampled: bool = False,
) -> Training:
    is_gcn, is_gat = (isinstance(layers[0], kind) for kind in (nn.GCNConv, nn.GATConv))

    def stored(x: Any) -> Any:
        return x.t() if is_gcn else x  # The others keep GraphConv's weight as (in, out).

    for layer in layers:
        for name, parameter in layer.named_parameters():
            value = stored(parameter.data)
            value[:] = torch.tensor(initial_value(DGL_NAMES.get(name, name), tuple(value.shape)))

    def call(i: int, adjacency: Any, hidden: Any) -> Any:
        if case.dropout and (i or is_gat):
            hidden = functional.dropout(hidden, case.dropout, layers[i].training)
        hidden = layers[i](
            (hidden, hidden[: adjacency.size(0)]) if is_sampled else hidden, adjacency
        )
        return activation(hidden) if i + 1 < len(layers) else hidden

    graph = with_torch.csr_tensor(case, index_type=np.int64)
    batches = sampled_batches(case, _adjacency) if is_sampled else None
    return training(case, graph, layers, call, lambda: stored(matrix.grad), batches)


def _adjacency(block: Any) -> Any:
    indptr, indices, _ = block.adj_tensors("csc")
    shape = block.num_dst_nodes(), block.num_src_nodes()
    return torch.sparse_csr_tensor(indptr, indices, torch.ones(len(indices)), shape)


def _widths(case: Case) -> list[tuple[int, int]]:
    return [(case.width, HIDDEN), (HIDDEN, HIDDEN), (HIDDEN, CLASSES)]


def gcn_epoch(case: Case) -> Training:
    layers = [nn.GCNConv(*sizes, add_self_loops=False, cached=True) for sizes in _widths(case)]
    return _training(case, layers, torch.relu_, layers[0].lin.weight)


def gat_epoch(case: Case) -> Training:
    if len(case.src) > MAX_ATTENTION_EDGES:
        raise Unsupported
    options = {"dropout": case.dropout, "add_self_loops": False}
    layers = [
        nn.GATConv(case.width, HEAD_WIDTH, HEADS, **options),
        nn.GATConv(HIDDEN, CLASSES, **options),
    ]
    return _training(case, layers, functional.elu_, layers[0].lin.weight)


def sage_epoch(case: Case) -> Training:
    layers = [nn.SAGEConv(*sizes) for sizes in _widths(case)]
    return _training(case, layers, torch.relu_, layers[0].lin_l.weight, is_sampled=True)


def gin_epoch(case: Case) -> Training:
    data = [
        Data(torch.tensor(x), torch.tensor(np.stack([src, dst])), y=torch.tensor([label]))
        for (src, dst, _), x, label in zip(small_graphs(DATA_SET), *small_graph_data(), strict=True)
    ]

    def read_out(layers: Any, batch: Any) -> tuple[Any, Any]:
        hidden = batch.x
        for layer in layers:
            hidden = layer(hidden, batch.edge_index)
        return nn.global_add_pool(hidden, batch.batch, batch.num_graphs), batch.y

    return gin_training(nn.GINConv, read_out, partial(DataLoader, data, GRAPHS_PER_BATCH))


gin_loader_epoch = gin_epoch
