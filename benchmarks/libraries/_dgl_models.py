"""The models of _mxdgl_models.py, in DGL's own layers."""

from collections.abc import Iterator
from typing import Any

import dgl
import torch
from dgl import nn
from torch.nn import functional

from graphs import BATCH_SIZE, CLASSES, FANOUTS, HEAD_WIDTH, HEADS, HIDDEN, Case, initial_value
from libraries import Training


def graph_of(case: Case, idtype: Any = torch.int32) -> Any:
    """DGL's kernels are faster with int32, but its fused sampler needs int64."""
    ends = (torch.tensor(case.src), torch.tensor(case.dst))
    graph = dgl.graph(ends, num_nodes=case.num_nodes, idtype=idtype)
    graph.create_formats_()
    return graph


def _training(
    case: Case, layers: list[Any], dropout: float, matrix: Any, *, is_sampled: bool = False
) -> Training:
    graph = graph_of(case, torch.int64 if is_sampled else torch.int32)
    features, labels = torch.tensor(case.node_data()), torch.tensor(case.labels())
    whole = ([graph] * len(layers), features, labels)
    model = torch.nn.ModuleList(layers)
    for name, parameter in model.named_parameters():
        parameter.data[:] = torch.tensor(initial_value(name, tuple(parameter.shape)))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001)
    sampler, nodes = dgl.dataloading.NeighborSampler(FANOUTS), torch.tensor(case.training_nodes())

    def batches() -> Iterator[tuple[Any, Any, Any]]:
        for seeds in nodes[torch.randperm(len(nodes))].split(BATCH_SIZE):
            inputs, _, blocks = sampler.sample_blocks(graph, seeds)
            yield blocks, features.index_select(0, inputs), labels[seeds]

    def backward(graphs: list[Any], hidden: Any, labels: Any, is_training: bool = True) -> Any:
        model.train(is_training)
        optimizer.zero_grad()
        for i, (layer, graph) in enumerate(zip(layers, graphs, strict=True)):
            hidden = functional.dropout(hidden, dropout, is_training) if i and dropout else hidden
            hidden = layer(graph, hidden).flatten(1)
        functional.cross_entropy(hidden, labels).backward()
        return hidden.detach()

    def epoch() -> None:
        for batch in batches() if is_sampled else [whole]:
            backward(*batch)
            optimizer.step()

    return Training(epoch, lambda: [backward(*whole, is_training=False), matrix.grad])


def gcn_epoch(case: Case) -> Training:
    sizes = [
        (case.width, HIDDEN, torch.relu_),
        (HIDDEN, HIDDEN, torch.relu_),
        (HIDDEN, CLASSES, None),
    ]
    layers = [nn.GraphConv(a, b, activation=f, allow_zero_in_degree=True) for a, b, f in sizes]
    return _training(case, layers, case.dropout, layers[0].weight)


def gat_epoch(case: Case) -> Training:
    options = {"feat_drop": case.dropout, "attn_drop": case.dropout, "allow_zero_in_degree": True}
    layers = [
        nn.GATConv(case.width, HEAD_WIDTH, HEADS, activation=functional.elu_, **options),
        nn.GATConv(HIDDEN, CLASSES, 1, **options),
    ]
    return _training(case, layers, 0, layers[0].fc.weight)


def sage_epoch(case: Case) -> Training:
    sizes = [
        (case.width, HIDDEN, torch.relu_),
        (HIDDEN, HIDDEN, torch.relu_),
        (HIDDEN, CLASSES, None),
    ]
    layers = [nn.SAGEConv(a, b, "mean", activation=f) for a, b, f in sizes]
    return _training(case, layers, case.dropout, layers[0].fc_neigh.weight, is_sampled=True)
