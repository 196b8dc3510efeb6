"""Trains a hybridized GraphSAGE on sampled blocks.

With --data it trains on a Planetoid graph over several seeds, and reports the test accuracy at the
epoch with the best validation accuracy. Without, it times one epoch on a generated graph.

Under mpiexec, each rank holds a part of the graph and of its features, and they split each batch.
"""

import argparse
import json
import sys
import time
from dataclasses import replace
from pathlib import Path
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


def distribute(data: NodeDataset, folder: str | None) -> tuple[distributed.DistGraph, Any]:
    """The graph and its features, sharded. Every rank has read all the data here, as it is small.

    For a large graph, run `partition_graph` once beforehand, or let each rank read only its share.
    """
    rank, size = distributed.get_rank(), distributed.get_world_size()
    if folder:
        if rank == 0:
            options: dict[str, Any] = {
                "train_ids": data.train_ids,
                "node_data": {"features": data.features},
            }
            print(distributed.partition_graph(data.graph, size, folder, **options), file=sys.stderr)
        graph = distributed.DistGraph(folder)
        return graph, graph.ndata["features"]
    src, dst = (np.array_split(ends.asnumpy(), size)[rank] for ends in data.graph.edges())
    graph = distributed.DistGraph.from_edges(src, dst, data.graph.num_dst)
    features = distributed.DistTensor(
        data.features.shape, "float32", part_policy=graph.node_policy()
    )
    features.local_shard[:] = data.features[graph.owned_nodes()]
    distributed.client_barrier()
    return graph, features


def accuracies(data: NodeDataset, scores: Any) -> dict[str, float]:
    """A rank counts among the nodes whose scores it holds."""
    nodes = np.arange(len(data.labels))
    if isinstance(scores, distributed.DistTensor):
        nodes, scores = scores.part_policy.owned_ids(), scores.local_shard
    right = nodes[scores.argmax(axis=1) == data.labels[nodes]]
    splits = {"val_accuracy": data.val_ids, "test_accuracy": data.test_ids}
    return {
        key: int(distributed.all_reduce(np.isin(ids, right).sum())) / len(ids)
        for key, ids in splits.items()
    }


def train(
    data: NodeDataset, graph: Any, features: Any, args: argparse.Namespace, seed: int
) -> dict[str, float]:
    rank, size = distributed.get_rank(), distributed.get_world_size()
    epochs, batch_size, dropout = (args.epochs, 70, 0.8) if args.data else (1, 1024, 0.0)
    mx.random.seed(seed)
    model = SAGE(data.features.shape[1], data.num_classes, dropout)
    model.initialize()
    model.hybridize()
    trainer = distributed.Trainer(
        model.collect_params(), "adam", {"learning_rate": 0.01, "wd": 5e-4}
    )
    cross_entropy = mxdgl.nn.CrossEntropyLoss()
    loader = DataLoader(
        graph,
        data.train_ids,
        NeighborSampler([10, 10]),
        -(-batch_size // size),
        shuffle=True,
        num_workers=args.workers if size == 1 else 0,
        features=features,
        labels=data.labels.astype(np.float32),
        use_ddp=True,
    )

    state: dict[str, Any] = {"epoch": 0, "seconds": 0.0, "best": {"val_accuracy": -1.0}}
    parts, checkpoint = (
        {"model": model, "trainer": trainer},
        args.checkpoint and f"{args.checkpoint}-{seed}",
    )
    if checkpoint and distributed.all_reduce(rank == 0 and Path(checkpoint).exists()):
        state = distributed.load_checkpoint(checkpoint, parts)
    steps = {"total": epochs * len(loader), "initial": state["epoch"] * len(loader)}
    with tqdm(unit="batch", disable=rank > 0, **steps) as progress:
        for epoch in range(state["epoch"], epochs):
            mx.random.seed((seed * epochs + epoch) * size + rank)  # So a resumed run draws alike.
            start = time.perf_counter()
            for _, _, blocks, inputs, labels in loader:
                with mx.autograd.record():
                    loss = cross_entropy(model(blocks, inputs), labels)
                loss.backward()
                trainer.step(1)
                progress.set_postfix(loss=f"{loss.asscalar():.3f}", refresh=False)
                progress.update()
            state |= {"epoch": epoch + 1, "seconds": state["seconds"] + time.perf_counter() - start}

            found = accuracies(data, infer_layerwise(graph, [model.first, model.second], features))
            state["best"] = max(state["best"], found, key=lambda x: x["val_accuracy"])
            if checkpoint:
                distributed.save_checkpoint(checkpoint, parts, state)
    return state["best"] | {"epoch_seconds": state["seconds"] / epochs}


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
    parser.add_argument("--epochs", type=int, default=80, help="with --data")
    parser.add_argument("--nodes", type=int, default=1_000_000, help="of the generated graph")
    parser.add_argument("--workers", type=int, default=0, help="that sample, on a single rank")
    parser.add_argument("--parts", help="a folder that all ranks see, to partition the graph into")
    parser.add_argument("--checkpoint", help="each seed saves to this path and -SEED, and resumes")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if min(args.runs, args.epochs) < 1 or args.nodes < 100 or args.workers < 0:
        parser.error("--runs and --epochs must be positive, --nodes from 100, and --workers from 0")

    try:
        rank = distributed.get_rank()
    except ImportError as error:  # Under mpiexec, without the extra 'dist'.
        sys.exit(f"error: {error}")
    data = citations(args.data, args.dataset) if args.data else generated(args.nodes, args.seed)
    is_sharded, runs = args.parts or distributed.get_world_size() > 1, args.runs if args.data else 1
    graph, features = distribute(data, args.parts) if is_sharded else (data.graph, data.features)
    results = [train(data, graph, features, args, args.seed + run) for run in range(runs)]
    means = {key: round(np.mean([run[key] for run in results]), 4) for key in results[0]}
    if rank == 0:
        print(json.dumps({"nodes": data.graph.num_dst, "runs": runs} | means))


if __name__ == "__main__":
    main()
