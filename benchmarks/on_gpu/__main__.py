"""Prints, for each job and graph, the median time of each library and the best peer's over ours."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import graphs
from gpu.host import Cpu, Gpu, Plugin
from on_gpu import Implementation, with_mxdgl

WARM_UPS = 3


def jobs_on(case: graphs.Case) -> Iterator[tuple[str, list[NDArray[Any]], NDArray[Any] | None]]:
    """Each job's name, inputs and upstream gradient."""
    x, upstream = case.node_data(), case.node_data(seed=1)
    yield "sum", [x], None
    yield "max with gradient", [x], upstream
    yield "weighted sum with gradients", [x, case.edge_data(1)], upstream
    upstream, *inputs = case.attention_inputs()
    yield "attention with gradients", inputs, upstream


def peers(
    device: str, job: str, case: graphs.Case, inputs: Any, upstream: Any
) -> dict[str, Implementation]:
    if not find_spec("torch_geometric"):
        return {}
    from on_gpu import with_cusparse, with_torch

    found = with_torch.prepare(device, job, case, inputs, upstream)
    return found | (
        with_cusparse.prepare(case, *inputs) if (job, device) == ("sum", "cuda") else {}
    )


def runs(name: str, peer: Implementation) -> bool:
    try:
        peer.run()
    except RuntimeError as error:
        print(f"{name} is left out: {error}", file=sys.stderr)
        return False
    return True


def median_milliseconds(
    implementations: dict[str, Implementation], repetitions: int
) -> dict[str, float]:
    """Alternates the implementations, so that a drifting clock favours none."""
    times: dict[str, list[float]] = {name: [] for name in implementations}
    for _ in range(WARM_UPS + repetitions):
        for name, implementation in implementations.items():
            start = time.perf_counter()
            implementation.run()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(values[WARM_UPS:]) for name, values in times.items()}


def check_agreement(name: str, found: list[NDArray[Any]], expected: list[NDArray[Any]]) -> None:
    """PyTorch shares a tied maximum's gradient, and random floats do tie now and then."""
    for ours, theirs in zip(found, expected, strict=True):
        differs = ~(np.abs(ours - theirs) <= 1e-3 * (1 + np.abs(theirs)))
        if differs.mean() > 1e-5:
            raise SystemExit(
                f"mxdgl and {name} differ in {differs.sum()} of {differs.size} elements"
            )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m on_gpu", description=__doc__)
    parser.add_argument("plugin")
    parser.add_argument("--graphs", nargs="+", default=["small", "arxiv", "dense"])
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--repetitions", "--turns", type=int, default=20)
    options = parser.parse_args()
    plugin = Plugin(options.plugin)
    device = Gpu() if options.device == "cuda" else Cpu()
    if not find_spec("torch_geometric"):
        print("torch_geometric is not installed, so no peer is timed.\n")

    print("| Job | Graph | Milliseconds | Best peer / mxdgl |\n|---|---|---|--:|")
    for graph in options.graphs:
        with tempfile.TemporaryDirectory() as folder:
            case = graphs.Case.load(str(graphs.prepare(graph, Path(folder))))
        for job, inputs, upstream in jobs_on(case):
            ours = with_mxdgl.prepare(plugin, device, job, case, inputs, upstream)
            others = peers(options.device, job, case, inputs, upstream)
            others = {name: peer for name, peer in others.items() if runs(name, peer)}
            times = median_milliseconds({"mxdgl": ours} | others, options.repetitions)
            for name, other in others.items():
                check_agreement(name, ours.results(), other.results())
            ratio = f"{min(times[name] for name in others) / times['mxdgl']:.2f}" if others else ""
            listed = ", ".join(f"{name} {value:.3g}" for name, value in times.items())
            print(f"| {job} | {graph} | {listed} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
