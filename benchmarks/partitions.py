"""Run under mpiexec. Measures a DistGraph: each rank's memory, or the remote bytes of a batch."""

import argparse
import ctypes
import tempfile
from pathlib import Path
from typing import Any

import mxdgl
import numpy as np
from mxdgl import distributed
from mxdgl._comm import world
from mxdgl.distributed._service import traffic
from mxdgl.sampling import DataLoader, NeighborSampler

import graphs
import memory

DEGREE, WIDTH, CACHED_SHARE = 25, 128, 0.05
COMMUNITY_NODES, COMMUNITIES, LEAVING_SHARE = 400_000, 200, 0.05


def megabytes(field: str) -> float:
    ctypes.CDLL(None).malloc_trim(0)
    return memory.megabytes(field)


def measure_memory(num_edges: int) -> list[str]:
    """The peak includes the rank's share of the edge list, at 16 bytes an edge."""
    ranks, before = world(), megabytes("VmRSS")
    rng = np.random.default_rng(ranks.rank)
    src, dst = rng.integers(num_edges // DEGREE, size=(2, num_edges // ranks.size))
    graph = distributed.DistGraph.from_edges(src, dst, num_edges // DEGREE)
    del src, dst
    held, peak = np.max(
        ranks.allgather([megabytes(x) - before for x in ("VmRSS", "VmHWM")]), axis=0
    )
    return [
        "| Edges | Ranks | Held, MiB | Peak, MiB |",
        f"| {graph.num_edges():,} | {ranks.size} | {held:,.0f} | {peak:,.0f} |",
    ]


def with_communities() -> mxdgl.Graph:
    rng, size = np.random.default_rng(0), COMMUNITY_NODES // COMMUNITIES
    src = rng.integers(COMMUNITY_NODES, size=COMMUNITY_NODES * DEGREE // 2)
    dst = src // size * size + rng.integers(size, size=len(src))
    dst = np.where(rng.random(len(src)) < LEAVING_SHARE, rng.permutation(src), dst)
    names = rng.permutation(COMMUNITY_NODES)
    return mxdgl.to_bidirected(mxdgl.from_edges(names[src], names[dst], COMMUNITY_NODES))


def batch_costs(graph: distributed.DistGraph, seeds: Any, features: Any) -> Any:
    """The mean over ranks and batches of the input nodes, and of the remote bytes."""
    sampler, before = NeighborSampler(graphs.FANOUTS), traffic["bytes"]
    loader = DataLoader(
        graph, seeds, sampler, graphs.BATCH_SIZE, True, True, features=features, use_ddp=True
    )
    nodes = sum(len(batch[0]) for batch in loader)
    return distributed.all_reduce([nodes, traffic["bytes"] - before]) / len(loader) / world().size


def measure_traffic(name: str) -> list[str]:
    ranks, lines = (
        world(),
        ["| Graph | Parts | Cut | Input nodes | Structure, MB | Features, MB | With a cache |"],
    )
    whole = (
        with_communities()
        if name == "communities"
        else mxdgl.to_bidirected(mxdgl.io.read_edges(name).graph())
    )
    seeds = np.random.default_rng(0).permutation(whole.num_dst)[
        : 8 * graphs.BATCH_SIZE * ranks.size
    ]
    for method in "random", "metis":
        with tempfile.TemporaryDirectory() as own:
            folder = ranks.allgather(own)[0]
            options: dict[str, Any] = {"part_method": method, "train_ids": seeds}
            cut = (
                ranks.rank or distributed.partition_graph(whole, ranks.size, folder, **options).cut
            )
            graph = distributed.DistGraph(folder)
        table = distributed.DistTensor(
            (whole.num_dst, WIDTH), "float32", part_policy=graph.node_policy()
        )
        tables = None, table, graph.cached(table, int(CACHED_SHARE * whole.num_dst))
        (nodes, bare), (_, plain), (_, cached) = (batch_costs(graph, seeds, x) for x in tables)
        lines.append(
            f"| {Path(name).stem} | {method} | {cut:.0%} | {nodes:,.0f} | {bare / 1e6:.2f} "
            f"| {(plain - bare) / 1e6:.1f} | {(cached - bare) / 1e6:.1f} |"
        )
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--memory", type=int, metavar="EDGES", help="of a random graph")
    task.add_argument("--traffic", metavar="GRAPH", help="an edge list, or 'communities'")
    args = parser.parse_args()
    lines = measure_traffic(args.traffic) if args.traffic else measure_memory(args.memory)
    if distributed.get_rank() == 0:
        print("\n".join(lines))


if __name__ == "__main__":
    main()
