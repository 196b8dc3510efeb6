"""Finds the best values for the missing column of triples, a block of scores at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import mxnet as mx
import numpy as np
from mxdgl._mxnet.arrays import NumpyArray, view_of
from mxdgl._storage import TopK
from mxdgl.kge._answers import Answers

if TYPE_CHECKING:
    from mxdgl.kge.model import KEModel

HEAD, RELATION, TAIL = range(3)
_BLOCK_QUERIES, _BLOCK_NUMBERS = 1024, 1 << 22


def complete(
    model: "KEModel",
    queries: dict[int, NumpyArray],
    candidates: NumpyArray | None,
    known: NumpyArray,
    k: int,
) -> Iterator[tuple[NumpyArray, NumpyArray]]:
    """The ids and scores for each query. `queries` has the two given columns, by their numbers.

    `candidates` ascend, and those that would complete a triple of `known` are left out.
    """
    (missing,) = {HEAD, RELATION, TAIL} - queries.keys()
    column, first = next(iter(queries.items()))
    facts = known[np.isin(known[:, column], first)][:, [*queries, missing]]
    answers = Answers(facts, max(model.num_entities, model.num_relations))
    for start in range(0, len(first), _BLOCK_QUERIES):
        batch = {i: ids[start : start + _BLOCK_QUERIES] for i, ids in queries.items()}
        best = TopK(k, answers.values, *answers.spans(*batch.values()))
        if missing == RELATION:
            blocks = _score_relations(model, batch[HEAD], batch[TAIL], candidates)
        else:
            given = batch[TAIL if missing == HEAD else HEAD]
            blocks = model.score_all(given, batch[RELATION], missing == HEAD, candidates)
        for ids, scores in blocks:
            best.add(ids, scores)
        yield from zip(*best.result(), strict=True)


def _score_relations(
    model: "KEModel", heads: NumpyArray, tails: NumpyArray, candidates: NumpyArray | None
) -> Iterator[tuple[NumpyArray, NumpyArray]]:
    relations = np.arange(model.num_relations) if candidates is None else candidates
    step = max(_BLOCK_NUMBERS // (len(heads) * model.score.entity_width), 1)
    for start in range(0, len(relations), step):
        ids = relations[start : start + step]
        triples = np.stack(np.broadcast_arrays(heads[:, None], ids, tails[:, None]), axis=-1)
        with mx.autograd.pause():
            scores = model.predict_score(triples.reshape(-1, 3))
        yield ids, view_of(scores).reshape(len(heads), -1)
