import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, from_numpy, view_of
from mxdgl._mxnet.numpy_mode import as_legacy, in_current_mode
from mxdgl._storage import Archive, FilePath, write_archive
from mxdgl.graph import Ids, as_ids
from mxdgl.kge._completion import RELATION, complete
from mxdgl.kge._names import as_array, count_and_names, look_up
from mxdgl.kge.negatives import Chunks, Negatives, check_end
from mxdgl.kge.scorer import Scorer
from mxdgl.kge.scores import SCORES, ChunkScores
from mxdgl.nn import NodeEmbedding
from mxdgl.ops import gather_rows
from mxdgl.sampling import generator

CHECKPOINT_FORMAT, CHECKPOINT_VERSION = "knowledge-graph checkpoint", 1
_COLUMNS = ("heads", "relations", "tails")
_BLOCK_ENTITIES = 4096  # The most candidates that `score_all` scores at once.


class KEModel:
    """Embeddings of entities and relations, and a score that is higher for likelier triples.

    A batch of triples is a (B, 3) array or list of heads, relations and tails, as ids or names.

    Args:
        model_name: One of `MODEL_NAMES`, in any case.
        entities: The number of entities, or their names in id order.
        relations: The number of relations, or their names in id order.
        hidden_dim: The numbers in an entity's row. They are complex for ComplEx and RotatE.
        gamma: A distance's score is `gamma - distance`. It also scales the first, random rows.
        ctx: Where batches are scored. The tables stay in host memory.
        embedding: The class of the tables. With `DistEmbedding` they are sharded, and all ranks
            create, save and load the model and its trainer together.
    """

    def __init__(
        self,
        model_name: str,
        entities: int | Sequence[str],
        relations: int | Sequence[str],
        hidden_dim: int,
        gamma: float = 12.0,
        *,
        ctx: mx.Context | None = None,
        embedding: type[NodeEmbedding] = NodeEmbedding,
    ) -> None:
        spellings = {name.lower(): name for name in SCORES}
        if str(model_name).lower() not in spellings:
            raise ValueError(
                f"KEModel: model_name must be one of {', '.join(SCORES)}, got {model_name!r}"
            )
        if operator.index(hidden_dim) < 1 or not 0 <= gamma < math.inf:
            raise ValueError(
                f"KEModel: hidden_dim must be positive, and gamma finite and not negative, "
                f"got {hidden_dim} and {gamma}"
            )
        self.model_name = spellings[model_name.lower()]
        self.hidden_dim, self.gamma = hidden_dim, gamma
        self.num_entities, self.entity_names = count_and_names(entities, "entities")
        self.num_relations, self.relation_names = count_and_names(relations, "relations")
        self.ctx = ctx or mx.current_context()
        self._embedding, self._ranks = embedding, embedding.ranks()
        self.score = score = SCORES[self.model_name](hidden_dim, gamma)
        self.entity_emb = self._make_table(
            "entities", self.num_entities, score.entity_width, score.entity_bound
        )
        self.relation_emb = self._make_table(
            "relations", self.num_relations, score.relation_width, score.relation_bound
        )
        self._make_blocks()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if False not in self._blocks:  # A pickle of release 0.1.0 lacks these blocks.
            self._make_blocks()

    def _make_blocks(self) -> None:
        self._blocks = {heads: ChunkScores(self.score, heads) for heads in (False, True)}
        for block in self._blocks.values():
            # With fresh memory for each step, page faults would take a fifth of the time.
            block.hybridize(static_alloc=True)

    def predict_score(self, pos: Ids) -> mx.nd.NDArray:
        """The (B,) scores of triples."""
        heads, relations, tails = self.check_triples(pos, "pos").T[:, :, None]
        if not len(heads):
            return in_current_mode(from_numpy(np.empty(0, np.float32), self.ctx))
        known, true = (self.entity_emb(ids, self.ctx) for ids in (heads[:, 0], tails))
        return self._score(known, relations, true, False).reshape(-1)

    def predict_neg_score(
        self, pos: Ids, neg: Negatives, neg_deg_sample: bool = False, *, return_mask: bool = False
    ) -> Any:
        """The (C, S, N) scores of each chunk's positives with one end replaced by its negatives.

        With `neg_deg_sample`, the chunk's own S heads or tails go in front, giving (C, S, S + N).
        Entry (c, i, i) is then the positive itself and reads 0, as does the padding of a last,
        short chunk. With `return_mask`, a second result is 0 at those entries and 1 elsewhere.
        """
        chunks = self._chunk(pos, neg, neg_deg_sample)
        true = self._read_padded(chunks.true.ravel(), chunks.count) if neg_deg_sample else None
        known = self._read_padded(chunks.known.ravel(), chunks.count)
        candidates = self._candidates(chunks, true)
        scores = self._score(known, chunks.relations, candidates, chunks.for_heads)
        scores = scores.reshape(*chunks.known.shape, -1)
        if not (chunks.needs_mask or return_mask):
            return scores
        mask = from_numpy(chunks.mask(), self.ctx)
        scores = mx.nd.where(mask, as_legacy(scores), mx.nd.zeros_like(mask))
        return in_current_mode((scores, mask) if return_mask else scores)

    def __call__(
        self, pos: Ids, neg: Negatives, neg_deg_sample: bool = False
    ) -> tuple[mx.nd.NDArray, mx.nd.NDArray, mx.nd.NDArray | None]:
        """For `ranking_loss`: the (B,) scores of `pos`, the (B, N) scores of their negatives, and
        the mask of those, which is None without `neg_deg_sample`. Each row is read once.
        """
        chunks = self._chunk(pos, neg, neg_deg_sample)
        known = self._read_padded(chunks.known.ravel(), chunks.count)
        # Each true row is a chunk of its own. Reshaping it later would copy its gradient.
        true = self._read_padded(chunks.true.reshape(-1, 1), chunks.count)
        candidates = self._candidates(chunks, true if neg_deg_sample else None)
        positive, negative = self._score(
            known, chunks.relations, candidates, chunks.for_heads, true
        )
        if chunks.count < chunks.known.size:
            positive, negative = positive[: chunks.count], negative[: chunks.count]
        if not neg_deg_sample:
            return positive, negative, None
        mask = chunks.mask().reshape(chunks.known.size, -1)[: chunks.count]
        return positive, negative, in_current_mode(from_numpy(mask, self.ctx))

    def top_k(
        self,
        head: Any,
        relation: Any,
        tail: Any,
        k: int = 10,
        *,
        exclude: Ids | None = None,
        candidates: Any = None,
    ) -> list[Any]:
        """The best `k` values for the one of `head`, `relation` and `tail` that is None.

        Text is a name and an integer is an id. The result lists pairs of a value and its score,
        best first, by name if the model has names. If either given part is a list, there is a query
        for each entry, and the result has such a list for each.

        Args:
            exclude: Triples that no answer may complete.
            candidates: The entities, or the relations, to choose from. By default, all.
        """
        given = {i: as_array(x) for i, x in enumerate((head, relation, tail)) if x is not None}
        if len(given) != 2 or operator.index(k) < 0:
            raise ValueError(
                f"top_k: one of head, relation and tail must be None, and k not negative, "
                f"got {head!r}, {relation!r}, {tail!r} and {k}"
            )
        shapes = {array.shape for array in given.values()} - {()}
        if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
            raise ValueError(f"top_k: lists of queries must have one length, got shapes {shapes}")
        columns = zip(given, np.broadcast_arrays(*given.values()), strict=True)
        queries = {i: self._ids(array.ravel(), i, "top_k") for i, array in columns}
        (missing,) = {0, 1, 2} - given.keys()
        names = self.relation_names if relation is None else self.entity_names
        count = self.num_relations if relation is None else self.num_entities
        if candidates is not None:
            candidates = np.unique(self._ids(np.atleast_1d(as_array(candidates)), missing, "top_k"))
        known = self.check_triples([] if exclude is None else exclude, "exclude")
        k, labels = min(k, count if candidates is None else len(candidates)), names or range(count)
        results = [
            [(labels[i], x) for i, x in zip(ids.tolist(), scores.tolist(), strict=True) if i >= 0]
            for ids, scores in complete(self, queries, candidates, known, k)
        ]
        return results if shapes else results[0]

    def score_all(
        self,
        known: NumpyArray,
        relations: NumpyArray,
        for_heads: bool,
        candidates: NumpyArray | None = None,
    ) -> Iterator[tuple[NumpyArray, NumpyArray]]:
        """For one block of entities after another, their ids and their (B, block) scores as the
        tails of `known`, or as their heads. `candidates` are the ids to go through, by default all.
        """
        with mx.autograd.pause():
            rows = self.entity_emb(known, self.ctx)
        total = self.num_entities if candidates is None else len(candidates)
        count = -(-total // _BLOCK_ENTITIES)
        for block in range(count):
            places = np.arange(*(i * total // count for i in (block, block + 1)))
            ids = places if candidates is None else candidates[places]
            with mx.autograd.pause():
                scores = self._score(
                    rows, relations, self.entity_emb(ids[None], self.ctx), for_heads
                )
            yield ids, view_of(scores)

    def scorer(self, predict: str | None = None) -> mx.gluon.HybridBlock:
        """A hybridized block with a copy of the rows, which can be exported after its first call.

        It takes three vectors of ids, `(heads, relations, tails)`, and returns their scores. With
        `predict` as 'head' or 'tail', it takes the other two, in that order, and returns the
        (B, entities) scores of every entity at that end.
        """
        if predict is not None:
            check_end(predict, "scorer: predict")
        counts = self.num_entities, self.num_relations
        with mx.autograd.pause():
            rows = [
                x(np.arange(n), self.ctx)
                for x, n in zip(self._tables.values(), counts, strict=True)
            ]
        block = Scorer(self.score, rows[0], rows[1], predict)
        block.hybridize()
        return block

    def check_triples(self, triples: Ids, argument: str) -> NumpyArray:
        """`triples`, of ids or names, as a (B, 3) int64 array. It fails on any that is unknown."""
        array = as_array(triples)
        array = array.reshape(0, 3) if array.shape == (0,) else array
        if array.ndim != 2 or array.shape[1] != 3:
            raise ValueError(f"{argument} must have shape (triples, 3), got {array.shape}")
        columns = [self._ids(column, i, argument) for i, column in enumerate(array.T)]
        return (
            np.column_stack(columns)
            if array.dtype == object
            else array.astype(np.int64, copy=False)
        )

    def save(self, path: FilePath) -> None:
        """Writes one file, atomically."""
        self._save(path, {}, {})

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        ctx: mx.Context | None = None,
        embedding: type[NodeEmbedding] = NodeEmbedding,
    ) -> "KEModel":
        """Reads a file that a model or its trainer saved."""
        with Archive(path, CHECKPOINT_FORMAT, CHECKPOINT_VERSION, embedding.ranks()) as archive:
            return cls._load(archive, ctx, embedding)

    def _save(self, path: FilePath, header: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        arguments = {
            "model_name": self.model_name,
            "entities": self.entity_names or self.num_entities,
            "relations": self.relation_names or self.num_relations,
            "hidden_dim": self.hidden_dim,
            "gamma": self.gamma,
        }
        rows = {name: table.stored_rows() for name, table in self._tables.items()}
        header, arrays = {"model": arguments, **header}, {**rows, **arrays}
        write_archive(path, CHECKPOINT_FORMAT, CHECKPOINT_VERSION, header, arrays, self._ranks)

    @classmethod
    def _load(
        cls, archive: Archive, ctx: mx.Context | None, embedding: type[NodeEmbedding]
    ) -> "KEModel":
        model = cls(**archive.header["model"], ctx=ctx, embedding=embedding)
        archive.read_into({name: table.weight for name, table in model._tables.items()})
        return model

    @property
    def _tables(self) -> dict[str, NodeEmbedding]:
        return {"entities": self.entity_emb, "relations": self.relation_emb}

    @cached_property
    def _entity_ids(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.entity_names or [])}

    @cached_property
    def _relation_ids(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.relation_names or [])}

    def _ids(self, given: NumpyArray, column: int, argument: str) -> NumpyArray:
        """The checked ids of a vector of heads, relations or tails."""
        is_relation = column == RELATION
        if given.dtype == object:
            names = self._relation_ids if is_relation else self._entity_ids
            given = look_up(given, names, "relation" if is_relation else "entity", argument)
        limit = self.num_relations if is_relation else self.num_entities
        return as_ids(given, f"the {_COLUMNS[column]} of {argument}", limit)

    def _make_table(self, name: str, count: int, width: int, bound: float) -> NodeEmbedding:
        def uniform(shape: tuple[int, ...], dtype: Any) -> NumpyArray:
            # Ranks that share a seed must not share their rows.
            rng = np.random.default_rng([generator().integers(2**63), self._ranks.rank])
            rows = rng.random(shape, dtype)
            rows -= 0.5
            rows *= 2 * bound
            return rows

        table = self._embedding(count, width, None, uniform)
        table.name = name
        return table

    def _chunk(self, pos: Ids, neg: Negatives, with_own_ends: bool) -> Chunks:
        if not isinstance(neg, Negatives):
            raise TypeError(f"neg must be Negatives(entities, corrupt), got {type(neg).__name__}")
        return Chunks(self.check_triples(pos, "pos"), neg, bool(with_own_ends))

    def _read_padded(self, ids: NumpyArray, count: int) -> mx.nd.NDArray:
        """The rows of `ids`, of which all after `count` are padding.

        Padding copies the last row, since every read of the table adds a regularisation term.
        """
        rows = self.entity_emb(ids[:count], self.ctx)
        if count == len(ids):
            return rows
        return gather_rows(rows, from_numpy(np.arange(len(ids)).clip(max=count - 1), self.ctx))

    def _candidates(self, chunks: Chunks, own: mx.nd.NDArray | None) -> mx.nd.NDArray:
        parts = [] if own is None else [own.reshape(*chunks.true.shape, -1)]
        parts += [self.entity_emb(chunks.sampled, self.ctx)] if chunks.sampled.size else []
        if len(parts) == 1:
            return parts[0]
        return in_current_mode(mx.nd.concat(*as_legacy(parts), dim=1))

    def _score(
        self,
        known: mx.nd.NDArray,
        relations: NumpyArray,
        candidates: mx.nd.NDArray,
        for_heads: bool,
        *true: mx.nd.NDArray,
    ) -> Any:
        distinct, ids = np.unique(relations, return_inverse=True)
        rows = [known, self.relation_emb(distinct, self.ctx), candidates, *true]
        return self._blocks[for_heads](*rows[:2], from_numpy(ids, self.ctx), *rows[2:])
