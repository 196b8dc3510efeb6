"""The jobs that are timed against peers, and their table."""

import itertools
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

import triples
from graphs import HIDDEN
from harness import Measurement, Setting

PEER_NAMES = {
    "dgl": "DGL",
    "pyg": "PyG",
    "torch": "PyTorch",
    "torch_mm": "PyTorch @",
    "scipy": "SciPy",
    "mxnet": "MXNet",
    "dgl_mxnet": "DGL on MXNet",
}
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
# These bring their own inputs.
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


def milliseconds(seconds: float) -> str:
    return np.format_float_positional(seconds * 1e3, 3, fractional=False, trim="-")


def rate_table(comparisons: Iterable[Comparison]) -> Iterator[str]:
    yield "| Job | mxdgl, triples/s | PyTorch, triples/s | Speed-up (range) | Peak MiB |"
    yield "|---|--:|--:|--:|--:|"
    for row in comparisons:
        ours, peer = (round(triples.BATCH_SIZE / x.median, -1) for x in (row.ours, row.peer))
        yield (
            f"| `{row.job}` | {ours:,.0f} | {peer:,.0f} "
            f"| {row.speedup:.1f} ({row.spread[0]:.1f} to {row.spread[1]:.1f}) "
            f"| {row.ours.megabytes:.0f} / {row.peer.megabytes:.0f} |"
        )


def table(comparisons: list[Comparison]) -> Iterator[str]:
    has_floor = comparisons[0].floor is not None
    yield (
        "| Job | Graph | mxdgl, ms | Fastest peer | Peer, ms | Speed-up (range) | Peak MiB |"
        + " Floor, ms | Time over floor |" * has_floor
    )
    yield "|---|---|--:|---|--:|--:|--:|" + "--:|--:|" * has_floor
    mean = statistics.geometric_mean
    for job, group in itertools.groupby(comparisons, lambda comparison: comparison.job):
        rows = list(group)
        for row in rows:
            ours, peer, (least, most) = row.ours, row.peer, row.spread
            yield (
                f"| `{job}` | {row.setting} | {milliseconds(ours.median)} "
                f"| {PEER_NAMES[peer.library]} | {milliseconds(peer.median)} "
                f"| {row.speedup:.1f} ({least:.1f} to {most:.1f}) "
                f"| {ours.megabytes:.0f} / {peer.megabytes:.0f} |"
            ) + (
                f" {milliseconds(row.floor)} | {ours.median / row.floor:.2f} |" if row.floor else ""
            )
        if len(rows) == 1:
            continue
        rest = "|"
        if has_floor:
            memory = mean(row.ours.megabytes / row.peer.megabytes for row in rows)
            excess = mean(row.ours.median / (row.floor or 0) for row in rows)
            rest = f"**{memory:.2f}** | | **{excess:.2f}** |"
        yield f"| | geometric mean | | | | **{mean(row.speedup for row in rows):.1f}** | {rest}"
