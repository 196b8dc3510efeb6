"""Trains a hybridized GCN on a large generated graph, exports it, and checks the exported model."""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import mxdgl
import mxnet as mx
import numpy as np
from tqdm import trange

from planted import COMMUNITIES, FEATURES, generate


class GCN(mx.gluon.HybridBlock):
    def __init__(self) -> None:
        super().__init__()
        with self.name_scope():
            self.first = mxdgl.nn.GraphConv(FEATURES, 32, activation="relu")
            self.second = mxdgl.nn.GraphConv(32, COMMUNITIES)

    def hybrid_forward(self, F: Any, graph: Any, features: Any) -> Any:
        return self.second(graph, self.first(graph, features))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=200_000)
    parser.add_argument("--epochs", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--export", type=Path, help="a folder in which to keep the exported model")
    args = parser.parse_args()
    if args.nodes < 10 * COMMUNITIES:
        parser.error(f"--nodes must be at least {10 * COMMUNITIES}")

    mx.random.seed(args.seed)
    graph, features, labels = generate(args.nodes, np.random.default_rng(args.seed))
    print(f"Generated {graph.num_dst:,} nodes and {graph.num_edges:,} edges", file=sys.stderr)
    num_train = args.nodes // 10
    train_ids, train_labels = mx.nd.arange(num_train), mx.nd.array(labels[:num_train])

    model = GCN()
    model.initialize()
    model.hybridize()
    trainer = mx.gluon.Trainer(model.collect_params(), "adam", {"learning_rate": 0.05})
    cross_entropy = mxdgl.nn.CrossEntropyLoss()
    start = time.perf_counter()
    with trange(args.epochs, desc="Training", unit="epoch") as epochs:
        for _ in epochs:
            with mx.autograd.record():
                loss = cross_entropy(model(graph, features), train_labels, train_ids)
            loss.backward()
            trainer.step(1)
            epochs.set_postfix(loss=f"{loss.asscalar():.3f}")
    scores = model(graph, features).asnumpy()
    seconds = time.perf_counter() - start

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.export or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        model.export(str(folder / "gcn"))
        loaded = mx.gluon.SymbolBlock.imports(
            str(folder / "gcn-symbol.json"), ["data0", "data1"], str(folder / "gcn-0000.params")
        )
    matches = bool(np.allclose(loaded(graph, features).asnumpy(), scores, atol=1e-5))

    accuracy = (scores.argmax(axis=1) == labels)[num_train:].mean()
    metrics = {
        "nodes": graph.num_dst,
        "edges": graph.num_edges,
        "train_seconds": round(seconds, 1),
        "test_accuracy": round(accuracy, 4),
        "export_matches": matches,
    }
    print(json.dumps(metrics))
    if not matches:
        sys.exit("error: the exported model predicts differently")


if __name__ == "__main__":
    main()
