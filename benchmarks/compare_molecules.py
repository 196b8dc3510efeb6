"""Runs examples/molecules.py and its twin in PyTorch Geometric in turn, and prints a table."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent


def run(*command: object) -> list[float]:
    """The test ROC AUC, the seconds of training, and those of the whole process."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    metrics = json.loads(done.stdout.splitlines()[-1])
    return [metrics["roc_auc"], metrics["train_seconds"], time.perf_counter() - start]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="the Python that has PyTorch Geometric")
    parser.add_argument("--data", required=True, help="the folder of ogbg-molbace")
    parser.add_argument("--models", nargs="+", default=["gine", "gatv2", "transformer"])
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()

    programs = [
        (sys.executable, HERE.parent / "examples" / "molecules.py"),
        (args.peers, HERE / "molecules_pyg.py"),
    ]
    print("| Model | ROC AUC, mxdgl / PyG | Training, s | Speed-up | Whole process, s | Speed-up |")
    print("|---|--:|--:|--:|--:|--:|")
    for model in args.models:
        flags = ["--data", args.data, "--model", model, "--seed"]
        runs = np.array([[run(*x, *flags, seed) for x in programs] for seed in range(args.seeds)])
        cells = [" / ".join(f"{x.mean():.3f} ± {x.std():.3f}" for x in runs[:, :, 0].T)]
        for ours, theirs in np.median(runs[:, :, 1:], axis=0).T:
            cells += [f"{ours:.1f} / {theirs:.1f}", f"{theirs / ours:.1f}"]
        print(f"| `{model}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
