"""The benchmarks' results as Markdown tables."""

import itertools
import re
import statistics
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

import triples
from comparisons import Comparison

PEER_NAMES = {
    "dgl": "DGL",
    "pyg": "PyG",
    "torch": "PyTorch",
    "torch_mm": "PyTorch @",
    "scipy": "SciPy",
    "mxnet": "MXNet",
    "dgl_mxnet": "DGL on MXNet",
}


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


def replace_table(page: Path, suite: str, table: str) -> None:
    pattern = re.compile(rf"(^<!-- {suite} -->\n)(\|.*\n)*", re.MULTILINE)
    page.write_text(pattern.sub(lambda found: found[1] + table, page.read_text()))
