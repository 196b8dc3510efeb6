"""Classifies the graphs of a data set in the TU format, by stratified cross-validation.

In each round one fold is the test set and the next is the validation set, which picks the epoch.
"""

import argparse
import json
import sys
from typing import Any

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl.io import GraphDataset
from mxnet.gluon import nn
from numpy.typing import NDArray
from tqdm import tqdm

WIDTH = 32
DEPTH = 3
BATCH_SIZE = 32


class Classifier(mx.gluon.HybridBlock):
    """Graph layers, and a linear classifier on the sum over the nodes of every layer's output."""

    def __init__(self, model: str, data: GraphDataset) -> None:
        super().__init__()
        self.uses_edge_types = model == "rgcn"
        self.layers, self.norms = nn.HybridSequential(), nn.HybridSequential()
        for _ in range(DEPTH):
            if self.uses_edge_types:
                self.layers.add(mxdgl.nn.RelGraphConv(None, WIDTH, data.num_edge_types))
            else:
                perceptron = nn.HybridSequential()
                perceptron.add(
                    mxdgl.nn.Linear(None, WIDTH),
                    mxdgl.nn.BatchNorm(activation="relu"),
                    mxdgl.nn.Linear(WIDTH, WIDTH),
                )
                self.layers.add(mxdgl.nn.GINConv(perceptron))
            self.norms.add(mxdgl.nn.BatchNorm(activation="relu"))
        self.pool = mxdgl.nn.SumPooling()
        self.head = nn.HybridSequential()
        self.head.add(mxdgl.nn.Dropout(0.5), mxdgl.nn.Linear(None, len(data.classes)))

    def hybrid_forward(self, F: Any, graph: Any, hidden: Any, *rest: Any) -> Any:
        *edge_types, sizes = rest
        readouts = [self.pool(graph, hidden, sizes)]
        for layer, norm in zip(self.layers, self.norms, strict=True):
            hidden = norm(layer(graph, hidden, *edge_types))
            readouts.append(self.pool(graph, hidden, sizes))
        return self.head(F.concat(*readouts))


def load(data: GraphDataset, members: NDArray[Any], model: Classifier, **options: Any) -> Any:
    return mxdgl.sampling.GraphDataLoader(
        [data.graphs[i] for i in members],
        node_features=[data.node_features[i] for i in members],
        edge_features=[data.edge_types[i] for i in members] if model.uses_edge_types else None,
        labels=data.labels[members],
        batch_num_nodes=True,
        **options,
    )


def run_fold(
    args: argparse.Namespace,
    data: GraphDataset,
    splits: list[NDArray[Any]],
    progress: tqdm,
) -> tuple[float, float]:
    """Returns the validation and test accuracies at the epoch of the lowest validation loss."""
    train, val, test = splits
    model = Classifier(args.model, data)
    model.initialize(mx.init.Xavier())
    model.hybridize()
    trainer = mx.gluon.Trainer(model.collect_params(), "adam", {"learning_rate": 0.005})
    cross_entropy = mxdgl.nn.CrossEntropyLoss()
    # A short last batch would upset the statistics of BatchNorm.
    size = min(BATCH_SIZE, len(train))
    batches = load(data, train, model, batch_size=size, shuffle=True, drop_last=True)
    ((*val_inputs, val_labels),) = load(data, val, model, batch_size=len(val))
    ((*test_inputs, test_labels),) = load(data, test, model, batch_size=len(test))

    lowest_loss, accuracies = np.inf, (0.0, 0.0)
    for _ in range(args.epochs):
        for *inputs, labels in batches:
            with mx.autograd.record():
                loss = cross_entropy(model(*inputs), labels)
            loss.backward()
            trainer.step(1)

        scores = model(*val_inputs)
        val_loss = cross_entropy(scores, val_labels).asscalar()
        if val_loss < lowest_loss:
            lowest_loss = val_loss
            accuracies = accuracy(scores, val_labels), accuracy(model(*test_inputs), test_labels)
        progress.update()
    return accuracies


def accuracy(scores: Any, labels: Any) -> float:
    return float((scores.asnumpy().argmax(axis=1) == labels.asnumpy()).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder of NAME_A.txt and its kin")
    parser.add_argument("--model", choices=["gin", "rgcn"], default="gin")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--epochs", type=int, default=60)
    args = parser.parse_args()
    try:
        data = mxdgl.io.read_tu(args.data)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    if not len(data.classes):
        sys.exit(f"error: {args.data} has regression targets, but this example needs classes")
    if not 3 <= args.folds <= len(data.graphs) or args.epochs < 1:
        parser.error(f"--folds must be from 3 to {len(data.graphs)}, and --epochs positive")

    mx.random.seed(args.seed)
    rng = np.random.default_rng(args.seed)
    by_class = np.lexsort((rng.random(len(data.labels)), data.labels))
    folds = [by_class[i :: args.folds] for i in range(args.folds)]
    results = []
    with tqdm(total=args.folds * args.epochs, unit="epoch") as progress:
        for i in range(args.folds):
            test, val, *rest = folds[i:] + folds[:i]
            results.append(run_fold(args, data, [np.concatenate(rest), val, test], progress))
    val, test = np.transpose(results)
    metrics = {"val_accuracy": val.mean(), "test_accuracy": test.mean(), "test_std": test.std()}
    run = {"model": args.model, "folds": args.folds}
    print(json.dumps(run | {key: round(value, 4) for key, value in metrics.items()}))


if __name__ == "__main__":
    main()
