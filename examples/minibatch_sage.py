"""Trains a hybridized GraphSAGE on sampled blocks.

With --data it trains on a Planetoid graph over several seeds, and reports the test accuracy at the
epoch with the best validation accuracy. Without, it times one epoch on a generated graph.

Under mpiexec, the ranks shard the features and split each batch.
"""

import argparse
import json
import sys
import time
from dataclasses import replace
from typing import Any

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import distributed
from mxdgl.io import NodeDataset
from mxdgl.sampling import DataLoader, NeighborSampler, infer_layerwise
from tqdm import tqdm

import planted


class SAGE(mx.gluon.HybridBlock):
    def __init__(self, in_feats: int, num_classes: int, dropout: float) -> None:
        super().__init__()
        self.first = mxdgl.nn.SAGEConv(in_feats, 64, "mean", dropout, activation="relu")
        self.second = mxdgl.nn.SAGEConv(64, num_classes, "mean", dropout)

    def hybrid_forward(self, F: Any, blocks: list[Any], features: Any) -> Any:
        return self.second(blocks[1], self.first(blocks[0], features))


def sharded(features: Any) -> distributed.DistTensor:
    """Shards the features. For a table too large for one process, read each shard from disk."""
    table = distributed.DistTensor(features.shape, features.dtype)
    table.local_shard[:] = features[table.part_policy.owned_ids()]
    distributed.client_barrier()
    return table


def train(
    data: NodeDataset, epochs: int, batch_size: int, dropout: float, workers: int
) -> dict[str, float]:
    rank, size = distributed.get_rank(), distributed.get_world_size()
    features = sharded(data.features) if size > 1 else data.features
    model = SAGE(data.features.shape[1], data.num_classes, dropout)
    model.initialize()
    model.hybridize()
    trainer = distributed.Trainer(
        model.collect_params(), "adam", {"learning_rate": 0.01, "wd": 5e-4}
    )
    cross_entropy = mxdgl.nn.CrossEntropyLoss()
    loader = DataLoader(
        data.graph,
        data.train_ids,
        NeighborSampler([10, 10]),
        -(-batch_size // size),
        shuffle=True,
        num_workers=workers,
        features=features,
        labels=data.labels.astype(np.float32),
        use_ddp=True,
    )

    best, seconds = {"val_accuracy": -1.0}, 0.0
    with tqdm(total=epochs * len(loader), unit="batch", disable=rank > 0) as progress:
        for _ in range(epochs):
            start = time.perf_counter()
            for _, _, blocks, inputs, labels in loader:
                with mx.autograd.record():
                    loss = cross_entropy(model(blocks, inputs), labels)
                loss.backward()
                trainer.step(1)
                progress.set_postfix(loss=f"{loss.asscalar():.3f}", refresh=False)
                progress.update()
            seconds += time.perf_counter() - start

            scores = infer_layerwise(data.graph, [model.first, model.second], features)
            is_right = scores.argmax(axis=1) == data.labels
            if is_right[data.val_ids].mean() > best["val_accuracy"]:
                best["val_accuracy"] = is_right[data.val_ids].mean()
                best["test_accuracy"] = is_right[data.test_ids].mean()
    return best | {"epoch_seconds": seconds / epochs}


def generated(num_nodes: int, seed: int) -> NodeDataset:
    graph, features, labels = planted.generate(num_nodes, np.random.default_rng(seed))
    splits = np.split(np.arange(num_nodes), [num_nodes // 5, num_nodes // 4])
    return NodeDataset(graph, features.asnumpy(), labels, planted.COMMUNITIES, *splits)


def citations(folder: str, name: str) -> NodeDataset:
    try:
        data = mxdgl.io.read_planetoid(folder, name)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    data.features[:] /= data.features.sum(axis=1, keepdims=True).clip(1e-12)
    return replace(data, graph=mxdgl.add_self_loops(data.graph))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the folder of the files ind.NAME.*")
    parser.add_argument("--dataset", default="cora", help="that NAME")
    parser.add_argument("--runs", type=int, default=10, help="with --data, the number of seeds")
    parser.add_argument("--nodes", type=int, default=1_000_000, help="of the generated graph")
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.runs < 1 or args.nodes < 100 or args.workers < 0:
        parser.error("--runs must be positive, --nodes at least 100 and --workers not negative")

    try:
        rank = distributed.get_rank()
    except ImportError as error:  # Under mpiexec, without the extra 'dist'.
        sys.exit(f"error: {error}")
    if args.data:
        data, runs = citations(args.data, args.dataset), args.runs
        epochs, batch_size, dropout = 80, 70, 0.8
    else:
        data, runs = generated(args.nodes, args.seed), 1
        epochs, batch_size, dropout = 1, 1024, 0.0
    results = []
    for seed in range(args.seed, args.seed + runs):
        mx.random.seed(seed + rank * runs)
        results.append(train(data, epochs, batch_size, dropout, args.workers))
    means = {key: round(np.mean([run[key] for run in results]), 4) for key in results[0]}
    if rank == 0:
        print(json.dumps({"nodes": data.graph.num_dst, "runs": runs} | means))


if __name__ == "__main__":
    main()
