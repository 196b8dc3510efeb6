"""Trains a hybridized model on a Planetoid citation graph, over several seeds.

Each run reports its test accuracy at the epoch with the best validation accuracy.
"""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl.io import NodeDataset
from tqdm import tqdm


class Stack(mx.gluon.HybridBlock):
    """Two graph layers, with dropout between them."""

    def __init__(self, first: mx.gluon.HybridBlock, second: mx.gluon.HybridBlock, rate: float):
        super().__init__()
        self.first, self.second, self.dropout = first, second, mxdgl.nn.Dropout(rate)

    def hybrid_forward(self, F: Any, graph: Any, features: Any) -> Any:
        return self.second(graph, self.dropout(self.first(graph, self.dropout(features))))


def gcn(in_feats: int, num_classes: int) -> mx.gluon.HybridBlock:
    first = mxdgl.nn.GraphConv(in_feats, 64, activation="relu")
    return Stack(first, mxdgl.nn.GraphConv(64, num_classes), 0.8)


def sage(in_feats: int, num_classes: int) -> mx.gluon.HybridBlock:
    first = mxdgl.nn.SAGEConv(in_feats, 64, "mean", activation="relu")
    return Stack(first, mxdgl.nn.SAGEConv(64, num_classes, "mean"), 0.8)


def gat(in_feats: int, num_classes: int) -> mx.gluon.HybridBlock:
    join_heads = mx.gluon.nn.HybridSequential()
    join_heads.add(mx.gluon.nn.ELU(), mx.gluon.nn.Flatten())
    first = mxdgl.nn.GATConv(in_feats, 8, 8, attn_drop=0.6, activation=join_heads)
    last = mxdgl.nn.GATConv(64, num_classes, 1, attn_drop=0.6, activation=mx.gluon.nn.Flatten())
    return Stack(first, last, 0.6)


class APPNP(mx.gluon.HybridBlock):
    """A perceptron predicts, and its predictions spread over the graph."""

    def __init__(self, in_feats: int, num_classes: int) -> None:
        super().__init__()
        self.predict = mx.gluon.nn.HybridSequential()
        self.predict.add(
            mxdgl.nn.Dropout(0.5),
            mxdgl.nn.Linear(in_feats, 64, activation="relu"),
            mxdgl.nn.Dropout(0.5),
            mxdgl.nn.Linear(64, num_classes),
        )
        self.propagate = mxdgl.nn.APPNPConv(k=10, alpha=0.1, edge_drop=0.5)

    def hybrid_forward(self, F: Any, graph: Any, features: Any) -> Any:
        return self.propagate(graph, self.predict(features))


def sgc(in_feats: int, num_classes: int) -> mx.gluon.HybridBlock:
    return mxdgl.nn.SGConv(in_feats, num_classes, k=2, cached=True, bias=False)


class TAGCN(mx.gluon.HybridBlock):
    """Two layers, each of which sees two hops."""

    def __init__(self, in_feats: int, num_classes: int) -> None:
        super().__init__()
        self.first = mxdgl.nn.TAGConv(in_feats, 16, activation="relu")
        self.second = mxdgl.nn.TAGConv(16, num_classes)
        self.dropout = mxdgl.nn.Dropout(0.5)

    def hybrid_forward(self, F: Any, graph: Any, features: Any) -> Any:
        return self.second(graph, self.dropout(self.first(graph, features)))


class MoNet(mx.gluon.HybridBlock):
    """Two mixtures of Gaussians, each over its own projection of the edges' coordinates."""

    def __init__(self, in_feats: int, num_classes: int) -> None:
        super().__init__()
        self.first = mxdgl.nn.GMMConv(in_feats, 16, dim=2, n_kernels=3)
        self.second = mxdgl.nn.GMMConv(16, num_classes, dim=2, n_kernels=3)
        # Small weights start each edge near the kernels' centres.
        self.first_pseudo, self.second_pseudo = (
            mxdgl.nn.Linear(2, 2, activation="tanh", weight_initializer=mx.init.Uniform(0.07))
            for _ in range(2)
        )
        self.dropout = mxdgl.nn.Dropout(0.5)

    def hybrid_forward(self, F: Any, graph: Any, features: Any, pseudo: Any) -> Any:
        hidden = self.dropout(self.first(graph, features, self.first_pseudo(pseudo)))
        return self.second(graph, hidden, self.second_pseudo(pseudo))


