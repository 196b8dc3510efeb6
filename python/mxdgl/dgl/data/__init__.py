"""The citation and GIN data sets, and the base class for others."""

from argparse import ArgumentParser, Namespace

from mxdgl.dgl.base import DGLError
from mxdgl.dgl.data.citation_graph import (
    CitationGraphDataset,
    CiteseerGraphDataset,
    CoraGraphDataset,
    PubmedGraphDataset,
)
from mxdgl.dgl.data.dgl_dataset import DGLDataset
from mxdgl.dgl.data.gindt import GINDataset
from mxdgl.dgl.data.utils import Subset, load_graphs, save_graphs, split_dataset


def register_data_args(parser: ArgumentParser) -> None:
    """Adds the option `--dataset`, which `load_data` reads."""
    parser.add_argument("--dataset", help="cora, citeseer or pubmed")


def load_data(args: Namespace) -> CitationGraphDataset:
    """The citation graph `args.dataset`."""
    if args.dataset not in ("cora", "citeseer", "pubmed"):
        raise DGLError(f"dataset must be cora, citeseer or pubmed, got {args.dataset!r}")
    return CitationGraphDataset(args.dataset)
