"""Predicts the properties of molecules, from a folder of the Open Graph Benchmark.

The validation split picks the epoch. The metric is ROC AUC, averaged over the tasks, or the root of
the mean squared error if the labels are not 0 and 1.
"""

import argparse
import dataclasses
import json
import sys
import time
from collections.abc import Sequence
from typing import Any

import mxdgl
import mxnet as mx
import numpy as np
import scipy.stats
from mxdgl import nn
from mxdgl.io import GraphDataset
from mxdgl.sampling import GraphDataLoader
from mxnet.gluon.nn import HybridSequential
from numpy.typing import NDArray
from tqdm import tqdm

WIDTH = 64
DEPTH = 3
HEADS = 4
DROPOUT = 0.3
BATCH_SIZE = 64


class Layer(nn.GraphLayer):
    """A convolution that reads the bonds, then normalisation, relu and dropout."""

    def __init__(self, model: str, bond_feats: int) -> None:
        super().__init__()
        self.bonds = nn.Linear(bond_feats, WIDTH, bias=False) if model == "gine" else None
        if model == "gine":
            perceptron = HybridSequential()
            perceptron.add(
                nn.Linear(WIDTH, WIDTH, activation="relu"), nn.Linear(WIDTH, WIDTH, bias=False)
            )
            self.conv: nn.GraphLayer = nn.GINEConv(perceptron)
        elif model == "gatv2":
            self.conv = nn.GATv2Conv(
                WIDTH, WIDTH // HEADS, HEADS, residual=True, edge_feats=bond_feats
            )
        else:
            self.conv = nn.TransformerConv(WIDTH, WIDTH // HEADS, HEADS, edge_feats=bond_feats)
        self.finish = nn.BatchNorm(WIDTH, activation="relu", dropout=DROPOUT)

    def hybrid_forward(self, F: Any, graph: Any, atoms: Any, bonds: Any) -> Any:
        if self.bonds is None:
            return self.finish(F.flatten(self.conv(graph, atoms, bonds)))
        return self.finish(self.conv(graph, atoms, self.bonds(bonds)))


class Model(nn.GraphLayer):
    def __init__(self, model: str, atom_feats: int, bond_feats: int, num_tasks: int) -> None:
        super().__init__()
        self.atoms = nn.Linear(atom_feats, WIDTH, bias=False)
        self.layers = HybridSequential()
        self.layers.add(*(Layer(model, bond_feats) for _ in range(DEPTH)))
        self.pool, self.head = nn.AvgPooling(), nn.Linear(WIDTH, num_tasks)

    def hybrid_forward(self, F: Any, graph: Any, atoms: Any, bonds: Any, sizes: Any) -> Any:
        atoms, bonds = (F.BlockGrad(F.cast(x, dtype="float32")) for x in (atoms, bonds))
        hidden = self.atoms(atoms)
        for layer in self.layers:
            hidden = layer(graph, hidden, bonds)
        return self.head(self.pool(graph, hidden, sizes))


def one_hot(arrays: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
    """Gives each category a column, so that a Linear sums an embedding for each feature."""
    columns = np.concatenate(list(arrays)).T
    rows = np.hstack([column[:, None] == np.unique(column) for column in columns]).view(np.uint8)
    return np.split(rows, np.cumsum([len(x) for x in arrays])[:-1])


def roc_auc(scores: NDArray[Any], labels: NDArray[Any]) -> float:
    """The mean over the tasks that have both classes. Missing labels are NaN."""
    areas = []
    for score, label in zip(scores.T, labels.T, strict=True):
        positive, negative = score[label == 1], score[label == 0]
        if len(positive) and len(negative):
            ranks = scipy.stats.rankdata(np.concatenate([positive, negative]))[: len(positive)]
            areas.append((ranks.mean() - (len(positive) + 1) / 2) / len(negative))
    if not areas:
        sys.exit("error: ROC AUC needs both classes in the validation and test splits")
    return float(np.mean(areas))


def rmse(scores: NDArray[Any], labels: NDArray[Any]) -> float:
    return float(np.sqrt(np.nanmean((scores - labels) ** 2)))


class MaskedLoss(mx.gluon.HybridBlock):
    """The mean loss, to which a missing (NaN) label contributes 0."""

    def __init__(self, loss: mx.gluon.loss.Loss) -> None:
        super().__init__()
        self.loss = loss

    def hybrid_forward(self, F: Any, scores: Any, labels: Any) -> Any:
        is_known = labels == labels
        return F.mean(self.loss(scores, F.where(is_known, labels, is_known), is_known))


def load(data: GraphDataset, ids: Any, batch_size: int, **options: bool) -> GraphDataLoader:
    split = data.subset(ids)
    return GraphDataLoader(
        split.graphs,
        min(batch_size, len(ids)),
        node_features=split.node_features,
        edge_features=split.edge_features,
        labels=split.labels,
        batch_num_nodes=True,
        **options,
    )


def predict(model: Model, batches: GraphDataLoader) -> list[NDArray[Any]]:
    """The scores and the labels."""
    results = [(model(*inputs), labels) for *inputs, labels in batches]
    return [np.vstack([x.asnumpy() for x in arrays]) for arrays in zip(*results, strict=True)]


def train(args: argparse.Namespace, data: GraphDataset) -> dict[str, float]:
    """Returns the metrics at the best epoch."""
    atoms, bonds = one_hot(data.node_features), one_hot(data.edge_features or [])
    data = dataclasses.replace(data, node_features=atoms, edge_features=bonds)
    # A short last batch would upset the statistics of BatchNorm.
    batches = load(data, data.train_ids, BATCH_SIZE, shuffle=True, drop_last=True)
    val, test = (load(data, ids, 4 * BATCH_SIZE) for ids in (data.val_ids, data.test_ids))

    is_binary = data.classes.tolist() == [0, 1]
    metric, sign = (roc_auc, 1) if is_binary else (rmse, -1)
    loss = MaskedLoss(mx.gluon.loss.SigmoidBCELoss() if is_binary else mx.gluon.loss.L2Loss())
    model = Model(args.model, atoms[0].shape[1], bonds[0].shape[1], data.labels.shape[1])
    model.initialize()
    model.hybridize()
    loss.hybridize()
    trainer = mx.gluon.Trainer(model.collect_params(), "adam", {"learning_rate": 0.001})

    best: dict[str, float] = {}
    start = time.perf_counter()
    for epoch in tqdm(range(1, args.epochs + 1), unit="epoch"):
        for *inputs, labels in batches:
            with mx.autograd.record():
                error = loss(model(*inputs), labels)
            error.backward()
            trainer.step(1)
        value, name = metric(*predict(model, val)), metric.__name__
        if not best or sign * value > sign * best[f"val_{name}"]:
            best = {"epoch": epoch, f"val_{name}": value, name: metric(*predict(model, test))}
    return best | {"train_seconds": time.perf_counter() - start}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder that holds raw/ and split/")
    parser.add_argument("--model", choices=["gine", "gatv2", "transformer"], default="gine")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--epochs", type=int, default=50)
    args = parser.parse_args()
    if args.epochs < 1:
        parser.error("--epochs must be positive")
    try:
        data = mxdgl.io.read_ogb(args.data)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    if (
        not isinstance(data, GraphDataset)
        or data.edge_features is None
        or any(arrays[0].dtype.kind != "i" for arrays in (data.node_features, data.edge_features))
    ):
        sys.exit(
            f"error: {args.data} must hold molecules: graphs with integer atom and bond features"
        )

    mx.random.seed(args.seed)
    metrics = {key: round(value, 4) for key, value in train(args, data).items()}
    print(json.dumps({"model": args.model} | metrics))


if __name__ == "__main__":
    main()
