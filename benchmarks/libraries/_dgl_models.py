"""The models of _mxdgl_models.py, in DGL's own layers."""

from functools import partial
from typing import Any

import dgl
import torch
from dgl import nn
from torch.nn import functional

from graphs import CLASSES, HEAD_WIDTH, HEADS, HIDDEN, Case, initial_value
from libraries import Training
from libraries._dgl import graph_of, sampled_batches
from libraries._dgl_structure import small_graphs
from libraries._torch_gin import gin_training
from libraries._torch_training import training
from structure import DATA_SET, GRAPHS_PER_BATCH, small_graph_data


def _training(
    case: Case, layers: list[Any], dropout: float, matrix: Any, *, is_sampled: bool = False
) -> Training:
    for name, parameter in torch.nn.ModuleList(layers).named_parameters():
        parameter.data[:] = torch.tensor(initial_value(name, tuple(parameter.shape)))

    def call(i: int, graph: Any, hidden: Any) -> Any:
        if i and dropout:
            hidden = functional.dropout(hidden, dropout, layers[i].training)
        return layers[i](graph, hidden).flatten(1)

    batches = sampled_batches(case, lambda block: block) if is_sampled else None
    return training(case, graph_of(case), layers, call, lambda: matrix.grad, batches)


def _sizes(case: Case) -> list[tuple[int, int, Any]]:
    """Each layer's input width, output width and activation."""
    hidden = [(width, HIDDEN, torch.relu_) for width in (case.width, HIDDEN)]
    return [*hidden, (HIDDEN, CLASSES, None)]


def gcn_epoch(case: Case) -> Training:
    layers = [
        nn.GraphConv(a, b, activation=f, allow_zero_in_degree=True) for a, b, f in _sizes(case)
    ]
    return _training(case, layers, case.dropout, layers[0].weight)


def gat_epoch(case: Case) -> Training:
    options = {"feat_drop": case.dropout, "attn_drop": case.dropout, "allow_zero_in_degree": True}
    layers = [
        nn.GATConv(case.width, HEAD_WIDTH, HEADS, activation=functional.elu_, **options),
        nn.GATConv(HIDDEN, CLASSES, 1, **options),
    ]
    return _training(case, layers, 0, layers[0].fc.weight)


def sage_epoch(case: Case) -> Training:
    layers = [nn.SAGEConv(a, b, "mean", activation=f) for a, b, f in _sizes(case)]
    return _training(case, layers, case.dropout, layers[0].fc_neigh.weight, is_sampled=True)


def gin_epoch(case: Case) -> Training:
    graphs, (features, labels) = small_graphs(DATA_SET), small_graph_data()
    for graph, x in zip(graphs, features, strict=True):
        graph.ndata["x"] = torch.tensor(x)
    data = list(zip(graphs, torch.tensor(labels), strict=True))

    def read_out(layers: Any, batch: Any) -> tuple[Any, Any]:
        graph, hidden = batch[0], batch[0].ndata["x"]
        for layer in layers:
            hidden = layer(graph, hidden)
        return nn.SumPooling()(graph, hidden), batch[1]

    loader = partial(dgl.dataloading.GraphDataLoader, data, batch_size=GRAPHS_PER_BATCH)
    return gin_training(nn.GINConv, read_out, lambda shuffle: loader(shuffle=shuffle))


gin_loader_epoch = gin_epoch
