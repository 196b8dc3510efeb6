"""Recommends items to users by name, from what `recommend.py --model sage --export` wrote.

It needs none of the model's code. A name that was not in the ratings is a new user, without any.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

import mxdgl
import mxnet as mx
import numpy as np
from mxdgl import retrieval, sampling
from numpy.typing import NDArray


@dataclass(frozen=True)
class Bundle:
    """What serving needs beside the model."""

    graph: mxdgl.HeteroGraph
    """Its last user has neither a name nor edges."""
    edge_features: NDArray[Any]
    item_rows: NDArray[Any]
    users: list[str]
    items: list[str]
    inputs: list[str]

    def save(self, folder: Path, model: mx.gluon.HybridBlock) -> None:
        mxdgl.export(model, folder / "model", self.inputs)
        mxdgl.io.save_graph(folder / "graph.npz", self.graph)
        np.savez(folder / "rows.npz", edge_features=self.edge_features, item_rows=self.item_rows)
        names = {"users": self.users, "items": self.items, "inputs": self.inputs}
        (folder / "names.json").write_text(json.dumps(names))

    @classmethod
    def load(cls, folder: Path) -> tuple["Bundle", mx.gluon.SymbolBlock]:
        names, rows = json.loads((folder / "names.json").read_text()), np.load(folder / "rows.npz")
        files = (str(folder / f"model-{end}") for end in ("symbol.json", "0000.params"))
        model = mx.gluon.SymbolBlock.imports(next(files), names["inputs"], next(files))
        return cls(mxdgl.io.load_graph(folder / "graph.npz"), **rows, **names), model


def recommend(bundle: Bundle, model: mx.gluon.SymbolBlock, users: list[str], k: int) -> list[Any]:
    ids = {name: i for i, name in enumerate(bundle.users)}
    loader = sampling.DataLoader(
        bundle.graph,
        {"user": [ids.get(name, len(ids)) for name in users]},
        sampling.NeighborSampler([-1, -1], all_relations=True),
        batch_size=256,
        edge_features=dict.fromkeys(bundle.graph, bundle.edge_features),
    )
    lists = []
    for nodes, seeds, blocks, edge_features in loader:
        _, user_rows = model(nodes, blocks, edge_features)  # A dict comes back in sorted order.
        seen = {"exclude": bundle.graph["rates"], "query_ids": seeds["user"]}
        best, _ = retrieval.top_k(user_rows, bundle.item_rows, k, **seen)
        lists += [[bundle.items[i] for i in row if i >= 0] for row in best]
    return lists


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("users", nargs="+", type=partial(normalize, "NFC"))  # As the readers do.
    parser.add_argument("-k", type=int, default=10, help="how many items for each")
    args = parser.parse_args()
    try:
        bundle, model = Bundle.load(args.folder)
        lists = recommend(bundle, model, args.users, args.k)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    for name in set(args.users).difference(bundle.users):
        print(f"{name} is not in the ratings, and so is a new user", file=sys.stderr)
    print(json.dumps(dict(zip(args.users, lists, strict=True))))


if __name__ == "__main__":
    main()
