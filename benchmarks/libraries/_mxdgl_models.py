"""The models of _dgl_models.py, hybridized."""

from typing import Any

import mxdgl
import mxnet as mx
from mxdgl import nn, sampling

from graphs import BATCH_SIZE, CLASSES, FANOUTS, HEAD_WIDTH, HEADS, HIDDEN, Case, initial_value
from libraries import Training


class Stack(mx.gluon.HybridBlock):
    def __init__(self, layers: list[Any], dropout: float) -> None:
        super().__init__()
        self.layers, self.dropout = layers, dropout
        for layer in layers:
            self.register_child(layer)

    def hybrid_forward(self, F: Any, graphs: list[Any], hidden: Any) -> Any:
        for i, (layer, graph) in enumerate(zip(self.layers, graphs, strict=True)):
            hidden = mxdgl.ops.dropout(hidden, self.dropout) if i and self.dropout else hidden
            hidden = layer(graph, hidden)
            hidden = F.flatten(hidden) if isinstance(layer, nn.GATConv) else hidden
        return hidden


def _training(case: Case, model: Stack, matrix: Any, *, is_sampled: bool = False) -> Training:
    graph = mxdgl.from_edges(case.src, case.dst, case.num_nodes)
    features, labels = mx.nd.array(case.node_data()), mx.nd.array(case.labels())
    whole = ([graph] * len(model.layers), features, labels)
    model.initialize(mx.init.Zero())
    for name, parameter in model.collect_params().items():
        parameter.set_data(mx.nd.array(initial_value(name, parameter.shape)))
    model.hybridize()
    trainer = mx.gluon.Trainer(model.collect_params(), "adam", {"learning_rate": 0.001})
    cross_entropy = nn.CrossEntropyLoss()
    loader = sampling.DataLoader(
        graph,
        case.training_nodes(),
        sampling.NeighborSampler(FANOUTS),
        BATCH_SIZE,
        shuffle=True,
        features=features,
        labels=labels,
    )

    def backward(graphs: list[Any], features: Any, labels: Any, is_training: bool = True) -> Any:
        with mx.autograd.record(is_training):
            logits = model(graphs, features)
            loss = cross_entropy(logits, labels)
        loss.backward(train_mode=is_training)
        return logits

    def epoch() -> None:
        for batch in loader if is_sampled else [whole]:
            backward(*batch[-3:])
            trainer.step(1)
        mx.nd.waitall()

    return Training(epoch, lambda: [backward(*whole, is_training=False), matrix.grad()])


def gcn_epoch(case: Case) -> Training:
    layers = [nn.GraphConv(width, HIDDEN, activation="relu") for width in (case.width, HIDDEN)]
    layers.append(nn.GraphConv(HIDDEN, CLASSES))
    return _training(case, Stack(layers, case.dropout), layers[0].weight)


def gat_epoch(case: Case) -> Training:
    layers = [
        nn.GATConv(case.width, HEAD_WIDTH, HEADS, case.dropout, case.dropout, activation="elu"),
        nn.GATConv(HIDDEN, CLASSES, 1, case.dropout, case.dropout),
    ]
    return _training(case, Stack(layers, 0), layers[0].fc.weight)


def sage_epoch(case: Case) -> Training:
    layers = [nn.SAGEConv(width, HIDDEN, activation="relu") for width in (case.width, HIDDEN)]
    layers.append(nn.SAGEConv(HIDDEN, CLASSES))
    return _training(case, Stack(layers, case.dropout), layers[0].fc_neigh.weight, is_sampled=True)
