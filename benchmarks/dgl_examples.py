"""Runs DGL's own MXNet examples on DGL 1.0.4 and on mxdgl.dgl, and prints a table of each suite.

'dgl-epochs' compares their speed, and 'dgl-accuracy' their results with their default settings.
"""

import argparse
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import graphs
from tables import milliseconds, replace_table

PROGRAMS = {
    "gcn": "gcn/train.py --self-loop",
    "gcn_mp": "gcn/train.py --self-loop",
    "gcn_concat": "gcn/gcn_concat.py --self-loop",
    "gat": "gat/train.py",
    "graphsage": "graphsage/main.py",
    "appnp": "appnp/appnp.py",
    "sgc": "sgc/sgc.py",
    "tagcn": "tagcn/train.py --self-loop",
    "monet": "monet/citation.py",
    "gin": "gin/main.py --device -1",
}
WARM_UP = 3  # The examples start to validate in their fourth epoch.
TIMED_EPOCHS = {"cora": 40, "arxiv": 2, "MUTAG": 10, "PROTEINS": 3}
GIN_EPOCHS = 50


class Run(NamedTuple):
    seconds: float
    """The median time of an epoch."""
    accuracy: float


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=Path, required=True, help="DGL 1.0's examples/mxnet")
    parser.add_argument("--data", required=True, help="DGL's download folder, which both read")
    parser.add_argument("--mxnet-peers", required=True, help="the Python that has DGL on MXNet")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=PROGRAMS)
    parser.add_argument("--rounds", type=int, default=3, help="repetitions, or seeds")
    parser.add_argument("--cache", type=Path, default=Path("build/bench"))
    parser.add_argument("--page", type=Path, help="a page whose tables are replaced")
    return parser.parse_args()


def run(
    args: argparse.Namespace, is_ours: bool, program: str, data: str, epochs: int | None, seed: int
) -> Run:
    script, *options = PROGRAMS[program].split()
    graph = graphs.prepare(data, args.cache).resolve() if data in graphs.POWER_LAW else ""
    options += ["--dataset", "cora" if graph else data]
    if epochs:
        options += ["--epochs" if program in ("gat", "gin") else "--n-epochs", str(epochs)]
    environment = os.environ | {"DGL_DOWNLOAD_DIR": args.data, "DGLBACKEND": "mxnet"}
    # By default MXNet's operators get half the cores, and DGL's kernels follow them.
    environment["OMP_NUM_THREADS"] = str(len(os.sched_getaffinity(0)))
    command = [
        *([sys.executable, "-m", "mxdgl.dgl"] if is_ours else [args.mxnet_peers]),
        *(Path(__file__).with_name("dgl_example_runner.py"), program, graph, seed),
        *(args.examples / script, *options),
    ]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
    if done.returncode:
        sys.exit(f"error: {program} failed on {data}:\n{done.stderr[-2000:]}")
    steps = json.loads(done.stdout.splitlines()[-1])
    ends = steps[:: len(steps) // (epochs or len(steps))][WARM_UP:]
    found = re.findall(r"(?:Test|valid set).* accuracy:? ([\d.]+)(%?)", done.stdout, re.IGNORECASE)
    accuracy = float(found[-1][0]) * (1 if found[-1][1] else 100)
    return Run(statistics.median(b - a for a, b in itertools.pairwise(ends)), accuracy)


def time_epochs(args: argparse.Namespace) -> Iterator[str]:
    yield "| Example | Data | mxdgl.dgl, ms | DGL, ms | Speed-up (range) |"
    yield "|---|---|--:|--:|--:|"
    for program in args.programs:
        for data in ("MUTAG", "PROTEINS") if program == "gin" else ("cora", "arxiv"):
            epochs = WARM_UP + TIMED_EPOCHS[data] + 1
            pairs = [
                [run(args, is_ours, program, data, epochs, 0).seconds for is_ours in (True, False)]
                for _ in range(args.rounds)
            ]
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            ratios = [peer / own for own, peer in pairs]
            yield (
                f"| {program} | {data} | {milliseconds(ours)} | {milliseconds(theirs)} "
                f"| {theirs / ours:.1f} ({min(ratios):.1f} to {max(ratios):.1f}) |"
            )


def compare_accuracy(args: argparse.Namespace) -> Iterator[str]:
    yield "| Example | Data | mxdgl.dgl, % | DGL, % |"
    yield "|---|---|--:|--:|"
    for program in args.programs:
        data, epochs = ("MUTAG", GIN_EPOCHS) if program == "gin" else ("cora", None)
        cells = []
        for is_ours in True, False:
            found = [
                run(args, is_ours, program, data, epochs, i).accuracy for i in range(args.rounds)
            ]
            cells.append(f"{statistics.mean(found):.1f} ({min(found):.1f} to {max(found):.1f})")
        yield f"| {program} | {data} | {cells[0]} | {cells[1]} |"


SUITES = {"dgl-epochs": time_epochs, "dgl-accuracy": compare_accuracy}


def main() -> None:
    args = parse_arguments()
    for suite in args.suites:
        table = ""
        for line in SUITES[suite](args):
            print(line, flush=True)
            table += f"{line}\n"
        if args.page:
            replace_table(args.page, suite, table)


if __name__ == "__main__":
    main()
