"""Recommends items to users, from a file of ratings or a folder with train.txt and test.txt.

Each row names a user and an item, and may give a rating. A tenth of the training rows chooses the
number of epochs, for which the model then trains again on them all. It is rated by its 20 best
items for each user, among those that the user has no training row for.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import nn, ops, retrieval, sampling
from numpy.typing import NDArray
from tqdm import tqdm

from reader_options import READ_ERRORS, add_read_flag, explain
from recommend_by_name import Bundle

RATES, RATED_BY = ("user", "rates", "item"), ("item", "rev_rates", "user")
WIDTH, K, PATIENCE = 64, 20, 5


@dataclass(frozen=True)
class Ratings:
    graph: mxdgl.HeteroGraph
    """Rating i is edge i of both relations."""
    features: NDArray[Any]
    """A row for each rating."""

    def split(self, share: float) -> tuple["Ratings", mxdgl.Graph]:
        """The ratings that are left, and the graph of those that are held out."""
        split = mxdgl.split_edges(self.graph, num_val=0, num_test=share)
        if not (split.test.num_edges() and split.train.num_edges()):
            raise ValueError(f"{self.graph.num_edges(RATES)} ratings are too few to hold some out")
        kept = split.train_ids[RATES].asnumpy()
        return Ratings(split.train, self.features[kept]), split.test[RATES]


def read_ratings(path: Path, **options: Any) -> tuple[Ratings, mxdgl.Graph, list[NDArray[Any]]]:
    """The training ratings, the test graph, and the names of the users and of the items."""
    files = [path / "train.txt", path / "test.txt"] if path.is_dir() else [path]
    options |= {"bipartite": True}
    sides = zip(*(mxdgl.io.read_edges(x, **options).names for x in files), strict=True)
    names = [np.unique(np.concatenate(side)) for side in sides]
    train, *test = (mxdgl.io.read_edges(x, names=tuple(names), **options) for x in files)
    # One more user, who has no ratings, stands for anyone new.
    counts = {"user": len(names[0]) + 1, "item": len(names[1])}
    graph, *held_out = (mxdgl.HeteroGraph({RATES: (x.src, x.dst)}, counts) for x in (train, *test))

    values = np.ones(len(train.src)) if train.weights is None else train.weights
    values = np.arcsinh(values)  # Counts, such as of plays, span orders of magnitude.
    features = (values - values.mean()) / (values.std() or 1)
    ratings = Ratings(mxdgl.add_reverse_edges(graph), features[:, None].astype("float32"))
    return *((ratings, held_out[0][RATES]) if held_out else ratings.split(0.2)), names


def ranking_loss(positive: Any, negative: Any, hidden: dict[str, Any]) -> Any:
    """Bayesian personalised ranking: each rated item should outscore a random one."""
    scores = [ops.u_dot_v(pairs, hidden["user"], hidden["item"]) for pairs in (positive, negative)]
    return mx.nd.Activation(scores[1] - scores[0], "softrelu").mean()


class LightGCN(mx.gluon.HybridBlock):
    """A row for each node, averaged with three rounds of its propagation. From He et al."""

    EPOCHS, EVALUATE_EVERY = 2000, 20

    def __init__(self, graph: mxdgl.HeteroGraph) -> None:
        super().__init__()
        self.users, self.items = (
            self.params.get(name, shape=(graph.num_nodes(name), WIDTH), init=mx.init.Normal(0.1))
            for name in ("user", "item")
        )
        propagate = nn.GraphConv(WIDTH, WIDTH, weight=False, bias=False)
        self.layer = nn.HeteroGraphConv(dict.fromkeys(graph, propagate))

    def hybrid_forward(self, F: Any, graph: Any, users: Any, items: Any) -> Any:
        rounds = [{"user": users, "item": items}]
        for _ in range(3):
            rounds.append(self.layer(graph, rounds[-1]))
        return {name: F.add_n(*(x[name] for x in rounds)) / len(rounds) for name in rounds[0]}

    def embed(self, ratings: Ratings) -> Any:
        return self(ratings.graph)

    def epochs(self, ratings: Ratings) -> Iterator[None]:
        """Each epoch is one step, on the whole graph."""
        options = {"learning_rate": 0.02, "wd": 1e-6}
        trainer = mx.gluon.Trainer(self.collect_params(), "adam", options)
        positive = ratings.graph[RATES]
        users, draw = positive.edges()[0].asnumpy(), sampling.PerSourceUniform(1)
        while True:
            negative = mxdgl.from_edges(
                *draw(positive, users), (positive.num_src, positive.num_dst)
            )
            with mx.autograd.record():
                loss = ranking_loss(positive, negative, self(ratings.graph))
            loss.backward()
            trainer.step(1)
            yield


class RatedSAGE(nn.GraphLayer):
    """GraphSAGE, in which an edge's features decide how much its neighbour counts."""

    def __init__(self) -> None:
        super().__init__()
        self.gate = nn.Linear(1, 1, activation="softrelu")
        self.conv = nn.SAGEConv(WIDTH, WIDTH)

    def hybrid_forward(self, F: Any, graph: Any, feat: Any, edge_feat: Any) -> Any:
        return self.conv(graph, feat, self.gate(edge_feat))


