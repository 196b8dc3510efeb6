"""Times read_edges on generated files, beside pandas.read_csv, which only parses them."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mxdgl
import numpy as np
import pandas as pd


def tables(num_edges: int) -> Iterator[tuple[str, Any]]:
    rng = np.random.default_rng(0)
    ends = pd.DataFrame(rng.integers(num_edges // 10, size=(num_edges, 2)), columns=["from", "to"])
    yield "Numbered nodes", ends
    yield "With weights of 6 digits", ends.assign(weight=rng.random(num_edges).round(6))
    yield "With weights of 17 digits", ends.assign(weight=rng.random(num_edges))
    yield "Named nodes", "n" + ends.astype(str)


def seconds(read: Callable[[Path], object], path: Path) -> float:
    start = time.perf_counter()
    read(path)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    print("| File | `read_edges` | `pandas.read_csv` |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.csv")
        for name, table in tables(args.edges):
            table.to_csv(path, index=False)
            edges = mxdgl.io.read_edges(path)
            np.testing.assert_array_equal(
                edges.names[edges.dst[::97]], table["to"][::97].astype(str)
            )
            readers = mxdgl.io.read_edges, pd.read_csv
            repetitions = [[seconds(read, path) for read in readers] for _ in range(args.rounds)]
            ours, theirs = map(statistics.median, zip(*repetitions, strict=True))
            print(f"| {name} | {ours:.1f} | {theirs:.1f} |", flush=True)


if __name__ == "__main__":
    main()