def degree_coordinates(graph: mxdgl.Graph) -> mx.nd.NDArray:
    """For each edge, the inverse roots of its ends' degrees."""
    roots = graph.in_degrees().astype("float32").rsqrt()
    return mx.nd.stack(*(roots[ends] for ends in graph.edges()), axis=1)


@dataclass(frozen=True)
class Recipe:
    build: Callable[[int, int], mx.gluon.HybridBlock]
    epochs: int = 200
    learning_rate: float = 0.01
    weight_decay: float = 5e-4
    edge_features: Callable[[mxdgl.Graph], mx.nd.NDArray] | None = None


RECIPES = {
    "gcn": Recipe(gcn),
    "gat": Recipe(gat, epochs=300),
    "sage": Recipe(sage),
    "appnp": Recipe(APPNP, epochs=300),
    "sgc": Recipe(sgc, epochs=100, learning_rate=0.2, weight_decay=5e-6),
    "tagcn": Recipe(TAGCN),
    "monet": Recipe(MoNet, weight_decay=5e-5, edge_features=degree_coordinates),
}


def train(recipe: Recipe, data: NodeDataset, epochs: int, progress: tqdm) -> tuple[float, float]:
    """Returns the best validation accuracy, and the test accuracy at that epoch."""
    graph = mxdgl.add_self_loops(data.graph)
    features = mx.nd.array(data.features / data.features.sum(axis=1, keepdims=True).clip(1e-12))
    features = features.tostype("csr")  # Bags of words are nearly all zeros.
    inputs = [graph, features, *([recipe.edge_features(graph)] if recipe.edge_features else [])]
    train_ids, train_labels = mx.nd.array(data.train_ids), mx.nd.array(data.labels[data.train_ids])

    model = recipe.build(features.shape[1], data.num_classes)
    model.initialize(mx.init.Xavier())
    model.hybridize()
    settings = {"learning_rate": recipe.learning_rate, "wd": recipe.weight_decay}
    trainer = mx.gluon.Trainer(model.collect_params(), "adam", settings)
    cross_entropy = mxdgl.nn.CrossEntropyLoss()

    best_val, best_test = -1.0, 0.0
    for _ in range(epochs):
        with mx.autograd.record():
            loss = cross_entropy(model(*inputs), train_labels, train_ids)
        loss.backward()
        trainer.step(1)

        is_right = model(*inputs).asnumpy().argmax(axis=1) == data.labels
        if is_right[data.val_ids].mean() > best_val:
            best_val, best_test = is_right[data.val_ids].mean(), is_right[data.test_ids].mean()
        progress.set_postfix(val_accuracy=f"{best_val:.3f}", refresh=False)
        progress.update()
    return best_val, best_test


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=RECIPES, default="gcn")
    parser.add_argument("--dataset", default="cora", help="the NAME in the files ind.NAME.*")
    parser.add_argument("--data", help="the folder of those files; without it they are downloaded")
    parser.add_argument("--seed", type=int, default=0, help="the first run's seed")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--epochs", type=int, help="the default depends on the model")
    args = parser.parse_args()
    recipe = RECIPES[args.model]
    epochs = recipe.epochs if args.epochs is None else args.epochs
    if min(args.runs, epochs) < 1:
        parser.error("--runs and --epochs must be positive")

    try:
        folder = args.data or mxdgl.io.download_planetoid(args.dataset)
        data = mxdgl.io.read_planetoid(folder, args.dataset)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")

    results = []
    with tqdm(total=args.runs * epochs, unit="epoch") as progress:
        for seed in range(args.seed, args.seed + args.runs):
            mx.random.seed(seed)
            results.append(train(recipe, data, epochs, progress))
    val, test = np.transpose(results)
    metrics = {"val_accuracy": val.mean(), "test_accuracy": test.mean(), "test_std": test.std()}
    run = {"model": args.model, "dataset": args.dataset, "runs": args.runs}
    print(json.dumps(run | {key: round(value, 4) for key, value in metrics.items()}))


if __name__ == "__main__":
    main()
