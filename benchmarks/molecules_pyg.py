"""examples/molecules.py in PyTorch Geometric: the same models, first values, batches and optimiser.

compare_molecules.py runs it. It reads only what ogbg-molbace needs: one binary task, without
missing labels.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.stats
import torch
from torch.nn import functional
from torch_geometric import nn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

WIDTH, DEPTH, HEADS, DROPOUT, BATCH_SIZE = 64, 3, 4, 0.3, 64


def make_conv(model: str, bond_feats: int) -> Any:
    if model == "gine":
        steps = (
            torch.nn.Linear(WIDTH, WIDTH),
            torch.nn.ReLU(True),
            torch.nn.Linear(WIDTH, WIDTH, bias=False),
        )
        conv = nn.GINEConv(torch.nn.Sequential(*steps), edge_dim=bond_feats)
        conv.lin.bias = None
        return conv
    if model == "gatv2":
        return nn.GATv2Conv(
            WIDTH, WIDTH // HEADS, HEADS, add_self_loops=False, edge_dim=bond_feats, bias=True
        )
    return nn.TransformerConv(WIDTH, WIDTH // HEADS, HEADS, edge_dim=bond_feats)


class Model(torch.nn.Module):
    def __init__(self, model: str, atom_feats: int, bond_feats: int) -> None:
        super().__init__()
        self.has_residual = model == "gatv2"
        self.atoms, self.head = (
            torch.nn.Linear(atom_feats, WIDTH, bias=False),
            torch.nn.Linear(WIDTH, 1),
        )
        self.convs = torch.nn.ModuleList(make_conv(model, bond_feats) for _ in range(DEPTH))
        self.norms = torch.nn.ModuleList(torch.nn.BatchNorm1d(WIDTH) for _ in range(DEPTH))
        for name, parameter in self.named_parameters():
            if parameter.ndim == 2:
                torch.nn.init.xavier_uniform_(parameter)
            elif name.endswith("bias"):
                torch.nn.init.zeros_(parameter)

    def forward(self, batch: Any) -> Any:
        hidden = self.atoms(batch.x)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            result = conv(hidden, batch.edge_index, batch.edge_attr)
            result = norm(result + hidden if self.has_residual else result).relu_()
            hidden = functional.dropout(result, DROPOUT, self.training)
        return self.head(nn.global_mean_pool(hidden, batch.batch, batch.num_graphs))


def read(folder: Path) -> list[list[Data]]:
    """The training, validation and test molecules."""

    def table(name: str) -> Any:
        return np.loadtxt(folder / f"{name}.csv.gz", np.int64, delimiter=",", ndmin=2)

    def one_hot(name: str) -> Any:
        return np.hstack([column[:, None] == np.unique(column) for column in table(name).T])

    def per_graph(rows: Any, counts: str, dtype: Any) -> Any:
        return torch.tensor(rows, dtype=dtype).split(table(counts).ravel().tolist())

    parts = zip(
        per_graph(one_hot("raw/node-feat"), "raw/num-node-list", torch.float),
        per_graph(table("raw/edge"), "raw/num-edge-list", torch.long),
        per_graph(one_hot("raw/edge-feat"), "raw/num-edge-list", torch.float),
        torch.tensor(table("raw/graph-label"), dtype=torch.float),
        strict=True,
    )
    graphs = [
        Data(atoms, torch.cat([ends, ends.flip(1)]).T.contiguous(), bonds.repeat(2, 1), label[None])
        for atoms, ends, bonds, label in parts
    ]
    names = ("train", "valid", "test")
    return [[graphs[i] for i in table(f"split/scaffold/{name}").ravel()] for name in names]


def roc_auc(model: Model, batches: DataLoader) -> float:
    model.eval()
    with torch.no_grad():
        scores, labels = map(torch.cat, zip(*((model(x), x.y) for x in batches), strict=True))
    positive, negative = scores[labels == 1], scores[labels == 0]
    return scipy.stats.mannwhitneyu(positive, negative).statistic / len(positive) / len(negative)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--epochs", type=int, default=50)
    args = parser.parse_args()

    torch.manual_seed(args.seed)
    train, *rest = read(args.data)
    batches = DataLoader(train, BATCH_SIZE, shuffle=True, drop_last=True)
    val, test = (DataLoader(graphs, 4 * BATCH_SIZE) for graphs in rest)
    model = Model(args.model, train[0].num_node_features, train[0].num_edge_features)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001)
    best, start = {"val_roc_auc": -1.0}, time.perf_counter()
    for _ in range(args.epochs):
        model.train()
        for batch in batches:
            optimizer.zero_grad()
            functional.binary_cross_entropy_with_logits(model(batch), batch.y).backward()
            optimizer.step()
        if (value := roc_auc(model, val)) > best["val_roc_auc"]:
            best = {"val_roc_auc": value, "roc_auc": roc_auc(model, test)}
    print(json.dumps(best | {"train_seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
