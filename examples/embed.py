"""Turns an edge list into an embedding for each node, by DeepWalk or node2vec.

Nodes that random walks visit together get similar rows. Edges count in both directions, and in
proportion to any weights. The output has a line of JSON for each node: its name and its embedding.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import ops
from mxdgl.io import EdgeList
from numpy.typing import NDArray
from tqdm import trange

from reader_options import READ_ERRORS, add_read_flag, explain

WALK_LENGTH, WINDOW, WALKS_PER_STEP = 10, 3, 128
CHUNK_SIZE, NEGATIVES, LEAST_STEPS = 64, 32, 200


def walk_pairs(traces: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """Nodes that are at most WINDOW steps apart, shuffled, and repeated to fill whole chunks."""
    pairs = np.hstack(
        [[traces[:, :-gap].ravel(), traces[:, gap:].ravel()] for gap in range(1, WINDOW + 1)]
    ).T
    pairs = rng.permutation(pairs[(pairs >= 0).all(axis=1)])
    return np.resize(pairs, (-(-len(pairs) // CHUNK_SIZE) * CHUNK_SIZE, 2))


def train(edges: EdgeList, args: argparse.Namespace, rng: np.random.Generator) -> NDArray[Any]:
    count = len(edges.names)
    graph = mxdgl.from_edges(np.r_[edges.src, edges.dst], np.r_[edges.dst, edges.src], count)
    weights = None if edges.weights is None else mx.nd.array(np.tile(edges.weights, 2))
    table = mxdgl.nn.NodeEmbedding(
        count, args.dim, init_func=lambda shape, _: rng.normal(0, 0.1, shape)
    )
    optimizer = mxdgl.optim.SparseAdagrad(table, 0.2, row_wise=True)
    steps_per_round = max(-(-count // WALKS_PER_STEP), -(-LEAST_STEPS // args.walks))
    for _ in trange(args.walks, unit="round"):
        starts = np.resize(rng.permutation(count), steps_per_round * WALKS_PER_STEP)
        traces = mxdgl.sampling.node2vec_random_walk(
            graph, starts, args.p, args.q, WALK_LENGTH, weights
        )
        for batch in np.split(traces.asnumpy(), steps_per_round):
            pairs = walk_pairs(batch, rng)
            if not len(pairs):
                continue
            with mx.autograd.record():
                centres, contexts = table(pairs[:, 0]), table(pairs[:, 1:])
                others = table(rng.integers(count, size=(len(pairs) // CHUNK_SIZE, NEGATIVES)))
                near, far = (
                    ops.pairwise(centres, contexts).reshape(-1),
                    ops.pairwise(centres, others),
                )
                loss = ops.ranking_loss(near, far, "softmax")
            loss.backward()
            optimizer.step()
    return table.weight


def edge_auc(edges: EdgeList, rows: NDArray[Any], rng: np.random.Generator) -> float:
    """How often an edge that was trained on scores above a random pair with the same source."""
    picks = rng.integers(len(edges.src), size=20_000)
    differences = rows[edges.dst[picks]] - rows[rng.integers(len(rows), size=len(picks))]
    return float(np.sign((rows[edges.src[picks]] * differences).sum(axis=1)).mean() + 1) / 2


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the edge list")
    parser.add_argument("--out", type=Path, help="by default NAME.embeddings.jsonl, in this folder")
    parser.add_argument("--dim", type=int, default=64)
    parser.add_argument("--walks", type=int, default=5, help="from each node")
    parser.add_argument("--p", type=float, default=1.0, help="node2vec's")
    parser.add_argument("--q", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    add_read_flag(parser, "read_edges")
    args = parser.parse_args()
    args.out = args.out or Path(f"{args.data.stem}.embeddings.jsonl")
    if min(args.dim, args.walks) < 1 or args.seed < 0 or args.out.resolve() == args.data.resolve():
        parser.error(
            "--dim and --walks must be positive, --seed not negative, and --out not the data"
        )
    return args


def main() -> None:
    args = parse_arguments()
    mx.random.seed(args.seed)
    rng = np.random.default_rng(args.seed)
    try:
        edges = mxdgl.io.read_edges(args.data, **dict(args.read))
        if not len(edges.src):
            raise ValueError(f"{args.data} has no edges")
        if edges.weights is not None and (edges.weights.min() < 0 or not edges.weights.any()):
            raise ValueError(
                "walks need weights from 0, and some above. Give weight=False to use none"
            )
        rows = train(edges, args, rng)
        with args.out.open("w", encoding="utf-8") as file:
            for name, row in zip(edges.names, rows.astype(float).round(5).tolist(), strict=True):
                print(json.dumps({"name": name, "embedding": row}, ensure_ascii=False), file=file)
    except (*READ_ERRORS, mx.MXNetError) as error:
        sys.exit(explain(error))
    sizes = {"nodes": len(rows), "edges": len(edges.src), "out": str(args.out)}
    print(json.dumps(sizes | {"edge_auc": round(edge_auc(edges, rows, rng), 4)}))


if __name__ == "__main__":
    main()
