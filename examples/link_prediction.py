"""Predicts held-out links of an undirected graph, from its structure alone.

A tenth of the links is held out for the test, and a twentieth to choose the epoch. No block ever
contains a held-out link or a link that its batch is scoring, in either direction.

Under mpiexec, each rank holds a part of the graph, and they split each batch.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from typing import Any

import mxdgl
import mxnet as mx
import numpy as np
import scipy.stats
from mxdgl import distributed, sampling
from numpy.typing import NDArray
from tqdm import tqdm

from reader_options import READ_ERRORS, add_read_flag, explain

WIDTH, BATCH_SIZE = 32, 4096
FANOUTS = [5, 10]


@dataclass(frozen=True)
class Split:
    """Link i is edge i, and its reverse is edge i + the number of links."""

    graph: mxdgl.Graph | distributed.DistGraph
    num_nodes: int
    num_links: int
    train_ids: NDArray[Any]
    val_ids: NDArray[Any]
    test_ids: NDArray[Any]


class Model(mx.gluon.HybridBlock):
    def __init__(self, num_nodes: int) -> None:
        super().__init__()
        self.embedding = mx.gluon.nn.Embedding(
            num_nodes, WIDTH, weight_initializer=mx.init.Normal(0.1)
        )
        self.first = mxdgl.nn.SAGEConv(WIDTH, WIDTH, "mean", activation="relu")
        self.second = mxdgl.nn.SAGEConv(WIDTH, WIDTH, "mean")
        self.as_source = mxdgl.nn.Linear(WIDTH, WIDTH)

    def hybrid_forward(self, F: Any, nodes: Any, blocks: list[Any]) -> Any:
        hidden = self.second(blocks[1], self.first(blocks[0], self.embedding(nodes)))
        return self.as_source(hidden), hidden


def pair_keys(ends: Any) -> NDArray[Any]:
    """A number for each unordered pair."""
    return np.minimum(*ends) << 32 | np.maximum(*ends)


def read_links(path: Any, **options: Any) -> NDArray[Any]:
    """The distinct links between different nodes in an edge list."""
    edges = mxdgl.io.read_edges(path, **{"weight": False, **options})
    pairs = np.stack([edges.src, edges.dst], axis=1)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    return pairs[np.unique(pair_keys(pairs.T), return_index=True)[1]]


def split_links(links: NDArray[Any], rng: np.random.Generator) -> Split:
    if len(links) < 20:
        raise ValueError(f"at least 20 links are needed, got {len(links)}")
    edges, num_nodes = np.concatenate([links, links[:, ::-1]]), int(links.max()) + 1
    rank, size = distributed.get_rank(), distributed.get_world_size()
    src, dst = np.array_split(edges, size)[rank].T
    graph = (distributed.DistGraph.from_edges if size > 1 else mxdgl.from_edges)(
        src, dst, num_nodes
    )
    ids = rng.permutation(len(links))
    return Split(
        graph, num_nodes, len(links), *np.split(ids, [len(ids) * 17 // 20, len(ids) * 18 // 20])
    )


def make_loader(
    split: Split, ids: NDArray[Any], fanouts: list[int], batch_size: int, use_ddp: bool = False
) -> sampling.DataLoader:
    reverse_ids = np.roll(np.arange(2 * split.num_links), split.num_links)
    held_out = np.concatenate([split.val_ids, split.test_ids])
    sampler = sampling.as_edge_prediction_sampler(
        sampling.NeighborSampler(fanouts),
        exclude="reverse_id",
        reverse_eids=reverse_ids,
        negative_sampler=sampling.GlobalUniform(1),
        always_exclude=np.concatenate([held_out, reverse_ids[held_out]]),
    )
    return sampling.DataLoader(split.graph, ids, sampler, batch_size, True, use_ddp=use_ddp)


def score(model: Model, batch: tuple[Any, ...]) -> list[Any]:
    """The scores of the positive pairs, and those of the negative pairs."""
    nodes, *pairs, blocks = batch
    sources, destinations = model(nodes, blocks)
    return [mxdgl.ops.u_dot_v(graph, sources, destinations) for graph in pairs]


def area_under_curve(model: Model, loader: sampling.DataLoader) -> float:
    scores = [[x.asnumpy() for x in score(model, batch)] for batch in loader]
    positive, negative = (np.concatenate(kind).ravel() for kind in zip(*scores, strict=True))
    return scipy.stats.mannwhitneyu(positive, negative).statistic / len(positive) / len(negative)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="an edge list")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    add_read_flag(parser, "read_edges")
    args = parser.parse_args()
    if args.epochs < 1:
        parser.error("--epochs must be positive")
    try:
        links = read_links(args.data, **dict(args.read))
        split = split_links(links, np.random.default_rng(args.seed))
    except READ_ERRORS as error:
        sys.exit(explain(error))

    mx.random.seed(args.seed)
    rank = distributed.get_rank()
    share = BATCH_SIZE // distributed.get_world_size()
    train = make_loader(split, split.train_ids, FANOUTS, share, use_ddp=True)
    val, test = (
        make_loader(split, x, FANOUTS, BATCH_SIZE) for x in (split.val_ids, split.test_ids)
    )
    model = Model(split.num_nodes)
    model.initialize(mx.init.Xavier())
    model.hybridize()
    trainer = distributed.Trainer(model.collect_params(), "adam", {"learning_rate": 0.01})

    best = {"val_auc": -1.0}
    with tqdm(total=args.epochs * len(train), unit="batch", disable=rank > 0) as progress:
        for _ in range(args.epochs):
            for batch in train:
                with mx.autograd.record():
                    positive, negative = score(model, batch)
                    loss = mx.nd.Activation(mx.nd.concat(-positive, negative, dim=0), "softrelu")
                    loss = loss.mean()
                loss.backward()
                trainer.step(1)
                progress.set_postfix(loss=f"{loss.asscalar():.3f}", refresh=False)
                progress.update()
            val_auc = area_under_curve(model, val)
            if val_auc > best["val_auc"]:
                best = {"val_auc": val_auc, "auc": area_under_curve(model, test)}
    if rank == 0:
        print(json.dumps({key: round(value, 4) for key, value in best.items()}))


if __name__ == "__main__":
    main()