class SAGE(mx.gluon.HybridBlock):
    """Only items have rows of their own, so the model also serves users that it never saw."""

    EPOCHS, EVALUATE_EVERY = 50, 1

    def __init__(self, graph: mxdgl.HeteroGraph) -> None:
        super().__init__()
        shape = graph.num_nodes("item"), WIDTH
        self.items = self.params.get("items", shape=shape, init=mx.init.Normal(0.1))
        self.first, self.second = (
            nn.HeteroGraphConv({relation: RatedSAGE() for relation in graph}) for _ in range(2)
        )

    def hybrid_forward(self, F: Any, nodes: Any, blocks: Any, edge_feat: Any, items: Any) -> Any:
        users = F.zeros_like(F.cast(nodes["user"], "float32"))
        hidden = {
            "user": F.broadcast_axis(F.expand_dims(users, 1), axis=1, size=WIDTH),
            "item": ops.gather_rows(items, nodes["item"]),
        }
        for layer, block, rows in zip((self.first, self.second), blocks, edge_feat, strict=True):
            hidden = layer(block, hidden, {relation: [x] for relation, x in rows.items()})
        return hidden

    def inputs(self, ratings: Ratings) -> dict[str, Any]:
        """The arguments for the whole graph."""
        graph, rows = ratings.graph, mx.nd.array(ratings.features)
        nodes = {name: mx.nd.arange(graph.num_nodes(name), dtype="int64") for name in graph.ntypes}
        return {"nodes": nodes, "blocks": [graph] * 2, "ratings": [dict.fromkeys(graph, rows)] * 2}

    def embed(self, ratings: Ratings) -> Any:
        return self(*self.inputs(ratings).values())

    def epochs(self, ratings: Ratings) -> Iterator[None]:
        options = {"learning_rate": 0.01, "wd": 1e-5}
        trainer = mx.gluon.Trainer(self.collect_params(), "adam", options)
        sampler = sampling.as_edge_prediction_sampler(
            sampling.NeighborSampler([10, 20]),
            exclude="reverse_types",
            reverse_etypes={RATES: RATED_BY},
            negative_sampler=sampling.PerSourceUniform(1),
        )
        count = ratings.graph.num_edges(RATES)
        loader = sampling.DataLoader(
            ratings.graph,
            {RATES: np.arange(count)},
            sampler,
            batch_size=min(4096, count // 8 + 1),  # A batch's own edges are hidden from it.
            shuffle=True,
            edge_features=dict.fromkeys(ratings.graph, ratings.features),
        )
        while True:
            for nodes, positive, negative, blocks, rows in loader:
                with mx.autograd.record():
                    loss = ranking_loss(positive[RATES], negative[RATES], self(nodes, blocks, rows))
                loss.backward()
                trainer.step(1)
            yield


MODELS: dict[str, Any] = {"lightgcn": LightGCN, "sage": SAGE}


def build(name: str, ratings: Ratings) -> Any:
    model = MODELS[name](ratings.graph)
    model.initialize()
    model.hybridize()
    return model


def best_items(model: Any, ratings: Ratings) -> NDArray[Any]:
    hidden = model.embed(ratings)
    return retrieval.top_k(hidden["user"], hidden["item"], K, exclude=ratings.graph[RATES])[0]


def choose_epochs(name: str, ratings: Ratings, held_out: mxdgl.Graph, limit: int | None) -> int:
    model, best = build(name, ratings), (-1.0, 0)
    limit, every = limit or model.EPOCHS, model.EVALUATE_EVERY
    with tqdm(range(1, limit + 1), "choosing the epoch", unit="epoch") as progress:
        for epoch, _ in zip(progress, model.epochs(ratings), strict=False):
            if epoch % every and epoch < limit:
                continue
            recall = retrieval.recall(best_items(model, ratings), held_out)
            progress.set_postfix(recall=f"{recall:.3f}", refresh=False)
            best = max(best, (recall, epoch), key=lambda x: x[0])
            if epoch >= best[1] + PATIENCE * every:
                break
    return best[1]


def serve(model: SAGE, ratings: Ratings, names: list[NDArray[Any]], folder: Path) -> dict[str, Any]:
    """Exports the model, and has a new process recommend to one of the users."""
    items = model.embed(ratings)["item"].asnumpy()
    inputs = list(mxdgl.flatten_inputs(**model.inputs(ratings)))
    users, item_names = (side.tolist() for side in names)
    Bundle(ratings.graph, ratings.features, items, users, item_names, inputs).save(folder, model)

    program = Path(__file__).with_name("recommend_by_name.py")
    command = [sys.executable, str(program), "--", str(folder), users[0]]
    served = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)[
        users[0]
    ]
    print(f"for user {users[0]}:", ", ".join(served), file=sys.stderr)
    expected = [item_names[i] for i in best_items(model, ratings)[0, : len(served)]]
    return {"export_matches": served == expected}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a ratings file, or a folder")
    parser.add_argument("--model", choices=MODELS, default="lightgcn")
    parser.add_argument("--epochs", type=int, help="the most to try")
    parser.add_argument("--export", type=Path, help="a folder to keep the sage model in")
    parser.add_argument("--seed", type=int, default=0)
    add_read_flag(parser, "read_edges")
    args = parser.parse_args()
    if args.epochs is not None and args.epochs < 1:
        parser.error("--epochs must be positive")
    if args.export and args.model != "sage":
        parser.error("--export needs --model sage")
    mx.random.seed(args.seed)
    try:
        ratings, test, names = read_ratings(args.data, **dict(args.read))
        train, val = ratings.split(0.1)
        if args.export:
            args.export.mkdir(parents=True, exist_ok=True)
    except READ_ERRORS as error:
        sys.exit(explain(error))

    epochs = choose_epochs(args.model, train, val, args.epochs)
    model = build(args.model, ratings)
    for _ in zip(
        tqdm(range(epochs), "training", unit="epoch"), model.epochs(ratings), strict=False
    ):
        pass
    ids = best_items(model, ratings)
    metrics: dict[str, Any] = {
        "epochs": epochs,
        f"recall_at_{K}": round(retrieval.recall(ids, test), 4),
        f"ndcg_at_{K}": round(retrieval.ndcg(ids, test), 4),
    }
    if args.model == "sage":
        with tempfile.TemporaryDirectory() as scratch:
            metrics |= serve(model, ratings, names, args.export or Path(scratch))
    print(json.dumps(metrics))


if __name__ == "__main__":
    main()
