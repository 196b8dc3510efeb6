"""Times mxdgl beside its peers. Prints Markdown tables, and writes them and a chart to a folder."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import chart
import comparisons
import graphs
import scaling
import tables
from comparisons import Comparison
from harness import Harness, Library, Setting

# These jobs are short, and waking a thread takes very different times.
LEAST_ROUNDS = {"overhead": 25, "kge": 25, "order": 9, "hubs": 9}
TRAINING = ("training", "training-no-dropout")


def parse_arguments() -> argparse.Namespace:
    plans = comparisons.plans(["small"], [])
    suites = [*plans, *scaling.SUITES]
    jobs = sorted({job for own_jobs, _ in plans.values() for job in own_jobs})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="the Python that has DGL and PyTorch")
    parser.add_argument("--mxnet-peers", help="the Python that has DGL on MXNet")
    parser.add_argument("--suites", nargs="+", choices=suites, default=suites)
    parser.add_argument(
        "--jobs", nargs="+", choices=jobs, help="only these, and only against peers"
    )
    parser.add_argument(
        "--graphs",
        nargs="+",
        default=["small", "arxiv", "dense"],
        help=f"any of {', '.join(graphs.POWER_LAW)}, or files of id pairs",
    )
    parser.add_argument(
        "--files", nargs="*", default=[], help="of id pairs, for 'files' and 'order'"
    )
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path("build/bench"))
    parser.add_argument(
        "--page",
        type=Path,
        help="a page whose table under each <!-- SUITE --> is replaced. The chart goes beside it",
    )
    args = parser.parse_args()
    if args.page and args.jobs:
        parser.error("--page would lose the rows of all other --jobs")
    return args


def start_peers(harness: Harness, args: argparse.Namespace, suite: str) -> list[Library]:
    if suite == "overhead":  # What a call costs in MXNet is the floor for an extension.
        return [harness.start("mxnet", OMP_NUM_THREADS="")]
    if suite in ("kge", "linear"):
        return [harness.start("torch", args.peers)]
    peers = [harness.start("dgl", args.peers, DGLBACKEND="pytorch")]
    if suite in ("transforms", "draws", "pairs", "readers", "builders"):
        return peers
    if suite == "recommending":
        peers.append(harness.start("torch", args.peers))
    if suite in (*TRAINING, "small-graphs", "edge-layers", "recommending"):
        return [*peers, harness.start("pyg", args.peers, DGLBACKEND="pytorch")]
    peers += [harness.start(name, args.peers) for name in ("torch", "torch_mm", "scipy")]
    peers.append(harness.start("mxnet"))
    if args.mxnet_peers:
        peers.append(harness.start("dgl_mxnet", args.mxnet_peers, DGLBACKEND="mxnet"))
    return peers


def best_product_rate(harness: Harness, ours: Library, peers: str) -> float:
    """The operations a second of the faster library, on a product whose operands stay mapped."""
    nodes, _, width = graphs.POWER_LAW["small"]
    times = harness.measure([ours, harness.start("torch", peers)], "linear", Setting("small"))
    return 2 * nodes * width * graphs.HIDDEN / min(time.median for time in times)


def run_suite(args: argparse.Namespace, suite: str, charted: list[Comparison]) -> Iterator[str]:
    """Runs a suite, and yields the lines of its table."""
    rounds = max(args.rounds, LEAST_ROUNDS.get(suite, 0))
    with Harness(args.cache, args.threads, rounds) as harness:
        if suite in scaling.SUITES:
            names = [*args.files, *args.graphs] if suite == "order" else args.graphs
            yield from [] if args.jobs else scaling.SUITES[suite](harness, names)
            return
        jobs, settings = comparisons.plans(args.graphs, args.files)[suite]
        rows = [(job, s) for job in jobs if job in (args.jobs or jobs) for s in settings]
        if not rows:
            return
        ours, peers = harness.start("mxdgl"), start_peers(harness, args, suite)
        if suite in TRAINING:
            floor, rate = harness.start("floor"), best_product_rate(harness, ours, args.peers)
            done = []
            for row in rows:
                own, kernels, peer = harness.compare([ours, floor], peers, *row)
                done.append(Comparison(*row, own, peer, kernels.median + floor.ask("flops") / rate))
        else:
            done = [
                Comparison(*row, own, peer)
                for row in rows
                for own, peer in [harness.compare([ours], peers, *row)]
            ]
        charted += done if suite in TRAINING else []
        yield from (tables.rate_table if suite == "kge" else tables.table)(done)


def main() -> None:
    args = parse_arguments()
    charted: list[Comparison] = []
    report = ""
    for suite in args.suites:
        table = "".join(f"{line}\n" for line in run_suite(args, suite, charted))
        if not table:
            continue
        section = f"## {suite}\n\n{table}\n"
        print(section, end="", flush=True)
        report += section
        (args.cache / "results.md").write_text(report)
        if args.page:
            tables.replace_table(args.page, suite, table)
    if charted:
        is_whole = args.page and {*TRAINING} <= {*args.suites}
        chart.draw(charted, (args.page.parent if is_whole else args.cache) / "speed.svg")


if __name__ == "__main__":
    main()
