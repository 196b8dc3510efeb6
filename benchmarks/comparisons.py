"""The jobs that are timed against peers, and their results."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from graphs import HIDDEN
from harness import Measurement, Setting

SUMS = ("copy_u_sum", "u_mul_e_sum")
GATHERS = (*SUMS, "copy_u_max", "u_dot_v")
GRADIENTS = ("copy_u_sum_backward", "u_mul_e_sum_backward", "attention_backward")
STRUCTURE = ("sample_blocks", "subgraph", "edge_ids")
KERNELS = (*GATHERS, "edge_softmax", *GRADIENTS, *STRUCTURE)
SEGMENTS = ("segment_sum", "segment_softmax", "segment_mm_backward", "gather_mm")
PRODUCTS = ("linear", "linear_backward")
EPOCHS = ("gcn_epoch", "gat_epoch", "sage_epoch")
EDGE_LAYERS = (
    "gine",
    "gatv2_edges",
    "transformer_edges",
    "gat_edges",
    "gatv2",
    "transformer",
    "rgcn",
)
RECOMMENDING = ("hgt", "lightgcn", "top_k")
KGE_STEPS = ("complex_step", "rotate_step", "transe_l1_step")
TRANSFORMS = (
    *("from_edges", "from_scipy", "reverse", "add_self_loops", "remove_self_loops"),
    *("add_reverse_edges", "remove_edges", "to_bidirected", "node_subgraph", "edge_subgraph"),
    *("khop_in_subgraph", "to_block", "reorder_graph", "edges", "find_edges", "out_degrees"),
    "save_and_load",
)
DRAWS = (
    "sample_neighbors",
    "weighted_blocks",
    "walks",
    "weighted_walks",
    "node2vec_walks",
    "negative_pairs",
)
PAIRS = ("negatives_by_degree", "negatives_global", "skip_gram_blocks")
READERS = ("read_edges", "read_triples")
BLOCKS = ("edge_blocks", "infer_layerwise")
# These jobs make their own inputs, and ignore the benchmark graph.
BUILDERS = ("batch", "unbatch", "knn_graph", "radius_graph", "from_networkx")
SMALL_GRAPHS = ("gin_epoch", "gin_loader_epoch")
CORA_WIDTH = 1433
WIDTHS = (1, 7, 16, 41, 100, 602)

Plan = tuple[Iterable[str], list[Setting]]


def plans(graphs: list[str], files: list[str]) -> dict[str, Plan]:
    """For each suite, its jobs and what each of them runs on."""
    usual = list(map(Setting, graphs))
    return {
        "kernels": (KERNELS, usual),
        "linear": (PRODUCTS, [*usual, Setting(graphs[0], CORA_WIDTH)]),
        "training": (EPOCHS, [Setting(graph, dropout=0.5) for graph in graphs]),
        "training-no-dropout": (EPOCHS, usual),
        # The peers hold several arrays of edges x features, so the larger graphs are left out.
        "edge-layers": (EDGE_LAYERS, list(dict.fromkeys([usual[0], Setting("thin")]))),
        "recommending": (
            RECOMMENDING,
            [Setting(x, HIDDEN) for x in dict.fromkeys([graphs[0], "thin"])],
        ),
        "kge": (KGE_STEPS, usual[:1]),
        "transforms": (TRANSFORMS, usual),
        "draws": (DRAWS, usual),
        "pairs": (PAIRS, usual),
        "readers": (READERS, usual[:2]),
        "blocks": (BLOCKS, usual),
        "builders": (BUILDERS, usual[:1]),
        "small-graphs": (SMALL_GRAPHS, usual[:1]),
        "files": (KERNELS, list(map(Setting, files))),
        "segments": (SEGMENTS, usual),
        "widths": (SUMS, [Setting(graph, width) for graph in graphs[:2] for width in WIDTHS]),
        "star": ((*GATHERS, "edge_softmax", *GRADIENTS), [Setting("star")]),
        "overhead": (SUMS, [Setting("tiny")]),
    }


@dataclass(frozen=True)
class Comparison:
    job: str
    setting: Setting
    ours: Measurement
    peer: Measurement
    floor: float | None = None
    """For an epoch, the seconds that its kernels and matrix products take alone."""

    @property
    def speedup(self) -> float:
        return self.peer.median / self.ours.median

    @property
    def spread(self) -> tuple[float, float]:
        """The least and the greatest speed-up of a single round."""
        ratios = np.divide(self.peer.seconds, self.ours.seconds)
        return ratios.min(), ratios.max()
