"""How a batch is cut into chunks that share their negatives."""

import operator
from dataclasses import dataclass

import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, to_numpy
from mxdgl.graph import Ids


@dataclass(frozen=True)
class Negatives:
    """The entities that each chunk of a batch is corrupted with."""

    entities: Ids
    """(C, N) ids."""
    corrupt: str = "tail"
    """The end that they replace: 'head' or 'tail'."""
    chunk_size: int | None = None
    """S, the number of positives in a chunk. By default, the least for which C chunks suffice."""

    def __post_init__(self) -> None:
        check_end(self.corrupt, "Negatives: corrupt")


def check_end(end: str, what: str) -> bool:
    """Whether `end` is the head."""
    if end not in ("head", "tail"):
        raise ValueError(f"{what} must be 'head' or 'tail', got {end!r}")
    return end == "head"


class Chunks:
    """A batch as (C, S) ids, padded with its last triple, and each chunk's (C, N) candidates."""

    def __init__(self, triples: NumpyArray, negatives: Negatives, with_own_ends: bool) -> None:
        sampled = to_numpy(negatives.entities)
        if sampled.ndim != 2 or not len(sampled) or not (with_own_ends or sampled.size):
            raise ValueError(
                f"neg.entities must have shape (chunks, negatives), both from 1, "
                f"got {sampled.shape}"
            )
        self.count, num_chunks = len(triples), len(sampled)
        size = negatives.chunk_size
        size = -(-self.count // num_chunks) if size is None else operator.index(size)
        # With the default size, the last rows of negatives may have no positives left.
        has_spare_rows = negatives.chunk_size is not None and (num_chunks - 1) * size >= self.count
        if has_spare_rows or not 0 < self.count <= num_chunks * size:
            raise ValueError(
                f"neg.entities must have a row for each chunk of {size} "
                f"among {self.count} positives, got shape {sampled.shape}"
            )
        places = np.arange(num_chunks * size).reshape(num_chunks, size)
        heads, self.relations, tails = triples.T[:, places.clip(max=self.count - 1)]
        self.for_heads = negatives.corrupt == "head"
        self.known, self.true = (tails, heads) if self.for_heads else (heads, tails)
        self.sampled, self.with_own_ends = sampled, with_own_ends
        self._is_real = places < self.count

    @property
    def needs_mask(self) -> bool:
        return self.with_own_ends or not self._is_real.all()

    def mask(self) -> NumpyArray:
        """1 for each corrupted triple, and 0 for padding and for a positive itself."""
        is_real, size = self._is_real, self._is_real.shape[1]
        mask = np.repeat(is_real[:, :, None], self.sampled.shape[1], axis=2)
        if self.with_own_ends:
            own = is_real[:, :, None] & is_real[:, None, :] & ~np.eye(size, dtype=bool)
            mask = np.concatenate([own, mask], axis=2)
        return mask.astype(np.float32)
