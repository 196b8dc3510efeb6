"""The score functions. Each turns a relation and the known end of a triple into a query, which one
metric then compares with candidates for the other end. So all share the chunked scoring.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from mxdgl._mxnet.arrays import Tensor
from mxdgl._mxnet.gradients import without_identity_guards
from mxdgl._mxnet.legacy_blocks import on_legacy_arrays
from mxdgl._mxnet.reentrant import ReentrantBlock
from mxdgl.ops import complex_product, gather_mm, gather_rows, pairwise


class Relations(NamedTuple):
    """A row for each distinct relation of a batch, and for each triple the index of its row."""

    rows: Tensor
    ids: Tensor


class Score(ABC):
    metric = "dot"
    has_complex_entities = False

    def __init__(self, dim: int, gamma: float) -> None:
        self.dim, self.gamma = dim, gamma
        self.entity_width = 2 * dim if self.has_complex_entities else dim
        # As in DGL-KE, distances start at about gamma.
        self.entity_bound = self.relation_bound = (gamma + 2) / dim

    @property
    def relation_width(self) -> int:
        return self.entity_width

    @abstractmethod
    def query(self, F: Any, known: Tensor, relations: Relations, for_heads: bool) -> Tensor:
        """A row for each row of `known`, which are tails if `for_heads`."""

    def compare(self, F: Any, queries: Tensor, candidates: Tensor, relations: Relations) -> Tensor:
        """(C * S, N) scores of (C * S, width) queries and (C, N, width) candidates."""
        values = pairwise(queries, candidates, self.metric)
        return values if self.metric == "dot" else self.gamma - values


class TransEL2(Score):
    metric = "l2"

    def query(self, F: Any, known: Tensor, relations: Relations, for_heads: bool) -> Tensor:
        return known + gather_rows(-relations.rows if for_heads else relations.rows, relations.ids)


class TransEL1(TransEL2):
    metric = "l1"


class DistMult(Score):
    def query(self, F: Any, known: Tensor, relations: Relations, for_heads: bool) -> Tensor:
        return known * gather_rows(*relations)


class ComplEx(Score):
    has_complex_entities = True

    def query(self, F: Any, known: Tensor, relations: Relations, for_heads: bool) -> Tensor:
        return complex_product(known, gather_rows(*relations), for_heads)


class RotatE(Score):
    metric = "modulus"
    has_complex_entities = True

    def __init__(self, dim: int, gamma: float) -> None:
        super().__init__(dim, gamma)
        self.relation_bound = math.pi

    @property
    def relation_width(self) -> int:
        return self.dim

    def query(self, F: Any, known: Tensor, relations: Relations, for_heads: bool) -> Tensor:
        rotations = F.concat(F.cos(relations.rows), F.sin(relations.rows))
        return complex_product(known, gather_rows(rotations, relations.ids), for_heads)


class RESCAL(Score):
    @property
    def relation_width(self) -> int:
        return self.dim**2

    def query(self, F: Any, known: Tensor, relations: Relations, for_heads: bool) -> Tensor:
        matrices = relations.rows.reshape((0, self.dim, self.dim))
        return gather_mm(
            known, F.swapaxes(matrices, 1, 2) if for_heads else matrices, relations.ids
        )


class TransR(Score):
    """A relation's row is its translation, and then the matrix that entities are multiplied by."""

    metric = "l1"

    @property
    def relation_width(self) -> int:
        return self.dim + self.dim**2

    def query(self, F: Any, known: Tensor, relations: Relations, for_heads: bool) -> Tensor:
        steps = F.slice_axis(relations.rows, 1, 0, self.dim)
        projected = gather_mm(known, self._matrices(F, relations), relations.ids)
        return projected + gather_rows(-steps if for_heads else steps, relations.ids)

    def compare(self, F: Any, queries: Tensor, candidates: Tensor, relations: Relations) -> Tensor:
        matrices = self._matrices(F, relations)
        return self.gamma - pairwise(queries, candidates, self.metric, matrices, relations.ids)

    def _matrices(self, F: Any, relations: Relations) -> Tensor:
        return F.slice_axis(relations.rows, 1, self.dim, None).reshape((0, self.dim, self.dim))


SCORES: dict[str, type[Score]] = {
    "TransE": TransEL2,
    "TransE_l1": TransEL1,
    "TransE_l2": TransEL2,
    "DistMult": DistMult,
    "ComplEx": ComplEx,
    "RotatE": RotatE,
    "RESCAL": RESCAL,
    "TransR": TransR,
}
MODEL_NAMES = tuple(SCORES)


class ChunkScores(ReentrantBlock):
    """The (C * S, N) scores of triples with each of their chunk's N candidates at one end.

    Given the (C * S, 1, width) true rows of that end too, it first returns the triples' scores.
    """

    def __init__(self, score: Score, for_heads: bool) -> None:
        super().__init__()
        self._score, self._for_heads = score, for_heads

    @on_legacy_arrays
    @without_identity_guards()
    def hybrid_forward(
        self,
        F: Any,
        known: Tensor,
        relations: Tensor,
        ids: Tensor,
        candidates: Tensor,
        true: Tensor | None = None,
    ) -> Any:
        batch = Relations(relations, ids)
        queries = self._score.query(F, known, batch, self._for_heads)
        scores = self._score.compare(F, queries, candidates, batch)
        if true is None:
            return scores
        return self._score.compare(F, queries, true, batch).reshape(-1), scores
