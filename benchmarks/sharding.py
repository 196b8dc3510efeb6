"""Run under mpiexec. Prints how fast rank 0 pulls rank 1's rows, and each rank's memory."""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
from mpi4py import MPI
from mxdgl import distributed

from memory import megabytes

ROWS, WIDTH = 2_000_000, 128
ROUNDS, REPETITION_BYTES = 15, 64 << 20


def bare_send(count: int) -> Callable[[], object]:
    """Rank 1 answers an empty message with `count` rows, from a buffer that is ready."""
    world, rows, ask = MPI.COMM_WORLD, np.ones((count, WIDTH), np.float32), np.empty(0, np.uint8)

    def run() -> None:
        if world.rank == 0:
            world.Send(ask, 1)
            world.Recv(rows, 1)
        elif world.rank == 1:
            world.Recv(ask, 0)
            world.Send(rows, 0)

    return run


def pull(table: distributed.DistTensor, count: int, owner: int) -> Callable[[], object]:
    rng, ids = np.random.default_rng(0), table.part_policy.owned_ids(owner)
    batches = iter(rng.choice(ids, (ROUNDS * repeats(count), count)))
    return lambda: distributed.get_rank() == 0 and table[next(batches)].wait_to_read()


def repeats(count: int) -> int:
    return min(max(REPETITION_BYTES // (4 * WIDTH * count), 2), 500)


def compare(table: distributed.DistTensor, count: int) -> str:
    ways = pull(table, count, owner=1), bare_send(count), pull(table, count, owner=0)
    rates: list[list[float]] = [[] for _ in ways]
    for _ in range(ROUNDS):
        for way, found in zip(ways, rates, strict=True):
            distributed.client_barrier()
            start = time.perf_counter()
            for _ in range(repeats(count)):
                way()
            found.append(repeats(count) * count * WIDTH * 4 / (time.perf_counter() - start) / 1e6)
    ours, bare, local = map(statistics.median, rates)
    return f"| {count:,} | {ours:,.0f} | {bare:,.0f} | {ours / bare:.2f} | {local:,.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows", type=int, nargs="*", default=[1000, 10_000, 100_000], help="in a pull"
    )
    counts = parser.parse_args().rows
    rank, size = distributed.get_rank(), distributed.get_world_size()
    before = megabytes("VmHWM")
    table = distributed.DistTensor((ROWS, WIDTH), "float32", init_func=np.ones)
    growth = distributed.all_reduce((np.arange(size) == rank) * (megabytes("VmHWM") - before))
    lines = [
        f"A table of {ROWS * WIDTH * 4 / 2**20:.0f} MiB "
        f"took at most {growth.max():.0f} MiB on each of {size}."
    ]
    if size > 1 and counts:
        lines += ["", "| Rows | Pull, MB/s | Bare send | Ratio | Own rows |", "|--:" * 5 + "|"]
        lines += [compare(table, count) for count in counts]
    if rank == 0:
        print("\n".join(lines))


if __name__ == "__main__":
    main()
