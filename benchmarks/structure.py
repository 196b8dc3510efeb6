"""The inputs of the jobs that build, transform and walk graphs."""

import contextlib
import tempfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from graphs import Case

HOPS, FANOUT, STEPS, NEGATIVES = 2, 10, 80, 100_000
NODE2VEC = {"p": 0.25, "q": 4, "walk_length": STEPS}
WALK_LENGTH, WINDOW, NEGATIVES_PER_PAIR = 5, 2, 5
NEAREST, RADIUS = 16, 0.15
BATCHED = 128
# A data set of small graphs, and the GIN that classifies them.
DATA_SET, GRAPHS_PER_BATCH, GIN_WIDTH, GIN_DEPTH, GIN_CLASSES = 2048, 32, 64, 3, 2


def shuffled(case: Case) -> tuple[NDArray[Any], NDArray[Any]]:
    order = np.random.RandomState(10).permutation(len(case.src))
    return case.src[order], case.dst[order]


def weights(case: Case) -> NDArray[np.float32]:
    return np.abs(case.edge_data()) + np.float32(0.01)


def tenth_of_edges(case: Case) -> NDArray[Any]:
    return np.random.RandomState(11).permutation(len(case.src))[: len(case.src) // 10]


def few_nodes(case: Case) -> NDArray[Any]:
    return case.tenth_of_nodes()[:4]


def matrix(case: Case) -> Any:
    import scipy.sparse

    return scipy.sparse.coo_matrix((weights(case), shuffled(case)), (case.num_nodes,) * 2)


def networkx_graph(case: Case) -> Any:
    """The first 100,000 edges."""
    import networkx

    return networkx.DiGraph(np.transpose(shuffled(case))[:100_000].tolist())


@contextlib.contextmanager
def temporary_file() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        yield f"{folder}/graph"


def text_file(*columns: Any) -> IO[str]:
    """A file of tab-separated rows, which lasts as long as the result."""
    file = tempfile.NamedTemporaryFile("w")  # noqa: SIM115
    file.writelines("\t".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))
    file.flush()
    return file


def triples_file(case: Case) -> IO[str]:
    src, dst = shuffled(case)
    columns = zip("ere", (src, case.relations()[src], dst), strict=True)
    return text_file(*(np.char.add(letter, ids.astype(str)) for letter, ids in columns))


def points() -> NDArray[np.float32]:
    return np.random.RandomState(12).uniform(-1, 1, (8192, 3)).astype(np.float32)


def small_graphs(count: int) -> list[tuple[NDArray[Any], NDArray[Any], int]]:
    """Graphs of 10 to 40 nodes with four edges for each, as sources, destinations and a size."""
    rng = np.random.RandomState(13)
    ends = [(rng.randint(n, size=(2, 2 * n)), n) for n in rng.randint(10, 41, count).tolist()]
    return [(pairs.ravel(), pairs[::-1].ravel(), n) for pairs, n in ends]


def small_graph_data() -> tuple[list[NDArray[np.float32]], NDArray[Any]]:
    """The node features and the labels of the data set."""
    rng = np.random.RandomState(14)
    features = [rng.rand(n, GIN_WIDTH).astype(np.float32) for *_, n in small_graphs(DATA_SET)]
    return features, rng.randint(GIN_CLASSES, size=DATA_SET)
