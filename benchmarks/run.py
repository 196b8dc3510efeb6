"""Times mxdgl beside its peers, and prints a Markdown table.

Each library runs in a process of its own, on the same graph and thread count. A peer's result is
compared with mxdgl's before anything is timed. The libraries then take turns, so that drift in the
machine's speed falls on all alike.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import graphs

PEERS = {"dgl": "DGL", "torch": "PyTorch", "torch_mm": "PyTorch @"}
JOBS = (
    "copy_u_sum",
    "u_mul_e_sum",
    "copy_u_max",
    "copy_u_sum_backward",
    "u_mul_e_sum_backward",
    "u_dot_v",
    "edge_softmax",
    "attention_backward",
    "segment_sum",
    "segment_softmax",
    "segment_mm_backward",
    "gather_mm",
    "sample_blocks",
    "subgraph",
    "edge_ids",
)
TURN_SECONDS = 0.15
SETTLE_SECONDS = 0.05  # Idle OpenMP threads spin for a while before they sleep.


class Library:
    """A worker process."""

    def __init__(self, name: str, python: str, threads: int, stack: contextlib.ExitStack) -> None:
        self.name = name
        settings = {"OMP_NUM_THREADS": str(threads), "DGLBACKEND": "pytorch"}
        self._process = stack.enter_context(
            subprocess.Popen(
                [python, str(Path(__file__).with_name("worker.py")), name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=os.environ | settings,
            )
        )

    def ask(self, *request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(request), file=self._process.stdin, flush=True)
        reply = self._process.stdout.readline()
        if not reply:
            sys.exit(f"error: the worker for {self.name} ended during {request}")
        time.sleep(SETTLE_SECONDS)
        return json.loads(reply)


@dataclass(frozen=True)
class Measurement:
    seconds: list[float]
    megabytes: float

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def check(ours: Path, theirs: Path) -> None:
    with np.load(ours) as actual, np.load(theirs) as expected:
        for key in expected:
            tolerance = 1e-4 * np.abs(expected[key]).max() if expected[key].dtype.kind == "f" else 0
            np.testing.assert_allclose(
                actual[key], expected[key], rtol=0, atol=tolerance, err_msg=f"against {theirs.stem}"
            )


def measure(libraries: list[Library], job: str, graph: Path, rounds: int) -> dict[str, Measurement]:
    samples = {library: graph.with_name(f"{library.name}.sample.npz") for library in libraries}
    able = [lib for lib in libraries if lib.ask("prepare", job, str(graph), str(samples[lib]))]
    for peer in able[1:]:
        check(samples[able[0]], samples[peer])
    turns = [[library.ask("time", TURN_SECONDS) for library in able] for _ in range(1 + rounds)]
    return {
        library.name: Measurement([turn[i] for turn in turns[1:]], library.ask("memory"))
        for i, library in enumerate(able)
    }


def report(job: str, graph: str, measurements: dict[str, Measurement]) -> float:
    """Prints a row, and returns the fastest peer's time over ours."""
    ours = measurements.pop("mxdgl")
    name, peer = min(measurements.items(), key=lambda item: item[1].median)
    ratios = np.divide(peer.seconds, ours.seconds)
    speedup = peer.median / ours.median
    print(
        f"| `{job}` | {graph} | {ours.median * 1e3:.2f} | {PEERS[name]} | {peer.median * 1e3:.2f} "
        f"| {speedup:.1f} ({ratios.min():.1f} to {ratios.max():.1f}) "
        f"| {ours.megabytes:.0f} / {peer.megabytes:.0f} |",
        flush=True,
    )
    return speedup


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="the Python that has DGL and PyTorch")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument(
        "--graphs",
        nargs="+",
        default=["small", "arxiv", "dense"],
        help=f"any of {', '.join(graphs.POWER_LAW)}, or CSV files of id pairs under a header",
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cache", type=Path, default=Path("build/bench"))
    args = parser.parse_args()

    paths = [graphs.prepare(name, args.cache) for name in args.graphs]
    print("| Job | Graph | mxdgl, ms | Fastest peer | Peer, ms | Speed-up (range) | Peak MiB |")
    print("|---|---|--:|---|--:|--:|--:|")
    with contextlib.ExitStack() as stack:
        libraries = [Library("mxdgl", sys.executable, args.threads, stack)]
        libraries += [Library(name, args.peers, args.threads, stack) for name in PEERS]
        for job in args.jobs:
            speedups = [
                report(job, path.stem, measure(libraries, job, path, args.rounds)) for path in paths
            ]
            print(f"| | geometric mean | | | | **{statistics.geometric_mean(speedups):.1f}** | |")


if __name__ == "__main__":
    main()
