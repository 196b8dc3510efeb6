"""Tables that need no peer: mxdgl against the memory system, and against itself."""

from collections.abc import Callable, Iterator

from comparisons import GATHERS, GRADIENTS, STRUCTURE
from harness import REPETITION_SECONDS, Harness, Setting
from tables import milliseconds

MANY_THREADS = 64


def limit(harness: Harness, graphs: list[str]) -> Iterator[str]:
    """The bare gather's time as a share of each kernel's."""
    probe = harness.build_probe("gather")
    libraries = [harness.start("mxdgl"), harness.start("gather", GATHER_PROBE=probe)]
    yield f"| Job | {' | '.join(str(Setting(graph)) for graph in graphs)} |"
    yield "|---|" + "--:|" * len(graphs)
    for job in GATHERS:
        pairs = [harness.measure(libraries, job, Setting(graph)) for graph in graphs]
        cells = [f"{bare.median / ours.median:.0%}" for ours, bare in pairs]
        yield f"| `{job}` | {' | '.join(cells)} |"


def float16(harness: Harness, graphs: list[str]) -> Iterator[str]:
    """What half-width features gain in a sum."""
    libraries = [harness.start("mxdgl") for _ in range(2)]
    yield "| Graph | float32, ms | float16, ms | Speed-up |"
    yield "|---|--:|--:|--:|"
    for setting in map(Setting, graphs):
        for library, job in zip(libraries, ("copy_u_sum", "copy_u_sum_float16"), strict=True):
            harness.prepare([library], job, setting)
        full, half = (measurement.median for measurement in harness.time(libraries))
        yield f"| {setting} | {milliseconds(full)} | {milliseconds(half)} | {full / half:.1f} |"


def order(harness: Harness, graphs: list[str]) -> Iterator[str]:
    """What `reorder_graph` gains in a sum."""
    jobs = ("copy_u_sum", "copy_u_sum_rcmk", "copy_u_sum_degree")
    libraries = [harness.start("mxdgl") for _ in jobs]
    yield "| Graph | As given, ms | Speed-up with `'rcmk'` | with `'degree'` |"
    yield "|---|--:|--:|--:|"
    for setting in map(Setting, graphs):
        for library, job in zip(libraries, jobs, strict=True):
            harness.prepare([library], job, setting)
        given, rcmk, degree = (measurement.median for measurement in harness.time(libraries))
        yield f"| {setting} | {milliseconds(given)} | {given / rcmk:.2f} | {given / degree:.2f} |"


def hubs(harness: Harness, _: list[str]) -> Iterator[str]:
    """What a step costs at one large hub, and at small hubs with as many edges in all."""
    libraries = [harness.start("mxdgl") for _ in range(2)]
    yield "| Job | Hubs of 100 edges, ms | A hub of a million, ms | Ratio |"
    yield "|---|--:|--:|--:|"
    for job in ("walks", "weighted_walks", "node2vec_walks"):
        for library, graph in zip(libraries, ("small-hubs", "large-hub"), strict=True):
            harness.prepare([library], job, Setting(graph))
            library.ask("time", REPETITION_SECONDS)
        small, large = (measurement.median for measurement in harness.time(libraries))
        yield f"| `{job}` | {milliseconds(small)} | {milliseconds(large)} | {large / small:.1f} |"


def threads(harness: Harness, graphs: list[str]) -> Iterator[str]:
    # Idle threads must sleep where they outnumber the cores.
    many_threads = {"MXDGL_NUM_THREADS": str(MANY_THREADS), "OMP_WAIT_POLICY": "passive"}
    libraries = [
        harness.start("mxdgl", OMP_NUM_THREADS="1"),
        harness.start("mxdgl"),
        harness.start("mxdgl", LD_PRELOAD=harness.build_probe("regions"), **many_threads),
    ]
    yield (
        f"| Job | 1 thread, ms | Speed-up on {harness.threads} | Serial share of 1 thread's time "
        f"| With {MANY_THREADS} threads: time | and MiB, against {harness.threads} |"
    )
    yield "|---|--:|--:|--:|--:|--:|"
    setting = Setting(graphs[len(graphs) // 2])
    for job in (*GATHERS, "edge_softmax", *GRADIENTS, *STRUCTURE):
        one, some, many = harness.measure(libraries, job, setting)
        serial = libraries[-1].ask("serial_share", 1) * many.median / one.median
        yield (
            f"| `{job}` | {milliseconds(one.median)} | {one.median / some.median:.2f} "
            f"| {serial:.1%} | {many.median / some.median:.2f} "
            f"| {many.megabytes:.0f} / {some.megabytes:.0f} |"
        )


def size(harness: Harness, _: list[str]) -> Iterator[str]:
    """What ten times the edges cost, between the same nodes and between ten times as many."""
    few, many = harness.start("mxdgl"), harness.start("mxdgl")
    pairs = (("thin", "dense"), ("100k", "products"))
    yield "| Job | " + " | ".join(f"{a} to {b}: time | MiB" for a, b in pairs) + " |"
    yield "|---|" + "--:|--:|" * len(pairs)
    for job in ("copy_u_sum", "u_dot_v", "edge_softmax", *GRADIENTS[1:], "sample_blocks"):
        cells = []
        for pair in pairs:
            for library, graph in zip((few, many), pair, strict=True):
                harness.prepare([library], job, Setting(graph))
                library.ask("time", 0)
            small, large = harness.time([few, many])
            cells.append(f"{large.median / small.median:.1f}")
            cells.append(f"{small.megabytes:.0f} to {large.megabytes:.0f}")
        yield f"| `{job}` | {' | '.join(cells)} |"


SUITES: dict[str, Callable[[Harness, list[str]], Iterator[str]]] = {
    "limit": limit,
    "float16": float16,
    "order": order,
    "hubs": hubs,
    "threads": threads,
    "size": size,
}
