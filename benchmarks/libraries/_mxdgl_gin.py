"""An epoch of a GIN over small graphs."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import nn

from graphs import Case, initial_value
from libraries import Training
from structure import (
    DATA_SET,
    GIN_CLASSES,
    GIN_DEPTH,
    GIN_WIDTH,
    GRAPHS_PER_BATCH,
    small_graph_data,
    small_graphs,
)


class Classifier(mx.gluon.HybridBlock):
    def __init__(self, linear: Callable[..., Any]) -> None:
        super().__init__()
        self.layers = mx.gluon.nn.HybridSequential()
        for _ in range(GIN_DEPTH):
            perceptron = mx.gluon.nn.HybridSequential()
            perceptron.add(*(linear(GIN_WIDTH, activation="relu") for _ in range(2)))
            self.layers.add(nn.GINConv(perceptron))
        self.pool, self.head = nn.SumPooling(), linear(GIN_CLASSES)

    def hybrid_forward(self, F: Any, graph: Any, hidden: Any, sizes: Any) -> Any:
        for layer in self.layers:
            hidden = layer(graph, hidden)
        return self.head(self.pool(graph, hidden, sizes))


def _training(model: Classifier, loss: Any, batches: Callable[[bool], Iterable[Any]]) -> Training:
    model.initialize()
    for name, parameter in model.collect_params(".*(weight|bias)").items():
        parameter.set_data(mx.nd.array(initial_value(name, parameter.shape)))
    model.hybridize()
    trainer = mx.gluon.Trainer(model.collect_params(), "adam", {"learning_rate": 0.001})

    def epoch() -> None:
        for *inputs, labels in batches(True):
            with mx.autograd.record():
                error = loss(model(*inputs), labels)
            error.backward()
            trainer.step(len(error))
        mx.nd.waitall()

    return Training(epoch, lambda: [model(*next(iter(batches(False)))[:-1])])


def gin_epoch(case: Case) -> Training:
    """With Gluon's dense layers and loss, and batches joined by hand."""
    graphs = [mxdgl.from_edges(*edges) for edges in small_graphs(DATA_SET)]
    features, labels = small_graph_data()

    def batches(shuffle: bool) -> Iterator[Any]:
        order = np.random.permutation(DATA_SET) if shuffle else np.arange(DATA_SET)
        for members in order.reshape(-1, GRAPHS_PER_BATCH):
            graph = mxdgl.batch(graphs[i] for i in members)
            x = mx.nd.array(np.concatenate([features[i] for i in members]))
            yield graph, x, graph.batch_num_nodes(), mx.nd.array(labels[members])

    model = Classifier(lambda units, **rest: mx.gluon.nn.Dense(units, in_units=GIN_WIDTH, **rest))
    return _training(model, mx.gluon.loss.SoftmaxCELoss(), batches)


def gin_loader_epoch(case: Case) -> Training:
    graphs = [mxdgl.from_edges(*edges) for edges in small_graphs(DATA_SET)]
    features, labels = small_graph_data()
    data: dict[str, Any] = {"node_features": features, "labels": labels, "batch_num_nodes": True}
    loaders = [
        mxdgl.sampling.GraphDataLoader(graphs, GRAPHS_PER_BATCH, shuffle, **data)
        for shuffle in (False, True)
    ]
    model = Classifier(lambda units, **rest: nn.Linear(GIN_WIDTH, units, **rest))
    return _training(model, nn.CrossEntropyLoss(), loaders.__getitem__)
