"""A benchmark graph as a knowledge graph, and the settings that every library trains it with."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs import Case

BATCH_SIZE, CHUNK_SIZE, NEGATIVES, WIDTH = 1024, 256, 256, 400
GAMMA, RATE = 12.0, 0.01


def of(case: Case) -> NDArray[Any]:
    return np.stack([case.src, case.relations()[case.src], case.dst], axis=1)


def initial_rows(shape: tuple[int, ...]) -> NDArray[np.float32]:
    return np.random.RandomState(0).uniform(-0.1, 0.1, shape).astype(np.float32)


def batches(case: Case) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """Positives and each chunk's negatives, without end."""
    rng, facts = np.random.RandomState(1), of(case)
    while True:
        shape = BATCH_SIZE // CHUNK_SIZE, NEGATIVES
        yield (
            facts[rng.randint(len(facts), size=BATCH_SIZE)],
            rng.randint(case.num_nodes, size=shape),
        )
