"""The benchmark graphs, and the inputs that every library gets for them. Needs only NumPy."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Nodes, edges before duplicates are dropped, and feature width.
POWER_LAW = {
    "small": (40_000, 600_000, 128),
    "arxiv": (169_343, 2_400_000, 128),
    "dense": (60_000, 6_400_000, 64),
    "thin": (60_000, 625_000, 64),
    "tiny": (100, 600, 16),
    "100k": (100_000, 2_500_000, 100),
    "products": (1_000_000, 25_000_000, 100),
}
# Hubs, and the leaves of each.
STARS = {"star": (1, 199_999), "large-hub": (1, 1_000_000), "small-hubs": (10_000, 100)}
STAR_WIDTH = 64
FILE_WIDTH = 128
HEADS, HEAD_WIDTH = 8, 16
RELATIONS = 16
FANOUTS = [5, 10, 15]  # Input layer first.
BATCH_SIZE, BATCHES = 1024, 16
HIDDEN, CLASSES = HEADS * HEAD_WIDTH, 40


@dataclass(frozen=True)
class Case:
    """A graph whose edges are sorted by destination and then source, which suits every library."""

    num_nodes: int
    src: NDArray[np.int64]
    dst: NDArray[np.int64]
    width: int
    dropout: float

    @classmethod
    def load(cls, path: str, width: int | None = None, dropout: float = 0.0) -> "Case":
        with np.load(path) as file:
            width = width or int(file["width"])
            return cls(int(file["num_nodes"]), file["src"], file["dst"], width, dropout)

    @property
    def indptr(self) -> NDArray[Any]:
        return np.searchsorted(self.dst, np.arange(self.num_nodes + 1))

    def node_data(self, *shape: int, seed: int = 0) -> NDArray[np.float32]:
        return _uniform((self.num_nodes, *(shape or [self.width])), seed)

    def edge_data(self, *shape: int, seed: int = 1) -> NDArray[np.float32]:
        return _uniform((len(self.src), *shape), seed)

    def attention_inputs(self) -> list[NDArray[np.float32]]:
        """The upstream gradient, the features and the two scores."""
        widths = (HEAD_WIDTH, HEAD_WIDTH, 1, 1)
        return [self.node_data(HEADS, width, seed=seed) for seed, width in enumerate(widths)]

    def linear_inputs(self) -> list[NDArray[np.float32]]:
        """The upstream gradient, the features, the weight and the bias."""
        parameters = [initial_value("", shape) for shape in ((HIDDEN, self.width), (HIDDEN,))]
        return [self.node_data(HIDDEN, seed=2), self.node_data(), *parameters]

    def degrees(self) -> NDArray[Any]:
        return np.diff(self.indptr)

    def relations(self) -> NDArray[Any]:
        """A type for each node, some far more common than others."""
        return (RELATIONS * np.random.RandomState(4).rand(self.num_nodes) ** 2).astype(np.int64)

    def matrices(self) -> NDArray[np.float32]:
        return _uniform((RELATIONS, self.width, self.width), 5)

    def tenth_of_nodes(self) -> NDArray[Any]:
        return np.random.RandomState(2).permutation(self.num_nodes)[: self.num_nodes // 10]

    def seed_batches(self) -> Iterator[NDArray[Any]]:
        """Endless new batches, so that none finds its neighbours left in the cache."""
        nodes = np.random.RandomState(6).permutation(self.num_nodes)
        return itertools.cycle(
            nodes[: len(nodes) // BATCH_SIZE * BATCH_SIZE].reshape(-1, BATCH_SIZE)
        )

    def training_nodes(self) -> NDArray[Any]:
        return np.random.RandomState(7).permutation(self.num_nodes)[: BATCHES * BATCH_SIZE]

    def labels(self) -> NDArray[Any]:
        return np.random.RandomState(8).randint(CLASSES, size=self.num_nodes)

    def some_edges(self) -> tuple[NDArray[Any], NDArray[Any]]:
        picks = np.random.RandomState(3).randint(len(self.src), size=200_000)
        return self.src[picks], self.dst[picks]


def initial_value(name: str, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """A parameter's first value, seeded by the part of its name that all libraries share."""
    seed = 9 + ("attn_r" in name or "fc_self_weight" in name.replace(".", "_"))
    return _uniform(shape, seed) / np.float32(8)


def _uniform(shape: tuple[int, ...], seed: int) -> NDArray[np.float32]:
    # RandomState's stream is the same in every NumPy, and the libraries run under different ones.
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def prepare(name: str, cache: Path) -> Path:
    """Writes the named graph, or the one in a file of id pairs, for `Case.load`."""
    path = cache / f"{Path(name).name}.npz"
    if name in STARS:
        hubs, degree = STARS[name]
        leaves = hubs + np.arange(hubs * degree)
        _save(path, hubs + len(leaves), np.stack([leaves, leaves % hubs]), STAR_WIDTH)
    elif name not in POWER_LAW:
        lines = Path(name).read_text().replace(",", " ").splitlines()
        ends = np.loadtxt(
            [line for line in lines if line[:1].isdigit()], np.int64, usecols=(0, 1)
        ).T
        _save(path, int(ends.max()) + 1, ends, FILE_WIDTH)
    elif not path.exists():
        num_nodes, num_edges, width = POWER_LAW[name]
        rng = np.random.default_rng(0)
        weights = (np.arange(num_nodes) + 10.0) ** -0.7
        ranks = rng.choice(num_nodes, size=(2, num_edges // 2), p=weights / weights.sum())
        _save(path, num_nodes, rng.permutation(num_nodes)[ranks], width)
    return path


def _save(path: Path, num_nodes: int, ends: NDArray[np.int64], width: int) -> None:
    both_ways = np.concatenate([ends[0] * num_nodes + ends[1], ends[1] * num_nodes + ends[0]])
    dst, src = np.divmod(np.unique(both_ways), num_nodes)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, num_nodes=num_nodes, src=src, dst=dst, width=width)
